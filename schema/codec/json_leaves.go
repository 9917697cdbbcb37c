package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/pktool/pktool/schema/types"
)

// Most of a value's JSON is the keys and numbers of leaves. Each field has its key prepared as a block
// of fixed size, which copies without a call, and a quick way to write or read its usual values.

type leafForm uint8

const (
	notLeaf leafForm = iota
	unsignedLeaf
	signedLeaf
	namedLeaf   // a bool, or an enum with few members
	binaryLeaf  // a multiple of a power of two
	decimalLeaf // any other f64
	singleLeaf  // an f32
)

// block is a short text whose last byte is its length.
type block [32]byte

func newBlock(text string) (b block, fits bool) {
	b[len(b)-1] = byte(copy(b[:len(b)-1], text))
	return b, len(text) < len(b)
}

// leaf is how a field is written when its node has the usual shape.
type leaf struct {
	key       block
	meta      uint64 // of such a node
	form      leafForm
	places    uint8   // binary or decimal
	unit      float64 // 2 or 10 to the power of places
	names     []block // by value
	fractions []fraction
}

func leafOf(f *types.Field) (l leaf) {
	var fits bool
	if l.key, fits = newBlock(jsonKey(f)); !fits || f.Role != types.Visible || f.Type == nil || f.Type.Shape == nil {
		return leaf{meta: math.MaxUint64}
	}
	t := f.Type.Shape
	switch l.meta = metaOf(f, t); t.Kind {
	case types.Bool:
		l.form, l.names = namedLeaf, boolNames
	case types.Enum:
		l.form, l.names = namedLeaf, memberNames(t)
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		if l.form = unsignedLeaf; t.Min.Negative() {
			l.form = signedLeaf
		}
	case types.Scaled:
		l.scale(t)
	case types.Float, types.Quantized:
		if l.form, l.places, l.unit = decimalLeaf, 4, 1e4; floatWidth(t) == 32 {
			l.form = singleLeaf
		} else if t.Width == 16 {
			l.form = notLeaf
		}
	}
	if l.form == notLeaf {
		l.meta = math.MaxUint64
	}
	return l
}

var boolNames = func() []block {
	no, _ := newBlock("false")
	yes, _ := newBlock("true")
	return []block{no, yes}
}()

// memberNames returns the quoted names of an enum's first values. Those that do not fit are empty.
func memberNames(t *types.Type) (names []block) {
	const most = 64
	for _, m := range t.Members {
		if name, fits := newBlock(`"` + m.Name + `"`); fits && m.Value.Within(types.Int{}, types.Signed(most-1)) {
			names = append(append(names, make([]block, int(m.Value.Int64())-len(names))...), name)
		}
	}
	return names
}

const mostBinaryPlaces = 10

// scale finds the fewest binary or decimal places that show a scaled type's step and offset.
func (l *leaf) scale(t *types.Type) {
	whole := func(unit float64) bool {
		return math.Round(t.Step*unit)/unit == t.Step && math.Round(t.Offset*unit)/unit == t.Offset
	}
	for l.places = range mostBinaryPlaces + 1 {
		if l.unit = float64(int(1) << l.places); whole(l.unit) {
			l.form, l.fractions = binaryLeaf, binaryFractions[l.places]()
			return
		}
	}
	for l.form, l.places, l.unit = decimalLeaf, 1, 10; l.places < 8 && !whole(l.unit); l.places++ {
		l.unit *= 10
	}
}

// fraction is a point and some digits, with their length in the last byte.
type fraction [16]byte

// binaryFractions holds, for each number of binary places, the exact decimal text of every fraction.
var binaryFractions = func() (tables [mostBinaryPlaces + 1]func() []fraction) {
	for places := range tables {
		tables[places] = sync.OnceValue(func() []fraction {
			table := make([]fraction, 1<<places)
			for n := 1; n < len(table); n++ {
				text := append(table[n][:0], '.')
				for rest := n; rest != 0; rest = rest * 10 & (len(table) - 1) {
					text = append(text, '0'+byte(rest*10>>places))
				}
				table[n][len(fraction{})-1] = byte(len(text))
			}
			return table
		})
	}
	return tables
}()

// quads holds the four digits of each number below 10,000, the first in the low byte.
var quads = func() (table [10000]uint32) {
	for n := range uint32(len(table)) {
		table[n] = 0x30303030 | n/1000 | n/100%10<<8 | n/10%10<<16 | n%10<<24
	}
	return table
}()

const zeroDigits = 0x3030303030303030

// eightDigits returns the digits of a number below 10^8, with leading zeros, the first in the low byte.
func eightDigits(n uint32) uint64 { return uint64(quads[n/1e4%1e4]) | uint64(quads[n%1e4])<<32 }

// leafRoom holds a key and any number that a leaf writes, with room for blocks to overrun.
type leafRoom = [128]byte

// putDigits writes a number below 10^8 at a place below 64, and returns the next place.
func putDigits(room *leafRoom, at int, n uint32) int {
	digits := eightDigits(n)
	zeros := bits.TrailingZeros64(digits^zeroDigits|1<<56) &^ 7
	binary.LittleEndian.PutUint64(room[at&63:], digits>>(zeros&63))
	return at + 8 - zeros/8
}

// putSign writes a minus sign if the top bit of a word is set, and returns the next place.
func putSign(room *leafRoom, at int, word uint64) int {
	room[at&63] = '-'
	return at + int(word>>63)
}

