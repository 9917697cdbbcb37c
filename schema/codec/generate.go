package codec

import (
	"math"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/stablehash"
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
	ChooseText                       // all the Max bytes or characters at once: see [Generator.Text]
	ChooseForm                       // 1 to make an integer struct from its hidden fields, not its value; or to ignore an @echo
)

// Choice is one decision in making a value.
type Choice struct {
	Kind     ChoiceKind
	Field    *types.Field
	Type     *types.Type
	Min, Max types.Int
	Zero     types.Int // the answer that gives the type's zero value or, if there is a Model, the model's
	Model    Node      // the part of [Generator.Model] that is in this place, if there is one
	Depth    int       // of structs and unions
	Node     int       // the index of the node that is being made

	// These name the decision, and are the same on every machine and whatever the other decisions were.
	// Site is its place in the schema, Setting that with the two fields around it, and Place its whole path with list indexes.
	Site, Setting, Place uint64
}

// Generator makes values from a schema, for the fuzzer and for zero values. It is not safe for concurrent use.
type Generator struct {
	// Lenient takes an integer or a length outside a choice's Min and Max as it is, for a lenient [Encoder].
	Lenient bool
	// Text, if it is set, is asked once for each text in place of a ChooseUnit for each character. The pattern is
	// repeated to fill the length, so that it ends the text, unless whole says that it is the text.
	// A pattern that is not UTF-8 gives the bytes on the wire.
	Text func(Choice) (pattern []byte, whole bool)
	// Model, if it exists, is a value that the choices' Zero answers lead to.
	Model Node

	machine
	errorSink bitio.Writer // only its failure is used
	choose    func(Choice) types.Int
	location  location
	// tagged holds the unions whose tag a @write of an enclosing struct takes from the value, so that any member will do.
	tagged []*types.Type
}

// location is where a generator is in the value.
type location struct {
	place uint64
	sites [3]uint64 // of the field, and of the two around it
	model Node
}

// NewGenerator returns a generator with limits.
func (c *Codec) NewGenerator(limits Limits) *Generator {
	g := &Generator{}
	g.init(c, limits)
	g.at, g.rangeKind, g.buffer = &g.errorSink, bitio.Value, g.errorSink.Bytes
	return g
}

// Generate fills v with a value of type t, asking choose for each decision; a nil choose answers Zero to each.
// The value follows its own branches and lengths. Checks are not looked at, so encoding it may still fail.
// The context's tables are left as they were.
func (g *Generator) Generate(v *Value, t *types.Type, choose func(Choice) types.Int, ctx *Context) *bitio.Error {
	g.begin(v, ctx, 0)
	g.errorSink.Reset()
	g.choose = choose
	g.location = location{}
	g.ctx.DryRun = true
	g.field(types.RootField, t, 0, g.Model)
	return g.end()
}

// within returns the location of a field or, with an index, of a list's item.
func (s *location) within(f *types.Field, index int, model Node) location {
	site := stablehash.Mix(0, uint64(f.ID))
	if f.Name == "" {
		site = stablehash.Mix(s.sites[0], site)
	}
	place := stablehash.Mix(s.place, uint64(f.ID)<<32|uint64(index))
	return location{place, [3]uint64{site, s.sites[0], s.sites[1]}, model}
}

// choice describes a decision about node i. The salt tells apart several of one kind.
func (g *Generator) choice(kind ChoiceKind, i int32, t *types.Type, salt int) Choice {
	s, word := &g.location, uint64(salt)<<32|uint64(t.ID)<<8|uint64(kind)
	site := stablehash.Mix(s.sites[0], word)
	setting := stablehash.Mix(stablehash.Mix(site, s.sites[1]), s.sites[2])
	return Choice{
		Kind: kind, Field: Node{g.out, i}.Field(), Type: t, Model: s.model, Depth: g.depth, Node: int(i),
		Site: site, Setting: setting, Place: stablehash.Mix(s.place, word),
	}
}

