package cases

import (
	"bytes"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// lie writes another number in the atom's place, and leaves the rest of the message as it is.
func (a *atom) lie(n types.Int) codec.Tamper {
	return codec.Tamper{Kind: codec.Lie, Node: a.node, Number: n}
}

// lies returns a lie for each of some numbers that the atom's bits hold.
func (a *atom) lies(numbers ...types.Int) (tampers []codec.Tamper) {
	for _, n := range numbers {
		if a.integer() != nil && a.bounds().canEncode(n) {
			tampers = append(tampers, a.lie(n))
		}
	}
	return tampers
}

// flip gives a bool that has a @write its other value.
func (a *atom) flip() codec.Tamper { return a.lie(types.Unsigned(a.value.Uint64() ^ 1)) }

// cut ends the message after some of the atom's own bits.
func (a *atom) cut(kept int) codec.Tamper {
	return codec.Tamper{Kind: codec.Cut, Node: a.node, Skip: a.skip + kept}
}

// replace puts other bits in the place of the atom's own.
func (a *atom) replace(bits []byte, width int) codec.Tamper {
	return codec.Tamper{Node: a.node, Skip: a.skip, Drop: a.own, Bits: bits, Width: width}
}

// set gives one of the atom's bits a value.
func (a *atom) set(bit int, to byte) codec.Tamper {
	return codec.Tamper{Node: a.node, Skip: a.skip + bit, Drop: 1, Bits: []byte{0xff * to}, Width: 1}
}

// overlong writes a varint in size bytes, the last of which is given.
func (a *atom) overlong(size int, last byte) codec.Tamper {
	raw := a.value.Uint64()
	form := make([]byte, size)
	if a.integer().Signed {
		raw = bitio.Zigzag(a.value.Int64())
	}
	for i := range form {
		form[i] = byte(raw) | 0x80
		raw >>= 7
	}
	form[size-1] = last
	return a.replace(form, 8*size)
}

// ones returns at least width bits that are all set.
func ones(width int) []byte { return bytes.Repeat([]byte{0xff}, (width+7)/8) }
