package relay

import (
	"math"
	"time"
)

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
	doublings := math.Log2(float64(max(d, 1)))
	h.buckets[int(math.Ceil(doublings*bucketsPerDoubling))]++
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
