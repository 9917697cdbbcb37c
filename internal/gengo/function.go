package gengo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

type mode uint8

const (
	comparing mode = iota // or copying: there is no reader or writer
	reading
	writing
)

// function is the body of a Go function that is being written.
//
// Failures stick in the reader or writer, so the code for a value runs straight through,
// and whoever names the value follows it with [function.check].
type function struct {
	*scope  // of the receiver, v
	mode    mode
	io      string // r or w
	lines   []string
	locals  namespace
	checked bool // no failure can have got past the last line

	path    string // of the current value, with [] for each of indexes
	indexes []string

	extents  map[int]string // by slot: the variables that record where fields lie
	prelude  []string
	later    []postponed
	settling bool         // the postponed statements are being written
	stmt     *types.Stmt  // the current one
	claimed  map[int]bool // the stores, by Seq, whose keys have been claimed
}

// site is a value in a function.
type site struct {
	t        *types.Type
	place    place
	clamp    bool
	baseline string       // a pointer to the same value in the message's baseline, or "" where there is none
	field    *types.Field // if the value is a whole field of the receiver
}

// inner returns the site of what a wrapper or a list holds.
func (s site) inner(t *types.Type, p place) site { return site{t: t, place: p, clamp: s.clamp} }

func (g *generator) newFunction(rec *record, m mode) *function {
	f := &function{mode: m, io: map[mode]string{reading: "r", writing: "w"}[m], locals: namespace{}, claimed: map[int]bool{}}
	f.scope = &scope{generator: g, owner: rec, self: "*v", decoded: m == reading, in: f}
	return f
}

func (f *function) String() string {
	return strings.Join(append(append(f.prelude, f.lines...), ""), "\n")
}

func (f *function) line(format string, args ...any) {
	f.lines, f.checked = append(f.lines, fmt.Sprintf(format, args...)), false
}

// local declares a variable.
func (f *function) local(name, value string) string {
	name = f.locals.claim(name)
	f.line("%s := %s", name, value)
	return name
}

// when writes the body under a condition.
func (f *function) when(condition string, body func()) {
	switch condition {
	case "true":
		body()
	case "false":
	default:
		f.line("if %s {", condition)
		body()
		f.line("}")
	}
}

// either writes an if and its else, and leaves out one that is empty.
func (f *function) either(condition string, then, otherwise func()) {
	first, second := f.capture(then), f.capture(otherwise)
	switch {
	case first != "" && second != "":
		f.line("if %s {\n%s\n} else {\n%s\n}", condition, first, second)
	case first != "":
		f.line("if %s {\n%s\n}", condition, first)
	case second != "":
		f.line("if %s {\n%s\n}", not(condition), second)
	}
}

// capture returns what body writes, rather than adding it to the function.
func (f *function) capture(body func()) string {
	outer := f.lines
	f.lines = nil
	body()
	code := strings.Join(f.lines, "\n")
	f.lines = outer
	return code
}

// closure is capture for the body of a function literal, whose caller names the failures.
func (f *function) closure(body func()) string {
	path, indexes := f.path, f.indexes
	f.path, f.indexes = "", nil
	defer func() { f.path, f.indexes = path, indexes }()
	return f.capture(body)
}

// named writes the code for a step of the path, and the check after it.
func (f *function) named(step, index string, body func()) {
	path, indexes := f.path, f.indexes
	if f.path += step; index != "" {
		f.indexes = append(indexes[:len(indexes):len(indexes)], index)
	}
	before := len(f.lines)
	if body(); len(f.lines) > before && !f.checked {
		f.check()
	}
	f.path, f.indexes = path, indexes
}

// check returns from the function after a failure, with the current path on it.
func (f *function) check() {
	condition := f.io + ".Failure() != nil"
	if f.path != "" {
		condition = fmt.Sprintf("%s.Failed(%s)", f.io, strings.Join(append([]string{strconv.Quote(f.path)}, f.indexes...), ", "))
	}
	// One short statement reads best as part of the if.
	if last := len(f.lines) - 1; last >= 0 && len(f.lines[last]) < 80 && !strings.ContainsAny(f.lines[last], "{}:\n") && !strings.HasPrefix(f.lines[last], "var ") {
		condition, f.lines = f.lines[last]+"; "+condition, f.lines[:last]
	}
	f.line("if %s {\nreturn\n}", condition)
}

