package check

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// form is how a built-in type is written.
type form struct {
	typeArgs, minArgs, maxArgs int
	usage                      string
}

var forms = map[string]form{
	"bool": {}, "varint": {}, "svarint": {}, "variant": {}, "variants": {}, "$components": {},
	"uint":       {0, 1, 1, "(width), or a fixed width such as u32"},
	"sint":       {0, 1, 1, "(width), or a fixed width such as i32"},
	"int":        {0, 2, 2, "(min, max), or a fixed width such as i32"},
	"float":      {0, 3, 3, "(min, max, resolution), or f32"},
	"scaled":     {1, 1, 2, "<T>(step, offset)"},
	"quat":       {0, 1, 1, "(bits)"},
	"bytes":      {0, 1, 1, "(length), as in bytes(u8), bytes(16) or bytes(...)"},
	"bitstring":  {0, 1, 1, "(length)"},
	"cstring":    {0, 0, 1, " or cstring(encoding)"},
	"string":     {0, 1, 2, "(length) or string(length, utf16), as in string(u8)"},
	"pad":        {0, 1, 2, "(bytes) or pad(bytes, field)"},
	"optional":   {1, 0, 0, "<T>"},
	"sized":      {1, 1, 1, "<T>(length)"},
	"sized_bits": {1, 1, 1, "<T>(length)"},
	"reversed":   {1, 1, 1, "<T>(length)"},
	"component":  {1, 1, 1, "<Form>(name), where name is a $components"},
	"terminated": {1, 1, 1, "<T>(bits)"},
	"peek":       {1, 0, 0, "<T>"},
	"prefix":     {0, 1, 1, "(Codes)"},
	"via":        {2, 0, 0, "<Layer, T>"},
	"padded":     {0, 1, 2, "(size) or padded(size, encoding)"},
	"delta":      {1, 0, 0, "<T>"},
	"entity":     {0, 1, 1, "(ids) or entity(names)"},
}

func init() {
	for name, compression := range wire.Compressions {
		forms[name] = form{1, 1, 1, "<T>(length)"}
		if compression.EndsItself {
			forms[name] = form{1, 0, 1, "<T>(length), or with no length"}
		}
	}
}

// foreignTypes maps the names that other languages use to the schema's.
var foreignTypes = map[string]string{
	"byte": "u8", "char": "u8", "short": "i16", "ushort": "u16", "long": "i64", "ulong": "u64", "boolean": "bool", "bit": "bool",
	"uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64", "int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
	"half": "f16", "float32": "f32", "float64": "f64", "double": "f64", "str": "string",
}

var fixedWidth = regexp.MustCompile(`^([uif])([0-9]{1,3})(be|le)?$`)

func isBuiltin(name string) bool {
	_, found := forms[name]
	return found || fixedWidth.MatchString(name)
}

// isReserved reports whether a schema may not declare a name. It may declare those of later built-in types, and then hides them.
func isReserved(name string) bool {
	return isBuiltin(name) && !slices.Contains([]string{"deflate", "gzip", "padded", "peek", "prefix", "via"}, name)
}

