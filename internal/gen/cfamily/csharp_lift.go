package cfamily

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
)

// This file makes methods of blocks and loops, with the variables that they use as parameters.

// closure returns the statements of a block, or the value of a lambda. It is a call if they would return from too much.
func (c csharp) closure(b *body, fn *code.Function) string {
	stmts := effective(fn)
	switch {
	case fn.Result != nil && len(stmts) == 1:
		return b.inner(fn).term(stmts[0].Terms[0]).code
	case fn.Result == nil && !slices.ContainsFunc(stmts, returns):
		return b.inner(fn).function(fn).String()
	}
	inner, captured := b.inner(fn).function(fn), b.captured(&code.Term{Function: fn})
	if fn.Result != nil {
		return c.lift(inner, "is mark", c.typeName(fn.Result.Form), captured)
	}
	return c.lift(inner, jobNames[fn.Job]+" "+c.where+" block", "void", captured) + ";\n"
}

func returns(s *code.Stmt) bool {
	inCase := func(c code.Case) bool { return slices.ContainsFunc(c.Body, returns) }
	inside := slices.ContainsFunc(s.Body, returns) || slices.ContainsFunc(s.Else, returns) || slices.ContainsFunc(s.Cases, inCase)
	return inside || s.Action == code.Return || s.Action == code.Leave
}

// loopItems is what the parameters of a loop's lambda stand for.
var loopItems = []string{"items[k]", "others[k]"}

// liftLoop makes a method of a primitive that goes through a list, and returns a call of it.
func (c csharp) liftLoop(b *body, t *code.Term, l loop) string {
	captured := b.captured(t)
	for i, v := range t.Args[len(t.Args)-1].Function.Params {
		b.names[v] = loopItems[i]
	}
	inner := b.inner(&code.Function{Job: b.fn.Job})
	outerItems := map[*code.Var]string{}
	for _, v := range captured { // the item of a loop around this one becomes a parameter like any other
		if slices.Contains(loopItems, b.names[v]) {
			outerItems[v] = b.names[v]
			b.names[v] = b.local(b.taken, v.Name)
		}
	}
	inner.line("%s", inner.expand(t, l.body))
	if !inner.usesStream {
		inner.fn.Job = plan.Compare
	}
	name := c.method(inner, c.where+" "+l.name, c.typeName(t.Form), captured)
	for v, item := range outerItems {
		b.names[v] = item
	}
	return name + c.arguments(inner, captured)
}

// lift makes a method of a body, and returns a call of it.
func (c csharp) lift(inner *body, role, result string, captured []*code.Var) string {
	return c.method(inner, role, result, captured) + c.arguments(inner, captured)
}

// method declares a method, unless there is one that is the same, and returns its name.
func (c csharp) method(b *body, role, result string, params []*code.Var) string {
	declared := []string{csharpStream(b.fn.Job)}
	for _, v := range params {
		typeName := c.typeName(v.Form)
		if v.Form.Kind == code.Pointer {
			typeName = c.typeName(v.Form.Elem)
		}
		if b.nullable[v] {
			typeName = fmt.Sprintf(c.pointerType, typeName)
		}
		declared = append(declared, passing(v)+typeName+" "+b.name(v))
	}
	text := fmt.Sprintf("(%s) {\n%s}\n", list(declared...), b)
	if c.lifted[result+text] == "" {
		c.lifted[result+text] = c.global(pascal(role))
		c.methods.line("private static %s %s%s", result, c.lifted[result+text], text)
	}
	return c.lifted[result+text]
}

func (csharp) arguments(b *body, params []*code.Var) string {
	args := []string{stream(b.fn.Job)}
	for _, v := range params {
		args = append(args, passing(v)+b.name(v))
	}
	return "(" + list(args...) + ")"
}

// passing returns how a captured variable is passed: by reference, since a block may assign to it.
func passing(v *code.Var) string {
	if isTables(v.Form) {
		return ""
	}
	return "ref "
}

// captured returns the variables that a term uses and does not declare.
func (b *body) captured(t *code.Term) (vars []*code.Var) {
	own := map[*code.Var]bool{}
	declare := func(declared []*code.Var) {
		for _, v := range declared {
			own[v] = true
		}
	}
	var inTerm func(*code.Term)
	var inBody func([]*code.Stmt)
	inTerm = func(t *code.Term) {
		if t.Op == code.Variable && !own[t.Var] && !b.constant[t.Var] {
			own[t.Var], vars = true, append(vars, t.Var)
		}
		if t.Function != nil {
			declare(t.Function.Params)
			inBody(t.Function.Body)
		}
		for _, arg := range t.Args {
			inTerm(arg)
		}
	}
	inBody = func(stmts []*code.Stmt) {
		for _, s := range stmts {
			declare(s.Vars)
			inTerm(&code.Term{Args: s.Terms})
			inBody(s.Body)
			inBody(s.Else)
			for _, c := range s.Cases {
				inBody(c.Body)
			}
		}
	}
	inTerm(t)
	return vars
}
