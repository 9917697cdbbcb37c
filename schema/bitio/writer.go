package bitio

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/pktool/pktool/internal/base/plural"
)

// DefaultLimit is the most bytes that a Writer holds, unless [Writer.SetLimit] says otherwise.
const DefaultLimit = 32 << 20

// slack is the room kept after the last bit, so that a write is one word store and one byte store.
const slack = 16

// Writer packs bits into a buffer that it owns and reuses. The zero Writer is ready for use.
type Writer struct {
	cursor
	buf   []byte
	room  int    // bits that fit both the buffer and the limit
	limit int    // bytes; 0 means DefaultLimit
	moved []byte // scratch space for Replace
}

// Reset empties w. It keeps the buffer and the limit.
func (w *Writer) Reset() { w.cursor = cursor{} }

// SetLimit makes it a failure to write more than size bytes.
func (w *Writer) SetLimit(size int) { w.limit, w.room, w.reserved = size, 0, 0 }

// Bytes returns what was written, with zeros filling the last byte. It is valid until the next write or Reset.
func (w *Writer) Bytes() []byte { return w.buf[:(w.pos+7)/8] }

// need is the bounds check that every write goes through.
func (w *Writer) need(n int) bool {
	if n < 0 || n >= w.room-w.pos {
		w.grow(n)
	}
	return w.err == nil
}

func (w *Writer) grow(n int) {
	limit := min(w.limit, maxBytes)
	if limit <= 0 {
		limit = DefaultLimit
	}
	if n < 0 || n > 8*limit-w.pos {
		w.Fail(Limit, w.pos, fmt.Sprintf("the message is larger than the size limit of %d bytes", limit))
		return
	}
	size := (w.pos+n)/8 + 1 + slack
	if size > len(w.buf) {
		grown := make([]byte, min(max(size, 2*len(w.buf), 256), limit+1+slack))
		copy(grown, w.buf)
		w.buf = grown
	}
	w.room = 8 * min(len(w.buf)-slack, limit)
}

// Bits writes v in 0 to 64 bits. A v that does not fit is a failure.
func (w *Writer) Bits(v uint64, width int) {
	if w.fits(v, width) && w.need(width) {
		w.put(v, width)
	}
}

func (w *Writer) fits(v uint64, width int) bool {
	if uint(width) <= 64 && v>>uint(width) == 0 {
		return true
	}
	w.failFit(v, width)
	return false
}

func (w *Writer) failFit(v uint64, width int) {
	if uint(width) > 64 {
		w.failWidth(width)
	}
	w.Fail(Value, w.pos, fmt.Sprintf("%d is outside u%d", v, width))
}

// Reserve checks once that n more bits can be written, and allows [Writer.UncheckedBits] to write them.
func (w *Writer) Reserve(n int) bool {
	if !w.need(n) {
		return false
	}
	w.reserved = w.pos + n
	return true
}

// UncheckedBits writes the low width bits of v inside a reservation. Outside one it fails.
func (w *Writer) UncheckedBits(v uint64, width int) {
	if w.covered(width) && width > 0 {
		w.put(v&mask(width), width)
	}
}

// put appends v, which fits in width bits, and clears the bytes that follow.
func (w *Writer) put(v uint64, width int) {
	b, shift := w.buf[w.pos>>3:][:9], uint(w.pos&7)
	w.pos += width
	if w.order == MSBFirst {
		v <<= uint(64 - width)
		binary.BigEndian.PutUint64(b, uint64(b[0]&^(0xff>>shift))<<56|v>>shift)
		b[8] = byte(v << (8 - shift))
		return
	}
	binary.LittleEndian.PutUint64(b, uint64(b[0]&(1<<shift-1))|v<<shift)
	b[8] = byte(v >> (64 - shift))
}

// Bool writes one bit.
func (w *Writer) Bool(v bool) {
	var bit uint64
	if v {
		bit = 1
	}
	w.Bits(bit, 1)
}

// Signed writes v in two's complement. A v that does not fit is a failure.
func (w *Writer) Signed(v int64, width int) {
	raw := uint64(v) & mask(width)
	if uint(width) <= 64 && SignExtend(raw, width) != v {
		w.Fail(Value, w.pos, fmt.Sprintf("%d is outside i%d", v, width))
	}
	w.Bits(raw, width)
}

// Ranged writes v, which must lie in lo..hi, in the fewest bits that hold hi-lo.
func (w *Writer) Ranged(v, lo, hi int64) {
	if v < lo || v > hi {
		w.Fail(Value, w.pos, fmt.Sprintf("%d is outside int(%d, %d)", v, lo, hi))
		return
	}
	w.Bits(uint64(v-lo), RangeWidth(uint64(hi-lo)))
}

