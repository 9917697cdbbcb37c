package bitio

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/pktool/pktool/internal/base/plural"
)

// Reader reads bits from a byte slice that it does not own. The zero Reader is empty.
type Reader struct {
	cursor
	buf []byte
	end int // of the region
}

// NewReader returns a reader of packet, least significant bit first.
func NewReader(packet []byte) *Reader {
	return &Reader{buf: packet, end: 8 * len(packet)}
}

// Reset makes r a new reader of packet.
func (r *Reader) Reset(packet []byte) {
	*r = Reader{buf: packet, end: 8 * len(packet)}
}

// Left returns the number of unread bits in the region.
func (r *Reader) Left() int { return r.end - r.pos }

// Need reports whether n more bits can be read, and fails if they cannot.
// It is the bounds check that every read goes through.
func (r *Reader) Need(n int) bool {
	if uint(n) > uint(r.end-r.pos) {
		r.failShort(n)
	}
	return r.err == nil
}

func (r *Reader) failShort(n int) {
	if r.err == nil {
		r.Fail(Truncated, r.pos, plural.Sprintf("need %d bits, have %d", n, r.Left()))
	}
}

// NeedItems reports whether count items of at least itemBits each fit in what is
// left, and fails if they do not. Call it before allocating for a count from the wire.
func (r *Reader) NeedItems(count uint64, itemBits int) bool {
	if itemBits > 0 && count > uint64(r.Left()/itemBits) && r.err == nil {
		if count <= uint64(math.MaxInt/itemBits) {
			r.failShort(int(count) * itemBits)
		} else {
			r.Fail(Truncated, r.pos, plural.Sprintf("need %d times %d bits, have %d", count, itemBits, r.Left()))
		}
	}
	return r.err == nil
}

// Bits reads an unsigned number of 0 to 64 bits.
func (r *Reader) Bits(width int) uint64 {
	if uint(width) > 64 {
		r.failWidth(width)
	}
	if !r.Need(width) {
		return 0
	}
	return r.take(width)
}

// Reserve checks once that n more bits can be read, and allows [Reader.UncheckedBits] to read them.
func (r *Reader) Reserve(n int) bool {
	if !r.Need(n) {
		return false
	}
	r.reserved = r.pos + n
	return true
}

// UncheckedBits is [Reader.Bits] inside a reservation. Outside one it fails, whatever the packet holds.
func (r *Reader) UncheckedBits(width int) uint64 {
	if !r.covered(width) {
		return 0
	}
	return r.take(width)
}

func (r *Reader) take(width int) uint64 {
	v := peek(r.buf, r.pos, width, r.order)
	r.pos += width
	return v
}

// peek returns width bits at pos, which must lie inside buf.
func peek(buf []byte, pos, width int, order Order) uint64 {
	rest, shift := buf[pos>>3:], uint(pos&7)
	if len(rest) < 9 {
		var padded [9]byte
		copy(padded[:], rest[:(int(shift)+width+7)>>3])
		rest = padded[:]
	}
	if order == MSBFirst {
		return (binary.BigEndian.Uint64(rest)<<shift | uint64(rest[8])>>(8-shift)) >> uint(64-width)
	}
	return (binary.LittleEndian.Uint64(rest)>>shift | uint64(rest[8])<<(64-shift)) & mask(width)
}

func mask(width int) uint64 { return 1<<uint(width) - 1 }

// Bool reads one bit.
func (r *Reader) Bool() bool { return r.Bits(1) != 0 }

// Signed reads a two's-complement number of 0 to 64 bits.
func (r *Reader) Signed(width int) int64 { return SignExtend(r.Bits(width), width) }

// Ranged reads a number in lo..hi from the fewest bits that hold hi-lo.
func (r *Reader) Ranged(lo, hi int64) int64 {
	at, span := r.pos, uint64(hi-lo)
	raw := r.Bits(RangeWidth(span))
	if raw > span || lo > hi {
		var v big.Int // the sum may not fit in 64 bits
		v.Add(v.SetUint64(raw), big.NewInt(lo))
		r.Fail(Range, at, fmt.Sprintf("%d is outside int(%d, %d)", &v, lo, hi))
	}
	if r.err != nil {
		return 0
	}
	return lo + int64(raw)
}

// Varint reads a LEB128 number of up to 64 bits. It accepts overlong forms of up to ten groups.
func (r *Reader) Varint() uint64 {
	at := r.pos
	var v uint64
	for shift := 0; r.Need(8); shift += 7 {
		group := r.take(8)
		if shift == 63 && group > 1 {
			r.Fail(Range, at, "the varint does not fit in 64 bits")
			break
		}
		v |= group & 0x7f << shift
		if group < 0x80 {
			return v
		}
	}
	return 0
}

