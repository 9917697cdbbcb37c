package purrnet

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/x448/float16"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The parts that numbers and deltas are made of.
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
	partChanged: {Name: "changed"}, partEqual: {Name: "equal"}, partPresent: {Name: "present changed"}, partExact: {Name: "exact"},
}

// coding is a way to put up to 64 bits on the wire.
type coding struct {
	fixed     int  // that many bits; or else
	groupBits int  // groups of that many bits, each with a "more" bit; or else a u4 width and the bits
	groups    int  // the most that a reader takes
	zigzag    bool // applied first
}

var (
	var7       = coding{groupBits: 7, groups: 10}
	signedVar7 = coding{groupBits: 7, groups: 10, zigzag: true}
	var2       = coding{groupBits: 2, groups: 16}
	prefixed   = coding{zigzag: true}
)

// read returns a number, of which the wire's low width bits count.
func (c coding) read(r *codec.NativeReader, width int) (n uint64) {
	switch {
	case c.fixed > 0:
		n = r.Bits(partBits, c.fixed)
	case c.groups == 0:
		n = r.Bits(partBits, int(r.Bits(partWidth, 4)))
	}
	for i, more := 0, uint64(1)<<c.groupBits; i < c.groups; i++ {
		group := r.Bits(partGroup, c.groupBits+1)
		if n |= group &^ more << (i * c.groupBits); group < more {
			break
		}
	}
	if n &= 1<<width - 1; c.zigzag {
		return uint64(bitio.Unzigzag(n))
	}
	return n
}

func (c coding) write(w *codec.NativeWriter, n uint64) {
	if c.zigzag {
		n = bitio.Zigzag(int64(n))
	}
	switch more := uint64(1) << c.groupBits; {
	case c.fixed > 0:
		w.Bits(partBits, n, c.fixed)
	case c.groups == 0:
		w.Bits(partWidth, uint64(bits.Len64(n)), 4)
		w.Bits(partBits, n, bits.Len64(n))
	default:
		for ; n >= more; n >>= c.groupBits {
			w.Bits(partGroup, n%more|more, c.groupBits+1)
		}
		w.Bits(partGroup, n, c.groupBits+1)
	}
}

// number is a type whose value stands for an integer code.
type number struct {
	name   string
	width  int // of the code
	signed bool
	plain  coding
	change coding // of the difference between two codes
	wraps  bool   // that difference is cut to the code's width
	boxed  bool   // C# has it as a struct of one field, whose delta has a changed bit of its own
	// For a float: its code, and the f32 bits of a code. Each reports whether there is one.
	code  func(v float32) (uint64, bool)
	value func(code uint64) (uint32, bool)
}

var numbers = []number{
	{name: "purrnet.PackedByte", width: 8, plain: var7, change: signedVar7, boxed: true},
	{name: "purrnet.PackedUShort", width: 16, plain: var7, change: signedVar7},
	{name: "purrnet.PackedUInt", width: 32, plain: var7, change: signedVar7},
	{name: "purrnet.PackedULong", width: 64, plain: var7, change: var7},
	{name: "purrnet.PackedSByte", width: 8, signed: true, plain: signedVar7, change: signedVar7, boxed: true},
	{name: "purrnet.PackedShort", width: 16, signed: true, plain: signedVar7, change: signedVar7, boxed: true},
	{name: "purrnet.PackedInt", width: 32, signed: true, plain: signedVar7, change: signedVar7, boxed: true},
	{name: "purrnet.PackedLong", width: 64, signed: true, plain: signedVar7, change: signedVar7},
	{name: "purrnet.Size", width: 32, plain: var2, change: signedVar7, wraps: true},
	{name: "purrnet.Half", width: 16, plain: coding{fixed: 16}, change: signedVar7, code: halfCode, value: halfValue},
	{name: "purrnet.CompressedFloat", width: 32, signed: true, plain: signedVar7, change: signedVar7, wraps: true, code: thousandths, value: fromThousandths},
	{name: "purrnet.NormalizedFloat", width: 16, signed: true, plain: prefixed, change: prefixed, code: normalized, value: fromNormalized},
}

func (n number) native() codec.Native {
	native := codec.Native{
		Name: n.name, Parts: parts, MinBits: int64(n.plain.groupBits + 1), MaxBits: int64(n.plain.groupBits+1) * int64(n.plain.groups),
		Decode: func(r *codec.NativeReader) { n.set(r, r.Type(), n.plain.read(r, n.width)) },
		Encode: func(w *codec.NativeWriter, value codec.Node) { n.plain.write(w, n.admit(w, w.Type(), value)) },
	}
	if n.plain.fixed > 0 {
		native.MinBits, native.MaxBits = int64(n.plain.fixed), int64(n.plain.fixed)
	} else if n.plain.groups == 0 {
		native.MinBits, native.MaxBits = 4, 4+15
	}
	return native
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
	switch code = n.wrap(code); {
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
	switch got, shape := value.Type(), t.Shape; {
	case shape.Kind != types.Float:
		member := shape.Kind != types.Enum || shape.Open || shape.Member(value.Int()) >= 0
		return value.Int().Uint64(), member && got.Class() == types.IntClass && value.Int().Within(shape.Min, shape.Max)
	case got.Class() != types.FloatClass && got.Class() != types.IntClass:
		return 0, false
	case shape.Width == 64:
		return math.Float64bits(value.Float()), true
	}
	single := float32(value.Float())
	if got := value.Type(); got.Kind == types.Float && got.Width == 32 {
		single = math.Float32frombits(uint32(value.FloatBits())) // a NaN keeps its payload
	}
	if n.code != nil {
		return n.code(single)
	}
	return uint64(math.Float32bits(single)), true
}

// admit is codeOf for a value that is being written.
func (n number) admit(w *codec.NativeWriter, t *types.Type, value codec.Node) uint64 {
	code, ok := n.codeOf(t, value)
	if !ok {
		w.Reject(bitio.Value, fmt.Sprintf("%.60s is outside %s", value, t.Name))
	}
	return code
}

func halfCode(v float32) (uint64, bool) {
	const infinity = 0x7c00
	single := uint64(math.Float32bits(v))
	sign, exponent, fraction := single>>16&0x8000, int(single>>23&0xff)-127, single&(1<<23-1)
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
	if half := float16.Frombits(uint16(code)); !half.IsNaN() {
		return math.Float32bits(half.Float32()), true
	}
	return uint32(code&0x8000<<16 | 0xff<<23 | code&0x3ff<<13), true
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
