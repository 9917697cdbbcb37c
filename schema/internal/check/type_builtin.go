package check

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// signature is the arguments that a built-in type takes.
type signature struct {
	typeArgs, minArgs, maxArgs int
	usage                      string // follows the name in the error for wrong arguments
}

var signatures = map[string]signature{
	"bool": {}, "varint": {}, "svarint": {}, "variant": {}, "variants": {}, "$components": {},
	// type arguments, fewest and most value arguments, usage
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
		signatures[name] = signature{1, 1, 1, "<T>(length)"}
		if compression.EndsItself {
			signatures[name] = signature{1, 0, 1, "<T>(length), or with no length"}
		}
	}
}

// foreignTypes maps the names that other languages use to the schema's.
var foreignTypes = map[string]string{
	"byte": "u8", "char": "u8", "short": "i16", "ushort": "u16", "long": "i64", "ulong": "u64", "boolean": "bool", "bit": "bool",
	"uint8": "u8", "uint16": "u16", "uint32": "u32", "uint64": "u64",
	"int8": "i8", "int16": "i16", "int32": "i32", "int64": "i64",
	"half": "f16", "float32": "f32", "float64": "f64", "double": "f64", "str": "string",
}

var fixedWidth = regexp.MustCompile(`^([uif])([0-9]{1,3})(be|le)?$`)

func isBuiltin(name string) bool {
	_, found := signatures[name]
	return found || fixedWidth.MatchString(name)
}

// isReserved reports whether a schema may not declare a name. It may declare those of later built-in types, and then hides them.
func isReserved(name string) bool {
	return isBuiltin(name) && !slices.Contains([]string{"deflate", "gzip", "padded", "peek", "prefix", "via"}, name)
}

func builtinNames() []string {
	return append(slices.Sorted(maps.Keys(signatures)), "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f16", "f32", "f64")
}

// builtinNamed returns a built-in type that takes no arguments, such as u8.
func (c *Checker) builtinNamed(s *scope, at syntax.Span, name string) *types.Type {
	return c.builtin(s, &syntax.Type{Span: at, Name: name})
}

// builtin checks a built-in type. Most cases call a method that fills in t and returns the arguments as t's name shows them.
func (c *Checker) builtin(s *scope, written *syntax.Type) *types.Type {
	name, args := written.Name, written.Args
	takes := signatures[name]
	if len(written.TypeArgs) != takes.typeArgs || len(args) < takes.minArgs || len(args) > takes.maxArgs {
		return c.failType(s, written.Span, "wrong arguments: write "+name+takes.usage)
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
	if takes.typeArgs == 1 {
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
		t.Kind = types.CString
		shown = c.encoding(s, args, t)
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
	case "float", "scaled":
		shown = c.quantized(s, written, t)
	case "quat":
		shown = c.quaternion(s, written, t)
	case "bytes", "bitstring", "string", "sized", "sized_bits", "reversed":
		shown = c.withLength(s, written, t)
	case "terminated":
		t.Kind = types.Terminated
		t.Width = c.smallConstant(s, args[0], "the number of terminating bits", 1, 64)
		shown = []string{strconv.Itoa(t.Width)}
	case "pad":
		shown = c.pad(s, written, t)
	default:
		if wire.Compressions[name] != nil {
			shown = c.withLength(s, written, t)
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
