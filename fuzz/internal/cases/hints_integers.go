package cases

import (
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// integerWriter writes the number of an integer struct by itself, outside any message.
type integerWriter struct {
	generator *codec.Generator
	encoder   *codec.Encoder
	value     codec.Value
}

func newIntegerWriter(c *codec.Codec) *integerWriter {
	limits := codec.Limits{Size: 1 << 10, Values: 1 << 10}
	return &integerWriter{generator: c.NewGenerator(limits), encoder: c.NewEncoder(limits)}
}

// isSelfContained reports whether t is an integer struct whose bits follow from its number and nothing else.
func isSelfContained(t *types.Type) bool {
	const readsOutside = types.Dynamic | types.LooksBack | types.UsesTables | types.UsesBaseline
	return wire.IsWrittenInteger(t) && len(t.Params) == 0 && !t.Has(readsOutside)
}

// write returns the bits of n as a self-contained t, and whether it has any. They are valid until the next call.
func (w *integerWriter) write(t *types.Type, n types.Int, tampering codec.Tampering) ([]byte, bool) {
	carrier := types.UintType
	if n.Negative() {
		carrier = types.IntType
	}
	if w.generator.Generate(&w.value, carrier, func(codec.Choice) types.Int { return n }, nil) != nil {
		return nil, false
	}
	w.encoder.Tamper(tampering)
	bits, err := w.encoder.Encode(t, w.value.Root(), nil)
	return bits, err == nil
}

// layout returns a hash of the fields and the size that n is written with. It is 0 if n is refused.
func (w *integerWriter) layout(t *types.Type, n types.Int) uint64 {
	if _, ok := w.write(t, n, codec.Tampering{}); !ok {
		return 0
	}
	hash := mix(0, uint64(w.encoder.Bits()))
	trace := w.encoder.Trace()
	for i := range trace.Len() {
		hash = mix(hash, uint64(trace.At(i).Field().ID))
	}
	return hash
}

// mostEnds bounds the ends that are looked for in one type.
const mostEnds = 32

// branchEnds returns the numbers after which t has another layout. It bisects between powers of two,
// and so finds them whatever the expressions are that choose a branch.
func (w *integerWriter) branchEnds(t *types.Type) (ends []types.Int) {
	r := intRange{t.Shape.Min, t.Shape.Max}
	probes := []types.Int{r.min, r.max, types.Int{}.Clamp(r.min, r.max)}
	for k := range 64 {
		probes = append(probes, power(k).Clamp(r.min, r.max), types.Signed(-1<<k).Clamp(r.min, r.max))
	}
	slices.SortFunc(probes, types.Int.Compare)
	from := r.min
	for _, to := range slices.Compact(probes) {
		for len(ends) < mostEnds && w.layout(t, from) != w.layout(t, to) {
			end := w.lastAlike(t, intRange{from, to})
			ends = append(ends, end)
			from = plus(end, number(1))
		}
		from = to
	}
	return ends
}

// lastAlike returns a number with the layout of r.min whose successor has another. The layout of r.max must differ.
func (w *integerWriter) lastAlike(t *types.Type, r intRange) types.Int {
	layout := w.layout(t, r.min)
	for r.span() > 1 {
		middle := plus(r.min, types.Unsigned(r.span()/2))
		if w.layout(t, middle) == layout {
			r.min = middle
		} else {
			r.max = middle
		}
	}
	return r.min
}
