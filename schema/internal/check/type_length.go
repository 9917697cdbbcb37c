package check

import (
	"slices"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// length checks a length: a prefix type, an expression, or `...` for the rest of the region.
func (c *Checker) length(s *scope, written *syntax.Expr) (length types.Length, shown string) {
	count := func(e *syntax.Expr) *types.Expr {
		checked := c.exprOfClass(s, e, types.IntClass)
		if checked.Op == types.Const && checked.Int.Negative() {
			return c.failExpr(s, e.Span, "the length "+checked.Int.String()+" is negative")
		}
		return checked
	}
	switch {
	case written.Kind == syntax.Rest && written.X == nil:
		return types.Length{Kind: types.ToEnd}, "..."
	case written.Kind == syntax.Rest:
		length = types.Length{Kind: types.ToEnd, Count: count(written.X)}
		return length, "... - " + constantText(length.Count)
	case c.namesType(s, written.AsType()) && !c.isConversion(s, written):
		length.Prefix = c.integerType(s, written.AsType(), "a length prefix")
		return length, length.Prefix.Name
	}
	length = types.Length{Kind: types.Counted, Count: count(written)}
	return length, constantText(length.Count)
}

// withLength fills in a type whose first argument is a length.
func (c *Checker) withLength(s *scope, written *syntax.Type, t *types.Type) []string {
	if len(written.Args) == 0 {
		t.Kind, t.Algorithm, t.Length.Kind = types.Compressed, written.Name, types.SelfEnding
		return nil
	}
	var shown string
	t.Length, shown = c.length(s, written.Args[0])
	switch written.Name {
	case "bytes":
		t.Kind = types.Bytes
	case "bitstring":
		t.Kind = types.Bitstring
	case "string":
		t.Kind = types.String
	case "sized", "reversed":
		t.Kind, t.Width, t.Reversed = types.Sized, 8, written.Name == "reversed"
	case "sized_bits":
		t.Kind, t.Width = types.Sized, 1
	default:
		t.Kind, t.Algorithm = types.Compressed, written.Name
	}
	return append([]string{shown}, c.encoding(s, written.Args[1:], t)...)
}

// pad fills in pad(bytes) or pad(bytes, field).
func (c *Checker) pad(s *scope, written *syntax.Type, t *types.Type) (shown []string) {
	size := c.exprOfClass(s, written.Args[0], types.IntClass)
	if size.Op == types.Const {
		c.smallConstant(s, written.Args[0], "a padding's size", 1, maxBytes)
	}
	t.Kind, t.Args = types.Pad, []*types.Expr{size}
	shown = []string{constantText(size)}
	if len(written.Args) == 2 {
		from := c.ownField(s, written.Args[1])
		t.Args = append(t.Args, from)
		shown = append(shown, from.Source)
	}
	return shown
}

// list checks [length]T, [until T = value]T and [until last]T.
func (c *Checker) list(s *scope, written *syntax.Type) *types.Type {
	var length types.Length
	var shown string
	if written.Last != nil {
		item := c.typ(s, written.Item)
		c.later = append(c.later, func() { c.lastMark(s, *written.Last, item) })
		length = types.Length{Kind: types.UntilLast, Last: written.Last.Text}
		return c.listOf(s, written.Span, "[until "+length.Last+"]", length, item)
	}
	if written.Until == nil {
		length, shown = c.length(s, written.Length)
	} else {
		length = types.Length{Kind: types.Until, Prefix: c.typ(s, written.Until)}
		length.Count = c.needConstant(s, written.Length, c.valueOf(s, written.Length, length.Prefix))
		shape, end := c.shape(length.Prefix), length.Count
		if end.Class == types.IntClass && shape != nil && !end.Int.Within(shape.Min, shape.Max) {
			c.failf(s, written.Length.Span, "%s is outside %s", end.Int, shape.Name)
		}
		shown = "until " + length.Prefix.Name + " = " + constantText(length.Count)
	}
	return c.listOf(s, written.Span, "["+shown+"]", length, c.typ(s, written.Item))
}

// listOf returns the list of an item type. Brackets is how its name shows the length.
func (c *Checker) listOf(s *scope, at syntax.Span, brackets string, length types.Length, item *types.Type) *types.Type {
	fresh := &types.Type{Kind: types.List, Name: brackets + item.Name, Length: length, Fields: []*types.Field{{Type: item}}}
	t := c.intern(s, at, fresh)
	if t == fresh {
		c.newField(t.Fields[0])
	}
	return t
}

// lastMark checks the field that ends an [until last] list, once its items are known.
func (c *Checker) lastMark(s *scope, name syntax.Name, item *types.Type) {
	holder := item
	for holder.Kind == types.Call || holder.Kind == types.Sized {
		holder = holder.Elem
	}
	marks := slices.DeleteFunc(slices.Clone(holder.Fields), func(f *types.Field) bool { return f.Name != name.Text })
	unfit := func(f *types.Field) bool {
		return f.Type.Shape == nil || f.Type.Shape.Kind != types.Bool || f.Local || f.Slot == holder.Inline
	}
	if holder.Kind != types.Struct || len(marks) == 0 || slices.ContainsFunc(marks, unfit) {
		c.fail(s, name.Span, item.Name+" has no bool field "+name.Text+spelling.Suggest(name.Text, holder.Slots)+
			"; a list that ends at a value is written as in [until u8 = 0]")
	}
	for _, f := range marks {
		f.Read, f.Opened = true, true
		if f.Reserved() {
			f.Write = &types.Expr{Op: types.Meta, Text: "$last", Source: "the last item", Class: types.BoolClass}
		}
	}
}
