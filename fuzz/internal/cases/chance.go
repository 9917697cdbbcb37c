package cases

import (
	"bytes"
	"encoding/binary"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// chance answers choices at random. An answer depends on the seed and the place, so the rest of a recipe may change around it.
type chance struct {
	seed  uint64
	odds  int    // in 16, that a choice is left to chance
	rough bool   // an answer may be one that the schema forbids
	tape  []byte // if it is not nil, answers are read from here until it runs out
}

// overrules reports whether a pinned choice is left to chance: the length of a list on the way to a field, or any choice of a seed.
func (ch *chance) overrules(c *choice, pins int) bool {
	if ch.odds == 0 {
		return false
	}
	d := dice(mix(ch.seed, ^c.Place))
	if pins > fewPins {
		return d.below(4*pins) < ch.odds
	}
	return c.Kind == codec.ChooseLength && d.below(16) < ch.odds
}

// gamble answers a choice by chance, and reports whether it has. It always does for one whose pin was overruled.
func (k *cook) gamble(c *choice, overruled bool) bool {
	ch := &k.recipe.chance
	if ch.odds == 0 && len(ch.tape) == 0 {
		return false
	}
	if !overruled && k.grows(c) && (c.Depth > k.anchor+chanceDepth || c.Node > chanceNodes) && ch.tape == nil {
		return false
	}
	if ch.tape != nil {
		ch.read(c)
		return true
	}
	d := dice(mix(ch.seed, c.Place))
	hint := k.hintOf(c)
	switch {
	case d.below(16) >= ch.odds && !overruled:
		return false
	case c.Kind == codec.ChooseText:
		c.answer = randomText(&d, c, hint, ch.rough)
	case c.Kind == codec.ChooseLength:
		c.number = randomLength(&d, c, hint, ch.rough)
		if overruled && c.number == (types.Int{}) && !d.oneIn(8) {
			c.number = number(1)
		}
	case c.Kind == codec.ChooseFloat:
		c.number = randomFloat(&d, c.Type.Width, hint, ch.rough)
	case c.Kind == codec.ChooseNumber:
		c.number = randomNumber(&d, c.scope(), hint, k.last, ch.rough)
		k.last = c.number
	default:
		c.number = c.scope().wrap(d.next())
	}
	return true
}

func randomNumber(d *dice, s scope, hint *hint, last types.Int, rough bool) (n types.Int) {
	var words []uint64
	if hint.dictionary != nil {
		words = hint.dictionary.bitsFor(s)
	}
	roll := d.below(16)
	switch {
	case s.span() == 1:
		return s.wrap(d.next())
	case len(hint.numbers) > 0 && d.oneIn(2):
		n = plus(pick(d, hint.numbers), smallStep(d))
	case len(words) > 0 && d.oneIn(5):
		n = s.fromBits(pick(d, words))
	case roll < 2:
		n = s.min
	case roll < 5:
		n = s.max
	case roll < 7:
		n = number(d.below(20) - 2)
	case roll < 9:
		n = plus(power(d.below(max(s.width(), 1))), number(d.below(3)-1))
	case roll < 11:
		n = plus(last, smallStep(d))
	case roll == 11 && rough:
		n = plus(s.min, types.Unsigned(d.next()&mask(s.width())))
	default:
		n = s.wrap(d.next())
	}
	if rough && s.holds(n) {
		return n
	}
	return n.Clamp(s.min, s.max)
}

// smallStep returns a number from -1 to 2, and most often 0.
func smallStep(d *dice) types.Int { return number(d.below(5)/2 - d.below(2)) }

// randomLength is mostly short, since the time that a case takes grows with it.
func randomLength(d *dice, c *choice, hint *hint, rough bool) types.Int {
	n := number(d.below(4))
	long := 64
	if c.Type.Kind != types.List && c.Type.Class() != types.IntClass {
		n = number(d.below(10))
		long = 512
	}
	roll := d.below(1024)
	switch {
	case roll == 0:
		n = plus(power(d.below(13)), number(d.below(3)-1))
	case roll < 48 && c.Max.Within(c.Min, number(long)):
		n = c.Max
		if rough && d.oneIn(2) {
			return plus(n, number(1))
		}
	case roll < 64:
		n = number(d.below(long))
	case roll < 160:
		n = number(d.below(long / 4))
	case roll < 288 && len(hint.numbers) > 0:
		n = pick(d, hint.numbers).Clamp(types.Int{}, number(long))
	}
	return n.Clamp(c.Min, c.Max)
}

func randomFloat(d *dice, width int, hint *hint, rough bool) types.Int {
	switch {
	case len(hint.floats) > 0 && d.oneIn(2):
		return floatBits(pick(d, hint.floats), width)
	case rough && d.oneIn(4):
		first, rest := oddFloats(width)
		return pick(d, append(first, rest...))
	case d.oneIn(4):
		return types.Unsigned(d.next() & mask(width))
	}
	return floatBits(float64(d.below(1<<16)-1<<15)/64, width)
}

var (
	letters = []byte("the quick brown fox JUMPS over 0123456789 lazy dogs_and-cats.")
	noise   = func() (noise []byte) {
		for d := dice(0); len(noise) < 1024; {
			noise = binary.LittleEndian.AppendUint64(noise, d.next())
		}
		return noise
	}()
	validTexts = texts("é", "\u20ac", "\U0001F600", "añ\u20ac\U0001F600", `"\`, "\n")
)

func randomText(d *dice, c *choice, hint *hint, rough bool) answer {
	if hint.dictionary != nil && len(hint.dictionary.words) > 0 && d.oneIn(2) {
		a, suits := hint.dictionary.randomWord(d, c, rough)
		if suits {
			return a
		}
	}
	from := letters
	switch {
	case len(hint.words) > 0 && d.oneIn(2):
		return answer{text: pick(d, hint.words), whole: true}
	case rough && d.oneIn(4):
		group := pick(d, [][][]byte{worstTexts, oddTexts, loneSurrogates})
		return answer{text: pick(d, group)}
	case !isString(c.Type) || rough && d.oneIn(8):
		from = noise
	case d.oneIn(4):
		return answer{text: pick(d, validTexts)}
	}
	text := from[:1+d.below(len(from))]
	if isString(c.Type) && d.oneIn(8) {
		text = endingIn(marks[d.below(len(marks))])
	}
	return answer{text: text}
}

// read answers a choice from the tape, so that a small change to the tape is a small change to the value.
func (ch *chance) read(c *choice) {
	take := func(size int) []byte {
		taken := ch.tape[:min(size, len(ch.tape))]
		ch.tape = ch.tape[len(taken):]
		return taken
	}
	if c.Kind == codec.ChooseText {
		c.text = take(int(c.Max.Int64()))
		if isString(c.Type) {
			c.text = bytes.ToValidUTF8(c.text, plainText)
		}
		return
	}
	var word [8]byte
	if c.Kind != codec.ChooseLength {
		copy(word[:], take((c.scope().width()+7)/8))
		c.number = c.scope().wrap(binary.LittleEndian.Uint64(word[:]))
		return
	}
	copy(word[:], take(1))
	c.number = scope{types.Int{}.Clamp(c.Min, c.Max), c.Max}.wrap(uint64(word[0]))
}
