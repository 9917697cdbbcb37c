package stats

import (
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Collector counts messages in bounded memory. It is not safe for concurrent use, but see [Collector.Consumer].
type Collector struct {
	// MTU is the size in bytes that messages should fit, or 0. It starts as the schema's.
	MTU int

	// Expand gives rows to the fields inside a struct that stands for a number or a text.
	Expand bool

	schema  *types.Schema
	fields  *tally
	traffic traffic
	changes tracker
}

// New returns a collector for the messages of a schema.
func New(schema *types.Schema) *Collector {
	return &Collector{MTU: schema.Protocol.MTU, schema: schema, fields: newTally()}
}

// Add counts the next message.
func (c *Collector) Add(r *decode.Result) {
	c.fields.add(r)
	var e envelope
	e.read(r)
	c.traffic.add(&e)
	if r.Err == nil && r.Value != nil {
		c.compare(&e, r.Value)
	}
}

// compare gives a message that decoded to the tracker, if its frame is in the sample.
func (c *Collector) compare(e *envelope, v *codec.Value) {
	if isSampled(e.frame) {
		c.changes.add(c.fields, e, v.Shared())
	} else {
		c.changes.sampled = true
	}
}

// Consumer returns a consumer for [decode.Pipeline.Run] that adds to c. The
// report is the same as if each message had been given to [Collector.Add].
func (c *Collector) Consumer() decode.Consumer { return &worker{into: c, fields: newTally()} }

// worker counts a batch's fields, and leaves what depends on the order of messages for Commit.
type worker struct {
	into      *Collector
	fields    *tally
	envelopes []envelope
	values    []*codec.Value // in step with envelopes; nil for a message that has none to compare
	held      int            // about the bytes of values
}

// unsampled stands in values for a message that decoded, and is not compared.
var unsampled = &codec.Value{}

func (*worker) IgnoresTables() {}

func (w *worker) Take(r *decode.Result) (full bool) {
	if r.Alone {
		w.into.Add(r)
		return false
	}
	const nodeSize = 24
	var kept *codec.Value
	switch {
	case r.Err != nil || r.Value == nil:
	case isSampled(r.Frame):
		kept = r.Value.Clone()
		w.held += nodeSize*r.Value.Len() + len(r.Payload)
	default:
		kept = unsampled
	}
	w.fields.add(r)
	w.values = append(w.values, kept)
	w.envelopes = append(w.envelopes, envelope{})
	w.envelopes[len(w.envelopes)-1].read(r)
	return w.held >= 512<<10
}

func (w *worker) Commit() error {
	w.into.fields.merge(w.fields)
	for i := range w.envelopes {
		w.into.traffic.add(&w.envelopes[i])
		if w.values[i] != nil {
			w.into.compare(&w.envelopes[i], w.values[i])
		}
	}
	clear(w.values)
	w.envelopes = w.envelopes[:0]
	w.values = w.values[:0]
	w.held = 0
	return nil
}
