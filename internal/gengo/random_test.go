package gengo_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// author writes random schemas that use everything which can be generated.
type author struct {
	*rand.Rand
	text   strings.Builder
	types  []string // that any field may have
	fields int
	// In the current struct, the fields that an expression may read.
	numbers, flags []string
}

func (a *author) pick(options ...string) string { return options[a.IntN(len(options))] }

func (a *author) name() string {
	a.fields++
	return fmt.Sprint("x", a.fields)
}

func (a *author) integer() string {
	switch low := a.IntN(200) - 100; a.IntN(6) {
	case 0:
		return fmt.Sprint("u", 1+a.IntN(64))
	case 1:
		return fmt.Sprint("i", 2+a.IntN(63))
	case 2, 3:
		return fmt.Sprintf("int(%d, %d)", low, low+a.IntN(1<<a.IntN(12)))
	}
	return a.pick("u8", "u16be", "i24le", "i16be", "u64le", "varint", "svarint", "int(18446744073709551000, 18446744073709551600)", "int(-9223372036854775808, 5)")
}

func (a *author) number() string {
	return a.pick(a.integer(), a.integer(), "f16", "f32", "f64", "f32be", "float(-3, 5, 0.01)", "float(0, 1, 0.3)",
		"scaled<u10>(0.1, -20)", "scaled<i7>(-0.25)", "scaled<svarint>(0.5)", "scaled<int(3, 90)>(1.0 / 3, 1)")
}

func (a *author) length() string {
	if len(a.numbers) > 0 && a.IntN(5) == 0 {
		return a.pick(a.numbers...) + a.pick(" & 3", " % 4", " / 8 + 1")
	}
	return a.pick("u8", "u3", "varint", "int(1, 6)", "i4", "2", "0", "Size")
}

func (a *author) typ(depth int) string {
	switch choice := a.IntN(20); {
	case choice < 6 || depth > 2:
		return a.number()
	case choice < 8:
		return "bool"
	case choice < 12:
		return a.pick(a.types...)
	case choice < 14:
		return a.pick("bytes("+a.length()+")", "string("+a.length()+")", "bitstring("+a.length()+")", "cstring", "string(u3, utf16)", "string(u4, latin1)", "quat(7)", "quat(24)")
	case choice < 17:
		return "[" + a.length() + "]" + a.typ(depth+1)
	case choice < 18:
		return "optional<" + a.pick(a.number(), "bool", "[u2]"+a.typ(depth+1), a.pick(a.types...)) + ">"
	}
	return fmt.Sprintf(a.pick("sized<%s>(varint)", "sized_bits<%s>(u16)", "sized<%s>(u16be)"), a.typ(depth+1))
}

func (a *author) intExpr(depth int) string {
	if depth > 1 || a.IntN(3) == 0 {
		return a.pick(slices.Concat(a.numbers, a.numbers, []string{fmt.Sprint(1 + a.IntN(9))})...)
	}
	x, y := a.intExpr(depth+1), a.intExpr(depth+1)
	switch a.IntN(8) {
	case 0:
		return a.pick("min", "max") + "(" + x + ", " + y + ")"
	case 1:
		return a.pick("-", "^", "u3", "i4") + "(" + x + ")"
	case 2:
		return "(" + x + a.pick(" << ", " >> ") + "(" + y + " & 3))"
	}
	return "(" + x + a.pick(" + ", " - ", " * ", " & ", " | ", " ^ ", " &^ ") + y + ")"
}

func (a *author) condition() string {
	comparison := a.intExpr(1) + a.pick(" < ", " == ", " != ", " >= ") + a.intExpr(1)
	if len(a.flags) == 0 {
		return comparison
	}
	flag := a.pick(a.flags...)
	return a.pick(comparison, flag, flag, "!"+flag, flag+" && "+comparison, comparison+" || "+flag)
}

