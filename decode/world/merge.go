package world

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// merger joins the @merge structs of one entity with what it has.
type merger struct {
	*mutator
	entity *entity
}

// appendMerged appends the JSON of a @merge struct, or of a union in one, with what it lacks taken from the JSON before it.
// A field whose value is not known is left out, and is an unknown component under its path.
func (m merger) appendMerged(dst []byte, n codec.Node, path string, before []byte) []byte {
	names, old := namesAfter(n, before)
	start := len(dst)
	for _, name := range names {
		value := n.Child(name)
		end := len(dst)
		dst = append(dst, ',') // the first becomes the opening brace
		dst = appendKey(dst, name)
		if !value.Exists() || old[name] != nil && isUnsent(n, value) {
			dst = append(dst, old[name]...)
			continue
		}
		var known bool
		inner := path + "." + name
		dst, known = m.appendField(dst, n, value, inner, old[name])
		if known {
			m.remove(m.entity.id, slot{name: inner}, Remove)
		} else {
			dst = dst[:end]
			m.put(m.entity, slot{name: inner}, Unknown, nil)
		}
	}
	if len(dst) == start {
		dst = append(dst, ',')
	}
	dst[start] = '{'
	return append(dst, '}')
}

// isUnsent reports whether a struct's field is a null that only says that no value was sent.
func isUnsent(holder, value codec.Node) bool {
	return value.Null() && holder.Type().Kind == types.Struct && value.Field().Omitted == nil
}

// appendField appends the JSON of one field after the message, and reports whether that is known.
func (m merger) appendField(dst []byte, holder, value codec.Node, path string, before []byte) (_ []byte, known bool) {
	t := value.Type()
	switch {
	case value.Field().Collection:
		return appendEdited(dst, value, before)
	case saysUnknown(value):
		return dst, false
	case t.Merges || t.Kind == types.Union && holder.Type().Kind == types.Struct:
		return m.appendMerged(dst, value, path, before), true
	}
	return value.AppendJSON(dst), true
}

// namesAfter returns the fields of an old value and those that n adds, and the old values.
// The old names keep their order, as they may be those of another instance of the struct. A new one follows the field before it.
func namesAfter(n codec.Node, before []byte) (names []string, old map[string][]byte) {
	members, _ := membersOf(before)
	old = make(map[string][]byte, len(members))
	for _, m := range members {
		names = append(names, m.name)
		old[m.name] = m.value
	}
	next := 0
	for _, f := range n.Type().Fields {
		if old[f.Name] != nil {
			next = max(next, slices.Index(names, f.Name)+1)
			continue
		}
		value := n.Child(f.Name)
		if value.Exists() && value.Field() == f && f.Role == types.Visible && !f.Transient {
			names = slices.Insert(names, next, f.Name)
			next++
		}
	}
	return names, old
}

// saysUnknown reports whether a struct has run `edit unknown` itself.
func saysUnknown(n codec.Node) bool {
	for child := range n.Children() {
		if child.Field().Edit == types.EditUnknown {
			return true
		}
	}
	return false
}
