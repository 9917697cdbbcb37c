package decode

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pktool/pktool/internal/terminal"
)

// readLines yields a message for each line of hex, base64 or records.
func (s *Source) readLines(r io.Reader, format Format) error {
	// A line has room for the largest message in hex, and for a record's other keys.
	lines := newLineReader(r, 2*s.options.MaxSize+1<<20)
	var payload []byte
	records := recordParser{skim: s.skimValues}
	for s.err == nil {
		line, err := lines.next()
		number := lines.number
		if err == nil && format == Records && string(line) == "{" {
			line, err = lines.indentedObject()
		}
		switch text := bytes.TrimSpace(line); {
		case errors.Is(err, errLongLine):
			s.report(Problem{Line: number, Message: fmt.Sprintf("the line is longer than the limit of %s (raise it with --max-message-size)", terminal.Bytes(lines.limit))})
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(text) == 0 || text[0] == '#':
			continue
		}
		m := s.start(number)
		if format != Records {
			payload = slices.Grow(payload[:0], min(len(line), s.options.MaxSize))
		}
		switch format {
		case Hex:
			payload, err = appendHex(payload[:0], line)
		case Base64:
			payload, err = appendBase64(payload[:0], line)
		default:
			payload, err = records.parse(line, m, payload[:0])
		}
		if err == nil && len(payload) > s.options.MaxSize {
			err = s.tooLarge()
		}
		if err != nil {
			s.report(Problem{Line: number, Message: err.Error() + encodingAdvice(line)})
		} else if len(payload) > 0 || format == Records {
			m.Payload = payload
			s.connections.place(m)
			s.emit(m)
		}
	}
	return nil
}

func encodingAdvice(line []byte) string {
	if bytes.IndexByte(line, 0) >= 0 {
		return " (the input is binary, or UTF-16 without a byte order mark; save it as UTF-8)"
	}
	return ""
}

var errLongLine = errors.New("line too long")

// lineReader splits text at LF, CRLF or CR. Unlike a [bufio.Scanner], it goes on after a line that is too long.
type lineReader struct {
	text   *bufio.Reader
	limit  int
	line   []byte
	number int // of the last line returned

	afterCR  bool // so an LF that comes next belongs to the last line
	skipping bool // the rest of a line that was too long
}

func newLineReader(r io.Reader, limit int) *lineReader {
	text := transform.NewReader(bufio.NewReaderSize(r, chunkSize), textunicode.BOMOverride(transform.Nop))
	return &lineReader{text: bufio.NewReader(text), limit: limit}
}

// next returns a line without its ending, valid until the next call.
func (l *lineReader) next() ([]byte, error) {
	// A long line is gathered in parts and joined once, since a growing slice would leave several times its size behind.
	var parts [][]byte
	l.line = l.line[:0]
	size := 0
	for {
		piece, whole, err := l.piece()
		switch {
		case err != nil && (size == 0 || !errors.Is(err, io.EOF)):
			return nil, err
		case l.skipping:
			l.skipping = !whole
			continue
		}
		if size += len(piece); size > l.limit {
			l.number++
			l.skipping = !whole
			return nil, errLongLine
		}
		if len(l.line) >= chunkSize {
			parts, l.line = append(parts, bytes.Clone(l.line)), l.line[:0]
		}
		if l.line = append(l.line, piece...); !whole && err == nil {
			continue
		}
		if l.number++; parts != nil {
			return bytes.Join(append(parts, l.line), nil), nil
		}
		return l.line, nil
	}
}

// piece returns as much of the current line as has arrived, and whether that ends it.
func (l *lineReader) piece() (text []byte, whole bool, err error) {
	if _, err := l.text.Peek(1); err != nil {
		return nil, false, err
	}
	text, _ = l.text.Peek(l.text.Buffered())
	used := 0
	if l.afterCR && text[0] == '\n' {
		text, used = text[1:], 1
	}
	l.afterCR = false
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		text, whole = text[:end], true
	}
	if end := bytes.IndexByte(text, '\r'); end >= 0 {
		text, whole, l.afterCR = text[:end], true, true
	}
	if used += len(text); whole {
		used++
	}
	_, err = l.text.Discard(used)
	return text, whole, err
}

