package codec

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"

	"github.com/pktool/pktool/internal/bytecode"
	"github.com/pktool/pktool/schema/types"
)

// Most of a value's JSON is the keys and numbers of leaves. Each field has its key prepared as a block
// of fixed size, which copies without a call, and a quick way to write or read its usual values.

type leafForm uint8

const (
	notLeaf      leafForm = iota
	compoundLeaf          // not a leaf, but a struct, a union or a list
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
	opener    byte    // of a compound; its closer is two further on in ASCII
	slot      int     // in its struct, or -1 if a parser must not take it as a leaf
	places    uint8   // binary or decimal
	unit      float64 // 2 or 10 to the power of places
	names     []block // by value
	fractions []fraction
	pattern   pattern   // the key without its comma
	spellings []pattern // the names
}

// noLeaf matches no node and no key.
var noLeaf = &leaf{meta: math.MaxUint64, pattern: pattern{words: [3]uint64{1}}}

func leafOf(f *types.Field) *leaf {
	l, fits := &leaf{slot: f.Slot}, false
	if l.key, fits = newBlock(jsonKey(f)); !fits || f.Role != types.Visible || f.Type == nil || f.Type.Shape == nil {
		return noLeaf
	}
	t := f.Type.Shape
	l.pattern = patternOf(jsonKey(f)[1:])
	switch l.meta = bytecode.Meta(f, t); t.Kind {
	case types.Bool:
		l.form, l.names = namedLeaf, boolNames
	case types.Enum:
		l.form, l.names = namedLeaf, memberNames(t)
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		if l.form = unsignedLeaf; t.Min.Negative() {
			l.form = signedLeaf
		}
	case types.Struct, types.Union, types.List:
		l.form, l.opener = compoundLeaf, openerOf(t)
	case types.Scaled:
		l.scale(t)
	case types.Float, types.Quantized:
		if l.form, l.places, l.unit = decimalLeaf, 4, 1e4; t.FloatWidth() == 32 {
			l.form = singleLeaf
		} else if t.Width == 16 {
			l.form = notLeaf
		}
	}
	for _, name := range l.names {
		l.spellings = append(l.spellings, patternOf(string(name[:name[len(name)-1]])))
	}
	if l.form == notLeaf {
		l.meta = math.MaxUint64
	}
	if l.form <= compoundLeaf || f.Let || f.Shared {
		l.slot = -1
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

// smallNumbers holds the digits of each number below 10,000 without leading zeros, and their count in the top byte.
var smallNumbers = func() (table [len(quads)]uint64) {
	for n, digits := range quads {
		zeros := bits.TrailingZeros32(digits^0x30303030|1<<24) / 8
		table[n] = uint64(digits>>(8*zeros)) | uint64(4-zeros)<<56
	}
	return table
}()

// putSmall writes a number below 10,000 at a place below 64, and returns the next place.
func putSmall(room *leafRoom, at int, n uint64) int {
	binary.LittleEndian.PutUint64(room[at&63:], smallNumbers[n])
	return at + int(smallNumbers[n]>>56)
}

// putQuad writes the last four digits of a number.
func putQuad(room *leafRoom, at int, n uint64) int {
	binary.LittleEndian.PutUint32(room[at&63:], quads[n%1e4])
	return at + 4
}

// putSign writes a minus sign if the top bit of a word is set, and returns the next place.
func putSign(room *leafRoom, at int, word uint64) int {
	room[at&63] = '-'
	return at + int(word>>63)
}

// putLeaves writes the nodes from at, to out from size, for as long as they are leaves with usual values
// and there is room. It returns how far it got in each. It calls nothing, so that its loop stays in registers.
func putLeaves(out []byte, size int, leaves []*leaf, nodes []node, at int) (int, int) {
	for ; uint(at) < uint(len(nodes)) && size >= 0 && size+len(leafRoom{}) <= cap(out); at++ {
		meta, value := nodes[at].meta, nodes[at].bits
		l := leaves[meta>>fieldShift]
		if meta != l.meta {
			break
		}
		room := (*leafRoom)(out[size : size+len(leafRoom{}) : size+len(leafRoom{})])
		*(*block)(room[:]) = l.key
		end := int(l.key[len(block{})-1])
		switch l.form {
		case signedLeaf:
			end = putSign(room, end, value)
			value = (value ^ uint64(int64(value)>>63)) + value>>63
			fallthrough
		case unsignedLeaf:
			if value < 1e4 {
				size += putSmall(room, end, value)
			} else if value < 1e8 {
				size += putQuad(room, putSmall(room, end, value/1e4), value)
			} else {
				return size, at
			}
		case binaryLeaf:
			// Up to 15 digits, the exact decimal is also the shortest.
			magnitude := math.Float64frombits(value&^(1<<63)) * l.unit
			steps := int64(magnitude)
			whole := uint64(steps) >> (l.places & 63)
			if float64(steps) != magnitude || whole >= 1e4 {
				return size, at
			}
			end = putSmall(room, putSign(room, end, value), whole)
			rest := &l.fractions[int(steps)&(len(l.fractions)-1)]
			*(*fraction)(room[end&63:]) = *rest
			size += end + int(rest[len(fraction{})-1])
		case namedLeaf:
			if value >= uint64(len(l.names)) || l.names[value][0] == 0 {
				return size, at
			}
			name := l.names[value] // a copy cannot overlap the room, so storing it needs no call
			*(*block)(room[end&63:]) = name
			size += end + int(l.names[value][len(block{})-1])
		default:
			return size, at
		}
	}
	return size, at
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
	if at = putSign(room, at, math.Float64bits(v)); whole < 1e4 {
		at = putSmall(room, at, whole)
	} else {
		at = putQuad(room, putSmall(room, at, whole/1e4), whole)
	}
	room[at&63] = '.'
	binary.LittleEndian.PutUint64(room[(at+1)&63:], rest)
	return at + min(places, 1) + places
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
