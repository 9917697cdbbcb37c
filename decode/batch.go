package decode

// batch is a run of messages, copied out of the source, on its way through a worker.
type batch struct {
	messages []Message
	records  []Record
	bytes    []byte

	consumer Consumer
	totals   Totals
	taken    int // the worker left the messages from here on
	done     chan struct{}

	// These are for a schema with tables.
	tableLimits []int // in step with messages
	turn        turn
	ready       int   // the tables have gone past this many messages
	held        *held // nil once those have all been taken
	leftAlone   bool  // for want of a snapshot, whatever its length
	heldSize    int   // bytes, after the turn
}

func (b *batch) add(m *Message) {
	b.messages = append(b.messages, *m)
	kept := &b.messages[len(b.messages)-1]
	kept.Payload = b.keep(m.Payload)
	if m.Record != nil {
		r := *m.Record
		r.Value, r.Baseline, r.Variants, r.Error = b.keep(r.Value), b.keep(r.Baseline), b.keep(r.Variants), b.keep(r.Error)
		b.records = append(b.records, r)
		kept.Record = &b.records[len(b.records)-1]
	}
}

func (b *batch) keep(bytes []byte) []byte {
	if bytes == nil {
		return nil
	}
	start := len(b.bytes)
	b.bytes = append(b.bytes, bytes...)
	return b.bytes[start:len(b.bytes):len(b.bytes)]
}

func (b *batch) reset() {
	*b = batch{
		messages: b.messages[:0], records: b.records[:0], bytes: b.bytes[:0], tableLimits: b.tableLimits[:0],
		consumer: b.consumer, done: b.done,
	}
}

// take gives the consumer messages up to an end, until it is full or one needs more memory than a worker may use.
func (b *batch) take(s *stage, end int) {
	for full := false; !full && b.taken < end; b.taken++ {
		result := b.run(s, b.taken, &b.totals)
		if s.overflowed {
			return
		}
		full = result != nil && b.consumer.Take(result)
	}
}

// run returns the result of a message that needs no more of the run's tables.
func (b *batch) run(s *stage, message int, totals *Totals) *Result {
	if b.held == nil {
		return s.run(&b.messages[message], nil, nil, totals)
	}
	return s.run(&b.messages[message], b.held.tables(), b.held.outcomeOf(message), totals)
}

func (m *Message) heldBytes() int {
	r := m.Record
	if r != nil {
		return len(m.Payload) + len(r.Value) + len(r.Baseline) + len(r.Variants) + len(r.Error)
	}
	return len(m.Payload)
}
