package wire

import (
	"math/bits"
	"strconv"

	"github.com/pktool/pktool/schema/bitio"
)

// LongestCode is the most bits in a prefix code.
const LongestCode = 64

// Code is a prefix code, ready to read and write in one bit order. It never changes.
type Code struct {
	words   []word
	entries []entry // the tables, one after another
	first   entry   // leads to the first table
	order   bitio.Order
}

// word is a symbol's bits, as a number in the code's bit order.
type word struct {
	bits  uint64
	width int
}

// entry is what some bits begin: a symbol, a longer code, or nothing.
type entry struct {
	value int32 // the symbol, or where the next table starts
	taken uint8 // the bits of this table that the symbol takes, or 0
	width uint8 // the bits that index the next table, or 0
}

// Most symbols are found in the first table. Those after it are small, so that a code takes space in proportion to its text.
const (
	firstWidth = 10
	laterWidth = 3
)

// NewCode prepares codes of which none begins another.
func NewCode(codes []string, order bitio.Order) *Code {
	c := &Code{order: order}
	var sent []int32
	for symbol, text := range codes {
		c.words = append(c.words, word{c.number(text), len(text)})
		if text != "" {
			sent = append(sent, int32(symbol))
		}
	}
	c.first = c.table(codes, sent, 0, min(firstWidth, bits.Len(uint(len(codes)))+2))
	return c
}

// number returns what a reader gets for some bits.
func (c *Code) number(text string) uint64 {
	n, _ := strconv.ParseUint("0"+text, 2, 64)
	if c.order == bitio.LSBFirst {
		return bits.Reverse64(n) >> (64 - len(text))
	}
	return n
}

// table adds the table of some symbols whose first skip bits are the same, and returns the entry that leads to it.
func (c *Code) table(codes []string, symbols []int32, skip, width int) entry {
	start := len(c.entries)
	c.entries = append(c.entries, make([]entry, 1<<width)...)
	longer := map[uint64][]int32{}
	for _, symbol := range symbols {
		rest := codes[symbol][skip:]
		if len(rest) > width {
			index := c.number(rest[:width])
			longer[index] = append(longer[index], symbol)
			continue
		}
		own, spare := c.number(rest), width-len(rest)
		for filler := range uint64(1) << spare {
			index := own<<spare | filler
			if c.order == bitio.LSBFirst {
				index = filler<<len(rest) | own
			}
			c.entries[start+int(index)] = entry{value: symbol, taken: uint8(len(rest))}
		}
	}
	for index, group := range longer {
		next := c.table(codes, group, skip+width, laterWidth)
		c.entries[start+int(index)] = next
	}
	return entry{value: int32(start), width: uint8(width)}
}

// Read reads a symbol. If the bits are no code, or end inside one, it fails r.
func (c *Code) Read(r *bitio.Reader) (symbol int) {
	r.SetOrder(c.order)
	probe, start := *r, r.Pos()
	for table := c.first; probe.Failure() == nil; {
		before, have := probe.Pos(), min(int(table.width), probe.Left())
		index := probe.Bits(have)
		if c.order == bitio.MSBFirst {
			index <<= int(table.width) - have
		}
		found := c.entries[int(table.value)+int(index)]
		switch {
		case found.taken > 0 && int(found.taken) <= have:
			r.Skip(before + int(found.taken) - start)
			return int(found.value)
		case have < int(table.width):
			r.Fail(bitio.Truncated, start, "the "+strconv.Itoa(probe.Pos()-start)+"-bit rest is no whole code")
			return 0
		case found.width == 0:
			r.Fail(bitio.Range, start, "these bits begin no code")
			return 0
		}
		table = found
	}
	return 0
}

// Bits returns a symbol's code as a number in the code's bit order. Its width is 0 if the symbol is never sent.
func (c *Code) Bits(symbol int) (number uint64, width int) {
	return c.words[symbol].bits, c.words[symbol].width
}
