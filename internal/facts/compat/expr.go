package compat

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

func (c *comparison) sameExprs(was, is []*types.Expr) bool {
	return slices.EqualFunc(was, is, c.sameExpr)
}

// sameExpr reports whether two expressions do the same to fields that correspond, whatever those are called.
func (c *comparison) sameExpr(was, is *types.Expr) bool {
	switch {
	case was == nil || is == nil:
		return was == is
	case was.Op == is.Op && was.Class == is.Class && c.sameOperator(was, is) &&
		c.sameExpr(was.X, is.X) && c.sameExpr(was.Y, is.Y) && c.sameExprs(was.Args, is.Args):
		return true
	}
	key := [2]*types.Expr{throughLet(was), throughLet(is)}
	if key == [2]*types.Expr{was, is} {
		return false
	}
	same, known := c.lets[key]
	if !known {
		same = c.sameExpr(key[0], key[1])
		c.lets[key] = same
	}
	return same
}

// throughLet returns the value of a let in the place of its name, if the two mean the same wherever they stand.
func throughLet(e *types.Expr) *types.Expr {
	if e.Op != types.FieldRef || len(e.Fields) != 1 || !e.Fields[0].Let || e.Fields[0].Value.Uses(types.Lookup) {
		return e
	}
	if e.Fields[0].Typed && e.Class != types.IntClass && e.Class != types.BoolClass {
		return e // its type may round it
	}
	if !slices.ContainsFunc(e.Owner.Body, func(s *types.Stmt) bool { return s.Field == e.Fields[0] }) {
		return e // it is in a branch, so it may be absent
	}
	return e.Fields[0].Value
}

// sameOperator compares two expressions of one operation, without their operands.
func (c *comparison) sameOperator(was, is *types.Expr) bool {
	//exhaustive:enforce
	switch was.Op {
	case types.Const:
		return was.Int == is.Int && sameFloat(was.Float, is.Float) && was.Text == is.Text
	case types.FieldRef:
		return c.sameFields(was, is) && c.inOneSlot(was, is)
	case types.Select:
		return c.sameFields(was, is)
	case types.Param:
		return was.Slot == is.Slot && c.owners.has(was.Owner, is.Owner)
	case types.Meta:
		return was.Text == is.Text && was.Slot == is.Slot && (was.Text != "$previous" || c.owners.has(was.Types[0], is.Types[0]))
	case types.Index:
		return (was.Text == "") == (is.Text == "") && (was.Text == "" || c.fields.has(was.Types[0].Key, is.Types[0].Key))
	case types.Lookup:
		oneToOne := c.tables.addOnly(was.Table, is.Table)
		return oneToOne &&
			was.Table.Scope == is.Table.Scope && len(was.Table.Keys) == len(is.Table.Keys) &&
			was.Table.Copied == is.Table.Copied && was.Table.FirstKeys == is.Table.FirstKeys
	case types.Convert:
		return sameForm(was.Types[0], is.Types[0]) && sameRange(was.Types[0], is.Types[0])
	case types.Run:
		return c.sameRun(was, is)
	case types.Size, types.Bits, types.Offset:
		return namesLet(was.X) == namesLet(is.X)
	case types.Hash:
		return was.Text == is.Text && c.sameExprs(was.Items, is.Items) &&
			slices.EqualFunc(was.Args, is.Args, func(a, b *types.Expr) bool { return namesLet(a) == namesLet(b) })
	case types.Function:
		return was.Text == is.Text && was.Slot == is.Slot
	case types.Pick:
		return c.sameExprs(was.Items, is.Items)
	case types.Sum:
		return c.samePath(was, is)
	case types.Absent, types.Default, types.ToFloat, types.Not, types.Negate, types.Complement, types.And, types.Or,
		types.Add, types.Subtract, types.Multiply, types.Divide, types.Remainder, types.ShiftLeft, types.ShiftRight,
		types.BitAnd, types.BitOr, types.BitXor, types.BitClear, types.Minimum, types.Maximum,
		types.Equal, types.NotEqual, types.Less, types.LessOrEqual, types.Greater, types.GreaterOrEqual, types.Contains,
		types.Len, types.Present, types.Tag, types.Choice, types.Join, types.ByteAt:
		return true
	case types.Item, types.Any, types.All, types.Each, types.Named: // only queries have these
	case types.Constants: // gone once a schema has loaded
	}
	return false
}

// namesLet reports whether e is a let or a part of one, which has the value of a field but not its bits.
func namesLet(e *types.Expr) bool {
	for e.Op == types.Select || e.Op == types.Index {
		e = e.X
	}
	return e.Op == types.FieldRef && slices.ContainsFunc(e.Fields, func(f *types.Field) bool { return f.Let })
}

// sameFields reports whether each field that one name may mean corresponds to one that the other may mean.
func (c *comparison) sameFields(was, is *types.Expr) bool {
	if was.Op == types.Select && !slices.ContainsFunc(was.X.Types, func(t *types.Type) bool { return t.Declaration != "" }) &&
		len(c.fields.old[was.Fields[0]]) == 0 {
		return was.Text == is.Text // a part of a quaternion or an entity
	}
	return c.correspond(referents(was, c.owners.old), referents(is, c.owners.now))
}

