package decode

import (
	"runtime"

	"github.com/pktool/pktool/internal/pipeline/ahead"
)

// What is in flight stays within maxWorkers × 2 batches, each of batchBytes in and what a consumer holds until it is full.
const (
	maxWorkers           = 8
	maxWorkersWithTables = 4 // more would only wait for their turn
	batchBytes           = 256 << 10
	batchMessages        = 1024
	largeMessage         = batchBytes / 4 // a larger one runs alone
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

	// These are for a schema with tables.
	nextTurn  chan struct{} // closed when the batches so far are done with the tables
	stopped   chan struct{} // closed when no turn will come
	spareLogs chan *turnLog
}

func newScheduler(p *Pipeline, newConsumer func() Consumer, parallel bool) *scheduler {
	s := &scheduler{pipeline: p, newConsumer: newConsumer, own: newConsumer(), length: batchMessages / 8}
	cores := runtime.GOMAXPROCS(0)
	switch {
	case !parallel || cores == 1: // no workers
	case p.stateful:
		s.workers = min(cores, maxWorkersWithTables)
	default:
		s.workers = min(cores, maxWorkers)
	}
	return s
}

// add takes the next message, and the limit that the tables have for it.
func (s *scheduler) add(m *Message, tableLimit int) error {
	if s.workers == 0 {
		return s.runAlone(m, tableLimit)
	}
	if m.size() > largeMessage {
		if err := s.drain(); err != nil {
			return err
		}
		if err := s.runAlone(m, tableLimit); err != nil {
			return err
		}
		return s.commitOwn()
	}
	if s.filling == nil {
		s.filling = s.emptyBatch()
	}
	b := s.filling
	b.add(m)
	b.tableLimits = append(b.tableLimits, tableLimit)
	if len(b.messages) < s.length && len(b.bytes) < batchBytes {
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

// submit hands the filling batch to the workers, and starts them if it is the first.
func (s *scheduler) submit() {
	if s.queue == nil {
		s.startWorkers()
	}
	b := s.filling
	s.filling = nil
	if s.pipeline.stateful {
		b.turn = turn{mine: s.nextTurn, next: make(chan struct{})}
		s.nextTurn = b.turn.next
	}
	s.inFlight = append(s.inFlight, b)
	s.queue <- b
}

func (s *scheduler) startWorkers() {
	s.queue = make(chan *batch, 2*s.workers)
	s.spareLogs = make(chan *turnLog, 2*s.workers)
	s.stopped = make(chan struct{})
	s.nextTurn = make(chan struct{})
	close(s.nextTurn)
	for range s.workers {
		go s.work(s.pipeline.workerStage())
	}
}

// work is a worker's goroutine.
func (s *scheduler) work(worker *stage) {
	for b := range s.queue {
		if s.pipeline.stateful {
			s.workWithTables(worker, b)
		} else {
			b.take(worker, len(b.messages))
		}
		b.done <- struct{}{}
	}
}

// workWithTables takes a batch through its turn at the tables, and then gives the consumer what is ready.
func (s *scheduler) workWithTables(worker *stage, b *batch) {
	select {
	case b.log = <-s.spareLogs:
	default:
		b.log = &turnLog{values: ahead.NewLog(), room: s.logRoom()}
	}
	if !worker.takeTurn(b, s.stopped) {
		return
	}
	b.logSize = b.log.size()
	b.take(worker, b.ready)
	if b.taken == b.ready {
		s.release(b)
	}
}

// logRoom returns the bytes that one batch's turn log may take.
func (s *scheduler) logRoom() int { return turnLogBytes / s.workers }

// release takes back a batch's turn log, for another batch to use.
func (s *scheduler) release(b *batch) {
	if b.log != nil {
		b.log.reset()
		s.spareLogs <- b.log
		b.log = nil
	}
}

// finishOldest waits for the oldest batch in flight, and commits it.
func (s *scheduler) finishOldest() error {
	b := s.inFlight[0]
	s.inFlight = append(s.inFlight[:0], s.inFlight[1:]...)
	<-b.done
	s.fitLength(b)
	s.pipeline.totals.add(&b.totals)
	s.err = b.consumer.Commit()
	if s.err != nil {
		return s.err
	}
	return s.finishAlone(b)
}

// fitLength makes later batches as long as a worker can finish, going by one that is done.
func (s *scheduler) fitLength(b *batch) {
	// A batch that runs out of room keeps the others waiting, so the aim is well below that.
	aim := s.logRoom() / 2
	switch {
	case b.noSnapshot:
		s.length = batchMessages
	case b.taken < len(b.messages):
		s.length = b.taken*3/4 + 1
	case b.logSize > aim:
		s.length = len(b.messages)*aim/b.logSize + 1
	default:
		s.length = min(s.length+s.length/64+1, batchMessages)
	}
}

// finishAlone runs what no worker took of a batch, and makes the batch spare.
func (s *scheduler) finishAlone(b *batch) error {
	p := s.pipeline
	for ; b.taken < b.ready; b.taken++ {
		if err := s.takeAlone(b.run(p.own, b.taken, &p.totals)); err != nil {
			return err
		}
	}
	s.release(b)
	for ; b.taken < len(b.messages); b.taken++ {
		if err := s.runAlone(&b.messages[b.taken], b.tableLimits[b.taken]); err != nil {
			return err
		}
	}
	b.turn.pass()
	b.reset()
	s.spare = append(s.spare, b)
	return s.commitOwn()
}

// runAlone runs a message with the full limits and the run's tables.
// All messages before it must be committed, or be with the scheduler's own consumer.
func (s *scheduler) runAlone(m *Message, tableLimit int) error {
	p := s.pipeline
	p.tables.Limit = tableLimit
	return s.takeAlone(p.own.run(m, p.tables, nil, &p.totals))
}

// takeAlone gives a result, unless it is nil, to the scheduler's own consumer.
func (s *scheduler) takeAlone(result *Result) error {
	if result == nil {
		return nil
	}
	s.pending = true
	if s.own.Take(result) {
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
	b := s.filling
	if b != nil {
		s.filling = nil
		return s.finishAlone(b)
	}
	return s.commitOwn()
}

// stop waits for the workers, and drops what is not committed.
func (s *scheduler) stop() {
	if s.queue != nil {
		close(s.queue)
		close(s.stopped)
	}
	for _, b := range s.inFlight {
		<-b.done
	}
}
