package compat

import (
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// reservedBits judges the reserved bits at the start of gone, if fields of just their size begin added.
// It returns how many steps of each it dealt with.
func (b *bodyMatcher) reservedBits(gone, added []step) (reserved, used int) {
	if b.delta >= changes || b.peeked {
		return 0, 0
	}
	var oldBits, newBits int64
	for reserved == 0 || oldBits != newBits {
		switch {
		case oldBits <= newBits && reserved < len(gone) && writesZeros(gone[reserved].Stmt):
			oldBits += gone[reserved].Field.Type.MaxBits
			reserved++
		case oldBits > newBits && used < len(added) && hasFixedSize(added[used].Stmt):
			newBits += added[used].Field.Type.MaxBits
			used++
		default:
			return 0, 0
		}
	}
	for _, is := range added[:used] {
		for _, was := range gone[:reserved] {
			b.overlap(was, is)
		}
		f := is.Field
		movesZero := b.delta == whole && !zeroIsZeros(f.Type) // a delta's zero value would have other bits here
		if !acceptsZeros(f) || f.Type.Order != gone[0].Field.Type.Order || movesZero {
			b.breaks(b.path+"."+f.Name, "may refuse the zeros that old messages have there")
		}
	}
	i := slices.IndexFunc(added[:used], func(s step) bool { return !s.Field.Reserved() })
	if i >= 0 {
		b.notes(b.path, "%s now uses reserved bits, which are zero in old messages", added[i].Field.Name)
	}
	return reserved, used
}

func hasFixedSize(s *types.Stmt) bool {
	return s.Kind == types.FieldStmt && !s.Field.Let &&
		s.Field.Type.MinBits == s.Field.Type.MaxBits && s.Field.Type.MaxBits < 1<<40
}

// writesZeros reports whether a statement is some bits that are always zero, and that nothing reads.
func writesZeros(s *types.Stmt) bool {
	f := s.Field
	return hasFixedSize(s) && f.Reserved() && !f.Read && f.Type.MaxBits > 0 && (wire.SkippedAsBits(f) || zeroIsZeros(f.Type))
}

// zeroIsZeros reports whether zero bits are the zero value of a type of a fixed size.
func zeroIsZeros(t *types.Type) bool {
	switch t.Kind {
	case types.Bool, types.Float:
		return true
	case types.Integer:
		return t.Signed || t.Min == types.Int{}
	case types.Bytes, types.Bitstring, types.String:
		return t.Length.Kind == types.Counted && !t.Has(types.Dynamic)
	}
	return false
}

// acceptsZeros reports whether zero bits are sure to be a value of a field of a fixed size.
func acceptsZeros(f *types.Field) bool {
	if f.Value != nil {
		return f.Constant() && f.Value.Class != types.TextClass && f.Value.Int == types.Int{} && sameFloat(f.Value.Float, 0) &&
			zeroIsZeros(f.Type)
	}
	return wire.SkippedAsBits(f) || readsZeros(f.Type, 0)
}

// maxReservedDepth bounds how far readsZeros looks into a type.
const maxReservedDepth = 4

func readsZeros(t *types.Type, depth int) bool {
	if depth > maxReservedDepth {
		return false
	}
	switch t.Kind {
	case types.Integer, types.Quantized:
		return true
	case types.Scaled:
		return readsZeros(t.Elem, depth+1)
	case types.Enum:
		zeros := t.Elem.Min
		if t.Elem.Signed {
			zeros = types.Int{}
		}
		return t.Elem.Kind == types.Integer && (t.Open || t.Member(zeros) >= 0)
	case types.List:
		return t.Length.Kind == types.Counted && !t.Has(types.Dynamic) && readsZeros(t.Fields[0].Type, depth+1)
	case types.Struct:
		return !slices.ContainsFunc(t.Body, func(s *types.Stmt) bool {
			return s.Kind != types.FieldStmt || s.Field.Value != nil ||
				s.Field.Type.Order != t.Order || !readsZeros(s.Field.Type, depth+1)
		})
	}
	return zeroIsZeros(t)
}
