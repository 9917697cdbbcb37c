package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// option is a way to choose a value, or a supply to take it from.
type option struct {
	way    way
	from   *supply
	tally  *tally
	weight uint64
}

// draw chooses a slot's value. The more often the reader has accepted a way, the more often it is taken.
func (s *Search) draw(c *choice, v *slot) {
	wild := s.making.wild == len(s.making.slots)
	if s.making.steps == v.place && s.step(c, v) {
		return
	}
	if v.counts && (!wild || !s.dice.oneIn(8)) {
		s.count(c, v)
		return
	}
	if s.making.refers && !wild && s.refer(c, v) {
		return
	}
	s.drawWeighted(c, v, wild)
}

// listOptions returns every strategy and every source that may give a value, each with its weight, and the sum of those.
// Unless it is to explore, the weights follow what the reader has accepted.
func (s *Search) listOptions(v *slot, wild bool) (options []option, total uint64) {
	h := s.habitOf(v)
	favourite := favourites[mix(s.run.mood, v.setting)%uint64(len(favourites))]
	options = s.making.options[:0]
	add := func(o option, share uint64) {
		o.weight = share
		if !wild {
			o.weight *= o.tally.weight()
		}
		options = append(options, o)
		total += o.weight
	}
	for w := range ways {
		share := shares[w]
		if w == favourite && !wild {
			share = favouriteShare
		}
		add(option{way: w, tally: &h.ways[w]}, share)
	}
	for _, from := range s.run.pool.supplies {
		share := from.shareFor(v)
		if s.mayRefer(v, from) {
			share = favouriteShare
		}
		if share > 0 {
			add(option{from: from, tally: h.tallyOf(from)}, share)
		}
	}
	s.making.options = options
	return options, total
}

// drawWeighted tries options at random, by their weights, until one gives a value that fits.
func (s *Search) drawWeighted(c *choice, v *slot, wild bool) {
	options, total := s.listOptions(v, wild)
	rough := wild && s.making.rough
	for total > 0 {
		o := optionAt(options, s.dice.next()%total)
		found, ok := s.valueBy(o, c, v, rough)
		unchecked := rough && o.from == nil && o.way == anyWay
		if ok && (unchecked || fits(c, found.answer)) {
			v.answer, v.link = found.answer, found.link
			v.tally = o.tally
			v.wild = wild
			if v.kind == codec.ChooseLength {
				v.link = Link{}
			}
			return
		}
		total -= o.weight
		o.weight = 0
	}
}

// optionAt returns the option that a number below the sum of the weights falls on.
func optionAt(options []option, roll uint64) *option {
	at := 0
	for roll >= options[at].weight {
		roll -= options[at].weight
		at++
	}
	return &options[at]
}

// numberValue returns a value that is only a number.
func numberValue(n types.Int) slot { return slot{answer: answer{number: n}} }

// refer mostly gives a slot one of the session's names, from a field of its own range if there is one, and reports whether it did.
func (s *Search) refer(c *choice, v *slot) bool {
	named := slices.DeleteFunc(slices.Clone(s.run.pool.supplies), func(from *supply) bool {
		return from.kind != v.kind || from.latest().name == 0
	})
	alike := slices.DeleteFunc(slices.Clone(named), func(from *supply) bool { return from.span != v.span })
	if len(alike) > 0 && !s.dice.oneIn(8) {
		named = alike
	}
	if len(named) == 0 || !v.mayName() || s.dice.oneIn(8) {
		return false
	}
	from := pick(&s.dice, named)
	found := s.pickOther(from)
	if !fits(c, found.answer) {
		return false
	}
	v.answer = found.answer
	v.link = found.link
	v.tally = s.habitOf(v).tallyOf(from)
	return true
}

// step gives a slot the value after its model's, and reports whether there is one.
func (s *Search) step(c *choice, v *slot) bool {
	next := v.moved(1, c)
	if !fits(c, next.answer) || !suits(c.Kind, codec.ChooseNumber) {
		return false
	}
	v.answer = next.answer
	return true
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
		return s.pickOther(o.from), true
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
		return own.latest(), true
	case o.way == besideWay:
		other, ok := pickSuited(d, s.making.slots, v)
		return other.moved(pick(d, []int{0, 0, 1, -1}), c), ok
	case !suits(v.kind, codec.ChooseNumber):
		return slot{}, false
	case o.way == nearWay && len(p.supplies) > 0:
		from := pick(d, p.supplies)
		return from.pick(d).moved(2*d.below(2)-1, c), suits(from.kind, v.kind)
	case o.way == limitWay:
		greatest := s.habitOf(v).greatest
		room := c.Max.Uint64() - greatest.Uint64()
		if room > 0 && d.oneIn(3) {
			greatest = plus(greatest, types.Unsigned(1+d.next()%min(room, greatest.Uint64()|7)))
		}
		return numberValue(greatest), true
	case o.way == resumeWay:
		last, sent := p.sent[v.setting]
		return numberValue(last).moved(1, c), sent
	case own == nil:
		return slot{}, false
	case o.way == sumWay:
		other, ok := pickSuited(d, own.last.slots, v)
		return numberValue(plus(own.latest().number, other.number)), ok
	}
	return own.latest().moved(1, c), true
}

// pickOther returns one of a supply's values, and mostly one that the message does not have yet: besideWay gives those.
func (s *Search) pickOther(from *supply) slot {
	found := from.pick(&s.dice)
	for range 3 {
		if slices.ContainsFunc(s.making.slots, func(other slot) bool { return other.equals(&found.answer) }) {
			found = pick(&s.dice, from.values)
		}
	}
	return found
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
		v.number = c.Min
		v.link = Link{}
	default:
		v.number = plus(v.number, number(step))
		v.link.Offset += step
	}
	return v
}

// freshValue returns one that owes nothing to earlier messages.
func (s *Search) freshValue(w way, c *choice, rough bool) answer {
	d := &s.dice
	hint := s.hintFor(c.Field)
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
		limit := pick(d, []int{3, 4, 4, 8, 16})
		return answer{number: plus(c.Zero, number(d.below(limit)))}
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
