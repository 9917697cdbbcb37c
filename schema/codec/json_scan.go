package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/types"
)

// window is the text at which a key and a usual value are looked for.
type window = [80]byte

// pattern matches up to 24 bytes, a word at a time.
type pattern struct {
	words, masks [3]uint64
	size         int // 0 for a text that is too long, which matches nothing
}

func patternOf(text string) (p pattern) {
	if len(text) > 8*len(p.words) {
		return pattern{words: [3]uint64{1}}
	}
	for i := range len(text) {
		p.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		p.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	p.size = len(text)
	return p
}

func (p *pattern) matches(text *window) bool {
	word := binary.LittleEndian.Uint64
	return (word(text[:])&p.masks[0]^p.words[0])|(word(text[8:])&p.masks[1]^p.words[1])|(word(text[16:])&p.masks[2]^p.words[2]) == 0
}

// leaves reads compact keys with usual values for as long as they come in the order of their
// fields, from next on. It stops before a comma, and reports whether it read any.
func (p *Parser) leaves(t *types.Type, next *int, given []bool) bool {
	text, nodes, read, end := p.s.Rest(), p.out.nodes, 0, 0
	most := min(cap(nodes), p.limits.Values)
	for at := *next; at < min(len(t.Fields), *next+8) && len(text)-read >= len(window{}) && len(nodes) < most; at++ {
		f, here := t.Fields[at], (*window)(text[read:])
		l := &p.codec.leaves[f.ID]
		if !l.pattern.matches(here) {
			continue
		}
		if l.form <= compoundLeaf || given[f.Slot] || f.Let || f.Shared {
			break
		}
		value, after := l.scan(here, l.pattern.size)
		if after == 0 {
			break
		}
		nodes, given[f.Slot], *next = append(nodes, node{bits: value, meta: l.meta}), true, at+1
		if end, read = read+after, read+after+1; here[after&63] != ',' {
			break
		}
	}
	p.out.nodes = nodes
	p.s.Advance(end)
	return end > 0
}

// digitsAt returns the number that up to eight digits make, and how many there are.
func digitsAt(text *window, at int) (value uint64, count int) {
	word := binary.LittleEndian.Uint64(text[at&63:]) ^ zeroDigits
	count = bits.TrailingZeros64((word|(word+0x7676767676767676))&0x8080808080808080) >> 3
	word = word << uint(64-8*count) * 2561 >> 8 & 0x00ff00ff00ff00ff
	return (word * 6553601 >> 16 & 0x0000ffff0000ffff) * 42949672960001 >> 32, count
}

// scan reads a usual value from a place below 32. It returns the place after it, or 0.
func (l *leaf) scan(text *window, at int) (value uint64, after int) {
	if l.form == namedLeaf {
		for i := range l.names {
			name := &l.names[i]
			if size := int(name[len(name)-1]); name[1] == text[(at+1)&63] && size > 0 && string(name[:size]) == string(text[at:at+size]) {
				return uint64(i), at + size
			}
		}
		return 0, 0
	}
	var negative uint64
	if text[at&63] == '-' {
		negative = 1
	}
	at += int(negative)
	value, count := digitsAt(text, at)
	if count == 0 || count > 1 && text[at&63] == '0' {
		return 0, 0
	}
	places := 0
	if at += count; l.form >= binaryLeaf && text[at&63] == '.' {
		var fraction uint64
		if fraction, places = digitsAt(text, at+1); places == 0 {
			return 0, 0
		}
		value, at = value*uint64(int64(powersOfTen[places&15]))+fraction, at+1+places
	}
	if next := text[at&63]; next != ',' && next != '}' {
		return 0, 0
	}
	// Both sides of the division are exact, so it rounds as parsing would.
	switch {
	case l.form == integerLeaf && negative<<63&^l.sign == 0:
		return (value ^ -negative) + negative, at
	case l.form == singleLeaf && value < 1<<24:
		return uint64(math.Float32bits(float32(int32(value))/float32(powersOfTen[places&15]))) | negative<<31, at
	case (l.form == binaryLeaf || l.form == decimalLeaf) && value < 1<<53:
		return math.Float64bits(float64(int64(value))/powersOfTen[places&15]) | negative<<63, at
	}
	return 0, 0
}
