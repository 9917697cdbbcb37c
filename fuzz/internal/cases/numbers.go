package cases

import (
	"math"

	"github.com/x448/float16"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

func number(n int) types.Int { return types.Signed(int64(n)) }

// plus adds, and stays at n where the sum is no Int.
func plus(n, step types.Int) types.Int {
	if sum, err := types.Add.OnInts(n, step); err == nil {
		return sum
	}
	return n
}

// around returns a number and its two neighbours.
func around(n types.Int) []types.Int { return []types.Int{n, plus(n, number(1)), plus(n, number(-1))} }

func power(k int) types.Int { return types.Unsigned(1 << k) }

func mask(width int) uint64 { return 1<<uint(width) - 1 }

// wordEdges are the exponents at which C's integer types change sign or wrap.
var wordEdges = []int{7, 8, 15, 16, 31, 32, 63}

// intRange is the numbers that a field allows. Its bits may encode more, from min up.
type intRange struct{ min, max types.Int }

// span is max less min.
func (r intRange) span() uint64 { return r.max.Uint64() - r.min.Uint64() }

// width is the bits that the range takes.
func (r intRange) width() int { return bitio.RangeWidth(r.span()) }

// maxEncodable is the greatest number that the bits encode, which may be past max.
func (r intRange) maxEncodable() types.Int { return plus(r.min, types.Unsigned(mask(r.width()))) }

func (r intRange) canEncode(n types.Int) bool { return n.Within(r.min, r.maxEncodable()) }

// wrap returns the allowed number that some bits select.
func (r intRange) wrap(bits uint64) types.Int {
	span := r.span()
	if span < math.MaxUint64 {
		bits %= span + 1
	}
	return plus(r.min, types.Unsigned(bits))
}

// all returns every number that the bits hold, if there are at most most.
func (r intRange) all(most uint64) (all []types.Int) {
	for n := uint64(0); n <= mask(r.width()) && mask(r.width()) < most; n++ {
		all = append(all, plus(r.min, types.Unsigned(n)))
	}
	return all
}

// powers returns each power of two that the bits hold, moved by each of the offsets.
func (r intRange) powers(offsets ...int) (powers []types.Int) {
	for k := range 64 {
		for _, offset := range offsets {
			n := plus(power(k), number(offset))
			if r.canEncode(n) {
				powers = append(powers, n)
			}
		}
	}
	return powers
}

// wordEdgesPlus returns each power of two of wordEdges that the bits hold, moved by each of the offsets.
func (r intRange) wordEdgesPlus(offsets ...types.Int) (edges []types.Int) {
	for _, k := range wordEdges {
		for _, offset := range offsets {
			n := plus(power(k), offset)
			if r.canEncode(n) {
				edges = append(edges, n)
			}
		}
	}
	return edges
}

func floatBits(v float64, width int) types.Int {
	switch width {
	case 16:
		return types.Unsigned(uint64(float16.Fromfloat32(float32(v)).Bits()))
	case 32:
		return types.Unsigned(uint64(math.Float32bits(float32(v))))
	}
	return types.Unsigned(math.Float64bits(v))
}

// specialFloats returns the bits of NaN, the infinities and the largest numbers, and then of the less troublesome ones.
func specialFloats(width int) (first, rest []types.Int) {
	sign := uint64(1) << (width - 1)
	infinity := floatBits(math.Inf(1), width).Uint64()
	quietBit := (infinity >> 1) &^ infinity // the highest of the fraction
	nan := infinity | quietBit
	largest := infinity - 1
	for _, bits := range [...]uint64{nan, infinity, sign | infinity, largest, sign | largest} {
		first = append(first, types.Unsigned(bits))
	}
	rest = []types.Int{types.Unsigned(sign), types.Unsigned(1), types.Unsigned(infinity + 1), types.Unsigned(mask(width))}
	for _, v := range [...]float64{0.5, 1, 256, 65536, 1 << 31, 1 << 32, 1 << 63} {
		rest = append(rest, floatBits(v, width), floatBits(-v, width))
	}
	return append(first, types.Int{}, floatBits(-1, width)), rest
}

// fromBits reads the bits of a word as a number, in two's complement if the range has negative ones.
func (r intRange) fromBits(bits uint64) types.Int {
	if !r.min.Negative() {
		return types.Unsigned(bits)
	}
	spare := 64 - (r.width()+7)/8*8
	return types.Signed(int64(bits<<spare) >> spare)
}