// ask has a choice answered, from low to high. The answer like gives the model, and is zero if there is none.
func (g *Generator) ask(c Choice, low, high, like types.Int) types.Int {
	c.Min = low
	c.Max = high
	c.Zero = like.Clamp(low, high)
	unbounded := g.Lenient && (c.Kind == ChooseLength || c.Kind == ChooseNumber && c.Type.Class() == types.IntClass)
	switch {
	case g.choose == nil || low == high && !unbounded:
		return c.Zero
	case unbounded:
		return g.choose(c)
	}
	return g.choose(c).Clamp(low, high)
}

// below asks for a number from 0 to n-1.
func (g *Generator) below(c Choice, n, like int) int {
	high := types.Signed(int64(n - 1))
	return int(g.ask(c, types.Int{}, high, types.Signed(int64(like))).Clamp(types.Int{}, high).Int64())
}

// whether asks for a yes or a no.
func (g *Generator) whether(kind ChoiceKind, i int32, t *types.Type, salt int, like bool) bool {
	return g.below(g.choice(kind, i, t, salt), 2, int(types.Truth(like).Int64())) == 1
}

// tolerate passes over the failure of an expression, and reports whether there was none.
func (g *Generator) tolerate() bool {
	err := g.errorSink.Failure()
	if err != nil && err.Kind != bitio.Limit {
		_ = g.errorSink.Recover()
	}
	return err == nil
}

func (g *Generator) field(f *types.Field, t *types.Type, index int, model Node) int32 {
	i := g.add(f, 0)
	outer := g.location
	g.location = outer.within(f, index, model)
	g.out.set(i, types.NullType, 0)
	g.fill(t, i, ChooseNumber)
	g.out.seal(i)
	g.location = outer
	return i
}

// fill makes a value of type t. An integer is asked for as a choice of the given kind.
func (g *Generator) fill(t *types.Type, i int32, kind ChoiceKind) {
	if g.failed() {
		return
	}
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool, types.Integer, types.Varint, types.Sizable, types.Bounded, types.Enum:
		g.integral(t, i, kind)
	case types.Float, types.Quantized, types.Scaled:
		g.number(t, i)
	case types.Quat:
		g.quaternion(t, i)
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Pad, types.Padded:
		g.textual(t, i)
	case types.List:
		g.listOf(t, i)
	case types.Struct:
		g.structure(t, i, kind)
	case types.Union:
		g.union(t, i)
	case types.Optional:
		if g.whether(ChoosePresence, i, t, 0, g.location.model.Exists() && !g.location.model.Null()) {
			g.fill(t.Elem, i, kind)
		}
	case types.Call:
		outer := g.pushArguments(t)
		g.tolerate()
		g.fill(t.Elem, i, kind)
		g.popArguments(t, outer)
	case types.Entity:
		g.entity(t, i)
	case types.Variant, types.Variants:
		g.variant(t, i)
	case types.Sized, types.Terminated, types.Compressed, types.Native, types.Delta, types.Peek, types.Via:
		g.fill(t.Elem, i, kind)
	case types.Coded:
		g.symbol(t, i, kind)
	case types.Null, types.Invalid, types.Opaque, types.JSON:
	}
}

// integral makes an integer, a bool or an enum.
func (g *Generator) integral(t *types.Type, i int32, kind ChoiceKind) {
	low, high, like := t.Min, t.Max, g.location.model.Int()
	switch t.Kind {
	case types.Bool:
		g.out.set(i, t, types.Truth(g.whether(ChooseNumber, i, t, 0, g.location.model.Bool())).Uint64())
		return
	case types.Enum:
		if g.location.model.Exists() && t.Member(like) < 0 || len(t.Members) == 0 {
			g.out.setInt(i, t, like)
		} else {
			g.out.setInt(i, t, t.Members[g.memberOf(t, i, g.location.model)].Value)
		}
		return
	case types.Sizable, types.Bounded:
		_, low, high = g.dynamicRange(t)
		g.tolerate()
	}
	g.out.setInt(i, t, g.ask(g.choice(kind, i, t, 0), low, high, like))
}