func builtinNames() []string {
	return append(slices.Sorted(maps.Keys(forms)), "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "f32", "f64")
}

func (c *Checker) named(s *scope, at syntax.Span, name string) *types.Type {
	return c.builtin(s, &syntax.Type{Span: at, Name: name})
}

// intern returns the one instance of an anonymous type, so that equal types are identical.
func (c *Checker) intern(s *scope, at syntax.Span, t *types.Type) *types.Type {
	parts := []*types.Type{t.Elem, t.Length.Prefix, t.Layer}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	parts = slices.DeleteFunc(parts, func(part *types.Type) bool { return part == nil })
	if slices.Contains(parts, types.InvalidType) || slices.Contains(exprsOf(t), invalid) {
		return types.InvalidType
	}
	key := fmt.Sprint(s.file.order, t.Name, typeIDs(parts))
	if slices.ContainsFunc(exprsOf(t), func(e *types.Expr) bool { return e.Op != types.Const }) {
		return c.register(s, at, t)
	}
	if c.interned[key] == nil {
		c.interned[key] = c.register(s, at, t)
	}
	return c.interned[key]
}

// exprsOf returns the expressions in a type's own arguments.
func exprsOf(t *types.Type) []*types.Expr {
	if t.Length.Count != nil {
		return []*types.Expr{t.Length.Count}
	}
	return t.Args
}

func (c *Checker) builtin(s *scope, written *syntax.Type) *types.Type {
	name, args, form := written.Name, written.Args, forms[written.Name]
	if len(written.TypeArgs) != form.typeArgs || len(args) < form.minArgs || len(args) > form.maxArgs {
		return c.failType(s, written.Span, "wrong arguments: write "+name+form.usage)
	}
	switch name {
	case "$components":
		return c.componentNames(s, written.Span)
	case "component":
		return c.componentValue(s, written)
	case "prefix":
		return c.prefixCode(s, written)
	}
	t := &types.Type{Name: name}
	if form.typeArgs == 1 {
		t.Elem = c.typ(s, written.TypeArgs[0])
		if t.Elem.Kind == types.Invalid {
			return t.Elem
		}
		t.Name += "<" + t.Elem.Name + ">"
	}
	var shown []string
	switch name {
	case "entity":
		return c.entity(s, written)
	case "variant":
		t.Kind = types.Variant
	case "variants":
		t.Kind = types.Variants
	case "bool":
		t.Kind = types.Bool
	case "cstring":
		t.Kind, shown = types.CString, c.encoding(s, args, t)
	case "padded":
		shown = c.padded(s, written, t)
	case "peek":
		t.Kind = types.Peek
	case "via":
		c.via(s, written, t)
	case "optional":
		t.Kind = types.Optional
	case "delta":
		t.Kind = types.Delta
	case "varint", "svarint":
		t.Kind, t.Signed = types.Varint, name == "svarint"
		t.Min, t.Max = types.WidthRange(64, t.Signed)
	case "uint", "sint", "int":
		shown = c.integer(s, written, t)
	case "float", "scaled", "quat":
		shown = c.quantized(s, written, t)
	case "bytes", "bitstring", "string", "sized", "sized_bits", "reversed":
		shown = c.measured(s, written, t)
	case "terminated":
		t.Kind, t.Width = types.Terminated, c.smallConstant(s, args[0], "the number of terminating bits", 1, 64)
		shown = []string{strconv.Itoa(t.Width)}
	case "pad":
		shown = c.pad(s, written, t)
	default:
		if wire.Compressions[name] != nil {
			shown = c.measured(s, written, t)
		} else {
			c.fixed(s, written, t)
		}
	}
	if t.Kind == types.Invalid {
		return types.InvalidType
	}
	if shown != nil {
		t.Name += "(" + strings.Join(shown, ", ") + ")"
	}
	return c.intern(s, written.Span, t)
}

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
		e := c.typed(s, arg, types.IntClass)
		args, shown, known = append(args, e), append(shown, shownText(e)), known && e.Op == types.Const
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
		t.Kind, t.Width = types.Integer, c.smallConstant(s, written.Args[0], "a width", 0, 64)
		t.Min, t.Max = types.WidthRange(t.Width, t.Signed)
	case args[0].Int.Compare(args[1].Int) > 0:
		c.fail(s, written.Span, fmt.Sprintf("the minimum %s is above the maximum %s", shown[0], shown[1]))
	case args[0].Int.Negative() && args[1].Int.Compare(types.Signed(math.MaxInt64)) > 0:
		c.fail(s, written.Span, "this range fits neither i64 nor u64")
	default:
		t.Kind, t.Min, t.Max = types.Integer, args[0].Int, args[1].Int
		t.Width = bitio.RangeWidth(t.Max.Uint64() - t.Min.Uint64())
	}
	return shown
}

// quantized fills in float(…), scaled<T>(…) or quat(bits).
func (c *Checker) quantized(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	if written.Name == "quat" {
		t.Kind, t.Width = types.Quat, c.smallConstant(s, written.Args[0], "a quaternion's width", 2, 32)
		component := c.named(s, written.Span, "f32")
		if t.Width > 20 { // more than an f32 would carry back
			component = c.named(s, written.Span, "f64")
		}
		key := "quaternion of " + strconv.Itoa(component.ID)
		if c.interned[key] == nil {
			c.interned[key] = c.record(s, written.Span, "quaternion", "x y z w", component, component, component, component)
		}
		t.Elem = c.interned[key]
		return []string{strconv.Itoa(t.Width)}
	}
	var args [3]float64
	for i, arg := range written.Args {
		e := c.needConstant(s, arg, c.typed(s, arg, types.FloatClass))
		if e == invalid {
			return nil
		}
		args[i], shown = e.Float, append(shown, constantText(e))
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
		c.fail(s, written.Args[2].Span, "the resolution must be above zero (integers divide as in Go: write 1.0 / 64, not 1 / 64)")
	default:
		t.Kind, t.Quantizer = types.Quantized, bitio.NewQuantizer(low, high, resolution)
		t.Width = t.Quantizer.Width()
	}
	return shown
}

