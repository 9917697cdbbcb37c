package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// option is a strategy for choosing a value or, if from is set, a source to take it from.
type option struct {
	strategy strategy
	from     *valueSource
	tally    *tally
	weight   uint64
}

// draw chooses a field's value. The more often the reader has accepted a strategy, the more often it is taken.
func (s *Search) draw(c *choice, v *fieldValue) {
	explore := s.building.exploreAt == len(s.building.values)
	if s.building.incrementAt == v.place && s.drawNext(c, v) {
		return
	}
	if v.isCounter && (!explore || !s.rng.oneIn(8)) {
		s.drawCounter(c, v)
		return
	}
	if s.building.preferIDs && !explore && s.drawID(c, v) {
		return
	}
	s.drawWeighted(c, v, explore)
}

// listOptions returns every strategy and every source that may give a value, each with its weight, and the sum of those.
// Unless it is to explore, the weights follow what the reader has accepted.
func (s *Search) listOptions(v *fieldValue, explore bool) (options []option, total uint64) {
	stats := s.statsOf(v)
	favourite := favourites[mix(s.session.phaseSeed, v.setting)%uint64(len(favourites))]
	options = s.building.options[:0]
	add := func(o option, share uint64) {
		o.weight = share
		if !explore {
			o.weight *= o.tally.weight()
		}
		options = append(options, o)
		total += o.weight
	}
	for how := range strategyCount {
		share := shares[how]
		if how == favourite && !explore {
			share = favouriteShare
		}
		add(option{strategy: how, tally: &stats.strategies[how]}, share)
	}
	for _, from := range s.session.pool.sources {
		share := from.shareFor(v)
		if s.mayRefer(v, from) {
			share = favouriteShare
		}
		if share > 0 {
			add(option{from: from, tally: stats.tallyOf(from)}, share)
		}
	}
	s.building.options = options
	return options, total
}

