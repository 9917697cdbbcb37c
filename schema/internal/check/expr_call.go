package check

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// functions lists the names that a schema can call, beside conversions and its own funcs.
var functions = slices.Concat(
	[]string{"len", "size", "bits", "offset", "present", "tag", "min", "max", "contains", "any", "all", "sum"},
	slices.Sorted(maps.Keys(wire.Hashes)), slices.Sorted(maps.Keys(wire.Functions)))

// isConversion reports whether w is a call such as u32le(x).
func (c *Checker) isConversion(s *scope, w *syntax.Expr) bool {
	if w.Kind != syntax.Call || len(w.Args) != 1 {
		return false
	}
	d := c.typeDecl(s, w.X.Path())
	return fixedWidth.MatchString(w.X.Path()) || d != nil && d.Keyword == "enum"
}

// call checks a call of a declared func, a conversion or a built-in function.
func (c *Checker) call(s *scope, w *syntax.Expr) *types.Expr {
	name := w.X.Path()
	arity := arityOf(name)
	d := c.lookup(s, name)
	switch {
	case d != nil && d.Keyword == "func":
		return c.callFunc(s, w, d)
	case c.isConversion(s, w):
		return foldConversion(c.conversion(s, w))
	case !slices.Contains(functions, name):
		suggestion := spelling.Suggest(name, slices.Concat(c.names(s, "func"), functions))
		return c.failExpr(s, w.Span, "unknown function "+s.source.Slice(w.X.Span)+suggestion)
	case wire.Hashes[name].New != nil:
		return c.hash(s, w, name)
	case len(w.Args) != arity:
		return c.failExpr(s, w.Span, name+" takes "+argumentCounts[arity])
	}
	if wire.Functions[name] != nil {
		return c.function(s, w.Span, name, c.throughLists(s, c.expr(s, w.Args[0], nil)), w.Args[1:]...)
	}
	switch name {
	case "sum":
		return c.sum(s, w.Args[0])
	case "min":
		return c.arithmetic(s, w.Span, types.Minimum, w.Args[0], w.Args[1], nil)
	case "max":
		return c.arithmetic(s, w.Span, types.Maximum, w.Args[0], w.Args[1], nil)
	case "contains":
		return c.contains(s, w)
	case "any", "all":
		return c.quantifier(s, w, name)
	case "size":
		return &types.Expr{Op: types.Size, Class: types.IntClass, X: c.extent(s, w.Args[0])}
	case "bits":
		return &types.Expr{Op: types.Bits, Class: types.IntClass, X: c.extent(s, w.Args[0])}
	case "offset":
		if w.Args[0].Kind == syntax.Run {
			return c.failExpr(s, w.Args[0].Span, "offset takes one field")
		}
		return &types.Expr{Op: types.Offset, Class: types.IntClass, X: c.extent(s, w.Args[0])}
	}
	return c.lenPresentOrTag(s, w, name)
}

var argumentCounts = []string{1: "one argument", 2: "two arguments", 3: "three arguments"}

// arityOf returns the number of arguments of a built-in function that is not a hash.
func arityOf(name string) int {
	switch name {
	case "min", "max", "contains", "any", "all":
		return 2
	}
	overloads := wire.Functions[name]
	if overloads == nil {
		return 1
	}
	return 1 + len(overloads[0].More)
}

// contains checks contains(text, part).
func (c *Checker) contains(s *scope, w *syntax.Expr) *types.Expr {
	text := c.throughLists(s, c.expr(s, w.Args[0], nil))
	part := c.exprOfClass(s, w.Args[1], types.TextClass)
	if s.query != nil && text != invalid && part != invalid {
		text, part = narrowed(text, part), c.asShown(s, w.Args[1].Span, part, text)
	}
	text = c.coerce(s, w.Args[0].Span, text, types.TextClass)
	return c.fold(s, w.Span, &types.Expr{Op: types.Contains, Class: types.BoolClass, X: text, Y: part})
}

