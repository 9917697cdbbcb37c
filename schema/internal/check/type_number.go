package check

import (
	"fmt"
	"math"
	"strconv"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// fixed fills in a type such as u14, i32be or f32.
func (c *Checker) fixed(s *scope, written *syntax.Type, t *types.Type) {
	match := fixedWidth.FindStringSubmatch(written.Name)
	letter, byteOrder := match[1], match[3]
	t.Width, _ = strconv.Atoi(match[2])
	t.Signed = letter == "i"
	t.Swapped = byteOrder != "" && t.Width > 8 && (byteOrder == "be") != (s.file.order == bitio.MSBFirst)
	switch {
	case letter == "f" && t.Width != 16 && t.Width != 32 && t.Width != 64:
		c.fail(s, written.Span, "the floats are f16, f32 and f64")
	case t.Width < 1 || t.Width > 64 || t.Signed && t.Width < 2:
		c.fail(s, written.Span, "the integers are u1 to u64 and i2 to i64")
	case byteOrder != "" && t.Width%8 != 0:
		c.fail(s, written.Span, "only whole bytes have a byte order")
	case letter == "f":
		t.Kind = types.Float
	default:
		t.Kind = types.Integer
		t.Min, t.Max = types.WidthRange(t.Width, t.Signed)
	}
}

// integer fills in uint(n), sint(n) or int(min, max).
func (c *Checker) integer(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	var args []*types.Expr
	known := true
	for _, arg := range written.Args {
		e := c.exprOfClass(s, arg, types.IntClass)
		args = append(args, e)
		shown = append(shown, constantText(e))
		known = known && e.Op == types.Const
	}
	t.Signed = written.Name == "sint"
	switch {
	case !known && written.Name == "int":
		t.Kind, t.Args = types.Bounded, args
		t.Min, t.Max = types.WidthRange(64, true)
	case !known:
		t.Kind, t.Args = types.Sizable, args
		t.Min, t.Max = types.WidthRange(64, t.Signed)
	case written.Name != "int":
		t.Kind = types.Integer
		t.Width = c.smallConstant(s, written.Args[0], "a width", 0, 64)
		t.Min, t.Max = types.WidthRange(t.Width, t.Signed)
	case args[0].Int.Compare(args[1].Int) > 0:
		c.failf(s, written.Span, "the minimum %s is above the maximum %s", shown[0], shown[1])
	case args[0].Int.Negative() && args[1].Int.Compare(types.Signed(math.MaxInt64)) > 0:
		c.fail(s, written.Span, "this range fits neither i64 nor u64")
	default:
		t.Kind, t.Min, t.Max = types.Integer, args[0].Int, args[1].Int
		t.Width = bitio.RangeWidth(t.Max.Uint64() - t.Min.Uint64())
	}
	return shown
}

// integerOf returns the type int(low, high).
func (c *Checker) integerOf(s *scope, at syntax.Span, low, high types.Int) *types.Type {
	return c.intern(s, at, &types.Type{
		Kind: types.Integer, Name: fmt.Sprintf("int(%s, %s)", low, high),
		Min: low, Max: high, Width: bitio.RangeWidth(high.Uint64() - low.Uint64()),
	})
}

// quantized fills in float(min, max, resolution) or scaled<T>(step, offset).
func (c *Checker) quantized(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	var args [3]float64
	for i, arg := range written.Args {
		e := c.needConstant(s, arg, c.exprOfClass(s, arg, types.FloatClass))
		if e == invalid {
			return nil
		}
		args[i] = e.Float
		shown = append(shown, constantText(e))
	}
	low, high, resolution := float32(args[0]), float32(args[1]), float32(args[2])
	switch {
	case written.Name == "scaled" && args[0] == 0:
		c.fail(s, written.Args[0].Span, "the step is zero (integers divide as in Go: write 1.0 / 256, not 1 / 256)")
	case written.Name == "scaled":
		t.Kind, t.Step, t.Offset = types.Scaled, args[0], args[1]
		t.Decimal = bitio.NewDecimal(t.Step, t.Offset)
		t.Elem = c.needInteger(s, written.TypeArgs[0].Span, t.Elem, "what is scaled")
	case !(low < high) || math.IsInf(float64(high-low), 0):
		c.fail(s, written.Span, "the minimum must be below the maximum, and both must fit an f32")
	case !(resolution > 0):
		c.fail(s, written.Args[2].Span,
			"the resolution must be above zero (integers divide as in Go: write 1.0 / 64, not 1 / 64)")
	default:
		t.Kind, t.Quantizer = types.Quantized, bitio.NewQuantizer(low, high, resolution)
		t.Width = t.Quantizer.Width()
	}
	return shown
}

// quaternion fills in quat(bits).
func (c *Checker) quaternion(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	t.Kind = types.Quat
	t.Width = c.smallConstant(s, written.Args[0], "a quaternion's width", 2, 32)
	component := c.builtinNamed(s, written.Span, "f32")
	if t.Width > 20 { // more than an f32 would carry back
		component = c.builtinNamed(s, written.Span, "f64")
	}
	key := "quaternion of " + strconv.Itoa(component.ID)
	if c.interned[key] == nil {
		c.interned[key] = c.builtinStruct(s, written.Span, "quaternion", "x y z w", component, component, component, component)
	}
	t.Elem = c.interned[key]
	return []string{strconv.Itoa(t.Width)}
}

func (c *Checker) integerType(s *scope, written *syntax.Type, role string) *types.Type {
	return c.needInteger(s, written.Span, c.typ(s, written), role)
}

// needInteger returns t if its values are integers. Role says what it is for, in the error.
func (c *Checker) needInteger(s *scope, at syntax.Span, t *types.Type, role string) *types.Type {
	shape, nullable := c.shapeOf(t)
	if shape == types.InvalidType {
		return shape
	}
	if shape == nil || nullable || shape.Class() != types.IntClass {
		return c.failType(s, at, role+" needs an integer type, and "+t.Name+" is not one")
	}
	if shape.Kind == types.Enum {
		c.checkBodyNow(shape)
		if shape.Elem == nil {
			return c.failType(s, at, t.Name+" is defined in terms of itself")
		}
	}
	return t
}