// drawWeighted tries options at random, by their weights, until one gives a value that fits.
func (s *Search) drawWeighted(c *choice, v *fieldValue, explore bool) {
	options, total := s.listOptions(v, explore)
	allowInvalid := explore && s.building.allowInvalid
	for total > 0 {
		o := optionAt(options, s.rng.next()%total)
		found, ok := s.valueBy(o, c, v, allowInvalid)
		unchecked := allowInvalid && o.from == nil && o.strategy == useRandom
		if ok && (unchecked || fits(c, found.answer)) {
			v.answer, v.link = found.answer, found.link
			v.tally = o.tally
			v.explored = explore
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
func numberValue(n types.Int) fieldValue { return fieldValue{answer: answer{number: n}} }

// drawID mostly gives a field one of the session's IDs, and reports whether it did.
// It prefers one from a field of the same range.
func (s *Search) drawID(c *choice, v *fieldValue) bool {
	withIDs := slices.DeleteFunc(slices.Clone(s.session.pool.sources), func(from *valueSource) bool {
		return from.kind != v.kind || from.latest().id == 0
	})
	alike := slices.DeleteFunc(slices.Clone(withIDs), func(from *valueSource) bool { return from.span != v.span })
	if len(alike) > 0 && !s.rng.oneIn(8) {
		withIDs = alike
	}
	if len(withIDs) == 0 || !v.mayBeID() || s.rng.oneIn(8) {
		return false
	}
	from := pick(&s.rng, withIDs)
	found := s.pickOther(from)
	if !fits(c, found.answer) {
		return false
	}
	v.answer = found.answer
	v.link = found.link
	v.tally = s.statsOf(v).tallyOf(from)
	return true
}

// drawNext gives a field the value after its model's, and reports whether there is one.
func (s *Search) drawNext(c *choice, v *fieldValue) bool {
	next := v.moved(1, c)
	if !fits(c, next.answer) || !interchangeable(c.Kind, codec.ChooseNumber) {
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

// fits reports whether the schema allows an answer and, for a length, whether it is short enough for a search.
func fits(c *choice, a answer) bool {
	if c.Kind == codec.ChooseLength {
		return a.number.Within(c.Min, longest(c))
	}
	return c.Kind == codec.ChooseText || a.number.Within(c.Min, c.Max)
}

// valueBy returns the value that an option gives, if it has one.
func (s *Search) valueBy(o *option, c *choice, v *fieldValue, allowInvalid bool) (fieldValue, bool) {
	rng, p := &s.rng, &s.session.pool
	own := p.find(v.setting)
	switch {
	case o.from != nil:
		return s.pickOther(o.from), true
	case o.strategy == usePlain:
		return *v, true
	case o.strategy <= useRandom:
		return fieldValue{answer: s.freshValue(o.strategy, c, allowInvalid)}, true
	case o.strategy == useKnown:
		known := s.statsOf(v).known
		if len(known) == 0 {
			return fieldValue{}, false
		}
		return fieldValue{answer: pick(rng, known)}, true
	case o.strategy == useRejected:
		return pickInterchangeable(rng, p.rejected, v)
	case o.strategy == useSame && own != nil:
		return own.latest(), true
	case o.strategy == useSibling:
		other, ok := pickInterchangeable(rng, s.building.values, v)
		return other.moved(pick(rng, []int{0, 0, 1, -1}), c), ok
	case !interchangeable(v.kind, codec.ChooseNumber):
		return fieldValue{}, false
	case o.strategy == useNearby && len(p.sources) > 0:
		from := pick(rng, p.sources)
		return from.pick(rng).moved(2*rng.intn(2)-1, c), interchangeable(from.kind, v.kind)
	case o.strategy == useGreatest:
		greatest := s.statsOf(v).greatest
		room := c.Max.Uint64() - greatest.Uint64()
		if room > 0 && rng.oneIn(3) {
			greatest = plus(greatest, types.Unsigned(1+rng.next()%min(room, greatest.Uint64()|7)))
		}
		return numberValue(greatest), true
	case o.strategy == useAfterSent:
		last, sent := p.sent[v.setting]
		return numberValue(last).moved(1, c), sent
	case own == nil:
		return fieldValue{}, false
	case o.strategy == useSum:
		other, ok := pickInterchangeable(rng, own.last.values, v)
		return numberValue(plus(own.latest().number, other.number)), ok
	}
	return own.latest().moved(1, c), true // useNext
}

// pickOther returns one of a source's values, and mostly one that the message does not have yet: useSibling gives those.
func (s *Search) pickOther(from *valueSource) fieldValue {
	found := from.pick(&s.rng)
	for range 3 {
		if slices.ContainsFunc(s.building.values, func(other fieldValue) bool { return other.equals(&found.answer) }) {
			found = pick(&s.rng, from.values)
		}
	}
	return found
}

// pickInterchangeable returns one of some values, and whether it is of a kind that may stand in for v.
func pickInterchangeable(rng *prng, values []fieldValue, v *fieldValue) (fieldValue, bool) {
	if len(values) == 0 {
		return fieldValue{}, false
	}
	other := pick(rng, values)
	return other, interchangeable(other.kind, v.kind)
}

// moved returns a value with a step added. One past the greatest number is the least.
func (v fieldValue) moved(step int, c *choice) fieldValue {
	switch {
	case !interchangeable(c.Kind, codec.ChooseNumber):
	case step == 1 && v.number == c.Max:
		v.number = c.Min
		v.link = Link{}
	default:
		v.number = plus(v.number, number(step))
		v.link.Offset += step
	}
	return v
}

// freshValue returns a value that owes nothing to earlier messages.
func (s *Search) freshValue(how strategy, c *choice, allowInvalid bool) answer {
	rng := &s.rng
	hint := s.hintFor(c.Field)
	switch {
	case c.Kind == codec.ChooseText && how == useSmall:
		return answer{text: []byte{'a' + byte(rng.intn(4))}}
	case c.Kind == codec.ChooseText:
		return randomText(rng, c, hint, allowInvalid)
	case c.Kind == codec.ChooseFloat && how == useSmall:
		return answer{number: floatBits(float64(rng.intn(4)), c.Type.Width)}
	case c.Kind == codec.ChooseFloat:
		return answer{number: randomFloat(rng, c.Type.Width, hint, allowInvalid || how == useEdge)}
	case c.Kind == codec.ChooseMember || c.bounds().span() == 1:
		return answer{number: c.bounds().wrap(rng.next())}
	case how == useSmall:
		limit := pick(rng, []int{3, 4, 4, 8, 16})
		return answer{number: plus(c.Zero, number(rng.intn(limit)))}
	case how == useRandom && c.Kind == codec.ChooseLength:
		return answer{number: randomLength(rng, c, hint, allowInvalid)}
	case how == useRandom:
		return answer{number: randomNumber(rng, c.bounds(), hint, types.Int{}, allowInvalid)}
	}
	top := c.Max
	if c.Kind == codec.ChooseLength {
		top = longest(c)
	}
	half := types.Unsigned(top.Uint64()/2 + 1)
	return answer{number: pick(rng, []types.Int{top, top, top, plus(top, number(-1)), half, plus(half, number(-1)), c.Min})}
}
