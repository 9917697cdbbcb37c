package code

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// value is the result of an expression, unless one of its guards holds.
type value struct {
	*Term
	guards []guard // in the order of evaluation
}

// guard is a condition under which an expression has no value.
type guard struct {
	when    *Term
	reason  reason
	kind    bitio.Kind
	message string
}

// reason says why there is no value. Those before failure can be passed on with an argument: see param.lacks.
type reason uint8

const (
	absent  reason = iota // a field is not there, or is null; ?? and present see it
	unknown               // the same for a table's entry
	lost                  // the entry was evicted, or the message that was to change it failed
	pending               // a writer has still to derive it from what follows
	failure               // an operation is an error
	reasons
)

func (g guard) isAbsence() bool { return g.reason == absent || g.reason == unknown }

// guarded returns the guards that a condition leaves possible.
func guarded(when *Term, why reason, kind bitio.Kind, message string) []guard {
	if when.isFalse() {
		return nil
	}
	return []guard{{when, why, kind, message}}
}

func absentWhen(when *Term, e *types.Expr) []guard {
	return guarded(when, absent, bitio.Check, e.Source+" has no value here")
}

func failsWhen(when *Term, what string, e *types.Expr) []guard {
	return guarded(when, failure, bitio.Check, what+" in "+e.Source)
}

func entryGuards(isLost, isUnknown *Term, e *types.Expr) []guard {
	return slices.Concat(
		guarded(isLost, lost, bitio.State, e.Source+" is unknown: it was evicted, or the message that was to change it failed"),
		guarded(isUnknown, unknown, bitio.State, e.Source+" is unknown: no message stored it, or it has been forgotten"))
}

// after returns v with some guards before its own.
func (v value) after(guards ...[]guard) value {
	return value{v.Term, append(slices.Concat(guards...), v.guards...)}
}

// onlyIf returns guards that count only under a condition.
func onlyIf(condition *Term, guards []guard) (kept []guard) {
	for _, g := range guards {
		kept = append(kept, guarded(and(condition, g.when), g.reason, g.kind, g.message)...)
	}
	return kept
}

// split returns the condition that a matching guard holds, and the other guards, each only if no matching one before it holds.
func split(guards []guard, matches func(guard) bool) (matched *Term, others []guard) {
	matched = never
	for _, g := range guards {
		if matches(g) {
			matched = or(matched, g.when)
		} else {
			others = append(others, onlyIf(Not(matched), []guard{g})...)
		}
	}
	return matched, others
}

func absence(guards []guard) (*Term, []guard) { return split(guards, guard.isAbsence) }

func awaited(guards []guard) (*Term, []guard) {
	return split(guards, func(g guard) bool { return g.reason == pending })
}

// anyOf returns the condition that some guard holds.
func anyOf(guards []guard) *Term {
	some, _ := split(guards, func(guard) bool { return true })
	return some
}

// orElse is a ?? b.
func orElse(a, b value) value {
	missing, others := absence(a.guards)
	return value{choose(missing, b.Term, a.Term), append(others, onlyIf(missing, b.guards)...)}
}

// asked returns v as the operand of ?? or present. There a lost entry is a failure, since the other side may still have it.
func (v value) asked() value {
	v.guards = slices.Clone(v.guards)
	for i := range v.guards {
		if v.guards[i].reason == lost {
			v.guards[i].reason = failure
		}
	}
	return v
}

// standIn returns a value of a class, for where there is none.
func standIn(class types.Class) *Term {
	switch class {
	case types.IntClass:
		return integer(types.Int{})
	case types.FloatClass:
		return float(0)
	case types.TextClass:
		return text("")
	}
	return never
}