// lenPresentOrTag checks len, present and tag, which an encoder answers from its input.
func (c *Checker) lenPresentOrTag(s *scope, w *syntax.Expr, name string) *types.Expr {
	x := c.exprOrList(s, w.Args[0], nil)
	switch {
	case x == invalid:
		return invalid
	case x.Op == types.Constants && name == "len":
		return intConstant(types.Signed(int64(len(x.Items))))
	case x.Op == types.Constants:
		return c.expr(s, w.Args[0], nil)
	}
	base := wire.BaseOf(x)
	if s.body != nil && s.body.current != nil && !s.body.writing && base.Op == types.FieldRef && base.Owner == s.body.owner {
		base.FromInput = !slices.ContainsFunc(base.Fields, func(f *types.Field) bool {
			return f.Seq <= s.body.current.Seq || f.Value != nil || f.Write != nil
		})
	}
	has := func(kinds ...types.Kind) bool {
		return x.Op == types.Absent || mayBe(x, kinds...)
	}
	switch {
	case name == "present" && x.Op == types.Absent:
		return boolConstant(false)
	case name == "present":
		return &types.Expr{Op: types.Present, Class: types.BoolClass, X: x}
	case name == "tag" && has(types.Union):
		return &types.Expr{Op: types.Tag, Class: types.IntClass, X: x, Types: x.Types}
	case name == "tag":
		return c.failExpr(s, w.Args[0].Span, x.Source+" is not a union, so it has no tag")
	case x.Op == types.Const && x.Class == types.TextClass:
		return intConstant(types.Unsigned(uint64(len(x.Text))))
	case x.Class == types.TextClass || has(types.List, types.Bitstring, types.String, types.Bytes):
		return &types.Expr{Op: types.Len, Class: types.IntClass, X: x}
	}
	return c.failExpr(s, w.Args[0].Span, x.Source+" is not a list or text, so it has no len; size gives its bytes")
}

// ownField checks the name of a field of the enclosing struct.
func (c *Checker) ownField(s *scope, w *syntax.Expr) *types.Expr {
	e := c.expr(s, w, nil)
	if e.Op != types.FieldRef && e.Op != types.Absent {
		return c.failExpr(s, w.Span, e.Source+" is not a field of this struct")
	}
	return e
}

// extent checks something that has a place on the wire: a field, a field inside one, or a run.
func (c *Checker) extent(s *scope, w *syntax.Expr) *types.Expr {
	if w.Kind != syntax.Run {
		e := c.expr(s, w, nil)
		if !onWire(e) {
			return c.failExpr(s, w.Span, e.Source+" is not a field, so it has no place on the wire")
		}
		return e
	}
	if s.body == nil {
		return c.failExpr(s, w.Span, "a run of fields has a meaning only inside their struct")
	}
	run := &types.Expr{Op: types.Run, Owner: s.body.owner, Last: math.MaxInt32, Source: s.source.Slice(w.Span), Cost: 1}
	first := c.ownField(s, w.X)
	if first == invalid {
		return first
	}
	run.Slot = s.body.ruledOut[w.X.Text]
	if first.Op != types.Absent {
		run.Slot = first.Fields[0].Seq
		run.Fields = append(run.Fields, first.Fields[0])
	}
	if w.Y == nil {
		return run
	}
	last := c.ownField(s, w.Y)
	if last == invalid {
		return last
	}
	run.Last = s.body.ruledOut[w.Y.Text] - 1
	if last.Op != types.Absent {
		run.Fields = append(run.Fields, last.Fields[len(last.Fields)-1])
		run.Last = last.Fields[len(last.Fields)-1].Seq
	}
	switch {
	case run.Last >= run.Slot:
		return run
	case first.Op == types.Absent:
		return first
	case last.Op == types.Absent:
		return last
	}
	return c.failExpr(s, w.Span, last.Source+" comes before "+first.Source)
}

