package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// sweepChoice gives a choice other answers. What follows in the message agrees with each.
func (w *sweeper) sweepChoice(c *choice) {
	hint := w.hintFor(c.Field)
	var tiers [3][]types.Int
	base := w.base
	switch c.Kind {
	case codec.ChooseText:
		w.sweepText(c, hint)
	case codec.ChooseLength:
		tiers = lengthTiers(c, hint)
		base = w.withItemRules(base, c)
		w.longTexts(c)
	case codec.ChooseNumber:
		tiers = numberTiers(c, hint)
		if hint.steers && w.tier == first {
			w.amongExtremes(c, append(slices.Clip(hint.numbers), c.Max))
		}
	case codec.ChooseFloat:
		tiers[first], tiers[second] = oddFloats(c.Type.Width)
		for _, v := range hint.floats {
			tiers[first] = append(tiers[first], around(floatBits(v, c.Type.Width))...)
		}
	default:
		w.sweepMembers(c)
	}
	for _, n := range tiers[w.tier] {
		r := base.with(c, answer{number: n})
		if hint.steers && n.Within(c.Min, c.Max) {
			w.sendRepaired(r)
		} else {
			w.send(plan{recipe: r})
		}
	}
}

// withItemRules adds the rules that the items of a list need to be valid, which a recipe lacks if its list is empty.
func (w *sweeper) withItemRules(r recipe, length *choice) recipe {
	two := r.with(length, answer{number: number(2).Clamp(length.Min, length.Max)})
	repaired, flaws := w.repair(two.in(style{}), repairTries/4)
	if flaws == 0 {
		r.rules = repaired.rules
	}
	return r
}

// amongExtremes gives a number that others depend on each of its notable values, with those others at their limits.
func (w *sweeper) amongExtremes(c *choice, numbers []types.Int) {
	for _, n := range numbers[max(len(numbers)-5, 0):] {
		for _, s := range [...]style{highStyle, lowStyle} {
			w.sendRepaired(w.base.with(c, answer{number: n.Clamp(c.Min, c.Max)}).in(s))
		}
	}
}

// sweepMembers takes each member or branch, and then each again among extreme values.
func (w *sweeper) sweepMembers(c *choice) {
	const firstMembers = 32
	for i := range int(c.Max.Int64()) + 1 {
		r := w.base.with(c, answer{number: number(i)})
		early := i < firstMembers || number(i) == c.Max
		switch {
		case early && w.tier == first, !early && w.tier == second:
			w.sendRepaired(r)
		case early && w.tier == second:
			for _, s := range [...]style{highStyle, lowStyle, {}} {
				w.sendRepaired(r.in(s))
			}
		}
	}
}

func numberTiers(c *choice, hint *hint) (tiers [3][]types.Int) {
	s := c.scope()
	one := number(1)
	tiers[first] = []types.Int{s.max, s.min, plus(s.max, one), s.top()}
	nearEnds := []types.Int{one, number(2), plus(s.max, number(-1)), plus(s.min, one)}
	tiers[second] = slices.Concat(nearEnds, s.all(16), s.edges(types.Int{}, number(-1)))
	tiers[third] = slices.Concat(s.powers(0, -1, 1), s.all(64))
	switch {
	case c.Type.Kind == types.Quat:
		return [3][]types.Int{first: {s.max}, second: {s.min}}
	case s.min.Negative():
		tiers[first] = append(tiers[first], number(-1), types.Int{})
	case s.width() >= 8 && c.Type.Class() == types.IntClass:
		tiers[first] = append(tiers[first], power(s.width()-1))
	}
	if c.Type.Kind == types.Varint {
		tiers[first] = append(tiers[first], power(31), power(32), types.Unsigned(mask(32)))
	}
	if hint.key {
		tiers[first] = append(tiers[first], plus(c.number, one)) // the next item's
	}
	for _, n := range hint.numbers {
		tiers[first] = append(tiers[first], around(n)...)
	}
	if hint.steers {
		// A reader may narrow the number before it checks it.
		tiers[first] = slices.Concat(tiers[first], around(c.number), s.edges(c.number))
		tiers[second] = append(tiers[second], s.powers(0)...)
	}
	for t := range tiers {
		tiers[t] = slices.DeleteFunc(tiers[t], func(n types.Int) bool { return !s.holds(n) })
	}
	return tiers
}

