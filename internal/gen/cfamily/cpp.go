package cfamily

import (
	"fmt"
	"math"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// cpp is the dialect of C++. Its values own their storage, so a copy is an assignment, and a block is a lambda.
type cpp struct{ *printer }

var cppSyntax = syntax{
	primitives: cppPrimitives,
	reserved: strings.Fields(`alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
		char16_t char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
		constinit continue decltype default
		delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable
		namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
		return short signed sizeof static static_assert static_cast struct switch template this thread_local throw true try
		typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq
		errno far i386 interface linux math_errhandling near sched_priority small stderr stdin stdout unix
		std wire detail main nesting on_exit on_failure`),
	separator: "::", runtime: "wire::", internal: "detail::", numbers: "wire::", stringSuffix: "s",
	ownTypes:   []string{"is_known", "name_of", "reset"},
	memberName: snake, localName: snake, functionName: snake,

	failed: "!%s.ok()", failedAt: "%s.failed(%s)", failedAtItems: "%s.failed(%s)",
	inQuotes: "wire::in_quotes(%s)", inHex: "wire::in_hex(%s)", asideBytes: "aside_bytes()", asideBits: "aside_bits()",
	zero: "%s{}", zeroPlace: "wire::zero<%s>", variable: "%s %s{};", reference: "%s& %s = %s;",
	discard: "static_cast<void>(%s);", byReference: "%s", sharedTable: "%s->%s",

	pointerType: "const %s*", nullPointer: "nullptr", pointerTo: "&%s", memberPointer: "%s.get()", entryPointer: "%s",
	pointee: "*%s", memberValue: "%s.open()", makeMember: "%[1]s.open();",
	memberAddress: "%s.get()", null: "nullptr", variantsFlag: "present",
}

func (c cpp) typeName(f *code.Form) string {
	//exhaustive:enforce
	switch f.Kind {
	case code.Bool:
		return "bool"
	case code.Integer:
		return cppInteger(f)
	case code.Count:
		return "int"
	case code.Wide:
		return "wire::Wide"
	case code.Enum, code.Compound:
		return c.types[f.Record]
	case code.Tag:
		return c.tags[f.Record]
	case code.Float:
		return floatName(f)
	case code.String:
		return "std::string"
	case code.Bytes:
		return "wire::Bytes"
	case code.Units:
		return "std::u16string"
	case code.Bitstring:
		return "wire::Bitstring"
	case code.Quaternion:
		return "wire::Quaternion<" + c.typeName(f.Elem) + ">"
	case code.List:
		if f.Elem.Kind == code.Bool {
			return "std::deque<bool>" // the items of a vector<bool> have no address
		}
		return "std::vector<" + c.typeName(f.Elem) + ">"
	case code.Optional:
		return "wire::Optional<" + c.typeName(f.Elem) + ">"
	case code.Pointer:
		return "wire::Box<" + c.typeName(f.Elem) + ">"
	case code.Entity:
		return "wire::EntityPacket<" + c.types[c.component] + ">"
	case code.Variant:
		return "wire::Variant"
	case code.Variants:
		return "wire::Variants"
	case code.Extent:
		return "wire::Extent"
	case code.Tables:
		return c.tableTypes[types.PerDirection]
	case code.Opaque: // the only variables of it are bookmarks
	}
	return "wire::Reader::Bookmark"
}

func cppInteger(f *code.Form) string {
	switch {
	case f == unitForm:
		return "char16_t"
	case f.Signed:
		return fmt.Sprintf("std::int%d_t", f.Bits)
	}
	return fmt.Sprintf("std::uint%d_t", f.Bits)
}

func floatName(f *code.Form) string {
	if f.Bits == 32 {
		return "float"
	}
	return "double"
}

// quote uses octal, whose escapes end by themselves. A question mark may begin a trigraph.
func (cpp) quote(text string) string {
	var quoted strings.Builder
	for i, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\' || b == '?' && i > 0 && text[i-1] == '?':
			quoted.WriteString(`\` + string(rune(b)))
		case b < ' ' || b > '~':
			fmt.Fprintf(&quoted, `\%03o`, b)
		default:
			quoted.WriteByte(b)
		}
	}
	return `"` + quoted.String() + `"`
}

func (c cpp) integer(n types.Int, f *code.Form, exact bool) string {
	text := n.String()
	switch {
	case n == types.Signed(math.MinInt64):
		return "INT64_MIN"
	case !f.Signed && n.Uint64() > math.MaxInt32:
		text += "u"
	}
	if exact && f.Kind != code.Count {
		return c.typeName(f) + "{" + text + "}"
	}
	return text
}

func (c cpp) cast(x expr, from, to *code.Form) expr {
	switch {
	case to.Kind == code.Wide:
		return primary("wire::Wide::of(" + x.code + ")")
	case from.Kind == code.Wide && to.Kind == code.Float:
		x = x.dot("as_float()")
	case from.Kind == code.Wide:
		return x.dot("low")
	case to.Kind == code.String:
		return primary("wire::text_of(" + x.code + ")")
	case to.Kind == code.Bytes:
		return primary("wire::bytes_of(" + x.code + ")")
	}
	return primary("static_cast<" + c.typeName(to) + ">(" + x.code + ")")
}

var cppWrapping = map[types.Op]string{
	types.Add: "add", types.Subtract: "subtract", types.Multiply: "multiply", types.ShiftLeft: "shift left",
}

// operation keeps signed integers from overflowing, and products of floats from being fused with sums.
func (cpp) operation(b *body, t *code.Term) (expr, bool) {
	x, y := t.Args[0], t.Args[len(t.Args)-1]
	if t.Form.Kind == code.Float && t.Operator == types.Multiply && !isExactProduct(x, y) {
		return b.helper("product", b.exact(x), b.exact(y)), true
	}
	if !t.Form.Is(int64Form) || cppWrapping[t.Operator] == "" {
		return expr{}, false
	}
	if _, fits := possible(t); fits {
		return expr{}, false
	}
	return b.helper(cppWrapping[t.Operator], b.exact(x), b.exact(y)), true
}

// isExactProduct reports whether an integer is scaled by a moderate power of two, which needs no rounding.
func isExactProduct(x, y *code.Term) bool {
	fraction, exponent := math.Frexp(y.Float)
	return uncast(x).Form.IsInteger() && y.Op == code.Literal && fraction == 0.5 && exponent > -512 && exponent < 512
}

func (c cpp) template(_ *body, t *code.Term) string {
	switch {
	case t.Primitive == code.OrZero && t.Args[0].Op == code.Select:
		return "wire::or_zero(#1.get())"
	case (t.Primitive == code.ClaimEntry || t.Primitive == code.DeleteEntry) && t.Args[1].IsPartialKey():
		return strings.Replace(c.primitives[t.Primitive], "(", "_where(", 1)
	}
	return ""
}

func (cpp) use(b *body, t *code.Term, template string) string {
	if t.Primitive == code.WriteBytes { // it takes a string as it is
		return "w.write(" + b.term(uncast(t.Args[0])).code + ")"
	}
	return b.expand(t, template)
}

func (c cpp) closure(b *body, fn *code.Function) string { return "[&]" + c.lambda(b, fn) }

// lambda returns all of one but its captures. It takes a reader or a writer if the function around it has another.
func (c cpp) lambda(b *body, fn *code.Function) string {
	inner := b.inner(fn).function(fn)
	takesStream := stream(fn.Job) != "" && stream(fn.Job) != stream(b.fn.Job)
	b.usesStream = b.usesStream || inner.usesStream && !takesStream
	head := ""
	if takesStream || fn.Params != nil {
		head = "(" + c.parameters(inner, fn.Params, takesStream, true) + ")"
	}
	if fn.Result != nil && fn.Result.Form.Kind != code.Bool {
		head += " -> " + c.typeName(fn.Result.Form)
	}
	if len(inner.lines) == 1 && !strings.Contains(inner.lines[0], "\n") {
		return head + " { " + inner.lines[0] + " }"
	}
	return head + " {\n" + inner.String() + "}"
}

// parameters declares those of a function. Where it is defined, those that it does not use have no name.
func (c cpp) parameters(b *body, params []*code.Var, takesStream, defines bool) string {
	var declared []string
	add := func(typeName, name string, used bool) {
		if !used && defines {
			name = "/*" + name + "*/"
		}
		declared = append(declared, typeName+" "+name)
	}
	if takesStream && b.fn.Job.Reads() {
		add("wire::Reader&", "r", b.usesStream)
	} else if takesStream {
		add("wire::Writer&", "w", b.usesStream)
	}
	for i, v := range params {
		add(c.parameterType(v.Form, i == 0 && b.fn.Job.Reads() && b.fn.Result == nil), b.declareName(v), b.used[v])
	}
	return list(declared...)
}

func (c cpp) parameterType(f *code.Form, isTarget bool) string {
	switch {
	case f.MayBeNull:
		return "const " + c.typeName(f.Elem) + "*"
	case f.Kind == code.Pointer && (isTarget || isTables(f) || f.Elem.Record != nil && f.Elem.Record.Type == nil):
		return c.typeName(f.Elem) + "&" // the last is what an item leaves for the next
	case f.Kind == code.Pointer:
		return "const " + c.typeName(f.Elem) + "&"
	case f.Kind > code.Float:
		return "const " + c.typeName(f) + "&"
	}
	return c.typeName(f)
}

func (c cpp) keyType(t *code.Table) string {
	var names []string
	for _, key := range t.Keys {
		names = append(names, c.typeName(key))
	}
	if len(names) == 1 {
		return names[0]
	}
	return "std::tuple<" + list(names...) + ">"
}

// key returns a table's key or, for some first keys, a function that says whether a key begins with those.
func (c cpp) key(b *body, t *code.Term) string {
	switch {
	case len(t.Args) == 1 && !t.IsPartialKey():
		return b.term(t.Args[0]).code
	case !t.IsPartialKey():
		return c.keyType(t.Table) + "(" + b.terms(t.Args) + ")"
	case t.Args == nil:
		return "[](const auto&) { return true; }"
	}
	key := b.local(b.taken, "key")
	var same []string
	for i, arg := range t.Args {
		same = append(same, binary(primary(fmt.Sprintf("std::get<%d>(%s)", i, key)), "==", b.exact(arg)).code)
	}
	return fmt.Sprintf("[&](const auto& %s) { return %s; }", key, strings.Join(same, " && "))
}

func (cpp) copy(b *body, f *code.Form, to expr, from *code.Term) {
	if f.Kind == code.Bytes {
		from = converted(from, f)
	}
	b.line("%s = %s;", to, b.term(from))
}

func (cpp) clear(b *body, f *code.Form, at expr) {
	switch {
	case f.Kind == code.List || f.Kind >= code.String && f.Kind <= code.Units:
		b.line("%s;", at.dot("clear()"))
	case f.Kind == code.Bool || f.Kind == code.Float || isPlainInteger(f):
		b.line("%s = %s;", at, b.term(&code.Term{Form: f}))
	default:
		b.line("%s = {};", at)
	}
}
