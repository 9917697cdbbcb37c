package codec

import (
	"slices"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// textual makes bytes, a bitstring, a string or padding.
func (g *Generator) textual(t *types.Type, i int32) {
	out, model := g.out, g.location.model
	like, start := model.Len(), len(out.arena)
	if t.Kind == types.String || endsAtZero(t) {
		like = g.codeUnits(model, t)
	}
	count := g.length(t, i, like, int64(t.UnitBits()))
	shape := t.Shape
	t = shape
	if !g.spend(count / 4) {
		return
	}
	c := g.choice(ChooseText, i, t, 0)
	c.Max = types.Signed(int64(count))
	if g.Text == nil {
		g.units(t, i, count)
	} else {
		shape = g.patterned(t, c, count)
	}
	out.setArena(i, shape, start)
	if t.Kind == types.Bitstring {
		for bit := count; bit%8 != 0; bit++ {
			out.arena[start+bit/8] &^= bitword.Mask(bit, t.Order)
		}
		out.set(i, t, uint64(start)<<32|uint64(count))
	}
	if len(out.arena) > 4*g.limits.Size {
		g.failSize()
	}
}

// patterned appends a text of count units to the arena, from the pattern that g.Text gives. It returns the text's shape.
func (g *Generator) patterned(t *types.Type, c Choice, count int) *types.Type {
	out := g.out
	pattern, whole := g.Text(c)
	switch {
	case whole && t.Kind != types.Bitstring:
		out.arena = append(out.arena, pattern...)
	case t.Kind != types.String && t.Kind != types.CString || !utf8.Valid(pattern):
		out.arena = appendRepeated(out.arena, pattern, (count*t.UnitBits()+7)/8)
	default:
		out.arena = g.appendCharacters(out.arena, pattern, count, t)
	}
	return textShape(t, pattern)
}

// appendRepeated appends size bytes that end with a pattern, or zeros if that is empty.
func appendRepeated(dst, pattern []byte, size int) []byte {
	if len(pattern) == 0 {
		return append(dst, make([]byte, size)...)
	}
	dst = append(dst, pattern[len(pattern)-size%len(pattern):]...)
	for range size / len(pattern) {
		dst = append(dst, pattern...)
	}
	return dst
}

// appendCharacters is appendRepeated for valid text of some code units. An x takes the place of a character that does not fit.
func (g *Generator) appendCharacters(dst, pattern []byte, count int, t *types.Type) []byte {
	if utf8.RuneCount(pattern) == len(pattern) {
		return appendRepeated(dst, pattern, count/g.texts.LetterUnits(t))
	}
	var reversed []rune
	for rest := pattern; count >= g.texts.LetterUnits(t); {
		r, size := utf8.DecodeLastRune(rest)
		rest = rest[:len(rest)-size]
		if len(rest) == 0 {
			rest = pattern
		}
		r, units := g.fitCharacter(r, count, t)
		reversed = append(reversed, r)
		count -= units
	}
	for _, r := range slices.Backward(reversed) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// fitCharacter returns r, or x if the encoding cannot hold r in the code units that are left.
func (g *Generator) fitCharacter(r rune, left int, t *types.Type) (_ rune, units int) {
	if t.Encoding == types.Charset {
		g.spend(8)
	}
	units = g.texts.RuneUnits(r, t)
	if !utf8.ValidRune(r) || units <= 0 || units > left {
		return 'x', g.texts.LetterUnits(t)
	}
	return r, units
}

// units asks for each byte or character of a text.
func (g *Generator) units(t *types.Type, i int32, count int) {
	out := g.out
	c := g.choice(ChooseUnit, i, t, 0)
	for left := count; left >= g.texts.LetterUnits(t); {
		var r rune
		units := 1
		switch t.Kind {
		case types.Bytes, types.Pad:
			out.arena = append(out.arena, byte(g.below(c, 256, 0)))
		case types.Bitstring:
			units = min(left, 8)
			b := byte(g.below(c, 1<<units, 0))
			if t.Order == bitio.MSBFirst {
				b <<= 8 - units
			}
			out.arena = append(out.arena, b)
		default:
			low, high := types.Int{}, types.Signed(utf8.MaxRune)
			if t.Kind == types.CString {
				low = types.Signed(1)
			}
			if t.Encoding == types.Latin1 {
				high = types.Signed(0xff)
			}
			r, units = g.fitCharacter(rune(g.ask(c, low, high, low).Int64()), left, t)
			out.arena = utf8.AppendRune(out.arena, r)
		}
		left -= units
	}
}