// lengthScope returns the lengths that a choice's prefix or count field allows.
func lengthScope(c *choice) scope {
	prefix := c.Type.Length.Prefix
	if prefix != nil && c.Type.Length.Kind == types.Prefixed {
		return scope{prefix.Shape.Min, prefix.Shape.Max}
	}
	return c.scope()
}

// lengthTiers returns lengths that are true: all the items are there, even if the schema forbids so many.
func lengthTiers(c *choice, hint *hint) (tiers [3][]types.Int) {
	s := lengthScope(c)
	one := number(1)
	tiers[first] = []types.Int{s.min, {}, one, s.max, plus(s.max, one), s.top()}
	tiers[second] = []types.Int{plus(s.max, number(-1)), plus(s.min, one), plus(s.max, number(2)), number(3)}
	for _, n := range hint.numbers {
		tiers[first] = append(tiers[first], around(n)...)
	}
	for k := 2; k <= 16; k++ {
		t := second
		if k > 8 {
			t = third
		}
		tiers[t] = append(tiers[t], around(power(k))...)
	}
	for n := range 41 {
		tiers[third] = append(tiers[third], number(n))
	}
	for t := range tiers {
		tiers[t] = slices.DeleteFunc(tiers[t], func(n types.Int) bool { return n.Negative() || !s.holds(n) })
	}
	return tiers
}

// longTexts fills a text to its limit with characters that a reader may convert or escape into more.
func (w *sweeper) longTexts(c *choice) {
	if w.tier != second || c.Type.Kind == types.List {
		return
	}
	r := w.base.with(c, answer{number: number(255).Clamp(c.Min, c.Max)})
	for _, text := range slices.Concat(worstTexts, texts("é", "\u20ac", `"`)) {
		r.style.text = text
		w.send(plan{recipe: r})
	}
}

// textPatterns returns what a tier fills a text or bytes with.
func textPatterns(t *types.Type, level tier) [][]byte {
	switch {
	case level == first && !isString(t):
		return texts("\xff", "\x00")
	case level == first && t.Encoding == types.UTF16:
		return slices.Concat(loneSurrogates, worstTexts)
	case level == first:
		return worstTexts
	case level == second && isString(t):
		return oddTexts
	}
	return nil
}

// sweepText fills a text with troublesome patterns, and then gives it the words that the schema compares it with.
func (w *sweeper) sweepText(c *choice, hint *hint) {
	for _, text := range textPatterns(c.Type, w.tier) {
		// A pattern keeps the length. One that is longer than that goes whole, for a length that can follow it.
		w.send(plan{recipe: w.base.with(c, answer{text: text})})
		if c.Max.Compare(number(len(text))) < 0 {
			w.send(plan{recipe: w.base.with(c, answer{text: text, whole: true})})
		}
	}
	sendWhole := func(text []byte) { w.send(plan{recipe: w.base.with(c, answer{text: text, whole: true})}) }
	for _, word := range hint.words {
		switch w.tier {
		case first:
			sendWhole(word)
		case second:
			sendWhole(slices.Concat(word, plainText))
			sendWhole(word[:len(word)/2])
		}
	}
}

// longest makes each list and text as long as fits, where that is less than its length allows.
func (w *sweeper) longest() {
	w.startPass(first)
	for b := range w.novelBases() {
		w.record(b.recipe)
		for _, c := range w.openChoices() {
			if c.Kind != codec.ChooseLength || w.visited[c.Site] {
				continue
			}
			w.visited[c.Site] = true
			w.aim = c.Site
			base := w.withItemRules(b.recipe, &c)
			grow := func(n int) plan { return plan{recipe: base.with(&c, answer{number: number(n)})} }
			if c.Max.Compare(number(255)) <= 0 {
				built := w.send(grow(int(c.Max.Int64())))
				if built && w.encoder.Breaches() == 0 {
					continue
				}
			}
			w.sendLargest(grow)
		}
	}
	w.aim = 0
}
