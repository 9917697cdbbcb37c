package cases

import (
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// way is how a value is chosen.
type way uint8

const (
	plainWay   way = iota // the recipe's own
	smallWay              // one of the first few
	edgeWay               // the greatest, or near that or half of it
	anyWay                // as for a single message
	knownWay              // one that the reader has accepted here in any session
	sameWay               // the last that it accepted here
	nextWay               // one more than that
	resumeWay             // one more than the last that was sent here, accepted or not
	sumWay                // the last that it accepted here, plus another number of that message
	besideWay             // that of another field of this message, or one off
	nearWay               // one off any value of the session
	refusedWay            // one from a message that was rejected
	ways
)

// shares says how often each way is taken before anything has been learnt.
var shares = [ways]uint64{
	plainWay: 4, smallWay: 12, edgeWay: 6, anyWay: 6, knownWay: 4, sameWay: 6, nextWay: 6, resumeWay: 1, sumWay: 1,
	besideWay: 3, nearWay: 3, refusedWay: 1,
}

// The shares of taking a value from a field of the session: one that has the same name or type, and any other.
const alikeShare, otherShare = 8, 2

// tally counts how the reader took the values that were chosen in one way.
type tally struct{ tries, accepted uint64 }

// rate is the share that was accepted, in 4096ths.
func (t *tally) rate() uint64 { return (4096*t.accepted + 2048) / (t.tries + 1) }

// habit is what has been learnt about a field.
type habit struct {
	ways     [ways]tally
	supplies map[uint64]*tally
	known    []answer
}

const mostKnown = 16

// habitOf returns that of a field. Its first use in a session has one of its own, since other values suit it.
func (s *Search) habitOf(v *slot) *habit {
	id := v.setting
	if s.run.pool.find(v.setting) != nil {
		id++
	}
	if s.habits[id] == nil {
		s.habits[id] = &habit{supplies: map[uint64]*tally{}}
	}
	return s.habits[id]
}

// refusesSame reports whether the next value is accepted some times as often as the same one.
func (h *habit) refusesSame(times uint64) bool {
	same := &h.ways[sameWay]
	return same.tries >= 4 && times*same.rate() < h.ways[nextWay].rate()
}

// counts reports whether a field numbers the messages.
func (s *Search) counts(v *slot) bool {
	return v.kind == codec.ChooseNumber && !s.making.fixed && slices.Contains(s.header, v.place) && s.habitOf(v).refusesSame(3)
}

func (s *Search) learnValues(m *draft, accepted bool) {
	const memory = 512 // tries, after which the older ones count half
	for i := range m.slots {
		v := &m.slots[i]
		if t := v.tally; t != nil {
			t.tries++
			t.accepted += types.Truth(accepted).Uint64()
			if t.tries == memory {
				t.tries, t.accepted = t.tries/2, t.accepted/2
			}
		}
		if accepted {
			s.habitOf(v).remember(&s.dice, v.answer)
		}
	}
}

func (h *habit) remember(d *dice, a answer) {
	if len(h.known) < mostKnown {
		h.known = append(h.known, a)
	} else {
		h.known[d.below(mostKnown)] = a
	}
}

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
	sent     map[uint64]types.Int // the last of each setting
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
	from.values, from.last = append(from.values[:min(len(from.values), mostValues)], v), m
}

