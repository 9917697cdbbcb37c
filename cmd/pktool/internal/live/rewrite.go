package live

import (
	"fmt"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// rewriter applies --where and --set to one message at a time.
type rewriter struct {
	replay      *replay
	where       *codec.Matcher
	assignments []*assignment
	prefixer    *prefixer

	decoder *codec.Decoder
	encoder *codec.Encoder
	// tables are those of the messages as they are sent: each copy of a client is a connection of its own.
	tables *codec.Tables

	current      *decode.Result
	envelope     codec.Envelope
	start        time.Time
	replacements map[codec.Node][]byte
	value        codec.Value
}

func newRewriter(r *replay, where string) (*rewriter, error) {
	s, limits := r.Decode.Schema, r.Decode.Limits
	w := &rewriter{replay: r, prefixer: newPrefixer(r.sent), replacements: map[codec.Node][]byte{},
		decoder: s.Codec.NewDecoder(limits), encoder: s.Codec.NewEncoder(limits)}
	root := r.sent.Protocol.Root(r.From)
	if where != "" {
		query := schema.Query{Where: where}
		if root != nil {
			query.Roots = []*types.Type{root}
		}
		checked, err := s.Check(query)
		if err != nil {
			return nil, err
		}
		w.where = s.Codec.NewMatcher(checked)
	}
	for _, text := range r.Sets {
		a, err := newAssignment(s, root, text)
		if err != nil {
			return nil, err
		}
		w.assignments = append(w.assignments, a)
	}
	return w, nil
}

func (w *rewriter) startPass() {
	w.tables = &codec.Tables{Limit: w.replay.Decode.TableSize}
	w.start = time.Time{}
}

func (w *rewriter) context(copyNumber int) *codec.Context {
	context := w.current.Context
	context.Tables = w.tables
	context.Connection = context.Connection*w.replay.Player.Copies + copyNumber
	return &context
}

// stateful reports whether the current message uses tables whose entries --set may have changed.
func (w *rewriter) stateful() bool {
	return len(w.assignments) > 0 && w.current.Type != nil && w.current.Type.Has(types.UsesTables)
}

// accept is shown every message of both sides, and reports whether to send it.
func (w *rewriter) accept(r *decode.Result, ours bool) bool {
	w.current = r
	if w.start.IsZero() {
		w.start = r.Time
	}
	if !ours {
		w.storeReply()
		return false
	}
	w.envelope = envelopeOf(r)
	w.envelope.Start, w.envelope.Loop = w.start, w.replay.loop
	if w.where != nil {
		matched, err := w.where.Match(r.Root(), &w.envelope)
		if err != nil {
			w.replay.problemAt(&r.Message, "not sent: --where failed: "+terminal.Escape(err.Message))
		}
		if !matched || err != nil {
			return false
		}
	}
	if r.Err != nil && r.Missing == 0 && (w.where != nil || len(w.assignments) > 0 || w.replay.echoer != nil) {
		failure := decode.Failure{File: r.File, Frame: r.Frame, Err: r.Err}
		w.replay.problem(failure.String() + "; it is sent as it was recorded")
	}
	return true
}

// storeReply puts what a recorded reply stores in the tables of each copy. With @echo, the live replies do that.
func (w *rewriter) storeReply() {
	if !w.stateful() || w.replay.echoer != nil {
		return
	}
	for copyNumber := range w.replay.Player.Copies {
		_ = w.decoder.Decode(&w.value, w.current.Type, w.current.Payload, w.context(copyNumber))
	}
}

// rewrite is the player's callback, for the message that was last accepted.
func (w *rewriter) rewrite(copyNumber int, _ []byte) ([]byte, error) {
	payload, err := w.encode(copyNumber)
	if err == nil {
		payload, err = w.prefixer.frame(payload)
	}
	if err != nil {
		return nil, fmt.Errorf("%s%w", placeOf(w.current.File, w.current.Frame), err)
	}
	return payload, nil
}

// encode returns the current message as a copy sends it.
func (w *rewriter) encode(copyNumber int) ([]byte, error) {
	r := w.current
	if r.Err != nil || r.Type == nil {
		return r.Payload, nil
	}
	if err := w.assign(copyNumber); err != nil {
		return nil, err
	}
	// A message that uses tables may be a delta from one that was changed.
	if len(w.replacements) == 0 && !w.stateful() {
		return r.Payload, nil
	}
	return w.edit(copyNumber, w.context(copyNumber))
}

// assign makes the replacements those of --set, for a copy.
func (w *rewriter) assign(copyNumber int) error {
	w.envelope.Copy = copyNumber
	clear(w.replacements)
	for _, a := range w.assignments {
		if err := a.apply(w.current.Root(), &w.envelope, w.replacements); err != nil {
			return fmt.Errorf("--set %s: %w", a.text, err)
		}
	}
	return nil
}

// edit encodes the current message with the replacements.
func (w *rewriter) edit(copyNumber int, context *codec.Context) ([]byte, error) {
	payload, err := w.encoder.Edit(w.current.Type, w.current.Value, w.replacements, context)
	if err == nil {
		return payload, nil
	}
	change := "--set"
	if len(w.assignments) == 0 {
		change = "@echo"
	}
	cause := err.Message
	if err.Path != "" {
		cause = err.Path + ": " + cause
	}
	return nil, fmt.Errorf("after %s, copy %d does not encode: %s", change, copyNumber, cause)
}

func (w *rewriter) reportUnused() {
	for _, a := range w.assignments {
		if !a.used {
			w.replay.problem("--set " + terminal.Escape(a.text) + " changed nothing: no message that was sent has that field")
		}
	}
}
