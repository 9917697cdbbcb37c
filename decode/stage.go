package decode

import (
	"cmp"

	"github.com/pktool/pktool/internal/base/plural"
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

	worker     bool // it has a worker's limits
	overflowed bool // the last message met one of those, and must run alone

	// These are reused from message to message.
	result          Result
	value, baseline codec.Value
	variants        [][]byte
	arguments       []types.Int
	envelope        codec.Envelope

	names      []string // by type ID
	plainRoots rootsBySender
}

func (p *Pipeline) newStage(limits codec.Limits) *stage {
	c := p.options.Schema.Codec
	s := &stage{
		pipeline:   p,
		decoder:    c.NewDecoder(limits),
		parser:     c.NewParser(limits),
		names:      make([]string, len(p.options.Schema.Types)),
		plainRoots: p.plainRoots(),
	}
	s.result.stage = s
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
			preferSyntaxError(r)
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

// nameOf is [types.Schema.NameOf] with a cache.
func (s *stage) nameOf(t *types.Type) string {
	if t == nil {
		return ""
	}
	if s.names[t.ID] == "" {
		s.names[t.ID] = s.pipeline.options.Schema.NameOf(t)
	}
	return s.names[t.ID]
}

// decode gives a result its type and value. Done is as for run.
func (s *stage) decode(r *Result, done *outcome) *bitio.Error {
	err := s.prepare(r)
	switch {
	case err != nil || r.Type == nil: // it stays bytes
	case done != nil:
		r.Value, err = done.value, done.err
	default:
		r.Value = &s.value
		err = s.decodePayload(r)
	}
	if r.Missing == 0 || isLimit(err) {
		return err
	}
	return notCaptured(r, err)
}

// notCaptured returns the error of a message whose end the capture lacks, in place of err, which may be nil.
// The cut explains whatever else went wrong, and a message that still decodes is not the one that was sent.
func notCaptured(r *Result, err *bitio.Error) *bitio.Error {
	captured := len(r.Payload)
	cut := &bitio.Error{
		Kind:    bitio.Truncated,
		Bit:     8 * captured,
		Message: plural.Sprintf("only %d of the message's %d bytes were captured", captured, captured+r.Missing),
	}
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

// valueError returns an error that lies at no bit of a message.
func valueError(why string) *bitio.Error { return &bitio.Error{Kind: bitio.Value, Message: why} }
