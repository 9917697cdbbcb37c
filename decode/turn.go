package decode

import (
	"runtime"
	"slices"

	"github.com/pktool/pktool/internal/pipeline/ahead"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A run has one set of tables, and batches take turns at it in the order of the input. In its turn a batch
// decodes or encodes only the messages that use tables, and holds their outcomes. All else happens outside the turn:
// parsing records, the other messages, the query and the consumer. So the tables see just what they would on one core.

const (
	// heldBytes bounds what the workers hold together. Full tables leave little of the memory bound.
	heldBytes = 1536 << 10
	// snapshotBytes bounds a batch's snapshot of the tables. With a larger one, copying takes longer than running alone.
	snapshotBytes = 2 << 20
)

// turn is a batch's place in the line for the tables.
type turn struct {
	mine <-chan struct{} // closed when the batch before is done with them
	next chan struct{}   // nil once the turn is passed on
}

func (t *turn) pass() {
	if t.next != nil {
		close(t.next)
		t.next = nil
	}
}

// outcome is what decoding or encoding gave for a message that uses tables.
type outcome struct {
	message  int          // its place in the batch
	value    *codec.Value // nil if there is none
	err      *bitio.Error
	recorded bool // it reached the tables, so it is in the log

	// Of encoding.
	payload  []byte
	variants [][]byte
}

// held is what a batch's turn leaves for its consumer.
type held struct {
	log      ahead.Log
	room     int // bytes
	outcomes []outcome
	used     int    // outcomes that have become results
	bytes    []byte // of the payloads and the variants
}

func (h *held) reset() {
	h.log.Reset()
	clear(h.outcomes)
	h.outcomes = h.outcomes[:0]
	h.used = 0
	h.bytes = h.bytes[:0]
}

func (h *held) size() int { return h.log.Size() + len(h.bytes) }

func (h *held) keep(v *codec.Value) *codec.Value { return h.log.Keep(v).(*codec.Value) }

func (h *held) keepBytes(bytes []byte) []byte {
	if bytes == nil {
		return nil
	}
	start := len(h.bytes)
	h.bytes = append(h.bytes, bytes...)
	return slices.Clip(h.bytes[start:])
}

// keepError copies an error out of the reader or writer that reuses it.
func keepError(err *bitio.Error) *bitio.Error {
	if err == nil {
		return nil
	}
	kept := *err
	return &kept
}

// tables returns the snapshot that follows the results, or nil if the consumer needs none.
func (h *held) tables() *codec.Tables {
	tables, _ := h.log.Replayed().(*codec.Tables)
	return tables
}

// outcomeOf returns the outcome of a batch's next message, if it has one, and brings the snapshot up to it.
func (h *held) outcomeOf(message int) *outcome {
	if h.used == len(h.outcomes) || h.outcomes[h.used].message != message {
		return nil
	}
	o := &h.outcomes[h.used]
	h.used++
	if o.recorded {
		h.log.Replay()
	}
	return o
}

// takeTurn runs a batch's messages that use tables, and sets b.ready. If some message is too much for a worker,
// the batch keeps the turn, until the scheduler has run the rest alone. It reports false if the run has stopped.
func (s *stage) takeTurn(b *batch, stopped <-chan struct{}) bool {
	h := b.held
	b.ready = s.plan(b)
	select {
	case <-b.turn.mine:
	case <-stopped:
		return false
	}
	tables := s.pipeline.tables
	_, blind := b.consumer.(ahead.TableBlind)
	if !blind && !h.log.Snapshot(tables, snapshotBytes) {
		b.ready = 0
		b.leftAlone = true
		return true
	}
	for i := range h.outcomes {
		o := &h.outcomes[i]
		tables.Limit = b.tableLimits[o.message]
		if h.size() > h.room || !s.advance(&b.messages[o.message], o, h) {
			b.ready = o.message
			return true
		}
	}
	if b.ready == len(b.messages) && h.size() <= h.room {
		b.turn.pass()
		// The next turn starts at once on this core, which has the tables in its cache, rather than when another wakes.
		runtime.Gosched()
	}
	return true
}

// plan lists the messages that use tables, and parses their records. It returns how many messages that covers.
func (s *stage) plan(b *batch) int {
	h := b.held
	for i := range b.messages {
		m := &b.messages[i]
		t, _ := s.typeOf(m)
		if t == nil || !t.Has(types.UsesTables) {
			continue
		}
		o := outcome{message: i}
		if s.encoder != nil && m.Record.isEncoded() {
			o.err = keepError(s.parser.Parse(&s.value, t, m.Record.Value))
			if isLimit(o.err) || h.size() > h.room*3/4 {
				return i
			}
			if o.err == nil {
				o.value = h.keep(&s.value)
			}
		}
		h.outcomes = append(h.outcomes, o)
	}
	return len(b.messages)
}

// advance takes the tables past a message, and fills in its outcome.
// If the message meets a limit, it reports false and leaves the tables as they were.
func (s *stage) advance(m *Message, o *outcome, h *held) bool {
	tables := s.pipeline.tables
	r := s.start(m, tables)
	if err := s.prepare(r); err != nil {
		return !isLimit(err) // the message gets the same error when it becomes a result
	}
	switch {
	case s.encoder == nil:
		o.err = keepError(s.decodePayload(r))
		o.value = h.keep(&s.value)
	case m.Record.isPassedOn():
		o.err = keepError(s.decodePayload(r))
	case o.value != nil:
		payload, err := s.encoder.Encode(r.Type, o.value.Root(), &r.Context)
		o.err = keepError(err)
		o.payload = h.keepBytes(payload)
		for _, variant := range s.encoder.Variants() {
			o.variants = append(o.variants, h.keepBytes(variant))
		}
	default:
		return true
	}
	if isLimit(o.err) {
		h.log.Undo(tables)
		return false
	}
	h.log.Record(tables)
	o.recorded = true
	return true
}
