package bitio_test

import (
	"encoding/hex"
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

var orders = []bitio.Order{bitio.LSBFirst, bitio.MSBFirst}

func reader(text string) *bitio.Reader { return bitio.NewReader(must(hex.DecodeString(text))) }

// bitsAt is the reference reader: a bit at a time.
func bitsAt(packet []byte, pos, width int, order bitio.Order) (v uint64) {
	for i := range width {
		b, shift := packet[(pos+i)/8], (pos+i)%8
		if order == bitio.MSBFirst {
			v = v<<1 | uint64(b>>(7-shift)&1)
		} else {
			v |= uint64(b>>shift&1) << i
		}
	}
	return v
}

func TestReadsToTheLastBitAndNoFurther(t *testing.T) {
	r := reader("ffffff")
	require.Equal(t, []uint64{1, 1<<23 - 1}, []uint64{r.Bits(1), r.Bits(23)})
	require.NoError(t, r.Finish())

	r = reader("ffffff")
	require.Equal(t, []uint64{1, 0}, []uint64{r.Bits(1), r.Bits(24)})
	require.EqualError(t, r.Err(), "bit 1: need 24 bits, have 23")
}

func TestReadFailures(t *testing.T) {
	for name, c := range map[string]struct {
		packet string
		read   func(*bitio.Reader)
		kind   bitio.Kind
		want   string
	}{
		"width": {
			"00",
			func(r *bitio.Reader) { r.Bits(65) },
			bitio.Range,
			"bit 0: a width of 65 bits is outside 0 to 64",
		},
		"negative skip": {"00", func(r *bitio.Reader) { r.Skip(-1) }, bitio.Truncated, "bit 0: need -1 bits, have 8"},
		"range":         {"75", func(r *bitio.Reader) { r.Ranged(0, 100) }, bitio.Range, "bit 0: 117 is outside int(0, 100)"},
		"empty range": {
			"0000000000000000",
			func(r *bitio.Reader) { r.Ranged(1, 0) },
			bitio.Range,
			"bit 0: 1 is outside int(1, 0)",
		},
		"range past i64": {
			"03",
			func(r *bitio.Reader) { r.Ranged(math.MaxInt64-2, math.MaxInt64) },
			bitio.Range,
			"bit 0: 9223372036854775808 is outside int(9223372036854775805, 9223372036854775807)",
		},
		"cut varint": {"80", func(r *bitio.Reader) { r.Varint() }, bitio.Truncated, "bit 8: need 8 bits, have 0"},
		"wide varint": {
			"ffffffffffffffffff02",
			func(r *bitio.Reader) { r.Varint() },
			bitio.Range,
			"bit 0: the varint does not fit in 64 bits",
		},
		"long varint": {
			"8080808080808080808000",
			func(r *bitio.Reader) { r.Varint() },
			bitio.Range,
			"bit 0: the varint does not fit in 64 bits",
		},
		"wide gamma": {
			"0000000003000000ff",
			func(r *bitio.Reader) { r.Gamma() },
			bitio.Range,
			"bit 0: the count does not fit in 32 bits",
		},
		"endless gamma": {
			"000000000000",
			func(r *bitio.Reader) { r.Gamma() },
			bitio.Range,
			"bit 0: the count does not fit in 32 bits",
		},
		"trailing": {
			"000000",
			func(r *bitio.Reader) { r.Bool(); _ = r.Finish() },
			bitio.Trailing,
			"bit 1: 2 bytes are left over",
		},
		"order in a byte": {
			"00",
			func(r *bitio.Reader) { r.Bool(); r.SetOrder(bitio.MSBFirst) },
			bitio.Check,
			"bit 1: the bit order changes in the middle of a byte",
		},
		"out of region": {
			"ffff",
			func(r *bitio.Reader) { r.Enter(4); r.Bits(5) },
			bitio.Truncated,
			"bit 0: need 5 bits, have 4",
		},
		"seek": {
			"ff",
			func(r *bitio.Reader) { r.Seek(9) },
			bitio.Truncated,
			"bit 0: bit 9 is outside the region from bit 0 to 8",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := reader(c.packet)
			c.read(r)
			require.EqualError(t, r.Err(), c.want)
			require.Equal(t, c.kind, r.Failure().Kind)
		})
	}
}

func TestFirstFailureSticksUntilRecover(t *testing.T) {
	r := reader("ff")
	r.Bits(9)
	require.Zero(t, r.Bits(8))
	require.Zero(t, r.Ranged(5, 6))
	require.Equal(t, "need 9 bits, have 8", r.Recover().Message)
	require.EqualValues(t, 0xff, r.Bits(8))
}

