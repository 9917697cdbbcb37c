package transport

import (
	"hash/crc32"
	"math"
	"time"
)

// resendFilter tells a resend from new data whose number has come round again, as it does after a long outage.
type resendFilter struct {
	// fingerprints are indexed by a position's low 7 bits. Each is 16 of its higher bits, then 16 of a hash of its bytes.
	fingerprints [128]uint32
	latest       time.Time // of the last packet
	first        int64     // nothing before this position was sent
}

func newResendFilter() *resendFilter { return &resendFilter{first: math.MinInt64} }

func fingerprintOf(position int64, data []byte) uint32 {
	const inUse = 1 << 15 // tells a fingerprint from an empty slot
	return (uint32(position>>7)|inUse)<<16 | crc32.ChecksumIEEE(data)&0xffff
}

// note remembers the bytes at a position.
func (r *resendFilter) note(s *side, position int64, data []byte) {
	r.fingerprints[position&127] = fingerprintOf(position, data)
	r.latest = s.now
}

// mayBeResend reports whether some bytes may be a resend of those at a position that has been passed.
func (r *resendFilter) mayBeResend(s *side, position int64, data []byte) bool {
	if position < r.first || s.waited(r.latest, maxResendWait) {
		return false
	}
	held, own := r.fingerprints[position&127], fingerprintOf(position, data)
	forgotten := held>>16 != own>>16 // the slot is of another position
	return held == own || forgotten
}
