package decode

import "runtime"

// What is in flight stays within maxWorkers × 2 batches, each of batchBytes in and what a consumer holds until it is full.
const (
	maxWorkers    = 8
	batchBytes    = 256 << 10
	batchMessages = 1024
	largeMessage  = batchBytes / 4 // a larger one runs alone
)

// Consumer takes the results of a run a batch at a time. A run may use several at once, each on its own batches.
type Consumer interface {
	// Take takes the next result of a batch, on any goroutine. The result is valid only during the call.
	// It reports whether the consumer is full, about 256 KiB, and wants a Commit before the next.
	Take(*Result) (full bool)
	// Commit ends a batch. It is called on the goroutine of the run, and for the batches in the order of
	// the input, so it may write output or merge counts without a lock. An error ends the run.
	Commit() error
}

// batch is a run of messages, copied out of the source, on its way through a worker.
type batch struct {
	messages []Message
	records  []Record
	bytes    []byte

	consumer Consumer
	totals   Totals
	taken    int // the worker left the messages from here on
	done     chan struct{}
}

func (b *batch) add(m *Message) {
	kept := *m
	kept.Payload = b.keep(m.Payload)
	if m.Record != nil {
		r := *m.Record
		r.Value, r.Baseline, r.Variants, r.Error = b.keep(r.Value), b.keep(r.Baseline), b.keep(r.Variants), b.keep(r.Error)
		b.records = append(b.records, r)
		kept.Record = &b.records[len(b.records)-1]
	}
	b.messages = append(b.messages, kept)
}

func (b *batch) keep(bytes []byte) []byte {
	if bytes == nil {
		return nil
	}
	start := len(b.bytes)
	b.bytes = append(b.bytes, bytes...)
	return b.bytes[start:len(b.bytes):len(b.bytes)]
}

// work takes messages until the consumer is full or one needs more memory than a worker may use.
func (b *batch) work(s *stage) {
	for full := false; !full && b.taken < len(b.messages); b.taken++ {
		result := s.run(&b.messages[b.taken], &b.totals)
		if s.overflowed {
			return
		}
		full = result != nil && b.consumer.Take(result)
	}
}

func (m *Message) heldBytes() int {
	if r := m.Record; r != nil {
		return len(m.Payload) + len(r.Value) + len(r.Baseline) + len(r.Variants) + len(r.Error)
	}
	return len(m.Payload)
}

// scheduler spreads a pipeline's messages over workers, and commits their batches in order.
// Reading, committing and every callback but Take happen on the goroutine of the run.
type scheduler struct {
	pipeline    *Pipeline
	newConsumer func() Consumer
	workers     int // 0 when every message runs alone

	own     Consumer // for the messages that run alone
	pending bool     // own has taken something since its last Commit

	filling  *batch
	inFlight []*batch // the oldest first
	spare    []*batch
	queue    chan *batch
	err      error // of the Commit that ended the run
	length   int   // messages to a batch: as many as the consumers have room for
}

func newScheduler(p *Pipeline, newConsumer func() Consumer, parallel bool) *scheduler {
	s := &scheduler{pipeline: p, newConsumer: newConsumer, own: newConsumer(), length: batchMessages / 8}
	if cores := runtime.GOMAXPROCS(0); parallel && cores > 1 {
		s.workers = min(cores, maxWorkers)
	}
	return s
}

func (s *scheduler) add(m *Message) error {
	if s.workers == 0 {
		return s.runAlone(m)
	}
	if m.heldBytes() > largeMessage {
		if err := s.drain(); err != nil {
			return err
		}
		if err := s.runAlone(m); err != nil {
			return err
		}
		return s.commitOwn()
	}
	if s.filling == nil {
		s.filling = s.emptyBatch()
	}
	if s.filling.add(m); len(s.filling.messages) < s.length && len(s.filling.bytes) < batchBytes {
		return nil
	}
	s.submit()
	if len(s.inFlight) < 2*s.workers {
		return nil
	}
	return s.finishOldest()
}

func (s *scheduler) emptyBatch() *batch {
	last := len(s.spare) - 1
	if last < 0 {
		return &batch{consumer: s.newConsumer(), done: make(chan struct{}, 1)}
	}
	b := s.spare[last]
	s.spare = s.spare[:last]
	return b
}

// submit hands the filling batch to the workers, which start with the first.
func (s *scheduler) submit() {
	if s.queue == nil {
		s.queue = make(chan *batch, 2*s.workers)
		for range s.workers {
			go func(queue <-chan *batch, worker *stage) {
				for b := range queue {
					b.work(worker)
					b.done <- struct{}{}
				}
			}(s.queue, s.pipeline.workerStage())
		}
	}
	s.inFlight = append(s.inFlight, s.filling)
	s.queue <- s.filling
	s.filling = nil
}

func (s *scheduler) finishOldest() error {
	b := s.inFlight[0]
	s.inFlight = append(s.inFlight[:0], s.inFlight[1:]...)
	<-b.done
	if b.taken < len(b.messages) {
		s.length = b.taken*3/4 + 1
	} else {
		s.length = min(s.length+s.length/64+1, batchMessages)
	}
	s.pipeline.totals.add(&b.totals)
	if s.err = b.consumer.Commit(); s.err != nil {
		return s.err
	}
	return s.finishAlone(b)
}

// finishAlone runs what no worker took of a batch, and makes the batch spare.
func (s *scheduler) finishAlone(b *batch) error {
	for i := b.taken; i < len(b.messages); i++ {
		if err := s.runAlone(&b.messages[i]); err != nil {
			return err
		}
	}
	b.messages, b.records, b.bytes, b.totals, b.taken = b.messages[:0], b.records[:0], b.bytes[:0], Totals{}, 0
	s.spare = append(s.spare, b)
	return s.commitOwn()
}

// runAlone runs a message with the full limits, once all before it are committed or with the same consumer.
func (s *scheduler) runAlone(m *Message) error {
	result := s.pipeline.own.run(m, &s.pipeline.totals)
	if result == nil {
		return nil
	}
	if s.pending = true; s.own.Take(result) {
		return s.commitOwn()
	}
	return nil
}

func (s *scheduler) commitOwn() error {
	if !s.pending {
		return nil
	}
	s.pending = false
	s.err = s.own.Commit()
	return s.err
}

// drain commits every message that was added.
func (s *scheduler) drain() error {
	if s.err != nil {
		return s.err
	}
	for len(s.inFlight) > 0 {
		if err := s.finishOldest(); err != nil {
			return err
		}
	}
	if b := s.filling; b != nil {
		s.filling = nil
		return s.finishAlone(b)
	}
	return s.commitOwn()
}

// stop waits for the workers, and drops what is not committed.
func (s *scheduler) stop() {
	if s.queue != nil {
		close(s.queue)
	}
	for _, b := range s.inFlight {
		<-b.done
	}
}
