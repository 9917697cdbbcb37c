package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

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
	return c.failType(s, written.Span, "unknown type "+written.Name+c.suggestType(s, written.Name))
}

// suggestType returns the end of the error for an unknown type: a missing import, our name for it, or a close spelling.
func (c *Checker) suggestType(s *scope, name string) string {
	known := slices.Concat(c.names(s, typeKeywords...), slices.Sorted(maps.Keys(s.typeArgs)), builtinNames())
	qualifier, _, qualified := strings.Cut(name, ".")
	_, isLibrary := c.config.Libraries[qualifier]
	if qualified && isLibrary && c.imported(s, qualifier) == nil {
		return " (add `import " + qualifier + "`)"
	}
	ours := foreignTypes[strings.TrimSuffix(strings.ToLower(name), "_t")]
	if ours != "" {
		return " (did you mean " + ours + "?)"
	}
	return spelling.Suggest(name, known)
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
			c.markOpened(e)
		}
	}
	return args
}

// register gives a new type its ID.
func (c *Checker) register(s *scope, at syntax.Span, t *types.Type) *types.Type {
	if len(c.Schema.Types) >= maxIDs || len(c.Schema.Fields) >= maxIDs-1024 {
		return c.failTypef(s, at, "the schema passes the limit of %d types or fields", maxIDs)
	}
	if len(t.Name) > maxName {
		t.Name = string([]rune(t.Name[:maxName])) + "…"
	}
	c.spend(stepsPerItem)
	t.ID, t.Order, t.Inline = len(c.Schema.Types), s.file.order, -1
	if c.sealed {
		return t // a query's conversion, which no value has as its shape
	}
	c.Schema.Types = append(c.Schema.Types, t)
	c.origins[t] = place{s.source, at.Start}
	return t
}

// newField gives a new field its ID.
func (c *Checker) newField(f *types.Field) *types.Field {
	f.ID = len(c.Schema.Fields)
	c.Schema.Fields = append(c.Schema.Fields, f)
	return f
}

// intern returns the one instance of an anonymous type, so that equal types are identical.
func (c *Checker) intern(s *scope, at syntax.Span, t *types.Type) *types.Type {
	parts := []*types.Type{t.Elem, t.Length.Prefix, t.Layer}
	for _, f := range t.Fields {
		parts = append(parts, f.Type)
	}
	parts = slices.DeleteFunc(parts, func(part *types.Type) bool { return part == nil })
	if slices.Contains(parts, types.InvalidType) || slices.Contains(exprsOf(t), invalid) {
		return types.InvalidType
	}
	key := fmt.Sprint(s.file.order, t.Name, typeIDs(parts))
	if slices.ContainsFunc(exprsOf(t), func(e *types.Expr) bool { return e.Op != types.Const }) {
		return c.register(s, at, t)
	}
	if c.interned[key] == nil {
		c.interned[key] = c.register(s, at, t)
	}
	return c.interned[key]
}

// exprsOf returns the expressions in a type's own arguments.
func exprsOf(t *types.Type) []*types.Expr {
	if t.Length.Count != nil {
		return []*types.Expr{t.Length.Count}
	}
	return t.Args
}

// postponeBody leaves a type's body until something looks inside it, so that types may mention each other.
func (c *Checker) postponeBody(t *types.Type, check func()) {
	if t.Kind != types.Invalid {
		c.waiting[t] = check
		c.queue = append(c.queue, t)
	}
}

// checkBodyNow checks a postponed body now, unless that has already begun.
func (c *Checker) checkBodyNow(t *types.Type) {
	check := c.waiting[t]
	if check != nil {
		delete(c.waiting, t)
		check()
	}
}

// builtinStruct makes the shape of a built-in type: a struct whose fields are named and typed in step.
func (c *Checker) builtinStruct(s *scope, at syntax.Span, name, fieldNames string, fieldTypes ...*types.Type) *types.Type {
	t := c.register(s, at, &types.Type{Kind: types.Struct, Name: name})
	for slot, fieldName := range strings.Fields(fieldNames) {
		c.addBuiltinField(t, fieldName, fieldTypes[slot])
	}
	return t
}

func (c *Checker) addBuiltinField(t *types.Type, name string, fieldType *types.Type) {
	if t.Kind == types.Invalid {
		return
	}
	slot := len(t.Slots)
	field := c.newField(&types.Field{Name: name, Type: fieldType, Slot: slot, Seq: slot})
	t.Slots = append(t.Slots, name)
	t.Fields = append(t.Fields, field)
	t.Body = append(t.Body, &types.Stmt{Field: field, Seq: slot, Ready: -1})
}
