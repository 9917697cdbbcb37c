package purrnet

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The parts that a delta is made of.
const (
	partGroup = iota
	partWidth
	partBits
	partChanged
	partEqual
	partPresent
	partExact
)

var parts = []codec.Part{
	partGroup: {Name: "group"}, partWidth: {Name: "width"}, partBits: {Name: "bits"},
	partChanged: {Name: "changed"}, partEqual: {Name: "equal"},
	partPresent: {Name: "present changed"}, partExact: {Name: "exact"},
}

// coding is a way to put the difference between two codes on the wire.
type coding struct {
	prefixed bool // a u4 width and the bits, rather than LEB128
	unsigned bool // not zigzagged
}

var (
	signedVar7 = coding{}
	var7       = coding{unsigned: true}
	prefixed   = coding{prefixed: true}
)

const moreGroups = 0x80

func (c coding) read(r *codec.NativeReader) (n uint64) {
	if c.prefixed {
		width := int(r.Bits(partWidth, 4))
		n = r.Bits(partBits, width)
	} else {
		for shift := 0; shift < 64; shift += 7 {
			group := r.Bits(partGroup, 8)
			n |= (group &^ moreGroups) << shift
			if group < moreGroups {
				break
			}
		}
	}
	if c.unsigned {
		return n
	}
	return uint64(bitio.Unzigzag(n))
}

func (c coding) write(w *codec.NativeWriter, n uint64) {
	if !c.unsigned {
		n = bitio.Zigzag(int64(n))
	}
	if c.prefixed {
		w.Bits(partWidth, uint64(bits.Len64(n)), 4)
		w.Bits(partBits, n, bits.Len64(n))
		return
	}
	for ; n >= moreGroups; n >>= 7 {
		w.Bits(partGroup, n%moreGroups|moreGroups, 8)
	}
	w.Bits(partGroup, n, 8)
}

// number is a type whose value stands for an integer code, so that a delta can send a difference.
type number struct {
	width  int // of the code
	signed bool
	change coding // of the difference between two codes
	wraps  bool   // that difference is cut to the code's width
	boxed  bool   // C# has it as a struct of one field, whose delta has a changed bit of its own
	// For a float: its code, and the f32 bits of a code. Each reports whether there is one.
	code  func(v float32) (uint64, bool)
	value func(code uint64) (uint32, bool)
}

// numbers has the library's own, by their declarations. A float's code is the one that its type in purrnet.pks sends.
var numbers = map[string]number{
	"purrnet.PackedByte":   {width: 8, change: signedVar7, boxed: true},
	"purrnet.PackedUShort": {width: 16, change: signedVar7},
	"purrnet.PackedUInt":   {width: 32, change: signedVar7},
	"purrnet.PackedULong":  {width: 64, change: var7},
	"purrnet.PackedSByte":  {width: 8, signed: true, change: signedVar7, boxed: true},
	"purrnet.PackedShort":  {width: 16, signed: true, change: signedVar7, boxed: true},
	"purrnet.PackedInt":    {width: 32, signed: true, change: signedVar7, boxed: true},
	"purrnet.PackedLong":   {width: 64, signed: true, change: signedVar7},
	"purrnet.Size":         {width: 32, change: signedVar7, wraps: true},
	"purrnet.Half":         {width: 16, change: signedVar7, code: halfCode, value: halfValue},
	"purrnet.CompressedFloat": {
		width: 32, signed: true, change: signedVar7, wraps: true, code: thousandths, value: fromThousandths,
	},
	"purrnet.NormalizedFloat": {width: 16, signed: true, change: prefixed, code: normalized, value: fromNormalized},
}

// wrap cuts a code to its width.
func (n number) wrap(code uint64) uint64 {
	if n.signed {
		return uint64(bitio.SignExtend(code, n.width))
	}
	return code & (1<<n.width - 1)
}

