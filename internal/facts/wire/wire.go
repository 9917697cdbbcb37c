// Package wire holds the facts about checked types that the checker, the codec, the code generator and the
// commands must agree on. Each stands here once, so that a new kind of type is added in one place.
//
// The files:
//
//	wire.go          families of kinds, the forms of a delta, units, and walks over types
//	scalar.go        how a number lies on the wire, and scaled numbers
//	lossy.go         the types whose messages do not survive a round trip through JSON
//	function*.go     the language's functions, which the checker folds and the codec runs
//	hash.go          its hashes and checksums
//	compression.go   its compression formats
//	charset.go       its text encodings
//	prefix_code.go   its prefix codes
//	piece.go         what a decoder hands to a declared transport
package wire

import (
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

// Family sorts the kinds of type by what their values are made of.
type Family uint8

// The families.
const (
	Nothing  Family = iota // no value of its own on the wire
	Number                 // a bool, an integer, a float or a quaternion
	Text                   // bytes, bits or characters
	Compound               // other types, which it holds or wraps
)

// FamilyOf returns the family of a kind.
func FamilyOf(kind types.Kind) Family {
	//exhaustive:enforce
	switch kind {
	case types.Bool, types.Integer, types.Sizable, types.Bounded, types.Varint, types.Enum,
		types.Float, types.Quantized, types.Scaled, types.Quat, types.Coded:
		return Number
	case types.Bytes, types.Bitstring, types.String, types.CString, types.Pad, types.Padded:
		return Text
	case types.List, types.Struct, types.Union, types.Optional, types.Sized, types.Terminated, types.Compressed,
		types.Call, types.Native, types.Delta, types.Entity, types.Variant, types.Variants, types.Peek, types.Via:
		return Compound
	case types.Invalid, types.Null, types.Opaque, types.JSON:
	}
	return Nothing
}

// SkippedAsBits reports whether a field is `_ T` for a compound T of a fixed size, which a reader passes over unchecked.
func SkippedAsBits(f *types.Field) bool {
	return f.Slot < 0 && f.Value == nil && f.Type.MinBits == f.Type.MaxBits && FamilyOf(f.Type.Kind) == Compound
}

// Change is how a delta sends a value that differs from its baseline. The layouts are in docs/wire-formats.md.
type Change uint8

// The forms of a change.
const (
	Whole      Change = iota // the plain form
	Flip                     // nothing: a bool has only one other value
	ByField                  // a delta for each field
	ByPresence               // a presence bit, then the change of what the optional holds
	EditScript               // the items that are kept, changed, removed and added
)

// ChangeOf returns the form of a change of t.
func ChangeOf(t *types.Type) Change {
	switch {
	case t.Kind == types.Bool:
		return Flip
	case t.Kind == types.Optional:
		return ByPresence
	case t.Kind == types.Struct && !t.Has(types.Atomic):
		return ByField
	case t.Kind == types.List && (t.Length.Kind == types.Prefixed || t.Length.Kind == types.Counted):
		return EditScript
	}
	return Whole
}

// IsContainer reports whether a kind's values are made of fields, items or a member.
func IsContainer(kind types.Kind) bool {
	return kind == types.Struct || kind == types.List || kind == types.Union
}

// HasPrefix reports whether a type's length is on the wire before its content. The type may be nil.
func HasPrefix(t *types.Type) bool {
	return t != nil && t.Length.Prefix != nil && t.Length.Kind == types.Prefixed
}

// KeyOf returns the @key by which a list's items are told apart, or nil. Items that may be null have none.
func KeyOf(list *types.Type) *types.Field {
	if list.Kind != types.List {
		return nil
	}
	item := list.Fields[0].Type
	if item.Shape == nil || item.Nullable {
		return nil
	}
	return item.Shape.Key
}

// Reach returns some types and every type that they are made of, each once, the outer ones first.
func Reach(from ...*types.Type) []*types.Type {
	return reach(from, func(f *types.Field) []*types.Type { return []*types.Type{f.Type} })
}

func reach(from []*types.Type, inside func(*types.Field) []*types.Type) (found []*types.Type) {
	seen := map[*types.Type]bool{}
	add := func(t *types.Type) {
		if t != nil && !seen[t] {
			seen[t] = true
			found = append(found, t)
		}
	}
	for _, t := range from {
		add(t)
	}
	for next := 0; next < len(found); next++ { //nolint:intrange // the list grows
		t := found[next]
		add(t.Length.Prefix)
		add(t.Layer)
		add(t.Elem)
		for _, f := range t.Fields {
			for _, inner := range inside(f) {
				add(inner)
			}
		}
		for _, part := range t.Parts {
			add(part.Type)
		}
	}
	return found
}

// LeastUnit returns the fewest spare bits that a reader would take for more of a value that runs to the end
// of its region. It is 0 if the reader looks only at whole bytes.
func LeastUnit(t *types.Type) int {
	switch {
	case t.Kind == types.List:
		return int(min(max(t.Fields[0].Type.MinBits, 1), 8))
	case t.UnitBits() == 1:
		return 1
	}
	return 0
}

// UnitName returns what the length of a list, a text or a region counts, in the singular.
func UnitName(t *types.Type) string {
	switch {
	case t.Kind == types.List:
		return "item"
	case t.UnitBits() == 1:
		return "bit"
	case t.UnitBits() == 16:
		return "code unit"
	}
	return "byte"
}

// Units returns a length of t with its unit, such as "1 item".
func Units(t *types.Type, count int) string { return terminal.Plural(count, UnitName(t)) }

// Layers is [Reach] for the types that a declared transport reads itself: it leaves out the insides of messages.
func Layers(outer *types.Type) []*types.Type {
	return reach([]*types.Type{outer}, func(f *types.Field) []*types.Type {
		d := f.Deliver
		switch {
		case d == nil:
			return []*types.Type{f.Type}
		case d.As != nil && d.As.Has(types.Delivers):
			return []*types.Type{d.Cut, d.As}
		default:
			return []*types.Type{d.Cut}
		}
	})
}

// BaseOf returns what a path of selections and indexes starts from.
func BaseOf(e *types.Expr) *types.Expr {
	for e.Op == types.Select || e.Op == types.Index {
		e = e.X
	}
	return e
}
