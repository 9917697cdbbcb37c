package codec

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
)

// stage gathers the bits that a program writes, to be handed to a writer in one call. The bits after pos in its byte are zero.
type stage struct {
	bytes []byte
	pos   int
	order bitio.Order
	most  int // bytes
	room  int // bits that fit both that and the buffer
}

func (s *stage) reset(order bitio.Order, most int) {
	s.pos, s.order, s.most = 0, order, most
	s.bytes = append(s.bytes[:0], 0)
	s.bytes = s.bytes[:cap(s.bytes)]
	s.room = 8 * min(len(s.bytes)-2*padding, most)
}

// reserve makes room for more bits, and reports whether the stage may have so many.
func (s *stage) reserve(bits int) bool { return s.pos+bits < s.room || s.grow((s.pos+bits+7)/8) }

func (s *stage) grow(size int) bool {
	if size > s.most {
		return false
	}
	s.bytes = slices.Grow(s.bytes[:s.pos/8+1], size+2*padding)
	s.bytes = s.bytes[:cap(s.bytes)]
	s.room = 8 * min(len(s.bytes)-2*padding, s.most)
	return true
}

// putWord appends at most 57 bits, which lie at the top of their word if the most significant comes first. There must be room.
func (s *stage) putWord(word uint64, width int) {
	at, used := s.bytes[s.pos>>3:s.pos>>3+9:s.pos>>3+9], s.pos&7
	if s.order == bitio.MSBFirst {
		word = bits.ReverseBytes64(word >> used)
	} else {
		word <<= used
	}
	binary.LittleEndian.PutUint64(at, uint64(at[0])|word)
	at[8] = 0
	s.pos += width
}

// put appends a number of 0 to 64 bits, and reports whether there was room.
func (s *stage) put(raw uint64, width int) bool {
	low := raw & (1<<32 - 1)
	switch {
	case !s.reserve(width):
		return false
	case s.order == bitio.MSBFirst && width > 32:
		s.putWord(raw>>32<<(96-width), width-32)
		s.putWord(low<<32, 32)
	case s.order == bitio.MSBFirst:
		s.putWord(raw<<(64-width), width)
	case width > 32:
		s.putWord(low, 32)
		s.putWord(raw>>32, width-32)
	default:
		s.putWord(raw, width)
	}
	return true
}

func (s *stage) putVarint(n uint64) bool {
	for ; n >= 0x80; n >>= 7 {
		s.put(n&0x7f|0x80, 8)
	}
	return s.put(n, 8)
}

func (s *stage) putBytes(text []byte) bool {
	if !s.reserve(8 * len(text)) {
		return false
	}
	if s.pos%8 == 0 {
		s.pos += 8 * copy(s.bytes[s.pos/8:], text)
		s.bytes[s.pos/8] = 0
		return true
	}
	for _, b := range text {
		s.put(uint64(b), 8)
	}
	return true
}

// patch writes a number over zeros at a position.
func (s *stage) patch(pos int, raw uint64, width int) {
	for bit := range width {
		from := bit
		if s.order == bitio.MSBFirst {
			from = width - 1 - bit
		}
		s.bytes[(pos+bit)/8] |= bitMask(pos+bit, s.order) * byte(raw>>from&1)
	}
}
