package cases

import (
	"math"

	"github.com/x448/float16"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

func mix(hash, word uint64) uint64 {
	z := hash + (word+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// dice is SplitMix64. The standard library does not promise the same numbers from one release to the next.
type dice uint64

func (d *dice) next() uint64 {
	*d += 0x9e3779b97f4a7c15
	return mix(uint64(*d), 0)
}

func (d *dice) below(n int) int { return int((d.next() >> 32) * uint64(n) >> 32) }

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

func pick[T any](d *dice, from []T) T { return from[d.below(len(from))] }

func number(n int) types.Int { return types.Signed(int64(n)) }

// plus adds, and stays at n where the sum is no Int.
func plus(n, step types.Int) types.Int {
	if sum, err := types.Add.OnInts(n, step); err == nil {
		return sum
	}
	return n
}

func around(n types.Int) []types.Int { return []types.Int{n, plus(n, number(1)), plus(n, number(-1))} }

func power(k int) types.Int { return types.Unsigned(1 << k) }

func mask(width int) uint64 { return 1<<uint(width) - 1 }

// wordEdges are the exponents at which C's integer types change sign or wrap.
var wordEdges = []int{7, 8, 15, 16, 31, 32, 63}

// scope is the numbers that a field allows, and the bits that it has for them.
type scope struct{ min, max types.Int }

func (s scope) span() uint64 { return s.max.Uint64() - s.min.Uint64() }

func (s scope) width() int { return bitio.RangeWidth(s.span()) }

// top is the greatest number that the bits hold.
func (s scope) top() types.Int { return plus(s.min, types.Unsigned(mask(s.width()))) }

func (s scope) holds(n types.Int) bool { return n.Within(s.min, s.top()) }

// wrap returns the allowed number that some bits select.
func (s scope) wrap(bits uint64) types.Int {
	span := s.span()
	if span < math.MaxUint64 {
		bits %= span + 1
	}
	return plus(s.min, types.Unsigned(bits))
}

// all returns every number that the bits hold, if there are at most most.
func (s scope) all(most uint64) (all []types.Int) {
	for n := uint64(0); n <= mask(s.width()) && mask(s.width()) < most; n++ {
		all = append(all, plus(s.min, types.Unsigned(n)))
	}
	return all
}

// powers returns each power of two that the bits hold, moved by each of the offsets.
func (s scope) powers(offsets ...int) (powers []types.Int) {
	for k := range 64 {
		for _, offset := range offsets {
			n := plus(power(k), number(offset))
			if s.holds(n) {
				powers = append(powers, n)
			}
		}
	}
	return powers
}

// edges is powers for the exponents of wordEdges.
func (s scope) edges(offsets ...types.Int) (edges []types.Int) {
	for _, k := range wordEdges {
		for _, offset := range offsets {
			n := plus(power(k), offset)
			if s.holds(n) {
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

// oddFloats returns the bits of NaN, the infinities and the largest numbers, and then of the less troublesome ones.
func oddFloats(width int) (first, rest []types.Int) {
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

// The texts that readers stumble on. Each ends its field, so a sequence that is cut short runs off the end.
var (
	plainText  = []byte("a")
	worstTexts = texts("\xff", "a\xf0", "\x00", "%s%n", "\U0001F600")
	oddTexts   = texts(
		"a\xc3", "a\xe2\x82", "\x80", "\xc0\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "é", "\u20ac", "\ufeff", "a\x00",
		"../", "/", `\`, `"`, "'", "<", "{0", "%", " ", "\n", "\x1b", "9", "-", ".", ",", ":", "=",
	)
	loneSurrogates = texts("\xd8\xd8", "\xdc\xdc") // in either byte order
)

func texts(list ...string) (all [][]byte) {
	for _, text := range list {
		all = append(all, []byte(text))
	}
	return all
}
