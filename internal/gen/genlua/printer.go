package genlua

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// printer holds the Lua of one schema. Its methods return Lua expressions, and define what those name.
type printer struct {
	*survey
	schema  *schema.Schema
	name    string
	planner plan.Planner

	lines    strings.Builder
	defined  map[string]string // by expression: its place in def
	count    int               // of those places
	shapes   map[*types.Type]string
	fields   map[*types.Field]string
	routines map[*plan.Routine]string
	pending  []*plan.Routine // named, but without a body yet
	filters  filters

	where     string // the type and the field that are being printed
	undecoded []string
}

func newPrinter(s *schema.Schema, name string) *printer {
	return &printer{
		survey: surveyOf(s.Schema), schema: s, name: name, filters: filters{byKey: map[filterKey]*filter{}},
		defined: map[string]string{}, shapes: map[*types.Type]string{}, fields: map[*types.Field]string{},
		routines: map[*plan.Routine]string{},
	}
}

// leaveUndecoded notes what the dissector cannot do in the current place, and returns the reason as a string.
func (p *printer) leaveUndecoded(reason string) string {
	line := gen.Comment(p.where + ": " + reason)
	if !slices.Contains(p.undecoded, line) {
		p.undecoded = append(p.undecoded, line)
	}
	return quote(reason)
}

// defineNew evaluates an expression when the file loads, and returns its name.
func (p *printer) defineNew(expression string) string {
	p.count++
	name := fmt.Sprintf("def[%d]", p.count)
	p.assign(name, expression)
	return name
}

func (p *printer) assign(name, expression string) {
	fmt.Fprintf(&p.lines, "%s = %s\n", name, expression)
}

// define is defineNew for an expression whose uses may share one value.
func (p *printer) define(expression string) string {
	if p.defined[expression] == "" {
		p.defined[expression] = p.defineNew(expression)
	}
	return p.defined[expression]
}

// longestInline keeps expressions readable, and within Lua's limits on nesting and registers.
const longestInline = 100

func (p *printer) shortened(expression string) string {
	if len(expression) > longestInline {
		return p.define(expression)
	}
	return expression
}

func (p *printer) call(function string, args ...string) string {
	return p.shortened(callText(function, args...))
}

func callText(function string, args ...string) string {
	for len(args) > 0 && args[len(args)-1] == null {
		args = args[:len(args)-1]
	}
	return function + "(" + strings.Join(args, ", ") + ")"
}

func (p *printer) table(items ...string) string { return p.shortened(braced(items)) }

func braced(items []string) string { return "{" + strings.Join(items, ", ") + "}" }

func entry(key, value string) string { return "[" + key + "] = " + value }

const null = "nil"

func number(n int) string { return strconv.Itoa(n) }

func truth(v bool) string { return strconv.FormatBool(v) }

func order(o bitio.Order) string {
	if o == bitio.MSBFirst {
		return "MSB"
	}
	return "LSB"
}

// quote returns a string literal of printable ASCII.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted = fmt.Appendf(quoted, `\%03d`, b)
		} else {
			quoted = append(quoted, b)
		}
	}
	return string(append(quoted, '"'))
}

// mostSmall is the largest integer that the runtime holds as a number.
const mostSmall = 1<<53 - 1

func (p *printer) integer(n types.Int) string {
	if n.Within(types.Signed(-mostSmall), types.Signed(mostSmall)) {
		return n.String()
	}
	return p.define("int.parse(" + quote(n.String()) + ")")
}

// float returns a literal that is a float in every version of Lua.
func (p *printer) float(v float64) string {
	if math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && math.Signbit(v) {
		return p.call("float.of_bits", p.integer(types.Unsigned(math.Float64bits(v))), "64")
	}
	text := strconv.FormatFloat(v, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
