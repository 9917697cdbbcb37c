package codec

import (
	"math"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// compile turns a condition into a function. It is the fast path for what most filters are made of:
// logic, lists, and a field compared with a constant. Anything else goes to the evaluator, which is the reference.
func (q *Matcher) compile(e *types.Expr) func() bool {
	switch e.Op {
	case types.Not:
		x := q.compile(e.X)
		return func() bool { return !x() }
	case types.And:
		x := q.compile(e.X)
		y := q.compile(e.Y)
		return func() bool { return x() && y() }
	case types.Or:
		x := q.compile(e.X)
		y := q.compile(e.Y)
		return func() bool { return x() || y() }
	case types.Any, types.All:
		if !e.OrSelf {
			return q.compileQuantifier(e)
		}
	}
	evaluate := func() bool {
		mark := q.temp.mark()
		holds, _ := q.condition(e)
		q.temp.truncate(mark)
		return holds
	}
	test, ok := rangeTestOf(e)
	if !ok {
		return evaluate
	}
	return func() bool {
		subject := q.subjects[test.slot]
		if subject.v != nil {
			if holds, sure := test.on(subject.v.nodes, subject.i); sure {
				return holds
			}
		}
		return evaluate()
	}
}

func (q *Matcher) compileQuantifier(e *types.Expr) func() bool {
	condition := q.compile(e.Y)
	all := e.Op == types.All
	test, direct := rangeTestOf(e.Y)
	direct = direct && test.slot == e.Slot
	// If a type does not contain itself, one of its integers is found in a decoded list by its field alone.
	scans := direct && !all && test.width == 0 && len(test.path) == 1 && !containsItself(q.types[test.path[0].parent])
	return func() bool {
		list := q.node(e.X)
		if list.Type().Kind != types.List || !q.spend(list.Len()) {
			return false
		}
		nodes := list.v.nodes[:list.end()]
		if scans && list.v.canonical && list.Type().Fields[0].Type.ID == test.path[0].parent {
			return test.onAny(nodes[list.i:])
		}
		for at := list.i + 1; int(at) < len(nodes); at += 1 + nodes[at].descendants() {
			if q.jsonKeys[nodes[at].fieldID()] == "" {
				continue
			}
			holds, sure := false, false
			if direct {
				holds, sure = test.on(nodes, at)
			}
			if !sure {
				q.subjects[e.Slot] = Node{list.v, at}
				holds = condition()
			}
			if holds != all {
				return holds
			}
		}
		return all
	}
}

// containsItself reports whether a value of type t may have another inside it. A let or a native may hold anything.
func containsItself(t *types.Type) bool {
	for _, inner := range wire.Reach(t) {
		holds := func(f *types.Field) bool { return f.Type == t || f.Let && f.Value.Class == types.NodeClass }
		holdsAnything := inner.Kind == types.Native || inner.Kind == types.Entity
		if holdsAnything || inner.Elem == t || slices.ContainsFunc(inner.Fields, holds) {
			return true
		}
	}
	return false
}

// rangeTest asks whether a number, which a path of fields leads to from a subject, lies in a range.
type rangeTest struct {
	slot            int
	path            []pathStep
	shape           int // the number's type ID
	width           int // if it is a float
	outside         bool
	low, span       uint64
	least, greatest float64
}

type pathStep struct{ parent, field int } // a type ID and a field ID

func rangeTestOf(e *types.Expr) (test rangeTest, ok bool) {
	op, x, constant := types.NotEqual, e, &types.Expr{}
	if e.Op.Compares() && e.Y.Op == types.Const {
		op, x, constant = e.Op, e.X, e.Y
	}
	if len(x.Types) != 1 || x.Types[0].Class() != x.Class || x.Class == types.NodeClass || x.Class == types.TextClass {
		return test, false
	}
	t := x.Types[0]
	for ; x.Op == types.Select && len(x.Fields) == 1 && len(x.X.Types) == 1; x = x.X {
		test.path = append([]pathStep{{x.X.Types[0].ID, x.Fields[0].ID}}, test.path...)
	}
	test.slot = x.Slot
	test.shape = t.ID
	test.width = t.FloatWidth()
	test.outside = op == types.NotEqual || op == types.Less || op == types.Greater
	low, high, n := t.Min, t.Max, constant.Int
	if t.Kind == types.Bool {
		high = types.Truth(true)
	}
	ok = x.Op == types.Item && (test.width != 0 || n.Within(low, high))
	test.least, test.greatest = math.Inf(-1), math.Inf(1)
	if op != types.LessOrEqual && op != types.Greater {
		low, test.least = n, constant.Float
	}
	if op != types.GreaterOrEqual && op != types.Less {
		high, test.greatest = n, constant.Float
	}
	test.low, test.span = low.Uint64(), high.Uint64()-low.Uint64()
	return test, ok
}

// on tests the subject at a node. It is not sure of a value whose shape is not the expected one.
func (t *rangeTest) on(nodes []node, at int32) (holds, sure bool) {
	for _, step := range t.path {
		if nodes[at].typeID() != step.parent {
			return false, false
		}
		end := at + nodes[at].descendants()
		for at++; at <= end && nodes[at].fieldID() != step.field; {
			at += 1 + nodes[at].descendants()
		}
		if at > end {
			return false, true
		}
	}
	n := &nodes[at]
	if t.width == 0 {
		return (n.bits-t.low <= t.span) != t.outside, n.typeID() == t.shape
	}
	v := wire.FloatOf(n.bits, t.width)
	return (v >= t.least && v <= t.greatest) != t.outside, n.typeID() == t.shape && !math.IsNaN(v)
}

// onAny reports whether the test holds for any of the nodes that is its field.
func (t *rangeTest) onAny(nodes []node) bool {
	wanted := uint64(t.path[0].field)<<(fieldShift-typeShift) | uint64(t.shape)
	for i := range nodes {
		n := &nodes[i]
		if n.meta>>typeShift == wanted && (n.bits-t.low <= t.span) != t.outside {
			return true
		}
	}
	return false
}