func (p *pool) addMessage(m *draft, accepted bool) {
	if p.sent == nil {
		p.sent = map[uint64]types.Int{}
	}
	if !accepted && m.slots != nil {
		p.refused = m.slots
	}
	for _, v := range m.slots {
		p.sent[v.setting] = v.number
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

// pick returns the latest value, the oldest, or any.
func (from *supply) pick(d *dice) slot {
	switch d.below(4) {
	case 0:
		return from.values[len(from.values)-1]
	case 1:
		return from.values[0]
	}
	return pick(d, from.values)
}

// option is a way to choose a value, or a supply to take it from.
type option struct {
	way    way
	from   *supply
	tally  *tally
	weight uint64
}

// draw chooses a slot's value. The more often the reader has accepted a way, the more often it is taken.
func (s *Search) draw(c *choice, v *slot) {
	h, wild := s.habitOf(v), s.making.wild == len(s.making.slots)
	options, total := s.making.options[:0], uint64(0)
	add := func(o option, share uint64) {
		o.weight = share
		if rate := o.tally.rate(); !wild {
			o.weight *= rate*rate + 1
		}
		options, total = append(options, o), total+o.weight
	}
	for w := range ways {
		add(option{way: w, tally: &h.ways[w]}, shares[w])
	}
	for _, from := range s.run.pool.supplies {
		if share := from.shareFor(v); share > 0 {
			if h.supplies[from.id] == nil {
				h.supplies[from.id] = &tally{}
			}
			add(option{from: from, tally: h.supplies[from.id]}, share)
		}
	}
	s.making.options = options
	for total > 0 {
		at, roll := 0, s.dice.next()%total
		for ; roll >= options[at].weight; at++ {
			roll -= options[at].weight
		}
		o := &options[at]
		rough := wild && s.making.rough
		if found, ok := s.valueBy(o, c, v, rough); ok && (rough && o.from == nil && o.way == anyWay || fits(c, found.answer)) {
			v.answer, v.link, v.tally = found.answer, found.link, o.tally
			if v.kind == codec.ChooseLength {
				v.link = Link{}
			}
			return
		}
		total -= o.weight
		o.weight = 0
	}
}

// The longest list and text that a search chooses, since the time that a message takes grows with them.
const longestList, longestText = 64, 1200

func longest(c *choice) types.Int {
	if c.Type.Kind == types.List {
		return number(longestList).Clamp(c.Min, c.Max)
	}
	return number(longestText).Clamp(c.Min, c.Max)
}

func fits(c *choice, a answer) bool {
	if c.Kind == codec.ChooseLength {
		return a.number.Within(c.Min, longest(c))
	}
	return c.Kind == codec.ChooseText || a.number.Within(c.Min, c.Max)
}

// valueBy returns the value that an option gives, if it has one.
func (s *Search) valueBy(o *option, c *choice, v *slot, rough bool) (slot, bool) {
	d, p := &s.dice, &s.run.pool
	own := p.find(v.setting)
	switch {
	case o.from != nil:
		return o.from.pick(d), true
	case o.way == plainWay:
		return *v, true
	case o.way <= anyWay:
		return slot{answer: s.freshValue(o.way, c, rough)}, true
	case o.way == knownWay:
		known := s.habitOf(v).known
		if len(known) == 0 {
			return slot{}, false
		}
		return slot{answer: pick(d, known)}, true
	case o.way == refusedWay:
		return pickSuited(d, p.refused, v)
	case o.way == sameWay && own != nil:
		return own.values[len(own.values)-1], true
	case o.way == besideWay:
		other, ok := pickSuited(d, s.making.slots, v)
		return other.moved(pick(d, []int{0, 0, 1, -1}), c), ok
	case !suits(v.kind, codec.ChooseNumber):
		return slot{}, false
	case o.way == nearWay && len(p.supplies) > 0:
		from := pick(d, p.supplies)
		return from.pick(d).moved(2*d.below(2)-1, c), suits(from.kind, v.kind)
	case own == nil:
		return slot{}, false
	case o.way == resumeWay:
		return slot{answer: answer{number: p.sent[v.setting]}}.moved(1, c), true
	case o.way == sumWay:
		other, ok := pickSuited(d, own.last.slots, v)
		return slot{answer: answer{number: plus(own.values[len(own.values)-1].number, other.number)}}, ok
	}
	return own.values[len(own.values)-1].moved(1, c), true
}

func pickSuited(d *dice, slots []slot, v *slot) (slot, bool) {
	if len(slots) == 0 {
		return slot{}, false
	}
	other := pick(d, slots)
	return other, suits(other.kind, v.kind)
}

// moved returns a value with a step added. One past the greatest number is the least.
func (v slot) moved(step int, c *choice) slot {
	switch {
	case !suits(c.Kind, codec.ChooseNumber):
	case step == 1 && v.number == c.Max:
		v.number, v.link = c.Min, Link{}
	default:
		v.number = plus(v.number, number(step))
		v.link.Offset += step
	}
	return v
}

// freshValue returns one that owes nothing to earlier messages.
func (s *Search) freshValue(w way, c *choice, rough bool) answer {
	d, hint := &s.dice, s.hintFor(c.Field)
	switch {
	case c.Kind == codec.ChooseText && w == smallWay:
		return answer{text: []byte{'a' + byte(d.below(4))}}
	case c.Kind == codec.ChooseText:
		return randomText(d, c, hint, rough)
	case c.Kind == codec.ChooseFloat && w == smallWay:
		return answer{number: floatBits(float64(d.below(4)), c.Type.Width)}
	case c.Kind == codec.ChooseFloat:
		return answer{number: randomFloat(d, c.Type.Width, hint, rough || w == edgeWay)}
	case c.Kind == codec.ChooseMember || c.scope().span() == 1:
		return answer{number: c.scope().wrap(d.next())}
	case w == smallWay:
		return answer{number: plus(c.Zero, number(d.below(pick(d, []int{3, 4, 4, 8, 16}))))}
	case w == anyWay && c.Kind == codec.ChooseLength:
		return answer{number: randomLength(d, c, hint, rough)}
	case w == anyWay:
		return answer{number: randomNumber(d, c.scope(), hint, types.Int{}, rough)}
	}
	top := c.Max
	if c.Kind == codec.ChooseLength {
		top = longest(c)
	}
	half := types.Unsigned(top.Uint64()/2 + 1)
	return answer{number: pick(d, []types.Int{top, top, top, plus(top, number(-1)), half, plus(half, number(-1)), c.Min})}
}
