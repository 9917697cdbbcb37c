package cases

import (
	"bytes"
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// nearness is how many choices apart two may be to make a pair, for each tier. It keeps the pairs in step with the size of a schema.
var nearness = [...]int{first: 3, second: 12}

// pairs sends the cases that need two fields at once, and the texts that end in a mark.
// Its parts take turns, so that none waits for another in a large schema.
func (w *sweeper) pairs() {
	var parts []iter.Seq[*Case]
	for _, part := range [...]func(*sweeper, recipe){(*sweeper).members, (*sweeper).equals, (*sweeper).sums, (*sweeper).endings} {
		parts = append(parts, w.sweep(w.sent, func(inner *sweeper) {
			for _, t := range [...]tier{first, second} {
				inner.startPass(t)
				for r := range inner.fullBases() {
					part(inner, r)
				}
			}
		}))
	}
	inTurn(parts...)(w.yield)
}

// distinctSettings returns the first choice of each setting, so that a list stands for one item.
func distinctSettings(choices []choice) []choice {
	seen := map[uint64]bool{}
	return slices.DeleteFunc(choices, func(c choice) bool {
		repeated := seen[c.Setting]
		seen[c.Setting] = true
		return repeated || c.Kind == codec.ChooseForm || c.Kind == codec.ChooseText && c.Max == types.Int{}
	})
}

// newPairs yields the pairs of choices that are near enough for this tier, and that this pass has not met.
func (w *sweeper) newPairs(choices []choice) iter.Seq2[*choice, *choice] {
	return func(yield func(a, b *choice) bool) {
		for i := range choices {
			for j := i + 1; j < len(choices) && j <= i+nearness[w.tier]; j++ {
				a, b := &choices[i], &choices[j]
				if w.isNew(mix(a.Site, b.Site)) && !yield(a, b) {
					return
				}
			}
		}
	}
}

// members takes each member of an enum, and gives the fields near it their special values. The second tier has unions too.
func (w *sweeper) members(r recipe) {
	most := [...]int{first: 16, second: 256}[w.tier]
	for _, c := range w.openChoices() {
		if c.Kind != codec.ChooseMember || c.Type.Kind == types.Union && w.tier == first || !w.isNew(c.Site) {
			continue
		}
		for i := 0; i <= int(c.Max.Int64()) && i < most && !w.stopped; i++ {
			if member, flaws := w.repair(r.with(&c, answer{number: number(i)}), repairTries/8); flaws < unbuilt {
				w.siblings(member, &c)
			}
		}
	}
}

// siblings gives the choices around a member, in the last recorded recipe, their special values.
func (w *sweeper) siblings(r recipe, member *choice) {
	end := member.Node + w.value.At(member.Node).Descendants()
	choices := slices.DeleteFunc(w.openChoices(), func(c choice) bool { return c.Node > member.Node && c.Node <= end })
	choices = distinctSettings(choices)
	at := slices.IndexFunc(choices, func(c choice) bool { return c.Setting == member.Setting })
	if at < 0 {
		return
	}
	near := 2 * nearness[w.tier] // a text takes two choices
	for _, c := range choices[max(at-near, 0):min(at+near+1, len(choices))] {
		if c.Place == member.Place {
			continue
		}
		w.aim = c.Site
		for _, a := range w.specials(&c) {
			w.send(plan{recipe: r.with(&c, a)})
		}
	}
}

// specials returns the few answers to a choice that most often matter.
func (w *sweeper) specials(c *choice) (answers []answer) {
	const most, longest = 16, 1024
	var numbers []types.Int
	switch hint := w.hintFor(c.Field); c.Kind {
	case codec.ChooseText:
		for _, text := range worstTexts {
			answers = append(answers, answer{text: text})
		}
	case codec.ChooseNumber:
		numbers = numberTiers(c, hint)[first]
	case codec.ChooseFloat:
		numbers, _ = oddFloats(c.Type.Width)
	case codec.ChooseLength:
		numbers = slices.DeleteFunc(lengthTiers(c, hint)[first], func(n types.Int) bool { return n.Compare(number(longest)) > 0 })
	default:
		for i := range min(int(c.Max.Int64()), most-1) {
			numbers = append(numbers, number(i))
		}
		numbers = append(numbers, c.Max)
	}
	for _, n := range numbers[:min(len(numbers), most)] {
		answers = append(answers, answer{number: n})
	}
	return answers
}

// equals makes two fields, or two items of a list, the same in a value where all others differ.
func (w *sweeper) equals(r recipe) {
	r = w.allDifferent(r)
	choices := slices.DeleteFunc(w.openChoices(), func(c choice) bool { return !isValue(&c) })
	choices = choices[:min(len(choices), mostPins)]
	w.equalItems(r, choices)
	for a, b := range w.newPairs(distinctSettings(choices)) {
		if a.Kind != b.Kind || a.Kind == codec.ChooseFloat && a.Type.Width != b.Type.Width {
			continue
		}
		if a.Kind == codec.ChooseText {
			same := answer{text: b.text, whole: !isCounted(a.Type) && !isCounted(b.Type)}
			w.sendRepaired(r.with(a, same).with(b, same))
			continue
		}
		for _, n := range [...]types.Int{a.number, b.number, a.Max.Clamp(b.Min, b.Max), a.Zero} {
			if n.Within(a.Min, a.Max) && n.Within(b.Min, b.Max) {
				w.sendRepaired(r.with(a, answer{number: n}).with(b, answer{number: n}))
			}
		}
	}
}

// isValue reports whether a choice is of a number, a text or an enum's member, rather than of the shape of a message.
func isValue(c *choice) bool {
	return c.Kind == codec.ChooseNumber && c.Type.Kind != types.Bool || c.Kind == codec.ChooseFloat || c.Kind == codec.ChooseText ||
		c.Kind == codec.ChooseMember && c.Type.Kind == types.Enum
}

// equalItems repeats a choice where its site comes again: by itself, and with the rest of its item or struct.
func (w *sweeper) equalItems(r recipe, choices []choice) {
	earlier := map[uint64][]int{}
	for j := range choices {
		b := &choices[j]
		for nth, i := range earlier[b.Site] {
			if !w.isNew(mix(mix(choices[i].Setting, b.Setting), uint64(nth<<8|len(earlier[b.Site])))) {
				continue
			}
			w.sendRepaired(r.with(b, choices[i].answer))
			whole := r
			for k := 0; i+k < j && j+k < len(choices) && choices[i+k].Site == choices[j+k].Site; k++ {
				whole = whole.with(&choices[j+k], choices[i+k].answer)
				if k+1 < nearness[second] {
					w.sendRepaired(whole)
				}
			}
			w.sendRepaired(whole)
		}
		if len(earlier[b.Site]) < nearness[first] {
			earlier[b.Site] = append(earlier[b.Site], j)
		}
	}
}

// allDifferent records a recipe with three items in each list, and with values that differ as far as the schema's checks allow.
func (w *sweeper) allDifferent(r recipe) recipe {
	if longer := r.in(style{level: fullStyle.level, items: 3}); r.style.items > 0 && w.flaws(longer) == 0 {
		r = longer
	}
	flaws := w.flaws(r)
	choices := slices.DeleteFunc(w.openChoices(), func(c choice) bool { return !isValue(&c) || c.source == byPin })
	checked := 0
	for i, c := range choices[:min(len(choices), shallowDepth/8)] {
		next := r.with(&c, nthValue(&c, i))
		if !w.hintFor(c.Field).steers {
			r = next
			continue
		}
		checked++
		if checked <= 32 && c.Kind != codec.ChooseMember && w.flaws(next) <= flaws && len(w.choices) >= len(choices) {
			r = next
		}
	}
	w.record(r)
	return r
}

// nthValue returns a small answer to a choice, which is another for each n as far as the field has room.
func nthValue(c *choice, n int) answer {
	switch c.Kind {
	case codec.ChooseText:
		return answer{text: []byte{'a' + byte(n/26%26), 'a' + byte(n%26)}}
	case codec.ChooseFloat:
		return answer{number: floatBits(float64(n+2), c.Type.Width)}
	}
	return answer{number: scope{c.Zero, c.Max}.wrap(uint64(n + 2))}
}

// sums gives two numbers or lengths values whose sum or product just wraps.
func (w *sweeper) sums(r recipe) {
	operands := slices.DeleteFunc(distinctSettings(w.openChoices()), func(c choice) bool {
		return c.Kind != codec.ChooseLength && (c.Kind != codec.ChooseNumber || c.Type.Class() != types.IntClass)
	})
	for a, b := range w.newPairs(operands) {
		if a.Kind == codec.ChooseLength && b.Kind == codec.ChooseLength && w.tier == first {
			continue
		}
		for _, width := range w.wrapWidths(a, b) {
			for _, both := range [...][2]*choice{{a, b}, {b, a}} {
				for _, n := range wrapping(mask(width), operandLimit(both[0]), operandLimit(both[1])) {
					given := r.with(both[0], answer{number: types.Unsigned(n[0])})
					w.send(plan{recipe: given.with(both[1], answer{number: types.Unsigned(n[1])})})
				}
			}
		}
	}
}

// wrapWidths returns the bits in which a reader may add or multiply two choices. The first tier has the word that holds the wider.
func (w *sweeper) wrapWidths(a, b *choice) []int {
	if w.tier != first {
		return []int{8, 16, 32, 64, 31, 63, 15, 7}
	}
	need, signed := 0, false
	for _, c := range [...]*choice{a, b} {
		if c.Kind == codec.ChooseNumber {
			need, signed = max(need, c.scope().width()), signed || c.Min.Negative()
		}
	}
	width := 8
	for width < need {
		width *= 2
	}
	switch {
	case signed:
		return []int{width - 1}
	case width == 64: // a varint has that range, whatever it is read into
		return []int{64, 32}
	}
	return []int{width}
}

// operandLimit returns the greatest value to give a choice. A length comes with all its items, so it stays modest.
func operandLimit(c *choice) uint64 {
	const longest = 1024
	if c.Kind == codec.ChooseLength {
		return c.Max.Clamp(types.Int{}, number(longest)).Uint64()
	}
	return c.Max.Clamp(types.Int{}, types.MaxInt).Uint64()
}

// wrapping returns pairs of numbers, each within its limit, whose sum or product is the first past top, or the next.
func wrapping(top, firstLimit, secondLimit uint64) (pairs [][2]uint64) {
	const small = 16
	for _, x := range slices.Compact([]uint64{min(small, firstLimit), min(top/2+1, firstLimit)}) {
		if x < 2 {
			continue
		}
		for _, y := range [...]uint64{top - x + 1, top - x + 2, top/x + 1, top/x + 2} {
			if y <= secondLimit {
				pairs = append(pairs, [2]uint64{x, y})
			}
		}
	}
	// A reader may bound each factor, and not the product.
	root := uint64(1)
	for root <= top/root {
		root *= 2
	}
	for _, x := range [...]uint64{root, root + 1} {
		if x <= firstLimit && top/root+1 <= secondLimit {
			pairs = append(pairs, [2]uint64{x, top/root + 1})
		}
	}
	return pairs
}

// marks are the characters after which a parser may expect more. The likeliest come first.
const marks = "%\\\"'{<&$^[(#@:/.,;=|*?!+-_~`>}]) \t\r\n"

// endingIn returns a pattern that fills a text with letters, and ends it with a mark.
func endingIn(mark byte) []byte { return append(bytes.Repeat(plainText, 1023), mark) }

// endings ends each string with each mark. The second tier has bytes too, the mark alone, and the longest text.
func (w *sweeper) endings(r recipe) {
	choices := w.openChoices()
	for i := range choices {
		c := &choices[i]
		if c.Kind != codec.ChooseText || c.Max == (types.Int{}) || w.tier == first && !isString(c.Type) || !w.isNew(c.Site) {
			continue
		}
		bases := []recipe{r}
		if w.tier == second && i > 0 && choices[i-1].Kind == codec.ChooseLength {
			length := &choices[i-1]
			for _, n := range [...]int{1, 255} {
				bases = append(bases, r.with(length, answer{number: number(n).Clamp(length.Min, length.Max)}))
			}
		}
		for _, base := range bases {
			for _, mark := range []byte(marks) {
				w.send(plan{recipe: base.with(c, answer{text: endingIn(mark)})})
			}
		}
	}
}
