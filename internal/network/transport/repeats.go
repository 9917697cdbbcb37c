package transport

import (
	"hash/crc32"
	"math"
	"time"
)

// repeats tells a resend from new data whose number has come round again, as it does after a long outage.
type repeats struct {
	prints [128]uint32 // by position: its higher bits, and a hash of its bytes
	latest time.Time   // of the last packet
	first  int64       // nothing before this position was sent
}

func newRepeats() *repeats { return &repeats{first: math.MinInt64} }

func printOf(position int64, data []byte) uint32 {
	return (uint32(position>>7)|1<<15)<<16 | crc32.ChecksumIEEE(data)&0xffff
}

// note remembers the bytes at a position.
func (r *repeats) note(s *side, position int64, data []byte) {
	r.prints[position&127], r.latest = printOf(position, data), s.now
}

// mayBe reports whether some bytes may be a resend of those at a position that has been passed.
func (r *repeats) mayBe(s *side, position int64, data []byte) bool {
	held, own := r.prints[position&127], printOf(position, data)
	return position >= r.first && !s.waited(r.latest, resendPatience) && (held == own || held>>16 != own>>16)
}
