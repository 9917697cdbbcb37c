//nolint:unused // generated code does
package support

import (
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

// prefixCode reads and writes symbols as codes of which none begins another.
type prefixCode struct {
	words []codeWord
	// tree holds what follows a 0 and a 1: another node, the complement of a symbol, or 0 for no code.
	tree [][2]int32
}

// codeWord is a symbol's bits, the first in the lowest. Its width is 0 if the symbol is never sent.
type codeWord struct {
	pattern uint64
	width   int
}

// newPrefixCode takes the bits of each symbol in the order in which they are read.
func newPrefixCode(codes ...string) *prefixCode {
	c := &prefixCode{words: make([]codeWord, len(codes)), tree: make([][2]int32, 1)}
	for symbol, digits := range codes {
		c.words[symbol].width = len(digits)
		node := int32(0)
		for i := range len(digits) {
			bit := digits[i] & 1
			c.words[symbol].pattern |= uint64(bit) << i
			if i == len(digits)-1 {
				c.tree[node][bit] = ^int32(symbol)
			} else if c.tree[node][bit] == 0 {
				c.tree[node][bit] = int32(len(c.tree))
				c.tree = append(c.tree, [2]int32{})
			}
			node = c.tree[node][bit]
		}
	}
	return c
}

func (c *prefixCode) readSymbol(r *replicate.Reader) int {
	probe, have := r.Reader, min(r.Left(), 64)
	ahead := probe.Bits(have)
	if r.Order() == bitio.MSBFirst {
		ahead = bits.Reverse64(ahead) >> (64 - have)
	}
	taken, node := 0, int32(0)
	for taken < have {
		node = c.tree[node][ahead>>taken&1]
		taken++
		if node < 0 {
			r.Skip(taken)
			return int(^node)
		} else if node == 0 {
			break
		}
	}
	// pktool looks at several bits at a time, and says that bits begin no code only if it has all of those.
	looked := min(10, bits.Len(uint(len(c.words)))+2)
	for looked < taken {
		looked += 3
	}
	if node == 0 && looked <= r.Left() {
		r.Fail(bitio.Range, r.Pos(), "these bits begin no code")
	}
	r.Failf(bitio.Truncated, r.Pos(), "the %d-bit rest is no whole code", r.Left())
	return 0
}

func (c *prefixCode) writeSymbol(w *replicate.Writer, symbol int) {
	word := *itemAt(c.words, uint64(symbol))
	if word.width == 0 {
		w.Reject("%d has no code", symbol)
	}
	if w.Order() == bitio.MSBFirst {
		word.pattern = bits.Reverse64(word.pattern) >> (64 - word.width)
	}
	w.Bits(word.pattern, word.width)
}