// statement returns one, and lets later expressions read its field.
func (a *author) statement(depth int) string {
	x, y := a.name(), a.name()
	switch choice := a.IntN(40); {
	case choice < 5:
		a.numbers = append(a.numbers, x)
		return x + " " + a.pick("u2", "u4", "i3", "int(-2, 9)", "int(1, 3) @clamp")
	case choice < 8:
		a.flags = append(a.flags, x)
		return x + " bool"
	case choice < 12 && depth < 2:
		return "if " + a.condition() + " {\n" + a.block(depth+1) + a.pick("}", "} else {\n"+a.block(depth+1)+"}")
	case choice < 14 && depth < 2:
		return fmt.Sprintf("%s Size\nswitch %[1]s {\ncase none, two:\n%s u5\n%scase one:\n%[2]s f32\n%[4]s\n}", x, y, a.block(depth+1), a.pick("", "default:\n"+a.block(depth+1)))
	case choice < 16:
		return x + " " + a.pick("", "[u2]", "[2]") + a.number() + " @clamp"
	case choice < 18:
		return x + fmt.Sprintf(a.pick(" i32 = %s", " int(-9, 40) = %s @clamp"), a.intExpr(0))
	case choice < 28:
		return x + " " + a.typ(0)
	}
	return strings.NewReplacer("X", x, "Y", y, "EXPR", a.intExpr(0), "COND", a.condition(), "TYPE", a.typ(1)).Replace(a.pick(
		"X u16 = 0x4B50", "X bool = COND", `X bytes(2) = "%d"`, "X f32 = 0.1", "_ u3", "_ u4 = 9", "_X u2", "_ bytes(2)", "align", "pad(2)", "X u8 @local",
		"let X = EXPR", "let _X = COND\nif _X { Y u3 }", "check COND || EXPR != 0",
		"X u4\nlet Y = EXPR / X", "X scaled<u4>(0.5)\nif X * 2.5 > 6 { Y u2 }",
		"_X u8 = len(Y)\nY [_X]TYPE", "X varint = len(Y) + 2\nY string(X - 2)", "X u16 = size(Y)\nY sized<TYPE>(X)", "X u16 = bits(Y)\nY TYPE",
		"_X bool = present(Y)\nif _X { Y u7 }", "X optional<u3>\nY uint(X ?? 5)", "X u3\nY sint(X + 2)", "X i4\nY int(X, 9)",
		"X u32 = crc32(Y)\nY bytes(u2)", "X u32 = crc32c(u16be(7), \"a\", Y)\nY u24", "X Header\nif X.big { Y [X.count]u2 }",
		"X u2 = tag(Y)\nY Given(X)", "X u2\nY Counted(X)", "X Choice\nif present(X.number) { Y u1 }", "X Text\nif X == \"\" { Y u1 }",
		"X variant", "X variants", "X Tree", "X u8\nY u16 = offset(X)",
	))
}

// block returns statements whose fields go out of sight after them.
func (a *author) block(depth int) (text string) {
	numbers, flags := a.numbers, a.flags
	for range 1 + a.IntN(7-3*depth) {
		text += a.statement(depth) + "\n"
	}
	a.numbers, a.flags = slices.Clip(numbers), slices.Clip(flags)
	return text
}

const prelude = `
enum Size u2 { none, one, two }
enum Sparse i5 { low = -9, high = 12, top }
enum Open varint @open { first = 3 }
struct Header { big bool; count int(0, 4) }
struct Counted(n) { items [n]u3 }
struct Text = text { _n u8 = len(text) + 1; text string(_n - 1) }
struct Tree { value u3; children [u1]Tree }
union Choice u3 { number u9; nothing = 4; header Header }
union Given(id) { number i6; nothing; text Text }
`

// structs is the number of S types in a schema. Each has a U type that sends it as a delta.
const structs = 4

// randomSchema returns a schema with the types S0…, U0…, Rest, Packets and the components A to D.
func randomSchema(seed uint64) string {
	a := &author{Rand: rand.New(rand.NewPCG(seed, 0)), types: []string{"Size", "Sparse", "Open", "Choice", "Text"}}
	fmt.Fprint(&a.text, a.pick("", "", "bits msb\n"), prelude)
	for i := range structs {
		key := a.pick("", "id u3 @key\n", "id string(u2) @key\n")
		fmt.Fprintf(&a.text, "struct S%d {\n%s%s}\n", i, key, a.block(0))
		value := fmt.Sprint(a.pick("S", "[u3]S"), i)
		fmt.Fprintf(&a.text, "table Sent%d [u2]%s\n", i, value)
		fmt.Fprintf(&a.text, "struct U%d { seq u2; base optional<u2>; value delta<%s> from Sent%[1]d[base]; store Sent%[1]d[seq] = value }\n", i, value)
		a.types = append(a.types, fmt.Sprint("S", i))
	}
	fmt.Fprintf(&a.text, "struct Rest {\n%s%s\n}\n", a.block(1), a.pick("align\nif more { last u9 }", "last [...]u5", "last [... - 1]S0; end u8", "last bytes(...)", "last sized_bits<[...]u3>(u8)"))
	fmt.Fprintf(&a.text, "component A {\n%s}\ncomponent B = 200 @bytespan(2) { x u11 }\ncomponent C %s\ncomponent D variant\n", a.block(1), a.typ(1))
	fmt.Fprint(&a.text, "struct Packets { flag bool; numbered entity(ids); named [u2]entity(names) }\n")
	return a.text.String()
}
