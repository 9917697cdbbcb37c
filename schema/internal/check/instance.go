package check

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// typeArg is a type, or a declaration that still waits for its value arguments, as Args does in Args(method).
type typeArg struct {
	typ      *types.Type
	decl     *decl
	typeArgs []typeArg
}

var typeKeywords = []string{"struct", "enum", "union", "type", "native", "component"}

func (c *Checker) typeDecl(s *scope, name string) *decl {
	d := c.lookup(s, name)
	if d != nil && slices.Contains(typeKeywords, d.Keyword) {
		return d
	}
	return nil
}

// namesType reports whether something that could be an expression is a type. Values hide types.
func (c *Checker) namesType(s *scope, written *syntax.Type) bool {
	if written == nil {
		return false
	}
	first, _, _ := strings.Cut(written.Name, ".")
	if len(written.Args)+len(written.TypeArgs) == 0 && s.hasValue(first) {
		return false
	}
	_, isParameter := s.typeArgs[written.Name]
	if written.Item != nil || isParameter || isReserved(written.Name) || c.typeDecl(s, written.Name) != nil {
		return true
	}
	return isBuiltin(written.Name) && len(written.Args)+len(written.TypeArgs) > 0 && c.lookup(s, written.Name) == nil
}

// typ resolves a type as written.
func (c *Checker) typ(s *scope, written *syntax.Type) *types.Type {
	if written.Item != nil {
		return c.list(s, written)
	}
	if arg, found := s.typeArgs[written.Name]; found {
		switch {
		case len(written.TypeArgs) > 0:
			return c.failType(s, written.Span, written.Name+" is a type parameter, and takes no type arguments")
		case arg.typ != nil:
			return arg.typ // a type that needs none of the values that a library offers ignores them
		}
		offered := written.Args[:min(len(written.Args), len(arg.decl.Params))]
		return c.instantiate(s, arg.decl, arg.typeArgs, c.arguments(s, offered), written.Span)
	}
	d := c.typeDecl(s, written.Name)
	if d != nil {
		return c.instantiate(s, d, c.typeArguments(s, written), c.arguments(s, written.Args), written.Span)
	}
	if isBuiltin(written.Name) {
		return c.builtin(s, written)
	}
	hint := spelling.Suggest(written.Name, slices.Concat(c.names(s, typeKeywords...), slices.Sorted(maps.Keys(s.typeArgs)), builtinNames()))
	qualifier, _, qualified := strings.Cut(written.Name, ".")
	_, isLibrary := c.config.Libraries[qualifier]
	if qualified && isLibrary && c.imported(s, qualifier) == nil {
		hint = " (add `import " + qualifier + "`)"
	} else if ours := foreignTypes[strings.TrimSuffix(strings.ToLower(written.Name), "_t")]; ours != "" {
		hint = " (did you mean " + ours + "?)"
	}
	return c.failType(s, written.Span, "unknown type "+written.Name+hint)
}

func (c *Checker) typeArguments(s *scope, of *syntax.Type) (args []typeArg) {
	for _, written := range of.TypeArgs {
		passed, isParameter := s.typeArgs[written.Name]
		d := c.typeDecl(s, written.Name)
		switch {
		case isParameter && len(written.Args) == 0:
			args = append(args, passed)
		case !isParameter && d != nil && len(d.Params) > 0 && len(written.Args) == 0:
			args = append(args, typeArg{decl: d, typeArgs: c.typeArguments(s, written)})
		default:
			args = append(args, typeArg{typ: c.typ(s, written)})
		}
	}
	return args
}

func (c *Checker) arguments(s *scope, written []*syntax.Expr) (args []*types.Expr) {
	for _, arg := range written {
		e := c.exprOrList(s, arg, nil)
		args = append(args, e)
		if e.Class == types.NodeClass {
			c.open(e)
		}
	}
	return args
}

