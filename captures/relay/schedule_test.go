package relay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const ms = time.Millisecond

var epoch = time.Unix(1700000000, 0)

func TestSchedule(t *testing.T) {
	recorded := []time.Time{epoch, epoch.Add(10 * ms), {}, epoch.Add(5 * ms), epoch.Add(40 * ms)}
	for pace, want := range map[Pace][]time.Duration{
		{}:          {0, 10, 10, 10, 40, 50, 60, 60, 60, 90},
		{Speed: 2}:  {0, 5, 5, 5, 20, 25, 30, 30, 30, 45},
		{Rate: 250}: {0, 4, 8, 12, 16, 20, 24, 28, 32, 36},
	} {
		s := schedule{Pace: pace}
		var got []time.Duration
		for range 2 {
			for _, when := range recorded {
				s.advance(when)
				got = append(got, s.next().Round(time.Microsecond)/ms)
			}
			s.rewind()
		}
		assert.Equal(t, want, got, "%+v", pace)
	}
}

func TestARateDoesNotDrift(t *testing.T) {
	s := schedule{Pace: Pace{Rate: 60}}
	for range 60 * 3600 {
		s.next()
	}
	assert.Equal(t, time.Hour, s.next())
}

func TestLateness(t *testing.T) {
	var h histogram
	assert.Zero(t, h.lateness())
	for i := range time.Duration(1000) {
		h.add((i + 1) * ms)
	}
	got := h.lateness()
	assert.InDelta(t, 505.5, got.Median/ms, 5.5)
	assert.InDelta(t, 995, got.P99/ms, 5)
	assert.Equal(t, time.Second, got.Max)
}
