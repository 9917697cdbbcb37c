package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// awaitLet adds the node of a let that waits for later fields. It is null until then.
func (r *reader) awaitLet(f *types.Field) {
	s := r.scope()
	r.requireNode(s, s.variable(keyOf(f)))
	r.compoundField(f, nil, func(into target) { r.set(into, types.NullType, constant(0)) })
}

func (r *reader) let(let *plan.Let) {
	s, f := r.scope(), let.Field
	v := s.variable(keyOf(f))
	site := &Site{Field: f, Depth: len(r.scopes)}
	if let.Source().Ahead {
		r.share(f.Value)
		r.emit(Instruction{Op: LateLet, X: v.nodeIndex(), Site: site})
		return
	}
	kept := v.needs.node || r.keeps(f, s.into) || s.isInline(f) && s.into.kept
	isRead := kept || v.needs.value || s.isInline(f) && s.into.value != Spare
	shape := shapeOfLet(let)
	switch {
	case shape == nil:
		r.share(f.Value)
		r.compoundField(f, nil, func(into target) {
			r.withNode(into, func(into target) { r.emit(Instruction{Op: Let, X: into.node, Site: site}) })
		})
	case !isRead && let.Value.Certain() && (!f.Typed || let.Value.Inside(plan.RangeOf(shape))):
		r.cost.Steps += 1 + let.Value.Cost
		r.cost.Skipped++
	default:
		r.numberLet(let, shape, kept)
	}
}

// shapeOfLet returns the shape of a let that is always a plain number, and else nil.
func shapeOfLet(let *plan.Let) *types.Type {
	f, e := let.Field, let.Value
	source := f.Value // as written, since a name gives its own shape
	isName := slices.Contains([]types.Op{types.FieldRef, types.Select, types.Param, types.Index, types.Lookup}, source.Op)
	mayBeNull := isName && e.MayBeAbsent && (len(source.Fields) == 0 || slices.ContainsFunc(source.Fields, isNullable))
	shape := f.Type.Shape
	switch {
	case f.World || f.Restart || !isNumber(e.Class) || mayBeNull:
	case !f.Typed && e.Class == types.IntClass:
		return f.Type
	case !f.Typed && !isName && e.Class == types.BoolClass:
		return types.BoolType
	case !f.Typed && !isName:
		return types.FloatType
	case !f.Typed || shape.Class() != e.Class || shape.Kind == types.Enum && !shape.Open:
	case e.Class != types.FloatClass || shape.Kind == types.Float && !isName:
		return shape
	}
	return nil
}

func isNullable(f *types.Field) bool { return f.Type.Nullable || f.Type.Shape == nil || f.Let }

func (r *reader) numberLet(let *plan.Let, shape *types.Type, kept bool) {
	f := let.Field
	value := r.number(let.Value, nil)
	class := shape.Class()
	switch {
	case class == types.FloatClass && shape.Width != 64:
		value.Operand = r.compute(Instruction{Op: Narrow, X: value.Operand, Site: &Site{Type: shape}})
	case class == types.IntClass && f.Typed:
		value = r.limit(value, plan.RangeOf(shape))
	case class == types.IntClass && kept && !holdsSigns(shape, value.Range):
		site := &Site{Type: shape, YRange: value.Range}
		r.compoundField(f, nil, func(into target) {
			r.emit(Instruction{Op: SetInteger, X: into.node, Y: value.Operand, Site: site})
		})
		return
	}
	r.scalarField(f, shape, value.Range, func(meta uint64, to Register) {
		if to != Spare {
			r.assign(to, value.Operand)
		}
		if meta != 0 {
			r.emit(Instruction{Op: Leaf, X: value.Operand, Meta: meta})
		}
	})
}

// holdsSigns reports whether a node of a shape gives each integer of a range its right sign.
func holdsSigns(shape *types.Type, r plan.Range) bool {
	if shape.Min.Negative() {
		return r.Inside(plan.Int64)
	}
	return r.Natural()
}
