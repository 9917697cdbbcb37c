package codec

import (
	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// extent is a stretch of bits.
type extent struct {
	buffer     []byte
	start, end int
	prefix     int // the bits of a length prefix, which lies before start
	region     int // where offsets count from
	order      bitio.Order
}

// locate finds a field, a field inside one, or a run of fields such as first..last.
func (m *machine) locate(e *types.Expr) (x extent, ok bool) {
	if e.Op != types.Run && e.Op != types.FieldRef {
		return m.locateNode(e)
	}
	f := &m.frames[e.Owner.ID]
	x = extent{buffer: m.buffer(), region: f.region, order: e.Owner.Order}
	if e.Op == types.FieldRef {
		s := m.slots[f.slots+e.Slot]
		x.start = int(s.start)
		x.end = int(s.end)
		x.prefix = int(s.prefix)
		m.missing = e
		return x, s.node != 0
	}
	x.start, x.end = m.at.Pos(), m.at.Pos()
	m.steps -= (f.started - f.starts) / 8
	first, last := e.Slot, e.Last
	for _, end := range e.Fields { // where branches share its name, the one that was taken counts
		s := m.slots[f.slots+end.Slot]
		if s.node != 0 {
			if end.Seq == e.Slot {
				first = int(s.seq)
			}
			if end.Seq == e.Last {
				last = int(s.seq)
			}
		}
	}
	for at := f.started - 1; at >= f.starts && m.starts[at].seq >= first; at-- {
		x.start = m.starts[at].pos
		if m.starts[at].seq > last {
			x.end = x.start
		}
	}
	return x, true
}

func (m *machine) locateNode(e *types.Expr) (x extent, ok bool) {
	n := m.node(e)
	if !n.Exists() {
		return x, false
	}
	x = extent{buffer: n.Buffer(), start: n.Offset(), order: n.Type().Order}
	if m.query == nil && n.v == m.out && n.raw().offset&inExpanded == m.origin {
		x.buffer = m.buffer()
		x.start = n.raw().pos()
		x.region = m.at.RegionStart()
	}
	x.end = x.start + n.Width()
	first := n.v.At(n.Index() + 1)
	if wire.HasPrefix(n.Field().Type) && n.Descendants() > 0 && first.Field() == types.LengthPart {
		x.start, x.prefix = x.start+first.Width(), first.Width()
	}
	return x, true
}

// measure evaluates size, bits and offset. An absent field has a size of zero.
func (m *machine) measure(e *types.Expr) (types.Int, bool) {
	x, ok := m.locate(e.X)
	switch {
	case !ok:
		return types.Int{}, e.Op != types.Offset && m.query == nil && !m.failed()
	case e.Op == types.Bits:
		return types.Signed(int64(x.end - x.start)), true
	case e.Op == types.Size:
		return types.Signed(int64(x.end-x.start+7) / 8), true
	}
	return types.Signed(int64(x.start-x.prefix-x.region) / 8), true
}

func (m *machine) hash(e *types.Expr) (wire.Operand, bool) {
	first := len(m.hashed)
	defer func() { m.hashed = m.hashed[:first] }()
	for _, arg := range e.Args {
		before := len(m.hashed)
		if !m.gather(arg) || !m.spend((len(m.hashed)-before)/16) {
			return wire.Operand{}, false
		}
		if len(m.hashed) > 2*m.limits.Size {
			m.failSize()
			return wire.Operand{}, false
		}
	}
	if m.hashers[e] == nil {
		m.hashers[e], _ = wire.HasherOf(e) // the checker has tried its parameters
	}
	return m.hashers[e](m.hashed[first:]), true
}

// gather appends an argument of a hash to m.hashed. An absent field adds nothing.
func (m *machine) gather(e *types.Expr) bool {
	switch e.Op {
	case types.Convert:
		n, ok := m.integer(e)
		m.hashed = wire.AppendNumber(m.hashed, e.Types[0], n)
		return ok
	case types.Absent, types.Run, types.FieldRef, types.Select, types.Index, types.Item:
		if e.Op != types.FieldRef || !e.Fields[0].Let {
			x, ok := m.locate(e)
			return !m.failed() && (!ok || m.gatherBits(e, x))
		}
	}
	text, ok := m.text(e)
	m.hashed = append(m.hashed, text...)
	return ok
}

func (m *machine) gatherBits(e *types.Expr, x extent) bool {
	if (x.end-x.start)%8 != 0 && !m.lenient {
		m.fail(bitio.Check, plural.Sprintf("cannot hash %s: its %d bits end inside a byte (add align)", e.Source, x.end-x.start))
		return false
	}
	var r bitio.Reader
	r.Reset(x.buffer)
	r.SetOrder(x.order)
	r.Skip(x.start)
	first := len(m.hashed)
	m.hashed = r.AppendBits(m.hashed, x.end-x.start)
	if r.Failure() != nil {
		m.fail(bitio.Check, "cannot hash "+e.Source+", whose bits are not in this part of the message")
		return false
	}
	for bit := max(m.ownBits[0], x.start) - x.start; bit < min(m.ownBits[1], x.end)-x.start; bit++ {
		m.hashed[first+bit/8] &^= bitword.Mask(bit, x.order)
	}
	return true
}

// paddingOf returns the bits that a pad takes at the current position.
func (m *machine) paddingOf(t *types.Type) int {
	size := m.needInt(t.Args[0])
	from := m.at.RegionStart()
	if !size.Within(types.Signed(1), types.Signed(int64(m.limits.Size))) {
		m.fail(m.rangeKind, "cannot pad to a multiple of "+size.String()+" bytes")
		return 0
	}
	if len(t.Args) == 2 {
		x, ok := m.locate(t.Args[1])
		from = x.start - x.prefix
		if !ok {
			m.failMissing()
			return 0
		}
	}
	unit := 8 * int(size.Int64())
	return ((from-m.at.Pos())%unit + unit) % unit
}
