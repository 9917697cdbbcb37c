package codec

import (
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// ChoiceKind says what a [Choice] decides.
type ChoiceKind uint8

// The kinds of choice.
const (
	ChooseNumber   ChoiceKind = iota // an integer, a bool, or the raw integer of a quantized or scaled number
	ChooseFloat                      // the bits of a float of Type.Width
	ChooseMember                     // the index of a member of an enum or a union
	ChoosePresence                   // 1 if an optional, an optional tail or a component is there
	ChooseLength                     // a length, or a derived field that later ones may take their length from
	ChooseUnit                       // a byte, or a character of text
)

// Choice is one decision in making a value.
type Choice struct {
	Kind     ChoiceKind
	Field    *types.Field
	Type     *types.Type
	Min, Max types.Int
	Zero     types.Int // the answer that gives the type's zero value
	Depth    int       // of structs and unions
	Nodes    int       // made so far
}

// Generator makes values from a schema. It is not safe for concurrent use.
type Generator struct {
	machine
	faults bitio.Writer // only its failure is used
	choose func(Choice) types.Int
}

// NewGenerator returns a generator with limits.
func (c *Codec) NewGenerator(limits Limits) *Generator {
	g := &Generator{}
	g.init(c, limits)
	g.at, g.rangeKind, g.buffer = &g.faults, bitio.Value, g.faults.Bytes
	return g
}

// Generate fills v with a value of type t, asking choose for each decision; a nil choose gives the zero value.
// The value follows its own branches and lengths. Checks are not looked at, so encoding it may still fail.
func (g *Generator) Generate(v *Value, t *types.Type, choose func(Choice) types.Int, ctx *Context) *bitio.Error {
	g.begin(v, ctx, 0)
	g.faults.Reset()
	g.choose = choose
	g.field(types.RootField, t)
	return g.end()
}

func (g *Generator) ask(kind ChoiceKind, i int32, t *types.Type, low, high, zero types.Int) types.Int {
	if zero = zero.Clamp(low, high); g.choose == nil || low == high {
		return zero
	}
	return g.choose(Choice{kind, Node{g.out, i}.Field(), t, low, high, zero, g.depth, len(g.out.nodes)}).Clamp(low, high)
}

// below asks for a number from 0 to n-1.
func (g *Generator) below(kind ChoiceKind, i int32, t *types.Type, n int) int {
	return int(g.ask(kind, i, t, types.Int{}, types.Signed(int64(n-1)), types.Int{}).Int64())
}

// tolerate passes over the failure of an expression, and reports whether there was none.
func (g *Generator) tolerate() bool {
	err := g.faults.Failure()
	if err != nil && err.Kind != bitio.Limit {
		g.faults.Recover()
	}
	return err == nil
}

func (g *Generator) field(f *types.Field, t *types.Type) int32 {
	i := g.add(f, 0)
	g.out.set(i, types.NullType, 0)
	g.fill(t, i, ChooseNumber)
	g.out.seal(i)
	return i
}

// fill makes a value of type t. An integer is asked for as a choice of the given kind.
func (g *Generator) fill(t *types.Type, i int32, kind ChoiceKind) {
	if g.failed() {
		return
	}
	switch t.Kind {
	case types.Bool:
		g.out.set(i, t, uint64(g.below(ChooseNumber, i, t, 2)))
	case types.Integer, types.Varint:
		g.out.setInt(i, t, g.ask(kind, i, t, t.Min, t.Max, types.Int{}))
	case types.Sizable, types.Bounded:
		_, low, high := g.dynamicRange(t)
		g.tolerate()
		g.out.setInt(i, t, g.ask(kind, i, t, low, high, types.Int{}))
	case types.Enum:
		g.out.setInt(i, t, t.Members[g.below(ChooseMember, i, t, len(t.Members))].Value)
	case types.Float, types.Quantized, types.Scaled:
		g.number(t, i)
	case types.Quat:
		g.quaternion(t, i)
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Pad:
		g.textual(t, i)
	case types.List:
		g.listOf(t, i)
	case types.Struct:
		g.structure(t, i)
	case types.Union:
		g.union(t, i)
	case types.Optional:
		if g.below(ChoosePresence, i, t, 2) == 1 {
			g.fill(t.Elem, i, kind)
		}
	case types.Call:
		outer := g.pass(t)
		g.tolerate()
		g.fill(t.Elem, i, kind)
		g.unpass(t, outer)
	case types.Entity:
		g.entity(t, i)
	case types.Variant, types.Variants:
		if n := g.below(ChooseLength, i, t, 4); n > 0 && t.Kind == types.Variant {
			g.out.setText(i, t, []byte(strconv.Itoa(n)))
		} else if n > 0 {
			g.out.setText(i, t, []byte("["+strconv.Itoa(n)+"]"))
		}
	case types.Null:
	default:
		g.fill(t.Elem, i, kind)
	}
}

func (g *Generator) number(t *types.Type, i int32) {
	switch t.Kind {
	case types.Float:
		_, most := types.WidthRange(t.Width, false)
		g.out.set(i, t, g.ask(ChooseFloat, i, t, types.Int{}, most, types.Int{}).Uint64())
	case types.Quantized:
		q := t.Quantizer
		code := g.ask(ChooseNumber, i, t, types.Int{}, types.Unsigned(uint64(q.Steps)), types.Unsigned(uint64(q.Code(0))))
		g.out.set(i, t, uint64(math.Float32bits(q.Value(uint32(code.Uint64())))))
	default:
		zero, _ := unscale(t, 0)
		g.out.set(i, t, math.Float64bits(scale(t, g.ask(ChooseNumber, i, t, t.Elem.Shape.Min, t.Elem.Shape.Max, zero))))
	}
}

func (g *Generator) quaternion(t *types.Type, i int32) {
	var q [4]float64
	for axis := range q {
		q[axis] = g.ask(ChooseNumber, i, t, types.Signed(-1000), types.Signed(1000), types.Int{}).Float64()
	}
	largest, codes := bitio.PackQuaternion(q, t.Width)
	q, _ = bitio.UnpackQuaternion(largest, codes, t.Width)
	g.addQuaternion(t, i, 0, largest, q)
}

// length decides how many units a value has.
func (g *Generator) length(t *types.Type, i int32) int {
	low, high := types.Int{}, types.Signed(int64(g.limits.Values))
	switch {
	case t.Kind == types.Pad:
		return 0
	case t.Kind == types.CString:
	case t.Length.Kind == types.Prefixed:
		low, high = t.Length.Prefix.Shape.Min.Clamp(low, high), t.Length.Prefix.Shape.Max.Clamp(low, high)
	case t.Length.Kind == types.Counted:
		if n, ok := g.integer(t.Length.Count); g.tolerate() && ok {
			return int(n.Clamp(low, high).Int64())
		}
	}
	return int(g.ask(ChooseLength, i, t, low, high, low).Int64())
}

func (g *Generator) textual(t *types.Type, i int32) {
	count, out := g.length(t, i), g.out
	start := len(out.arena)
	if !g.spend(count / 4) {
		return
	}
	for left := count; left > 0; {
		units := 1
		switch t.Kind {
		case types.Bytes:
			out.arena = append(out.arena, byte(g.below(ChooseUnit, i, t, 256)))
		case types.Bitstring:
			units = min(left, 8)
			b := byte(g.below(ChooseUnit, i, t, 1<<units))
			if t.Order == bitio.MSBFirst {
				b <<= 8 - units
			}
			out.arena = append(out.arena, b)
		default:
			var r rune
			r, units = g.character(t, i, left)
			out.arena = utf8.AppendRune(out.arena, r)
		}
		left -= units
	}
	if out.setArena(i, t, start); t.Kind == types.Bitstring {
		out.set(i, t, uint64(start)<<32|uint64(count))
	}
}

// character chooses a character that takes at most left code units.
func (g *Generator) character(t *types.Type, i int32, left int) (r rune, units int) {
	low, high := types.Truth(t.Kind == types.CString), types.Signed(utf8.MaxRune)
	if t.Encoding == types.Latin1 {
		high = types.Signed(0xff)
	}
	r, units = rune(g.ask(ChooseUnit, i, t, low, high, low).Int64()), 1
	if t.Encoding == types.UTF8 {
		units = utf8.RuneLen(r)
	} else if r > 0xffff {
		units = 2
	}
	if !utf8.ValidRune(r) || units > left {
		return 'x', 1
	}
	return r, units
}

func (g *Generator) listOf(t *types.Type, i int32) {
	f, count, outer := t.Fields[0], g.length(t, i), g.list
	for g.list = (listPlace{inside: true}); g.list.index < count && !g.failed(); g.list.index++ {
		g.list.previous = Node{g.out, g.field(f, f.Type)}
	}
	g.out.set(i, t, uint64(g.list.index))
	g.list = outer
}

func (g *Generator) union(t *types.Type, i int32) {
	member := -1
	if t.Elem == nil {
		if tag, ok := g.integer(t.Args[0]); g.tolerate() && ok {
			member = t.Member(tag)
		}
	}
	if member < 0 {
		member = g.below(ChooseMember, i, t, len(t.Members))
	}
	if g.out.set(i, t, t.Members[member].Value.Uint64()); g.descend() {
		g.field(t.Fields[member], t.Fields[member].Type)
	}
	g.depth--
}

func (g *Generator) entity(t *types.Type, i int32) {
	form := formOf(t)
	g.out.set(i, t.Elem, 0)
	g.field(form.static, form.static.Type)
	g.field(form.id, form.id.Type)
	components := g.add(form.components, 0)
	if g.out.set(components, form.components.Type, 0); g.descend() {
		for _, f := range form.components.Type.Fields {
			if g.below(ChoosePresence, components, f.Type, 2) == 1 {
				g.field(f, f.Type)
			}
		}
	}
	g.depth--
	g.out.seal(components)
}

func (g *Generator) structure(t *types.Type, i int32) {
	if t.Inline < 0 {
		g.out.set(i, t, 0)
	} else {
		g.out.set(i, types.NullType, emptyValue(t))
	}
	if g.descend() {
		outer := g.enter(t)
		g.statements(t, i, t.Body)
		g.leave(t, outer)
	}
	g.depth--
}

func (g *Generator) statements(t *types.Type, i int32, body []*types.Stmt) {
	for _, stmt := range body {
		switch f := stmt.Field; {
		case g.failed() || !g.spend(1):
			return
		case stmt.Kind == types.MoreStmt:
			g.statements(t, i, stmt.Arms[1-g.below(ChoosePresence, i, t, 2)].Body)
		case stmt.Arms != nil:
			taken := g.arm(stmt)
			g.tolerate()
			g.statements(t, i, taken)
		case stmt.Kind == types.FieldStmt && f.Slot >= 0 && !f.Local:
			g.member(t, i, stmt)
		}
	}
}

func (g *Generator) member(t *types.Type, i int32, stmt *types.Stmt) {
	f := stmt.Field
	if f.Slot != t.Inline {
		i = g.add(f, 0)
	}
	g.out.set(i, types.NullType, 0)
	var value Node
	mark := g.temp.mark()
	if f.Value != nil && !stmt.Ahead && !f.Value.Uses(types.Hash) {
		value = g.operand(f.Value)
	}
	switch g.tolerate(); {
	case value.Exists() && value.Type().Class() == types.IntClass && f.Type.Shape != nil && f.Type.Shape.Class() == types.IntClass:
		g.out.setInt(i, f.Type.Shape, value.Int())
	case value.Exists():
		g.copyInto(i, value)
	case f.Let:
	case f.Value != nil && f.Value.Uses(types.Len, types.Size, types.Bits):
		g.fill(f.Type, i, ChooseLength)
	default:
		g.fill(f.Type, i, ChooseNumber)
	}
	g.temp.cut(mark)
	if g.out.seal(i); f.Slot == t.Inline || !g.omit(f, i) {
		g.bind(t, f, i, math.MaxInt32, 0)
	}
}