// fixedRange is integral for a shape outside its struct, where a range that depends on that struct's fields is not known.
func (g *Generator) fixedRange(shape *types.Type, i int32, kind ChoiceKind) {
	if shape.Kind == types.Enum {
		g.integral(shape, i, kind)
		return
	}
	g.out.setInt(i, shape, g.ask(g.choice(kind, i, shape, 0), shape.Min, shape.Max, g.location.model.Int()))
}

// symbol makes a symbol of a prefix code. One that is never sent gives way to the next that is.
func (g *Generator) symbol(t *types.Type, i int32, kind ChoiceKind) {
	g.fill(t.Elem, i, kind)
	n := Node{g.out, i}.Int()
	for n.Within(t.Elem.Min, t.Elem.Max) && t.Codes[n.Int64()] == "" && g.spend(1) {
		n = types.Signed((n.Int64() + 1) % int64(len(t.Codes)))
	}
	g.out.setInt(i, t.Elem, n)
}

// memberOf chooses a member of an enum or a union. The model may be one of those, or a tag.
func (g *Generator) memberOf(t *types.Type, i int32, model Node) int {
	like := 0
	if model.Exists() {
		like = t.Member(model.Int())
	}
	if like < 0 && t.Default != nil {
		like = t.Default.Slot
	}
	return g.below(g.choice(ChooseMember, i, t, 0), len(t.Members), like)
}

func (g *Generator) number(t *types.Type, i int32) {
	model := g.location.model
	switch t.Kind {
	case types.Float:
		_, most := types.WidthRange(t.Width, false)
		bits := g.ask(g.choice(ChooseFloat, i, t, 0), types.Int{}, most, types.Unsigned(model.FloatBits()))
		g.out.set(i, t, bits.Uint64())
	case types.Quantized:
		q := t.Quantizer
		like := types.Unsigned(uint64(q.Code(float32(model.Float()))))
		code := g.ask(g.choice(ChooseNumber, i, t, 0), types.Int{}, types.Unsigned(uint64(q.Steps)), like)
		g.out.set(i, t, uint64(math.Float32bits(q.Value(uint32(code.Uint64())))))
	default:
		like, _ := wire.Unscale(t, model.Float())
		raw := g.ask(g.choice(ChooseNumber, i, t, 0), t.Elem.Shape.Min, t.Elem.Shape.Max, like)
		g.out.set(i, t, math.Float64bits(wire.Scale(t, raw)))
	}
}

func (g *Generator) quaternion(t *types.Type, i int32) {
	const unit = 1 << 20
	var q [4]float64
	for axis, f := range t.Elem.Fields {
		like := types.Signed(int64(unit * g.location.model.Child(f.Name).Float()))
		q[axis] = g.ask(g.choice(ChooseNumber, i, t, axis), types.Signed(-unit), types.Signed(unit), like).Float64()
	}
	largest, codes := bitio.PackQuaternion(q, t.Width)
	q, _ = bitio.UnpackQuaternion(largest, codes, t.Width)
	g.addQuaternion(t, i, 0, largest, q)
}

// variant makes null, or a small number in the place of what only the game could make.
func (g *Generator) variant(t *types.Type, i int32) {
	n := g.below(g.choice(ChooseLength, i, t, 0), 4, min(g.location.model.Len(), 1))
	if n > 0 && t.Kind == types.Variant {
		g.out.setText(i, t, []byte(strconv.Itoa(n)))
	} else if n > 0 {
		g.out.setText(i, t, []byte("["+strconv.Itoa(n)+"]"))
	}
}

