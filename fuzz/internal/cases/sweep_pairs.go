package cases

import (
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// pairDistance is how many choices apart two may be to make a pair, for each tier.
// It keeps the number of pairs linear in the size of a schema.
var pairDistance = [...]int{tier1: 3, tier2: 12}

// pairs sends the cases that need two fields at once, and the texts that end in punctuation.
// Its parts take turns, so that none waits for another in a large schema.
func (w *sweeper) pairs() {
	var parts []iter.Seq[*Case]
	kinds := [...]func(*sweeper, valueSpec){(*sweeper).members, (*sweeper).equals, (*sweeper).sums, (*sweeper).endings}
	for _, part := range kinds {
		parts = append(parts, w.sweep(w.sent, func(inner *sweeper) {
			for _, t := range [...]tier{tier1, tier2} {
				inner.startPass(t)
				for spec := range inner.fullBases() {
					part(inner, spec)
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
		return repeated || c.Kind == codec.ChooseForm || c.isEmptyText()
	})
}

// newPairs yields the pairs of choices that are near enough for this tier, and that this pass has not met.
func (w *sweeper) newPairs(choices []choice) iter.Seq2[*choice, *choice] {
	return func(yield func(a, b *choice) bool) {
		for i := range choices {
			for j := i + 1; j < len(choices) && j <= i+pairDistance[w.tier]; j++ {
				a, b := &choices[i], &choices[j]
				if !w.firstVisit(mix(a.Site, b.Site)) {
					continue
				}
				if !yield(a, b) {
					return
				}
			}
		}
	}
}
