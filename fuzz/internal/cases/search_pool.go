package cases

import (
	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// supply is the values that one field has had in a session's accepted messages, or in its replies.
type supply struct {
	id     uint64
	name   string
	kind   codec.ChoiceKind
	span   uint64
	values []slot
	last   *draft // nil for a reply
}

// pool is the values of a session.
type pool struct {
	supplies []*supply
	refused  []slot
	sent     map[uint64]types.Int // the last of each setting, less a counter's strays
}

// The most that a pool holds of fields, and of each one's values.
const mostSupplies, mostValues = 128, 256

func (p *pool) find(id uint64) *supply {
	for _, from := range p.supplies {
		if from.id == id {
			return from
		}
	}
	return nil
}

func (p *pool) add(v slot, name string, m *draft) {
	from := p.find(v.setting)
	if from == nil {
		from = &supply{id: v.setting, name: name, kind: v.kind, span: v.span}
		if len(p.supplies) < mostSupplies {
			p.supplies = append(p.supplies, from)
		}
	}
	from.values = append(from.values[:min(len(from.values), mostValues)], v)
	from.last = m
}

func (p *pool) addMessage(m *draft, accepted bool) {
	if p.sent == nil {
		p.sent = map[uint64]types.Int{}
	}
	if !accepted && m.slots != nil {
		p.refused = m.slots
	}
	for _, v := range m.slots {
		if accepted || !v.counts || !v.wild && !v.stale {
			p.sent[v.setting] = v.number
		}
		if accepted {
			p.add(v, v.field.Name, m)
		}
	}
}

func (p *pool) addReply(h heard) {
	v := slot{answer: h.answer, link: h.link, setting: xxhash.Sum64String(h.link.Reply)}
	if h.whole {
		v.kind = codec.ChooseText
	}
	p.add(v, "", nil)
}

// suits reports whether a value of one kind of choice may answer another. Numbers and lengths may stand for each other.
func suits(a, b codec.ChoiceKind) bool {
	counted := func(k codec.ChoiceKind) bool { return k == codec.ChooseNumber || k == codec.ChooseLength }
	return a == b || counted(a) && counted(b)
}

// shareFor returns how often a field takes its value from a supply before anything has been learnt.
func (from *supply) shareFor(v *slot) uint64 {
	switch {
	case from.id == v.setting:
		return alikeShare
	case !suits(from.kind, v.kind) || v.span == 1 || from.span == 1:
		return 0
	case from.kind == v.kind && (from.last == nil || from.span == v.span || from.name != "" && from.name == v.field.Name):
		return alikeShare
	case v.kind == codec.ChooseMember:
		return 0
	}
	return otherShare
}

func (from *supply) latest() slot { return from.values[len(from.values)-1] }

// pick returns the latest value, the oldest, or any.
func (from *supply) pick(d *dice) slot {
	switch d.below(4) {
	case 0:
		return from.latest()
	case 1:
		return from.values[0]
	}
	return pick(d, from.values)
}
