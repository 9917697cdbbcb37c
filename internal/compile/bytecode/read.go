package bytecode

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// reader assembles a program that reads a value into nodes.
type reader struct {
	*assembly
	top    plan.Value // the program's own value
	whole  bool       // every value is kept, as in a delta
	prefix prefix
}

// prefix is what the struct around a value needs of that value's length prefix.
type prefix struct {
	of    plan.Value
	kept  bool
	start Register // takes the position after it; Spare once it has
}

// Reader returns the program that reads a struct, a union or a list, or nil if it is left to the interpreter.
func (a *Assembler) Reader(t *types.Type) *Program {
	top := plan.LowerValue(t, plan.Read)
	return a.assemble(t, plan.Read, func(pass *assembly) {
		r := &reader{assembly: pass, top: top, prefix: prefix{of: top, kept: true}}
		r.value(top, target{kept: true, node: Operand{Register: Root}})
	})
}

// keeps reports whether a field inside a node gets a node too.
func (r *reader) keeps(f *types.Field, parent target) bool {
	if r.Keep == nil {
		return true
	}
	return parent.kept && f.Role <= types.Hidden && (r.whole || r.Keep[f.ID])
}

func (r *reader) value(v plan.Value, into target) {
	if r.unsupported {
		return
	}
	t := v.Type()
	if isScalar(v) {
		r.scalarInto(v, into, Spare)
		return
	}
	switch v := v.(type) {
	case *plan.Nothing:
		r.set(into, types.NullType, constant(0))
	case *plan.Mapped:
		if t.Open && isAlwaysInteger(t.Elem) {
			r.integer(v, into, r.register())
			return
		}
		r.withNode(into, func(into target) {
			r.value(v.Integer, into)
			r.emit(Instruction{Op: MapInteger, X: into.node, Site: &Site{Type: t}})
		})
	case *plan.Quaternion:
		r.quaternion(t, into)
	case *plan.Text:
		r.text(v, into)
	case *plan.List:
		r.list(v, into)
	case *plan.Optional:
		r.optional(v, into)
	case *plan.Region:
		r.region(v, into)
	case *plan.Call:
		r.call(v, into, Operand{})
	case *plan.Layer:
		if t.Kind == types.Peek {
			r.peek(v, into)
		} else {
			r.fill(v, into)
		}
	case *plan.Delta:
		r.delta(v, into)
	default:
		r.fill(v, into)
	}
}

// fill leaves a value to the interpreter.
func (r *reader) fill(v plan.Value, into target) {
	r.unsupportedIf(v == r.top)
	r.callOut(Instruction{Op: Fill, Site: &Site{Type: v.Type()}}, into)
}

// callOut has the interpreter put a value of the site's type in a node.
func (r *reader) callOut(in Instruction, into target) {
	r.shareType(in.Type)
	r.withNode(into, func(into target) {
		in.X, in.Depth = into.node, len(r.scopes)
		r.emit(in)
	})
	r.loseOrder()
}

// isScalar reports whether a value is one number that is read into a register.
func isScalar(v plan.Value) bool {
	switch v.(type) {
	case *plan.Number, *plan.Sizable, *plan.Bounded, *plan.Symbol:
		return true
	}
	return false
}

// scalar reads a number's node bits into a register. If there is a meta, it adds a node too.
func (r *reader) scalar(v plan.Value, meta uint64, to Register) {
	in := Instruction{To: to, Meta: meta, Site: &Site{Type: v.Type()}}
	switch v := v.(type) {
	case *plan.Number:
		in.Op = Number
		in.Lane = laneOf(v)
		in.Lane.To, in.Lane.Meta = to, meta
		if fitsRun(in.Lane) {
			r.addLane(in.Lane)
			return
		}
		if v.Type().Kind == types.Varint {
			in.Op, in.When = Varint, v.Signed
		}
		r.useOrder(v.Stored)
	case *plan.Sizable:
		width := r.limit(r.number(v.Width, nil), widths)
		in.Op, in.X = Sizable, width.Operand
		r.loseOrder()
	case *plan.Bounded:
		low := r.within64(r.number(v.Min, nil))
		high := r.limit(r.number(v.Max, nil), plan.Range{Min: types.MinInt, Max: v.Type().Max})
		in.Op = Bounded
		in.X = low.Operand
		in.Y = r.within64(high).Operand
		r.loseOrder()
	default:
		in.Op = Symbol
		r.useOrder(v.Type())
	}
	r.emit(in)
}

// scalarInto reads a number into a node that is there already.
func (r *reader) scalarInto(v plan.Value, into target, to Register) {
	if to == Spare && into.kept {
		to = r.register()
	}
	r.scalar(v, 0, to)
	r.set(into, v.Type().Shape, Operand{Register: to})
}

// leafMeta returns the meta of a field's node if that is kept, and else 0.
func (r *reader) leafMeta(f *types.Field, shape *types.Type, kept bool) uint64 {
	r.cost.Steps++
	if !kept {
		r.cost.Skipped++
		return 0
	}
	return Meta(f, shape)
}

// child reads a union's member or a list's item. It has no target if it is a leaf.
func (r *reader) child(f *types.Field, v plan.Value, kept bool) {
	if isScalar(v) {
		r.scalar(v, r.leafMeta(f, v.Type().Shape, kept), Spare)
		return
	}
	into := r.open(f, kept)
	r.value(v, into)
	r.closeValue(into)
}

