package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Compression is a format of compressed data that a schema can name.
type Compression struct {
	// NewCompressor returns a compressor that keeps its state from one call to the next.
	NewCompressor func() Compressor
	// EndsItself says that a reader can find the end of the data without a length.
	EndsItself bool
	// size returns the bytes of the stream that data begins with, for a format whose reader would go on to the next.
	size func(data []byte) (int, error)
	// open returns a reader of what input expands to. It may reuse the reader that it returned last, if it is given that.
	open func(last io.Reader, input *bytes.Reader) (io.Reader, error)
	// expand stands in for open in a format that is not a stream.
	expand func(dst, data []byte, most int) ([]byte, error)
}

// Compressor returns some bytes compressed. The result is valid until the next call.
type Compressor func(data []byte) ([]byte, error)

// Compressions holds every compression by its name in the language.
var Compressions = map[string]*Compression{
	"deflate": {EndsItself: true, open: openDeflate, NewCompressor: newDeflateCompressor},
	"gzip":    {EndsItself: true, open: openGzip, NewCompressor: newGzipCompressor},
	"zlib":    {EndsItself: true, open: openZlib, NewCompressor: newZlibCompressor},
	"zstd":    {EndsItself: true, size: zstdFrameSize, open: openZstd, NewCompressor: newZstdCompressor},
	"lz4":     {expand: expandLZ4, NewCompressor: newLZ4Compressor},
}

// The ways in which expanding fails, beside damage.
var (
	ErrTooLarge = errors.New("too large")
	ErrLeftOver = errors.New("bytes follow its end")
)

// Expander expands one format, and keeps its state from one call to the next.
type Expander struct {
	format *Compression
	input  bytes.Reader
	reader io.Reader
}

// NewExpander returns an expander of the format.
func (c *Compression) NewExpander() *Expander { return &Expander{format: c} }

// Expand appends what data expands to, unless dst would pass most bytes.
func (x *Expander) Expand(dst, data []byte, most int) ([]byte, error) {
	if x.format.expand != nil {
		return x.format.expand(dst, data, most)
	}
	x.input.Reset(data)
	reader, err := x.format.open(x.reader, &x.input)
	if err == nil {
		x.reader = reader
	} else if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	for err == nil && len(dst) <= most {
		if len(dst) == cap(dst) {
			dst = growFor(dst, 2*len(dst)+1024, most)
		}
		var n int
		n, err = reader.Read(dst[len(dst):min(cap(dst), most+1)])
		dst = dst[:len(dst)+n]
	}
	switch {
	case len(dst) > most || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return dst, ErrTooLarge
	case !errors.Is(err, io.EOF):
		return dst, err
	case x.input.Len() > 0:
		return dst, fmt.Errorf("%d %w", x.input.Len(), ErrLeftOver)
	}
	return dst, nil
}

// ExpandFirst is Expand for the one stream that data begins with. It returns the bytes of that stream too.
func (x *Expander) ExpandFirst(dst, data []byte, most int) (expanded []byte, size int, err error) {
	if x.format.size != nil {
		size, err = x.format.size(data)
		if err != nil {
			return dst, 0, err
		}
		data = data[:size]
	}
	expanded, err = x.Expand(dst, data, most)
	if errors.Is(err, ErrLeftOver) {
		err = nil
	}
	return expanded, len(data) - x.input.Len(), err
}

// growFor makes room for size bytes. Past a mebibyte it makes room for most at once, rather than copy again and again.
func growFor(dst []byte, size, most int) []byte {
	if size <= cap(dst) {
		return dst
	}
	size = max(size, 2*cap(dst))
	if size > 1<<20 {
		size = max(size, most+most/8) + 16 // the rest is for the padding that a decoder puts after each region
	}
	return append(make([]byte, 0, size), dst...)
}

func openZlib(last io.Reader, input *bytes.Reader) (io.Reader, error) {
	if reader, reusable := last.(zlib.Resetter); reusable {
		return last, reader.Reset(input, nil)
	}
	return zlib.NewReader(input)
}