// onWire reports whether e is a field or a path into one, as opposed to a computed value.
func onWire(e *types.Expr) bool {
	e = wire.BaseOf(e)
	return e.Op == types.FieldRef || e.Op == types.Item || e.Op == types.Absent
}

// conversion checks a call such as u8(x), f32(x) or Enum(x).
func (c *Checker) conversion(s *scope, w *syntax.Expr) *types.Expr {
	t, x := c.typ(s, w.X.AsType()), c.expr(s, w.Args[0], nil)
	c.checkBodyNow(t)
	switch {
	case t.Kind == types.Invalid || x == invalid:
		return invalid
	case t.Kind == types.Float && t.Width < 64:
		return c.function(s, w.Args[0].Span, "f"+strconv.Itoa(t.Width), x)
	case t.Kind == types.Float:
		return c.coerce(s, w.Args[0].Span, x, types.FloatClass)
	case x.Op != types.Absent && (x.Class == types.NodeClass || x.Class == types.TextClass):
		return c.failExpr(s, w.Args[0].Span, x.Source+" is not a number or a bool")
	}
	return &types.Expr{Op: types.Convert, Class: types.IntClass, X: x, Types: []*types.Type{t}}
}

// foldConversion returns the conversion of a constant integer as a constant.
func foldConversion(e *types.Expr) *types.Expr {
	if e.Op != types.Convert || e.X.Op != types.Const || e.X.Class == types.FloatClass {
		return e
	}
	t, n := e.Types[0], e.X.Int
	switch {
	case t.Kind != types.Integer:
		return &types.Expr{Op: types.Const, Class: types.IntClass, Int: n, Types: e.Types}
	case t.Signed:
		return intConstant(types.Signed(bitio.SignExtend(n.Uint64(), t.Width)))
	default:
		return intConstant(types.Unsigned(n.Uint64() & t.Max.Uint64()))
	}
}

// function checks a call of one of [wire.Functions].
func (c *Checker) function(s *scope, at syntax.Span, name string, x *types.Expr, more ...*syntax.Expr) *types.Expr {
	overloads := wire.Functions[name]
	chosen := slices.IndexFunc(overloads, func(f wire.Function) bool { return f.From == x.Class })
	if chosen < 0 {
		chosen = 0 // x is converted for the first, or refused
	}
	e := &types.Expr{Op: types.Function, Text: name, Slot: chosen, X: c.coerce(s, at, x, overloads[chosen].From)}
	for i, written := range more {
		e.Args = append(e.Args, c.exprOfClass(s, written, overloads[chosen].More[i]))
	}
	if slices.Contains(e.Args, invalid) {
		return invalid
	}
	return c.foldCall(s, at, e)
}

// foldCall gives a call of a function its class, or its value if that is a constant.
func (c *Checker) foldCall(s *scope, at syntax.Span, e *types.Expr) *types.Expr {
	function := wire.FunctionOf(e)
	e.Class = function.To
	var operands []wire.Operand
	for _, x := range slices.Concat([]*types.Expr{e.X}, e.Args) {
		if x.Op != types.Const {
			return e
		}
		operands = append(operands, wire.Operand{Int: x.Int, Float: x.Float, Text: x.Bytes})
	}
	operands[0].More = operands[1:]
	result, err := function.Apply(operands[0])
	switch {
	case err != nil && e.Text == "number" && function.To == types.IntClass:
		return c.asFloat(s, at, e)
	case err != nil:
		return c.failExpr(s, at, err.Error()+" in "+s.source.Slice(at))
	}
	return constantOf(result, function.To)
}

// asFloat makes number(text) read a float, as it does wherever one is wanted.
func (c *Checker) asFloat(s *scope, at syntax.Span, number *types.Expr) *types.Expr {
	e := clone(number)
	e.Slot = slices.IndexFunc(wire.Functions[e.Text], func(f wire.Function) bool { return f.To == types.FloatClass })
	return c.foldCall(s, at, e)
}
