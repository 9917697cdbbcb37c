package codec

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// omitted is the bits of the null that an @omit struct gives when its field is absent.
const omitted = 1

// emptyValue returns the bits of the null that an inline struct gives when its field is absent.
func emptyValue(t *types.Type) uint64 {
	if t.Omits {
		return omitted
	}
	return 0
}

// omit takes the finished node i out of the JSON if field f has turned out to be absent, and reports whether it has.
// Bits that it took stay, as a part.
func (m *machine) omit(f *types.Field, i int32) bool {
	if f.Omitted == nil || m.failed() {
		return false
	}
	n := &m.out.nodes[i]
	if n.typeID() != types.NullType.ID || n.bits != omitted {
		return false
	}
	if n.width == 0 && n.descendants() == 0 {
		m.out.nodes = m.out.nodes[:i]
		return true
	}
	n.meta = n.meta&(shapeMask|descendantsMask) | uint64(f.Omitted.ID)<<fieldShift
	m.out.parts++
	return true
}

// nullIsPresent reports whether e names the field of an @omit struct, for which null is a value like any other.
func nullIsPresent(e *types.Expr) bool {
	return e.Op == types.FieldRef && e.Owner.Omits && e.Slot == e.Owner.Inline
}

// standsForAbsent reports whether a value of an @omit struct is the null that JSON has for an absent field
// where nothing can be left out, as in a list.
func standsForAbsent(t *types.Type, in Node) bool {
	if !t.Omits || !isNull(in) {
		return false
	}
	holdsNull := slices.ContainsFunc(t.Fields, func(f *types.Field) bool { return f.Slot == t.Inline && f.Type.Nullable })
	return !holdsNull || isOmitted(in.Field())
}

// omittedField returns the field of a struct that a part stands in for, or nil.
func omittedField(t *types.Type, part *types.Field) *types.Field {
	for _, f := range t.Fields {
		if f.Omitted == part {
			return f
		}
	}
	return nil
}

func isOmitted(part *types.Field) bool { return part.Role == types.Part && part.Type == types.NullType }
