package check

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// stepNames are the options of @deliver, by their Step.
var stepNames = []string{
	"channel", "once", "join", "index", "count", "offset", "total", "last", "order", "first", "newest", "until",
}

// delivery checks the @deliver of a field of type t, before that field is declared.
func (c *Checker) delivery(s *scope, w *syntax.Stmt, t *types.Type, attribute *syntax.Attribute) *types.Delivery {
	d := &types.Delivery{}
	d.Cut, d.As = c.cutOut(s, w.Type.Span, t, "bytes")
	d.Rest = d.As == t
	if d.Rest && !endsStruct(s.body.written, w) {
		c.fail(s, w.Type.Span, "a delivered field is bytes, is sized, or ends its struct, so that it can be cut out unread")
	}
	seen := map[string]bool{}
	for _, option := range attribute.Options {
		step := slices.Index(stepNames, option.Text)
		switch {
		case seen[option.Text]:
			c.fail(s, option.Span, option.Text+" is given twice")
		case option.Text == "as":
			d.As = c.typ(s, option.Type)
		case step < 0:
			c.failf(s, option.Span, "@deliver has no option %s%s; its options are as, %s",
				option.Text, spelling.Suggest(option.Text, stepNames), strings.Join(stepNames, ", "))
		default:
			c.step(s, d, types.Step(step), option.Value)
		}
		seen[option.Text] = true
	}
	message := stepsFault(seen)
	if message != "" {
		c.fail(s, attribute.Span, message)
	}
	width := cmp.Or(d.Wraps[types.StepOrder], d.Wraps[types.StepOnce], 64)
	first := d.Steps[types.StepFirst]
	if first != nil && first.Op == types.Const && !first.Int.Negative() && first.Int.Uint64()>>width != 0 {
		c.failf(s, attribute.Span, "first is %s, which a number of %d bits never is", first.Int, width)
	}
	c.deliveredType(s, attribute.Span, d)
	return d
}

// cutOut returns the type that a delivered field is read as at first: t, with raw bytes or bits inside its wrappers.
// Inner is the type that those stand for, or nil if t was raw already.
func (c *Checker) cutOut(s *scope, at syntax.Span, t *types.Type, plain string) (cut, inner *types.Type) {
	switch t.Kind {
	case types.Invalid, types.Bytes, types.Bitstring:
		return t, nil
	case types.Sized, types.Via, types.Compressed:
		plain = "bytes"
		if t.Kind == types.Sized && t.Width == 1 {
			plain = "bitstring"
		}
		wrapper := *t
		wrapper.Elem, inner = c.cutOut(s, at, t.Elem, plain)
		cut = c.register(s, at, &wrapper)
		wrapper.Order = t.Order
		return cut, inner
	}
	return c.builtin(s, &syntax.Type{Span: at, Name: plain, Args: []*syntax.Expr{{Span: at, Kind: syntax.Rest}}}), t
}

// endsStruct reports whether no field follows a statement, in its own branch or after that.
func endsStruct(body []*syntax.Stmt, last *syntax.Stmt) bool {
	for _, stmt := range slices.Backward(body) {
		if stmt == last || slices.ContainsFunc(stmt.Arms, func(arm syntax.Arm) bool { return endsStruct(arm.Body, last) }) {
			return true
		}
		if stmt.Kind == syntax.FieldStmt || stmt.Arms != nil && len(fieldNames(stmt)) > 0 {
			return false
		}
	}
	return false
}

// step checks the expression of one option of @deliver.
func (c *Checker) step(s *scope, d *types.Delivery, step types.Step, written *syntax.Expr) {
	class := types.IntClass
	if step == types.StepLast || step == types.StepUntil {
		class = types.BoolClass
	}
	e := c.exprOfClass(s, written, class)
	d.Steps[step] = e
	counts := step == types.StepOnce || step == types.StepOrder || step == types.StepNewest
	if !counts && step != types.StepJoin || e == invalid || e.Op == types.Absent {
		return
	}
	d.Wraps[step] = c.wrapWidth(e)
	if counts && d.Wraps[step] < 2 {
		c.failf(s, written.Span, "%s needs a number that wraps at a width of two bits or more: "+
			"give %s its own, as u10(…) does for ten bits", stepNames[step], e.Source)
	}
}

// wrapWidth returns the bits of a number whose type takes every pattern of them, or 0.
func (c *Checker) wrapWidth(e *types.Expr) int {
	shape := c.widest(e.Types)
	if shape == nil || slices.Contains(e.Types, types.IntType) {
		return 0
	}
	span := shape.Max.Uint64() - shape.Min.Uint64()
	if span&(span+1) == 0 { // all ones
		return bits.Len64(span)
	}
	return 0
}

// stepsFault says why some options of @deliver do not go together, or returns "".
func stepsFault(has map[string]bool) string {
	byIndex := has["index"] && has["count"] != has["last"] && !has["offset"] && !has["total"]
	byOffset := has["offset"] && has["total"] != has["last"] && !has["index"] && !has["count"]
	joins := has["join"] || has["index"] || has["count"] || has["offset"] || has["total"] || has["last"]
	switch {
	case joins && !byIndex && !byOffset:
		return "fragments are joined by index with count or last, or by offset with total or last"
	case joins && !has["join"]:
		return "fragments need join, the number that those of one message share; if there is none write `join: 0`"
	case has["first"] && !has["order"] && !has["once"]:
		return "first is the first number of order or of once, so it needs one of them"
	}
	return ""
}

// deliveredType separates the type that a field is delivered as from its arguments, whose values travel with the bytes.
func (c *Checker) deliveredType(s *scope, at syntax.Span, d *types.Delivery) {
	if d.As == nil || d.As.Kind == types.Invalid {
		d.As = nil
		return
	}
	if d.As.Kind == types.Call {
		d.Args = d.As.Args
		d.As = c.withArguments(s, at, d.As)
	}
	c.later = append(c.later, func() {
		t, parts := d.As, []*types.Type{d.As}
		if t.Kind == types.Call {
			parts = t.Elem.TypeArgs
		}
		if slices.ContainsFunc(parts, func(part *types.Type) bool { return part.Has(types.Dynamic) }) {
			c.failf(s, at, "what is delivered is read later, so %s cannot use a value from here: "+
				"declare a struct that takes it as a parameter", t.Name)
		}
	})
}

// withArguments returns a call that takes its arguments from a message's context.
func (c *Checker) withArguments(s *scope, at syntax.Span, call *types.Type) *types.Type {
	key := "delivered " + call.Name
	root := &types.Type{Kind: types.Call, Name: call.Name, Elem: call.Elem}
	for slot, arg := range call.Args {
		if arg.Class != types.IntClass && arg.Class != types.BoolClass {
			c.failf(s, at, "the arguments of what is delivered are integers, enums or bools, and %s is %s", arg.Source, arg.Class)
		}
		root.Args = append(root.Args, &types.Expr{
			Op: types.Meta, Text: "$argument", Slot: slot,
			Class: arg.Class, Types: arg.Types, Source: call.Elem.Params[slot].Source, Cost: 1,
		})
	}
	if c.interned[key] == nil {
		c.interned[key] = c.register(s, at, root)
	}
	return c.interned[key]
}
