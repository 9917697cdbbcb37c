package bitio_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/pktool/pktool/schema/bitio"
)

func TestTopOfAQuantizedRangeDoesNotSpill(t *testing.T) {
	for _, top := range []float32{8388609, 16777215} {
		q := bitio.NewQuantizer(0, top, 1)
		var w bitio.Writer
		w.Bits(uint64(q.Code(top)), q.Width())
		w.Bool(false)
		r := bitio.NewReader(w.Bytes())
		require.Equal(t, top, q.Value(uint32(r.Bits(24))))
		require.False(t, r.Bool())
		require.NoError(t, r.Finish())
	}
}

func TestEveryCodeOfARangeBelowZero(t *testing.T) {
	const step = 8.0 / 1023
	q := bitio.NewQuantizer(-3, 5, step+1e-7)
	require.Equal(t, 10, q.Width())
	for code := range uint32(1024) {
		require.Equal(t, code, q.Code(q.Value(code)))
	}
	for v := float32(-3); v <= 5; v += 0.001 {
		require.InDelta(t, v, q.Value(q.Code(v)), step/2+1e-6)
	}
	require.Equal(t, []uint32{0, 1023, 0}, []uint32{q.Code(-99), q.Code(float32(math.Inf(1))), q.Code(float32(math.NaN()))})
}

func TestZeroBetweenTwoCodesComesBackAsItsTrueValue(t *testing.T) {
	q := bitio.NewQuantizer(-1, 1, 0.001956)
	require.EqualValues(t, 1023, q.Steps)
	require.InDelta(t, 1.0/1023, q.Value(q.Code(0)), 1e-7)
}

func TestIdentityQuaternionIsExact(t *testing.T) {
	for width := 2; width <= 20; width++ {
		for _, q := range [][4]float64{{0, 0, 0, 1}, {0, 0, 0, -3}, {}} {
			largest, codes := bitio.PackQuaternion(q, width)
			got, ok := bitio.UnpackQuaternion(largest, codes, width)
			require.True(t, ok)
			require.Equal(t, [4]float64{0, 0, 0, 1}, got)
		}
	}
}

func TestQuaternionsOfAnySignAndLength(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var unit, scaled [4]float64
		for i := range unit {
			unit[i] = random.NormFloat64()
		}
		length := math.Hypot(math.Hypot(unit[0], unit[1]), math.Hypot(unit[2], unit[3]))
		scale := []float64{1, 7, 1e200, 1e-200}[random.IntN(4)]
		for i := range unit {
			unit[i] /= length
			scaled[i] = unit[i] * scale
		}
		largest, codes := bitio.PackQuaternion(scaled, 10)
		got, ok := bitio.UnpackQuaternion(largest, codes, 10)
		require.True(t, ok)
		for i := range got {
			nearTie := math.Abs(unit[largest])-math.Abs(unit[i]) < 0.005
			if !nearTie {
				require.InDelta(t, unit[i]*math.Copysign(1, unit[largest]), got[i], 0.5/(511*math.Sqrt2)+1e-9)
			}
		}
	}
}

func TestEveryPackedQuaternionUnpacks(t *testing.T) {
	for width := 2; width <= 6; width++ {
		largest, codes := bitio.PackQuaternion([4]float64{0.5, -0.5, 0.5, 0.5}, width)
		_, ok := bitio.UnpackQuaternion(largest, codes, width)
		require.True(t, ok, "width %d", width)
	}
	for _, codes := range [][3]uint64{{1023, 511, 511}, {0, 0, 0}} {
		_, ok := bitio.UnpackQuaternion(0, codes, 10)
		require.False(t, ok)
	}
}

func TestEveryHalf(t *testing.T) {
	for i := range 1 << 16 {
		half := float16.Frombits(uint16(i))
		v := bitio.HalfToFloat(half.Bits())
		if half.IsNaN() {
			require.Equal(t, half.Bits()|0x200, bitio.FloatToHalf(float64(v)))
			continue
		}
		require.Equal(t, math.Float32bits(half.Float32()), math.Float32bits(v))
		// The value itself, the tie above it, and the floats on each side of that tie.
		for _, above := range []uint32{0, 0xfff, 0x1000, 0x1001} {
			near := math.Float32frombits(math.Float32bits(v) + above)
			if !math.IsNaN(float64(near)) {
				require.Equal(t, float16.Fromfloat32(near).Bits(), bitio.FloatToHalf(float64(near)))
			}
		}
	}
}

func TestUnpackedQuaternionsPackToTheSameCodes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		width := 2 + random.IntN(31)
		var q [4]float64
		for i := range q {
			q[i] = float64(random.IntN(5)-2) + random.NormFloat64()*[]float64{0, 1e-7, 1e-3}[random.IntN(3)] // mostly near ties
		}
		largest, codes := bitio.PackQuaternion(q, width)
		got, ok := bitio.UnpackQuaternion(largest, codes, width)
		require.True(t, ok)
		for i := range got {
			if width <= 20 {
				got[i] = float64(float32(got[i]))
			}
		}
		again, againCodes := bitio.PackQuaternion(got, width)
		require.True(t, again == largest && againCodes == codes, "%v in %d bits", q, width)
	}
}

func TestQuarterTurnsAreExact(t *testing.T) {
	for width := 2; width <= 32; width++ {
		largest, codes := bitio.PackQuaternion([4]float64{0, -1, 0, 1}, width)
		got, _ := bitio.UnpackQuaternion(largest, codes, width)
		require.InDeltaSlice(t, []float64{0, -math.Sqrt2 / 2, 0, math.Sqrt2 / 2}, got[:], 1e-15, "width %d", width)
	}
}
