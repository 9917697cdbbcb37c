package cases

import (
	"iter"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// wrappers yields t and the types inside it that have the same node, the outer ones first.
func wrappers(t *types.Type) iter.Seq[*types.Type] {
	const deepest = 16
	return func(yield func(*types.Type) bool) {
		for depth := 0; t != nil && depth < deepest && yield(t) && t.Kind != types.Union; depth++ {
			inner := t.Elem
			if t.Kind == types.Struct && t.Inline >= 0 {
				inner = nil
				f := t.Field(t.Slots[t.Inline])
				if f != nil && !f.Let {
					inner = f.Type
				}
			}
			t = inner
		}
	}
}

// formOf returns the integer struct, the prefix code or the padded buffer that a type is written as, or nil.
func formOf(declared *types.Type) *types.Type {
	for t := range wrappers(declared) {
		if wire.IsWrittenInteger(t) || t.Kind == types.Coded || t.Kind == types.Padded {
			return t
		}
	}
	return nil
}

// hasNode reports whether a field of t has a named node of its own in a value.
func hasNode(t *types.Type, f *types.Field) bool {
	return f.Name != "" && f.Role <= types.Hidden && !f.Local && !f.Let && (t.Kind != types.Struct || f.Slot != t.Inline)
}

// fieldsOf returns the fields of some statements of a struct that have nodes.
func fieldsOf(t *types.Type, body []*types.Stmt) (fields []*types.Field) {
	types.Walk(body, func(stmt *types.Stmt) {
		f := stmt.Field
		if f != nil && hasNode(t, f) {
			fields = append(fields, f)
		}
	})
	return fields
}

func isString(t *types.Type) bool { return t.Kind == types.String || t.Kind == types.CString }

// isCounted reports whether the length of a text is given by a constant or by other fields, so that the text must fit it.
func isCounted(t *types.Type) bool {
	if t.Kind == types.CString || t.Length.Kind != types.Counted {
		return false
	}
	fields := t.Length.Count.Fields
	return len(fields) == 0 || !fields[0].Computed()
}
