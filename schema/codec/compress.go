package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

const zstdWindow = 8 << 20

var (
	errTooLarge = errors.New("too large")
	errLeftOver = errors.New("bytes follow its end")
)

// expander keeps decompressors from one message to the next.
type expander struct {
	input bytes.Reader
	zlib  io.ReadCloser
	zstd  *zstd.Decoder
}

// expand appends what data expands to, unless dst would pass most bytes.
func (x *expander) expand(dst, data []byte, algorithm string, most int) (_ []byte, err error) {
	x.input.Reset(data)
	var r io.Reader
	switch {
	case algorithm == "lz4":
		return expandLZ4(dst, data, most)
	case algorithm == "zstd" && x.zstd == nil:
		x.zstd, err = zstd.NewReader(&x.input, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow), zstd.WithDecoderLowmem(true))
		r = x.zstd
	case algorithm == "zstd":
		r, err = x.zstd, x.zstd.Reset(&x.input)
	case x.zlib == nil:
		if r, err = zlib.NewReader(&x.input); err == nil {
			x.zlib = r.(io.ReadCloser)
		}
	default:
		r, err = x.zlib, x.zlib.(zlib.Resetter).Reset(&x.input, nil)
	}
	for err == nil && len(dst) <= most {
		if len(dst) == cap(dst) {
			dst = growFor(dst, 2*len(dst)+1024, most)
		}
		var n int
		n, err = r.Read(dst[len(dst):min(cap(dst), most+1)])
		dst = dst[:len(dst)+n]
	}
	switch {
	case len(dst) > most || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return dst, errTooLarge
	case !errors.Is(err, io.EOF):
		return dst, err
	case x.input.Len() > 0:
		return dst, fmt.Errorf("%d %w", x.input.Len(), errLeftOver)
	}
	return dst, nil
}

// growFor makes room for size bytes. Past a mebibyte it makes room for most at once, rather than copy again and again.
func growFor(dst []byte, size, most int) []byte {
	if size <= cap(dst) {
		return dst
	}
	if size = max(size, 2*cap(dst)); size > 1<<20 {
		size = max(size, most+most/8) + 1 + padding // the eighth is for the padding of regions to come
	}
	return append(make([]byte, 0, size), dst...)
}

// expandLZ4 reads an LZ4 frame, known by its magic, or else a block.
func expandLZ4(dst, data []byte, most int) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\x04\x22\x4d\x18")) {
		buffer := bytes.NewBuffer(dst)
		_, err := buffer.ReadFrom(io.LimitReader(lz4.NewReader(bytes.NewReader(data)), int64(most-len(dst)+1)))
		if buffer.Len() > most {
			err = errTooLarge
		}
		return buffer.Bytes(), err
	}
	const mostRatio = 255
	room := min(mostRatio*len(data), most-len(dst))
	dst = growFor(dst, len(dst)+room, most)
	n, err := lz4.UncompressBlock(data, dst[len(dst):len(dst)+room])
	switch {
	case err != nil && room < mostRatio*len(data):
		return dst, errTooLarge
	case err != nil:
		return dst, errors.New("the block is malformed")
	}
	return dst[:len(dst)+n], nil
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
	expanded, err := d.expander.expand(out.expanded, out.arena[start:], t.Algorithm, most+padding*len(out.regions))
	if errors.Is(err, errTooLarge) {
		d.r.Fail(bitio.Limit, at, fmt.Sprintf("the %s data passes this message's decompression limit of %d bytes, or a window of 8 MiB", t.Algorithm, most))
	} else if errors.Is(err, errLeftOver) {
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

// compressor keeps compressors from one message to the next.
type compressor struct {
	output bytes.Buffer
	zlib   *zlib.Writer
	zstd   *zstd.Encoder
	lz4    *lz4.Compressor
}

// compress returns bytes that are valid until the next call.
func (c *compressor) compress(data []byte, algorithm string) (packed []byte, err error) {
	c.output.Reset()
	switch algorithm {
	case "lz4":
		if c.lz4 == nil {
			c.lz4 = &lz4.Compressor{}
		}
		packed = slices.Grow(c.output.AvailableBuffer(), lz4.CompressBlockBound(len(data)))
		n, err := c.lz4.CompressBlock(data, packed[:cap(packed)])
		return packed[:n], err
	case "zstd":
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false),
				zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
			if err != nil {
				return nil, err
			}
		}
		return c.zstd.EncodeAll(data, c.output.AvailableBuffer()), nil
	}
	if c.zlib == nil {
		c.zlib = zlib.NewWriter(&c.output)
	}
	c.zlib.Reset(&c.output)
	_, err = c.zlib.Write(data)
	err = errors.Join(err, c.zlib.Close())
	return c.output.Bytes(), err
}

func (e *Encoder) compressed(t *types.Type, in Node, i int32) {
	prefix := e.startLength(t)
	part, origin := e.add(types.CompressedPart, e.w.Pos()), e.origin
	e.origin = inExpanded
	outer, endings := e.divert(t), e.beginEndings()
	e.fill(t.Elem, in, i)
	e.verifyEndings(8*len(e.w.Bytes()), endings, false)
	inner := e.resume(outer)
	if e.origin = origin; e.failed() {
		return
	}
	packed, err := e.compressor.compress(inner.Bytes(), t.Algorithm)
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
