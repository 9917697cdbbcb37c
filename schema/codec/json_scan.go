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
	size         int // 0 for a text that is empty or too long, which matches nothing
}

func patternOf(text string) (p pattern) {
	if text == "" || len(text) > 8*len(p.words) {
		return pattern{words: [3]uint64{1}}
	}
	for i := range len(text) {
		p.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		p.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	p.size = len(text)
	return p
}

func (p *pattern) matches(text *[24]byte) bool {
	return (binary.LittleEndian.Uint64(text[:])&p.masks[0]^p.words[0])|
		(binary.LittleEndian.Uint64(text[8:])&p.masks[1]^p.words[1])|
		(binary.LittleEndian.Uint64(text[16:])&p.masks[2]^p.words[2]) == 0
}

// leaves reads compact keys with usual values for as long as they come in the order of their
// fields, from next on. It stops before a comma, and reports whether it read any.
func (p *Parser) leaves(t *types.Type, next *int, given []bool) bool {
	members, nodes := p.codec.members[t.ID][*next:], p.out.nodes
	room := nodes[len(nodes):max(min(cap(nodes), p.limits.Values), len(nodes))]
	count, passed, read := scanLeaves(p.s.Rest(), members, room, given)
	p.out.nodes, *next = nodes[:len(nodes)+count], *next+passed
	p.s.Advance(read)
	return count > 0
}

// scanLeaves returns the nodes that it made, the members that it passed, and the bytes that it read.
func scanLeaves(text []byte, members []*leaf, nodes []node, given []bool) (count, passed, read int) {
	const mostAbsent = 8 // members that are tried for one key
	from := 0
	for at, l := range members {
		if from+len(window{}) > len(text) || at > passed+mostAbsent {
			break
		}
		here := (*window)(text[from : from+len(window{}) : from+len(window{})])
		if !l.pattern.matches((*[24]byte)(here[:])) {
			continue
		}
		if uint(l.slot) >= uint(len(given)) || given[l.slot] || uint(count) >= uint(len(nodes)) {
			break
		}
		value, after := l.scan(here, l.pattern.size)
		if after == 0 {
			break
		}
		nodes[count], given[l.slot] = node{bits: value, meta: l.meta}, true
		count, passed, read = count+1, at+1, from+after
		if from = read + 1; here[after&63] != ',' {
			break
		}
	}
	return count, passed, read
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
		for i := range l.spellings {
			if name := &l.spellings[i]; name.matches((*[24]byte)(text[at&31:])) {
				return uint64(i), at + name.size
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
	case l.form == unsignedLeaf && negative == 0, l.form == signedLeaf:
		return (value ^ -negative) + negative, at
	case l.form == singleLeaf && value < 1<<24:
		return uint64(math.Float32bits(float32(int32(value))/float32(powersOfTen[places&15]))) | negative<<31, at
	case (l.form == binaryLeaf || l.form == decimalLeaf) && value < 1<<53:
		return math.Float64bits(float64(int64(value))/powersOfTen[places&15]) | negative<<63, at
	}
	return 0, 0
}