func TestClaimedCountAllocatesNothing(t *testing.T) {
	for _, packet := range []string{"ffffff7f", "ffffffff", "ffffffffffffffff"} {
		r := reader(packet)
		require.Zero(t, cap(r.AppendBytes(nil, r.Bits(r.Left()))))
		require.Equal(t, bitio.Truncated, r.Failure().Kind)
	}
}

func TestUncheckedReadsNeedAReservation(t *testing.T) {
	r := reader("21ffff")
	require.True(t, r.Reserve(8))
	require.Equal(t, []uint64{1, 2}, []uint64{r.UncheckedBits(4), r.UncheckedBits(4)})
	require.Zero(t, r.UncheckedBits(1))
	require.EqualError(t, r.Err(), "bit 8: an unchecked call for 1 bit is not covered by Reserve")

	require.False(t, reader("21").Reserve(9))

	r = reader("ffff")
	r.Reserve(16)
	r.Enter(4)
	require.Zero(t, r.UncheckedBits(8), "a reservation must not reach out of a region")
}

func TestRegionsAlignFromTheirOwnStart(t *testing.T) {
	r := reader("0702ff")
	r.Bits(1)
	outer := r.Enter(12)
	require.EqualValues(t, 3, r.Bits(2))
	r.Align()
	require.True(t, r.Bool())
	r.Leave(outer)
	require.Equal(t, []int{13, 11, 0}, []int{r.Pos(), r.Left(), r.RegionStart()})
	require.NoError(t, r.Err())
}

func TestPaddingToAHugeMultiple(t *testing.T) {
	r := reader("00")
	r.Bool()
	require.Greater(t, r.Padding(math.MaxInt/4+1, 0), 8*bitio.DefaultLimit)
}

func TestErrorPath(t *testing.T) {
	err := &bitio.Error{Bit: 412, Message: "bad"}
	for _, step := range []string{"health", "[3]", "", "entities"} {
		err.Within(step)
	}
	require.EqualError(t, err, "entities[3].health: bit 412: bad")
}

// FuzzReader runs a program of calls beside a model that knows only the position and the
// region's end. A call must succeed exactly when its bits are there, so losing any bounds check fails it.
func FuzzReader(f *testing.F) {
	const calls = 9
	for call := range byte(calls) {
		for _, size := range []byte{0, 7, 23, 24, 25, 64} {
			f.Add([]byte{0xa5, 0xff, 0x3c}, []byte{0, 1, call, size}, false)
			f.Add([]byte("a region inside a packet"), []byte{4, 20, call, size}, true)
			f.Add([]byte("8 bytes."), []byte{call, size}, false)
		}
	}
	f.Fuzz(func(t *testing.T, packet, program []byte, msb bool) {
		r, order := bitio.NewReader(packet), bitio.LSBFirst
		if msb {
			order = bitio.MSBFirst
		}
		r.SetOrder(order)
		pos, end := 0, 8*len(packet)
		for ; len(program) >= 2; program = program[2:] {
			n := int(program[1]) % 65
			var got uint64
			advance, valued, allowed := n, false, true
			switch program[0] % calls {
			case 0:
				got, valued = r.Bits(n), true
			case 1:
				r.Reserve(n)
				got, valued = r.UncheckedBits(n), true
			case 2:
				r.Skip(n)
			case 3:
				b := r.AppendBits(nil, n)
				if r.Err() == nil {
					got, valued = bitsAt(b, 0, n, order), true
				}
			case 4:
				r.Enter(n)
				advance, end = 0, min(end, pos+n)
			case 5:
				r.NeedItems(uint64(n), 3)
				advance, n = 0, 3*n
			case 6:
				r.Seek(pos + n)
			case 7:
				r.Reserve(0)
				r.UncheckedBits(n)
				allowed = n == 0
			case 8:
				if !r.Advance(n) {
					require.False(t, r.Need(n))
				}
			}
			if !allowed || pos+n > end {
				require.Error(t, r.Err())
				require.Zero(t, got)
				require.Zero(t, r.Varint())
				return
			}
			require.NoError(t, r.Err())
			if valued {
				require.Equal(t, bitsAt(packet, pos, n, order), got)
			}
			pos += advance
			require.Equal(t, []int{pos, end - pos}, []int{r.Pos(), r.Left()})
		}
		for r.Err() == nil {
			r.Varint()
			r.Gamma()
			require.LessOrEqual(t, r.Pos(), end)
		}
	})
}
