package codec

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// via reads via<S, T>: the layer S, whose value is bytes, and then those bytes as a T.
// The code of a byte is the bits that the wire has for it.
// Only a part is kept of the layer, which notes the bits of its bytes' codes.
func (d *Decoder) via(t *types.Type, i int32) {
	out := d.out
	at := d.r.Pos()
	start := len(d.layers)
	firstStart := len(d.codeStarts)
	part := d.add(types.CodedPart, at)
	nodes := out.mark()
	end := d.layer(t.Layer, part)
	out.truncate(nodes)
	data := d.layers[start:]
	starts := slices.Concat(d.codeStarts[firstStart:], []uint32{d.origin | uint32(end)})
	d.layers, d.codeStarts = d.layers[:start], d.codeStarts[:firstStart]
	out.set(part, types.NullType, 0)
	if !d.failed() {
		out.nodes[part].bits = uint64(starts[len(starts)-1] - starts[0])
	}
	d.finish(part, d.r.Pos())
	if len(data) > d.roomToExpand() {
		d.failLayer(at)
	}
	if !d.failed() {
		out.sources = append(out.sources, source{len(out.regions), starts})
		d.readExpanded(t, i, append(out.expanded, data...), at)
	}
}

func (d *Decoder) failLayer(at int) {
	d.r.Fail(bitio.Limit, at, fmt.Sprintf("the layer passes this message's limit of %d bytes of expanded data", d.mostExpanded()))
}

// layer appends the bytes of a layer to d.layers, and returns the position at which their codes end.
func (d *Decoder) layer(t *types.Type, i int32) (end int) {
	if t.Kind == types.List {
		d.listOf(t, i, true)
		if t.Length.Kind == types.Until && !d.failed() {
			return d.r.Pos() - d.lastPart(i).Width()
		}
		return d.r.Pos()
	}
	begin := d.r.Pos()
	d.fill(t, i)
	if d.failed() {
		return begin
	}
	d.out.seal(i)
	value := Node{d.out, i}
	d.layers = append(d.layers, value.Bytes()...)
	for item := range value.Items() {
		d.takeByte(item, begin)
	}
	d.codeStarts = append(d.codeStarts, d.origin|uint32(begin))
	return d.r.Pos()
}

// lastPart returns the last child of node i, which is the last node but for its descendants.
func (d *Decoder) lastPart(i int32) (last Node) {
	d.out.seal(i)
	for child := range (Node{d.out, i}).Children() {
		last = child
	}
	return last
}

// takeByte appends an item of a layer, which began at a position, to d.layers.
func (d *Decoder) takeByte(item Node, at int) {
	n := item.Int()
	switch {
	case !n.Within(types.Int{}, types.Signed(255)):
		d.r.Fail(bitio.Range, at, fmt.Sprintf("the layer gives %s, which is not a byte", n))
	case len(d.layers) >= d.mostExpanded():
		d.failLayer(at)
	default:
		d.layers = append(d.layers, byte(n.Uint64()))
	}
}

// via writes a value apart, and then its bytes as a layer.
func (e *Encoder) via(t *types.Type, in Node, i int32) {
	begin := e.w.Pos()
	part := e.add(types.CodedPart, begin)
	e.out.set(part, types.NullType, 0)
	data := e.encodeExpanded(t, in, i)
	if e.failed() {
		return
	}
	e.layered += len(data)
	if e.layered > e.limits.Size {
		e.failSize()
		return
	}
	e.steps += stepsPerByte * len(data)

	nodes, temp, cut := e.out.mark(), e.temp.mark(), e.cut
	e.cut = false
	bytes := e.scalar(types.BytesType, 0)
	e.temp.setText(bytes.i, types.BytesType, data)
	layer := e.add(types.NativePart, begin)
	e.layer(t.Layer, bytes, layer)
	if e.lenient { // a fuzzer changes the layer's own items, length and end mark
		e.close(layer)
	} else {
		e.out.truncate(nodes)
	}
	e.cut = e.cut || cut
	e.temp.truncate(temp)

	e.out.nodes[part].width = uint32(e.w.Pos() - begin)
	e.tamperWith(part)
}

func (e *Encoder) layer(t *types.Type, bytes Node, i int32) {
	switch {
	case t.Kind == types.List && !e.lenient:
		e.layerItems(t, bytes.Bytes())
	case t.Shape.Kind == types.List:
		list := e.scalar(t.Shape, uint64(bytes.Len()))
		for _, b := range bytes.Bytes()[:min(bytes.Len(), e.limits.Values+1)] {
			e.temp.set(e.temp.add(t.Shape.Fields[0], 0, 0), types.UintType, uint64(b))
		}
		e.temp.seal(list.i)
		e.fill(t, list, i)
	default:
		e.fill(t, bytes, i)
	}
}

// layerItems is listOf for bytes. It holds one item at a time, so they do not count as values.
func (e *Encoder) layerItems(t *types.Type, data []byte) {
	e.length(t, len(data))
	outer, nodes, starts := e.list, e.out.mark(), len(e.itemStarts)
	e.list = listPlace{inside: true}
	for at := 0; at < len(data) && !e.failed(); at++ {
		temp := e.temp.mark()
		e.item(t, e.scalar(types.UintType, uint64(data[at])), len(data))
		e.temp.truncate(temp)
		e.list.previous = e.keepOnly(e.list.previous.i, nodes)
	}
	e.list = outer
	e.endList(t, len(data), starts)
	e.endsHere(t)
}
