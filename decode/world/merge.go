package world

import (
	"slices"

	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

func appendMerged(dst []byte, n codec.Node, before []byte) []byte {
	members, isObject := membersOf(before)
	if !isObject {
		return n.AppendJSON(dst)
	}
	names, old := make([]string, len(members)), map[string][]byte{}
	for i, m := range members {
		names[i], old[m.name] = m.name, m.value
	}
	// The old names keep their order, as they may be those of another instance of the struct. A new one follows the field before it.
	t, start, next := n.Type(), len(dst), 0
	for _, f := range t.Fields {
		if old[f.Name] != nil {
			next = max(next, slices.Index(names, f.Name)+1)
		} else if f.Role == types.Visible && t.Field(f.Name) == f && n.Child(f.Name).Exists() {
			names = slices.Insert(names, next, f.Name)
			next++
		}
	}
	for _, name := range names {
		value, kept := n.Child(name), old[name]
		dst = append(jsontext.AppendString(append(dst, ','), []byte(name)), ':')
		switch inner := value.Type(); {
		case kept != nil && (!value.Exists() || value.Null() && t.Kind == types.Struct):
			dst = append(dst, kept...)
		case inner.Merges || inner.Kind == types.Union && t.Kind == types.Struct:
			dst = appendMerged(dst, value, kept)
		default:
			dst = value.AppendJSON(dst)
		}
	}
	if len(dst) == start {
		dst = append(dst, ',')
	}
	dst[start] = '{'
	return append(dst, '}')
}
