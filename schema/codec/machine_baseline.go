package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// baseline is what the deltas in the current value are relative to.
type baseline struct {
	node Node
	zero bool   // the zero value of whatever type asks
	why  string // the reason that there is none, if a table was asked
}

// zeroKey is all that a zero value depends on.
type zeroKey struct {
	t       *types.Type
	from    types.Sender
	channel int
}

// baselineOf returns the baseline of a struct's field, given the struct's.
func (m *machine) baselineOf(f *types.Field, outer baseline) baseline {
	if f.From == nil {
		if outer.node.Exists() {
			outer.node = outer.node.Child(f.Name)
		}
		return outer
	}
	n := m.operand(f.From)
	if n.Exists() && (!n.Null() || f.From.Op == types.Lookup || f.Type.Nullable) {
		m.steps += 2 * min(n.Descendants(), m.limits.Values) / (1 + m.list.index)
		return baseline{node: n}
	}
	if !n.Exists() && m.missing != nil && m.missing.Op == types.Lookup {
		return baseline{why: m.unknownEntry(m.missing)}
	}
	return baseline{zero: true}
}

// endBaseline comes after a field. The baseline that it named may be among nodes that do not outlive its struct.
func (m *machine) endBaseline(f *types.Field) {
	if f.From != nil {
		m.base = baseline{}
	}
}

// part returns the baseline of an item or a member, which is zero if the baseline has no such part.
func (b baseline) part(n Node) baseline {
	if !b.node.Exists() {
		return b
	}
	return baseline{node: n, zero: !n.Exists()}
}

// orZeroIfNull returns the baseline of what an optional holds.
func (b baseline) orZeroIfNull() baseline {
	if b.node.Null() {
		return baseline{zero: true}
	}
	return b
}

// resolveBaseline returns the baseline as a value of type t. It may be new in m.temp.
func (m *machine) resolveBaseline(t *types.Type) Node {
	b := m.base
	switch {
	case b.zero, m.lenient && !b.node.Exists():
		return m.zero(t)
	case b.why != "":
		m.fail(bitio.State, "the baseline "+b.why)
	case !b.node.Exists():
		m.fail(bitio.State, "the baseline is unknown: give the record a baseline, or name one with from")
	case b.node.v.canonical && b.node.Type() == t.Shape:
		return b.node
	default:
		n := m.canonical(t, b.node)
		err := m.at.Failure()
		if err != nil && err.Kind != bitio.Limit {
			err.Kind = bitio.State
			err.Message = "the baseline does not fit: " + err.Message
		}
		return n
	}
	return Node{}
}

// canonical returns a value as a reader of type t would get it, after clamping and quantizing. It is new in m.temp.
func (m *machine) canonical(t *types.Type, n Node) Node {
	if m.failed() {
		return Node{}
	}
	if t.Has(types.Dynamic) {
		m.fail(bitio.Check, t.Name+" depends on a value outside it, so it cannot be compared with a baseline")
		return Node{}
	}
	if m.encoder == nil {
		m.encoder = m.NewEncoder(m.limits)
		m.decoder = m.NewDecoder(m.limits)
		m.decoder.selection = m.valueReaders()
	}
	m.encoder.workFor(m)
	m.decoder.workFor(m)
	m.encoder.clamping, m.encoder.editing = m.clamping, m.editing
	ctx := Context{From: m.ctx.From, Channel: m.ctx.Channel}
	if t.Has(types.UsesBaseline) {
		ctx.Baseline = n
	}
	payload, err := m.encoder.Encode(t, n, &ctx)
	if err == nil {
		ctx.Variants = m.encoder.variants
		err = m.decoder.decodeBits(&m.copied, t, payload, m.encoder.w.Pos(), &ctx)
	}
	if err != nil {
		err.Bit = m.at.Pos()
		m.restoreFailure(err)
		return Node{}
	}
	result := m.scalar(types.NullType, 0)
	m.steps -= 3 * m.temp.copyFrom(result.i, m.copied.Root(), 0, m.mostNodes())
	m.temp.seal(result.i)
	m.checkBudgets()
	return result
}

// workFor sets up a helper to go on where another machine is.
func (m *machine) workFor(outer *machine) {
	m.outerDepth = outer.depth
	m.interpretOnly = outer.interpretOnly
	m.unchecked = outer.makingZero
}

// Zero returns the zero value of a type: the baseline that a null key gives a delta.
func (c *Codec) Zero(t *types.Type) (Node, *bitio.Error) {
	d, ok := c.zeroMakers.Get().(*Decoder)
	if !ok {
		d = c.NewDecoder(Limits{})
	}
	d.begin(&Value{}, nil, 0)
	n := d.zero(t)
	if err := d.end(); err != nil {
		return n, err
	}
	clear(d.zeros) // each caller gets a value of its own
	c.zeroMakers.Put(d)
	return n, nil
}

// zero returns the zero value of a type.
func (m *machine) zero(t *types.Type) Node {
	key := zeroKey{t, m.ctx.From, m.ctx.Channel}
	known := m.zeros[key]
	if known != nil {
		return known.Root()
	}
	if m.generator == nil {
		m.generator = m.NewGenerator(m.limits)
		m.zeros = map[zeroKey]*Value{}
	}
	if len(m.zeros) > 4*len(m.types) {
		clear(m.zeros)
	}
	v, ctx := &Value{}, &Context{From: m.ctx.From, Channel: m.ctx.Channel}
	if t.Has(types.Dynamic) {
		m.fail(bitio.Check, t.Name+" depends on a value outside it, so it has no zero value")
	} else if err := m.generator.Generate(v, t, nil, ctx); err != nil {
		m.fail(err.Kind, t.Name+" has no zero value: "+err.Message)
	}
	if m.failed() {
		return Node{}
	}
	// A zero that a check forbids is still a baseline.
	m.makingZero = true
	n := m.canonical(t, v.Root())
	m.makingZero = false
	if n.Exists() {
		v.reset(m.Codec)
		v.copyRoot(n, m.mostNodes())
	}
	_ = m.at.Recover()
	v.canonical = true
	m.zeros[key] = v
	return v.Root()
}
