package jsonform

import (
	"encoding/binary"
	"strconv"
	"sync"
)

// Block is a short text whose last byte is its size.
type Block [32]byte

// BlockOf returns the block of a text, which is empty if the text does not fit.
func BlockOf(text string) (b Block) {
	if len(text) < len(b) {
		b[len(b)-1] = byte(copy(b[:], text))
	}
	return b
}

// Size returns the bytes of the text.
func (b *Block) Size() int { return int(b[len(b)-1]) }

// Prefix matches the first 24 bytes of a text, a word at a time.
type Prefix struct {
	words, masks [3]uint64
	Size         int // of the whole text
}

// PrefixSize is the bytes that a Prefix compares.
const PrefixSize = 24

// PrefixOf returns the prefix of a text.
func PrefixOf(text string) Prefix {
	p := Prefix{Size: len(text)}
	for i := range min(len(text), PrefixSize) {
		p.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		p.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return p
}

// Matches reports whether a text begins with the prefix.
func (p *Prefix) Matches(text *[PrefixSize]byte) bool {
	return binary.LittleEndian.Uint64(text[:])&p.masks[0] == p.words[0] &&
		binary.LittleEndian.Uint64(text[8:])&p.masks[1] == p.words[1] &&
		binary.LittleEndian.Uint64(text[16:])&p.masks[2] == p.words[2]
}

// Fraction is a point and some digits, with their size in the last byte.
type Fraction [16]byte

// Size returns the bytes of the text.
func (f *Fraction) Size() int { return int(f[len(f)-1]) }

// fractionTable holds the text of every fraction with one denominator. It is made when a schema first needs it.
type fractionTable struct {
	perUnit   float64
	fractions func() []Fraction
}

var fractionTables = func() (tables []fractionTable) {
	for _, perUnit := range []float64{1, 2, 4, 8, 10, 16, 32, 64, 100, 128, 256, 512, 1000, 1024} {
		tables = append(tables, fractionTable{perUnit, sync.OnceValue(func() []Fraction { return fractionsOf(perUnit) })})
	}
	return tables
}()

func fractionsOf(perUnit float64) []Fraction {
	table := make([]Fraction, int(perUnit))
	var text []byte
	for steps := range table {
		text = strconv.AppendFloat(text[:0], float64(steps)/perUnit, 'f', -1, 64)
		table[steps][len(Fraction{})-1] = byte(copy(table[steps][:], text[len("0"):]))
	}
	return table
}
