package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// sweepAtom changes the bits of an atom, and leaves what follows as it was.
func (w *sweeper) sweepAtom(a *atom) {
	if w.tier == tier1 && a.isVarint() {
		// The message ends where the varint says that it goes on.
		w.sendTampered(w.base, a.replace([]byte{0x80}, 8), a.cut(8))
	}
	tampers := w.tampers(a)
	switch {
	case a.form == nil:
	case a.form.Kind == types.Coded && w.tier == tier1:
		w.cutCodes(a)
	case a.leaf && isSelfContained(a.form):
		tampers = append(tampers, w.innerTampers(a)...)
	}
	for _, tamper := range tampers {
		w.sendTampered(w.base, tamper)
	}
}

// tampers returns the changes to an atom that belong to the current tier.
func (w *sweeper) tampers(a *atom) []codec.Tamper {
	tiers := cutTiers(a)
	add := func(t tier, tampers ...codec.Tamper) { tiers[t] = append(tiers[t], tampers...) }
	if a.integer() != nil && a.shape.Kind != types.Scaled {
		for t, numbers := range w.lieTiers(a) {
			add(tier(t), a.lies(numbers...)...)
		}
	}
	if a.isVarint() {
		add(tier1, a.overlong(a.own/8+1, 0), a.overlong(10, 0x7f), a.overlong(11, 1), a.overlong(40, 1))
		add(tier1, a.replace(ones(2400), 2400))
		add(tier2, a.overlong(5, 0), a.overlong(5, 0x7f), a.overlong(6, 1))
		add(tier2, a.overlong(10, 0), a.overlong(10, 2), a.overlong(11, 0))
		add(tier2, a.replace([]byte{0x80}, 8), a.cut(8))
	} else if a.own > 0 {
		add(tier1, a.replace(ones(a.own), a.own))
		add(tier2, a.replace(make([]byte, a.own/8+1), a.own))
	}
	switch {
	case a.shape.Kind == types.Quantized:
		var past bitio.Writer
		past.SetOrder(a.shape.Order)
		past.Bits(min(uint64(a.shape.Quantizer.Steps)+1, mask(a.own)), a.own)
		add(tier1, a.replace(past.Bytes(), a.own))
	case a.field.Value != nil && !w.isLength(a),
		a.field.Expands(),
		a.field.Role == types.Part && a.shape.Class() != types.IntClass:
		// A reader may compare only part of a constant or a checksum. One of each pair is no change.
		for bit := range min(a.own, 256) {
			t := tier3
			if bit == 0 || bit == a.own-1 {
				t = tier1
			} else if bit%8 == 0 {
				t = tier2
			}
			add(t, a.set(bit, 0), a.set(bit, 1))
		}
	}
	add(tier1, w.formTampers(a)...)
	return tiers[w.tier]
}

// cutTiers returns the places at which to end the message in an atom, for each tier.
func cutTiers(a *atom) (tiers [3][]codec.Tamper) {
	tiers[tier1] = append(tiers[tier1], a.cut(0))
	if a.own > 8 && a.shape.Class() == types.TextClass {
		tiers[tier1] = append(tiers[tier1], a.cut(a.own-8))
	} else if a.own > 8 {
		tiers[tier2] = append(tiers[tier2], a.cut(a.own-8), a.cut(8))
	}
	return tiers
}

// lieTiers returns the numbers to write in the place of an integer.
func (w *sweeper) lieTiers(a *atom) (tiers [3][]types.Int) {
	r := a.bounds()
	one := number(1)
	tiers[tier1] = []types.Int{plus(r.max, one), r.maxEncodable()}
	named := a.members()
	switch {
	case named != nil:
		tiers[tier1] = slices.Concat(tiers[tier1], []types.Int{r.min, number(-1), r.max}, r.wordEdgesPlus(a.value))
		gaps := 0
		for _, member := range named.Members {
			for _, n := range around(member.Value) {
				t := tier2
				if named.Member(n) < 0 && r.canEncode(n) && (gaps < 4 || member == named.Members[len(named.Members)-1]) {
					t = tier1
					gaps++
				}
				tiers[t] = append(tiers[t], n)
			}
		}
		tiers[tier2] = append(tiers[tier2], r.all(32)...)
		tiers[tier3] = append(r.all(256), r.powers(0, -1)...)
	case w.isLength(a):
		return lengthLies(a, r)
	case a.field.Write != nil:
		tiers[tier1] = slices.Concat(tiers[tier1], []types.Int{r.min, r.max}, around(a.value), r.all(4), r.wordEdgesPlus(a.value))
		for _, n := range w.hintFor(a.field).numbers {
			tiers[tier1] = append(tiers[tier1], around(n)...)
		}
		tiers[tier2] = append(r.all(32), r.powers(0)...)
		tiers[tier3] = append(r.all(256), r.powers(-1, 1)...)
	case a.field.Value != nil:
		tiers[tier1] = append(tiers[tier1], types.Int{}, plus(a.value, one))
	case a.field.Role == types.Part:
		tiers[tier1] = slices.Concat(tiers[tier1], r.all(4), []types.Int{{}, one, plus(a.value, one), power(max(r.width()-1, 0))})
		tiers[tier2] = append(r.all(32), r.powers(0)...)
		tiers[tier3] = r.powers(-1, 1)
	}
	return tiers
}

// lengthLies returns lengths that the message does not have: near the true one, and where arithmetic on sizes wraps.
func lengthLies(a *atom, r intRange) (tiers [3][]types.Int) {
	one := number(1)
	less := number(-1)
	truth := a.value
	tiers[tier1] = []types.Int{plus(truth, one), plus(truth, less), {}, r.max, plus(r.max, one), r.maxEncodable(), r.min, less}
	tiers[tier1] = append(tiers[tier1], r.wordEdgesPlus(truth)...)
	small := []types.Int{one, number(2), number(3), plus(truth, number(8))}
	tiers[tier2] = slices.Concat(small, r.wordEdgesPlus(types.Int{}, less), r.powers(0))
	tiers[tier3] = append(r.powers(-1, 1), r.all(64)...)
	item := int64(0)
	if a.parent.Kind == types.List {
		item = a.parent.Fields[0].Type.MinBits
	}
	for _, width := range [...]int{8, 16, 32, 64} {
		if width > r.width() {
			break
		}
		// An offset plus the length wraps, or the length times the size of an item, in bytes or in bits.
		t := tier1
		if width < r.width() && width < 32 {
			t = tier2
		}
		top := mask(width)
		half := top/2 + 1
		for _, n := range [...]uint64{top, half - 1, half, half / 2, half / 4, half/2 + 1} {
			tiers[t] = append(tiers[t], types.Unsigned(n))
		}
		for _, size := range [...]int64{item, item / 8} {
			if size > 1 {
				tiers[t] = append(tiers[t], types.Unsigned(top/uint64(size)+1))
			}
		}
		for _, n := range [...]uint64{1, 3, 7, 15} {
			tiers[tier2] = append(tiers[tier2], types.Unsigned(top-n), types.Unsigned(top/(n+2)+1), number(-1-int(n)))
		}
	}
	return tiers
}
