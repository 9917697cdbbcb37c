package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// equals makes two fields, or two items of a list, the same in a value where all others differ.
func (w *sweeper) equals(spec valueSpec) {
	spec = w.allDifferent(spec)
	choices := slices.DeleteFunc(w.mutableChoices(), func(c choice) bool { return !isValue(&c) })
	choices = choices[:min(len(choices), mostPins)]
	w.equalItems(spec, choices)
	for a, b := range w.newPairs(distinctSettings(choices)) {
		if a.Kind != b.Kind || a.Kind == codec.ChooseFloat && a.Type.Width != b.Type.Width {
			continue
		}
		if a.Kind == codec.ChooseText {
			same := answer{text: b.text, whole: !isCounted(a.Type) && !isCounted(b.Type)}
			w.sendRepaired(spec.withPin(a, same).withPin(b, same))
			continue
		}
		for _, n := range [...]types.Int{a.number, b.number, a.Max.Clamp(b.Min, b.Max), a.Zero} {
			if n.Within(a.Min, a.Max) && n.Within(b.Min, b.Max) {
				w.sendRepaired(spec.withPin(a, answer{number: n}).withPin(b, answer{number: n}))
			}
		}
	}
}

// isValue reports whether a choice is of a number, a text or an enum's member, rather than of the shape of a message.
func isValue(c *choice) bool {
	return c.Kind == codec.ChooseFloat || c.Kind == codec.ChooseText ||
		c.Kind == codec.ChooseNumber && c.Type.Kind != types.Bool ||
		c.Kind == codec.ChooseMember && c.Type.Kind == types.Enum
}

// equalItems repeats a choice where its site comes again: by itself, and with the rest of its item or struct.
func (w *sweeper) equalItems(spec valueSpec, choices []choice) {
	earlier := map[uint64][]int{}
	for j := range choices {
		b := &choices[j]
		for nth, i := range earlier[b.Site] {
			settings := mix(choices[i].Setting, b.Setting)
			positions := uint64(nth<<8 | len(earlier[b.Site]))
			if !w.firstVisit(mix(settings, positions)) {
				continue
			}
			w.sendRepaired(spec.withPin(b, choices[i].answer))
			whole := spec
			for k := 0; i+k < j && j+k < len(choices) && choices[i+k].Site == choices[j+k].Site; k++ {
				whole = whole.withPin(&choices[j+k], choices[i+k].answer)
				if k+1 < pairDistance[tier2] {
					w.sendRepaired(whole)
				}
			}
			w.sendRepaired(whole)
		}
		if len(earlier[b.Site]) < pairDistance[tier1] {
			earlier[b.Site] = append(earlier[b.Site], j)
		}
	}
}

// allDifferent records a spec with three items in each list, and with values that differ as far as the schema's checks allow.
func (w *sweeper) allDifferent(spec valueSpec) valueSpec {
	longer := spec.withStyle(style{level: fullStyle.level, items: 3})
	if spec.style.items > 0 && w.countViolations(longer) == 0 {
		spec = longer
	}
	violations := w.countViolations(spec)
	choices := slices.DeleteFunc(w.mutableChoices(), func(c choice) bool { return !isValue(&c) || c.source == byPin })
	checked := 0
	for i, c := range choices[:min(len(choices), shallowDepth/8)] {
		next := spec.withPin(&c, nthValue(&c, i))
		if !w.hintFor(c.Field).inCondition {
			spec = next
			continue
		}
		checked++
		if checked > 32 || c.Kind == codec.ChooseMember {
			continue
		}
		if w.countViolations(next) <= violations && len(w.choices) >= len(choices) {
			spec = next
		}
	}
	w.buildRecorded(spec)
	return spec
}

// nthValue returns a small answer to a choice, which is another for each n as far as the field has room.
func nthValue(c *choice, n int) answer {
	switch c.Kind {
	case codec.ChooseText:
		return answer{text: []byte{'a' + byte(n/26%26), 'a' + byte(n%26)}}
	case codec.ChooseFloat:
		return answer{number: floatBits(float64(n+2), c.Type.Width)}
	}
	return answer{number: intRange{c.Zero, c.Max}.wrap(uint64(n + 2))}
}
