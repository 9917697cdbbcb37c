package captures

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	maxRecordSize = 16 << 20 // a pcap record or a pcapng block
	maxZstdWindow = 8 << 20
	readSize      = 128 << 10
)

// input is a window on the file's bytes, after decompression.
type input struct {
	source      *errorTracker
	stream      io.Reader
	compression string // empty for a plain file
	release     func()

	buf        []byte
	start, end int   // buf[start:end] is read but not consumed
	offset     int64 // of buf[start] in the stream
	err        error // why stream gives no more
}

// errorTracker remembers an I/O failure, so that it is not taken for damage that a decompressor found.
type errorTracker struct {
	io.Reader
	err error
}

func (w *errorTracker) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func openInput(source io.Reader) *input {
	in := &input{source: &errorTracker{Reader: source}, release: func() {}, buf: make([]byte, readSize)}
	in.stream = in.source
	magic := string(in.peek(4))
	switch {
	case strings.HasPrefix(magic, "\x1f\x8b"):
		in.stream, in.err = gzip.NewReader(in.restart("gzip"))
	case magic == "\x28\xb5\x2f\xfd", magic == "\x50\x2a\x4d\x18": // pzstd starts with a skippable frame
		decoder, err := zstd.NewReader(in.restart("zstd"),
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		in.err = err
		if err == nil {
			in.stream, in.release = decoder, decoder.Close
		}
	case magic == "\x04\x22\x4d\x18":
		in.stream, in.err = lz4.NewReader(in.restart("lz4")), nil
	}
	return in
}

// restart empties the window, and returns the whole source for a decompressor to read.
func (in *input) restart(compression string) io.Reader {
	head := bytes.NewReader(slices.Clone(in.buf[:in.end]))
	in.compression = compression
	in.end = 0
	return io.MultiReader(head, in.source)
}

// peek returns the next n bytes, or all that are left. They are valid until the next peek.
func (in *input) peek(n int) []byte {
	if in.end-in.start < n {
		return in.fill(n)
	}
	return in.buf[in.start:][:n]
}

func (in *input) buffered() int { return in.end - in.start }

func (in *input) consume(n int) {
	in.start += n
	in.offset += int64(n)
}

// fill reads until n bytes are buffered, and returns them or all that there are.
// The buffer grows with the bytes that arrive, not with n.
func (in *input) fill(n int) []byte {
	in.end = copy(in.buf, in.buf[in.start:in.end])
	in.start = 0
	for in.end < n && in.err == nil {
		if in.end == len(in.buf) {
			grown := make([]byte, min(4*in.end, maxRecordSize+readSize))
			copy(grown, in.buf)
			in.buf = grown
		}
		room := in.buf[in.end:]
		if in.compression == "lz4" {
			// That reader waits until it can fill the whole slice.
			room = room[:min(len(room), n-in.end)]
		}
		var got int
		got, in.err = in.stream.Read(room)
		in.end += got
	}
	return in.buf[:min(n, in.end)]
}

// fileOffset locates in the file the byte that lies ahead bytes into the window.
func (in *input) fileOffset(ahead int) int64 {
	if in.compression != "" {
		return noOffset
	}
	return in.offset + int64(ahead)
}

// fault says why a decompressor stopped early. It is empty if none did.
func (in *input) fault() string {
	switch {
	case in.compression == "", in.err == nil, in.err == io.EOF: //nolint:errorlint // lz4 wraps EOF when it is cut short
		return ""
	case errors.Is(in.err, io.ErrUnexpectedEOF), errors.Is(in.err, io.EOF):
		return fmt.Sprintf("the capture is cut short: its %s stream has no end", in.compression)
	case errors.Is(in.err, zstd.ErrWindowSizeExceeded), errors.Is(in.err, zstd.ErrDecoderSizeExceeded):
		return fmt.Sprintf("the zstd window is over the limit of %d MiB; unpack the file with zstd -d", maxZstdWindow>>20)
	}
	return fmt.Sprintf("the %s stream is damaged: %v", in.compression, in.err)
}

// matchesMagic reports whether head is magic, or as much of it as a file that was cut short holds.
func matchesMagic(head []byte, magic string) bool {
	return strings.HasPrefix(magic, string(head)) && len(head) > 1
}

// otherFormats are the files that are most often given in place of a capture.
var otherFormats = []struct{ magic, what string }{
	{"PK\x03\x04", "a zip archive; unpack it first"},
	{"7z\xbc\xaf", "a 7z archive; unpack it first"},
	{"\xfd7zX", "xz data; unpack it first"},
	{"BZh", "bzip2 data; unpack it first"},
	{"\x1f\x8b", "gzip data; unpack it first"},
	{"GMBU", "a Network Monitor capture; convert it with editcap"},
	{"snoop\x00", "a snoop capture; convert it with editcap"},
	{"\xff\xfe", "UTF-16 text, which PowerShell's > also makes of a capture; save one with -w FILE"},
	{"\xfe\xff", "UTF-16 text"},
}

// describe says what input that is no capture looks like, from the bytes that have already arrived.
func (in *input) describe() string {
	subject := "it"
	if in.compression != "" {
		subject = "inside its " + in.compression + " compression it"
	}
	head := in.buf[in.start:min(in.end, in.start+256)]
	for _, l := range otherFormats {
		if bytes.HasPrefix(head, []byte(l.magic)) {
			return subject + " looks like " + l.what
		}
	}
	if !slices.ContainsFunc(head, func(b byte) bool { return b < '\t' || b > '\r' && b < ' ' }) {
		return subject + " looks like text (tcpdump saves a capture only with -w FILE)"
	}
	return fmt.Sprintf("%s starts with the bytes % x (editcap converts any capture that Wireshark opens)",
		subject, head[:min(len(head), 8)])
}
