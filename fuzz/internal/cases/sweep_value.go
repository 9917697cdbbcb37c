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
		if hint.inCondition && w.tier == tier1 {
			w.amongExtremes(c, append(slices.Clip(hint.numbers), c.Max))
		}
	case codec.ChooseFloat:
		tiers[tier1], tiers[tier2] = specialFloats(c.Type.Width)
		for _, v := range hint.floats {
			tiers[tier1] = append(tiers[tier1], around(floatBits(v, c.Type.Width))...)
		}
	default:
		w.sweepMembers(c)
	}
	for _, n := range tiers[w.tier] {
		spec := base.withPin(c, answer{number: n})
		if hint.inCondition && n.Within(c.Min, c.Max) {
			w.sendRepaired(spec)
		} else {
			w.send(plan{spec: spec})
		}
	}
}

// withItemRules adds the rules that the items of a list need to be valid, which a spec lacks if its list is empty.
func (w *sweeper) withItemRules(spec valueSpec, length *choice) valueSpec {
	two := spec.withPin(length, answer{number: number(2).Clamp(length.Min, length.Max)})
	repaired, violations := w.repair(two.withStyle(style{}), repairTries/4)
	if violations == 0 {
		spec.rules = repaired.rules
	}
	return spec
}

// amongExtremes gives a number that others depend on each of its notable values, with those others at their limits.
func (w *sweeper) amongExtremes(c *choice, numbers []types.Int) {
	for _, n := range numbers[max(len(numbers)-5, 0):] {
		for _, s := range [...]style{highStyle, lowStyle} {
			w.sendRepaired(w.base.withPin(c, answer{number: n.Clamp(c.Min, c.Max)}).withStyle(s))
		}
	}
}

// sweepMembers takes each member or branch, and then each again among extreme values.
func (w *sweeper) sweepMembers(c *choice) {
	const firstMembers = 32
	for i := range int(c.Max.Int64()) + 1 {
		spec := w.base.withPin(c, answer{number: number(i)})
		early := i < firstMembers || number(i) == c.Max
		switch {
		case early && w.tier == tier1, !early && w.tier == tier2:
			w.sendRepaired(spec)
		case early && w.tier == tier2:
			for _, s := range [...]style{highStyle, lowStyle, {}} {
				w.sendRepaired(spec.withStyle(s))
			}
		}
	}
}

// numberTiers returns the other numbers to give a choice, for each tier.
func numberTiers(c *choice, hint *hint) (tiers [3][]types.Int) {
	r := c.bounds()
	one := number(1)
	tiers[tier1] = []types.Int{r.max, r.min, plus(r.max, one), r.maxEncodable()}
	nearEnds := []types.Int{one, number(2), plus(r.max, number(-1)), plus(r.min, one)}
	tiers[tier2] = slices.Concat(nearEnds, r.all(16), r.wordEdgesPlus(types.Int{}, number(-1)))
	tiers[tier3] = slices.Concat(r.powers(0, -1, 1), r.all(64))
	switch {
	case c.Type.Kind == types.Quat:
		return [3][]types.Int{tier1: {r.max}, tier2: {r.min}}
	case r.min.Negative():
		tiers[tier1] = append(tiers[tier1], number(-1), types.Int{})
	case r.width() >= 8 && c.Type.Class() == types.IntClass:
		tiers[tier1] = append(tiers[tier1], power(r.width()-1))
	}
	if c.Type.Kind == types.Varint {
		tiers[tier1] = append(tiers[tier1], power(31), power(32), types.Unsigned(mask(32)))
	}
	if hint.isKey {
		tiers[tier1] = append(tiers[tier1], plus(c.number, one)) // the next item's
	}
	for _, n := range hint.numbers {
		tiers[tier1] = append(tiers[tier1], around(n)...)
	}
	if hint.inCondition {
		// A reader may narrow the number before it checks it.
		tiers[tier1] = slices.Concat(tiers[tier1], around(c.number), r.wordEdgesPlus(c.number))
		tiers[tier2] = append(tiers[tier2], r.powers(0)...)
	}
	for t := range tiers {
		tiers[t] = slices.DeleteFunc(tiers[t], func(n types.Int) bool { return !r.canEncode(n) })
	}
	return tiers
}

