package cases

import (
	"bytes"
	"encoding/binary"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// randomness is the part of a spec that answers at random. The zero value answers nothing.
// An answer depends only on the seed and the place, so the rest of a spec may change around it.
type randomness struct {
	seed         uint64
	odds         int    // of 16 choices, how many get a random answer
	allowInvalid bool   // an answer may be one that the schema forbids
	input        []byte // if it is not nil, answers are read from here until it runs out
}

// overridesPin reports whether a choice gets a random answer in spite of its pin.
// Among few pins, which lead to one field, only a list's length does. Among many, as a model has, any choice may.
func (random *randomness) overridesPin(c *choice, pins int) bool {
	if random.odds == 0 {
		return false
	}
	rng := prng(mix(random.seed, ^c.Place))
	if pins > fewPins {
		return rng.intn(4*pins) < random.odds
	}
	return c.Kind == codec.ChooseLength && rng.intn(16) < random.odds
}

// answerRandomly answers a choice at random, and reports whether it has. It always does for one whose pin was overridden.
func (ch *chooser) answerRandomly(c *choice, overridden bool) bool {
	random := &ch.spec.random
	if random.odds == 0 && len(random.input) == 0 {
		return false
	}
	if !overridden && ch.grows(c) && (c.Depth > ch.pinDepth+randomDepth || c.Node > randomNodes) && random.input == nil {
		return false
	}
	if random.input != nil {
		random.answerFromInput(c)
		return true
	}
	rng := prng(mix(random.seed, c.Place))
	hint := ch.hintOf(c)
	switch {
	case rng.intn(16) >= random.odds && !overridden:
		return false
	case c.Kind == codec.ChooseText:
		c.answer = randomText(&rng, c, hint, random.allowInvalid)
	case c.Kind == codec.ChooseLength:
		c.number = randomLength(&rng, c, hint, random.allowInvalid)
		if overridden && c.number == (types.Int{}) && !rng.oneIn(8) {
			c.number = number(1)
		}
	case c.Kind == codec.ChooseFloat:
		c.number = randomFloat(&rng, c.Type.Width, hint, random.allowInvalid)
	case c.Kind == codec.ChooseNumber:
		c.number = randomNumber(&rng, c.bounds(), hint, ch.lastRandom, random.allowInvalid)
		ch.lastRandom = c.number
	default:
		c.number = c.bounds().wrap(rng.next())
	}
	return true
}

// randomNumber favours the hinted numbers, the limits, powers of two, and numbers near the last one.
func randomNumber(rng *prng, r intRange, hint *hint, last types.Int, allowInvalid bool) (n types.Int) {
	var words []uint64
	if hint.dictionary != nil {
		words = hint.dictionary.bitsFor(r)
	}
	roll := rng.intn(16)
	switch {
	case r.span() == 1:
		return r.wrap(rng.next())
	case len(hint.numbers) > 0 && rng.oneIn(2):
		n = plus(pick(rng, hint.numbers), smallStep(rng))
	case len(words) > 0 && rng.oneIn(5):
		n = r.fromBits(pick(rng, words))
	case roll < 2:
		n = r.min
	case roll < 5:
		n = r.max
	case roll < 7:
		n = number(rng.intn(20) - 2)
	case roll < 9:
		n = plus(power(rng.intn(max(r.width(), 1))), number(rng.intn(3)-1))
	case roll < 11:
		n = plus(last, smallStep(rng))
	case roll == 11 && allowInvalid:
		n = plus(r.min, types.Unsigned(rng.next()&mask(r.width())))
	default:
		n = r.wrap(rng.next())
	}
	if allowInvalid && r.canEncode(n) {
		return n
	}
	return n.Clamp(r.min, r.max)
}

// smallStep returns a number from -1 to 2, and most often 0.
func smallStep(rng *prng) types.Int { return number(rng.intn(5)/2 - rng.intn(2)) }

// randomLength is mostly short, since the time that a case takes grows with it.
func randomLength(rng *prng, c *choice, hint *hint, allowInvalid bool) types.Int {
	n := number(rng.intn(4))
	long := 64
	if c.Type.Kind != types.List && c.Type.Class() != types.IntClass {
		n = number(rng.intn(10))
		long = 512
	}
	roll := rng.intn(1024)
	switch {
	case roll == 0:
		n = plus(power(rng.intn(13)), number(rng.intn(3)-1))
	case roll < 48 && c.Max.Within(c.Min, number(long)):
		n = c.Max
		if allowInvalid && rng.oneIn(2) {
			return plus(n, number(1))
		}
	case roll < 64:
		n = number(rng.intn(long))
	case roll < 160:
		n = number(rng.intn(long / 4))
	case roll < 288 && len(hint.numbers) > 0:
		n = pick(rng, hint.numbers).Clamp(types.Int{}, number(long))
	}
	return n.Clamp(c.Min, c.Max)
}

// randomFloat returns the bits of a float.
func randomFloat(rng *prng, width int, hint *hint, allowInvalid bool) types.Int {
	switch {
	case len(hint.floats) > 0 && rng.oneIn(2):
		return floatBits(pick(rng, hint.floats), width)
	case allowInvalid && rng.oneIn(4):
		first, rest := specialFloats(width)
		return pick(rng, append(first, rest...))
	case rng.oneIn(4):
		return types.Unsigned(rng.next() & mask(width))
	}
	return floatBits(float64(rng.intn(1<<16)-1<<15)/64, width)
}

func randomText(rng *prng, c *choice, hint *hint, allowInvalid bool) answer {
	if hint.dictionary != nil && len(hint.dictionary.words) > 0 && rng.oneIn(2) {
		a, suits := hint.dictionary.randomWord(rng, c, allowInvalid)
		if suits {
			return a
		}
	}
	from := letters
	switch {
	case len(hint.words) > 0 && rng.oneIn(2):
		return answer{text: pick(rng, hint.words), whole: true}
	case allowInvalid && rng.oneIn(4):
		group := pick(rng, [][][]byte{worstTexts, oddTexts, loneSurrogates})
		return answer{text: pick(rng, group)}
	case !isString(c.Type) || allowInvalid && rng.oneIn(8):
		from = noise
	case rng.oneIn(4):
		return answer{text: pick(rng, validTexts)}
	}
	text := from[:1+rng.intn(len(from))]
	if isString(c.Type) && rng.oneIn(8) {
		text = endingIn(punctuation[rng.intn(len(punctuation))])
	}
	return answer{text: text}
}

// answerFromInput answers a choice from the input bytes, so that a small change to those is a small change to the value.
func (random *randomness) answerFromInput(c *choice) {
	take := func(size int) []byte {
		accepted := random.input[:min(size, len(random.input))]
		random.input = random.input[len(accepted):]
		return accepted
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
		copy(word[:], take((c.bounds().width()+7)/8))
		c.number = c.bounds().wrap(binary.LittleEndian.Uint64(word[:]))
		return
	}
	copy(word[:], take(1))
	c.number = intRange{types.Int{}.Clamp(c.Min, c.Max), c.Max}.wrap(uint64(word[0]))
}
