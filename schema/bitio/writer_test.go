package bitio_test

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

func TestLiteralBytes(t *testing.T) {
	for want, write := range map[string]func(*bitio.Writer){
		"3412":                 func(w *bitio.Writer) { w.Bits(0x1234, 16) },
		"1234":                 func(w *bitio.Writer) { w.SetOrder(bitio.MSBFirst); w.Bits(0x1234, 16) },
		"b0":                   func(w *bitio.Writer) { w.SetOrder(bitio.MSBFirst); w.Bool(true); w.Bits(3, 3) },
		"ff07":                 func(w *bitio.Writer) { w.Signed(-1, 11) },
		"ac02":                 func(w *bitio.Writer) { w.Varint(300) },
		"590500":               func(w *bitio.Writer) { w.Bool(true); w.Varint(300) },
		"ffffffffffffffffff01": func(w *bitio.Writer) { w.Svarint(math.MinInt64) },
		"6502":                 func(w *bitio.Writer) { w.Gamma(0); w.Gamma(1); w.Gamma(2); w.Gamma(3) },
		"01aabb":               func(w *bitio.Writer) { w.Bool(true); w.Align(); w.PutBytes([]byte{0xaa, 0xbb}) },
		"557701":               func(w *bitio.Writer) { w.Bool(true); w.PutBytes([]byte{0xaa, 0xbb}) },
		"ff1f":                 func(w *bitio.Writer) { w.PutBits([]byte{0xff, 0xff}, 13) },
		"07":                   func(w *bitio.Writer) { w.Bits(0xffff, 16); w.Truncate(3, bitio.LSBFirst) },
	} {
		var w bitio.Writer
		w.PutBytes(slices.Repeat([]byte{0xff}, 32)) // nothing of an earlier message may show
		w.Reset()
		write(&w)
		require.NoError(t, w.Err())
		require.Equal(t, want, hex.EncodeToString(w.Bytes()))
	}
}

func TestEveryWidthAtEveryOffset(t *testing.T) {
	const marker = 0x2d
	for _, order := range orders {
		for width := 1; width <= 64; width++ {
			for offset := range 8 {
				for _, pattern := range []uint64{math.MaxUint64, 0xaaaaaaaaaaaaaaaa, 0x5555555555555555} {
					v := pattern >> (64 - width)
					var w bitio.Writer
					w.SetOrder(order)
					w.Zeros(offset)
					w.Bits(v, width)
					w.Bits(marker, 6)
					require.Equal(t, offset+width+6, w.Pos())
					require.Equal(t, v, bitsAt(w.Bytes(), offset, width, order))

					r := bitio.NewReader(w.Bytes())
					r.SetOrder(order)
					require.Equal(t, []uint64{0, v, marker}, []uint64{r.Bits(offset), r.Bits(width), r.Bits(6)})
					require.NoError(t, r.Finish())
				}
			}
		}
	}
}

func TestVariableWidthsRoundTrip(t *testing.T) {
	for _, order := range orders {
		for shift := range 64 {
			for _, v := range []uint64{1 << shift, 1<<shift - 1, math.MaxUint64 >> shift} {
				var w bitio.Writer
				w.SetOrder(order)
				w.Gamma(uint32(v))
				w.Varint(v)
				w.Svarint(-int64(v))
				r := bitio.NewReader(w.Bytes())
				r.SetOrder(order)
				require.Equal(t, uint32(v), r.Gamma())
				require.Equal(t, v, r.Varint())
				require.Equal(t, -int64(v), r.Svarint())
				require.NoError(t, r.Finish())
			}
		}
	}
}

func TestWriteFailures(t *testing.T) {
	for want, write := range map[string]func(*bitio.Writer){
		"bit 0: 8 is outside u3":                       func(w *bitio.Writer) { w.Bits(8, 3) },
		"bit 0: 4 is outside i3":                       func(w *bitio.Writer) { w.Signed(4, 3) },
		"bit 0: -5 is outside i3":                      func(w *bitio.Writer) { w.Signed(-5, 3) },
		"bit 0: 101 is outside int(0, 100)":            func(w *bitio.Writer) { w.Ranged(101, 0, 100) },
		"bit 0: a width of -1 bits is outside 0 to 64": func(w *bitio.Writer) { w.Bits(0, -1) },
		"bit 0: 1 byte does not hold 9 bits":           func(w *bitio.Writer) { w.PutBits([]byte{0}, 9) },
		"bit 0: cannot truncate 0 bits to 1":           func(w *bitio.Writer) { w.Truncate(1, bitio.LSBFirst) },
		"bit 16: the message is larger than the size limit of 2 bytes": func(w *bitio.Writer) {
			w.SetLimit(2)
			w.Bits(0, 16)
			w.Bool(true)
		},
		"bit 4: an unchecked call for 5 bits is not covered by Reserve": func(w *bitio.Writer) {
			w.Reserve(8)
			w.UncheckedBits(1, 4)
			w.UncheckedBits(1, 5)
		},
		"bit 8: cannot replace 9223372036854775807 bits at bit 1 of 8": func(w *bitio.Writer) {
			w.Zeros(8)
			w.Replace(1, math.MaxInt64, &bitio.Writer{})
		},
		"bit 3: 9 is outside u3": func(w *bitio.Writer) {
			var with bitio.Writer
			with.Bits(9, 3)
			w.Zeros(8)
			w.Replace(3, 3, &with)
		},
	} {
		var w bitio.Writer
		write(&w)
		pos := w.Pos()
		w.Bool(true)
		require.EqualError(t, w.Err(), want)
		require.Equal(t, pos, w.Pos(), "a failed writer writes no more")
	}
}

func TestLargestLimit(t *testing.T) {
	var w bitio.Writer
	w.SetLimit(math.MaxInt)
	w.Bits(7, 8)
	require.Equal(t, []byte{7}, w.Bytes())
}

func TestReplaceEqualsWritingAfresh(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() []bool {
		bits := make([]bool, random.IntN([]int{1, 9, 70, 400}[random.IntN(4)]))
		for i := range bits {
			bits[i] = random.IntN(4) > 0
		}
		return bits
	}
	for range 5000 {
		order := orders[random.IntN(2)]
		written := func(parts ...[]bool) *bitio.Writer {
			w := &bitio.Writer{}
			w.SetOrder(order)
			for _, bit := range slices.Concat(parts...) {
				w.Bool(bit)
			}
			return w
		}
		head, old, tail, with := some(), some(), some(), some()
		if random.IntN(2) == 0 {
			old = make([]bool, len(with))
		}
		got, want := written(head, old, tail), written(head, with, tail)
		got.Replace(len(head), len(old), written(with))
		require.Equal(t, want.Pos(), got.Pos())
		require.Equal(t, hex.EncodeToString(want.Bytes()), hex.EncodeToString(got.Bytes()))
	}
}

// BenchmarkReplace moves a long tail, as a length that grows does at each level of nested regions.
func BenchmarkReplace(b *testing.B) {
	for name, pos := range map[string]int{"aligned": 8, "unaligned": 3} {
		b.Run(name, func(b *testing.B) {
			var w, short, long bitio.Writer
			w.Zeros(8 << 16)
			short.Zeros(8)
			long.Zeros(16)
			for b.Loop() {
				w.Replace(pos, 8, &long)
				w.Replace(pos, 16, &short)
			}
		})
	}
}
