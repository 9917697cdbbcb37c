package bitword

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
)

// Buffer gathers the bits that a program writes, to be handed to a writer in one call. The bits after pos in its byte are zero.
type Buffer struct {
	bytes []byte
	pos   int
	order bitio.Order
	most  int // bytes
	room  int // bits that fit both that and the buffer
}

// Reset empties the buffer, which may then grow to most bytes.
func (b *Buffer) Reset(order bitio.Order, most int) {
	b.pos, b.order, b.most = 0, order, most
	b.bytes = append(b.bytes[:0], 0)
	b.bytes = b.bytes[:cap(b.bytes)]
	b.room = 8 * min(len(b.bytes)-2*Padding, most)
}

// Pos returns the bits written.
func (b *Buffer) Pos() int { return b.pos }

// Bytes returns what has been written, followed by bytes that mean nothing.
func (b *Buffer) Bytes() []byte { return b.bytes }

// HasRoom reports whether more bits fit without growing.
func (b *Buffer) HasRoom(bits int) bool { return b.pos+bits < b.room }

// Reserve makes room for more bits, and reports whether the buffer may have so many.
func (b *Buffer) Reserve(bits int) bool { return b.pos+bits < b.room || b.grow((b.pos+bits+7)/8) }

func (b *Buffer) grow(size int) bool {
	if size > b.most {
		return false
	}
	b.bytes = slices.Grow(b.bytes[:b.pos/8+1], size+2*Padding)
	b.bytes = b.bytes[:cap(b.bytes)]
	b.room = 8 * min(len(b.bytes)-2*Padding, b.most)
	return true
}

// PutWord appends at most 57 bits, which lie at the top of their word if the most significant comes first. There must be room.
func (b *Buffer) PutWord(word uint64, width int) {
	at := b.bytes[b.pos>>3 : b.pos>>3+9 : b.pos>>3+9]
	used := b.pos & 7
	if b.order == bitio.MSBFirst {
		word = bits.ReverseBytes64(word >> used)
	} else {
		word <<= used
	}
	binary.LittleEndian.PutUint64(at, uint64(at[0])|word)
	at[8] = 0
	b.pos += width
}

// Put appends a number of 0 to 64 bits, and reports whether there was room.
func (b *Buffer) Put(raw uint64, width int) bool {
	low := raw & (1<<32 - 1)
	switch {
	case !b.Reserve(width):
		return false
	case b.order == bitio.MSBFirst && width > 32:
		b.PutWord(raw>>32<<(96-width), width-32)
		b.PutWord(low<<32, 32)
	case b.order == bitio.MSBFirst:
		b.PutWord(raw<<(64-width), width)
	case width > 32:
		b.PutWord(low, 32)
		b.PutWord(raw>>32, width-32)
	default:
		b.PutWord(raw, width)
	}
	return true
}

// PutVarint appends a LEB128 number, and reports whether there was room.
func (b *Buffer) PutVarint(n uint64) bool {
	for ; n >= 0x80; n >>= 7 {
		b.Put(n&0x7f|0x80, 8)
	}
	return b.Put(n, 8)
}

// PutBytes appends bytes, and reports whether there was room.
func (b *Buffer) PutBytes(text []byte) bool {
	if !b.Reserve(8 * len(text)) {
		return false
	}
	if b.pos%8 == 0 {
		b.pos += 8 * copy(b.bytes[b.pos/8:], text)
		b.bytes[b.pos/8] = 0
		return true
	}
	for _, c := range text {
		b.Put(uint64(c), 8)
	}
	return true
}

// Patch writes a number over zeros at a position.
func (b *Buffer) Patch(pos int, raw uint64, width int) {
	for bit := range width {
		from := bit
		if b.order == bitio.MSBFirst {
			from = width - 1 - bit
		}
		b.bytes[(pos+bit)/8] |= Mask(pos+bit, b.order) * byte(raw>>from&1)
	}
}
