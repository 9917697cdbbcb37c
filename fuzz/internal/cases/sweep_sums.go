package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// sums gives two numbers or lengths values whose sum or product just wraps.
func (w *sweeper) sums(spec valueSpec) {
	operands := slices.DeleteFunc(distinctSettings(w.mutableChoices()), func(c choice) bool {
		return c.Kind != codec.ChooseLength && (c.Kind != codec.ChooseNumber || c.Type.Class() != types.IntClass)
	})
	for a, b := range w.newPairs(operands) {
		if a.Kind == codec.ChooseLength && b.Kind == codec.ChooseLength && w.tier == tier1 {
			continue
		}
		for _, width := range w.wrapWidths(a, b) {
			w.sendWrapping(spec, a, b, width)
			w.sendWrapping(spec, b, a, width)
		}
	}
}

// sendWrapping gives two choices each pair of numbers whose sum or product just wraps at width bits.
func (w *sweeper) sendWrapping(spec valueSpec, a, b *choice, width int) {
	for _, pair := range wrapping(mask(width), operandLimit(a), operandLimit(b)) {
		x, y := answer{number: types.Unsigned(pair[0])}, answer{number: types.Unsigned(pair[1])}
		w.send(plan{spec: spec.withPin(a, x).withPin(b, y)})
	}
}

// wrapWidths returns the bits in which a reader may add or multiply two choices.
// The first tier has the word that holds the wider.
func (w *sweeper) wrapWidths(a, b *choice) []int {
	if w.tier != tier1 {
		return []int{8, 16, 32, 64, 31, 63, 15, 7}
	}
	need, signed := 0, false
	for _, c := range [...]*choice{a, b} {
		if c.Kind == codec.ChooseNumber {
			need = max(need, c.bounds().width())
			signed = signed || c.Min.Negative()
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
