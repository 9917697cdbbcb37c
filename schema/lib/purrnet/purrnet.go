// Package purrnet is the built-in library for PurrNet, a networking library for Unity.
//
// Its types are in purrnet.pks. The natives are its strings (purrnet.go) and its deltas (delta.go), which send
// a number as the difference between two integer codes (number.go).
package purrnet

import (
	_ "embed" // for the library's source
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

//go:embed purrnet.pks
var source string

// Source returns the library in the schema language.
func Source() string { return source }

// Natives returns the Go side of the library's natives.
func Natives() []codec.Native { return []codec.Native{stringNative, deltaNative} }

var stringNative = codec.Native{
	Name: "purrnet.String", MinBits: 1,
	Decode: func(r *codec.NativeReader) { r.Decode(r.Type().Elem) },
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		if value.Type().Kind == types.String && utf8.RuneCount(value.Bytes()) != value.Len() {
			var text []byte
			for _, unit := range utf16.Encode([]rune(string(value.Bytes()))) {
				text = utf8.AppendRune(text, rune(byte(unit)))
			}
			value = w.Text(text)
		}
		w.Encode(w.Type().Elem, value)
	},
}
