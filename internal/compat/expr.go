package compat

import (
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
	if was == nil || is == nil {
		return was == is
	}
	was, is = throughLets(was), throughLets(is)
	key := [2]*types.Expr{was, is}
	same, known := c.exprs[key]
	if !known {
		same = was.Op == is.Op && was.Class == is.Class && c.sameOperator(was, is) &&
			c.sameExpr(was.X, is.X) && c.sameExpr(was.Y, is.Y) && c.sameExprs(was.Args, is.Args)
		c.exprs[key] = same
	}
	return same
}

func throughLets(e *types.Expr) *types.Expr {
	for e.Op == types.FieldRef && len(e.Fields) == 1 && e.Fields[0].Let {
		e = e.Fields[0].Value
	}
	return e
}

func (c *comparison) sameOperator(was, is *types.Expr) bool {
	switch was.Op {
	case types.FieldRef, types.Select:
		return !slices.ContainsFunc(was.Fields, func(f *types.Field) bool {
			if successor := c.fields[f]; successor != nil {
				return !slices.Contains(is.Fields, successor)
			}
			return f.Name != is.Fields[0].Name || f.Let && !slices.ContainsFunc(is.Fields, func(other *types.Field) bool {
				return other.Let && c.sameExpr(f.Value, other.Value)
			})
		})
	case types.Param:
		return was.Slot == is.Slot
	case types.Lookup:
		if c.tables[was.Table] == nil {
			c.tables[was.Table] = is.Table
		}
		return c.tables[was.Table] == is.Table && was.Table.Scope == is.Table.Scope
	case types.Run:
		return c.sameRun(was, is)
	case types.Convert:
		return sameForm(was.Types[0], is.Types[0])
	case types.Index:
		return (was.Text == "") == (is.Text == "")
	}
	return was.Int == is.Int && was.Float == is.Float && was.Text == is.Text
}

// sameRun reports whether each field that both versions have is inside both runs or outside both.
func (c *comparison) sameRun(was, is *types.Expr) bool {
	covers := func(run *types.Expr, f *types.Field) bool { return f.Seq >= run.Slot && f.Seq <= run.Last }
	return !slices.ContainsFunc(was.Owner.Fields, func(f *types.Field) bool {
		successor := c.fields[f]
		return slices.Contains(is.Owner.Fields, successor) && covers(was, f) != covers(is, successor)
	})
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
		if value := constant(x); x.Op == types.Const && x.Source != "" && x.Source != value && !strings.ContainsAny(x.Source[:1], `0123456789"'`) {
			shown += ", where " + x.Source + " is " + value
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
