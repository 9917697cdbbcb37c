package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// atom is a node of a trace that has bits of its own, or is an integer that a native or a struct writes.
type atom struct {
	node          int // its index in the trace
	skip, own     int // where its own bits begin within it, and how many they are
	field         *types.Field
	shape, parent *types.Type // of its node, and of the node around it
	form          *types.Type // the integer struct, the prefix code or the padded buffer that it is written as, or nil
	value         types.Int
	site, setting uint64
	leaf          bool // the trace shows nothing inside it
	layerItem     bool // it is an item of the layer of a via
}

// atoms appends the atoms of the last message that the run may change.
func (b *builder) atoms(atoms []atom) []atom {
	return append(atoms, b.mutableAtoms(b.atomsOf(b.encoder.Trace(), b.Root, nil))...)
}

// atomsOf appends the atoms of a trace of some type.
// Of a layer's items it takes only the first, since they would outnumber the rest.
func (b *builder) atomsOf(trace *codec.Value, root *types.Type, atoms []atom) []atom {
	declared := make([]*types.Type, trace.Len())
	next := 0 // the first node that is not passed over
	walkTrace(trace.Root(), codec.Node{}, [2]uint64{}, func(n, parent codec.Node, site, setting uint64) {
		layerItem := parent.Field() == types.NativePart && parent.Type().Kind == types.List && n.Field().Role == types.Visible &&
			declared[parent.Index()] != nil
		if layerItem && n != parent.First() {
			next = n.Index() + 1 + n.Descendants()
		}
		if n.Index() < next {
			return
		}
		declared[n.Index()] = root
		if parent.Exists() {
			declared[n.Index()] = declaredType(n, parent, declared[parent.Index()])
		}
		a := atom{
			node: n.Index(), own: n.OwnWidth(), field: n.Field(), shape: n.Type(), parent: parent.Type(), value: n.Int(),
			form: formOf(declared[n.Index()]), site: site, setting: setting, leaf: n.Descendants() == 0, layerItem: layerItem,
		}
		if a.own <= 0 && (n.Width() == 0 || a.shape.Class() != types.IntClass) {
			return
		}
		if b.isEncoderFlag(&a) { // turning it on and turning it off are different tests
			a.site, a.setting = mix(site, a.value.Uint64()), mix(setting, a.value.Uint64())
		}
		for child := range n.Children() {
			if a.own > 0 && child.Offset() == n.Offset()+a.skip {
				a.skip += child.Width()
			}
		}
		atoms = append(atoms, a)
	})
	return atoms
}

// isEncoderFlag reports whether an atom is a bool that the encoder sets, and so no choice: a @write, or a list's "last" flag.
func (b *builder) isEncoderFlag(a *atom) bool {
	return a.shape.Kind == types.Bool && (a.field.Write != nil || b.hintFor(a.field).endsList)
}

// declaredType returns the type that the schema gives a node, or nil. That of a length or a layer is found in its parent's.
func declaredType(n, parent codec.Node, outer *types.Type) *types.Type {
	f := n.Field()
	switch {
	case f.Type != nil:
		return f.Type
	case f == types.TagPart && parent.Type().Kind == types.Union:
		return parent.Type().Elem
	case f != types.LengthPart && f != types.TerminatorPart && f != types.NativePart:
		return nil
	}
	earlier := 0
	for sibling := range parent.Children() {
		if sibling == n {
			break
		}
		if sibling.Field() == f && f == types.LengthPart {
			earlier++
		}
	}
	for t := range wrappers(outer) {
		kind := t.Length.Kind
		switch {
		case f == types.NativePart && t.Kind == types.Via:
			return t.Layer
		case f == types.TerminatorPart && kind == types.Until:
			return t.Length.Prefix
		case f != types.LengthPart || kind != types.Prefixed || t.Length.Prefix == nil:
		case earlier == 0:
			return t.Length.Prefix
		default:
			earlier--
		}
	}
	return nil
}

// walkTrace visits the nodes of a trace, each with its parent, its site and its setting.
// Outer is the sites of the two fields around n.
func walkTrace(n, parent codec.Node, outer [2]uint64, visit func(n, parent codec.Node, site, setting uint64)) {
	f := n.Field()
	site := mix(0, uint64(f.ID))
	if f.Name == "" || f.Role > types.Hidden {
		site = mix(outer[0], site)
	}
	typed := mix(site, uint64(n.Type().ID))
	visit(n, parent, typed, mix(mix(typed, outer[0]), outer[1]))
	for child := range n.Children() {
		walkTrace(child, n, [2]uint64{site, outer[0]}, visit)
	}
}

// The parts of built-in forms that are varints, and all those that are varints or gamma codes.
var (
	varintParts = []*types.Field{types.CountPart, types.ComponentLength, types.IndexPart}
	countParts  = slices.Concat(varintParts, []*types.Field{types.EditPart, types.OrderPart})
)

// integer returns the integer type that the atom is written as, or nil.
func (a *atom) integer() *types.Type {
	t := a.shape
	if t.Kind == types.Enum || t.Kind == types.Scaled {
		t = t.Elem.Shape
	}
	if t == nil || t.Class() != types.IntClass {
		return nil
	}
	return t
}

// bounds returns the range of an atom that is an integer.
func (a *atom) bounds() intRange {
	t := a.integer()
	if a.form != nil && a.form.Kind == types.Struct { // its shape may be that of one branch
		return intRange{a.form.Shape.Min, a.form.Shape.Max}
	}
	if t.Kind == types.Sizable || t.Kind == types.Bounded || t == types.UintType && !slices.Contains(countParts, a.field) {
		low, high := types.WidthRange(min(a.own, 64), t.Signed)
		return intRange{low, high}
	}
	return intRange{t.Min, t.Max}
}

func (a *atom) isVarint() bool {
	t := a.integer()
	return t != nil && a.own > 0 && a.own%8 == 0 && (t.Kind == types.Varint || slices.Contains(varintParts, a.field))
}

// isLength reports whether an atom gives a length, a count, a size or an offset.
func (b *builder) isLength(a *atom) bool {
	f := a.field
	return f.Role == types.Prefix || b.hintFor(f).isLength || slices.Contains(countParts, f) && a.parent.Kind != types.Quat ||
		f.Value.Uses(types.Len, types.Size, types.Bits, types.Offset) && !f.Value.Uses(types.Hash)
}

// members returns the enum or the union that the atom names a member of, or nil.
func (a *atom) members() *types.Type {
	value := a.field.Value
	switch {
	case a.shape.Kind == types.Enum:
		return a.shape
	case a.field == types.TagPart && a.parent.Kind == types.Union:
		return a.parent
	case value != nil && value.Op == types.Tag && len(value.X.Types) == 1:
		return value.X.Types[0]
	}
	return nil
}
