// Package replecs is the library for Replecs, the replication layer for jecs worlds on Roblox.
//
// Its types are in replecs.pks. The natives are entity references (replecs.go), and values (value.go) whose variants
// travel beside the bytes, in an array for each group of the packet (groups.go).
package replecs

import (
	_ "embed" // for the library's source
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

//go:embed replecs.pks
var source string

// Source returns the library in the schema language.
func Source() string { return source }

// Natives returns the Go side of the library's native declarations.
func Natives() []codec.Native {
	return []codec.Native{
		{
			Name: "replecs.Ref", Parts: []codec.Part{{Name: "form"}, {Name: "name"}}, MinBits: 8, MaxBits: 72,
			Decode: decodeRef, Encode: encodeRef,
		},
		{
			Name: "replecs.Groups", Parts: []codec.Part{{Name: "length", Type: "Vlq"}}, MinBits: 8,
			Decode: decodeGroups, Encode: encodeGroups,
		},
		{Name: "replecs.Value", Parts: valueParts, Decode: decodeValue, Encode: encodeValue},
	}
}

// The tags of RefForm that do not have their member's plain layout, and what the wire adds to a global id.
const (
	sharedForm = 4
	globalForm = 5
	globalBase = 10
)

func decodeRef(r *codec.NativeReader) {
	shape := r.Type().Shape
	form := r.Bits(0, 8)
	tag := min(form, globalForm)
	if form == 0 || form > sharedForm && form <= globalBase {
		r.Reject(bitio.Range, fmt.Sprintf("%d is not a form of entity reference", form))
		return
	}
	member := shape.Fields[tag-1]
	r.SetInt(shape, types.Unsigned(tag))
	r.Child(member, func() {
		switch tag {
		case globalForm:
			r.SetInt(member.Type, types.Unsigned(form-globalBase))
		case sharedForm: // the server writes one byte, however many names there are
			id := types.Unsigned(r.Bits(1, 8))
			if member.Type.Member(id) < 0 {
				r.Reject(bitio.Range, fmt.Sprintf("%s is not a member of %s", id, member.Type.Name))
			}
			r.SetInt(member.Type, id)
		default:
			r.Decode(member.Type)
		}
	})
}

func encodeRef(w *codec.NativeWriter, value codec.Node) {
	payload := value.First()
	member := w.Type().Shape.Field(payload.Field().Name)
	if member == nil {
		w.Reject(bitio.Value, "is not an entity reference")
		return
	}
	form, n := uint64(member.Slot+1), payload.Int()
	switch {
	case form == globalForm && !n.Within(member.Type.Min, member.Type.Max):
		w.Reject(bitio.Value, fmt.Sprintf("the global id %s is outside 1 to 245", n))
	case form == globalForm:
		w.Bits(0, n.Uint64()+globalBase, 8)
	case form == sharedForm && (member.Type.Member(n) < 0 || n.Uint64() > 255):
		w.Reject(bitio.Value, fmt.Sprintf("a reference cannot name shared component %s", n))
	case form == sharedForm:
		w.Bits(0, form, 8)
		w.Bits(1, n.Uint64(), 8)
	default:
		w.Bits(0, form, 8)
		w.Child(member, func() { w.Encode(member.Type, payload) })
	}
}
