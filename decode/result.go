package decode

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Result is a message and its value. It is reused: to keep the value, clone it.
type Result struct {
	Message
	Type     *types.Type  // nil if the message stays bytes
	TypeName string       // as records give it: see [types.Schema.NameOf]
	Value    *codec.Value // nil if there is none. After an error it holds what was read before
	Err      *bitio.Error
	// Context is what the message was decoded with; its Tables are as the message left them.
	// After encoding, its Variants are the side table that was made.
	Context codec.Context
	// Alone says that the result is taken on the goroutine of the run, after all earlier batches were committed.
	Alone bool

	stage    *stage // that made it
	subjects int    // how many the query kept
}

// Root returns the message's value, which may not exist.
func (r *Result) Root() codec.Node {
	if r.Value == nil {
		return codec.Node{}
	}
	return r.Value.Root()
}

// Failure is a message's error, with its place in the input.
type Failure struct {
	File   string
	Frame  int
	Record bool // so Frame is a line of records
	Err    *bitio.Error
}

// String gives "frame 212: entities[3].health: bit 412: 117 is outside int(0, 100)", safe to show on a terminal.
func (f Failure) String() string {
	unit := "frame"
	if f.Record {
		unit = "line"
	}
	bit := fmt.Sprintf("bit %d", f.Err.Bit)
	if f.Err.Kind == bitio.Value {
		bit = ""
	}
	parts := []string{f.File, fmt.Sprintf("%s %d", unit, f.Frame), f.Err.Path, bit, f.Err.Message}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return terminal.Escape(strings.Join(parts, ": "))
}

// keptFailures is how many failures [Failures] holds in full.
const keptFailures = 20

// Failures counts failures, and keeps the first few.
type Failures struct {
	Count int
	First []Failure
}

func (f *Failures) note(m *Message, err *bitio.Error) {
	f.Count++
	if len(f.First) < keptFailures {
		f.First = append(f.First, Failure{File: m.File, Frame: m.Frame, Record: m.Record != nil, Err: cloneError(err)})
	}
}

func (f *Failures) add(later *Failures) {
	f.Count += later.Count
	room := keptFailures - len(f.First)
	f.First = append(f.First, later.First[:min(len(later.First), room)]...)
}

// Totals count the messages of a run.
type Totals struct {
	Messages int
	Kept     int      // by Where
	Failed   Failures // did not decode or encode, whether or not they were kept
	Unjudged Failures // left out because the query failed on them, as by an overflow
}

func (t *Totals) add(later *Totals) {
	t.Messages += later.Messages
	t.Kept += later.Kept
	t.Failed.add(&later.Failed)
	t.Unjudged.add(&later.Unjudged)
}

// Envelope returns what a query knows of a result beside its value. $elapsed counts from start.
func (r *Result) Envelope(start time.Time) codec.Envelope {
	var e codec.Envelope
	r.fillEnvelope(&e, start)
	return e
}

// fillEnvelope writes in place, since a copy of an envelope shows in the cost of a small message.
func (r *Result) fillEnvelope(e *codec.Envelope, start time.Time) {
	e.File, e.Frame = r.File, r.Frame
	e.Time, e.Start = r.Time, start
	e.Src, e.Dst = r.Src, r.Dst
	e.From, e.Channel = r.From, r.Channel
	e.Size, e.Type, e.Error = len(r.Payload), r.TypeName, r.Err
}

// cloneError copies an error out of the reader or writer that reuses it.
func cloneError(err *bitio.Error) *bitio.Error {
	if err == nil {
		return nil
	}
	kept := *err
	return &kept
}
