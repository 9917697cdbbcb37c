package decode

import (
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Messages runs the pipeline without decoding, for a caller that keeps messages and gives them to a [Decoder] later.
// Where is not applied. The message is valid only during the call. It stops at yield's first error, and returns it.
func (p *Pipeline) Messages(yield func(*Message) error) error {
	p.scheduler = newScheduler(p, func() Consumer { return nil }, false)
	return p.source.Each(func(m *Message) error {
		if p.lacksPayload(m) {
			p.reportNoPayload(m)
			return nil
		}
		return yield(m)
	})
}

// Stateful reports whether a message may depend, through the schema's tables, on those before it.
func (p *Pipeline) Stateful() bool { return p.stateful }

// Roots returns the types that the messages of the inputs may have.
func (p *Pipeline) Roots() []*types.Type { return p.possibleRoots() }

// Decoder decodes single messages as its pipeline would, in an order and against tables that the caller chooses.
// It is not safe for concurrent use, but a pipeline may have many.
type Decoder struct{ stage *stage }

// NewDecoder returns a decoder with the pipeline's schema and limits. It does not apply Where.
func (p *Pipeline) NewDecoder() *Decoder {
	d := &Decoder{p.newStage(p.options.Limits)}
	d.stage.matcher = nil
	return d
}

// Decode returns a message's result, which is valid until the next call. It reads and changes the tables.
func (d *Decoder) Decode(m *Message, tables *codec.Tables) *Result {
	return d.stage.run(m, tables, nil, &Totals{})
}
