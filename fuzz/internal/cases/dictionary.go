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

// bitsFor returns the words that are as many bytes as the numbers of a scope.
func (d *dictionary) bitsFor(s scope) []uint64 { return d.numbers[(s.width()+7)/8] }

// numbersFor returns the words as numbers of a scope: those of its width, or of every width for a varint.
func (d *dictionary) numbersFor(s scope, t *types.Type) (numbers []types.Int) {
	words := d.bitsFor(s)
	if t.Kind == types.Varint {
		words = slices.Concat(d.numbers[:]...)
	}
	for _, bits := range words {
		n := s.fromBits(bits)
		if s.holds(n) {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// fromBits reads the bits of a word as a number, in two's complement if the scope has negative ones.
func (s scope) fromBits(bits uint64) types.Int {
	if !s.min.Negative() {
		return types.Unsigned(bits)
	}
	spare := 64 - (s.width()+7)/8*8
	return types.Signed(int64(bits<<spare) >> spare)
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

// isCounted reports whether the length of a text is given by a constant or by other fields, and so does not follow the text.
func isCounted(t *types.Type) bool {
	if t.Kind == types.CString || t.Length.Kind != types.Counted {
		return false
	}
	fields := t.Length.Count.Fields
	return len(fields) == 0 || !fields[0].Computed()
}

func isString(t *types.Type) bool { return t.Kind == types.String || t.Kind == types.CString }

// randomWord returns a text with one of the words, and whether that suits the field. Any does for a rough value.
func (d *dictionary) randomWord(rng *dice, c *choice, rough bool) (answer, bool) {
	word := pick(rng, d.words)
	place := pick(rng, []wordPlace{asWhole, asWhole, asWhole, asPrefix, asSuffix, asMiddle})
	text := place.freeText(word)
	prefix := c.Type.Length.Prefix
	switch {
	case isCounted(c.Type):
		text = place.fixedText(word, int(c.Max.Int64()))
		return answer{text: text}, text != nil && (rough || !isString(c.Type) || utf8.Valid(text))
	case rough:
	case isString(c.Type) && !utf8.Valid(text), c.Type.Kind == types.CString && bytes.Contains(text, []byte{0}):
		return answer{}, false
	case prefix != nil && !number(len(text)).Within(prefix.Shape.Min, prefix.Shape.Max):
		return answer{}, false
	}
	return answer{text: text, whole: true}, true
}
