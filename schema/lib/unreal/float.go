package unreal

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// round sends a half upward, where [math.Round] sends it away from zero.
func round(v float64) float64 {
	whole := math.Floor(v)
	if v-whole >= 0.5 {
		whole++
	}
	return whole
}

// number returns a value that is being written. It fails and returns zero for NaN.
func number(w *codec.NativeWriter, value codec.Node) float64 {
	if math.IsNaN(value.Float()) {
		w.Reject(bitio.Value, w.Type().Name+" cannot hold NaN")
		return 0
	}
	return value.Float()
}

// fixedFloat returns the arguments of a FixedFloat, and the steps from zero to its max.
func fixedFloat(c call) (most float64, width int, steps float64) {
	width = int(intArg(c, 1, 2, 32))
	return float64(intArg(c, 0, 1, math.MaxInt32)), width, float64(int64(1)<<(width-1) - 1)
}

var fixedFloatNative = codec.Native{
	Name: "unreal.FixedFloat", Parts: []codec.Part{{Name: "code"}}, MinBits: 2, MaxBits: 32,
	Decode: func(r *codec.NativeReader) {
		most, width, steps := fixedFloat(r)
		step := float32(most) / float32(steps)
		if most <= steps {
			step = 1 / (float32(steps) / float32(most))
		}
		fromZero := float64(r.Bits(0, width)) - steps - 1
		r.SetFloat(r.Type(), float64(float32(fromZero)*step))
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		most, width, steps := fixedFloat(w)
		fromZero := round(number(w, value) * steps / most)
		fromZero = min(max(fromZero, -steps-1), steps)
		w.Bits(0, uint64(fromZero+steps+1), width)
	},
}

var angleNative = codec.Native{
	Name: "unreal.Angle", Parts: []codec.Part{{Name: "present"}, {Name: "code"}}, MinBits: 1, MaxBits: 17,
	Decode: func(r *codec.NativeReader) {
		width := int(intArg(r, 0, 1, 16))
		var code uint64
		if r.Bits(0, 1) == 1 {
			code = r.Bits(1, width)
		}
		r.SetFloat(r.Type(), math.Ldexp(float64(code*360), -width))
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		width := int(intArg(w, 0, 1, 16))
		degrees := number(w, value)
		if math.IsInf(degrees, 0) {
			w.Reject(bitio.Value, "an angle cannot be infinite")
		}
		steps := round(math.Ldexp(math.Mod(degrees, 360), width) / 360)
		code := uint64(int64(steps)) & (1<<width - 1)
		w.Bits(0, types.Truth(code != 0).Uint64(), 1)
		if code != 0 {
			w.Bits(1, code, width)
		}
	},
}

const (
	widthPart = iota
	codePart
	scaledPart
)

func scaleOf(c call) float64 { return float64(intArg(c, 0, 1, math.MaxInt32)) }

// readAxes makes the current value a vector.
func readAxes(r *codec.NativeReader, read func(axis *types.Type)) {
	r.Open(r.Type())
	for _, axis := range r.Type().Shape.Fields {
		r.Child(axis, func() { read(axis.Type) })
	}
}

func axesOf(w *codec.NativeWriter, vector codec.Node) (axes [3]codec.Node) {
	for i, axis := range w.Type().Shape.Fields {
		axes[i] = w.Field(vector, axis.Name)
	}
	return axes
}

func writeAxes(w *codec.NativeWriter, codes [3]uint64, width int) {
	for i, axis := range w.Type().Shape.Fields {
		w.Child(axis, func() { w.Bits(codePart, codes[i]&(1<<width-1), width) })
	}
}

var packedVectorNative = codec.Native{
	Name: "unreal.PackedVector", Parts: []codec.Part{widthPart: {Name: "width", Type: "Int(maxBits)"}, codePart: {Name: "code"}},
	MinBits: 1 + 3*2, MaxBits: 5 + 3*33,
	Decode: func(r *codec.NativeReader) {
		intArg(r, 1, 2, 32) // only checks maxBits, which the type of the width uses
		scale := scaleOf(r)
		length := r.Part(widthPart).Len() + 1
		bias := int64(1) << length
		readAxes(r, func(axis *types.Type) {
			code := int64(r.Bits(codePart, length+1))
			r.SetFloat(axis, float64(code-bias)/scale)
		})
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		scale, maxBits := scaleOf(w), int(intArg(w, 1, 2, 32))
		bound, length := math.Ldexp(1, maxBits), 1
		var scaled [3]int64
		for i, axis := range axesOf(w, value) {
			scaled[i] = int64(min(max(round(number(w, axis)*scale), -bound), bound-1))
			length = min(max(length, bits.Len64(uint64(max(scaled[i], -scaled[i])))), maxBits)
		}
		w.Part(widthPart, w.Int(types.Signed(int64(length-1))))
		bias := int64(1) << length
		writeAxes(w, [3]uint64{uint64(scaled[0] + bias), uint64(scaled[1] + bias), uint64(scaled[2] + bias)}, length+1)
	},
}

var quantizedVectorNative = codec.Native{
	Name:    "unreal.QuantizedVector",
	Parts:   []codec.Part{widthPart: {Name: "width"}, codePart: {Name: "code"}, scaledPart: {Name: "scaled"}},
	MinBits: 7 + 3, MaxBits: 7 + 3*64,
	Decode: func(r *codec.NativeReader) {
		scale := scaleOf(r)
		width := int(r.Bits(widthPart, 6))
		scaled := r.Bits(scaledPart, 1) == 1
		readAxes(r, func(axis *types.Type) {
			switch {
			case width > 0 && scaled:
				r.SetFloat(axis, float64(bitio.SignExtend(r.Bits(codePart, width), width))/scale)
			case width > 0:
				r.SetFloat(axis, float64(bitio.SignExtend(r.Bits(codePart, width), width)))
			case scaled:
				r.SetFloatBits(axis, r.Bits(codePart, 64))
			default:
				r.SetFloat(axis, float64(math.Float32frombits(uint32(r.Bits(codePart, 32)))))
			}
		})
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		const mostExact = 1 << 50 // past it, dividing by the scale and multiplying again may give another code
		var codes, doubles [3]uint64
		scale, width, fits := scaleOf(w), 1, true
		for i, axis := range axesOf(w, value) {
			n := round(axis.Float() * scale)
			codes[i] = uint64(int64(n))
			doubles[i] = math.Float64bits(axis.Float())
			fits = fits && math.Abs(n) < mostExact
			width = max(width, 1+bits.Len64(uint64(max(int64(n), ^int64(n)))))
		}
		if !fits {
			codes, width = doubles, 64
		}
		w.Bits(widthPart, uint64(width%64), 6) // a width of 0 says that whole floats follow
		w.Bits(scaledPart, 1, 1)
		writeAxes(w, codes, width)
	},
}

var nonZeroNative = codec.Native{
	Name: "unreal.NonZero", Parts: []codec.Part{{Name: "present"}}, MinBits: 1,
	Decode: func(r *codec.NativeReader) { r.Decode(r.Type().Elem) },
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		zeros := 0
		for axis := range value.Items() {
			class := axis.Type().Class()
			if class != types.FloatClass && class != types.IntClass {
				w.Reject(bitio.Check, fmt.Sprintf("%s needs a struct of numbers", w.Type().Name))
			} else if axis.Float() == 0 {
				zeros++
			}
		}
		if zeros > 0 && zeros == len(value.Type().Fields) {
			w.Bits(0, 0, 1)
		} else {
			w.Encode(w.Type().Elem, value)
		}
	},
}
