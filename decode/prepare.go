package decode

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// prepare gives a result its type, and puts its arguments, baseline and variants in its context.
func (s *stage) prepare(r *Result) *bitio.Error {
	// Most messages take this shortcut, which spares a small one about 4% of its time.
	plain := r.Record == nil && r.Delivered == "" && r.Arguments == ""
	if plain && int(r.From) < len(s.plainRoots) && s.plainRoots[r.From] != nil {
		r.Type = s.plainRoots[r.From]
		return nil
	}
	t, err := s.pipeline.typeOf(&r.Message)
	if t == nil {
		return err
	}
	r.Type = t
	if err := s.setArguments(r); err != nil {
		return err
	}
	if r.Record == nil {
		return nil
	}
	if err := s.setBaseline(r); err != nil {
		return err
	}
	return s.setVariants(r)
}

// setBaseline parses the baseline of a result's record, if it has one, into its context.
func (s *stage) setBaseline(r *Result) *bitio.Error {
	if r.Record.Baseline == nil {
		return nil
	}
	if err := s.parser.Parse(&s.baseline, r.Type, r.Record.Baseline); err != nil {
		err.Within("baseline")
		return err
	}
	r.Context.Baseline = s.baseline.Root()
	return nil
}

// setVariants splits the variants of a result's record, if it has any, into its context.
func (s *stage) setVariants(r *Result) *bitio.Error {
	if r.Record.Variants == nil {
		return nil
	}
	var json jsontext.Scanner
	json.Reset(r.Record.Variants)
	if !json.Consume('[') {
		return valueError("variants is not a list")
	}
	s.variants = s.variants[:0]
	for more := json.Peek() != ']'; more; more = json.Consume(',') {
		s.variants = append(s.variants, json.Value())
	}
	r.Context.Variants = s.variants
	return nil
}

// takesArguments reports whether the transport supplies a type's arguments.
func takesArguments(t *types.Type) bool {
	return t.Kind == types.Call && t.Args[0].Op == types.Meta && t.Args[0].Text == "$argument"
}

// setArguments puts a message's arguments in its context, if its type takes some from the transport.
func (s *stage) setArguments(r *Result) *bitio.Error {
	count := len(r.Type.Args)
	switch {
	case takesArguments(r.Type):
	case r.Type.Has(types.ReadsConnect) && r.Arguments != "":
		count = 1
	default:
		return nil
	}
	var json jsontext.Scanner
	json.Reset([]byte(r.Arguments))
	s.arguments = s.arguments[:0]
	valid := json.Consume('[')
	for more := valid; more; more = json.Consume(',') {
		n, ok := parseArgument(json.Value())
		s.arguments = append(s.arguments, n)
		valid = valid && ok
	}
	if !valid || len(s.arguments) != count {
		integers := terminal.Plural(count, "integer")
		return valueError(fmt.Sprintf(`a record of %s needs "arguments": a list of %s`, r.Type.Name, integers))
	}
	r.Context.Arguments = s.arguments
	return nil
}

// parseArgument reads a JSON integer of 64 bits, signed or not, which may be in quotes.
func parseArgument(json []byte) (n types.Int, ok bool) {
	text := strings.Trim(string(json), `"`)
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Signed(signed), true
	}
	unsigned, err := strconv.ParseUint(text, 10, 64)
	return types.Unsigned(unsigned), err == nil
}