// lengthBounds returns the lengths that a choice's prefix or count field allows.
func lengthBounds(c *choice) intRange {
	prefix := c.Type.Length.Prefix
	if prefix != nil && c.Type.Length.Kind == types.Prefixed {
		return intRange{prefix.Shape.Min, prefix.Shape.Max}
	}
	return c.bounds()
}

// lengthTiers returns lengths that are true: all the items are there, even if the schema forbids so many.
func lengthTiers(c *choice, hint *hint) (tiers [3][]types.Int) {
	r := lengthBounds(c)
	one := number(1)
	tiers[tier1] = []types.Int{r.min, {}, one, r.max, plus(r.max, one), r.maxEncodable()}
	tiers[tier2] = []types.Int{plus(r.max, number(-1)), plus(r.min, one), plus(r.max, number(2)), number(3)}
	for _, n := range hint.numbers {
		tiers[tier1] = append(tiers[tier1], around(n)...)
	}
	for k := 2; k <= 16; k++ {
		t := tier2
		if k > 8 {
			t = tier3
		}
		tiers[t] = append(tiers[t], around(power(k))...)
	}
	for n := range 41 {
		tiers[tier3] = append(tiers[tier3], number(n))
	}
	for t := range tiers {
		tiers[t] = slices.DeleteFunc(tiers[t], func(n types.Int) bool { return n.Negative() || !r.canEncode(n) })
	}
	return tiers
}

// longTexts fills a text to its limit with characters that a reader may convert or escape into more.
func (w *sweeper) longTexts(c *choice) {
	if w.tier != tier2 || c.Type.Kind == types.List {
		return
	}
	spec := w.base.withPin(c, answer{number: number(255).Clamp(c.Min, c.Max)})
	for _, text := range slices.Concat(worstTexts, texts("é", "\u20ac", `"`)) {
		spec.style.text = text
		w.send(plan{spec: spec})
	}
}

// textPatterns returns what a tier fills a text or bytes with.
func textPatterns(t *types.Type, level tier) [][]byte {
	switch {
	case level == tier1 && !isString(t):
		return texts("\xff", "\x00")
	case level == tier1 && t.Encoding == types.UTF16:
		return slices.Concat(loneSurrogates, worstTexts)
	case level == tier1:
		return worstTexts
	case level == tier2 && isString(t):
		return oddTexts
	}
	return nil
}

// sweepText fills a text with troublesome patterns, and then gives it the words that the schema compares it with.
func (w *sweeper) sweepText(c *choice, hint *hint) {
	for _, text := range textPatterns(c.Type, w.tier) {
		// A pattern keeps the length. One that is longer than that goes whole, for a length that can follow it.
		w.send(plan{spec: w.base.withPin(c, answer{text: text})})
		if c.Max.Compare(number(len(text))) < 0 {
			w.send(plan{spec: w.base.withPin(c, answer{text: text, whole: true})})
		}
	}
	sendWhole := func(text []byte) { w.send(plan{spec: w.base.withPin(c, answer{text: text, whole: true})}) }
	for _, word := range hint.words {
		switch w.tier {
		case tier1:
			sendWhole(word)
		case tier2:
			sendWhole(slices.Concat(word, plainText))
			sendWhole(word[:len(word)/2])
		}
	}
}

// longest makes each list and text as long as fits, where that is less than its length allows.
func (w *sweeper) longest() {
	w.startPass(tier1)
	for b := range w.novelBases() {
		w.buildRecorded(b.spec)
		for _, c := range w.mutableChoices() {
			if c.Kind != codec.ChooseLength || w.visited[c.Site] {
				continue
			}
			w.visited[c.Site] = true
			w.aim = c.Site
			base := w.withItemRules(b.spec, &c)
			grow := func(n int) plan { return plan{spec: base.withPin(&c, answer{number: number(n)})} }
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
