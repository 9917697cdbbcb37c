package check

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// typeArg is a type, or a declaration that still waits for its value arguments, as Args does in Args(method).
type typeArg struct {
	typ      *types.Type
	decl     *decl
	typeArgs []typeArg
}

// formatTypeArgs returns the type arguments as a schema would write them, and as a key that tells instances apart.
func (c *Checker) formatTypeArgs(args []typeArg) (name, key string) {
	if len(args) == 0 || !c.spend(stepsPerItem*len(args)) {
		return "", ""
	}
	var names, keys []string
	for _, arg := range args {
		if arg.typ != nil {
			names = append(names, arg.typ.Name)
			keys = append(keys, strconv.Itoa(arg.typ.ID))
			continue
		}
		innerName, innerKey := c.formatTypeArgs(arg.typeArgs)
		names = append(names, arg.decl.name+innerName)
		keys = append(keys, fmt.Sprintf("%p%s", arg.decl, innerKey))
	}
	return "<" + strings.Join(names, ", ") + ">", "<" + strings.Join(keys, ",") + ">"
}

// hasArity reports whether the arguments are valid and as many as d takes. A wrong number is an error.
func (c *Checker) hasArity(s *scope, d *decl, typeArgs []typeArg, args []*types.Expr, at syntax.Span) bool {
	if len(typeArgs) == len(d.TypeParams) && len(args) == len(d.Params) {
		isInvalid := func(arg typeArg) bool { return arg.typ == types.InvalidType }
		return !slices.Contains(args, invalid) && !slices.ContainsFunc(typeArgs, isInvalid)
	}
	list := func(open string, names []syntax.Name, end string) string {
		var texts []string
		for _, name := range names {
			texts = append(texts, name.Text)
		}
		if texts == nil {
			return ""
		}
		return open + strings.Join(texts, ", ") + end
	}
	c.fail(s, at, "wrong arguments: the declaration is "+d.name+list("<", d.TypeParams, ">")+list("(", d.Params, ")"))
	return false
}

// declScope returns the scope of a declaration's own text.
func declScope(s *scope, d *decl, typeArgs []typeArg, args []*types.Expr) *scope {
	inner := d.file.scope()
	inner.typeArgs, inner.values = map[string]typeArg{}, map[string]*types.Expr{}
	for i, name := range d.TypeParams {
		inner.typeArgs[name.Text] = typeArgs[i]
	}
	for i, name := range d.Params {
		inner.values[name.Text] = args[i]
	}
	if len(typeArgs)+len(args) > 0 {
		inner.chain = &instantiation{decl: d, args: args, outer: s.chain}
		if s.chain != nil {
			inner.chain.length = s.chain.length + 1
		}
	}
	return inner
}

// instantiate returns a declared type with its arguments. Constant arguments are compiled
// in; the others become parameters of the instance, which a Call gives their values.
func (c *Checker) instantiate(s *scope, d *decl, typeArgs []typeArg, args []*types.Expr, at syntax.Span) *types.Type {
	if !c.hasArity(s, d, typeArgs, args, at) {
		return types.InvalidType
	}
	inner := declScope(s, d, typeArgs, args)
	if inner.chain != nil && inner.chain.length > maxChain {
		return c.failTypef(s, at, "%s instantiates generics deeper than the limit of %d", d.name, maxChain)
	}
	alias := d.Keyword == "type" || d.Keyword == "component" && d.Type != nil
	name, key := c.formatTypeArgs(typeArgs)
	var shown []string
	var passed []*types.Expr
	late := make([]bool, len(args)) // whether each argument is known only at run time
	for i, arg := range args {
		late[i] = !isFixed(arg) || !alias && arg.Op == types.Const && s.chain.changes(d, i, arg)
		switch {
		case late[i] && alias:
			key += fmt.Sprintf(",%p", arg)
		case late[i]:
			passed = append(passed, arg)
			shown = append(shown, d.Params[i].Text)
			key += fmt.Sprint(",?", arg.Class, typeIDs(arg.Types))
		default:
			shown = append(shown, constantText(arg))
			key += "," + fixedKey(arg)
		}
	}
	if shown != nil {
		name += "(" + strings.Join(shown, ", ") + ")"
	}
	if !c.spend(4 * len(key)) {
		return types.InvalidType
	}
	t := d.instances[key]
	if t == nil {
		if key != "" {
			c.instances++
			if c.instances > maxInstances {
				return c.failTypef(s, at, "the schema passes the limit of %d generic instances", maxInstances)
			}
		}
		if alias {
			t = c.alias(inner, d)
		} else {
			t = c.define(inner, d, d.name+name, typeArgs, args, late)
		}
		d.instances[key] = t
	}
	if passed == nil || t.Kind == types.Invalid {
		return t
	}
	return c.register(s, at, &types.Type{Kind: types.Call, Name: t.Name, Elem: t, Args: passed})
}

