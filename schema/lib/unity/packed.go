package unity

import (
	"fmt"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// packed is the width, in bits, of an integer whose first byte starts with its size.
type packed int

// sizeBits is 2, 3 or 4, for 16, 32 or 64 bits.
func (p packed) sizeBits() int { return bits.Len(uint(p)) - 3 }

// escape is the size that says that the first byte holds nothing else.
func (p packed) escape() int { return int(p)/8 + 1 }

func (p packed) read(r *codec.NativeReader) uint64 {
	switch size := int(r.OwnBits(p.sizeBits())); {
	case r.Failed():
	case size == p.escape():
		r.OwnBits(8 - p.sizeBits())
		return r.OwnBits(int(p))
	case size == 0 || size > p.escape():
		r.Reject(bitio.Range, fmt.Sprintf("a packed number of %d bits takes 1 to %d bytes, not %d", p, p.escape(), size))
	default:
		return r.OwnBits(8*size - p.sizeBits())
	}
	return 0
}

func (p packed) write(w *codec.NativeWriter, v uint64) {
	size := min((bits.Len64(v)+p.sizeBits()+7)/8, p.escape())
	w.OwnBits(uint64(size), p.sizeBits())
	if size == p.escape() {
		w.OwnBits(0, 8-p.sizeBits())
		w.OwnBits(v, int(p))
		return
	}
	w.OwnBits(v, 8*size-p.sizeBits())
}

func (p packed) native(kind string, set func(*codec.NativeReader, uint64), get func(codec.Node) uint64) codec.Native {
	return codec.Native{
		Name:    fmt.Sprintf("unity.Packed%s%d", kind, p),
		MinBits: 8, MaxBits: 8 * int64(p.escape()),
		Decode: func(r *codec.NativeReader) { set(r, p.read(r)) },
		Encode: func(w *codec.NativeWriter, value codec.Node) { p.write(w, get(value)) },
	}
}

func packedNatives() (natives []codec.Native) {
	for _, p := range []packed{16, 32, 64} {
		natives = append(natives,
			p.native("U",
				func(r *codec.NativeReader, v uint64) { r.SetInt(r.Type(), types.Unsigned(v)) },
				func(value codec.Node) uint64 { return value.Int().Uint64() }),
			p.native("I",
				func(r *codec.NativeReader, v uint64) { r.SetInt(r.Type(), types.Signed(bitio.Unzigzag(v))) },
				func(value codec.Node) uint64 { return bitio.Zigzag(value.Int().Int64()) }))
		if p > 16 {
			natives = append(natives, p.native("F",
				func(r *codec.NativeReader, v uint64) { r.SetFloatBits(r.Type(), v) },
				func(value codec.Node) uint64 { return floatBits(value, int(p)) }))
		}
	}
	return natives
}

var boolNative = codec.Native{
	Name: "unity.Bool", MinBits: 8, MaxBits: 8,
	Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), types.Truth(r.OwnBits(8) != 0)) },
	Encode: func(w *codec.NativeWriter, value codec.Node) { w.OwnBits(types.Truth(value.Bool()).Uint64(), 8) },
}
