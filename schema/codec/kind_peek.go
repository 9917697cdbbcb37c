package codec

import "github.com/pktool/pktool/schema/types"

// peek reads a value, and takes back everything but that value.
func (d *Decoder) peek(t *types.Type, i int32) {
	before := d.r
	nodes := d.out.mark()
	temp := d.temp.mark()
	journal := len(d.tables.journal)
	recovered, detached, pieces := d.recovered, len(d.detached), d.pieces()
	part := d.field(types.NativePart, t.Elem)
	if d.failed() {
		return
	}
	value := d.copyToTemp(part)
	d.steps -= (d.r.Pos() - before.Pos()) / 8 // these bits are read again
	d.r = before
	d.recovered = recovered
	d.detached = d.detached[:detached]
	d.out.truncate(nodes)
	d.tables.undo(journal)
	d.dropPieces(pieces)
	d.copyInto(i, value)
	d.temp.truncate(temp)
}

// peek checks a value as its type would, and writes nothing.
func (e *Encoder) peek(t *types.Type, in Node, i int32) {
	before := e.checkpoint()
	temp := e.temp.mark()
	tampers := e.tampering.Tampers
	lengths := len(e.lengths)
	e.tampering.Tampers = nil
	e.opened++
	part := e.field(types.NativePart, t.Elem, in)
	e.opened--
	e.tampering.Tampers = tampers
	e.lengths = e.lengths[:lengths]
	if e.failed() {
		return
	}
	value := e.copyToTemp(part)
	e.rewind(before)
	e.copyInto(i, value)
	e.temp.truncate(temp)
}
