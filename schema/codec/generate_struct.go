package codec

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// byValue decides whether a struct is made as the integer that it stands for, which leaves its fields to the encoder.
// That reaches the ends of the integer's range. Its fields reach each branch, whatever the struct's arguments are.
func (g *Generator) byValue(t *types.Type, i int32, kind ChoiceKind) bool {
	if !wire.IsWrittenInteger(t) || t.Has(types.UsesTables) {
		return false
	}
	return kind == ChooseLength || !g.whether(ChooseForm, i, t, 0, false)
}

func (g *Generator) structure(t *types.Type, i int32, kind ChoiceKind) {
	if g.byValue(t, i, kind) {
		g.fixedRange(t.Shape, i, kind)
		return
	}
	if t.Inline < 0 {
		g.out.set(i, t, 0)
	} else {
		g.out.set(i, types.NullType, emptyValue(t))
	}
	if g.descend() {
		outer := g.enter(t)
		tagged := g.tagged
		g.statements(t, i, t.Body)
		g.leave(t, outer)
		g.tagged = tagged
	}
	g.depth--
}

func (g *Generator) statements(t *types.Type, i int32, body []*types.Stmt) {
	for _, stmt := range body {
		f := stmt.Field
		switch {
		case g.failed() || !g.spend(1):
			return
		case stmt.Kind == types.MoreStmt:
			taken := g.whether(ChoosePresence, i, t, 1+stmt.Seq, g.modelHas(t, stmt.Arms[thenArm].Body))
			g.statements(t, i, thenOrElse(stmt, taken))
		case stmt.Arms != nil:
			taken := g.arm(stmt)
			g.tolerate()
			g.statements(t, i, taken)
		case stmt.Kind == types.FieldStmt && f.Slot >= 0 && !f.Local:
			g.member(t, i, stmt)
		case stmt.Entry != nil && !stmt.Ahead && g.choose != nil:
			g.effect(stmt) // what follows may read the table
			g.tolerate()
		}
	}
}

// modelHas reports whether the model has one of the fields of a branch.
func (g *Generator) modelHas(t *types.Type, body []*types.Stmt) (has bool) {
	model := g.location.model
	if model.Exists() {
		types.Walk(body, func(stmt *types.Stmt) {
			f := stmt.Field
			has = has || f != nil && f.Slot >= 0 && (model.Child(f.Name).Exists() || f.Slot == t.Inline && !model.Null())
		})
	}
	return has
}

func (g *Generator) member(t *types.Type, i int32, stmt *types.Stmt) {
	f, outer := stmt.Field, g.location
	if f.Slot != t.Inline {
		i = g.add(f, 0)
		g.location = outer.within(f, 0, outer.model.Child(f.Name))
	}
	g.out.set(i, types.NullType, 0)
	f.Write.Walk(func(x *types.Expr) bool {
		if x.Op == types.Tag {
			g.tagged = append(g.tagged, x.X.Types...)
		}
		return true
	})
	switch {
	case f.Typed:
		g.typedLet(f, i)
	case f.Value != nil:
		g.derived(stmt, i)
	case f.Echo != nil && g.echo(f, i):
	case f.Name == g.list.mark && g.depth == g.list.depth+1 && f.Type.Shape != nil:
		g.out.set(i, f.Type.Shape, types.Truth(g.list.last).Uint64())
	case f.Write.Uses(types.Len):
		g.fill(f.Type, i, ChooseLength)
	default:
		g.fill(f.Type, i, ChooseNumber)
	}
	g.location = outer
	g.out.seal(i)
	if f.Slot == t.Inline || !g.omit(f, i) {
		g.bind(t, f, i, math.MaxInt32, 0)
	}
}

// typedLet makes a let from the fields before it, as a decoder would.
// One that carries a value is chosen if they give none, and for a zero value.
func (g *Generator) typedLet(f *types.Field, i int32) {
	if !f.Written || g.choose != nil {
		g.let(f, i)
		if g.tolerate() {
			return
		}
	}
	g.fill(f.Type, i, ChooseNumber)
}

// tag makes the tag, of type t, of a union that is still to come. A default member may have any.
func (g *Generator) tag(t, union *types.Type, i int32) {
	member := g.memberOf(union, i, g.location.model)
	if union.Default != nil && member == union.Default.Slot {
		g.fill(t, i, ChooseNumber)
		return
	}
	g.out.setInt(i, t.Shape, union.Members[member].Value)
}

// derived makes a field that has an expression.
// If that cannot be computed yet, the field is chosen, and what it describes follows it.
func (g *Generator) derived(stmt *types.Stmt, i int32) {
	f, mark := stmt.Field, g.temp.mark()
	integer := f.Type.Shape != nil && f.Type.Shape.Class() == types.IntClass
	var value Node
	if !stmt.Ahead && !f.Value.Uses(types.Hash) {
		value = g.operand(f.Value)
	}
	g.tolerate()
	switch {
	case value.Exists():
		g.copyAs(f, value, i)
	case f.Let:
	case integer && (!f.Read || f.Value.Uses(types.Hash)):
		g.out.setInt(i, f.Type.Shape, types.Int{}.Clamp(f.Type.Shape.Min, f.Type.Shape.Max))
	case integer && f.Value.Op == types.Tag && len(f.Value.X.Types) == 1:
		g.tag(f.Type, f.Value.X.Types[0], i)
	case f.Value.Uses(types.Len, types.Size, types.Bits):
		g.fill(f.Type, i, ChooseLength)
	default:
		g.fill(f.Type, i, ChooseNumber)
	}
	g.temp.truncate(mark)
}

// copyAs gives node i the value of an expression, in the shape of its field.
func (g *Generator) copyAs(f *types.Field, value Node, i int32) {
	class, shape := value.Type().Class(), f.Type.Shape
	switch {
	case shape != nil && class == types.IntClass && shape.Class() == types.IntClass:
		g.out.setInt(i, shape, value.Int())
	case shape != nil && class == types.TextClass && shape.Kind == types.Bytes && !f.Let:
		g.out.setText(i, shape, value.Bytes())
	default:
		g.copyInto(i, value)
	}
}

// echo gives node i the value of its field's @echo, and reports whether it has.
// Where the tables give one, a ChooseForm of 1 asks for another.
func (g *Generator) echo(f *types.Field, i int32) bool {
	mark := g.temp.mark()
	defer g.temp.truncate(mark)
	value := g.operand(f.Echo)
	if !g.tolerate() || !value.Exists() || g.whether(ChooseForm, i, f.Type, 1, false) {
		return false
	}
	g.copyAs(f, value, i)
	return true
}
