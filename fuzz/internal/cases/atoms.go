package cases

import (
	"iter"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// atom is a node of a trace that has bits of its own, or is an integer that a native or a struct writes.
type atom struct {
	node          int
	skip, own     int // where its own bits begin within it, and how many they are
	field         *types.Field
	shape, parent *types.Type
	form          *types.Type // the integer struct, the prefix code or the padded buffer that it is written as, if it is
	value         types.Int
	site, setting uint64
	leaf          bool // the trace shows nothing inside it
	layerItem     bool
}

// atoms appends those of the last message that the run may change.
func (b *builder) atoms(atoms []atom) []atom {
	return append(atoms, b.openAtoms(b.atomsOf(b.encoder.Trace(), b.Root, nil))...)
}

// atomsOf appends those of a trace of some type.
// Of a layer's items it takes only the first, since they would outnumber the rest.
func (b *builder) atomsOf(trace *codec.Value, root *types.Type, atoms []atom) []atom {
	declared := make([]*types.Type, trace.Len())
	next := 0
	walk(trace.Root(), codec.Node{}, [2]uint64{}, func(n, parent codec.Node, site, setting uint64) {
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
		if b.isSwitch(&a) { // turning it on and turning it off are different tests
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

// isSwitch reports whether an atom is a bool that the encoder sets, and so no choice: a @write, or the last mark of a list.
func (b *builder) isSwitch(a *atom) bool {
	return a.shape.Kind == types.Bool && (a.field.Write != nil || b.hintFor(a.field).last)
}

// wrappers yields t and the types inside it that have the same node, the outer ones first.
func wrappers(t *types.Type) iter.Seq[*types.Type] {
	const deepest = 16
	return func(yield func(*types.Type) bool) {
		for depth := 0; t != nil && depth < deepest && yield(t) && t.Kind != types.Union; depth++ {
			inner := t.Elem
			if t.Kind == types.Struct && t.Inline >= 0 {
				inner = nil
				f := t.Field(t.Slots[t.Inline])
				if f != nil && !f.Let {
					inner = f.Type
				}
			}
			t = inner
		}
	}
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

func formOf(declared *types.Type) *types.Type {
	for t := range wrappers(declared) {
		if wire.IsWrittenInteger(t) || t.Kind == types.Coded || t.Kind == types.Padded {
			return t
		}
	}
	return nil
}
