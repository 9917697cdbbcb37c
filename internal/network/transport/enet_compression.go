package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// enetInflater expands the bodies of compressed datagrams. The zero value is ready for use.
type enetInflater struct {
	zlib   io.ReadCloser
	zstd   *zstd.Decoder
	ranges *rangeDecoder
	buffer []byte
}

// compressionOf names the format whose header a block starts with, or returns "".
func compressionOf(block []byte) string {
	switch {
	case bytes.HasPrefix(block, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd"
	case len(block) >= 2 && block[0]&0x8f == 8 && binary.BigEndian.Uint16(block)%31 == 0:
		return "zlib"
	}
	return ""
}

// inflate returns the format of a block, and its contents, which are valid until the next call.
func (f *enetInflater) inflate(block []byte) (compression string, body []byte, err error) {
	if f.buffer == nil {
		f.buffer = make([]byte, 0, 2*enetMaxMTU)
	}
	compression = compressionOf(block)
	switch compression {
	case "zlib":
		body, err = f.inflateZlib(block)
	case "zstd":
		body, err = f.inflateZstd(block)
	}
	// The range coder has no header, and some of its blocks start as zlib's do.
	if compression == "" || err != nil {
		expanded, rangeErr := f.inflateRange(block)
		if rangeErr == nil || compression == "" {
			compression, body, err = "range", expanded, rangeErr
		}
	}
	switch {
	case len(body) > enetMaxMTU || errors.Is(err, zstd.ErrDecoderSizeExceeded) || errors.Is(err, errRangeTooLong):
		return "", nil, fmt.Errorf("an ENet datagram inflates to more than ENet's limit of %d bytes", enetMaxMTU)
	case errors.Is(err, errNotRangeCoded):
		return "", nil, errors.New("a compressed ENet datagram is damaged, " +
			"or is not of the range coder, zlib or zstd (FastLZ is not supported)")
	case err != nil:
		return "", nil, fmt.Errorf("an ENet datagram's %s block is damaged: %w", compression, err)
	}
	return compression, body, nil
}

func (f *enetInflater) inflateRange(block []byte) (body []byte, err error) {
	// This spares the guesser most of the work on other traffic.
	first := firstRangeCoded(block)
	if first&enetUnusedFlags != 0 || enetKinds[first&15].size == 0 {
		return nil, errNotRangeCoded
	}
	if f.ranges == nil {
		f.ranges = new(rangeDecoder)
	}
	return f.ranges.expand(f.buffer, block)
}

func (f *enetInflater) inflateZlib(block []byte) (body []byte, err error) {
	if f.zlib == nil {
		f.zlib, err = zlib.NewReader(bytes.NewReader(block))
	} else {
		err = f.zlib.(zlib.Resetter).Reset(bytes.NewReader(block), nil)
	}
	if err != nil {
		f.zlib = nil
		return nil, err
	}
	buffer := bytes.NewBuffer(f.buffer)
	_, err = buffer.ReadFrom(io.LimitReader(f.zlib, enetMaxMTU+1))
	return buffer.Bytes(), err
}

func (f *enetInflater) inflateZstd(block []byte) (body []byte, err error) {
	if f.zstd == nil {
		f.zstd, err = zstd.NewReader(nil,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	return f.zstd.DecodeAll(block, f.buffer)
}