// describe returns the type arguments as a schema would write them, and as a key that tells instances apart.
func (c *Checker) describe(args []typeArg) (name, key string) {
	if len(args) == 0 || !c.spend(stepsPerItem*len(args)) {
		return "", ""
	}
	var names, keys []string
	for _, arg := range args {
		if arg.typ != nil {
			names, keys = append(names, arg.typ.Name), append(keys, strconv.Itoa(arg.typ.ID))
			continue
		}
		innerName, innerKey := c.describe(arg.typeArgs)
		names, keys = append(names, arg.decl.name+innerName), append(keys, fmt.Sprintf("%p%s", arg.decl, innerKey))
	}
	return "<" + strings.Join(names, ", ") + ">", "<" + strings.Join(keys, ",") + ">"
}

func (c *Checker) hasArity(s *scope, d *decl, typeArgs []typeArg, args []*types.Expr, at syntax.Span) bool {
	if len(typeArgs) == len(d.TypeParams) && len(args) == len(d.Params) {
		return !slices.Contains(args, invalid) && !slices.ContainsFunc(typeArgs, func(arg typeArg) bool { return arg.typ == types.InvalidType })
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

// inside returns the scope of a declaration's own text.
func inside(s *scope, d *decl, typeArgs []typeArg, args []*types.Expr) *scope {
	inner := d.file.scope()
	inner.typeArgs, inner.values = map[string]typeArg{}, map[string]*types.Expr{}
	for i, name := range d.TypeParams {
		inner.typeArgs[name.Text] = typeArgs[i]
	}
	for i, name := range d.Params {
		inner.values[name.Text] = args[i]
	}
	if len(typeArgs)+len(args) > 0 {
		inner.chain = &link{decl: d, args: args, outer: s.chain}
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
	inner := inside(s, d, typeArgs, args)
	if inner.chain != nil && inner.chain.length > maxChain {
		return c.failType(s, at, fmt.Sprintf("%s instantiates generics deeper than the limit of %d", d.name, maxChain))
	}
	alias := d.Keyword == "type" || d.Keyword == "component" && d.Type != nil
	name, key := c.describe(typeArgs)
	var shown []string
	var passed []*types.Expr
	late := make([]bool, len(args))
	for i, arg := range args {
		late[i] = !isFixed(arg) || !alias && arg.Op == types.Const && s.chain.changes(d, i, arg)
		switch {
		case late[i] && alias:
			key += fmt.Sprintf(",%p", arg)
		case late[i]:
			passed, shown = append(passed, arg), append(shown, d.Params[i].Text)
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
				return c.failType(s, at, fmt.Sprintf("the schema passes the limit of %d generic instances", maxInstances))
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
func (l *link) changes(d *decl, parameter int, arg *types.Expr) bool {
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

func (c *Checker) alias(s *scope, d *decl) *types.Type {
	if d.resolving {
		return c.failType(s, d.Span, d.Text+" is defined in terms of itself; recursion needs a struct or a union")
	}
	if c.depth >= maxChain {
		return c.failType(s, d.Span, fmt.Sprintf("aliases name each other deeper than the limit of %d", maxChain))
	}
	d.resolving = true
	c.depth++
	defer func() { d.resolving, c.depth = false, c.depth-1 }()
	return c.typ(s, d.Type)
}

// define makes an instance of a struct, a union, an enum or a native.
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
				Op: types.Param, Class: args[i].Class, Types: args[i].Types, Source: parameter.Text, Owner: t, Slot: len(t.Params), Cost: 1,
			}
			t.Params = append(t.Params, s.values[parameter.Text])
		}
	}
	switch d.Keyword {
	case "enum":
		t.Kind = types.Enum
		c.postpone(t, func() { c.enum(s, d, t) })
	case "union":
		t.Kind = types.Union
		c.postpone(t, func() { c.union(s, d, t) })
	case "native":
		t.Kind = types.Native
		c.postpone(t, func() { c.native(s, d, t) })
	default:
		own := "merge"
		if d.Inline != nil {
			t.Inline, own = 0, "omit" // the slot is 0 until the body says which
		}
		if d.Keyword == "struct" {
			has := c.attributes(s, d.Attributes, own, "collection", "transient")
			t.Omits, t.Merges, t.Collection, t.Transient = has["omit"] != nil, has["merge"] != nil, has["collection"] != nil, has["transient"] != nil
		}
		c.postpone(t, func() { c.structBody(s, d, t) })
	}
	return t
}