func openDeflate(last io.Reader, input *bytes.Reader) (io.Reader, error) {
	if reader, reusable := last.(flate.Resetter); reusable {
		return last, reader.Reset(input, nil)
	}
	return flate.NewReader(input), nil
}

// openGzip reads one member.
func openGzip(last io.Reader, input *bytes.Reader) (io.Reader, error) {
	reader, reusable := last.(*gzip.Reader)
	if !reusable {
		reader = &gzip.Reader{}
	}
	err := reader.Reset(input)
	reader.Multistream(false)
	return reader, err
}

// zstdFrameSize walks the blocks of a frame, as RFC 8878 lays them out.
func zstdFrameSize(data []byte) (int, error) {
	var header zstd.Header
	if err := header.Decode(data); err != nil {
		return 0, err
	}
	if header.Skippable {
		return 0, errors.New("it begins with a skippable frame")
	}
	const blockHeader, runLength, checksum = 3, 1, 4
	size := header.HeaderSize
	for last := false; !last; {
		if size+blockHeader > len(data) {
			return 0, io.ErrUnexpectedEOF
		}
		word := int(data[size]) | int(data[size+1])<<8 | int(data[size+2])<<16
		content := word >> 3
		if word>>1&3 == runLength {
			content = 1
		}
		size += blockHeader + content
		last = word&1 != 0
	}
	if header.HasCheckSum {
		size += checksum
	}
	if size > len(data) {
		return 0, io.ErrUnexpectedEOF
	}
	return size, nil
}

const zstdWindow = 8 << 20

func openZstd(last io.Reader, input *bytes.Reader) (io.Reader, error) {
	if reader, reusable := last.(*zstd.Decoder); reusable {
		return last, reader.Reset(input)
	}
	return zstd.NewReader(input,
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow), zstd.WithDecoderLowmem(true))
}

// expandLZ4 reads an LZ4 frame, known by its magic, or else a block.
func expandLZ4(dst, data []byte, most int) ([]byte, error) {
	if bytes.HasPrefix(data, []byte("\x04\x22\x4d\x18")) {
		buffer := bytes.NewBuffer(dst)
		_, err := buffer.ReadFrom(io.LimitReader(lz4.NewReader(bytes.NewReader(data)), int64(most-len(dst)+1)))
		if buffer.Len() > most {
			err = ErrTooLarge
		}
		return buffer.Bytes(), err
	}
	const mostRatio = 255
	room := min(mostRatio*len(data), most-len(dst))
	dst = growFor(dst, len(dst)+room, most)
	n, err := lz4.UncompressBlock(data, dst[len(dst):len(dst)+room])
	switch {
	case err != nil && room < mostRatio*len(data):
		return dst, ErrTooLarge
	case err != nil:
		return dst, errors.New("the block is malformed")
	}
	return dst[:len(dst)+n], nil
}

// streamWriter is a compressing writer that can start again.
type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

func streamCompressor(w streamWriter) Compressor {
	var output bytes.Buffer
	return func(data []byte) ([]byte, error) {
		output.Reset()
		w.Reset(&output)
		_, err := w.Write(data)
		err = errors.Join(err, w.Close())
		return output.Bytes(), err
	}
}

func newDeflateCompressor() Compressor {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // only a bad level fails
	return streamCompressor(w)
}

func newGzipCompressor() Compressor { return streamCompressor(gzip.NewWriter(nil)) }

func newZlibCompressor() Compressor { return streamCompressor(zlib.NewWriter(nil)) }

func newZstdCompressor() Compressor {
	var output []byte
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false),
		zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
	return func(data []byte) ([]byte, error) {
		if err != nil {
			return nil, err
		}
		output = encoder.EncodeAll(data, output[:0])
		return output, nil
	}
}

func newLZ4Compressor() Compressor {
	var output []byte
	var compressor lz4.Compressor
	return func(data []byte) ([]byte, error) {
		output = slices.Grow(output[:0], lz4.CompressBlockBound(len(data)))
		n, err := compressor.CompressBlock(data, output[:cap(output)])
		return output[:n], err
	}
}
