package decode

import (
	"runtime"

	"github.com/pktool/pktool/internal/pipeline/ahead"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A run has one set of tables, and batches take turns at it in the order of the input. In its turn a batch
// decodes or encodes only the messages that use tables, and holds their outcomes. All else happens outside the turn:
// parsing records, the other messages, the query and the consumer. So the tables see just what they would on one core.

const (
	// turnLogBytes bounds what the workers hold together. Full tables leave little of the memory bound.
	turnLogBytes = 1536 << 10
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
	recorded bool // it reached the tables, so it is among the changes that the log replays

	// Of encoding.
	payload  []byte
	variants [][]byte
}

// turnLog is what a batch's turn leaves for its consumer.
type turnLog struct {
	values   ahead.Log // also holds what each message did to the tables
	room     int       // bytes
	outcomes []outcome
	used     int   // outcomes that have become results
	bytes    arena // of the payloads and the variants
}

func (log *turnLog) reset() {
	log.values.Reset()
	clear(log.outcomes)
	log.outcomes = log.outcomes[:0]
	log.used = 0
	log.bytes = log.bytes[:0]
}

func (log *turnLog) size() int { return log.values.Size() + len(log.bytes) }

func (log *turnLog) keep(v *codec.Value) *codec.Value { return log.values.Keep(v).(*codec.Value) }

// tables returns the snapshot that follows the results, or nil if the consumer needs none.
func (log *turnLog) tables() *codec.Tables {
	tables, _ := log.values.Replayed().(*codec.Tables)
	return tables
}

// outcomeOf returns the outcome of a batch's next message, if it has one, and brings the snapshot up to it.
func (log *turnLog) outcomeOf(message int) *outcome {
	if log.used == len(log.outcomes) || log.outcomes[log.used].message != message {
		return nil
	}
	o := &log.outcomes[log.used]
	log.used++
	if o.recorded {
		log.values.Replay()
	}
	return o
}

// takeTurn runs a batch's messages that use tables, and sets b.ready. If some message is too much for a worker,
// the batch keeps the turn, until the scheduler has run the rest alone. It reports false if the run has stopped.
func (s *stage) takeTurn(b *batch, stopped <-chan struct{}) bool {
	log := b.log
	b.ready = s.listTableUsers(b)
	select {
	case <-b.turn.mine:
	case <-stopped:
		return false
	}
	tables := s.pipeline.tables
	_, ignoresTables := b.consumer.(ahead.TableBlind)
	if !ignoresTables {
		copied := log.values.Snapshot(tables, snapshotBytes)
		if !copied {
			b.ready = 0
			b.noSnapshot = true
			return true
		}
	}
	for i := range log.outcomes {
		o := &log.outcomes[i]
		tables.Limit = b.tableLimits[o.message]
		advanced := log.size() <= log.room && s.advance(&b.messages[o.message], o, log)
		if !advanced {
			b.ready = o.message
			return true
		}
	}
	if b.ready == len(b.messages) && log.size() <= log.room {
		b.turn.pass()
		// The next turn starts at once on this core, which has the tables in its cache, rather than when another wakes.
		runtime.Gosched()
	}
	return true
}

// listTableUsers gives an outcome to each message that uses tables, and parses its record, before the turn begins.
// It returns how many messages of the batch that covers.
func (s *stage) listTableUsers(b *batch) int {
	log := b.log
	for i := range b.messages {
		m := &b.messages[i]
		t, _ := s.pipeline.typeOf(m)
		if t == nil || !t.Has(types.UsesTables) {
			continue
		}
		o := outcome{message: i}
		if s.encoder != nil && m.Record.isEncoded() {
			o.err = cloneError(s.parser.Parse(&s.value, t, m.Record.Value))
			if isLimit(o.err) || log.size() > log.room*3/4 {
				return i
			}
			if o.err == nil {
				o.value = log.keep(&s.value)
			}
		}
		log.outcomes = append(log.outcomes, o)
	}
	return len(b.messages)
}

// advance takes the tables past a message, and fills in its outcome.
// If the message meets a limit, it reports false and leaves the tables as they were.
func (s *stage) advance(m *Message, o *outcome, log *turnLog) bool {
	tables := s.pipeline.tables
	r := s.start(m, tables)
	if err := s.prepare(r); err != nil {
		return !isLimit(err) // the message gets the same error when it becomes a result
	}
	switch {
	case s.encoder == nil:
		o.err = cloneError(s.decodePayload(r))
		o.value = log.keep(&s.value)
	case m.Record.isPassedOn():
		o.err = cloneError(s.decodePayload(r))
	case o.value != nil:
		payload, err := s.encoder.Encode(r.Type, o.value.Root(), &r.Context)
		o.err = cloneError(err)
		o.payload = log.bytes.clone(payload)
		for _, variant := range s.encoder.Variants() {
			o.variants = append(o.variants, log.bytes.clone(variant))
		}
	default: // the record has no value that parsed, so the tables do not see it
		return true
	}
	if isLimit(o.err) {
		log.values.Undo(tables)
		return false
	}
	log.values.Record(tables)
	o.recorded = true
	return true
}
