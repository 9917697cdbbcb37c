package codec

import (
	"bytes"
	"math"

	"github.com/pktool/pktool/schema/types"
)

// Equal reports whether two nodes hold the same value, apart from lets that only repeat it. Floats are compared by their bits.
func (n Node) Equal(other Node) bool {
	if equal, sure := n.equalNumbers(other); sure {
		return equal
	}
	a, b := n.Type(), other.Type()
	switch {
	case inArena(a.Kind) || inArena(b.Kind):
		sameKind := a.Kind == b.Kind || isValidText(a) && isValidText(b)
		return sameKind && n.Len() == other.Len() && bytes.Equal(n.Bytes(), other.Bytes())
	case a.Class() != b.Class():
		return false
	case a.Class() == types.FloatClass && a.FloatWidth() != b.FloatWidth():
		return math.Float64bits(n.Float()) == math.Float64bits(other.Float())
	case a.Class() != types.NodeClass:
		return n.Int() == other.Int()
	case a.Kind != b.Kind:
		return false
	}
	for x, y := n.First(), other.First(); ; x, y = n.After(x), other.After(y) {
		for x.Field().Let && !x.Field().Given {
			x = n.After(x)
		}
		for y.Field().Let && !y.Field().Given {
			y = other.After(y)
		}
		if x.v == nil || y.v == nil {
			return x.v == nil && y.v == nil
		}
		if x.Field().Name != y.Field().Name || !x.Equal(y) {
			return false
		}
	}
}

func isValidText(t *types.Type) bool { return t.Class() == types.TextClass && t.Kind != types.Opaque }

// equalNumbers is the fast path of Equal for two values that have the same nodes, all plain numbers or what holds those.
func (n Node) equalNumbers(other Node) (equal, sure bool) {
	if n.v == nil || other.v == nil || n.v.codec != other.v.codec {
		return false, false
	}
	if (n.raw().meta^other.raw().meta)&(shapeMask|descendantsMask) != 0 {
		return false, false
	}
	rules := &n.v.codec.copying
	these := n.v.nodes[n.i:n.end()]
	those := other.v.nodes[other.i:other.end()]
	rule := rules.byType[these[0].typeID()]
	if rule&holdsText != 0 || rule != 0 && len(these) > 1 || n.Null() {
		return false, false
	}
	for i := range these {
		a, b := &these[i], &those[i]
		if i > 0 && (a.meta != b.meta || !rules.isPlain(a) || n.v.codec.jsonKeys[a.fieldID()] == "") {
			return false, false
		}
		if a.bits != b.bits {
			return false, true
		}
	}
	return true, true
}
