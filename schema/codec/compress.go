package codec

import (
	"errors"
	"fmt"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// expander returns the decoder's own expander for a compressed type, which it keeps from one message to the next.
func (d *Decoder) expander(t *types.Type) *wire.Expander {
	if d.expanders[t.Algorithm] == nil {
		d.expanders[t.Algorithm] = wire.Compressions[t.Algorithm].NewExpander()
	}
	return d.expanders[t.Algorithm]
}

// compressor is expander for an encoder.
func (e *Encoder) compressor(t *types.Type) wire.Compressor {
	if e.compressors[t.Algorithm] == nil {
		e.compressors[t.Algorithm] = wire.Compressions[t.Algorithm].NewCompressor()
	}
	return e.compressors[t.Algorithm]
}

func (d *Decoder) compressed(t *types.Type, i int32) {
	bits := d.span(t)
	if d.r.SetOrder(t.Order); d.r.Failure() != nil {
		return
	}
	out, at := d.out, d.r.Pos()
	part, start := d.add(types.CompressedPart, at), len(out.arena)
	out.arena = d.r.AppendBits(out.arena, bits)
	out.setArena(part, types.BytesType, start)
	d.finish(part, d.r.Pos())

	most, first := min(1<<20+1024*out.size, d.limits.Size), len(out.expanded)
	expanded, err := d.expander(t).Expand(out.expanded, out.arena[start:], most+padding*len(out.regions))
	if errors.Is(err, wire.ErrTooLarge) {
		d.r.Fail(bitio.Limit, at, fmt.Sprintf("the %s data passes this message's decompression limit of %d bytes, or a window of 8 MiB", t.Algorithm, most))
	} else if errors.Is(err, wire.ErrLeftOver) {
		d.r.Fail(bitio.Trailing, at, fmt.Sprintf("the %s data is whole, but %v", t.Algorithm, err))
	} else if err != nil {
		d.r.Fail(bitio.Range, at, fmt.Sprintf("the %s data is damaged: %v", t.Algorithm, err))
	}
	if !d.spend(256) || d.r.Failure() != nil {
		return
	}
	size := len(expanded) - first
	out.expanded, out.regions = append(expanded, make([]byte, padding)...), append(out.regions, [2]int{first, first + size})
	d.steps += stepsPerByte / 4 * size

	outer, buf, origin := d.r, d.buf, d.origin
	d.buf, d.origin = out.expanded, inExpanded
	d.r.Reset(d.buf)
	d.r.Skip(8 * first)
	d.region(t.Elem, i, 8*size, false)
	failure := d.r.Failure()
	d.r, d.buf, d.origin = outer, buf, origin
	if failure != nil {
		failure.Bit, failure.Message = at, fmt.Sprintf("%s (at bit %d of the decompressed data)", failure.Message, failure.Bit-8*first)
		d.refail(failure)
	}
}

func (e *Encoder) compressed(t *types.Type, in Node, i int32) {
	prefix := e.startLength(t)
	part, origin := e.add(types.CompressedPart, e.w.Pos()), e.origin
	e.origin = inExpanded
	outer, endings := e.divert(t), e.beginEndings()
	wasExact := e.exact
	e.exact = false
	e.fill(t.Elem, in, i)
	e.exact = wasExact
	e.verifyEndings(8*len(e.w.Bytes()), endings, false)
	inner := e.resume(outer)
	if e.origin = origin; e.failed() {
		return
	}
	packed, err := e.compressor(t)(inner.Bytes())
	if err != nil {
		e.fail(bitio.Value, "cannot compress: "+err.Error())
	}
	e.spend(256)
	e.w.SetOrder(t.Order)
	e.w.PutBytes(packed)
	e.out.set(part, types.BytesType, 0)
	e.out.nodes[part].width = uint32(8 * len(packed))
	e.tamperWith(part)
	e.endLength(t, prefix, (e.w.Pos()-int(e.out.nodes[part].offset&^inExpanded)+7)/8)
}
