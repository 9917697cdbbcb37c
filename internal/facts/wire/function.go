package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Operand is an integer, a float or text. Its class says which.
type Operand struct {
	Int   types.Int
	Float float64
	Text  []byte
	More  []Operand // a function's other arguments
}

// Function is a function that a schema can name. The checker folds constants with it, and the codec runs it.
type Function struct {
	From, To types.Class
	More     []types.Class // of the arguments after the first
	Apply    func(Operand) (Operand, error)
}

// Functions holds the forms of each function by its name in the language. The first that takes a class is the usual one for it.
var Functions = map[string][]Function{
	"bitlen":      {counting(bits.Len64)},
	"popcount":    {counting(bits.OnesCount64)},
	"round":       {{From: types.IntClass, To: types.IntClass, Apply: unchanged}, rounding(math.RoundToEven)},
	"floor":       {{From: types.IntClass, To: types.IntClass, Apply: unchanged}, rounding(math.Floor)},
	"sqrt":        {{From: types.FloatClass, To: types.FloatClass, Apply: squareRoot}},
	"f16":         {narrowing(16)},
	"f32":         {narrowing(32)},
	"f32bits":     {toBits(32)},
	"f64bits":     {toBits(64)},
	"f32frombits": {fromBits(32)},
	"f64frombits": {fromBits(64)},
	"text": {
		{From: types.IntClass, To: types.TextClass, Apply: integerText},
		{From: types.FloatClass, To: types.TextClass, Apply: floatText},
	},
	"slice":     {slicing},
	"index":     {searching(bytes.Index)},
	"lastindex": {searching(bytes.LastIndex)},
	"count":     {searching(bytes.Count)},
	"number": {
		{From: types.TextClass, To: types.IntClass, Apply: parseInteger},
		{From: types.TextClass, To: types.FloatClass, Apply: parseFloat},
	},
}

// FunctionOf returns the form that a checked call means.
func FunctionOf(e *types.Expr) Function { return Functions[e.Text][e.Slot] }

var (
	errNegative = errors.New("a negative number")
	errOverflow = errors.New("overflow")
)

func unchanged(x Operand) (Operand, error) { return x, nil }

func counting(count func(uint64) int) Function {
	return Function{From: types.IntClass, To: types.IntClass, Apply: func(x Operand) (Operand, error) {
		if x.Int.Negative() {
			return x, errNegative
		}
		return Operand{Int: types.Signed(int64(count(x.Int.Uint64())))}, nil
	}}
}

func rounding(round func(float64) float64) Function {
	return Function{From: types.FloatClass, To: types.IntClass, Apply: func(x Operand) (Operand, error) {
		n, fits := types.IntFromFloat(round(x.Float))
		if !fits {
			return x, fmt.Errorf("no integer for %v", x.Float)
		}
		return Operand{Int: n}, nil
	}}
}

func squareRoot(x Operand) (Operand, error) {
	if x.Float < 0 {
		return x, errNegative
	}
	return Operand{Float: math.Sqrt(x.Float)}, nil
}

func narrowing(width int) Function {
	return Function{From: types.FloatClass, To: types.FloatClass, Apply: func(x Operand) (Operand, error) {
		return Operand{Float: FloatOf(FloatBits(x.Float, width), width)}, nil
	}}
}

func toBits(width int) Function {
	return Function{From: types.FloatClass, To: types.IntClass, Apply: func(x Operand) (Operand, error) {
		return Operand{Int: types.Unsigned(FloatBits(x.Float, width))}, nil
	}}
}

// fromBits takes the bits as an unsigned or a signed number.
func fromBits(width int) Function {
	least, _ := types.WidthRange(width, true)
	_, most := types.WidthRange(width, false)
	return Function{From: types.IntClass, To: types.FloatClass, Apply: func(x Operand) (Operand, error) {
		if !x.Int.Within(least, most) {
			return x, errOverflow
		}
		return Operand{Float: FloatOf(x.Int.Uint64(), width)}, nil
	}}
}

// The fractions of an f32 and an f64 differ by this many bits.
const widening = 52 - 23

// FloatOf returns the float of a width with some bits. A NaN keeps its payload, which a conversion may not.
func FloatOf(raw uint64, width int) float64 {
	single := uint32(raw)
	switch width {
	case 64:
		return math.Float64frombits(raw)
	case 16:
		single = math.Float32bits(bitio.HalfToFloat(uint16(raw)))
	}
	if single<<1 > 0xff<<24 { // a NaN
		return math.Float64frombits(uint64(single>>31)<<63 | 0x7ff<<52 | uint64(single&(1<<23-1))<<widening)
	}
	return float64(math.Float32frombits(single))
}

// FloatBits returns the bits of the nearest float of a width. It undoes [FloatOf].
func FloatBits(v float64, width int) uint64 {
	raw := math.Float64bits(v)
	payload := raw >> widening & (1<<23 - 1)
	switch {
	case width == 16:
		return uint64(bitio.FloatToHalf(v))
	case width == 32 && math.IsNaN(v) && payload != 0:
		return raw>>63<<31 | 0xff<<23 | payload
	case width == 32:
		return uint64(math.Float32bits(float32(v)))
	}
	return raw
}
