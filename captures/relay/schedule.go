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
	s.first = time.Time{}
	s.passStart = s.position
	s.steps = 0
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
