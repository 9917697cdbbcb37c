package codec

import (
	"bytes"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// integer evaluates an integer, or a bool as 0 or 1.
func (m *machine) integer(e *types.Expr) (types.Int, bool) {
	m.steps--
	switch e.Op {
	case types.Const:
		return e.Int, true
	case types.Absent, types.FieldRef, types.Param, types.Item, types.Select, types.Index, types.Lookup:
		n, ok := m.nodeOfClass(e, e.Class)
		return n.Int(), ok
	case types.Meta:
		return m.metaInt(e)
	case types.Default:
		n, ok := m.integer(e.X)
		if ok || !m.fallsBack() {
			return n, ok
		}
		return m.integer(e.Y)
	case types.Convert:
		return m.convert(e)
	case types.Not, types.And, types.Or, types.Present, types.Contains, types.Any, types.All:
		holds, ok := m.logic(e)
		return types.Truth(holds), ok
	case types.Len, types.Tag:
		return m.inspect(e)
	case types.Size, types.Bits, types.Offset:
		return m.measure(e)
	case types.Hash, types.Function, types.Sum, types.Pick:
		result, ok := m.computed(e)
		return result.Int, ok
	case types.ByteAt:
		return m.byteAt(e)
	case types.Choice:
		side := m.takenSide(e)
		if side != nil {
			return m.integer(side)
		}
		return types.Int{}, false
	}
	if e.Op.Compares() {
		holds, ok := m.compare(e)
		return types.Truth(holds && ok), ok
	}
	x, ok := m.integer(e.X)
	var y types.Int
	if ok && e.Y != nil {
		y, ok = m.integer(e.Y)
	}
	if !ok {
		return x, false
	}
	result, err := e.Op.OnInts(x, y)
	return result, m.arithmetic(e, err)
}

func (m *machine) arithmetic(e *types.Expr, err error) bool {
	if err != nil {
		m.fail(bitio.Check, err.Error()+" in "+e.Source)
	}
	return err == nil
}

func (m *machine) metaInt(e *types.Expr) (types.Int, bool) {
	m.missing = e
	switch e.Text {
	case "$channel":
		return types.Signed(int64(m.ctx.Channel)), m.ctx.Channel >= 0
	case "$from":
		return types.Signed(int64(m.ctx.From)), m.ctx.From != types.UnknownSender
	case "$argument", "$connect":
		if e.Slot >= len(m.ctx.Arguments) {
			return types.Int{}, false
		}
		return m.ctx.Arguments[e.Slot], true
	case "$last":
		return types.Truth(m.list.last), true
	case "$index":
		return types.Signed(int64(m.list.index)), m.list.inside
	}
	return m.query.envelope.integer(e.Text)
}

// convert wraps a number to a width, as Go's conversions do.
func (m *machine) convert(e *types.Expr) (n types.Int, ok bool) {
	if e.X.Class == types.FloatClass {
		v, present := m.float(e.X)
		n, ok = types.IntFromFloat(v)
		if present && !ok {
			m.fail(bitio.Check, "overflow in "+e.Source)
		}
		ok = ok && present
	} else {
		n, ok = m.integer(e.X)
	}
	t := e.Types[0]
	switch {
	case t.Kind != types.Integer:
		return n, ok
	case t.Signed:
		return types.Signed(bitio.SignExtend(n.Uint64(), t.Width)), ok
	default:
		return types.Unsigned(n.Uint64() & t.Max.Uint64()), ok
	}
}

// condition evaluates a bool. In a query, one without a value is false.
func (m *machine) condition(e *types.Expr) (holds, ok bool) {
	n, ok := m.integer(e)
	return ok && n.Uint64() != 0, ok || m.query != nil && !m.failed()
}

func (m *machine) logic(e *types.Expr) (holds, ok bool) {
	switch e.Op {
	case types.Present:
		mark := m.temp.mark()
		n := m.operand(e.X)
		if !n.Exists() {
			m.failIfLost()
		}
		holds = n.Exists() && isPresent(e.X, n) || !n.Exists() && m.missing == notYet
		if n.v == &m.temp && int(n.i) >= mark.nodes {
			m.temp.truncate(mark)
		}
		return holds, !m.failed()
	case types.Contains:
		whole, hasWhole := m.text(e.X)
		part, hasPart := m.text(e.Y)
		return bytes.Contains(whole, part), hasWhole && hasPart && m.spend(len(whole)/8)
	case types.Any, types.All:
		return m.query.quantify(e), !m.failed()
	}
	holds, ok = m.condition(e.X)
	switch {
	case e.Op == types.Not:
		return !holds, ok
	case !ok || holds == (e.Op == types.Or):
		return holds, ok
	}
	return m.condition(e.Y)
}

func (m *machine) compare(e *types.Expr) (holds, ok bool) {
	switch e.X.Class {
	case types.FloatClass:
		if x, ok := m.float(e.X); ok {
			y, ok := m.float(e.Y)
			return compareFloats(e, x, y), ok
		}
	case types.TextClass:
		if x, ok := m.text(e.X); ok {
			y, ok := m.text(e.Y)
			return e.Op.Holds(bytes.Compare(x, y)), ok && m.spend(min(len(x), len(y))/16)
		}
	case types.NodeClass:
		x := m.node(e.X)
		if x.Exists() {
			y := m.node(e.Y)
			return x.Equal(y) == (e.Op == types.Equal), y.Exists() && m.spend(x.Descendants())
		}
	default:
		if x, ok := m.integer(e.X); ok {
			y, ok := m.integer(e.Y)
			return e.Op.Holds(x.Compare(y)), ok
		}
	}
	return false, false
}

func (m *machine) float(e *types.Expr) (float64, bool) {
	m.steps--
	switch e.Op {
	case types.Const:
		return e.Float, true
	case types.Absent, types.FieldRef, types.Param, types.Item, types.Select, types.Index, types.Lookup:
		n, ok := m.nodeOfClass(e, types.FloatClass)
		return n.Float(), ok
	case types.Meta:
		m.missing = e
		return m.query.envelope.float(e.Text)
	case types.Function, types.Sum, types.Pick:
		result, ok := m.computed(e)
		return result.Float, ok
	case types.Choice:
		side := m.takenSide(e)
		if side != nil {
			return m.float(side)
		}
		return 0, false
	case types.ToFloat:
		n, ok := m.integer(e.X)
		return n.Float64(), ok
	case types.Default:
		v, ok := m.float(e.X)
		if ok || !m.fallsBack() {
			return v, ok
		}
		return m.float(e.Y)
	}
	x, ok := m.float(e.X)
	var y float64
	if ok && e.Y != nil {
		y, ok = m.float(e.Y)
	}
	if !ok {
		return 0, false
	}
	result, err := e.Op.OnFloats(x, y)
	return result, m.arithmetic(e, err)
}

func (m *machine) text(e *types.Expr) ([]byte, bool) {
	switch e.Op {
	case types.Const:
		return e.Bytes, true
	case types.Meta:
		m.missing = e
		start, ok := len(m.temp.arena), false
		m.temp.arena, ok = m.query.envelope.appendText(m.temp.arena, e.Text)
		return m.temp.arena[start:], ok
	case types.Default:
		text, ok := m.text(e.X)
		if ok || !m.fallsBack() {
			return text, ok
		}
		return m.text(e.Y)
	case types.Hash, types.Function, types.Pick:
		result, ok := m.computed(e)
		return result.Text, ok
	case types.Join:
		return m.join(e)
	case types.Choice:
		side := m.takenSide(e)
		if side != nil {
			return m.text(side)
		}
		return nil, false
	case types.Named:
		n := m.node(e.X)
		start := len(m.temp.arena)
		t := n.Type()
		member := t.Member(n.Int())
		if member >= 0 {
			m.temp.arena = append(m.temp.arena, t.Members[member].Name...)
		}
		m.missing = e
		return m.temp.arena[start:], t.Kind == types.Enum || t.Kind == types.Union
	}
	n, ok := m.nodeOfClass(e, types.TextClass)
	return n.Bytes(), ok
}

// inspect evaluates len and tag.
func (m *machine) inspect(e *types.Expr) (types.Int, bool) { return m.inspectNode(e, m.operand(e.X)) }

func (m *machine) inspectNode(e *types.Expr, n Node) (types.Int, bool) {
	shape := n.Type()
	switch {
	case !n.Exists():
		return types.Int{}, false
	case e.Op == types.Tag && shape.Kind == types.Union:
		m.missing = e.X
		return tagOf(n)
	case e.Op == types.Len && (shape.Kind == types.List || shape.Kind == types.Bitstring):
		return types.Signed(int64(n.Len())), true
	case e.Op == types.Len && shape.Class() == types.TextClass:
		if len(e.X.Types) == 1 {
			shape = e.X.Types[0]
		}
		if shape.Encoding != types.UTF8 {
			m.steps -= n.Len() / 8
		}
		return types.Signed(int64(m.codeUnits(n, shape))), true
	}
	m.missing = e.X
	return types.Int{}, false
}
