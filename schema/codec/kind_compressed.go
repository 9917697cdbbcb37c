package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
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

// mostExpanded returns the most bytes that may expand from the message, in all.
func (d *Decoder) mostExpanded() int { return min(1<<20+1024*d.out.size, d.limits.Size) }

func (d *Decoder) roomToExpand() int {
	return d.mostExpanded() + bitword.Padding*len(d.out.regions) - len(d.out.expanded)
}

func (d *Decoder) compressed(t *types.Type, i int32) {
	bits := d.r.Left() &^ 7
	if t.Length.Kind != types.SelfEnding {
		bits = d.span(t)
	}
	d.r.SetOrder(t.Order)
	if d.r.Failure() != nil {
		return
	}
	out, at := d.out, d.r.Pos()
	expanded, size, err := d.expand(t, bits)
	part := d.add(types.CompressedPart, at)
	start := len(out.arena)
	out.arena = d.r.AppendBits(out.arena, 8*size)
	out.setArena(part, types.BytesType, start)
	d.finish(part, d.r.Pos())
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		const format = "the %s data passes this message's decompression limit of %d bytes, or a window of 8 MiB"
		d.r.Fail(bitio.Limit, at, fmt.Sprintf(format, t.Algorithm, d.mostExpanded()))
	case errors.Is(err, wire.ErrLeftOver):
		d.r.Fail(bitio.Trailing, at, fmt.Sprintf("the %s data is whole, but %v", t.Algorithm, err))
	case errors.Is(err, io.ErrUnexpectedEOF) && t.Length.Kind == types.SelfEnding:
		left := terminal.Plural(bits/8, "byte")
		d.r.Fail(bitio.Truncated, at, fmt.Sprintf("the %s data does not end within the %s left", t.Algorithm, left))
	case err != nil:
		d.r.Fail(bitio.Range, at, fmt.Sprintf("the %s data is damaged: %v", t.Algorithm, err))
	}
	if d.spend(256) && d.r.Failure() == nil {
		d.readExpanded(t, i, expanded, at)
	}
}

// expand appends to the value's expanded data what the next bits, or the stream that they begin with, expand to.
// It returns the bytes that that takes, and reads nothing.
func (d *Decoder) expand(t *types.Type, bits int) (expanded []byte, size int, err error) {
	data := d.buf[d.r.Pos()/8:][:bits/8]
	probe := d.r
	if probe.Pos()%8 != 0 {
		data = probe.AppendBits(d.layers[len(d.layers):], bits)
		d.steps -= len(data) / 16
	}
	most := len(d.out.expanded) + d.roomToExpand()
	if t.Length.Kind == types.SelfEnding {
		return d.expander(t).ExpandFirst(d.out.expanded, data, most)
	}
	expanded, err = d.expander(t).Expand(d.out.expanded, data, most)
	return expanded, len(data), err
}

// readExpanded reads what t holds from newly expanded bytes, which came from a position.
// They are those that expanded has beyond the value's own expanded data.
func (d *Decoder) readExpanded(t *types.Type, i int32, expanded []byte, at int) {
	out := d.out
	first, size := len(out.expanded), len(expanded)-len(out.expanded)
	out.expanded = padded(expanded)
	out.regions = append(out.regions, [2]int{first, first + size})
	d.steps += stepsPerByte / 4 * size

	outer, buf, origin := d.r, d.buf, d.origin
	d.buf, d.origin = out.expanded, inExpanded
	d.r.Reset(d.buf)
	d.r.Skip(8 * first)
	d.region(t.Elem, i, 8*size, false)
	failure := d.r.Failure()
	d.r, d.buf, d.origin = outer, buf, origin
	if failure == nil {
		return
	}
	where := "decompressed data"
	if t.Kind == types.Via {
		where = "layer's bytes"
	}
	// Only the innermost place is named, since layers may nest as deep as values do.
	if !strings.Contains(failure.Message, " (at bit ") {
		failure.Message = fmt.Sprintf("%s (at bit %d of the %s)", failure.Message, failure.Bit-8*first, where)
	}
	failure.Bit = at
	if d.framing() && failure.Kind != bitio.Limit {
		d.recoverInFrame(failure, i)
		return
	}
	d.restoreFailure(failure)
}

func (e *Encoder) compressed(t *types.Type, in Node, i int32) {
	prefix := e.startLength(t)
	part := e.add(types.CompressedPart, e.w.Pos())
	data := e.encodeExpanded(t, in, i)
	if e.failed() {
		return
	}
	packed, err := e.compressor(t)(data)
	if err != nil {
		e.fail(bitio.Value, "cannot compress: "+err.Error())
	}
	e.spend(256)
	e.w.SetOrder(t.Order)
	e.w.PutBytes(packed)
	e.out.set(part, types.BytesType, 0)
	e.out.nodes[part].width = uint32(8 * len(packed))
	e.tamperWith(part)
	bits := e.w.Pos() - e.out.nodes[part].pos()
	e.endLength(t, prefix, (bits+7)/8)
}

// encodeExpanded writes what t holds apart from the message, as expanded data.
// It returns those bytes, which are valid until the next divert.
func (e *Encoder) encodeExpanded(t *types.Type, in Node, i int32) []byte {
	origin, wasExact := e.origin, e.exact
	e.origin, e.exact = inExpanded, false
	outer := e.divert(t)
	endings := e.beginEndings()
	e.fill(t.Elem, in, i)
	e.verifyEndings(8*len(e.w.Bytes()), endings, false)
	e.origin, e.exact = origin, wasExact
	return e.resume(outer).Bytes()
}
