package stats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// branch is a path, with all that lies under it. Places of different types share a branch if they share a path.
type branch struct {
	name      string // "[]" for a list's items
	count     int64
	own, all  int64 // bits
	recursive bool  // it also counts the deeper values of a recursive type
	children  []*branch
	byName    map[string]*branch
}

// child returns the branch of a step, which it adds if it is new. The empty step stays at b.
func (b *branch) child(name string) *branch {
	if name == "" {
		return b
	}
	if b.byName == nil {
		b.byName = map[string]*branch{}
	}
	if b.byName[name] == nil {
		b.byName[name] = &branch{name: name}
		b.children = append(b.children, b.byName[name])
	}
	return b.byName[name]
}

// step returns the last step of a place's path. Where a branch of the schema picks the struct, it is named too.
func (p *place) step() string {
	name := p.field.Name
	switch {
	case p.parent.parent == nil && wire.IsContainer(p.shape.Kind):
		return ""
	case p.parent.parent == nil:
		return "(value)"
	case name == "_":
		return "(reserved)"
	case p.field.Role > types.Hidden:
		return "(" + name + ")"
	case name == "":
		return "[]"
	case p.field.Type.Shape == nil && p.shape.Kind == types.Struct && p.shape.Declaration != "":
		return name + "(" + p.shape.Declaration[strings.LastIndex(p.shape.Declaration, ".")+1:] + ")"
	}
	return name
}

func (p *place) steps() []string {
	if p.parent == nil {
		return nil
	}
	step := p.step()
	if step != "" {
		return append(p.parent.steps(), step)
	}
	return p.parent.steps()
}

func pathOf(steps []string) string { return strings.ReplaceAll(strings.Join(steps, "."), ".[]", "[]") }

// packed returns the places of the nodes that are [codec.Node.Packed].
func (t *tally) packed() map[*place]bool {
	packed := map[*place]bool{}
	for _, p := range t.places {
		if p.field.Seq >= 0 && p.parent != t.top && !wire.IsContainer(p.parent.shape.Kind) {
			packed[p.parent] = true
		}
	}
	return packed
}

// recursive returns the places that count every depth of a type that has recurred: its home, and all that lies in it.
// It goes by places, since a branch may also have those of another root, which do not recur.
func (t *tally) recursive() map[*place]bool {
	recursive := map[*place]bool{}
	for _, p := range t.places {
		if p.home != p {
			recursive[p.home] = true
		}
	}
	for _, p := range t.places {
		recursive[p] = recursive[p] || recursive[p.parent]
	}
	return recursive
}

// trees returns the branches of the bits on the wire, and of those in decompressed data.
func (t *tally) trees(own map[*place]int64, expand bool) (onWire, expanded *branch) {
	onWire, expanded = &branch{}, &branch{}
	leaves := map[*place]*branch{} // for packed places and all inside them, the one branch that they share
	packed := t.packed()
	recursive := t.recursive()
	for _, p := range t.places {
		leaf := leaves[p.parent]
		if leaf != nil && p.expanded == p.parent.expanded {
			leaves[p] = leaf
			leaf.own += own[p]
			continue
		}
		b := onWire
		if p.expanded {
			b = expanded
		}
		for _, step := range p.home.steps() {
			b = b.child(step)
		}
		b.recursive = b.recursive || recursive[p]
		if packed[p] && !expand {
			leaves[p] = b
		}
		if p.shape.Kind != types.Null || p.field == types.CodedPart {
			b.count += p.count
		}
		if p.home == p && wire.IsContainer(p.shape.Kind) && own[p] != 0 {
			b = b.child("(other)")
			b.count += p.count
			b.recursive = b.recursive || recursive[p]
		}
		if p.home == p {
			b.own += own[p]
		}
	}
	for i, r := range t.leftovers {
		b := onWire.child(leftoverNames[i])
		b.count += r.count
		b.own += r.bits
	}
	onWire.sumAndSort()
	expanded.sumAndSort()
	return onWire, expanded
}

// sumAndSort adds up the bits, drops the branches that have none, and puts the costliest first.
func (b *branch) sumAndSort() {
	b.all = b.own
	for _, child := range b.children {
		child.sumAndSort()
		b.all += child.all
	}
	b.children = slices.DeleteFunc(b.children, (*branch).isEmpty)
	slices.SortFunc(b.children, func(x, y *branch) int {
		return cmp.Or(cmp.Compare(y.all, x.all), strings.Compare(x.name, y.name))
	})
}

func (b *branch) isEmpty() bool { return b.own == 0 && len(b.children) == 0 }

// walk visits every branch below b, with its steps from there.
func (b *branch) walk(steps []string, visit func(b *branch, steps []string)) {
	for _, child := range b.children {
		inner := append(slices.Clip(steps), child.name)
		visit(child, inner)
		child.walk(inner, visit)
	}
}

// leaves returns a row for each branch that has bits of its own, the costliest first.
func (b *branch) leaves() []Field {
	fields := []Field{}
	b.walk(nil, func(leaf *branch, steps []string) {
		if leaf.own != 0 {
			fields = append(fields, Field{pathOf(steps), leaf.count, leaf.own, leaf.recursive, steps})
		}
	})
	slices.SortStableFunc(fields, func(x, y Field) int { return cmp.Compare(y.Bits, x.Bits) })
	return fields
}
