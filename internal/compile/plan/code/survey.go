package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// survey is what is known of a schema before its program is built, and what one attempt leaves to the next.
type survey struct {
	schema   *schema.Schema
	planner  plan.Planner
	exprs    map[*types.Expr]*plan.Expr // as they are read from outside their struct
	params   map[paramKey]*param
	captures map[*types.Type][]*types.Expr // what paramsOf adds
	round    int

	order bitio.Order // of everything, unless the program has both
	mixed bool        // it has both

	recursive   map[*types.Type]bool
	selfHolding map[*types.Type]bool    // recursive, and not through a list
	bare        map[*types.Type]bool    // structs that are only the value which they stand for
	layered     map[*types.Type]bool    // may be read from other bytes than the message's
	indexed     map[*types.Type]bool    // need the index of the item that they are in
	setsAside   map[*types.Type]bool    // writing them may use Aside
	reverses    map[*types.Type]bool    // have a reversed region, which has to know its place in a byte
	ends        map[*types.Type]bool    // have a terminated<T> in their own region
	orders      [2]map[*types.Type]bool // by bitio.Order: have bits in that order
}

func surveyOf(s *schema.Schema, wanted []types.Declared) *survey {
	var roots []*types.Type
	for _, d := range wanted {
		roots = append(roots, d.Type)
	}
	for _, c := range s.Components {
		roots = append(roots, c.Type)
	}
	all := plan.GraphOf(roots, plan.Parts)
	known := &survey{schema: s, exprs: map[*types.Expr]*plan.Expr{}, params: map[paramKey]*param{}}
	known.captures = map[*types.Type][]*types.Expr{}
	known.recursive, known.bare, known.indexed = all.Recursive(), bareTypes(s.Types), indexedTypes(s.Types)
	known.selfHolding = plan.GraphOf(all.Types, heldInPlace).Recursive()
	known.layered = all.Inside(func(t *types.Type) bool { return t.Kind == types.Via || t.Reversed })
	known.setsAside = all.Holding(setsAside)
	known.ends = plan.GraphOf(all.Types, inSameRegion).Holding(func(t *types.Type) bool { return t.Kind == types.Terminated })
	known.reverses = plan.GraphOf(all.Types, inSameBytes).Holding(func(t *types.Type) bool { return t.Reversed })
	for order := range known.orders {
		known.orders[order] = all.Holding(func(t *types.Type) bool { return hasOwnBits(t) && t.Order == bitio.Order(order) })
	}
	if len(known.orders[bitio.MSBFirst]) > 0 {
		known.order, known.mixed = bitio.MSBFirst, len(known.orders[bitio.LSBFirst]) > 0
	}
	return known
}

// hasOwnBits reports whether a type reads any bits itself, and not only through its parts.
func hasOwnBits(t *types.Type) bool {
	switch t.Kind {
	case types.Struct, types.Union, types.Call, types.Enum, types.Scaled, types.Sized, types.Peek, types.Via, types.Pad:
		return false
	}
	return t.MaxBits > 0 && t != types.BoolType
}

func setsAside(t *types.Type) bool {
	late := false
	types.Walk(t.Body, func(stmt *types.Stmt) { late = late || stmt.Field != nil && stmt.Late() })
	return late || t.Kind == types.Sized || t.Kind == types.Via || t.Kind == types.Peek || t.Kind == types.Terminated
}

func inSameRegion(t *types.Type) []*types.Type {
	if t.Kind == types.Sized || t.Kind == types.Via || t.Kind == types.Terminated {
		return nil
	}
	return plan.Parts(t)
}

func inSameBytes(t *types.Type) []*types.Type {
	if t.Kind == types.Via {
		return []*types.Type{t.Layer}
	}
	return plan.Parts(t)
}

// hasBothOrders reports whether the bit order changes inside a type.
func (s *survey) hasBothOrders(t *types.Type) bool {
	return s.orders[bitio.LSBFirst][t] && s.orders[bitio.MSBFirst][t]
}

// orderIn returns the bit order of all in a type that has only one.
func (s *survey) orderIn(t *types.Type) bitio.Order {
	if s.orders[bitio.MSBFirst][t] {
		return bitio.MSBFirst
	}
	return bitio.LSBFirst
}

// fromOutside returns an expression as it is read from outside its struct.
func (s *survey) fromOutside(e *types.Expr) *plan.Expr {
	if s.exprs[e] == nil {
		s.exprs[e] = plan.LowerExpr(e)
	}
	return s.exprs[e]
}
