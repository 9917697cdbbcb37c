package world

import (
	"encoding/json"

	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// appendMerged appends the JSON of a @merge struct, or of a union in one, with what it lacks taken from the JSON before it.
func appendMerged(dst []byte, n codec.Node, before []byte) []byte {
	var old map[string]json.RawMessage
	if json.Unmarshal(before, &old) != nil || old == nil {
		return n.AppendJSON(dst)
	}
	t, start := n.Type(), len(dst)
	for _, f := range t.Fields {
		value, kept := n.Child(f.Name), old[f.Name]
		if f.Role != types.Visible || t.Field(f.Name) != f || !value.Exists() && kept == nil {
			continue
		}
		dst = append(jsontext.AppendString(append(dst, ','), []byte(f.Name)), ':')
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
