package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// needs is what earlier passes have found.
type needs struct {
	scopes    map[*types.Type]*scopeNeeds
	setsOrder bool
}

// scopeNeeds is what is needed of a struct or a union.
type scopeNeeds struct {
	fields   []*fieldNeeds
	hasNodes bool // some field needs its node, whether or not the value keeps it
	noPlaces bool // the code cannot note where its fields lie

	// What the interpreter reads: its fields, where its statements begin, and its arguments.
	frame, starts, passed bool
}

// fieldNeeds is what is needed of the fields of one name.
type fieldNeeds struct {
	key                   int
	value, presence, node bool // in a register; with node, the other two are not used
	bound                 bool // in the interpreter's frame
}

// scope is a struct or a union that is being inlined.
type scope struct {
	*plan.Routine
	needs     *scopeNeeds
	variables map[int]*variable
	places    map[*plan.Place]place
	reached   map[*plan.Wait]Register
	params    map[int]param // those that are in registers

	begun  int      // the Seq of the first statement whose start has not been noted
	into   target   // its node
	old    Operand  // in a change: the baseline's node,
	cursor Register // and the first of its children that has not been passed

	input   input    // of a writer
	written Register // says that the field which the struct stands for has been written
}

// variable is the registers of the fields of one name. The node's index is one more, so that 0 says that it is absent.
type variable struct {
	needs                 *fieldNeeds
	value, presence, node Register
	large                 bool // it may hold 2^63 or more
}

func (v *variable) nodeIndex() Operand { return Operand{v.node, 1<<64 - 1} }

// place is the registers of a [plan.Place].
type place struct{ begin, start, end Register }

// param is an argument. Its presence is Spare if it always has a value.
type param struct {
	number
	presence Register
	isNode   bool // it is compound, and the operand is its node
}

// keyOf is the same for the fields of a struct that have one name.
func keyOf(f *types.Field) int {
	if f.Slot < 0 {
		return -1 - f.Seq
	}
	return f.Slot
}

func (a *assembly) needsOf(t *types.Type) *scopeNeeds {
	if a.needs.scopes[t] == nil {
		a.needs.scopes[t] = &scopeNeeds{}
	}
	return a.needs.scopes[t]
}

// inlines reports whether a call's routine should be part of this program.
func (a *assembly) inlines(call *plan.Call) bool {
	if len(a.scopes) == 0 && call.Callee == a.root {
		return true
	}
	small := a.size < inlineSize && len(a.scopes) < inlineDepth && a.free < inlineRegs && len(call.Callee.Fields) <= mostFields
	return small && a.scopeOf(call.Callee) == nil
}

// scopeOf returns the scope of a type, or nil if that lies outside the program.
func (a *assembly) scopeOf(t *types.Type) *scope {
	at := slices.IndexFunc(a.scopes, func(s *scope) bool { return s.Type == t })
	if at < 0 {
		return nil
	}
	return a.scopes[at]
}

func (a *assembly) scope() *scope { return a.scopes[len(a.scopes)-1] }

// within assembles a call's arguments, and then body in the scope of its routine.
func (a *assembly) within(call *plan.Call, body func(*scope)) {
	s := &scope{Routine: a.planner.Inline(call), needs: a.needsOf(call.Callee), params: map[int]param{}}
	for slot, arg := range call.Args {
		a.argument(s, slot, arg)
	}
	passes := s.needs.passed && len(call.Args) > 0
	if passes {
		a.shareType(call.Type())
		a.emit(Instruction{Op: PushArguments, Site: &Site{Type: call.Type()}})
	}
	a.allocate(s)
	a.scopes = append(a.scopes, s)
	a.deepest = max(a.deepest, len(a.scopes))
	a.cost.Steps += len(call.Callee.Slots) / 16
	body(s)
	a.scopes = a.scopes[:len(a.scopes)-1]
	if passes {
		a.emit(Instruction{Op: PopArguments})
	}
}