// appendLeaves writes the nodes from at for as long as they are leaves of the usual kind. It returns the first that is not.
func appendLeaves(dst []byte, leaves []leaf, nodes []node, at int) ([]byte, int) {
	size := len(dst)
	for ; at < len(nodes); at++ {
		n := &nodes[at]
		l := &leaves[n.fieldID()]
		if n.meta != l.meta {
			break
		}
		if cap(dst)-size < len(leafRoom{}) {
			dst = slices.Grow(dst[:size], 2*len(leafRoom{}))
		}
		room, value := (*leafRoom)(dst[size:size+len(leafRoom{})]), n.bits
		*(*block)(room[:]) = l.key
		end := int(l.key[len(block{})-1])
		switch l.form {
		case signedLeaf:
			end = putSign(room, end, value)
			value = (value ^ uint64(int64(value)>>63)) + value>>63
			fallthrough
		case unsignedLeaf:
			if value >= 1e8 {
				return dst[:size], at
			}
			end = putDigits(room, end, uint32(value))
		case namedLeaf:
			if value >= uint64(len(l.names)) || l.names[value][0] == 0 {
				return dst[:size], at
			}
			*(*block)(room[end&63:]) = l.names[value]
			end += int(l.names[value][len(block{})-1])
		case binaryLeaf:
			// Up to 15 digits, the exact decimal is also the shortest.
			magnitude := math.Float64frombits(value&^(1<<63)) * l.unit
			steps := int64(magnitude)
			whole := uint64(steps) >> (l.places & 63)
			if float64(steps) != magnitude || whole >= 1e5 {
				return dst[:size], at
			}
			end = putDigits(room, putSign(room, end, value), uint32(whole))
			rest := &l.fractions[int(steps)&(len(l.fractions)-1)]
			*(*fraction)(room[end&63:]) = *rest
			end += int(rest[len(fraction{})-1])
		default:
			if end = l.putFloat(room, end, value); end == 0 {
				return dst[:size], at
			}
		}
		size += end
	}
	return dst[:size], at
}

// putFloat writes a float, and returns the next place, or 0 if it needs the general way.
func (l *leaf) putFloat(room *leafRoom, at int, value uint64) int {
	v, width, most := math.Float64frombits(value), 64, 1e15
	if l.form == singleLeaf {
		v, width = float64(math.Float32frombits(uint32(value))), 32
	}
	size := math.Abs(v)
	if !(size < 1e7) || size < 1e-4 && size != 0 {
		return 0
	}
	// A short decimal that reads back to the float is its shortest form, since no other one that short does.
	steps := uint64(int64(size*l.unit + 0.5))
	short := float64(int64(steps)) / l.unit
	unit := uint64(int64(l.unit))
	whole, rest := steps/unit, eightDigits(uint32(steps%unit))>>(64-8*l.places)
	places := 8 - bits.LeadingZeros64(rest^zeroDigits>>(64-8*l.places))/8
	if width == 32 {
		short, most = float64(float32(short)), 1e6*powersOfTen[int(l.places)-places]
	}
	if short != size || float64(int64(steps)) >= most {
		return at + len(appendFloat(room[at:at], value, width))
	}
	at = putDigits(room, putSign(room, at, math.Float64bits(v)), uint32(whole))
	room[at&63] = '.'
	binary.LittleEndian.PutUint64(room[(at+1)&63:], rest)
	return at + min(places, 1) + places
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// startsWith reports whether text, which is at least a block long, starts with the block's text from a place of 0 or 1.
func (b *block) startsWith(text []byte, from int) bool {
	size := int(b[len(b)-1]) - from
	for at := 0; at < size; at += 8 {
		differ := binary.LittleEndian.Uint64(text[at:]) ^ binary.LittleEndian.Uint64(b[min(from+at, len(b)-8):])>>(8*max(from+at+8-len(b), 0))
		if differ<<(8*max(at+8-size, 0)) != 0 {
			return false
		}
	}
	return size > 0
}

// scan reads a usual value from the start of text, which is at least a block long. It returns its size, or 0.
func (l *leaf) scan(text []byte) (value uint64, size int) {
	if l.form == namedLeaf {
		for i := range l.names {
			if name := &l.names[i]; name[1] == text[1] && name.startsWith(text, 0) {
				return uint64(i), int(name[len(name)-1])
			}
		}
		return 0, 0
	}
	number := (*block)(text)
	negative := types.Truth(number[0] == '-').Uint64()
	first := int(negative)
	for size = first; size < 16 && number[size]-'0' <= 9; size++ {
		value = value*10 + uint64(number[size]-'0')
	}
	if size == first || number[first] == '0' && size > first+1 {
		return 0, 0
	}
	point := size
	if number[size&31] == '.' && l.form >= binaryLeaf {
		for size++; size < 16 && number[size]-'0' <= 9; size++ {
			value = value*10 + uint64(number[size]-'0')
		}
	}
	if next := number[size&31]; next != ',' && next != '}' && next != ']' || size == point+1 {
		return 0, 0
	}
	// Both sides of the division are exact, so it rounds as parsing would.
	switch places := max(size-point-1, 0); {
	case l.form == unsignedLeaf && negative == 0, l.form == signedLeaf:
		return (value ^ -negative) + negative, size
	case l.form == singleLeaf && value < 1<<24 && places <= 10:
		return uint64(math.Float32bits(float32(value)/float32(powersOfTen[places]))) | negative<<31, size
	case (l.form == binaryLeaf || l.form == decimalLeaf) && value < 1<<53:
		return math.Float64bits(float64(int64(value))/powersOfTen[places]) | negative<<63, size
	}
	return 0, 0
}
