// Package godot is the built-in library for Godot 3's Variants and high-level multiplayer.
package godot

import (
	_ "embed" // for the library's source
	"math"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

//go:embed godot.pks
var source string

// Source returns the library in the schema language.
func Source() string { return source }

// Natives returns the Go side of the library's natives.
func Natives() []codec.Native {
	return []codec.Native{hasPathID, intNative, floatNative, basisNative, nodePathNative}
}

var hasPathID = codec.Native{
	Name:   "godot.HasPathId",
	Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), types.Truth(r.Peek(32)>>31 == 0)) },
	Encode: func(*codec.NativeWriter, codec.Node) {},
}

// numberParts is the one part of an Int or a Float: the header's flags, whose lowest bit says that 64 bits follow.
var numberParts = []codec.Part{{Name: "flags"}}

func readNumber(r *codec.NativeReader) (bits uint64, width int) {
	width = 32 << (r.Bits(0, 16) & 1)
	return r.OwnBits(width), width
}

func writeNumber(w *codec.NativeWriter, bits uint64, width int) {
	w.Bits(0, uint64(width/64), 16)
	w.OwnBits(bits, width)
}

var intNative = codec.Native{
	Name: "godot.Int", Parts: numberParts, MinBits: 16 + 32, MaxBits: 16 + 64,
	Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), types.Signed(bitio.SignExtend(readNumber(r)))) },
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		if n := value.Int().Int64(); n == int64(int32(n)) {
			writeNumber(w, uint64(uint32(n)), 32)
		} else {
			writeNumber(w, uint64(n), 64)
		}
	},
}

var floatNative = codec.Native{
	Name: "godot.Float", Parts: numberParts, MinBits: 16 + 32, MaxBits: 16 + 64,
	Decode: func(r *codec.NativeReader) {
		bits, width := readNumber(r)
		if width == 32 {
			bits = math.Float64bits(float64(math.Float32frombits(uint32(bits))))
		}
		r.SetFloatBits(r.Type(), bits)
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		if v := value.Float(); float64(float32(v)) == v {
			writeNumber(w, uint64(math.Float32bits(float32(v))), 32)
		} else {
			writeNumber(w, math.Float64bits(v), 64)
		}
	},
}

// basisNative's parts are named for their axis and then its component.
var basisNative = codec.Native{
	Name: "godot.Basis", MinBits: 9 * 32, MaxBits: 9 * 32,
	Parts: func() (cells []codec.Part) {
		for _, name := range strings.Fields("xx yx zx xy yy zy xz yz zz") {
			cells = append(cells, codec.Part{Name: name, Type: "f32"})
		}
		return cells
	}(),
	Decode: func(r *codec.NativeReader) {
		var cells [9]codec.Node
		for i := range cells {
			cells[i] = r.Part(i)
		}
		r.Open(r.Type())
		for column, axis := range r.Type().Shape.Fields {
			r.Child(axis, func() {
				r.Open(axis.Type)
				for row, component := range axis.Type.Fields {
					r.Child(component, func() { r.Copy(cells[3*row+column]) })
				}
			})
		}
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		for i, cell := range w.Type().Parts {
			w.Part(i, w.Field(w.Field(value, cell.Name[:1]), cell.Name[1:]))
		}
	},
}
