package cases

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/types"
)

// dictionary is the words that a reader may look for, beside those that the schema names.
type dictionary struct {
	words   [][]byte
	numbers [9][]uint64 // by their bytes: each word of that size, in both byte orders
}

func newDictionary(words [][]byte) *dictionary {
	d := &dictionary{}
	seen := map[string]bool{}
	for _, word := range words {
		if seen[string(word)] {
			continue
		}
		seen[string(word)] = true
		d.words = append(d.words, word)
		if len(word) == 0 || len(word) >= len(d.numbers) {
			continue
		}
		var little, big uint64
		for i, b := range word {
			little |= uint64(b) << (8 * i)
			big = big<<8 | uint64(b)
		}
		d.numbers[len(word)] = append(d.numbers[len(word)], slices.Compact([]uint64{little, big})...)
	}
	return d
}

// bitsFor returns the words that are as many bytes as the numbers of a range.
func (d *dictionary) bitsFor(r intRange) []uint64 { return d.numbers[(r.width()+7)/8] }

// numbersFor returns the words as numbers of a range: those of its width, or of every width for a varint.
func (d *dictionary) numbersFor(r intRange, t *types.Type) (numbers []types.Int) {
	words := d.bitsFor(r)
	if t.Kind == types.Varint {
		words = slices.Concat(d.numbers[:]...)
	}
	for _, bits := range words {
		n := r.fromBits(bits)
		if r.canEncode(n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// wordPlace is where a word lies in a text.
type wordPlace int

const (
	asWhole wordPlace = iota
	asPrefix
	asSuffix
	asMiddle
)

// freeText returns a text with a word at a place.
func (p wordPlace) freeText(word []byte) []byte {
	var before, after []byte
	if p == asSuffix || p == asMiddle {
		before = plainText
	}
	if p == asPrefix || p == asMiddle {
		after = plainText
	}
	return slices.Concat(before, word, after)
}

// fixedText returns a text of some size with a word at a place, or nil if the word is longer. Zeros follow a whole word.
func (p wordPlace) fixedText(word []byte, size int) []byte {
	spare := size - len(word)
	if spare < 0 {
		return nil
	}
	var before int
	switch p {
	case asWhole:
		return slices.Concat(word, make([]byte, spare))
	case asSuffix:
		before = spare
	case asMiddle:
		before = spare / 2
	}
	return slices.Concat(bytes.Repeat(plainText, before), word, bytes.Repeat(plainText, spare-before))
}

// randomWord returns a text with one of the words, and whether that suits the field. With allowInvalid, any does.
func (d *dictionary) randomWord(rng *prng, c *choice, allowInvalid bool) (answer, bool) {
	word := pick(rng, d.words)
	place := pick(rng, []wordPlace{asWhole, asWhole, asWhole, asPrefix, asSuffix, asMiddle})
	text := place.freeText(word)
	prefix := c.Type.Length.Prefix
	switch {
	case isCounted(c.Type):
		text = place.fixedText(word, int(c.Max.Int64()))
		return answer{text: text}, text != nil && (allowInvalid || !isString(c.Type) || utf8.Valid(text))
	case allowInvalid:
	case isString(c.Type) && !utf8.Valid(text), c.Type.Kind == types.CString && bytes.Contains(text, []byte{0}):
		return answer{}, false
	case prefix != nil && !number(len(text)).Within(prefix.Shape.Min, prefix.Shape.Max):
		return answer{}, false
	}
	return answer{text: text, whole: true}, true
}
