package decode

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/internal/plural"
	"github.com/pktool/pktool/internal/terminal"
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
	tables   *codec.Tables // nil in a worker

	worker     bool
	overflowed bool // a worker met a limit in the last message

	result          Result
	value, baseline codec.Value
	variants        [][]byte
	arguments       []types.Int
	names           []string // by type ID
	envelope        codec.Envelope
}

func (p *Pipeline) newStage(limits codec.Limits) *stage {
	c := p.options.Schema.Codec
	s := &stage{pipeline: p, decoder: c.NewDecoder(limits), parser: c.NewParser(limits), names: make([]string, len(p.options.Schema.Types))}
	if s.result.stage = s; p.options.Encode {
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

// run returns a message's result, or nil if the query drops it or the stage has overflowed.
func (s *stage) run(m *Message, totals *Totals) *Result {
	r := &s.result
	r.Message, r.Type, r.Value, r.Alone = *m, nil, nil, !s.worker
	r.Context = codec.Context{From: m.From, Channel: m.Channel, Connection: m.Connection, Tables: s.tables}
	if s.encoder != nil {
		if r.Err = s.encode(r); r.Err != nil {
			blameSyntax(r)
		}
	} else {
		r.Err = s.decode(r)
	}
	r.TypeName = s.nameOf(r.Type)
	if s.overflowed = s.worker && r.Err != nil && r.Err.Kind == bitio.Limit; s.overflowed {
		return nil
	}
	if totals.Messages++; r.Err != nil {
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

func (s *stage) envelopeOf(r *Result) *codec.Envelope {
	s.envelope = r.Envelope(s.pipeline.start)
	return &s.envelope
}

func (s *stage) decode(r *Result) *bitio.Error {
	err := s.prepare(r)
	if err == nil && r.Type != nil {
		r.Value = &s.value
		err = s.decoder.Decode(r.Value, r.Type, r.Payload, &r.Context)
	}
	if r.Missing == 0 || err != nil && err.Kind == bitio.Limit {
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

func (s *stage) encode(r *Result) *bitio.Error {
	record := r.Record
	if record.HasPayload && (record.Value == nil || record.Error != nil) {
		// The payload is passed on as it is, but the receiver's tables would still see it.
		if s.prepare(r) == nil && r.Type != nil && r.Type.Has(types.UsesTables) {
			_ = s.decoder.Decode(&s.value, r.Type, r.Payload, &r.Context)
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

// prepare finds a message's type, and the baseline and variants that its record gives.
func (s *stage) prepare(r *Result) *bitio.Error {
	loaded, record := s.pipeline.options.Schema, r.Record
	if !s.pipeline.Typed() {
		return nil
	}
	name := r.Delivered
	if record != nil {
		name = record.Type
	}
	if name != "" {
		var err error
		if r.Type, err = loaded.Type(name); err != nil {
			return unusable(err.Error())
		}
	} else if r.Type = loaded.Protocol.Root(r.From); r.Type == nil {
		switch {
		case loaded.Protocol.Client == nil && loaded.Protocol.Server == nil:
			return unusable(s.pipeline.noRoot())
		case r.From == types.UnknownSender:
			return unusable(`the schema has a type for each sender: give the record a "from", or add --from`)
		}
		return nil // the protocol describes only the other side
	}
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
		if json.Reset(record.Variants); !json.Consume('[') {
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

// takeArguments puts a message's arguments in its context, if its type takes some from the transport.
func (s *stage) takeArguments(r *Result) *bitio.Error {
	count := len(r.Type.Args)
	switch {
	case r.Type.Kind == types.Call && r.Type.Args[0].Op == types.Meta && r.Type.Args[0].Text == "$argument":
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
