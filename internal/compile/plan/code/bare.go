package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// This file is about bare records. A packed integer or a nullable string is a struct in the schema, but its other fields
// only spell the value, so in memory it is that value.

// bareTypes returns the structs `= v` that have a @write, or a field that is such a struct.
func bareTypes(all []*types.Type) map[*types.Type]bool {
	endless := plan.GraphOf(all, heldInPlaceOf).Recursive()
	candidates := slices.DeleteFunc(slices.Clone(all), func(t *types.Type) bool { return endless[t] || !couldBeBare(t) })
	isCandidate := map[*types.Type]bool{}
	for _, t := range candidates {
		isCandidate[t] = true
	}
	fieldsOf := func(t *types.Type) (parts []*types.Type) {
		for _, f := range t.Fields {
			if isCandidate[inMemory(f.Type)] {
				parts = append(parts, inMemory(f.Type))
			}
		}
		return parts
	}
	return plan.GraphOf(candidates, fieldsOf).Holding(func(t *types.Type) bool { return t.Writes })
}

// heldInPlaceOf returns the types whose forms would be part of t's, if every struct `= v` were bare.
func heldInPlaceOf(t *types.Type) (parts []*types.Type) {
	switch {
	case t.Kind == types.List:
		return []*types.Type{t.Fields[0].Type}
	case t.Kind == types.Optional || inMemory(t) != t:
		return []*types.Type{t.Elem}
	}
	for _, f := range inlineFields(t) {
		parts = append(parts, heldType(f))
	}
	return parts
}

func inlineFields(t *types.Type) []*types.Field {
	if t.Kind != types.Struct || t.Inline < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(t.Fields), func(f *types.Field) bool { return f.Slot != t.Inline })
}

// couldBeBare reports whether a struct stands for a value of one form, and has nothing else that a user sets.
func couldBeBare(t *types.Type) bool {
	could := innerOf(t) != nil
	types.Walk(t.Body, func(stmt *types.Stmt) {
		could = could && stmt.Kind != types.MoreStmt && (stmt.Field == nil || !stmt.Field.Local)
	})
	return could
}

// innerOf returns the type whose form holds whatever a struct stands for, or nil.
func innerOf(t *types.Type) *types.Type {
	fields := inlineFields(t)
	if len(fields) == 0 || t.Shape == nil {
		return nil
	}
	first := inMemory(heldType(fields[0]))
	class := t.Shape.Class()
	switch {
	case class != types.NodeClass && !slices.ContainsFunc(fields, func(f *types.Field) bool { return f.Type.Nullable }):
		return t.Shape
	case slices.ContainsFunc(fields, func(f *types.Field) bool { return inMemory(heldType(f)) != first }):
		return nil
	}
	return first
}

func (b *builder) layOutBare(rec *Record) {
	fields := inlineFields(rec.Type)
	rec.inner, rec.memberOf = innerOf(rec.Type), map[*types.Field]*Member{}
	m := &Member{Name: fields[0].Name, Form: b.formOf(rec.inner), Fields: fields, whole: true}
	if !rec.outline.Certain(fields, nil) {
		m.Form, m.optional = optionalOf(m.Form), true
	}
	for _, f := range fields {
		rec.memberOf[f] = m
	}
	rec.Form, rec.Members = m.Form, []*Member{m}
}

// ByValue reports whether a record's functions take and return its value, and not a pointer to it.
func (rec *Record) ByValue() bool { return rec.Bare && rec.Form.isNumber() }
