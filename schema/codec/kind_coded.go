package codec

import (
	"fmt"

	"github.com/pktool/pktool/schema/types"
)

// coded reads a symbol of a prefix code, such as a Huffman code.
func (d *Decoder) coded(t *types.Type, i int32) {
	symbol := d.codes[t.ID]().Read(&d.r)
	d.set(i, t.Elem, uint64(symbol))
}

func (e *Encoder) coded(t *types.Type, in Node, i int32) {
	in = e.checkShape(t, in)
	if e.failed() {
		return
	}
	e.out.setInt(i, t.Elem, in.Int())
	symbol := e.lie(i, in.Int()).Clamp(t.Elem.Min, t.Elem.Max)
	bits, width := e.codes[t.ID]().Bits(int(symbol.Int64()))
	if width == 0 {
		e.refuse(fmt.Sprintf("%s has no code in %s", symbol, t.Name))
	}
	e.bits(t.Order, bits, width)
}