// Varint writes the shortest LEB128 form of v.
func (w *Writer) Varint(v uint64) {
	for ; v >= 0x80; v >>= 7 {
		w.Bits(v&0x7f|0x80, 8)
	}
	w.Bits(v, 8)
}

// Svarint writes v zigzagged, as a varint.
func (w *Writer) Svarint(v int64) { w.Varint(Zigzag(v)) }

// Gamma writes a count so that small ones are short: 0 takes one bit, 1 and 2 take three.
// With v+1 = 2^k + rest, it writes k zeros, a one, and rest in k bits.
func (w *Writer) Gamma(v uint32) {
	k := RangeWidth(uint64(v)+1) - 1
	w.Zeros(k)
	w.Bool(true)
	w.Bits(uint64(v)+1-1<<k, k)
}

// Float32 writes an IEEE 754 single.
func (w *Writer) Float32(v float32) { w.Bits(uint64(math.Float32bits(v)), 32) }

// Float64 writes an IEEE 754 double.
func (w *Writer) Float64(v float64) { w.Bits(math.Float64bits(v), 64) }

// PutBytes writes b at any bit offset.
func (w *Writer) PutBytes(b []byte) { w.PutBits(b, 8*len(b)) }

// PutBits writes the first n bits of b.
func (w *Writer) PutBits(b []byte, n int) {
	if n > 8*len(b) {
		w.Fail(Value, w.pos, plural.Sprintf("%d bytes do not hold %d bits", len(b), n))
	}
	if !w.need(n) {
		return
	}
	w.overwrite(b, n)
}

// Zeros writes n zero bits.
func (w *Writer) Zeros(n int) {
	if w.need(n) {
		for ; n > 0; n -= 64 {
			w.put(0, min(64, n))
		}
	}
}

// Align writes zeros up to a byte boundary of the region.
func (w *Writer) Align() { w.Zeros(w.Padding(1, w.start)) }

// Enter starts a region, which alignment then counts from. [Writer.Leave] takes what it returns.
func (w *Writer) Enter() Region {
	outer := Region{start: w.start}
	w.start = w.pos
	return outer
}

// Leave returns to the enclosing region.
func (w *Writer) Leave(outer Region) { w.start = outer.start }

// Truncate drops all bits from pos on. The order is the one in force at pos.
func (w *Writer) Truncate(pos int, order Order) {
	if pos < 0 || pos > w.pos {
		w.Fail(Value, w.pos, plural.Sprintf("cannot truncate %d bits to %d", w.pos, pos))
		return
	}
	w.pos, w.order, w.reserved = pos, order, 0
	if pos%8 != 0 {
		w.put(0, 0)
	}
}

// Replace puts the bits of with in place of the width bits at pos, and moves what follows
// to fit. It fills in a length or a checksum after what it describes has been written.
func (w *Writer) Replace(pos, width int, with *Writer) {
	end, order := w.pos, w.order
	shift := with.pos - width // how far what follows moves
	if pos < 0 || width < 0 || width > end-pos {
		w.Fail(Value, w.pos, plural.Sprintf("cannot replace %d bits at bit %d of %d", width, pos, end))
	}
	if with.err != nil {
		w.Fail(with.err.Kind, pos+with.err.Bit, with.err.Message)
	}
	if !w.need(max(shift, 0)) {
		return
	}
	// Bits that stay where they are need no moving, beyond those that a write clears.
	tail := (end+7)&^7 - (pos + width)
	if shift == 0 {
		tail = min(tail, 128+(8-(pos+width)%8))
	}
	w.moved = appendBits(w.moved[:0], w.buf, pos+width, tail, with.order)
	var kept [slack]byte
	after := (pos + width + tail) / 8
	copy(kept[:], w.buf[after:])

	w.pos, w.order = pos, with.order
	w.put(0, 0) // clears the rest of the byte, even if nothing follows
	w.overwrite(with.buf, with.pos)
	w.overwrite(w.moved, tail)
	if shift == 0 {
		copy(w.buf[after:], kept[:])
	}
	w.pos, w.order = end+shift, order
}

// overwrite is PutBits for room that is already there.
func (w *Writer) overwrite(b []byte, n int) {
	if w.pos%8 == 0 {
		whole := copy(w.buf[w.pos/8:], b[:n/8])
		w.pos += 8 * whole
		b, n = b[whole:], n%8
	}
	for done := 0; done < n; done += 64 {
		width := min(64, n-done)
		w.put(peek(b, done, width, w.order), width)
	}
}
