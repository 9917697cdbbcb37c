package codec

import (
	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// copyRules say which nodes cannot be copied as they are, without a look at their fields and types.
type copyRules struct {
	byField []copyRule
	byType  []copyRule
	// plain holds, for each field that is a plain number or holds others, the field and the shape of its usual node.
	plain []uint64
}

type copyRule uint8

const (
	wireOnly    copyRule = 1 << iota // a part, which a copy leaves out
	holdsText                        // its bits are a place in the arena
	holdsScalar                      // an entry leaves out the hidden fields inside it, since nothing can read them
)

func copyRulesOf(schema *types.Schema) copyRules {
	rules := copyRules{
		byField: make([]copyRule, len(schema.Fields)),
		byType:  make([]copyRule, len(schema.Types)),
		plain:   make([]uint64, len(schema.Fields)),
	}
	for id, f := range schema.Fields {
		if f.Role > types.Hidden && !isOmitted(f) {
			rules.byField[id] = wireOnly
		}
		if isPlainField(f) {
			rules.plain[id] = bytecode.Meta(f, f.Type) >> typeShift
		}
	}
	for id, t := range schema.Types {
		if inArena(t.Kind) {
			rules.byType[id] |= holdsText
		}
		if t.Class() != types.NodeClass {
			rules.byType[id] |= holdsScalar
		}
	}
	return rules
}

func isPlainField(f *types.Field) bool {
	if f.Role > types.Hidden || f.Type == nil || f.Let {
		return false
	}
	_, isNumber := wire.ScalarOf(f.Type)
	return isNumber || f.Type.Shape == f.Type && wire.FamilyOf(f.Type.Kind) == wire.Compound && !inArena(f.Type.Kind)
}

func (r *copyRules) isPlain(n *node) bool { return n.meta>>typeShift == r.plain[n.fieldID()] }

func (r *copyRules) of(n *node) copyRule { return r.byField[n.fieldID()] | r.byType[n.typeID()] }

// measure returns how many nodes an entry keeps of a value, and the bytes of their text.
func (r *copyRules) measure(value Node) (nodes, text int) {
	nodes, text = 1, len(value.Bytes())
	if r.of(value.raw())&holdsScalar != 0 {
		return nodes, text
	}
	from := value.v
	for at, end := value.i+1, value.end(); at < end; at++ {
		n := &from.nodes[at]
		rule := r.of(n)
		if rule&wireOnly == 0 {
			nodes++
		}
		if rule&(wireOnly|holdsText) == holdsText {
			text += len(Node{from, at}.Bytes())
		}
		if rule&(wireOnly|holdsScalar) != 0 {
			at += n.descendants()
		}
	}
	return nodes, text
}

// setLike gives node i the shape and the bits or text of from, but not its children. It returns the work done.
func (v *Value) setLike(i int32, from Node) (steps int) {
	shape, bits := from.Type(), from.raw().bits
	if inArena(shape.Kind) && from.v != v {
		text := from.Bytes()
		bits = uint64(len(v.arena))<<32 | bits&(1<<32-1)
		v.arena = append(v.arena, text...)
		steps = len(text) / 8
	}
	v.set(i, shape, bits)
	return steps
}

// copyFrom gives node i the value of from, and appends copies of the values inside that. The copies lie at offset,
// and have no width. It returns the work done, and stops once v has more than most nodes.
func (v *Value) copyFrom(i int32, from Node, offset uint32, most int) (steps int) {
	steps = 1 + v.setLike(i, from)
	count := from.Descendants()
	if count == 0 || v.stored && from.Type().Class() != types.NodeClass {
		return steps
	}
	if len(v.nodes)+count <= most && v.appendPlain(from, offset) {
		return steps + count
	}
	return steps + v.appendValues(from, offset, most)
}

// copyRoot is copyFrom for the root of an empty value.
func (v *Value) copyRoot(from Node, most int) (steps int) {
	root := v.add(types.RootField, 0, 0)
	steps = v.copyFrom(root, from, 0, most)
	v.seal(root)
	return steps
}

// appendPlain is appendValues for the usual case: v has room, and the copies differ only in their offsets and widths.
// In any other it adds nothing, and reports false.
func (v *Value) appendPlain(from Node, offset uint32) bool {
	nodes, room := from.v.nodes[from.i+1:from.end()], v.nodes[len(v.nodes):cap(v.nodes)]
	if len(room) < len(nodes) {
		return false
	}
	rules, plain := &from.v.codec.copying, from.v.codec.copying.plain
	room = room[:len(nodes)]
	for i := range nodes {
		n := &nodes[i]
		if n.meta>>typeShift != plain[n.fieldID()] {
			rule := rules.of(n)
			if rule&^holdsScalar != 0 || n.descendants() != 0 && rule != 0 {
				return false
			}
		}
		room[i] = node{bits: n.bits, offset: offset, meta: n.meta}
	}
	v.nodes = v.nodes[:len(v.nodes)+len(nodes)]
	return true
}

// appendValues adds copies of the values inside from, without the parts. It returns the work done.
func (v *Value) appendValues(from Node, offset uint32, most int) (steps int) {
	rules := &from.v.codec.copying
	for at, end := from.i+1, from.end(); at < end && len(v.nodes) <= most; {
		child, n := Node{from.v, at}, from.v.nodes[at]
		rule := rules.of(&n)
		at += 1 + n.descendants()
		if rule&wireOnly != 0 {
			continue
		}
		i := v.push(node{bits: n.bits, offset: offset, meta: n.meta &^ descendantsMask}, most)
		steps++
		if rule&holdsText != 0 {
			steps += v.setLike(i, child)
		}
		if n.descendants() > 0 && (rule&holdsScalar == 0 || !v.stored) {
			steps += v.appendValues(child, offset, most)
			v.seal(i)
		}
	}
	return steps
}
