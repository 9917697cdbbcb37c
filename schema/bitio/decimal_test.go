package bitio_test

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

func TestADecimalStepGivesTheNearestFloat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, texts := range [][2]string{
		{"0.01", "0"}, {"0.1", "-20"}, {"0.00390625", "0.7"}, {"-0.001", "273.15"}, {"1e-9", "0"}, {"1000", "0.1"},
	} {
		step, _ := strconv.ParseFloat(texts[0], 64)
		offset, _ := strconv.ParseFloat(texts[1], 64)
		exactStep, _ := new(big.Rat).SetString(texts[0])
		exactOffset, _ := new(big.Rat).SetString(texts[1])
		nearest := func(raw *big.Rat) float64 {
			v, _ := raw.Add(raw.Mul(raw, exactStep), exactOffset).Float64()
			return v
		}
		d := bitio.NewDecimal(step, offset)
		for range 500 {
			raw := random.Uint64() >> random.IntN(64)
			require.Equal(t, nearest(new(big.Rat).SetUint64(raw)), d.Unsigned(raw), "%v: %d", texts, raw)
			require.Equal(t, nearest(new(big.Rat).SetInt64(-int64(raw))), d.Signed(-int64(raw)), "%v: -%d", texts, raw)
		}
	}
}

func TestOtherStepsKeepFloatArithmetic(t *testing.T) {
	for _, step := range []float64{1.0 / 256, 1.0 / (1 << 30), 1.0 / 3, 5} {
		require.Zero(t, bitio.NewDecimal(step, -512), step)
	}
}