// isFixed reports whether an argument is compiled into an instance.
func isFixed(arg *types.Expr) bool { return isConstant(arg) || isUnbound(arg) }

// fixedKey tells such arguments apart.
func fixedKey(arg *types.Expr) string {
	switch arg.Op {
	case types.Constants:
		return fmt.Sprintf("%p", arg.Items[0])
	case types.Absent:
		return "_"
	}
	return fmt.Sprint(arg.Class, constantText(arg), typeIDs(arg.Types))
}

// changes reports whether a recursion gives a parameter another constant, which would never stop making instances.
func (l *instantiation) changes(d *decl, parameter int, arg *types.Expr) bool {
	for ; l != nil; l = l.outer {
		if l.decl == d {
			return l.args[parameter].Op != types.Const || constantText(l.args[parameter]) != constantText(arg)
		}
	}
	return false
}

func typeIDs(list []*types.Type) (ids []int) {
	for _, t := range list {
		ids = append(ids, t.ID)
	}
	return ids
}

// alias resolves `type A = B`.
func (c *Checker) alias(s *scope, d *decl) *types.Type {
	if d.resolving {
		return c.failType(s, d.Span, d.Text+" is defined in terms of itself; recursion needs a struct or a union")
	}
	if c.depth >= maxChain {
		return c.failTypef(s, d.Span, "aliases name each other deeper than the limit of %d", maxChain)
	}
	d.resolving = true
	c.depth++
	t := c.typ(s, d.Type)
	c.depth--
	d.resolving = false
	return t
}

// define makes an instance of a struct, a union, an enum or a native, and postpones its body.
// The arguments that late marks are known only at run time, and become its parameters.
func (c *Checker) define(s *scope, d *decl, name string, typeArgs []typeArg, args []*types.Expr, late []bool) *types.Type {
	t := c.register(s, d.Span, &types.Type{Kind: types.Struct, Name: name, Declaration: d.name})
	if t.Kind == types.Invalid {
		return t
	}
	for _, arg := range typeArgs {
		if arg.typ != nil {
			t.TypeArgs = append(t.TypeArgs, arg.typ)
		}
	}
	for i, parameter := range d.Params {
		if late[i] {
			s.values[parameter.Text] = &types.Expr{
				Op: types.Param, Class: args[i].Class, Owner: t, Slot: len(t.Params),
				Types: args[i].Types, Source: parameter.Text, Cost: 1,
			}
			t.Params = append(t.Params, s.values[parameter.Text])
		}
	}
	switch d.Keyword {
	case "enum":
		t.Kind = types.Enum
		c.postponeBody(t, func() { c.enum(s, d, t) })
	case "union":
		t.Kind = types.Union
		c.postponeBody(t, func() { c.union(s, d, t) })
	case "native":
		t.Kind = types.Native
		c.postponeBody(t, func() { c.native(s, d, t) })
	default:
		own := "merge"
		if d.Inline != nil {
			own = "omit"
			t.Inline = 0 // until the body says which slot
		}
		if d.Keyword == "struct" {
			has := c.attributes(s, d.Attributes, own, "collection", "transient")
			t.Omits = has["omit"] != nil
			t.Merges = has["merge"] != nil
			t.Collection = has["collection"] != nil
			t.Transient = has["transient"] != nil
		}
		c.postponeBody(t, func() { c.structBody(s, d, t) })
	}
	return t
}

// instantiation is a step in a chain of generics that instantiate each other.
type instantiation struct {
	decl   *decl
	args   []*types.Expr
	outer  *instantiation
	length int
}
