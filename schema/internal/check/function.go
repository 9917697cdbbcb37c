package check

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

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

func (c *Checker) call(s *scope, w *syntax.Expr) *types.Expr {
	name, arity := w.X.Path(), 1
	if name == "min" || name == "max" || name == "contains" || name == "any" || name == "all" {
		arity = 2
	} else if forms := wire.Functions[name]; forms != nil {
		arity += len(forms[0].More)
	}
	d := c.lookup(s, name)
	switch {
	case d != nil && d.Keyword == "func":
		return c.callFunc(s, w, d)
	case c.isConversion(s, w):
		return folded(c.conversion(s, w))
	case !slices.Contains(functions, name):
		return c.failExpr(s, w.Span, "unknown function "+s.source.Slice(w.X.Span)+spelling.Suggest(name, slices.Concat(c.names(s, "func"), functions)))
	case wire.Hashes[name].New != nil:
		return c.hash(s, w, name)
	case len(w.Args) != arity:
		return c.failExpr(s, w.Span, name+[...]string{1: " takes one argument", 2: " takes two arguments", 3: " takes three arguments"}[arity])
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
		text, part := c.throughLists(s, c.expr(s, w.Args[0], nil)), c.typed(s, w.Args[1], types.TextClass)
		if s.query != nil && text != invalid && part != invalid {
			text, part = narrowed(text, part), c.asShown(s, w.Args[1].Span, part, text)
		}
		return c.fold(s, w.Span, &types.Expr{Op: types.Contains, Class: types.BoolClass, X: c.want(s, w.Args[0].Span, text, types.TextClass), Y: part})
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
	return c.inspection(s, w, name)
}

// inspection checks len, present and tag, which an encoder answers from its input.
func (c *Checker) inspection(s *scope, w *syntax.Expr, name string) *types.Expr {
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
		base.FromInput = !slices.ContainsFunc(base.Fields, func(f *types.Field) bool { return f.Seq <= s.body.current.Seq || f.Value != nil || f.Write != nil })
	}
	has := func(kinds ...types.Kind) bool {
		return x.Op == types.Absent || slices.ContainsFunc(x.Types, func(t *types.Type) bool { return slices.Contains(kinds, t.Kind) })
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

func onWire(e *types.Expr) bool {
	e = wire.BaseOf(e)
	return e.Op == types.FieldRef || e.Op == types.Item || e.Op == types.Absent
}

func (c *Checker) hash(s *scope, w *syntax.Expr, algorithm string) *types.Expr {
	e := &types.Expr{Op: types.Hash, Class: types.IntClass, Text: algorithm}
	hash := wire.Hashes[algorithm]
	if hash.GivesBytes {
		e.Class, e.Types = types.TextClass, []*types.Type{types.BytesType}
	}
	if len(w.Args) <= len(hash.Parameters) {
		usage := ""
		for _, parameter := range hash.Parameters {
			usage += parameter.Name + ", "
		}
		return c.failExpr(s, w.Span, "wrong arguments: write "+algorithm+"("+usage+"fields…)")
	}
	for i, parameter := range hash.Parameters {
		e.Items = append(e.Items, c.needConstant(s, w.Args[i], c.typed(s, w.Args[i], parameter.Class)))
	}
	for _, written := range w.Args[len(e.Items):] {
		var arg *types.Expr
		if written.Kind == syntax.Run {
			arg = c.extent(s, written)
		} else if arg = c.hashed(s, written); !onWire(arg) && arg.Class != types.TextClass && (arg.Op != types.Convert || arg.Types[0].Kind != types.Integer || arg.Types[0].Width%8 != 0) {
			arg = c.failExpr(s, written.Span, "a hash takes fields, text, or a number with a width in whole bytes, as in u32le("+arg.Source+")")
		}
		e.Args = append(e.Args, arg)
	}
	if slices.Contains(e.Items, invalid) {
		return invalid
	}
	c.spend(2048 * min(len(e.Items), 1)) // for a table
	hasher, err := wire.HasherOf(e)
	if err != nil {
		return c.failExpr(s, w.Span, err.Error())
	}
	return c.foldHash(e, hasher)
}

// foldHash returns the hash of constants as a constant.
func (c *Checker) foldHash(e *types.Expr, hasher wire.Hasher) *types.Expr {
	var data []byte
	for _, arg := range e.Args {
		number := folded(arg)
		switch {
		case number.Op != types.Const || !c.spend(len(arg.Text)):
			return e
		case arg.Op == types.Convert:
			data = wire.AppendNumber(data, arg.Types[0], number.Int)
		default:
			data = append(data, arg.Text...)
		}
	}
	result := constantOf(hasher(data), e.Class)
	result.Types = e.Types
	return result
}

// hashed checks an argument of a hash. A conversion is not folded, since it gives the number its width.
func (c *Checker) hashed(s *scope, w *syntax.Expr) *types.Expr {
	if !c.isConversion(s, w) {
		return c.joined(s, w)
	}
	e := c.conversion(s, w)
	if e.Op == types.Convert {
		e.Source, e.Cost = s.source.Slice(w.Span), e.X.Cost+1
	}
	return e
}

// joined is expr, but that a constant list of text gives its items run together.
func (c *Checker) joined(s *scope, w *syntax.Expr) *types.Expr {
	e := c.exprOrList(s, w, nil)
	switch {
	case e.Op != types.Constants:
		return e
	case e.Items[0].Class != types.TextClass:
		return c.expr(s, w, nil)
	}
	var text strings.Builder
	for _, item := range e.Items {
		if c.spend(1 + len(item.Text)) {
			text.WriteString(item.Text)
		}
	}
	return textConstant(text.String())
}

func (c *Checker) conversion(s *scope, w *syntax.Expr) *types.Expr {
	t, x := c.typ(s, w.X.AsType()), c.expr(s, w.Args[0], nil)
	c.force(t)
	switch {
	case t.Kind == types.Invalid || x == invalid:
		return invalid
	case t.Kind == types.Float && t.Width < 64:
		return c.function(s, w.Args[0].Span, "f"+strconv.Itoa(t.Width), x)
	case t.Kind == types.Float:
		return c.want(s, w.Args[0].Span, x, types.FloatClass)
	case x.Op != types.Absent && (x.Class == types.NodeClass || x.Class == types.TextClass):
		return c.failExpr(s, w.Args[0].Span, x.Source+" is not a number or a bool")
	}
	return &types.Expr{Op: types.Convert, Class: types.IntClass, X: x, Types: []*types.Type{t}}
}

// folded returns the conversion of a constant integer as a constant.
func folded(e *types.Expr) *types.Expr {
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
