package decode

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/pipeline/ahead"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The limits of a worker. A message that passes one runs again, alone, so the cores do not multiply the worst case.
const (
	workerValues = 1 << 15
	workerSize   = 256 << 10
)

// stage turns one message after another into a result. Each goroutine has its own.
type stage struct {
	pipeline *Pipeline
	decoder  *codec.Decoder
	encoder  *codec.Encoder
	parser   *codec.Parser
	matcher  *codec.Matcher

	worker     bool
	overflowed bool // a worker met a limit in the last message

	result          Result
	value, baseline codec.Value
	variants        [][]byte
	arguments       []types.Int
	names           []string                      // by type ID
	plainRoots      [types.Server + 1]*types.Type // by sender: its root, if that takes no arguments
	envelope        codec.Envelope
}

func (p *Pipeline) newStage(limits codec.Limits) *stage {
	c := p.options.Schema.Codec
	s := &stage{pipeline: p, decoder: c.NewDecoder(limits), parser: c.NewParser(limits), names: make([]string, len(p.options.Schema.Types))}
	s.result.stage = s
	for from := range s.plainRoots {
		t, _ := s.typeOf(&Message{From: types.Sender(from)})
		if t != nil && !takesArguments(t) {
			s.plainRoots[from] = t
		}
	}
	if p.options.Encode {
		s.encoder = c.NewEncoder(limits)
	}
	if p.query != nil {
		s.matcher = c.NewMatcher(p.query)
	}
	s.decoder.Only(p.asked)
	return s
}

func (p *Pipeline) workerStage() *stage {
	limits := p.options.Limits
	limits.Values = min(cmp.Or(limits.Values, workerValues), workerValues)
	limits.Size = min(cmp.Or(limits.Size, workerSize), workerSize)
	s := p.newStage(limits)
	s.worker = true
	return s
}

func isLimit(err *bitio.Error) bool { return err != nil && err.Kind == bitio.Limit }

// start makes the stage's result that of a message which has no type yet.
func (s *stage) start(m *Message, tables *codec.Tables) *Result {
	r := &s.result
	r.Message = *m
	r.Type = nil
	r.Value = nil
	r.Alone = !s.worker
	r.Context = codec.Context{From: m.From, Channel: m.Channel, Connection: m.Connection, Tables: tables}
	return r
}

// run returns a message's result, or nil if the query drops it or the stage has overflowed.
// If the message has been through the tables already, done is its outcome; else that is nil.
func (s *stage) run(m *Message, tables *codec.Tables, done *outcome, totals *Totals) *Result {
	r := s.start(m, tables)
	if s.encoder != nil {
		r.Err = s.encode(r, done)
	} else {
		r.Err = s.decode(r, done)
	}
	s.overflowed = s.worker && isLimit(r.Err)
	if s.overflowed {
		return nil
	}
	r.TypeName = s.nameOf(r.Type)
	totals.Messages++
	if r.Err != nil {
		if s.encoder != nil {
			blameSyntax(r)
		}
		totals.Failed.note(m, r.Err)
	}
	if s.matcher != nil {
		matched, err := s.match(r)
		if err != nil {
			totals.Unjudged.note(m, err)
		}
		if !matched || err != nil {
			return nil
		}
	}
	totals.Kept++
	return r
}

func (s *stage) nameOf(t *types.Type) string {
	if t == nil {
		return ""
	}
	if s.names[t.ID] == "" {
		s.names[t.ID] = s.pipeline.options.Schema.NameOf(t)
	}
	return s.names[t.ID]
}

func (s *stage) decode(r *Result, done *outcome) *bitio.Error {
	err := s.prepare(r)
	switch {
	case err != nil || r.Type == nil:
	case done != nil:
		r.Value, err = done.value, done.err
	default:
		r.Value = &s.value
		err = s.decodePayload(r)
	}
	if r.Missing == 0 || isLimit(err) {
		return err
	}
	// A cut explains whatever else went wrong, and a message that still decodes is not the one that was sent.
	cut := &bitio.Error{Kind: bitio.Truncated, Bit: 8 * len(r.Payload),
		Message: plural.Sprintf("only %d of the message's %d bytes were captured", len(r.Payload), len(r.Payload)+r.Missing)}
	if err != nil && err.Kind == bitio.Truncated {
		cut.Path, cut.Bit = err.Path, err.Bit
	}
	return cut
}

// decodePayload fills s.value.
func (s *stage) decodePayload(r *Result) *bitio.Error {
	err := s.decoder.Decode(&s.value, r.Type, r.Payload, &r.Context)
	if s.worker && ahead.Limited(&s.value) {
		return &bitio.Error{Kind: bitio.Limit}
	}
	return err
}

// isEncoded reports whether encoding takes a record's value.
func (r *Record) isEncoded() bool { return r.Value != nil && r.Error == nil }

// isPassedOn reports whether encoding takes a record's payload as it is.
func (r *Record) isPassedOn() bool { return r.HasPayload && !r.isEncoded() }

