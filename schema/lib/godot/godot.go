// Package godot is the built-in library for Godot 3's Variants and high-level multiplayer.
package godot

import (
	_ "embed" // for the library's source
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

//go:embed godot.pks
var source string

// Source returns the library in the schema language.
func Source() string { return source }

// Natives returns the Go side of the library's natives.
func Natives() []codec.Native {
	return []codec.Native{hasPathID, basisNative, nodePathNative}
}

var hasPathID = codec.Native{
	Name:   "godot.HasPathId",
	Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), types.Truth(r.Peek(32)>>31 == 0)) },
	Encode: func(*codec.NativeWriter, codec.Node) {},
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