// indentedObject joins the lines of an object whose "{" was the last line, as jq prints one without -c.
// The object ends at the first line that is neither indented nor blank.
func (l *lineReader) indentedObject() ([]byte, error) {
	lines, size := []byte("{"), 0
	for {
		line, err := l.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		text := bytes.TrimLeft(line, " \t")
		if size += len(text) + 1; size <= l.limit {
			lines = append(append(lines, ' '), text...)
		}
		if len(text) == len(line) && len(line) > 0 {
			break
		}
	}
	if size > l.limit {
		return nil, errLongLine
	}
	return lines, nil
}

// ParseHex reads bytes written as pairs of hex digits in either case. White space, colons, dashes,
// commas, 0x and \x may come between bytes, and # starts a comment. After 0x, one digit makes a byte too.
func ParseHex(text string) ([]byte, error) { return appendHex([]byte{}, []byte(text)) }

const notHex = 0xff

var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = notHex
	}
	for i := range byte(16) {
		values["0123456789abcdef"[i]], values["0123456789ABCDEF"[i]] = i, i
	}
	return values
}()

func appendHex(dst, text []byte) ([]byte, error) {
	column := func(i int) int { return utf8.RuneCount(text[:i]) + 1 }
	for i := 0; i < len(text); {
		prefixed := i+2 < len(text) && (text[i] == '0' || text[i] == '\\') && text[i+1]|0x20 == 'x' && hexValues[text[i+2]] != notHex
		if prefixed {
			i += 2
		}
		start := i
		for ; i+1 < len(text) && hexValues[text[i]]|hexValues[text[i+1]] != notHex; i += 2 {
			dst = append(dst, hexValues[text[i]]<<4|hexValues[text[i+1]])
		}
		if i < len(text) && hexValues[text[i]] != notHex {
			switch {
			case prefixed && i == start:
				dst = append(dst, hexValues[text[i]])
			case i > start && text[i] == '0' && i+1 < len(text) && text[i+1]|0x20 == 'x':
				continue
			case i+1 == len(text) || text[i+1] == '#' || text[i+1] == '\\' || separatorSize(text[i+1:]) > 0:
				return dst, fmt.Errorf("invalid hex at column %d: an odd number of digits (%d)", column(start), i+1-start)
			}
			i++
		}
		switch size := separatorSize(text[i:]); {
		case size > 0:
			i += size
		case i == len(text):
		case text[i] == '#':
			end := bytes.IndexByte(text[i:], '\n')
			if end < 0 {
				return dst, nil
			}
			i += end
		case text[i] != '\\' || i == start:
			r, _ := utf8.DecodeRune(text[i:])
			return dst, fmt.Errorf("invalid hex at column %d: %q is not a hex digit", column(i), r)
		}
	}
	return dst, nil
}

// separatorSize returns the size of the separator of hex bytes that text starts with, or 0.
func separatorSize(text []byte) int {
	if r, size := utf8.DecodeRune(text); r == ':' || r == '-' || r == ',' || unicode.IsSpace(r) {
		return size
	}
	return 0
}

// appendBase64 reads a line in the standard or the URL alphabet, with or without padding.
func appendBase64(dst, line []byte) ([]byte, error) {
	uncommented, _, _ := bytes.Cut(line, []byte("#"))
	text := bytes.TrimLeftFunc(uncommented, unicode.IsSpace)
	indent := utf8.RuneCount(uncommented[:len(uncommented)-len(text)])
	encoding := base64.RawStdEncoding
	if bytes.ContainsAny(text, "-_") {
		encoding = base64.RawURLEncoding
	}
	dst, err := encoding.AppendDecode(dst, bytes.TrimRight(bytes.TrimSpace(text), "="))
	if offset, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return dst, fmt.Errorf("invalid base64 at column %d", indent+int(offset)+1)
	}
	return dst, err
}
