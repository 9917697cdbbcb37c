package check

import (
	"maps"
	"slices"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// ifStmt checks `if condition` and `if more`. A constant condition leaves only the statements of its branch.
func (c *Checker) ifStmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	const thenArm, elseArm = 0, 1
	kind := types.MoreStmt
	var condition *types.Expr
	if w.Value.Path() != "more" || s.hasValue("more") {
		kind = types.IfStmt
		condition = c.exprOfClass(s, w.Value, types.BoolClass)
		switch {
		case isTrue(condition):
			return c.constantBranch(s, w.Arms, thenArm)
		case condition.Op == types.Const:
			return c.constantBranch(s, w.Arms, elseArm)
		}
	}
	stmt := s.body.newStmt(kind, w.Value.Span)
	stmt.Expr, stmt.Arms = condition, make([]types.Arm, 2)
	c.arms(s, w.Arms, stmt)
	return []*types.Stmt{stmt}
}

func (c *Checker) switchStmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	subject := c.expr(s, w.Value, nil)
	if subject.Op != types.Absent && (subject.Class == types.NodeClass || subject.Class == types.FloatClass) {
		subject = c.failExpr(s, w.Value.Span,
			"a switch needs an integer, an enum, a bool or text; for a union, use tag("+subject.Source+")")
	}
	arms := make([]types.Arm, len(w.Arms))
	taken := map[string]int{} // the arm of each valueKey, and of "default"
	for i, arm := range w.Arms {
		_, hasDefault := taken["default"]
		if arm.Values == nil && hasDefault {
			c.fail(s, arm.Span, "this switch already has a default")
		} else if arm.Values == nil {
			taken["default"] = i
		}
		for _, written := range arm.Values {
			if subject.Op == types.Absent {
				arms[i].Values = append(arms[i].Values, subject)
				continue
			}
			value := c.expr(s, written, hintOf(subject))
			value = c.needConstant(s, written, c.coerce(s, written.Span, value, subject.Class))
			if isDefaultMember(value) {
				c.fail(s, written.Span, value.Source+" stands for every other tag: write `default:`")
			}
			_, twice := taken[valueKey(value)]
			if twice && value != invalid {
				c.fail(s, written.Span, "there is already a case for "+constantText(value))
			}
			taken[valueKey(value)] = i
			arms[i].Values = append(arms[i].Values, value)
		}
	}
	if subject.Op == types.Const {
		for _, key := range []string{valueKey(subject), "default"} {
			if i, found := taken[key]; found {
				return c.constantBranch(s, w.Arms, i)
			}
		}
	}
	stmt := s.body.newStmt(types.SwitchStmt, w.Value.Span)
	stmt.Expr, stmt.Arms = subject, arms
	c.arms(s, w.Arms, stmt)
	return []*types.Stmt{stmt}
}

// valueKey is a map key for a constant that a switch can compare.
func valueKey(constant *types.Expr) string { return constant.Int.String() + " " + constant.Text }

// arms checks exclusive branches, each of which sees only its own names, and then shows the names of all.
func (c *Checker) arms(s *scope, written []syntax.Arm, stmt *types.Stmt) {
	b := s.body
	mark := len(b.added)
	var names []string
	merged := map[string][]*types.Field{}
	for i, arm := range written {
		stmt.Arms[i].Body = c.block(s, arm.Body)
		for _, name := range b.added[mark:] {
			names = append(names, name)
			merged[name] = append(merged[name], b.visible[name]...)
			delete(b.visible, name)
		}
		b.added = b.added[:mark]
	}
	for _, name := range names {
		if !b.isVisible(name) {
			b.makeVisible(name, merged[name]...)
		}
	}
}

// constantBranch checks the one branch that constants leave. The names of the others are absent.
func (c *Checker) constantBranch(s *scope, arms []syntax.Arm, taken int) []*types.Stmt {
	stmts := c.block(s, arms[taken].Body)
	c.spend(len(arms))
	for _, arm := range arms {
		for _, name := range slices.Sorted(maps.Keys(fieldNames(arm.Body...))) {
			if !s.hasValue(name) {
				s.body.makeVisible(name)
				s.body.ruledOut[name] = len(s.body.stmts)
			}
		}
	}
	return stmts
}
