package relay

import (
	"errors"
	"math"
	"time"
)

// Pace says when packets are sent. The zero value is the recorded pace; set at most one field.
type Pace struct {
	Speed float64 // a multiple of the recorded pace
	Rate  float64 // packets a second, over all clients and copies
	Fast  bool    // as fast as the sockets take them
}

func (p Pace) check() error {
	if !(p.Speed >= 0 && p.Rate >= 0) {
		return errors.New("a speed or a rate must be above 0")
	}
	if p.Speed > 0 && p.Rate > 0 || p.Fast && p.Speed+p.Rate > 0 {
		return errors.New("choose only one of a speed, a rate and flat out")
	}
	return nil
}

// schedule gives each packet a time from the start of the run, never from the packet before, so that lateness does not add up.
type schedule struct {
	Pace
	packets int64 // scheduled so far, with their copies

	first     time.Time     // the recorded time of this pass's first step
	passStart time.Duration // on the recorded clock, like position
	position  time.Duration
	steps     int64 // in this pass
}

// advance moves the recorded clock to a step. A step with no time, or an earlier one, goes with the step before it.
func (s *schedule) advance(recorded time.Time) {
	s.steps++
	if recorded.IsZero() {
		return
	}
	if s.first.IsZero() {
		s.first = recorded
	}
	s.position = max(s.position, s.passStart+recorded.Sub(s.first))
}

// rewind starts another pass, one average interval after the last step.
func (s *schedule) rewind() {
	if s.steps > 1 {
		s.position += (s.position - s.passStart) / time.Duration(s.steps-1)
	}
	s.first, s.passStart, s.steps = time.Time{}, s.position, 0
}

// next returns when the next packet of the current step is due.
func (s *schedule) next() time.Duration {
	s.packets++
	switch {
	case s.Rate > 0:
		return saturate(float64(s.packets-1) / s.Rate * float64(time.Second))
	case s.Speed > 0:
		return saturate(float64(s.position) / s.Speed)
	}
	return s.position
}

func saturate(nanoseconds float64) time.Duration {
	return time.Duration(min(nanoseconds, math.MaxInt64/2))
}

// Lateness says how long after their times packets were sent. Median and P99 are rounded up, by at most 2.2%.
type Lateness struct{ Median, P99, Max time.Duration }

const bucketsPerDoubling = 32

// histogram counts durations in constant memory.
type histogram struct {
	buckets [64 * bucketsPerDoubling]int64
	count   int64
	max     time.Duration
}

func (h *histogram) add(d time.Duration) {
	h.buckets[int(math.Ceil(math.Log2(float64(max(d, 1)))*bucketsPerDoubling))]++
	h.count++
	h.max = max(h.max, d)
}

func (h *histogram) percentile(percent int64) time.Duration {
	var seen int64
	for i, n := range h.buckets {
		seen += n
		if seen*100 >= h.count*percent {
			return min(saturate(math.Exp2(float64(i)/bucketsPerDoubling)), h.max)
		}
	}
	return h.max
}

func (h *histogram) lateness() Lateness { return Lateness{h.percentile(50), h.percentile(99), h.max} }
