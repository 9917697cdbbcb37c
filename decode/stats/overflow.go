package stats

import (
	"time"

	"github.com/cespare/xxhash/v2"
)

// overflow measures the flows past [MaxFlows] in a fixed space. It spreads them over slots,
// so that the busiest second of any one of them lies between two bounds that are mostly close.
type overflow struct {
	all   flow // their shared row
	slots []overflowSlot
	peaks overflowPeaks
}

// overflowPeaks bound the busiest second of any one flow past [MaxFlows], in bytes.
type overflowPeaks struct {
	least int64 // one flow is known to have sent this
	of    ends
	most  int64 // the flows of one slot sent this together
}

const overflowSlots = 2048

type overflowSlot struct {
	sum    meter // of all its flows
	latest ends
	own    meter // of the latest, since another last had the slot
}

// add takes a message that has a time.
func (o *overflow) add(key *ends, at time.Duration, size int) {
	if o.slots == nil {
		o.slots = make([]overflowSlot, overflowSlots)
	}
	var room [64]byte
	name, _ := key.src.AppendBinary(room[:0])
	name, _ = key.dst.AppendBinary(name)
	slot := &o.slots[xxhash.Sum64(name)%overflowSlots] // unseeded, so that a verdict is the same in every run
	if slot.latest != *key {
		slot.latest = *key
		slot.own = meter{}
	}
	slot.sum.add(at, size)
	slot.own.add(at, size)
	o.peaks.most = max(o.peaks.most, slot.sum.peak, slot.own.peak)
	if slot.own.peak > o.peaks.least {
		o.peaks.least, o.peaks.of = slot.own.peak, *key
	}
}
