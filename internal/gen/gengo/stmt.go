package gengo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/bitio"
)

// body is a Go function that is being printed.
type body struct {
	*printer
	job   plan.Job
	lines []string
	taken gen.Namespace
	vars  map[*code.Var]string
}

func (p *printer) newBody() *body {
	return &body{printer: p, job: plan.Compare, taken: gen.Namespace{}, vars: map[*code.Var]string{}}
}

func (b *body) String() string { return strings.Join(append(b.lines, ""), "\n") }

func (b *body) line(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

func (b *body) name(v *code.Var) string {
	if v == nil {
		return "_"
	}
	if b.vars[v] == "" {
		b.vars[v] = b.local(b.taken, v.Name)
	}
	return b.vars[v]
}

// inner returns the statements of a function, which sees the variables that are in b.
func (b *body) inner(fn *code.Function) string {
	inner, stmts := &body{printer: b.printer, job: fn.Job, taken: b.taken, vars: b.vars}, fn.Body
	last := len(stmts) - 1
	if last >= 0 && stmts[last].Action == code.Leave && stmts[last].Text == "" {
		stmts = stmts[:last]
	}
	inner.statements(stmts)
	return inner.String()
}

func (b *body) params(vars []*code.Var) string {
	var declared []string
	for i, v := range vars {
		if i+1 < len(vars) && vars[i+1].Form.Is(v.Form) {
			declared = append(declared, b.name(v))
		} else {
			declared = append(declared, b.name(v)+" "+b.goType(v.Form))
		}
	}
	return list(declared...)
}

// streamParam declares a job's reader or writer.
func (b *body) streamParam(job plan.Job) string {
	switch stream(job) {
	case "r":
		return "r *" + b.runtime("Reader")
	case "w":
		return "w *" + b.runtime("Writer")
	}
	return ""
}

func (b *body) result(fn *code.Function) string {
	switch {
	case fn.Result == nil:
		return ""
	case fn.Result.Name == "":
		return b.goType(fn.Result.Form)
	}
	return "(" + b.params([]*code.Var{fn.Result}) + ")"
}

// lambda returns a function literal. Its reader or writer comes after its value, as in a replicate.Codec.
func (b *body) lambda(fn *code.Function) string {
	first := min(len(fn.Params), 1)
	if fn.Job == plan.Compare {
		first = len(fn.Params)
	}
	params := list(b.params(fn.Params[:first]), b.streamParam(fn.Job), b.params(fn.Params[first:]))
	head := fmt.Sprintf("func(%s) %s {", params, b.result(fn))
	only := fn.Body
	if len(only) == 1 && only[0].Action == code.Return && fn.Job == plan.Compare {
		return head + "return " + b.term(only[0].Terms[0]).code + "}"
	}
	return head + "\n" + b.inner(fn) + "}"
}

func (b *body) statements(stmts []*code.Stmt) {
	for _, s := range stmts {
		b.statement(s)
	}
}

func (b *body) statement(s *code.Stmt) {
	//exhaustive:enforce
	switch s.Action {
	case code.Declare:
		b.declare(s)
	case code.Assign:
		b.line("%s = %s", b.term(s.Terms[0]), b.term(s.Terms[1]))
	case code.Do:
		b.line("%s", b.term(s.Terms[0]))
	case code.Discard:
		b.discard(s.Terms[0])
	case code.Copy:
		b.copy(s.Terms[0].Form, b.term(s.Terms[0]), b.typed(s.Terms[1]))
	case code.Clear:
		b.clear(s.Terms[0].Form, b.term(s.Terms[0]))
	case code.If:
		b.branches("if", s)
	case code.Switch:
		b.cases(s)
	case code.Each:
		b.loop(b.rangeClause(s), s.Body)
	case code.While:
		b.loop(fmt.Sprintf("%s := 0; %s; %[1]s++", b.name(s.Vars[0]), b.term(s.Terms[0])), s.Body)
	case code.Break:
		b.line("break")
	case code.Return:
		b.line("return %s", b.terms(s.Terms))
	case code.Fail:
		b.fail(s)
	case code.FailInRun:
		run, field := b.term(s.Terms[0]).address(), b.term(s.Terms[1])
		b.line("r.Refuse(%s, %s, %s, %s)", run, field, b.kind(s.Kind), b.message(s.Text, s.Terms[2:]))
	case code.Leave:
		b.line("if %s {\nreturn\n}", b.failed(s))
	}
}

func (b *body) declare(s *code.Stmt) {
	if s.Terms == nil {
		b.line("var %s", b.params(s.Vars))
		return
	}
	var names []string
	for _, v := range s.Vars {
		names = append(names, b.name(v))
	}
	b.line("%s := %s", list(names...), b.typed(s.Terms[0]))
}

func (b *body) discard(t *code.Term) {
	if t.Op == code.Use && t.Primitive == code.Aside {
		b.line("%s", b.term(t))
	} else {
		b.line("_ = %s", b.term(t))
	}
}

func (b *body) branches(keyword string, s *code.Stmt) {
	condition, then, otherwise := s.Terms[0], s.Body, s.Else
	if then == nil {
		condition, then, otherwise = code.Not(condition), otherwise, nil
	}
	b.line("%s %s {", keyword, b.term(condition))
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
	b.line("switch %s {", b.typed(s.Terms[0]))
	for _, c := range s.Cases {
		if c.Values == nil {
			b.line("default:")
		} else {
			b.line("case %s:", b.terms(c.Values))
		}
		b.statements(c.Body)
	}
	b.line("}")
}

func (b *body) rangeClause(s *code.Stmt) string {
	if s.Vars[0] == nil {
		return "range " + b.typed(s.Terms[0]).code
	}
	return b.name(s.Vars[0]) + " := range " + b.typed(s.Terms[0]).code
}

func (b *body) loop(clause string, stmts []*code.Stmt) {
	b.line("for %s {", clause)
	b.statements(stmts)
	b.line("}")
}

// failed returns the condition of a Leave.
func (b *body) failed(s *code.Stmt) string {
	if s.Text == "" {
		return stream(b.job) + ".Failure() != nil"
	}
	return stream(b.job) + ".Failed(" + list(strconv.Quote(s.Text), b.terms(s.Terms)) + ")"
}

func (b *body) fail(s *code.Stmt) {
	bit, message := s.Terms[0], b.message(s.Text, s.Terms[1:])
	if s.Kind == bitio.Value && bit.Op == code.Use && bit.Primitive == code.Position && !b.job.Reads() {
		b.line("w.Reject(%s)", message)
		return
	}
	b.line("%s.Failf(%s, %s, %s)", stream(b.job), b.kind(s.Kind), b.term(bit), message)
}

func (b *body) kind(kind bitio.Kind) string { return b.need("bitio") + "." + exported(string(kind)) }

func (b *body) message(format string, args []*code.Term) string {
	parts := []string{strconv.Quote(format)}
	for _, arg := range args {
		shown := b.anyInt(arg).code
		switch arg.Form.Kind {
		case code.Wide:
			b.need("Format")
			parts = append(parts, b.need("shownInt")+"("+shown+")")
		case code.Enum, code.Tag: // whose String would be printed
			parts = append(parts, integerType(arg.Form)+"("+b.term(arg).code+")")
		default:
			parts = append(parts, shown)
		}
	}
	return list(parts...)
}
