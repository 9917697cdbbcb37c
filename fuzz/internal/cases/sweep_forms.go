package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// formTampers returns the changes to an atom that follow from its form or its part in a list, each of the first tier.
func (w *sweeper) formTampers(a *atom) (tampers []codec.Tamper) {
	if w.isEncoderFlag(a) {
		tampers = append(tampers, a.flip(), a.set(0, byte(a.value.Uint64())^1))
	}
	if a.field == types.TerminatorPart && a.parent.Kind == types.List {
		tampers = append(tampers, a.replace(nil, 0))
	}
	if a.layerItem {
		tampers = append(tampers, a.lies(number(256), number(257))...)
	}
	switch {
	case a.form == nil:
	case a.form.Kind == types.Padded:
		tampers = append(tampers, a.set(a.own-1, 1)) // junk after the zero
	case a.form.Kind == types.Coded:
		gap := noCode(a.form.Codes)
		if gap != "" {
			tampers = append(tampers, a.replace(packBits(gap, a.form.Order), len(gap)))
		}
	case a.integer() != nil:
		tampers = append(tampers, a.lies(a.form.Shape.Min, a.form.Shape.Max)...)
		for _, end := range w.hints.branchEnds[a.form] {
			tampers = append(tampers, a.lies(end, plus(end, number(1)))...)
		}
	}
	return tampers
}

// cutCodes ends the message inside the longest code.
// Only one of the cuts is at the end of a byte, where no zeros complete the code.
func (w *sweeper) cutCodes(a *atom) {
	longest := slices.MaxFunc(a.form.Codes, func(x, y string) int { return len(x) - len(y) })
	whole := a.replace(packBits(longest, a.form.Order), len(longest))
	for kept := max(len(longest)-8, 1); kept < len(longest); kept++ {
		w.sendTampered(w.base, whole, a.cut(kept))
	}
}

// innerTampers changes the fields of an integer struct that the trace does not show, as it does not those of a size.
// It writes the number by itself with each change, and puts those bits in the atom's place.
func (w *sweeper) innerTampers(a *atom) (tampers []codec.Tamper) {
	if _, ok := w.integers.write(a.form, a.value, codec.Tampering{}); !ok {
		return nil
	}
	for _, inner := range w.atomsOf(w.integers.encoder.Trace(), a.form, nil) {
		if inner.node == 0 {
			continue
		}
		for _, tamper := range w.tampers(&inner) {
			bits, ok := w.integers.write(a.form, a.value, codec.Tampering{Lenient: true, Tampers: []codec.Tamper{tamper}})
			if ok && tamper.Kind != codec.Cut {
				tampers = append(tampers, a.replace(slices.Clone(bits), w.integers.encoder.Bits()))
			}
		}
	}
	return tampers
}

// noCode returns the fewest bits that neither begin a code nor begin with one, or "" if there are none.
func noCode(codes []string) string {
	complete := map[string]bool{} // for each beginning of a code, whether it is all of it
	for _, code := range codes {
		for size := 1; size <= len(code); size++ {
			complete[code[:size]] = size == len(code)
		}
	}
	for queue := []string{"0", "1"}; len(queue) > 0; queue = queue[1:] {
		isCode, begins := complete[queue[0]]
		if !begins {
			return queue[0]
		}
		if !isCode {
			queue = append(queue, queue[0]+"0", queue[0]+"1")
		}
	}
	return ""
}

// packBits returns the bits that some digits stand for, in the order of reading.
func packBits(digits string, order bitio.Order) []byte {
	var w bitio.Writer
	w.SetOrder(order)
	for _, digit := range digits {
		w.Bits(uint64(digit-'0'), 1)
	}
	return w.Bytes()
}
