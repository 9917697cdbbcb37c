package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// WrittenAsZero reports whether a field has a name and takes bits, but is neither in JSON nor computed.
func WrittenAsZero(f *types.Field) bool {
	return f.Role == types.Hidden && f.Reserved() && !f.Local && (f.Type.MaxBits > 0 || f.Type.Kind == types.Peek) &&
		f.Type.Kind != types.Pad
}

// Loss is a way in which a type's messages do not come back the same from their JSON.
type Loss struct {
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// Losses returns those of some types and of all that they are made of.
func Losses(of ...*types.Type) (losses []Loss) {
	seen, budget := map[Loss]bool{}, 1<<26
	for _, t := range Reach(of...) {
		for _, reason := range ownLosses(t, &budget) {
			loss := Loss{cmp.Or(t.Declaration, t.Name), reason}
			if !seen[loss] {
				seen[loss] = true
				losses = append(losses, loss)
			}
		}
	}
	return losses
}

func ownLosses(t *types.Type, budget *int) (reasons []string) {
	for _, f := range t.Fields {
		if WrittenAsZero(f) {
			reasons = append(reasons, fmt.Sprintf("%s is not in JSON and nothing computes it, so it is written as zero: "+
				"drop the underscore, or give it = or @write", f.Name))
		}
	}
	switch {
	case t.Kind == types.Optional && t.Elem.Nullable && !slices.ContainsFunc(Reach(t.Elem), isVariant):
		reasons = append(reasons, "null stands both for nothing and for a null inside, and is written as nothing")
	case t.Kind == types.Quantized && drifts(t.Quantizer, budget):
		reasons = append(reasons, "its steps are too fine for f32 arithmetic, so a number may be written a step away: "+
			"use scaled, or a coarser resolution")
	case t.Kind == types.Scaled && sharesSteps(t):
		reasons = append(reasons, "its steps are finer than an f64 can show, so several give the same number: "+
			"use a narrower integer")
	}
	return reasons
}

func isVariant(t *types.Type) bool { return t.Kind == types.Variant || t.Kind == types.Variants }

// Floats lie furthest apart at the ends of a range, so only this many steps are tried at each.
const triedSteps = 256

// drifts reports whether some code's number is written as another code.
// It tries at most budget codes, and past that assumes that one is.
func drifts(q bitio.Quantizer, budget *int) bool {
	// The rounding of eight f32 operations stays under half a step while steps are above 2^-19 of the numbers' size.
	if float64(max(-q.Min, q.Min+q.Span))*float64(q.Steps) <= float64(q.Span)*(1<<19) {
		return false
	}
	for code := q.Steps; code > 0; code-- {
		*budget--
		if *budget < 0 || q.Code(q.Value(code)) != code {
			return true
		}
	}
	return false
}

// sharesSteps reports whether two raw integers of a scaled type give the same number.
// It takes a varint to stay within 40 bits, since its range says nothing of what is sent.
func sharesSteps(t *types.Type) bool {
	low, high := t.Elem.Shape.Min, t.Elem.Shape.Max
	if t.Elem.MinBits != t.Elem.MaxBits {
		least, most := types.WidthRange(40, true)
		low, high = low.Clamp(least, most), high.Clamp(least, most)
	}
	comesBack := func(op types.Op, end types.Int, step uint64) bool {
		raw, _ := op.OnInts(end, types.Unsigned(step))
		back, _ := Unscale(t, Scale(t, raw))
		return back == raw
	}
	for step := range min(triedSteps, high.Uint64()-low.Uint64()) {
		if !comesBack(types.Add, low, step) || !comesBack(types.Subtract, high, step) {
			return true
		}
	}
	return false
}
