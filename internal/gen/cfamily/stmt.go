package cfamily

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

// body is a function that is being printed, or a block or a lambda in one.
type body struct {
	*printer
	*variables
	fn         *code.Function
	lines      []string
	usesStream bool
	rest       []*code.Stmt // those after the current statement, unless a template has taken them
}

// variables are those of a function, and of all that is inside it.
type variables struct {
	taken    gen.Namespace
	names    map[*code.Var]string
	used     map[*code.Var]bool
	nullable map[*code.Var]bool // the pointers that may be null. The others are references
	constant map[*code.Var]bool // their names are those of constants
	callees  []*function        // one for each call of a generated function
}

func (p *printer) newBody() *body {
	vars := &variables{
		taken: gen.NewNamespace("r", "w"), names: map[*code.Var]string{},
		used: map[*code.Var]bool{}, nullable: map[*code.Var]bool{}, constant: map[*code.Var]bool{},
	}
	return &body{printer: p, variables: vars, fn: &code.Function{Job: plan.Compare}}
}

// inner returns a body that sees the variables of b.
func (b *body) inner(fn *code.Function) *body {
	return &body{printer: b.printer, variables: b.variables, fn: fn}
}

func (b *body) String() string { return strings.Join(append(b.lines, ""), "\n") }

func (b *body) line(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

func (b *body) declareName(v *code.Var) string {
	if b.names[v] == "" {
		b.names[v] = b.local(b.taken, v.Name)
		b.nullable[v] = v.Form.MayBeNull
	}
	return b.names[v]
}

func (b *body) name(v *code.Var) string {
	b.used[v] = true
	return b.declareName(v)
}

func (b *body) stream() string {
	b.usesStream = true
	return stream(b.fn.Job)
}

// effective returns the statements of a function but for a last one that only returns.
func effective(fn *code.Function) []*code.Stmt {
	stmts := fn.Body
	last := len(stmts) - 1
	if last >= 0 && stmts[last].Action == code.Leave && stmts[last].Text == "" {
		return stmts[:last]
	}
	return stmts
}

func (b *body) function(fn *code.Function) *body {
	b.fn = fn
	if fn.Result != nil && fn.Result.Name != "" {
		b.declare(&code.Stmt{Vars: []*code.Var{fn.Result}})
	}
	b.statements(effective(fn))
	return b
}

func (b *body) statements(stmts []*code.Stmt) {
	outer := b.rest
	for b.rest = stmts; len(b.rest) > 0; {
		s := b.rest[0]
		b.rest = b.rest[1:]
		b.statement(s)
	}
	b.rest = outer
}

func (b *body) statement(s *code.Stmt) {
	//exhaustive:enforce
	switch s.Action {
	case code.Declare:
		b.declare(s)
	case code.Assign:
		b.assign(s.Terms[0], s.Terms[1])
	case code.Copy:
		b.overwrite(s.Terms[0], s.Terms[1])
	case code.Clear:
		b.clear(b, s.Terms[0].Form, b.term(s.Terms[0]))
	case code.Do:
		b.do(s.Terms[0])
	case code.Discard:
		b.ignore(s.Terms[0])
	case code.If:
		b.branches("if", s)
	case code.Switch:
		b.cases(s)
	case code.Each:
		b.each(s)
	case code.While:
		b.loop(b.declareName(s.Vars[0]), "", b.term(s.Terms[0]).code, s.Body)
	case code.Break:
		b.line("break;")
	case code.Return:
		b.line("%s", b.returning(s.Terms))
	case code.Fail:
		b.fail(s)
	case code.FailInRun:
		place := b.terms(s.Terms[:2])
		b.line("%s.%s(%s, %s, %s);", b.stream(), b.functionName("refuse"), place, b.kind(s.Kind), b.message(s.Text, s.Terms[2:]))
	case code.Leave:
		b.line("if (%s) %s", b.hasFailed(s), b.returning(nil))
	}
}

// do prints a primitive or a call. A template may be whole statements, or none.
func (b *body) do(t *code.Term) {
	text := b.term(t).code
	switch {
	case text == "":
	case strings.HasSuffix(text, ";") || strings.HasSuffix(text, "}"):
		b.line("%s", text)
	default:
		b.line("%s;", text)
	}
}

func (b *body) ignore(t *code.Term) {
	if t.Op == code.Call || isUse(t, code.Aside) {
		b.do(t)
	} else {
		b.line(b.discard, b.term(t))
	}
}

func isUse(t *code.Term, primitives ...code.Primitive) bool {
	return t.Op == code.Use && slices.Contains(primitives, t.Primitive)
}

func (b *body) returning(result []*code.Term) string {
	switch {
	case result != nil:
		return "return " + b.term(result[0]).code + ";"
	case b.fn.Result == nil:
		return "return;"
	case b.fn.Result.Name == "":
		return b.returning([]*code.Term{{Form: b.fn.Result.Form}})
	}
	return "return " + b.name(b.fn.Result) + ";"
}

func leaves(stmts []*code.Stmt) bool {
	return len(stmts) > 0 && (stmts[len(stmts)-1].Action == code.Return || stmts[len(stmts)-1].Action == code.Break)
}

func (b *body) branches(keyword string, s *code.Stmt) {
	condition, then, otherwise := s.Terms[0], s.Body, s.Else
	if then == nil {
		condition, then, otherwise = code.Not(condition), otherwise, nil
	}
	head := fmt.Sprintf("%s (%s)", keyword, b.term(condition))
	if keyword == "if" && len(then) == 1 && leaves(then) && otherwise == nil {
		b.statements(then)
		b.lines[len(b.lines)-1] = head + " " + b.lines[len(b.lines)-1]
		return
	}
	b.line("%s {", head)
	b.statements(then)
	if len(otherwise) == 1 && otherwise[0].Action == code.If {
		b.branches("} else if", otherwise[0])
		return
	}
	if otherwise != nil {
		b.line("} else {")
		b.statements(otherwise)
	}
	b.line("}")
}

func (b *body) cases(s *code.Stmt) {
	subject := s.Terms[0]
	if !subject.Form.IsInteger() || subject.Form.Kind == code.Wide {
		b.statements(asBranches(subject, s.Cases))
		return
	}
	b.line("switch (%s) {", b.exact(subject))
	for _, c := range s.Cases {
		labels := []string{"default:"}
		if c.Values != nil {
			labels = nil
		}
		for _, value := range c.Values {
			labels = append(labels, "case "+b.term(value).code+":")
		}
		b.line("%s {", strings.Join(labels, "\n"))
		b.statements(c.Body)
		if !leaves(c.Body) {
			b.line("break;")
		}
		b.line("}")
	}
	if !slices.ContainsFunc(s.Cases, func(c code.Case) bool { return c.Values == nil }) {
		b.line("default: break;")
	}
	b.line("}")
}

// asBranches returns the cases of a switch as ifs.
func asBranches(subject *code.Term, cases []code.Case) (otherwise []*code.Stmt) {
	for _, c := range cases {
		if c.Values == nil {
			otherwise = c.Body
		}
	}
	for _, c := range slices.Backward(cases) {
		var matches *code.Term
		for _, value := range c.Values {
			equal := operate(types.Equal, boolForm, subject, value)
			if matches != nil {
				equal = operate(types.Or, boolForm, matches, equal)
			}
			matches = equal
		}
		if matches != nil {
			otherwise = []*code.Stmt{{Action: code.If, Terms: []*code.Term{matches}, Body: c.Body, Else: otherwise}}
		}
	}
	return otherwise
}

func (b *body) each(s *code.Stmt) {
	over, index := s.Terms[0], cmp.Or(s.Vars[0], &code.Var{Name: "i", Form: countForm})
	name := b.declareName(index)
	if over.Form.IsInteger() {
		b.loop(name, "", binary(primary(name), "<", b.term(over)).code, s.Body)
		return
	}
	count := b.local(b.taken, "n")
	length := b.term(&code.Term{Op: code.Use, Form: countForm, Primitive: code.Length, Args: s.Terms})
	b.loop(name, count+" = "+length.code, name+" < "+count, s.Body)
}

// loop prints one that counts its rounds, and may declare one more int.
func (b *body) loop(index, more, condition string, stmts []*code.Stmt) {
	b.line("for (int %s; %s; %s++) {", list(index+" = 0", more), condition, index)
	b.statements(stmts)
	b.line("}")
}
