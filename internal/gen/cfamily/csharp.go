package cfamily

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// csharp is the dialect of C#. Records are structs that are passed by reference, and whose lists a copy must not share.
type csharp struct {
	*printer
	storage map[*code.Record]bool // what is known so far of hasStorage
	methods *source               // those that blocks and loops have become
	lifted  map[string]string     // their names, by their text
}

func newCSharp(p *printer) dialect {
	return csharp{p, map[*code.Record]bool{}, &source{}, map[string]string{}}
}

var csharpSyntax = syntax{
	primitives: csharpPrimitives,
	reserved: strings.Fields(`abstract as await base bool break byte case catch char checked class const continue decimal default
		delegate do double else enum event explicit extern false finally fixed float for foreach from global
		goto if implicit in int
		interface internal is lock long nameof namespace new null object operator out override params private protected public
		readonly ref return sbyte sealed short sizeof stackalloc static string struct switch this throw true try typeof uint ulong
		unchecked unsafe ushort using var virtual void volatile when while
		items k others total`),
	separator: ".", runtime: "Wire.", numbers: "Wire.Numbers.",
	ownTypes:   []string{"Wire", "Copy", "IsKnown", "Reset", "Equals", "ToString"},
	memberName: pascal, localName: camel, functionName: pascal,

	failed: "!%s.Ok", failedAt: "%s.Failed(%s)", failedAtItems: "!%s.Ok && %[1]s.Prepend(%s)",
	inQuotes: "Wire.Text.InQuotes(%s)", inHex: `"0x" + %s.ToString("x")`, asideBytes: "AsideBytes", asideBits: "AsideBits",
	zero: "default(%s)", zeroPlace: "Wire.Zero<%s>.Value",
	variable: "var %[2]s = default(%[1]s);", reference: "ref var %[2]s = ref %[3]s;",
	discard: "_ = %s;", byReference: "ref %s", sharedTable: "%s.%s",

	// A variable that points at a value only reads it, so it holds a shallow copy.
	pointerType: "Wire.Optional<%s>", nullPointer: "default(Wire.Optional<%s>)",
	pointerTo: "Wire.Boxes.Some(%s)", memberPointer: "Wire.Boxes.AsOptional(%s)", entryPointer: "Wire.Boxes.AsOptional(%s)",
	pointee: "%s.Value", memberValue: "%s.Value", makeMember: "if (%[1]s == null) %[1]s = new %[2]s();",
	memberAddress: "%s", null: "null", pointerFlag: "HasValue",
}

var csharpIntegers = map[code.Form]string{
	{Bits: 8}: "byte", {Bits: 16}: "ushort", {Bits: 32}: "uint", {Bits: 64}: "ulong",
	{Bits: 8, Signed: true}: "sbyte", {Bits: 16, Signed: true}: "short",
	{Bits: 32, Signed: true}: "int", {Bits: 64, Signed: true}: "long",
}

func csharpInteger(f *code.Form) string {
	if f == unitForm {
		return "char"
	}
	return csharpIntegers[code.Form{Bits: f.Bits, Signed: f.Signed}]
}

func (c csharp) typeName(f *code.Form) string {
	//exhaustive:enforce
	switch f.Kind {
	case code.Bool:
		return "bool"
	case code.Integer, code.Count:
		return csharpInteger(f)
	case code.Wide:
		return "Wire.Wide"
	case code.Enum, code.Compound:
		return c.types[f.Record]
	case code.Tag:
		return c.tags[f.Record]
	case code.Float:
		return floatName(f)
	case code.String:
		return "string"
	case code.Bytes:
		return "Wire.ValueList<byte>"
	case code.Units:
		return "Wire.ValueList<char>"
	case code.Bitstring:
		return "Wire.Bitstring"
	case code.Quaternion:
		if f.Elem.Bits == 64 {
			return "Wire.QuaternionD"
		}
		return "Wire.Quaternion"
	case code.List:
		return "Wire.ValueList<" + c.typeName(f.Elem) + ">"
	case code.Optional:
		return "Wire.Optional<" + c.typeName(f.Elem) + ">"
	case code.Pointer:
		return "Wire.Box<" + c.typeName(f.Elem) + ">"
	case code.Entity:
		return "Wire.EntityPacket<" + c.types[c.component] + ">"
	case code.Variant:
		return "object"
	case code.Variants:
		return "object[]"
	case code.Extent:
		return "Wire.Extent"
	case code.Tables:
		return c.tableTypes[types.PerDirection]
	case code.Opaque: // the only variables of it are bookmarks
	}
	return "Wire.Reader.Bookmark"
}

