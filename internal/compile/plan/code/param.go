package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// A parameter is as narrow as all the calls in the program allow. That is known only once they have all been made,
// so a program is built again until no call asks for more.

type paramKey struct {
	t     *types.Type
	e     *types.Expr // one of paramsOf(t)
	reads bool
}

// param is what the calls of a function pass for one of its type's parameters.
type param struct {
	plan.Range
	lacks  [failure]bool // the reasons for which there may be no value; each is one more parameter
	given  bool          // a compound value may be as a user made it
	passed bool          // some call has been made
	used   int           // the last round in which code was made for it as it is
	widens int           // how often it has grown after code was made for it, in all rounds
}

// argument is a parameter inside its function.
type argument struct {
	reference
	lacks [failure]*Term
}

var lackNames = [failure]string{absent: " absent", unknown: " unknown", lost: " lost", pending: " pending"}

func (b *builder) paramOf(key paramKey) *param {
	if b.params[key] == nil {
		b.params[key] = &param{}
	}
	return b.params[key]
}

// shapeOfParam returns the type of a parameter that is passed by a pointer, or nil for a number, a bool or UTF-8 text.
func shapeOfParam(e *types.Expr) *types.Type {
	if len(e.Types) == 1 && (e.Class == types.NodeClass || e.Types[0].Encoding != types.UTF8) {
		return e.Types[0]
	}
	return nil
}

func (b *builder) paramForm(key paramKey) *Form {
	e := key.e
	switch {
	case shapeOfParam(e) != nil:
		return pointerTo(b.formOf(shapeOfParam(e)))
	case e.Class == types.IntClass:
		return holding(b.paramOf(key).Range)
	case e.Class == types.TextClass && len(e.Types) == 1 && e.Types[0].Kind == types.Bytes:
		return bytesForm
	case e.Class == types.NodeClass && len(e.Types) > 1:
		b.refuse("the parameter %s of %s has no one type", e.Source, key.t.Name)
	}
	return standIn(key.e.Class).Form
}

func (b *builder) declareParam(c *context, key paramKey) (arg argument) {
	p, e := b.paramOf(key), key.e
	p.used = b.round
	arg.at = c.add(e.Source, b.paramForm(key)).within(p.Range)
	if shapeOfParam(e) != nil {
		arg.t, arg.at, arg.state = shapeOfParam(e), arg.at.deref(), decoded
	}
	if p.given {
		arg.state = given
	}
	for why := range p.lacks {
		arg.lacks[why] = never
		if p.lacks[why] {
			arg.lacks[why] = c.add(e.Source+lackNames[why], boolForm)
		}
	}
	return arg
}

// paramsOf returns a type's parameters, and then what its type arguments read of the structs around it, as in List<bytes(n)>.
func (s *survey) paramsOf(t *types.Type) []*types.Expr {
	known, ok := s.captures[t]
	if ok || !t.Has(types.Dynamic) || t.Kind != types.Struct && t.Kind != types.Union {
		return append(slices.Clip(t.Params), known...)
	}
	var found []*types.Expr
	note := func(e *types.Expr, _ bool) {
		if (e.Op == types.FieldRef || e.Op == types.Param) && e.Owner != t && indexOfName(found, e) < 0 {
			found = append(found, e)
		}
	}
	callees, ofItems := eachExpr(t, types.Dynamic, note)
	s.captures[t] = found
	for _, callee := range append(callees, ofItems...) {
		for _, e := range s.paramsOf(callee)[len(callee.Params):] {
			note(e, false)
		}
	}
	s.captures[t] = found
	return s.paramsOf(t)
}

// indexOfName finds the expression that names the same field or parameter as e.
func indexOfName(list []*types.Expr, e *types.Expr) int {
	return slices.IndexFunc(list, func(x *types.Expr) bool { return x.Op == e.Op && x.Owner == e.Owner && x.Slot == e.Slot })
}