// flag reads a part of one bit in the order of t. The code jumps to a label if it is clear.
func (r *reader) flag(f *types.Field, t *types.Type, unset *label) {
	to := r.register()
	r.addLane(Lane{To: to, Width: 1, Mask: 1, Span: 1, Stored: t, Meta: r.leafMeta(f, types.BoolType, r.Keep == nil)})
	r.jumpIfZero(Operand{Register: to}, unset)
}

// These hold every length, and every width of an integer, that can be right.
var (
	lengths = plan.Range{Max: types.MaxInt}
	widths  = plan.Range{Max: types.Signed(64)}
)

// count reads or works out the length of a value, in units of some bits.
func (r *reader) count(of plan.Value, length *plan.Length, unit int) Operand {
	n := number{Operand: constant(0)}
	outer := r.prefix
	switch {
	case length.Kind == types.Prefixed:
		n = r.part(types.LengthPart, length.Prefix, r.Keep == nil || outer.of == of && outer.kept)
		r.prefix = outer
		if outer.of == of && outer.start != Spare {
			r.markPosition(outer.start)
			r.prefix.start = Spare
		}
	case length.Count != nil:
		n = r.number(length.Count, nil)
	}
	n = r.limit(n, lengths)
	if length.Kind == types.ToEnd {
		return r.compute(Instruction{Op: Rest, X: n.Operand, Mask: uint64(unit)})
	}
	return n.Operand
}

func (r *reader) quaternion(t *types.Type, into target) {
	r.useOrder(t)
	r.cost.Steps += 5
	r.cost.Skipped += 5
	r.emit(Instruction{Op: Quaternion, X: into.node, When: into.kept, Site: &Site{Type: t}})
}

func (r *reader) text(v *plan.Text, into target) {
	if v.Length == nil {
		r.fill(v, into)
		return
	}
	t := v.Type()
	count := r.count(v, v.Length, t.UnitBits())
	if !into.kept && count.Register == Zero && count.Plus <= math.MaxUint16 {
		r.skipBits(t, int(count.Plus)*t.UnitBits())
		return
	}
	in := Instruction{Op: Skip, X: into.node, Y: count, Mask: uint64(t.UnitBits()), Site: &Site{Type: t}}
	if into.kept {
		in.Op = Text
	}
	r.emit(in)
	if !r.knowsOrder || r.order != t.Order { // the text sets its order unless it is empty
		r.loseOrder()
	}
}

func (r *reader) optional(v *plan.Optional, into target) {
	if v.Type().Has(types.UsesBaseline) {
		r.fill(v, into)
		return
	}
	absent := &label{}
	r.flag(types.PresentPart, v.Type(), absent)
	r.either(absent, func() { r.value(v.Inner, into) }, r.nullInto(into))
}

// nullInto returns what makes a node null, or nil if there is no node.
func (r *reader) nullInto(into target) func() {
	if !into.kept {
		return nil
	}
	return func() { r.set(into, types.NullType, constant(0)) }
}

func (r *reader) region(v *plan.Region, into target) {
	t := v.Type()
	switch {
	case t.Reversed || r.Cutting: // a frame goes on after an error in a region
		r.fill(v, into)
	case v.Snug:
		r.value(v.Inner, into)
	default:
		r.emit(Instruction{Op: EnterRegion, X: r.count(v, v.Length, t.Width), Mask: uint64(t.Width)})
		r.value(v.Inner, into)
		r.emit(Instruction{Op: LeaveRegion, Meta: r.leafMeta(types.SparePart, types.UintType, r.Keep == nil)})
	}
}

// call reads a struct or a union. In a change, old is its baseline.
func (r *reader) call(call *plan.Call, into target, old Operand) {
	t := call.Callee
	plainUnion := t.Kind != types.Union || t.Default == nil && !t.Has(types.UsesBaseline)
	inlines := plainUnion && r.inlines(call)
	switch {
	case !inlines && call.Job == plan.ReadChange:
		r.callOut(Instruction{Op: Change, Y: old, Site: &Site{Type: t}}, into)
	case !inlines:
		r.fill(call, into)
	case t.Kind == types.Union:
		r.within(call, func(s *scope) { r.union(s, into) })
	case r.needsOf(t).hasNodes:
		r.withNode(into, func(node target) {
			node.value = into.value
			r.within(call, func(s *scope) { r.structure(s, node, old) })
		})
	default:
		r.within(call, func(s *scope) { r.structure(s, into, old) })
	}
}

func (r *reader) union(s *scope, into target) {
	var tag number
	if s.Tag != nil {
		tag = r.part(types.TagPart, s.Tag, r.Keep == nil)
	} else {
		tag = r.number(s.GivenBy, nil)
	}
	t := s.Type
	r.set(into, t, tag.Operand)
	r.choose(tag, tagsOf(t), func(i int) { r.child(t.Fields[i], s.Members[i], r.keeps(t.Fields[i], into)) })
}

func tagsOf(union *types.Type) (tags [][]types.Int) {
	for _, member := range union.Members {
		tags = append(tags, []types.Int{member.Value})
	}
	return tags
}
