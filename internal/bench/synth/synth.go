// Package synth is what the generators of the benchmark's captures share. It uses nothing of pktool, so that
// their bytes are an independent reference, and the same on every platform and Go version.
package synth

// Random is the SplitMix64 generator. Its value is the seed.
type Random uint64

// Next returns 64 random bits.
func (r *Random) Next() uint64 {
	*r += 0x9E3779B97F4A7C15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// Between returns a number in lo..hi, both included.
func (r *Random) Between(lo, hi int) int { return lo + int(r.Next()%uint64(hi-lo+1)) }

// OneIn is true once in n times.
func (r *Random) OneIn(n int) bool { return r.Between(1, n) == 1 }

// Pick returns one of some texts.
func (r *Random) Pick(texts []string) string { return texts[r.Between(0, len(texts)-1)] }

// Float returns a float32 in lo..hi that uses all of its precision, as a mouse's angle does.
func (r *Random) Float(lo, hi int) float32 {
	return float32(float64(r.Between(lo<<20, hi<<20)) / (1 << 20))
}

// Writer packs the least significant bit first, one bit at a time so that it is obviously right.
type Writer struct {
	Bytes []byte
	count int // of bits
}

// Bits appends the low width bits of v.
func (w *Writer) Bits(v, width int) {
	for i := range width {
		if w.count%8 == 0 {
			w.Bytes = append(w.Bytes, 0)
		}
		w.Bytes[w.count/8] |= byte(v>>i&1) << (w.count % 8)
		w.count++
	}
}

// Flag appends one bit, and returns it.
func (w *Writer) Flag(b bool) bool {
	if b {
		w.Bits(1, 1)
	} else {
		w.Bits(0, 1)
	}
	return b
}

// Checksum is the Internet checksum of b, starting from a partial sum.
func Checksum(sum uint32, b []byte) uint16 {
	for i, v := range b {
		sum += uint32(v) << (8 * (1 - i%2))
	}
	for sum > 0xFFFF {
		sum = sum>>16 + sum&0xFFFF
	}
	return ^uint16(sum)
}