// quote spells a byte that is not UTF-8 as the runtime does, as a lone surrogate.
func (csharp) quote(text string) string {
	var quoted strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&quoted, `\udc%02x`, text[0])
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r >= ' ' && r <= '~':
			quoted.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&quoted, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
	return `"` + quoted.String() + `"`
}

var csharpSuffixes = map[string]string{"int": "", "uint": "U", "long": "L", "ulong": "UL"}

func (csharp) integer(n types.Int, f *code.Form, exact bool) string {
	suffix, hasOne := csharpSuffixes[csharpInteger(f)]
	switch {
	case n == types.Signed(math.MinInt64):
		return "long.MinValue"
	case !exact:
		return n.String()
	case hasOne:
		return n.String() + suffix
	}
	return "(" + csharpInteger(f) + ")" + prefixed(n.String()).operand()
}

func (c csharp) cast(x expr, from, to *code.Form) expr {
	switch {
	case to.Kind == code.Wide:
		return primary("Wire.Wide.Of(" + x.code + ")")
	case from.Kind == code.Wide && to.Kind != code.Float:
		return x.dot("Low")
	case to.Kind == code.String:
		return primary("Wire.Text.Of(" + x.code + ")")
	case to.Kind == code.Bytes:
		return primary("Wire.Text.BytesOf(" + x.code + ")")
	case from.Kind == code.Wide:
		x = x.dot("ToDouble()")
	case to.Kind == code.Float && from.IsInteger() && from.Bits == 64 && !from.Signed:
		x = primary("Wire.Numbers.ToDouble(" + x.code + ")")
	}
	if x.operator == prefix && x.code[0] == '(' {
		return expr{"(" + c.typeName(to) + ")" + x.code, prefix}
	}
	return unary("("+c.typeName(to)+")", x)
}

// operation is for text, whose operators would count in UTF-16 and tell null from the empty string,
// for a < that a compiler could take for the start of type arguments, and for a sum with 0.0, which Mono would leave out.
func (csharp) operation(b *body, t *code.Term) (expr, bool) {
	op, x, y := t.Operator, t.Args[0], t.Args[len(t.Args)-1]
	switch {
	case op == types.Less && y.Op != code.Literal:
		return b.operate(operate(types.Greater, t.Form, y, x)), true
	case (op == types.Add || op == types.Subtract) && isZeroFloat(x):
		return binary(floatZero(b, x), operators[op], b.exact(y)), true
	case (op == types.Add || op == types.Subtract) && isZeroFloat(y):
		return binary(b.exact(x), operators[op], floatZero(b, y)), true
	case x.Form.Kind != code.String && x.Form.Kind != code.Bytes:
		return expr{}, false
	case op == types.Add:
		return primary("Wire.TextFunctions.Join(" + b.terms(t.Args) + ")"), true
	case op != types.Equal && op != types.NotEqual:
		return binary(primary("Wire.TextFunctions.Compare("+b.terms(t.Args)+")"), operators[op], primary("0")), true
	}
	x, y = uncast(x), uncast(y) // bytes are compared as they are, which needs no string
	if x.Form.Kind == code.String {
		x, y = y, x
	}
	same := primary("Wire.Text.Same(" + b.terms([]*code.Term{x, y}) + ")")
	if y.Form.Kind == code.Bytes {
		same = primary("Wire.Lists.Same(" + b.terms([]*code.Term{x, y}) + ")")
	}
	if op == types.NotEqual {
		return unary("!", same), true
	}
	return same, true
}

// floatZero returns a zero that is no constant. Minus zero never is one.
func floatZero(b *body, zero *code.Term) expr {
	if math.Signbit(zero.Float) {
		return b.term(zero)
	}
	return b.place(&code.Term{Form: &code.Form{Elem: zero.Form}})
}