// length decides how many units a value has, each of at least some bits. More than a message could hold is a failure.
func (g *Generator) length(t *types.Type, i int32, like int, unit int64) int {
	most := types.Signed(int64(g.limits.Values))
	low, high := types.Int{}, most
	var n types.Int
	var counted bool
	switch {
	case t.Kind == types.Pad:
		return like
	case t.Kind == types.CString:
	case t.Kind == types.Padded:
		size, _ := g.integer(t.Length.Count)
		g.tolerate()
		high = size.Clamp(low, high)
	case t.Length.Kind == types.UntilLast:
		low = types.Signed(1)
	case t.Length.Kind == types.Prefixed:
		low, high = t.Length.Prefix.Shape.Min.Clamp(low, high), t.Length.Prefix.Shape.Max.Clamp(low, high)
	case t.Length.Kind == types.Counted:
		n, counted = g.integer(t.Length.Count)
		counted = g.tolerate() && counted
	}
	if !counted {
		n = g.ask(g.choice(ChooseLength, i, t, 0), low, high, types.Signed(int64(like)))
	}
	count := n.Clamp(types.Int{}, most).Int64()
	if n.Compare(most) > 0 || count*min(unit, 1<<32) > 8*int64(g.limits.Size) {
		g.failSize()
		return 0
	}
	return int(count)
}

func (g *Generator) listOf(t *types.Type, i int32) {
	f, model, outer := t.Fields[0], g.location.model, g.list
	count := g.length(t, i, model.Len(), f.Type.MinBits)
	item := model.First()
	g.list = listPlace{inside: true, mark: t.Length.Last, depth: g.depth}
	for ; g.list.index < count && !g.failed(); g.list.index++ {
		g.list.last = g.list.index == count-1
		g.list.previous = Node{g.out, g.field(f, f.Type, g.list.index, item)}
		item = model.After(item)
		if t.Length.Kind == types.UntilLast && g.list.previous.Child(t.Length.Last).Bool() {
			count = 0 // a mark that is computed can come early
		}
	}
	g.out.set(i, t, uint64(g.list.index))
	g.list = outer
}

func (g *Generator) union(t *types.Type, i int32) {
	var f *types.Field
	var tag types.Int
	given := false
	if t.Elem == nil && !slices.Contains(g.tagged, t) {
		tag, given = g.integer(t.Args[0])
		given = g.tolerate() && given
	}
	if given {
		f = memberFor(t, tag)
	}
	if f == nil {
		f = t.Fields[g.memberOf(t, i, g.location.model)]
	}
	g.out.set(i, t, t.Members[f.Slot].Value.Uint64())
	if g.descend() && f == t.Default {
		g.defaultMember(t, tag, given)
	} else if !g.failed() {
		g.field(f, f.Type, 0, g.location.model.Child(f.Name))
	}
	g.depth--
}

// defaultMember makes a union's default member, with a tag of its own unless one is given.
func (g *Generator) defaultMember(t *types.Type, tag types.Int, given bool) {
	f, model := t.Default, g.location.model.Child(t.Default.Name)
	i := g.add(f, 0)
	g.out.set(i, f.Type, 0)
	tagField, value := f.Type.Fields[defaultTag], f.Type.Fields[defaultValue]
	chosen := g.field(tagField, tagField.Type, 0, model.Child(tagField.Name))
	if !given {
		tag = Node{g.out, chosen}.Int()
	}
	if memberFor(t, tag) != f {
		tag = t.Members[f.Slot].Value
	}
	g.out.setInt(chosen, tagField.Type.Shape, tag)
	g.field(value, value.Type, 0, model.Child(value.Name))
	g.out.seal(i)
}

func (g *Generator) entity(t *types.Type, i int32) {
	form := entityFormOf(t)
	model := g.location.model
	g.out.set(i, t.Elem, 0)
	for _, f := range [...]*types.Field{form.static, form.id} {
		g.field(f, f.Type, 0, model.Child(f.Name))
	}
	components := g.add(form.components, 0)
	model = model.Child(form.components.Name)
	g.out.set(components, form.components.Type, 0)
	if g.descend() {
		for _, f := range form.components.Type.Fields {
			like := model.Child(f.Name)
			if g.whether(ChoosePresence, components, f.Type, f.ID, like.Exists()) {
				g.field(f, f.Type, 0, like)
			}
		}
	}
	g.depth--
	g.out.seal(components)
}