// argument puts an argument in a register, if it is a number. The interpreter passes any other to what reads it.
func (a *assembly) argument(s *scope, slot int, arg *plan.Expr) {
	if arg.Class == types.NodeClass && arg.Certain() && a.hasNode(arg) && a.job != plan.Write {
		s.params[slot] = param{number: number{Operand: a.node(arg, nil)}, isNode: true}
		return
	}
	if !isNumber(arg.Class) || arg.Class != s.Type.Params[slot].Class || a.mayBeLost(arg) {
		a.cost.Steps += arg.Cost
		if arg.MayFail {
			a.require(&s.needs.passed)
		}
		return
	}
	if !arg.MayBeAbsent {
		s.params[slot] = param{number: a.number(arg, nil)}
		return
	}
	value := a.register()
	presence := a.register()
	absent := &label{}
	a.assign(presence, constant(0))
	a.moveInto(value, arg.Range, a.number(arg, absent))
	a.assign(presence, constant(1))
	a.land(absent)
	s.params[slot] = param{number: number{Operand{Register: value}, registerRange(arg.Range)}, presence: presence}
}

// allocate gives registers to what is needed of a scope, and clears those that say whether something is there.
func (a *assembly) allocate(s *scope) {
	cleared := func() Register {
		r := a.register()
		a.assign(r, constant(0))
		return r
	}
	s.variables = map[int]*variable{}
	s.places = map[*plan.Place]place{}
	s.reached = map[*plan.Wait]Register{}
	for _, needs := range s.needs.fields {
		v := &variable{needs: needs}
		if needs.node {
			v.node = cleared()
		}
		if needs.value && !needs.node {
			v.value = a.register()
		}
		if needs.presence && !needs.node {
			v.presence = cleared()
		}
		s.variables[needs.key] = v
	}
	for _, p := range s.Places {
		if slices.ContainsFunc(s.Type.Body, func(stmt *types.Stmt) bool { return stmt.Field == p.Field }) {
			s.places[p] = place{a.register(), a.register(), a.register()}
		} else {
			s.places[p] = place{cleared(), cleared(), cleared()}
		}
	}
	for _, wait := range s.Waits {
		s.reached[wait] = cleared()
	}
}

func (s *scope) variable(key int) *variable {
	if s.variables[key] == nil {
		needs := &fieldNeeds{key: key}
		s.needs.fields = append(s.needs.fields, needs)
		s.variables[key] = &variable{needs: needs}
	}
	return s.variables[key]
}

func (a *assembly) requireNode(s *scope, v *variable) {
	a.require(&v.needs.node)
	a.require(&s.needs.hasNodes)
}

// share lets the interpreter evaluate some expressions, by putting in its scope what they read of this program's.
func (a *assembly) share(exprs ...*types.Expr) {
	for _, e := range exprs {
		e.Walk(func(x *types.Expr) bool {
			s := a.scopeOf(x.Owner)
			if s != nil && x.Op != types.Select {
				a.shareFrom(s, x)
			}
			return true
		})
	}
}

func (a *assembly) shareFrom(s *scope, x *types.Expr) {
	if a.job == plan.Write { // a writer makes no nodes for the interpreter to read
		a.unsupported = true
	}
	if x.Op == types.Param {
		a.require(&s.needs.passed)
		return
	}
	a.require(&s.needs.frame)
	if x.Op == types.Run {
		a.require(&s.needs.starts)
	}
	for _, f := range x.Fields {
		v := s.variable(keyOf(f))
		a.requireNode(s, v)
		a.require(&v.needs.bound)
	}
}

// shareType is share for the expressions in a type that read outside it.
func (a *assembly) shareType(outer *types.Type) {
	seen := map[*types.Type]bool{}
	var visit func(inner ...*types.Type)
	visit = func(inner ...*types.Type) {
		for _, t := range inner {
			if t == nil || seen[t] || !t.Has(types.Dynamic) {
				continue
			}
			seen[t] = true
			visit(t.TypeArgs...)
			if t.Declaration != "" {
				continue
			}
			a.share(t.Length.Count)
			a.share(t.Args...)
			visit(t.Length.Prefix, t.Layer, t.Elem)
			if t.Kind == types.List {
				visit(t.Fields[0].Type)
			}
		}
	}
	visit(outer)
}