// measured fills in a type whose first argument is a length.
func (c *Checker) measured(s *scope, written *syntax.Type, t *types.Type) []string {
	if len(written.Args) == 0 {
		t.Kind, t.Algorithm, t.Length.Kind = types.Compressed, written.Name, types.SelfEnding
		return nil
	}
	var shown string
	t.Length, shown = c.length(s, written.Args[0])
	switch written.Name {
	case "bytes":
		t.Kind = types.Bytes
	case "bitstring":
		t.Kind = types.Bitstring
	case "string":
		t.Kind = types.String
	case "sized", "reversed":
		t.Kind, t.Width, t.Reversed = types.Sized, 8, written.Name == "reversed"
	case "sized_bits":
		t.Kind, t.Width = types.Sized, 1
	default:
		t.Kind, t.Algorithm = types.Compressed, written.Name
	}
	return append([]string{shown}, c.encoding(s, written.Args[1:], t)...)
}

func (c *Checker) length(s *scope, written *syntax.Expr) (length types.Length, shown string) {
	count := func(e *syntax.Expr) *types.Expr {
		checked := c.typed(s, e, types.IntClass)
		if checked.Op == types.Const && checked.Int.Negative() {
			return c.failExpr(s, e.Span, "the length "+checked.Int.String()+" is negative")
		}
		return checked
	}
	switch {
	case written.Kind == syntax.Rest && written.X == nil:
		return types.Length{Kind: types.ToEnd}, "..."
	case written.Kind == syntax.Rest:
		length = types.Length{Kind: types.ToEnd, Count: count(written.X)}
		return length, "... - " + shownText(length.Count)
	case c.namesType(s, written.AsType()) && !c.isConversion(s, written):
		length.Prefix = c.integerType(s, written.AsType(), "a length prefix")
		return length, length.Prefix.Name
	}
	length = types.Length{Kind: types.Counted, Count: count(written)}
	return length, shownText(length.Count)
}

func (c *Checker) pad(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	size := c.typed(s, written.Args[0], types.IntClass)
	if size.Op == types.Const {
		c.smallConstant(s, written.Args[0], "a padding's size", 1, 1<<25)
	}
	t.Kind, t.Args, shown = types.Pad, []*types.Expr{size}, []string{shownText(size)}
	if len(written.Args) == 2 {
		from := c.ownField(s, written.Args[1])
		t.Args, shown = append(t.Args, from), append(shown, from.Source)
	}
	return shown
}

func (c *Checker) list(s *scope, written *syntax.Type) *types.Type {
	var length types.Length
	var shown string
	if written.Last != nil {
		item := c.typ(s, written.Item)
		c.later = append(c.later, func() { c.lastMark(s, *written.Last, item) })
		return c.listOf(s, written.Span, "[until "+written.Last.Text+"]", types.Length{Kind: types.UntilLast, Last: written.Last.Text}, item)
	}
	if written.Until == nil {
		length, shown = c.length(s, written.Length)
	} else {
		length = types.Length{Kind: types.Until, Prefix: c.typ(s, written.Until)}
		length.Count = c.needConstant(s, written.Length, c.valueOf(s, written.Length, length.Prefix))
		shape, end := c.shape(length.Prefix), length.Count
		if end.Class == types.IntClass && shape != nil && !end.Int.Within(shape.Min, shape.Max) {
			c.fail(s, written.Length.Span, fmt.Sprintf("%s is outside %s", end.Int, shape.Name))
		}
		shown = "until " + length.Prefix.Name + " = " + shownText(length.Count)
	}
	return c.listOf(s, written.Span, "["+shown+"]", length, c.typ(s, written.Item))
}

func (c *Checker) listOf(s *scope, at syntax.Span, brackets string, length types.Length, item *types.Type) *types.Type {
	fresh := &types.Type{Kind: types.List, Name: brackets + item.Name, Length: length, Fields: []*types.Field{{Type: item}}}
	t := c.intern(s, at, fresh)
	if t == fresh {
		c.newField(t.Fields[0])
	}
	return t
}

func (c *Checker) integerType(s *scope, written *syntax.Type, role string) *types.Type {
	return c.needInteger(s, written.Span, c.typ(s, written), role)
}

func (c *Checker) needInteger(s *scope, at syntax.Span, t *types.Type, role string) *types.Type {
	shape, nullable := c.shapeOf(t)
	if shape == types.InvalidType {
		return shape
	}
	if shape == nil || nullable || shape.Class() != types.IntClass {
		return c.failType(s, at, role+" needs an integer type, and "+t.Name+" is not one")
	}
	if shape.Kind == types.Enum {
		c.force(shape)
		if shape.Elem == nil {
			return c.failType(s, at, t.Name+" is defined in terms of itself")
		}
	}
	return t
}
