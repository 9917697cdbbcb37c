package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The parts of built-in forms that are varints, and all those that are varints or gamma codes.
var (
	varintParts = []*types.Field{types.CountPart, types.ComponentLength, types.IndexPart}
	counts      = slices.Concat(varintParts, []*types.Field{types.EditPart, types.OrderPart})
)

// integer returns the integer type that the atom is written as, or nil.
func (a *atom) integer() *types.Type {
	t := a.shape
	if t.Kind == types.Enum || t.Kind == types.Scaled {
		t = t.Elem.Shape
	}
	if t == nil || t.Class() != types.IntClass {
		return nil
	}
	return t
}

func (a *atom) scope() scope {
	t := a.integer()
	if a.form != nil && a.form.Kind == types.Struct { // its shape may be that of one branch
		return scope{a.form.Shape.Min, a.form.Shape.Max}
	}
	if t.Kind == types.Sizable || t.Kind == types.Bounded || t == types.UintType && !slices.Contains(counts, a.field) {
		low, high := types.WidthRange(min(a.own, 64), t.Signed)
		return scope{low, high}
	}
	return scope{t.Min, t.Max}
}

func (a *atom) isVarint() bool {
	t := a.integer()
	return t != nil && a.own > 0 && a.own%8 == 0 && (t.Kind == types.Varint || slices.Contains(varintParts, a.field))
}

func (b *builder) isLength(a *atom) bool {
	f := a.field
	return f.Role == types.Prefix || b.hintFor(f).sizes || slices.Contains(counts, f) && a.parent.Kind != types.Quat ||
		f.Value.Uses(types.Len, types.Size, types.Bits, types.Offset) && !f.Value.Uses(types.Hash)
}

// members returns the enum or the union that the atom names a member of, or nil.
func (a *atom) members() *types.Type {
	value := a.field.Value
	switch {
	case a.shape.Kind == types.Enum:
		return a.shape
	case a.field == types.TagPart && a.parent.Kind == types.Union:
		return a.parent
	case value != nil && value.Op == types.Tag && len(value.X.Types) == 1:
		return value.X.Types[0]
	}
	return nil
}

func (a *atom) lie(n types.Int) codec.Tamper {
	return codec.Tamper{Kind: codec.Lie, Node: a.node, Number: n}
}

// lies returns a lie for each of some numbers that the atom's bits hold.
func (a *atom) lies(numbers ...types.Int) (tampers []codec.Tamper) {
	for _, n := range numbers {
		if a.integer() != nil && a.scope().holds(n) {
			tampers = append(tampers, a.lie(n))
		}
	}
	return tampers
}

// flip gives a bool that has a @write its other value.
func (a *atom) flip() codec.Tamper { return a.lie(types.Unsigned(a.value.Uint64() ^ 1)) }

func (a *atom) cut(kept int) codec.Tamper {
	return codec.Tamper{Kind: codec.Cut, Node: a.node, Skip: a.skip + kept}
}

// replace puts other bits in the place of the atom's own.
func (a *atom) replace(bits []byte, width int) codec.Tamper {
	return codec.Tamper{Node: a.node, Skip: a.skip, Drop: a.own, Bits: bits, Width: width}
}

// set gives one of the atom's bits a value.
func (a *atom) set(bit int, to byte) codec.Tamper {
	return codec.Tamper{Node: a.node, Skip: a.skip + bit, Drop: 1, Bits: []byte{0xff * to}, Width: 1}
}

// overlong writes a varint in size bytes, the last of which is given.
func (a *atom) overlong(size int, last byte) codec.Tamper {
	raw := a.value.Uint64()
	form := make([]byte, size)
	if a.integer().Signed {
		raw = bitio.Zigzag(a.value.Int64())
	}
	for i := range form {
		form[i] = byte(raw) | 0x80
		raw >>= 7
	}
	form[size-1] = last
	return a.replace(form, 8*size)
}

func ones(width int) []byte { return bytes.Repeat([]byte{0xff}, (width+7)/8) }