func (s *stage) encode(r *Result, done *outcome) *bitio.Error {
	record := r.Record
	if record.isPassedOn() {
		// The payload is passed on as it is, but the receiver's tables would still see it.
		if s.prepare(r) == nil && r.Type != nil && r.Type.Has(types.UsesTables) && done == nil {
			_ = s.decodePayload(r)
		}
		return nil
	}
	r.Payload, r.Missing = nil, 0
	switch err := s.prepare(r); {
	case record.Error != nil:
		return unusable("the record has an error and no payload to pass on; remove its error to encode its value")
	case record.Value == nil:
		return unusable(`the record has no value; write one as {"value":{…}}, or give a bare value with --value`)
	case err != nil:
		return err
	case r.Type == nil:
		return unusable("the schema has no type for messages from the " + r.From.String())
	case done != nil && done.value == nil: // it did not parse
		return done.err
	case done != nil:
		r.Value, r.Payload, r.Context.Variants = done.value, done.payload, done.variants
		return done.err
	}
	if err := s.parser.Parse(&s.value, r.Type, record.Value); err != nil {
		return err
	}
	payload, err := s.encoder.Encode(r.Type, s.value.Root(), &r.Context)
	r.Value, r.Payload, r.Context.Variants = &s.value, payload, s.encoder.Variants()
	return err
}

// blameSyntax makes malformed JSON the error of a record that has it, and keeps that text from being printed.
func blameSyntax(r *Result) {
	if err := r.Record.malformedValue(); err != nil {
		r.Record.Value = nil
		if r.Err.Kind != bitio.Limit {
			r.Err = unusable(err.Error())
		}
	}
}

func unusable(why string) *bitio.Error { return &bitio.Error{Kind: bitio.Value, Message: why} }

// typeOf returns a message's type, or nil if it stays bytes.
func (s *stage) typeOf(m *Message) (*types.Type, *bitio.Error) {
	loaded, name := s.pipeline.options.Schema, m.Delivered
	if m.Record != nil {
		name = m.Record.Type
	}
	if !s.pipeline.Typed() {
		return nil, nil
	}
	if name != "" {
		t, err := loaded.Type(name)
		if err != nil {
			return nil, unusable(err.Error())
		}
		return t, nil
	}
	root := loaded.Protocol.Root(m.From)
	switch {
	case root != nil:
		return root, nil
	case loaded.Protocol.Client == nil && loaded.Protocol.Server == nil:
		return nil, unusable(s.pipeline.noRoot())
	case m.From == types.UnknownSender:
		return nil, unusable(`the schema has a type for each sender: give the record a "from", or add --from`)
	}
	return nil, nil // the protocol describes only the other side
}

// prepare finds a message's type, and the baseline and variants that its record gives.
func (s *stage) prepare(r *Result) *bitio.Error {
	if r.Record == nil && r.Delivered == "" && r.Arguments == "" && int(r.From) < len(s.plainRoots) && s.plainRoots[r.From] != nil {
		r.Type = s.plainRoots[r.From]
		return nil
	}
	t, err := s.typeOf(&r.Message)
	if t == nil {
		return err
	}
	r.Type = t
	record := r.Record
	if err := s.takeArguments(r); err != nil || record == nil {
		return err
	}
	if record.Baseline != nil {
		if err := s.parser.Parse(&s.baseline, r.Type, record.Baseline); err != nil {
			err.Within("baseline")
			return err
		}
		r.Context.Baseline = s.baseline.Root()
	}
	if record.Variants != nil {
		var json jsontext.Scanner
		json.Reset(record.Variants)
		if !json.Consume('[') {
			return unusable("variants is not a list")
		}
		s.variants = s.variants[:0]
		for more := json.Peek() != ']'; more; more = json.Consume(',') {
			s.variants = append(s.variants, json.Value())
		}
		r.Context.Variants = s.variants
	}
	return nil
}

func takesArguments(t *types.Type) bool {
	return t.Kind == types.Call && t.Args[0].Op == types.Meta && t.Args[0].Text == "$argument"
}

// takeArguments puts a message's arguments in its context, if its type takes some from the transport.
func (s *stage) takeArguments(r *Result) *bitio.Error {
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
	sound := json.Consume('[')
	for more := sound; more; more = json.Consume(',') {
		text := strings.Trim(string(json.Value()), `"`)
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			s.arguments = append(s.arguments, types.Signed(n))
		} else {
			large, err := strconv.ParseUint(text, 10, 64)
			s.arguments, sound = append(s.arguments, types.Unsigned(large)), sound && err == nil
		}
	}
	if !sound || len(s.arguments) != count {
		return unusable(fmt.Sprintf(`a record of %s needs "arguments": a list of %s`, r.Type.Name, terminal.Plural(count, "integer")))
	}
	r.Context.Arguments = s.arguments
	return nil
}
