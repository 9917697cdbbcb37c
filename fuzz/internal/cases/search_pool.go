package cases

import (
	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// valueSource is the values that one field has had in a session's accepted messages, or in its replies.
type valueSource struct {
	id     uint64 // the field's setting, or a hash of its path in a reply
	name   string // of the field
	kind   codec.ChoiceKind
	span   uint64
	values []fieldValue
	last   *sessionMessage // the message of the latest value; nil for a reply
}

// pool is the values of a session.
type pool struct {
	sources  []*valueSource
	rejected []fieldValue         // of the last rejected message
	sent     map[uint64]types.Int // by setting: the last number sent, but not a counter's rejected guess
}

// The most that a pool holds of fields, and of each one's values.
const mostSources, mostValues = 128, 256

func (p *pool) find(id uint64) *valueSource {
	for _, from := range p.sources {
		if from.id == id {
			return from
		}
	}
	return nil
}

func (p *pool) add(v fieldValue, name string, m *sessionMessage) {
	from := p.find(v.setting)
	if from == nil {
		from = &valueSource{id: v.setting, name: name, kind: v.kind, span: v.span}
		if len(p.sources) < mostSources {
			p.sources = append(p.sources, from)
		}
	}
	from.values = append(from.values[:min(len(from.values), mostValues)], v)
	from.last = m
}

func (p *pool) addMessage(m *sessionMessage, accepted bool) {
	if p.sent == nil {
		p.sent = map[uint64]types.Int{}
	}
	if !accepted && m.values != nil {
		p.rejected = m.values
	}
	for _, v := range m.values {
		if accepted || !v.isCounter || !v.explored && !v.stale {
			p.sent[v.setting] = v.number
		}
		if accepted {
			p.add(v, v.field.Name, m)
		}
	}
}

func (p *pool) addReply(reply replyValue) {
	v := fieldValue{answer: reply.answer, link: reply.link, setting: xxhash.Sum64String(reply.link.Reply)}
	if reply.whole {
		v.kind = codec.ChooseText
	}
	p.add(v, "", nil)
}

// interchangeable reports whether a value of one kind of choice may answer another. Numbers and lengths may stand for each other.
func interchangeable(a, b codec.ChoiceKind) bool {
	counted := func(k codec.ChoiceKind) bool { return k == codec.ChooseNumber || k == codec.ChooseLength }
	return a == b || counted(a) && counted(b)
}

// shareFor returns how often a field takes its value from a source before anything has been learnt.
func (from *valueSource) shareFor(v *fieldValue) uint64 {
	switch {
	case from.id == v.setting:
		return alikeShare
	case !interchangeable(from.kind, v.kind) || v.span == 1 || from.span == 1:
		return 0
	case from.kind == v.kind && (from.last == nil || from.span == v.span || from.name != "" && from.name == v.field.Name):
		return alikeShare
	case v.kind == codec.ChooseMember:
		return 0
	}
	return otherShare
}

func (from *valueSource) latest() fieldValue { return from.values[len(from.values)-1] }

// pick returns the latest value, the oldest, or any.
func (from *valueSource) pick(rng *prng) fieldValue {
	switch rng.intn(4) {
	case 0:
		return from.latest()
	case 1:
		return from.values[0]
	}
	return pick(rng, from.values)
}