// param returns a parameter, or a field of a struct around this one.
func (s *scope) param(e *types.Expr) []reference {
	at := -1
	if s.rec != nil {
		at = indexOfName(s.paramsOf(s.rec.Type), e)
	}
	switch {
	case at >= 0 && !s.own && s.caller != nil:
		return s.caller.argument(e, at)
	case at < 0 || !s.own:
		return s.refuseReference(e, "%s is read where it is not known, outside the type that has it", e.Source)
	}
	arg := s.fn.args[at]
	ref := arg.unless(guarded(arg.lacks[pending], pending, bitio.Check, e.Source+" is not known yet"))
	return []reference{ref.unless(absentWhen(arg.lacks[absent], e)).unless(entryGuards(arg.lacks[lost], arg.lacks[unknown], e))}
}

// pass returns the arguments for one parameter. One that has no value fails only where it is needed.
func (f *function) pass(key paramKey, e *plan.Expr) []*Term {
	v, isGiven := f.argument(key, e)
	p := f.paramOf(key)
	grown := *p
	grown.passed, grown.given = true, p.given || isGiven
	if v.Form.IsInteger() {
		grown.Range = p.including(v.Range)
	}
	lacks, sofar := [failure]*Term{never, never, never, never}, never
	for _, g := range v.guards {
		if g.reason == failure {
			f.raise(onlyIf(Not(sofar), []guard{g}))
			continue
		}
		lacks[g.reason], grown.lacks[g.reason] = or(lacks[g.reason], and(Not(sofar), g.when)), true
		sofar = or(sofar, g.when)
	}
	if grown != *p && p.used == f.round {
		f.stale = true
		grown.widens++
	}
	*p = grown
	p.used = f.round
	args := []*Term{convert(v.Term, f.paramForm(key))}
	for why, needed := range p.lacks {
		if needed {
			args = append(args, lacks[why])
		}
	}
	return args
}

// including returns the parameter's range with another in it. One that keeps growing, as in a recursion, jumps to its end.
func (p *param) including(r plan.Range) plan.Range {
	const patience = 8
	both := p.Union(r)
	switch {
	case !p.passed:
		return r
	case both == p.Range || p.widens < patience:
		return both
	case both.Inside(counts):
		return counts
	case both.Inside(plan.Int64):
		return plan.Int64
	}
	return both.Union(plan.Range{Max: types.MaxInt}).Union(holding(both).bounds())
}

func (f *function) argument(key paramKey, e *plan.Expr) (v value, isGiven bool) {
	shape := shapeOfParam(key.e)
	if shape == nil {
		return f.expr(e), false
	}
	ref, ok := f.compound(e, shape)
	if !ok {
		f.refuse("the argument %s is not one value of the type %s", e.Source, shape.Name)
		return value{Term: zeroOf(pointerTo(f.formOf(shape)))}, false
	}
	return value{f.addressOf(ref.at), ref.guards}, ref.state != decoded
}

// addressOf returns a pointer to a value, or to a copy of one that has no place.
func (f *function) addressOf(t *Term) *Term {
	if !t.isPlace() {
		t = f.local("value", t)
	}
	return t.address()
}

// caller is where a struct that is seen from outside got its arguments.
type caller struct {
	*scope
	args []*types.Expr
}

// callerOf returns the caller of a field's struct, or nil if that needs none.
func (s *scope) callerOf(f *types.Field) *caller {
	t := f.Type
	for t.Kind != types.Call && inMemory(t) != t || t.Kind == types.Optional {
		t = t.Elem
	}
	switch {
	case t.Kind == types.Call:
		return &caller{s.inside(s.rec.outline.Around(f)), t.Args}
	case t.Kind == types.Struct && t.Has(types.Dynamic):
		return &caller{scope: s.inside(s.rec.outline.Around(f))}
	}
	return nil
}

func (c *caller) argument(e *types.Expr, at int) []reference {
	if at < len(c.args) {
		e = c.args[at]
	}
	return c.references(c.fromOutside(e))
}
