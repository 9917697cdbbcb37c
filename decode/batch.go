package decode

import "slices"

// batch is a run of messages, copied out of the source, on its way through a worker.
type batch struct {
	messages []Message
	records  []Record
	bytes    arena

	consumer Consumer
	totals   Totals
	taken    int // the worker left the messages from here on
	done     chan struct{}

	// These are for a schema with tables.
	tableLimits []int // in step with messages
	turn        turn
	ready       int      // the tables have gone past this many messages
	log         *turnLog // nil once those have all been taken
	noSnapshot  bool     // the tables were too large for a snapshot, so all of it runs alone
	logSize     int      // bytes, after the turn
}

// add appends a copy of a message.
func (b *batch) add(m *Message) {
	b.messages = append(b.messages, *m)
	kept := &b.messages[len(b.messages)-1]
	kept.Payload = b.bytes.clone(m.Payload)
	if m.Record != nil {
		r := *m.Record
		r.Value = b.bytes.clone(r.Value)
		r.Baseline = b.bytes.clone(r.Baseline)
		r.Variants = b.bytes.clone(r.Variants)
		r.Error = b.bytes.clone(r.Error)
		b.records = append(b.records, r)
		kept.Record = &b.records[len(b.records)-1]
	}
}

// reset empties the batch, and keeps its memory and its consumer.
func (b *batch) reset() {
	*b = batch{
		messages: b.messages[:0], records: b.records[:0], bytes: b.bytes[:0], tableLimits: b.tableLimits[:0],
		consumer: b.consumer, done: b.done,
	}
}

// take gives the consumer messages up to an end, until it is full or one needs more memory than a worker may use.
func (b *batch) take(s *stage, end int) {
	for b.taken < end {
		result := b.run(s, b.taken, &b.totals)
		if s.overflowed {
			return
		}
		b.taken++
		if result != nil && b.consumer.Take(result) {
			return
		}
	}
}

// run returns the result of a message that needs no more of the run's tables.
func (b *batch) run(s *stage, message int, totals *Totals) *Result {
	if b.log == nil {
		return s.run(&b.messages[message], nil, nil, totals)
	}
	return s.run(&b.messages[message], b.log.tables(), b.log.outcomeOf(message), totals)
}

// size returns the bytes that a batch would copy of the message.
func (m *Message) size() int {
	r := m.Record
	if r != nil {
		return len(m.Payload) + len(r.Value) + len(r.Baseline) + len(r.Variants) + len(r.Error)
	}
	return len(m.Payload)
}

// arena holds copies of many byte slices in one buffer.
type arena []byte

// clone returns a copy that is valid until the arena is emptied. Nil stays nil.
func (a *arena) clone(bytes []byte) []byte {
	if bytes == nil {
		return nil
	}
	start := len(*a)
	*a = append(*a, bytes...)
	return slices.Clip((*a)[start:])
}
