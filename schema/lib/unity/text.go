package unity

import (
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var oneByteStringNative = codec.Native{
	Name: "unity.OneByteString", MinBits: 32,
	Decode: func(r *codec.NativeReader) { r.Decode(r.Type().Elem) },
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		if value.Type().Kind != types.Opaque {
			var latin1 []byte
			for _, unit := range codeUnits(w, value) {
				latin1 = utf8.AppendRune(latin1, rune(unit&0xff))
			}
			value = w.Text(latin1)
		}
		w.Encode(w.Type().Elem, value)
	},
}

// The parts of a PackedString.
const (
	stringLength = iota
	stringUnit
)

var packedStringNative = codec.Native{
	Name: "unity.PackedString", MinBits: 8,
	Parts: []codec.Part{stringLength: {Name: "length", Type: "PackedU32"}, stringUnit: {Name: "unit", Type: "PackedU16"}},
	Decode: func(r *codec.NativeReader) {
		var units []uint16
		for left := r.Part(stringLength).Int().Uint64(); left > 0 && !r.Failed(); left-- {
			units = append(units, uint16(r.Part(stringUnit).Int().Uint64()))
		}
		runes := utf16.Decode(units)
		if slices.Equal(utf16.Encode(runes), units) {
			r.SetText(r.Type(), []byte(string(runes)))
			return
		}
		// As with any UTF-16 string, one with a lone surrogate is shown as the hex of its units.
		var raw []byte
		for _, unit := range units {
			raw = binary.LittleEndian.AppendUint16(raw, unit)
		}
		r.SetText(types.OpaqueType, raw)
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		units := codeUnits(w, value)
		w.Part(stringLength, w.Int(types.Signed(int64(len(units)))))
		for _, unit := range units {
			w.Part(stringUnit, w.Int(types.Signed(int64(unit))))
		}
	},
}

// codeUnits returns text in UTF-16.
func codeUnits(w *codec.NativeWriter, text codec.Node) (units []uint16) {
	raw := text.Bytes()
	if text.Type().Kind != types.Opaque {
		return utf16.Encode([]rune(string(raw)))
	}
	if len(raw)%2 != 0 {
		w.Reject(bitio.Value, "UTF-16 takes an even number of bytes")
	}
	for ; len(raw) >= 2; raw = raw[2:] {
		units = append(units, binary.LittleEndian.Uint16(raw))
	}
	return units
}
