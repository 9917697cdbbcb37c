// Package unreal is the built-in library for Unreal Engine's bit streams and packets.
//
// Its types are in the .pks files. The natives for bits, integers and strings are in unreal.go,
// and those for floats, angles and vectors in float.go.
package unreal

import (
	"bytes"
	_ "embed" // for the library's source
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var (
	//go:embed types.pks
	typesSource string
	//go:embed packets.pks
	packetsSource string
	//go:embed bunches.pks
	bunchesSource string
)

// Source returns the library in the schema language.
func Source() string { return typesSource + "\n" + packetsSource + "\n" + bunchesSource }

// Natives returns the Go side of the library's natives.
func Natives() []codec.Native {
	return []codec.Native{
		unsentNative, bitsNative, intNative, stringNative,
		fixedFloatNative, angleNative, packedVectorNative, quantizedVectorNative, nonZeroNative,
	}
}

// call is what a native's reader and writer share.
type call interface {
	Type() *types.Type
	Arg(index int) codec.Node
	Reject(kind bitio.Kind, message string)
}

// intArg returns an argument. If that is not an integer from low to high, it fails and returns low.
func intArg(c call, index int, low, high int64) int64 {
	arg := c.Arg(index)
	if arg.Type().Class() != types.IntClass || !arg.Int().Within(types.Signed(low), types.Signed(high)) {
		c.Reject(bitio.Check, fmt.Sprintf("argument %d of %s is %s, which is outside %d to %d",
			index+1, c.Type().Name, arg, low, high))
		return low
	}
	return arg.Int().Int64()
}

var unsentNative = codec.Native{
	Name:   "unreal.Unsent",
	Decode: func(r *codec.NativeReader) { r.SetInt(r.Type(), types.Truth(false)) },
	Encode: func(*codec.NativeWriter, codec.Node) {},
}

var bitsNative = codec.Native{
	Name: "unreal.Bits", Parts: []codec.Part{{Name: "bytes", Type: "bytes(n / 8)"}, {Name: "rest"}},
	Decode: func(r *codec.NativeReader) {
		spare := int(intArg(r, 0, 0, math.MaxInt64) % 8)
		data := r.Part(0).Bytes()
		if spare > 0 {
			data = append(data, byte(r.Bits(1, spare)))
		}
		r.SetText(r.Type(), data)
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		n, data := intArg(w, 0, 0, math.MaxInt64-7), value.Bytes()
		whole, spare := n/8, int(n%8)
		switch {
		case int64(len(data)) != (n+7)/8:
			w.Reject(bitio.Value, fmt.Sprintf("has %d bytes, but %d bits take %d", len(data), n, (n+7)/8))
		case spare > 0 && data[whole]>>spare != 0:
			w.Reject(bitio.Value, fmt.Sprintf("has a bit set after the first %d", n))
		default:
			w.Part(0, w.Text(data[:whole]))
			if spare > 0 {
				w.Bits(1, uint64(data[whole]), spare)
			}
		}
	},
}

// intWidth returns the bits that SerializeInt takes under a limit, for a value with these low bits.
func intWidth(low, limit uint64) (width int) {
	for low&(1<<width-1)+1<<width < limit {
		width++
	}
	return width
}

var intNative = codec.Native{
	Name: "unreal.Int", Parts: []codec.Part{{Name: "bits"}}, MinBits: 1, MaxBits: 32,
	Decode: func(r *codec.NativeReader) {
		width := intWidth(r.Peek(min(r.Left(), 32)), uint64(intArg(r, 0, 2, 1<<32)))
		r.SetInt(r.Type(), types.Unsigned(r.Bits(0, width)))
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		limit := intArg(w, 0, 2, 1<<32)
		if !value.Int().Within(types.Int{}, types.Signed(limit-1)) {
			w.Reject(bitio.Value, fmt.Sprintf("%s is outside 0 to %d", value, limit-1))
		}
		w.Bits(0, value.Int().Uint64(), intWidth(value.Int().Uint64(), uint64(limit)))
	},
}

const (
	narrowPart = iota
	widePart
)

var stringNative = codec.Native{
	Name: "unreal.String", MinBits: 32,
	Parts: []codec.Part{narrowPart: {Name: "ansi", Type: "string(i32, latin1)"}, widePart: {Name: "utf16", Type: "WideString"}},
	Decode: func(r *codec.NativeReader) {
		part := narrowPart
		if int32(r.Peek(32)) < 0 {
			part = widePart
		}
		// Some writers leave out the final zero. Invalid UTF-16 stays whole.
		text := r.Part(part)
		if text.Type().Kind == types.Opaque {
			r.Copy(text)
		} else {
			r.SetText(r.Type(), bytes.TrimSuffix(text.Bytes(), []byte{0}))
		}
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		text := value.Bytes()
		switch {
		case len(text) == 0:
			w.Part(narrowPart, value)
		case value.Type().Kind == types.Opaque:
			w.Part(widePart, value)
		case utf8.RuneCount(text) == len(text):
			w.Part(narrowPart, w.Text(append(text, 0)))
		default:
			w.Part(widePart, w.Text(append(text, 0)))
		}
	},
}