// referents returns the fields that a name may mean, given the declared types of its version that have been compared.
func referents(e *types.Expr, compared map[*types.Type][]*types.Type) (fields []*types.Field) {
	if e.Op != types.Select || len(e.X.Types) != 1 {
		return e.Fields
	}
	holders := e.X.Types
	switch {
	case compared[holders[0]] == nil && holders[0].Declaration != "":
		// A table's type without its arguments is in no message. It stands for those that have them.
		holders = slices.DeleteFunc(slices.Collect(maps.Keys(compared)), func(t *types.Type) bool {
			return t.Declaration != e.X.Types[0].Declaration
		})
	case e.X.Op != types.Meta: // only $previous may name a field that is declared after it
		return e.Fields
	}
	for _, t := range holders {
		fields = append(fields, t.Fields...)
	}
	return slices.DeleteFunc(fields, func(f *types.Field) bool { return f.Name != e.Text })
}

// correspond reports whether there are some old fields, each with a partner among some new ones, and no other new one is in use.
func (c *comparison) correspond(was, is []*types.Field) bool {
	for _, f := range was {
		if !slices.ContainsFunc(is, func(other *types.Field) bool { return c.fields.has(f, other) }) {
			return false
		}
	}
	for _, f := range is {
		if !c.unused[f] && !slices.ContainsFunc(was, func(other *types.Field) bool { return c.fields.has(other, f) }) {
			return false
		}
	}
	return len(was) > 0
}

// samePath reports whether the names of two sums lead through fields that correspond.
func (c *comparison) samePath(was, is *types.Expr) bool {
	before, after := was.X.Types, is.X.Types
	return slices.EqualFunc(was.Items, is.Items, func(oldName, newName *types.Expr) bool {
		oldFields, newFields := fieldsNamed(oldName.Text, before...), fieldsNamed(newName.Text, after...)
		before, after = typesOf(oldFields), typesOf(newFields)
		// The parts of a quaternion or an entity have no partners, and branches may leave the shape open.
		unpaired := len(oldFields) == 0 || len(c.fields.old[oldFields[0]]) == 0
		return unpaired && oldName.Text == newName.Text || c.correspond(oldFields, newFields)
	})
}

func typesOf(fields []*types.Field) (list []*types.Type) {
	for _, f := range fields {
		list = append(list, f.Type)
	}
	return list
}

// fieldsNamed returns the fields of a name in values of some types or, if those are lists, in their items.
func fieldsNamed(name string, of ...*types.Type) (fields []*types.Field) {
	const maxDepth = 16 // a list may hold itself
	for _, t := range of {
		for depth := 0; t.Shape != nil && t.Shape.Kind == types.List && depth < maxDepth; depth++ {
			t = t.Shape.Fields[0].Type
		}
		if t.Shape == nil {
			continue
		}
		for _, f := range t.Shape.Fields {
			if f.Name == name {
				fields = append(fields, f)
			}
		}
	}
	return fields
}

// inOneSlot reports whether the partners of two references have no other name in the other's struct.
// They may, when the fields of one struct stand in the place of two uses of another.
func (c *comparison) inOneSlot(was, is *types.Expr) bool {
	only := func(of, other *types.Expr, partners map[*types.Field][]*types.Field) bool {
		for _, f := range of.Fields {
			for _, partner := range partners[f] {
				if partner.Slot != other.Slot && slices.Contains(other.Owner.Fields, partner) {
					return false
				}
			}
		}
		return true
	}
	return only(was, is, c.fields.old) && only(is, was, c.fields.now)
}

// sameRun reports whether each statement that both versions of a struct have is inside both runs or outside both.
func (c *comparison) sameRun(was, is *types.Expr) bool {
	covers := func(run *types.Expr, s *types.Stmt) bool { return s.Seq >= run.Slot && s.Seq <= run.Last }
	inNew := map[*types.Stmt]bool{}
	types.Walk(is.Owner.Body, func(s *types.Stmt) { inNew[s] = true })
	same := c.owners.has(was.Owner, is.Owner)
	types.Walk(was.Owner.Body, func(s *types.Stmt) {
		for _, partner := range c.stmts.old[s] {
			same = same && (!inNew[partner] || covers(was, s) == covers(is, partner))
		}
	})
	return same
}

// text shows a constant by its value, since its name may stand for another value in each version.
func text(e *types.Expr) string {
	if e == nil {
		return "none"
	}
	if e.Op == types.Const {
		return constant(e)
	}
	shown := e.Source
	e.Walk(func(x *types.Expr) bool {
		isName := x.Source != "" && !strings.ContainsAny(x.Source[:1], `0123456789"'`)
		if x.Op == types.Const && isName && x.Source != constant(x) {
			shown += ", where " + x.Source + " is " + constant(x)
		}
		return true
	})
	return shown
}

func texts(list []*types.Expr) string {
	var shown []string
	for _, e := range list {
		shown = append(shown, text(e))
	}
	return strings.Join(shown, ", ")
}

func constant(e *types.Expr) string {
	switch e.Class {
	case types.BoolClass:
		return strconv.FormatBool(e.Int != types.Int{})
	case types.FloatClass:
		return strconv.FormatFloat(e.Float, 'g', -1, 64)
	case types.TextClass:
		return strconv.Quote(e.Text)
	}
	return e.Int.String()
}
