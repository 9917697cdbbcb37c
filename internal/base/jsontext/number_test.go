package jsontext

import (
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPutUintAgreesWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	numbers := []uint64{math.MaxUint64}
	for _, power := range powersOfTen {
		numbers = append(numbers, power-1, power)
	}
	for range 20000 {
		numbers = append(numbers, random.Uint64()>>random.IntN(64))
	}
	for _, n := range numbers {
		var room Room
		at := random.IntN(32)
		require.Equal(t, strconv.FormatUint(n, 10), string(room[at:PutUint(&room, at, n)]))
		require.Equal(t, "n="+strconv.Itoa(int(n)), string(AppendInt([]byte("n="), int(n))))
	}
}

func TestPutFloatAgreesWithStrconv(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	compare := func(v float64, float uint64, width int) {
		var room Room
		at := random.IntN(32)
		end := PutFloat(&room, at, float, FormatOfWidth(width))
		if end == 0 {
			return
		}
		taken++
		want := strconv.FormatFloat(v, 'f', -1, width)
		if want != string(room[at:end]) || v != 0 && math.Abs(v) < 1e-6 {
			t.Fatalf("f%d %#x: want %s, got %s", width, float, want, room[at:end])
		}
	}
	withNeighbours := func(v float64) {
		for _, offset := range []int{-1, 0, 1} {
			single, double := math.Float32bits(float32(v))+uint32(offset), math.Float64bits(v)+uint64(offset)
			compare(float64(math.Float32frombits(single)), uint64(single), 32)
			compare(math.Float64frombits(double), double, 64)
		}
	}
	for _, v := range []float64{0, math.Copysign(0, -1), math.Inf(1), math.NaN()} {
		withNeighbours(v)
	}
	for exponent := -80; exponent < 80; exponent++ {
		withNeighbours(math.Ldexp(1, exponent))
		withNeighbours(math.Pow10(exponent))
	}
	for range 50000 {
		n := float64(random.Int64()>>random.IntN(63)) * float64(1-2*random.IntN(2))
		withNeighbours(n / math.Pow10(random.IntN(20)))
		withNeighbours(math.Ldexp(n, -random.IntN(70)))
	}
	require.Greater(t, taken, 200000)
}

func TestSingleScalesAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for exponent := range uint32(256) {
		for try := range 20000 {
			mantissa := random.Uint32() << random.IntN(33) & (1<<23 - 1)
			if try == 0 {
				mantissa = 0
			}
			float := exponent<<23 | mantissa
			scale, ok := ScaleOfSingle(uint64(float))
			if !ok {
				break
			}
			var room Room
			whole, fraction := scale.Split(uint64(float))
			got := room[:PutPlaces(&room, PutSmall(&room, 0, whole), EightDigits(scale.Shortest(fraction)))]
			want := strconv.FormatFloat(float64(math.Float32frombits(float)), 'f', -1, 32)
			if want != string(got) {
				t.Fatalf("%#x: want %s, got %s", float, want, got)
			}
		}
	}
}

func TestAppendHexAgreesWithTheLibrary(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 200 {
		bytes := make([]byte, size)
		_, _ = random.Read(bytes)
		require.Equal(t, "0x"+hex.EncodeToString(bytes), string(AppendHex([]byte("0x"), bytes)))
	}
}

func BenchmarkPutFloat(b *testing.B) {
	var room Room
	single := FormatOfWidth(32)
	for float := math.Float32bits(1); b.Loop(); float++ {
		PutFloat(&room, 0, uint64(float&^(7<<28)|4<<28), single)
	}
}