// sweepAtom changes the bits of an atom, and leaves what follows as it was.
func (w *sweeper) sweepAtom(a *atom) {
	if w.tier == first && a.isVarint() {
		// The message ends where the varint says that it goes on.
		w.sendTampered(w.base, a.replace([]byte{0x80}, 8), a.cut(8))
	}
	tampers := w.tampers(a)
	switch {
	case a.form == nil:
	case a.form.Kind == types.Coded && w.tier == first:
		w.cutCodes(a)
	case a.leaf && standsAlone(a.form):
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
		add(first, a.overlong(a.own/8+1, 0), a.overlong(10, 0x7f), a.overlong(11, 1), a.overlong(40, 1))
		add(first, a.replace(ones(2400), 2400))
		add(second, a.overlong(5, 0), a.overlong(5, 0x7f), a.overlong(6, 1))
		add(second, a.overlong(10, 0), a.overlong(10, 2), a.overlong(11, 0))
		add(second, a.replace([]byte{0x80}, 8), a.cut(8))
	} else if a.own > 0 {
		add(first, a.replace(ones(a.own), a.own))
		add(second, a.replace(make([]byte, a.own/8+1), a.own))
	}
	switch {
	case a.shape.Kind == types.Quantized:
		var past bitio.Writer
		past.SetOrder(a.shape.Order)
		past.Bits(min(uint64(a.shape.Quantizer.Steps)+1, mask(a.own)), a.own)
		add(first, a.replace(past.Bytes(), a.own))
	case a.field.Value != nil && !w.isLength(a),
		a.field.Expands(),
		a.field.Role == types.Part && a.shape.Class() != types.IntClass:
		// A reader may compare only part of a constant or a checksum. One of each pair is no change.
		for bit := range min(a.own, 256) {
			t := third
			if bit == 0 || bit == a.own-1 {
				t = first
			} else if bit%8 == 0 {
				t = second
			}
			add(t, a.set(bit, 0), a.set(bit, 1))
		}
	}
	add(first, w.formTampers(a)...)
	return tiers[w.tier]
}

func cutTiers(a *atom) (tiers [3][]codec.Tamper) {
	tiers[first] = append(tiers[first], a.cut(0))
	if a.own > 8 && a.shape.Class() == types.TextClass {
		tiers[first] = append(tiers[first], a.cut(a.own-8))
	} else if a.own > 8 {
		tiers[second] = append(tiers[second], a.cut(a.own-8), a.cut(8))
	}
	return tiers
}

// lieTiers returns the numbers to write in the place of an integer.
func (w *sweeper) lieTiers(a *atom) (tiers [3][]types.Int) {
	s := a.scope()
	one := number(1)
	tiers[first] = []types.Int{plus(s.max, one), s.top()}
	named := a.members()
	switch {
	case named != nil:
		tiers[first] = slices.Concat(tiers[first], []types.Int{s.min, number(-1), s.max}, s.edges(a.value))
		gaps := 0
		for _, member := range named.Members {
			for _, n := range around(member.Value) {
				t := second
				if named.Member(n) < 0 && s.holds(n) && (gaps < 4 || member == named.Members[len(named.Members)-1]) {
					t = first
					gaps++
				}
				tiers[t] = append(tiers[t], n)
			}
		}
		tiers[second] = append(tiers[second], s.all(32)...)
		tiers[third] = append(s.all(256), s.powers(0, -1)...)
	case w.isLength(a):
		return lengthLies(a, s)
	case a.field.Write != nil:
		tiers[first] = slices.Concat(tiers[first], []types.Int{s.min, s.max}, around(a.value), s.all(4), s.edges(a.value))
		for _, n := range w.hintFor(a.field).numbers {
			tiers[first] = append(tiers[first], around(n)...)
		}
		tiers[second] = append(s.all(32), s.powers(0)...)
		tiers[third] = append(s.all(256), s.powers(-1, 1)...)
	case a.field.Value != nil:
		tiers[first] = append(tiers[first], types.Int{}, plus(a.value, one))
	case a.field.Role == types.Part:
		tiers[first] = slices.Concat(tiers[first], s.all(4), []types.Int{{}, one, plus(a.value, one), power(max(s.width()-1, 0))})
		tiers[second] = append(s.all(32), s.powers(0)...)
		tiers[third] = s.powers(-1, 1)
	}
	return tiers
}

// lengthLies returns lengths that the message does not have: near the true one, and where arithmetic on sizes wraps.
func lengthLies(a *atom, s scope) (tiers [3][]types.Int) {
	one := number(1)
	less := number(-1)
	truth := a.value
	tiers[first] = []types.Int{plus(truth, one), plus(truth, less), {}, s.max, plus(s.max, one), s.top(), s.min, less}
	tiers[first] = append(tiers[first], s.edges(truth)...)
	small := []types.Int{one, number(2), number(3), plus(truth, number(8))}
	tiers[second] = slices.Concat(small, s.edges(types.Int{}, less), s.powers(0))
	tiers[third] = append(s.powers(-1, 1), s.all(64)...)
	item := int64(0)
	if a.parent.Kind == types.List {
		item = a.parent.Fields[0].Type.MinBits
	}
	for _, width := range [...]int{8, 16, 32, 64} {
		if width > s.width() {
			break
		}
		// An offset plus the length wraps, or the length times the size of an item, in bytes or in bits.
		t := first
		if width < s.width() && width < 32 {
			t = second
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
			tiers[second] = append(tiers[second], types.Unsigned(top-n), types.Unsigned(top/(n+2)+1), number(-1-int(n)))
		}
	}
	return tiers
}