// Svarint reads a zigzagged LEB128 number.
func (r *Reader) Svarint() int64 { return Unzigzag(r.Varint()) }

// Gamma reads a count in the form that [Writer.Gamma] writes.
func (r *Reader) Gamma() uint32 {
	at, zeros := r.pos, 0
	for zeros <= 32 && !r.Bool() && r.err == nil {
		zeros++
	}
	v := uint64(math.MaxUint64)
	if zeros <= 32 {
		v = 1<<zeros + r.Bits(zeros) - 1
	}
	if v > math.MaxUint32 {
		r.Fail(Range, at, "the count does not fit in 32 bits")
	}
	if r.err != nil {
		return 0
	}
	return uint32(v)
}

// Float32 reads an IEEE 754 single.
func (r *Reader) Float32() float32 { return math.Float32frombits(uint32(r.Bits(32))) }

// Float64 reads an IEEE 754 double.
func (r *Reader) Float64() float64 { return math.Float64frombits(r.Bits(64)) }

// AppendBytes reads n bytes, at any bit offset, onto the end of dst.
func (r *Reader) AppendBytes(dst []byte, n uint64) []byte {
	if !r.NeedItems(n, 8) {
		return dst
	}
	return r.AppendBits(dst, 8*int(n))
}

// AppendBits reads n bits onto the end of dst, and fills the last byte with zeros.
func (r *Reader) AppendBits(dst []byte, n int) []byte {
	if !r.Need(n) {
		return dst
	}
	dst = appendBits(dst, r.buf, r.pos, n, r.order)
	r.pos += n
	return dst
}

func appendBits(dst, buf []byte, pos, n int, order Order) []byte {
	whole := n / 8
	if pos%8 == 0 {
		dst = append(dst, buf[pos/8:pos/8+whole]...)
	} else {
		dst = slices.Grow(dst, whole+1)
		i := 0
		for ; i+8 <= whole; i += 8 {
			word := peek(buf, pos+8*i, 64, order)
			if order == MSBFirst {
				dst = binary.BigEndian.AppendUint64(dst, word)
			} else {
				dst = binary.LittleEndian.AppendUint64(dst, word)
			}
		}
		for ; i < whole; i++ {
			dst = append(dst, byte(peek(buf, pos+8*i, 8, order)))
		}
	}
	spare := n % 8
	if spare != 0 {
		last := byte(peek(buf, pos+8*whole, spare, order))
		if order == MSBFirst {
			last <<= 8 - spare
		}
		dst = append(dst, last)
	}
	return dst
}

// Skip passes over n bits.
func (r *Reader) Skip(n int) {
	if r.Need(n) {
		r.pos += n
	}
}

// Seek moves to a position inside the region.
func (r *Reader) Seek(pos int) {
	if pos < r.start || pos > r.end {
		r.Fail(Truncated, r.pos, fmt.Sprintf("bit %d is outside the region from bit %d to %d", pos, r.start, r.end))
		return
	}
	r.pos, r.reserved = pos, 0
}

// Align reads up to a byte boundary of the region, and fails unless those bits are zero.
func (r *Reader) Align() {
	at := r.pos
	if r.Bits(r.Padding(1, r.start)) != 0 {
		r.Fail(Constant, at, "the alignment bits are not zero")
	}
}

// Region remembers the enclosing region while a nested one is read.
type Region struct{ start, end int }

// Enter confines reading to the next n bits, until [Reader.Leave].
func (r *Reader) Enter(n int) Region {
	outer := Region{r.start, r.end}
	if !r.Need(n) {
		n = 0
	}
	r.start, r.end, r.reserved = r.pos, r.pos+n, 0
	return outer
}

// Leave passes over what is left of the region, and returns to the enclosing one.
func (r *Reader) Leave(outer Region) {
	if r.err == nil {
		r.pos = r.end
	}
	r.start, r.end = outer.start, outer.end
}

// Finish fails if a whole byte of the region is unread, and returns [Reader.Err].
func (r *Reader) Finish() error {
	left := r.Left() / 8
	if left > 0 && r.err == nil {
		r.Fail(Trailing, r.pos, plural.Sprintf("%d bytes are left over", left))
	}
	return r.Err()
}

// Advance passes over n bits if they are there, and reports whether it did. It neither records a failure nor heeds one.
func (r *Reader) Advance(n int) bool {
	if uint(n) > uint(r.end-r.pos) {
		return false
	}
	r.pos += n
	return true
}