// set makes the current value the one that a code stands for.
func (n number) set(r *codec.NativeReader, t *types.Type, code uint64) {
	code = n.wrap(code)
	switch {
	case n.value != nil:
		value, ok := n.value(code)
		if !ok {
			r.Reject(bitio.Range, fmt.Sprintf("step %d is outside %s", int64(code), t.Name))
		}
		r.SetFloatBits(t, uint64(value))
	case t.Shape.Kind == types.Float:
		r.SetFloatBits(t, code)
	case t.Shape.Kind == types.Enum && !t.Shape.Open && t.Shape.Member(n.integer(code)) < 0:
		r.Reject(bitio.Range, fmt.Sprintf("%s is not a member of %s", n.integer(code), t.Name))
	default:
		r.SetInt(t, n.integer(code))
	}
}

func (n number) integer(code uint64) types.Int {
	if n.signed {
		return types.Signed(int64(code))
	}
	return types.Unsigned(code)
}

// codeOf returns the code of a value of type t, and whether it has one.
func (n number) codeOf(t *types.Type, value codec.Node) (uint64, bool) {
	got, shape := value.Type(), t.Shape
	switch {
	case shape.Kind != types.Float:
		member := shape.Kind != types.Enum || shape.Open || shape.Member(value.Int()) >= 0
		return value.Int().Uint64(), member && got.Class() == types.IntClass && value.Int().Within(shape.Min, shape.Max)
	case got.Class() != types.FloatClass && got.Class() != types.IntClass:
		return 0, false
	case shape.Width == 64:
		return math.Float64bits(value.Float()), true
	}
	single := float32(value.Float())
	if got.Kind == types.Float && got.Width == 32 {
		single = math.Float32frombits(uint32(value.FloatBits())) // a NaN keeps its payload
	}
	if n.code != nil {
		return n.code(single)
	}
	return uint64(math.Float32bits(single)), true
}

// codeToWrite is like codeOf for a value that is being written, and fails if it has no code.
func (n number) codeToWrite(w *codec.NativeWriter, t *types.Type, value codec.Node) uint64 {
	code, ok := n.codeOf(t, value)
	if !ok {
		w.Reject(bitio.Value, fmt.Sprintf("%.60s is outside %s", value, t.Name))
	}
	return code
}

// halfCode cuts the fraction off, where [bitio.FloatToHalf] rounds it.
func halfCode(v float32) (uint64, bool) {
	const infinity = 0x7c00
	single := uint64(math.Float32bits(v))
	sign := single >> 16 & 0x8000
	exponent := int(single>>23&0xff) - 127
	fraction := single & (1<<23 - 1)
	switch {
	case exponent == 128 && fraction != 0:
		return sign | infinity | max(fraction>>13, 1), true
	case exponent > 15:
		return sign | infinity, true
	case exponent < -14:
		return sign | (1<<23|fraction)>>(-1-exponent), true
	}
	return sign | uint64(exponent+15)<<10 | fraction>>13, true
}

func halfValue(code uint64) (uint32, bool) {
	return math.Float32bits(bitio.HalfToFloat(uint16(code))), true
}

const thousandth = float32(0.001)

func thousandths(v float32) (uint64, bool) {
	q := math.RoundToEven(float64(v / thousandth))
	// The largest codes read as 2^31 thousandths, the nearest f32.
	return uint64(int64(min(q, math.MaxInt32))), math.Abs(q) <= 1<<31
}

func fromThousandths(code uint64) (uint32, bool) {
	return math.Float32bits(float32(int64(code)) * thousandth), true
}

func normalized(v float32) (uint64, bool) {
	q := min(max(math.RoundToEven(float64(v)*1024), -1024), 1023)
	return uint64(int64(q)), !math.IsNaN(q)
}

func fromNormalized(code uint64) (uint32, bool) {
	q := int64(code)
	return math.Float32bits(float32(q) / 1024), q >= -1024 && q <= 1023
}
