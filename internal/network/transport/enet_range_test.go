package transport

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// rangeCoded writes a block with the decoder's own model. The vectors hold both to ENet's.
func rangeCoded(data []byte) (block []byte) {
	d, low, width := new(rangeDecoder), uint32(0), uint32(1<<32-1)
	put := func(first, count, parts uint32) {
		width /= parts
		low += first * width
		width *= count
		for width < 1<<16 || low>>24 == (low+width)>>24 {
			if low>>24 != (low+width)>>24 {
				width = 1<<16 - low&0xffff
			}
			block = append(block, byte(low>>24))
			low <<= 8
			width <<= 8
		}
	}
	write := func(value byte) (depth int) {
		for depth, c := range d.contexts {
			if c == nil || c.first == 0 {
				continue
			}
			below := uint32(c.escape)
			for at := c.first; at != 0; at = d.entries[at].next {
				if d.entries[at].value == value {
					put(below, uint32(d.entries[at].weight), uint32(c.total))
					return depth
				}
				below += uint32(d.entries[at].weight)
			}
			put(0, uint32(c.escape), uint32(c.total))
		}
		below := 1 + uint32(value)
		for _, weight := range d.base[:value] {
			below += uint32(weight)
		}
		put(below, 1+uint32(d.base[value]), 257+d.baseTotal)
		return rangeOrders
	}
	for _, value := range data {
		d.learn(value, write(value))
		if d.learnt >= rangeMostEntries {
			d.rangeModel = rangeModel{}
		}
	}
	for ; low != 0; low <<= 8 {
		block = append(block, byte(low>>24))
	}
	return block
}

// noisyText makes the model halve its base weights, and later forget everything.
func noisyText() []byte {
	text, state := make([]byte, 2600), uint32(1)
	for i := range text {
		state = state*1103515245 + 12345
		if i >= 400 || i%2 == 1 {
			text[i] = byte(state >> 24)
		}
	}
	return text
}

// The blocks were written by enet_range_coder_compress of ENet 1.3.17.
func TestRangeCoderVectors(t *testing.T) {
	long, err := os.ReadFile("testdata/range-long.hex")
	require.NoError(t, err)
	var d rangeDecoder
	for text, want := range map[string][]byte{
		"00ff00ff":                                     {0},
		"6202df74d8204cda0e4bd34e50493f":               []byte("abracadabra abracadabra"),
		"61ff9ea0e6cffbf0af814b52e76f38e7":             bytes.Repeat([]byte("aab"), 1000),
		"0103e861fe9c47c2b89b16":                       make([]byte, 4096),
		strings.Join(strings.Fields(string(long)), ""): noisyText(),
	} {
		block := fixture.Unhex(t, text)
		got, err := d.expand(nil, block)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, want[0], firstRangeCoded(block))
		assert.Equal(t, block, rangeCoded(want))

		_, err = d.expand(nil, block[:len(block)-1])
		assert.Error(t, err, "cut short")
		_, err = d.expand(nil, append(block, 1))
		assert.Error(t, err, "with a byte after it")
	}
	_, err = d.expand(nil, fixture.Unhex(t, "0103e861fe9c47c2b9a6db"))
	assert.ErrorIs(t, err, errRangeTooLong, "4,097 zeros")
}

func FuzzRangeCoder(f *testing.F) {
	f.Add([]byte("abracadabra abracadabra"))
	f.Add(fixture.Unhex(f, "0103e861fe9c47c2b9a6db"))
	var d rangeDecoder
	f.Fuzz(func(t *testing.T, input []byte) {
		expanded, _ := d.expand(nil, input)
		require.LessOrEqual(t, len(expanded), enetMaxMTU)

		input = input[:min(len(input), enetMaxMTU)]
		back, err := d.expand(nil, rangeCoded(input))
		require.NoError(t, err)
		require.True(t, bytes.Equal(input, back))
	})
}
