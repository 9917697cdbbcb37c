package codec

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// computed evaluates the operations that may give any class of scalar: functions, hashes, sums and constant lists.
func (m *machine) computed(e *types.Expr) (result wire.Operand, ok bool) {
	switch e.Op {
	case types.Hash:
		return m.hash(e)
	case types.Sum:
		list := m.node(e.X)
		return result, list.Exists() && m.addUp(e, list, e.Items, &result)
	case types.Pick:
		place, ok := m.indexBelow(e, e.X, len(e.Items))
		if !ok {
			return result, false
		}
		item := e.Items[place]
		return wire.Operand{Int: item.Int, Float: item.Float, Text: item.Bytes}, true
	}
	function := wire.FunctionOf(e)
	result, ok = m.argument(e.X, function.From)
	if !ok {
		return result, false
	}
	for i, class := range function.More {
		more, ok := m.argument(e.Args[i], class)
		if !ok {
			return result, false
		}
		result.More = append(result.More, more)
	}
	result, err := function.Apply(result)
	return result, m.arithmetic(e, err)
}

func (m *machine) argument(e *types.Expr, class types.Class) (value wire.Operand, ok bool) {
	switch class {
	case types.FloatClass:
		value.Float, ok = m.float(e)
	case types.TextClass:
		value.Text, ok = m.text(e)
	default:
		value.Int, ok = m.integer(e)
	}
	return value, ok && m.spend(len(value.Text)/8)
}

// indexBelow evaluates the index of e, which has no value unless that is below count.
func (m *machine) indexBelow(e, index *types.Expr, count int) (int, bool) {
	n, ok := m.integer(index)
	if ok && !n.Within(types.Int{}, types.Signed(int64(count-1))) {
		m.missing = e
		return 0, false
	}
	return int(n.Int64()), ok
}

func (m *machine) byteAt(e *types.Expr) (types.Int, bool) {
	text, ok := m.text(e.X)
	if !ok {
		return types.Int{}, false
	}
	place, ok := m.indexBelow(e, e.Y, len(text))
	if !ok {
		return types.Int{}, false
	}
	return types.Unsigned(uint64(text[place])), true
}

// takenSide returns the side of c ? a : b that is taken, or nil if c has no value.
func (m *machine) takenSide(e *types.Expr) *types.Expr {
	holds, ok := m.condition(e.X)
	switch {
	case !ok:
		return nil
	case holds:
		return e.Args[0]
	}
	return e.Args[1]
}

// join evaluates + on text. The result is new in m.temp.
func (m *machine) join(e *types.Expr) ([]byte, bool) {
	left, ok := m.text(e.X)
	if !ok {
		return nil, false
	}
	right, ok := m.text(e.Y)
	if !ok || !m.spend(1+(len(left)+len(right))/2) {
		return nil, false
	}
	start := len(m.temp.arena)
	m.temp.arena = append(append(m.temp.arena, left...), right...)
	return m.temp.arena[start:], true
}

// addUp adds to a total the numbers that a path of names leads to from n, through lists. What is absent or null adds nothing.
func (m *machine) addUp(e *types.Expr, n Node, path []*types.Expr, total *wire.Operand) bool {
	var err error
	if len(path) == 0 {
		n = m.parseUntyped(e, n)
	}
	class := n.Type().Class()
	switch {
	case !m.spend(1) || m.failed():
		return false
	case n.Type().Kind == types.List:
		for item := n.First(); item.Exists(); item = n.After(item) {
			if !m.addUp(e, item, path, total) {
				return false
			}
		}
	case len(path) > 0:
		return m.addUp(e, n.Child(path[0].Text), path[1:], total)
	case class != types.IntClass && class != types.FloatClass:
	case e.Class == types.FloatClass:
		total.Float, err = types.Add.OnFloats(total.Float, n.Float())
	default:
		total.Int, err = types.Add.OnInts(total.Int, n.Int())
	}
	return m.arithmetic(e, err)
}

// compareFloats is Op.HoldsForFloats, but that in a @write two floats are equal only if their bits are.
func compareFloats(e *types.Expr, x, y float64) bool {
	if e.Bitwise && (e.Op == types.Equal || e.Op == types.NotEqual) {
		same := math.Float64bits(x) == math.Float64bits(y)
		return same == (e.Op == types.Equal)
	}
	return e.Op.HoldsForFloats(x, y)
}

// index evaluates list[place], or list[key] for a keyed list.
func (m *machine) index(e *types.Expr) Node {
	list := m.node(e.X)
	if !list.Exists() {
		return Node{}
	}
	wanted := m.operand(e.Y)
	if !wanted.Exists() {
		return Node{}
	}
	m.missing = e
	place := wanted.Int()
	switch {
	case list.Type().Kind != types.List || wanted.Null():
	case e.Text != "" && list.Len() > shortList:
		if list.v.keyed[list.i] == nil {
			m.steps -= list.Len()
		}
		at := indexKeys(list, e.Text)[keyOf(wanted)]
		if at != 0 {
			return Node{list.v, at}
		}
	case e.Text != "":
		for item := range list.Items() {
			if item.Child(e.Text).Equal(wanted) {
				return item
			}
		}
	case place.Within(types.Int{}, types.Signed(int64(list.Len()-1))):
		item := list.First()
		if int(list.end()-item.i) == list.Len() {
			return Node{list.v, item.i + int32(place.Int64())}
		}
		m.steps -= int(place.Int64())
		for range place.Int64() {
			item = list.After(item)
		}
		return item
	}
	return Node{}
}
