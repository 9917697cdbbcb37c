package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// scope is a struct whose fields expressions read.
type scope struct {
	*builder
	rec  *Record // nil in a codec of a type that is no struct
	self *Term
	// decoded says that the members hold what the wire carries. Otherwise they hold what a user
	// put there, and reading one clamps it, quantizes it or derives it as a writer would.
	decoded bool
	inWrite bool // the expression is that of a @write
	taken   plan.Branches
	facts   []fact
	caller  *caller   // of a struct that is seen from outside, if its arguments are known
	fn      *function // that the expression stands in
	own     bool      // self is fn's own value, so that its variables hold what has been computed
}

// fact is a comparison of a field or a parameter with a constant, which the branches around the code make true.
type fact struct {
	of       *types.Expr
	op       types.Op
	constant types.Int
}

// at returns the scope of a value that is seen from outside its own function.
func (s *scope) at(rec *Record, self *Term, decoded bool) *scope {
	return &scope{builder: s.builder, rec: rec, self: self, decoded: decoded, fn: s.fn}
}

// inside returns the scope of code that stands in some branches of the struct.
func (s *scope) inside(taken plan.Branches) *scope {
	inner := *s
	inner.taken, inner.facts, inner.inWrite = taken, nil, false
	s.spend(len(taken))
	for _, b := range taken {
		if b.Stmt.Kind == types.IfStmt {
			inner.learn(b.Stmt.Expr, b.Arm == 0)
		}
	}
	return &inner
}

// assuming returns the scope of an operand that is evaluated only if a condition turns out so.
func (s *scope) assuming(condition *plan.Expr, holds bool) *scope {
	inner := *s
	inner.learn(condition.Expr, holds)
	return &inner
}

func (s *scope) learn(e *types.Expr, holds bool) {
	const mostFacts = 32
	switch {
	case len(s.facts) >= mostFacts:
	case e.Op == types.Not:
		s.learn(e.X, !holds)
	case e.Op == types.And && holds, e.Op == types.Or && !holds:
		s.learn(e.X, holds)
		s.learn(e.Y, holds)
	case e.Op.Compares() && e.X.Class == types.IntClass && e.Y.Op == types.Const &&
		(e.X.Op == types.FieldRef || e.X.Op == types.Param):
		op := e.Op
		if !holds {
			op = opposite[op]
		}
		s.facts = append(slices.Clip(s.facts), fact{e.X, op, e.Y.Int})
	}
}

// narrowed returns the value of a field or a parameter with what the facts say of it.
func (s *scope) narrowed(e *types.Expr, t *Term) *Term {
	for _, f := range s.facts {
		if f.of.Op == e.Op && f.of.Slot == e.Slot && f.of.Owner == e.Owner && f.of.FromInput == e.FromInput {
			t = t.within(f.applied(t.Range))
		}
	}
	return t
}

func (f fact) applied(r plan.Range) plan.Range {
	below, belowErr := types.Subtract.OnInts(f.constant, types.Signed(1))
	above, aboveErr := types.Add.OnInts(f.constant, types.Signed(1))
	switch {
	case belowErr != nil || aboveErr != nil:
	case f.op == types.Equal:
		r.Min, r.Max = f.constant, f.constant
	case f.op == types.LessOrEqual:
		r.Max = f.constant
	case f.op == types.GreaterOrEqual:
		r.Min = f.constant
	case f.op == types.Less || f.op == types.NotEqual && r.Max == f.constant && r.Min != r.Max:
		r.Max = below
	case f.op == types.Greater || r.Min == f.constant && r.Min != r.Max:
		r.Min = above
	}
	return r
}

// subject returns what an if or a switch looks at, once its statement is reached.
func (s *scope) subject(stmt *types.Stmt) *Term {
	if stmt.Kind == types.MoreStmt {
		return s.self.dot(s.rec.tails[stmt])
	}
	if s.own && s.fn.subjects[stmt] != nil {
		return s.fn.subjects[stmt]
	}
	return s.inside(s.rec.outline.AroundStmt(stmt)).expr(s.fromOutside(stmt.Expr)).Term
}

// takes returns the condition under which a branch is taken, once its statement is reached.
func (s *scope) takes(b plan.Branch) *Term {
	subject, arms := s.subject(b.Stmt), b.Stmt.Arms
	if b.Stmt.Kind != types.SwitchStmt {
		return compare(subject, types.Equal, truth(b.Arm == 0))
	}
	isDefault := arms[b.Arm].Values == nil
	if !isDefault {
		arms = arms[b.Arm:][:1]
	}
	matches := never
	for _, arm := range arms {
		s.spend(len(arm.Values))
		for _, constant := range arm.Values {
			matches = or(matches, compare(subject, types.Equal, literal(constant)))
		}
	}
	return compare(matches, types.Equal, truth(!isDefault))
}

// passes returns the condition under which all of some branches are taken.
func (s *scope) passes(branches plan.Branches) *Term {
	if s.taken.Excludes(branches) || s.exhausted() {
		return never
	}
	all := always
	for i, b := range branches {
		if i >= len(s.taken) || s.taken[i] != b {
			all = and(all, s.takes(b))
		}
	}
	return all
}

// reaches returns the condition under which one of some fields is there.
func (s *scope) reaches(fields ...*types.Field) *Term {
	s.spend(len(fields))
	if s.rec.outline.Certain(fields, s.taken) {
		return always
	}
	some := never
	for _, f := range fields {
		some = or(some, s.passes(s.rec.outline.Around(f)))
	}
	return some
}

// holds returns the condition under which a member is in use.
func (s *scope) holds(m *Member) *Term {
	if m.Tail != nil {
		return s.passes(m.Around)
	}
	return s.reaches(m.Fields...)
}
