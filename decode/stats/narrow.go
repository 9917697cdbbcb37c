package stats

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// narrower advises on a number whose values would fit a type of fewer bits.
func (e *evidence) narrower() Advice {
	if e.fixedWidth() == 0 || e.isCounter() {
		return Advice{}
	}
	t := e.declaration.shape
	a := Advice{Kind: Narrow}
	var width int
	seen := fmt.Sprintf("is %s to %s in this capture%s", e.show(e.low), e.show(e.high), e.scope)
	switch t.Kind {
	case types.Integer:
		if e.low < 0 && !t.Min.Negative() {
			return Advice{}
		}
		a.Type, width = integerType(e.low, e.high)
	case types.Enum:
		if t.Open || len(t.Members) == 0 || t.Members[0].Value.Negative() {
			return Advice{}
		}
		width = max(1, bits.Len64(t.Members[len(t.Members)-1].Value.Uint64()))
		a.SavedBytes = e.saving(width)
		a.Message = plural.Sprintf("is a %s, whose members fit u%d: %d bits, not %d",
			t.Name+e.scope, width, width, e.fixedWidth())
		return a
	case types.Scaled:
		a.Type, width = scaledType(t, e.float(e.low), e.float(e.high))
	case types.Quantized:
		step := roundToDigits(float64(t.Quantizer.Span)/float64(t.Quantizer.Steps), 3)
		a.Type, width = quantizedType(e.float(e.low), e.float(e.high), step)
	case types.Float:
		low, high := e.float(e.low), e.float(e.high)
		a.Kind = Quantize
		step := math.Pow10(int(math.Floor(math.Log10((high - low) / 2000)))) // the power of ten that gives 2,000 steps or more
		a.Type, width = quantizedType(low, high, step)
	}
	if a.Type == "" {
		return Advice{}
	}
	a.SavedBytes = e.saving(width)
	a.Message = fmt.Sprintf("%s: %s takes %s, not %d", seen, a.Type, terminal.Plural(width, "bit"), e.fixedWidth())
	return a
}

// isCounter reports whether the values are integers that only rise, as a tick's do,
// so that their range says nothing of a longer game. A few fall when packets are reordered.
func (e *evidence) isCounter() bool {
	mostlyRises := 20*e.seen.rose >= 19*e.seen.changed
	return e.declaration.shape.Kind == types.Integer && e.seen.changed >= fewestValues/2 && mostlyRises
}

// integerType prefers a plain width, which leaves room, unless the exact range is much narrower.
func integerType(low, high int64) (name string, width int) {
	name, width = "u", max(1, bits.Len64(uint64(high)))
	if low < 0 {
		name, width = "i", max(2, 1+bits.Len64(uint64(max(^low, high))))
	}
	exact := bits.Len64(uint64(high - low))
	if exact+3 <= width && low < high {
		return fmt.Sprintf("int(%d, %d)", low, high), exact
	}
	return name + strconv.Itoa(width), width
}

// scaledType keeps the step and the grid, and takes the roundest offset with which the fewest bits hold the values.
func scaledType(t *types.Type, low, high float64) (name string, width int) {
	first, last := math.Round((low-t.Offset)/t.Step), math.Round((high-t.Offset)/t.Step)
	if !(first < last && first > -1<<52 && last < 1<<52) {
		return "", 0
	}
	width = bits.Len64(uint64(last - first))
	var base int64
	for zeros := width; zeros >= 0; zeros-- {
		base = int64(first) >> zeros << zeros
		if int64(last)-base < 1<<width {
			break
		}
	}
	offset := roundToDigits(t.Offset+float64(base)*t.Step, 15)
	return fmt.Sprintf("scaled<u%d>(%s, %s)", width, number(t.Step), number(offset)), width
}

// quantizedType rounds a range outward. It gives none if the values are not finite, or a float32 is too coarse for the step.
func quantizedType(low, high, step float64) (name string, width int) {
	largest := max(math.Abs(low), math.Abs(high))
	if !(low < high && step >= 1e-9 && largest < 1e15 && largest < step*(1<<20)) {
		return "", 0
	}
	digits := 1 - int(math.Floor(math.Log10(high-low)))
	outward := func(v float64, round func(float64) float64) float64 {
		v, _ = strconv.ParseFloat(fmt.Sprintf("%.0fe%d", round(v*math.Pow10(digits)), -digits), 64)
		return cmp.Or(v, 0) // never -0
	}
	low, high = outward(low, math.Floor), outward(high, math.Ceil)
	width = bitio.NewQuantizer(float32(low), float32(high), float32(step)).Width()
	return fmt.Sprintf("float(%s, %s, %s)", number(low), number(high), number(step)), width
}

// roundToDigits rounds to some significant decimal digits.
func roundToDigits(v float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', digits, 64), 64)
	return rounded
}