func (f *function) pos() string { return f.io + ".Pos()" }

var kindNames = map[bitio.Kind]string{
	bitio.Range: "bitio.Range", bitio.Constant: "bitio.Constant", bitio.Checksum: "bitio.Checksum",
	bitio.Check: "bitio.Check", bitio.State: "bitio.State", bitio.Value: "bitio.Value",
}

// problem is a failure that code can raise. Its format has a verb for each of args, which are code.
type problem struct {
	kind   bitio.Kind
	format string
	args   []string
}

// literally makes schema text safe inside a format.
func literally(text string) string { return strings.ReplaceAll(text, "%", "%%") }

func (p problem) message() string {
	return strings.Join(append([]string{strconv.Quote(p.format)}, p.args...), ", ")
}

// failIf raises a problem at a bit.
func (f *function) failIf(condition, bit string, p problem) {
	f.when(condition, func() {
		if p.kind == bitio.Value && bit == "w.Pos()" {
			f.line("w.Reject(%s)", p.message())
		} else {
			f.line("%s.Failf(%s, %s, %s)", f.io, kindNames[p.kind], bit, p.message())
		}
	})
}

// forbidden is the kind of failure for a value that its type does not allow.
func (f *function) forbidden() bitio.Kind {
	if f.mode == reading {
		return bitio.Range
	}
	return bitio.Value
}

// guarded raises the ways in which an expression can fail, and returns it.
func (f *function) guarded(t term) term {
	for _, guard := range t.guards {
		if f.mode != comparing {
			f.failIf(guard.when, f.pos(), problem{kind: guard.kind, format: literally(guard.message)})
		}
	}
	t.guards = nil
	return t
}

func (f *function) begin() {
	f.line("if !%s.Begin(bitio.%s) {\nreturn\n}", f.io, map[bitio.Order]string{bitio.LSBFirst: "LSBFirst", bitio.MSBFirst: "MSBFirst"}[f.order])
	if f.owner != nil && f.isRecursive(f.owner.Type) {
		f.line("if !%s.Descend() {\nreturn\n}\ndefer %[1]s.Ascend()", f.io)
	}
}

// call returns a call of a method of a struct or a union, which s is, or passes arguments to.
func (f *function) call(s site, name, first string) string {
	t, args := s.t, []string{first}
	if t.Kind == types.Call {
		t = t.Elem
	}
	if t.Kind != types.Struct && t.Kind != types.Union {
		f.refuse("%s takes arguments that are known only at run time", t.Name)
		return "false"
	}
	if s.clamp {
		f.refuse("@clamp is on %s, which is a struct", t.Name)
	}
	if t.Has(types.UsesBaseline) {
		args = append(args, f.baselineOf(s))
	}
	if t.Has(types.UsesTables) {
		args = append(args, "tables")
	}
	for slot := range t.Params {
		if f.mode == writing && f.isLate(s.t.Args[slot]) {
			f.refuse("the argument %s is derived from what is written later", s.t.Args[slot].Source)
		}
		param, arg := f.param(t, slot), f.expr(s.t.Args[slot])
		if arg.guards != nil || arg.class != param.class || !arg.within(param.lo, param.hi) {
			f.refuse("the argument %s may be absent or too large", s.t.Args[slot].Source)
		}
		args = append(args, arg.as(param.goType))
	}
	return fmt.Sprintf("%s(%s)", s.place.dot(method(t, name)), strings.Join(args, ", "))
}

func (f *function) baselineOf(s site) string {
	if s.baseline == "" {
		f.refuse("a delta without from is inside a list, an optional or a union")
		return "nil"
	}
	return s.baseline
}
