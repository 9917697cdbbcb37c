package wire

import "github.com/pktool/pktool/schema/types"

// IsWrittenInteger reports whether t is a struct that always stands for an integer, from which @write computes its bits.
func IsWrittenInteger(t *types.Type) bool {
	return t.Kind == types.Struct && t.Inline >= 0 && t.Writes &&
		!t.Nullable && t.Shape != nil && t.Shape.Class() == types.IntClass
}
