package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// eachStatement assembles each statement, and each field of a run, and frees its registers after it.
func (a *assembly) eachStatement(body []plan.Stmt, assemble func(plan.Stmt)) {
	for _, stmt := range body {
		if run, ok := stmt.(*plan.Run); ok {
			for _, field := range run.Fields {
				a.eachStatement([]plan.Stmt{field}, assemble)
			}
		} else if !a.unsupported {
			free := a.free
			assemble(stmt)
			a.release(free)
		}
	}
}

// control assembles the statements that every job does alike, and reports whether stmt is one.
func (a *assembly) control(stmt plan.Stmt, body func(...plan.Stmt)) bool {
	switch s := stmt.(type) {
	case *plan.If:
		a.ifElse(s, body)
	case *plan.Switch:
		a.switchOn(s, body)
	case *plan.Check:
		if !a.Trusting {
			a.branch(s.Condition, false, nil, nil)
		}
	case *plan.Postpone:
		if !s.Wait.Certain {
			a.assign(a.scope().reached[s.Wait], constant(1))
		}
	case *plan.Resume:
		a.resume(s.Wait, body)
	default:
		return false
	}
	return true
}

func (a *assembly) ifElse(s *plan.If, body func(...plan.Stmt)) {
	fails := &label{}
	if s.Condition != nil {
		a.branch(s.Condition, false, fails, nil)
	} else {
		left := a.compute(Instruction{Op: Rest, X: constant(0), Mask: 8})
		a.jumpIfZero(left, fails)
	}
	var otherwise func()
	if len(s.Else) > 0 {
		otherwise = func() { body(s.Else...) }
	}
	a.either(fails, func() { body(s.Then...) }, otherwise)
}

func (a *assembly) switchOn(s *plan.Switch, body func(...plan.Stmt)) {
	var subject number
	values := make([][]types.Int, len(s.Cases))
	if isNumber(s.Subject.Class) {
		subject = a.number(s.Subject, nil)
		for i, c := range s.Cases {
			for _, value := range c.Values {
				values[i] = append(values[i], value.Int)
			}
		}
	} else {
		a.share(s.Source().Expr)
		subject = number{a.compute(Instruction{Op: Arm, Site: &Site{Stmt: s.Source()}}), plan.Range{Max: types.MaxInt}}
		for i, c := range s.Cases {
			values[i] = []types.Int{types.Signed(int64(c.Arm))}
		}
	}
	a.choose(subject, values, func(i int) { body(s.Cases[i].Body...) })
}

func (a *assembly) resume(wait *plan.Wait, body func(...plan.Stmt)) {
	if wait.Certain {
		body(wait.Stmt)
		return
	}
	reached, unreached := a.scope().reached[wait], &label{}
	a.jumpIfZero(Operand{Register: reached}, unreached)
	a.assign(reached, constant(0))
	a.either(unreached, func() { body(wait.Stmt) }, nil)
}