func (c csharp) template(_ *body, t *code.Term) string {
	var first *code.Form
	if t.Args != nil {
		first = t.Args[0].Form
	}
	p := t.Primitive
	switch {
	case p == code.Length && first.Kind == code.String:
		return "Wire.Text.Length(#1)"
	case p == code.ByteOrZero && first.Kind == code.String:
		return "Wire.TextFunctions.ByteAt(#1, #2)"
	case p == code.SameVariant && first.Kind == code.Variants:
		return "Wire.Variants.Same(#1, #2)"
	case p == code.SameItems && first.Kind == code.List && first.Elem.Kind == code.String:
		return "Wire.Text.Same(#1, #2)"
	case p == code.ReadQuaternion:
		return "#1 = (" + c.typeName(first) + ")Wire.PackedRotation.Read(@, #2)"
	case p == code.ScaledValue && t.Args[1].Form.Is(uint64Form):
		return "#1.Value(unchecked((long)(#2)))"
	case p == code.Borrow:
		return c.poolOf(t.Form) + ".Take()"
	case p == code.GiveBack:
		return c.poolOf(first) + ".GiveBack(#1)"
	case (p == code.ClaimEntry || p == code.DeleteEntry) && t.Args[1].IsPartialKey():
		return strings.Replace(c.primitives[p], "(", "Where(", 1)
	}
	return ""
}

func (csharp) poolOf(pointer *code.Form) string {
	if pointer.Elem.Kind == code.List && pointer.Elem.Elem.Kind == code.Count {
		return "Wire.Pool<int>"
	}
	return "Wire.Pool<byte>"
}

func (c csharp) use(b *body, t *code.Term, template string) string {
	if l, ok := csharpLoops[t.Primitive]; ok {
		return c.liftLoop(b, t, l)
	}
	if t.Primitive == code.WriteBytes && uncast(t.Args[0]).Form.Kind == code.String {
		return "Wire.Text.Write(" + b.stream() + ", " + b.term(uncast(t.Args[0])).code + ")"
	}
	if t.Primitive == code.Length && uncast(t.Args[0]).Form.Kind == code.Bytes { // which needs no string
		return b.term(uncast(t.Args[0])).dot("Count").code
	}
	return b.expand(t, template)
}

// mostInTuple is how many parts a ValueTuple has before the one that holds the rest.
const mostInTuple = 7

func (c csharp) keyType(keys []*code.Form) string {
	if len(keys) == 1 {
		return c.typeName(keys[0])
	}
	return c.tupleType(keys)
}

func (c csharp) tupleType(parts []*code.Form) string {
	var names []string
	for _, part := range parts[:min(len(parts), mostInTuple)] {
		names = append(names, c.typeName(part))
	}
	switch {
	case parts == nil:
		return "global::System.ValueTuple"
	case len(parts) > mostInTuple:
		names = append(names, c.tupleType(parts[mostInTuple:]))
	}
	return "global::System.ValueTuple<" + list(names...) + ">"
}

func (c csharp) tuple(forms []*code.Form, parts []string) string {
	if len(parts) > mostInTuple {
		parts = append(parts[:mostInTuple:mostInTuple], c.tuple(forms[mostInTuple:], parts[mostInTuple:]))
	}
	return "new " + c.tupleType(forms) + "(" + list(parts...) + ")"
}

// keyPart returns a number, a bool or a string that is never null.
func (csharp) keyPart(b *body, t *code.Term) string {
	if t.Form.Kind == code.String && t.Op != code.Literal {
		return b.term(t).operand() + ` ?? ""`
	}
	return b.exact(t).code
}

// key returns a table's key. For some first keys, the others are zero, and a function follows that compares the first.
func (c csharp) key(b *body, t *code.Term) string {
	var parts []string
	for i, form := range t.Table.Keys {
		part := &code.Term{Form: form}
		if i < len(t.Args) {
			part = t.Args[i]
		}
		parts = append(parts, c.keyPart(b, part))
	}
	key := c.tuple(t.Table.Keys, parts)
	if len(parts) == 1 {
		key = parts[0]
	}
	if !t.IsPartialKey() {
		return key
	}
	one, other := b.local(b.taken, "key"), b.local(b.taken, "first")
	var same []string
	for i := range t.Args {
		part := strings.Repeat("Rest.", i/mostInTuple) + fmt.Sprint("Item", i%mostInTuple+1)
		same = append(same, fmt.Sprintf("%s.%s == %s.%[2]s", one, part, other))
	}
	return fmt.Sprintf("%s, (%s, %s) => %s", key, one, other, cmp.Or(strings.Join(same, " && "), "true"))
}
