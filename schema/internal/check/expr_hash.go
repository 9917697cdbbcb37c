package check

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// hash checks a call such as crc32(a..b): its constant parameters, then what it runs over.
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
		e.Items = append(e.Items, c.needConstant(s, w.Args[i], c.exprOfClass(s, w.Args[i], parameter.Class)))
	}
	for _, written := range w.Args[len(e.Items):] {
		e.Args = append(e.Args, c.hashArgument(s, written))
	}
	if slices.Contains(e.Items, invalid) {
		return invalid
	}
	if len(e.Items) > 0 {
		c.spend(2048) // a hash with parameters builds a table
	}
	hasher, err := wire.HasherOf(e)
	if err != nil {
		return c.failExpr(s, w.Span, err.Error())
	}
	return c.foldHash(e, hasher)
}

// hashArgument checks one of the things that a hash runs over.
func (c *Checker) hashArgument(s *scope, w *syntax.Expr) *types.Expr {
	if w.Kind == syntax.Run {
		return c.extent(s, w)
	}
	arg := c.hashedValue(s, w)
	wholeBytes := arg.Op == types.Convert && arg.Types[0].Kind == types.Integer && arg.Types[0].Width%8 == 0
	if onWire(arg) || arg.Class == types.TextClass || wholeBytes {
		return arg
	}
	return c.failExprf(s, w.Span, "a hash takes fields, text, or a number with a width in whole bytes, as in u32le(%s)",
		arg.Source)
}

// hashedValue checks a value that is hashed. A conversion is not folded, since it gives the number its width.
func (c *Checker) hashedValue(s *scope, w *syntax.Expr) *types.Expr {
	if !c.isConversion(s, w) {
		return c.concatenated(s, w)
	}
	e := c.conversion(s, w)
	if e.Op == types.Convert {
		e.Source, e.Cost = s.source.Slice(w.Span), e.X.Cost+1
	}
	return e
}

// concatenated is like expr, but a constant list of text gives its items concatenated.
func (c *Checker) concatenated(s *scope, w *syntax.Expr) *types.Expr {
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

// foldHash returns the hash of constants as a constant.
func (c *Checker) foldHash(e *types.Expr, hasher wire.Hasher) *types.Expr {
	var data []byte
	for _, arg := range e.Args {
		number := foldConversion(arg)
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
