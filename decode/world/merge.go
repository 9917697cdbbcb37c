package world

import (
	"slices"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// merger joins the @merge structs of one entity with what it has.
type merger struct {
	*events
	entity *entity
}

// appendMerged appends the JSON of a @merge struct, or of a union in one, with what it lacks taken from the JSON before it.
// A field whose value is not known is left out, and is an unknown component under its path.
func (m merger) appendMerged(dst []byte, n codec.Node, path string, before []byte) []byte {
	names, old := namesAfter(n, before)
	start := len(dst)
	for _, name := range names {
		value, end := n.Child(name), len(dst)
		dst = append(jsontext.AppendString(append(dst, ','), []byte(name)), ':')
		if !value.Exists() || old[name] != nil && value.Null() && n.Type().Kind == types.Struct && value.Field().Omitted == nil {
			dst = append(dst, old[name]...)
			continue
		}
		var known bool
		inner := path + "." + name
		dst, known = m.appendField(dst, n, value, inner, old[name])
		if known {
			m.take(m.entity.id, slot{name: inner}, Remove)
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
		names, old[m.name] = append(names, m.name), m.value
	}
	t, next := n.Type(), 0
	for _, f := range t.Fields {
		if old[f.Name] != nil {
			next = max(next, slices.Index(names, f.Name)+1)
		} else if value := n.Child(f.Name); value.Exists() && value.Field() == f && f.Role == types.Visible && !f.Transient {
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
