package cases

import "github.com/pktool/pktool/schema/codec"

// endings ends each string with each punctuation character.
// The second tier does so for bytes too, and for texts of one character and of the greatest length.
func (w *sweeper) endings(spec valueSpec) {
	choices := w.mutableChoices()
	for i := range choices {
		c := &choices[i]
		if c.Kind != codec.ChooseText || c.isEmptyText() || w.tier == tier1 && !isString(c.Type) {
			continue
		}
		if !w.firstVisit(c.Site) {
			continue
		}
		bases := []valueSpec{spec}
		if w.tier == tier2 && i > 0 && choices[i-1].Kind == codec.ChooseLength {
			length := &choices[i-1]
			for _, n := range [...]int{1, 255} {
				bases = append(bases, spec.withPin(length, answer{number: number(n).Clamp(length.Min, length.Max)}))
			}
		}
		for _, base := range bases {
			for _, last := range []byte(punctuation) {
				w.send(plan{spec: base.withPin(c, answer{text: endingIn(last)})})
			}
		}
	}
}
