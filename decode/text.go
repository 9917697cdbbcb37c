package decode

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pktool/pktool/internal/base/terminal"
)

// readLines yields a message for each line of hex, base64 or records, and for each hex dump.
func (s *Source) readLines(r io.Reader, format Format) error {
	// A line has room for the largest message in hex, and for a record's other keys.
	lines := newLineReader(r, 2*s.options.MaxSize+1<<20)
	defer func() { s.summary.LogEngine = s.logs.Recognize() }()
	var payload []byte
	records := recordParser{skim: s.skimValues}
	hexes := hexReader{lines: lines, maxSize: s.options.MaxSize}
	for first := true; s.err == nil; {
		line, err := lines.next()
		number := lines.number
		if err == nil && format == Records && string(line) == "{" {
			line, err = lines.indentedObject()
		}
		text := bytes.TrimSpace(line)
		switch {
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
		if first {
			if err := checkFirstLine(line, format); err != nil {
				return err
			}
			first = false
		}
		m := s.start(number)
		switch format {
		case Hex:
			payload, err = hexes.message(payload[:0], line)
		case Base64:
			payload, err = appendBase64(payload[:0], line)
		default:
			payload, err = records.parse(line, m, payload[:0])
		}
		if _, ok := errors.AsType[refusedDump](err); ok {
			return fmt.Errorf("line %d: %w", number, err)
		}
		if err == nil && len(payload) > s.options.MaxSize || errors.Is(err, errDumpTooLarge) {
			err = s.tooLarge()
		}
		if err != nil {
			s.report(Problem{Line: number, Message: err.Error()})
		} else if len(payload) > 0 || format == Records {
			m.Payload = payload
			s.logs.Message(payload)
			s.connections.place(m)
			s.emit(m)
		}
	}
	return nil
}

// checkFirstLine refuses, once, an input in which every line would be a problem.
func checkFirstLine(line []byte, format Format) error {
	switch {
	case bytes.IndexByte(line, 0) >= 0 && format == Records:
		return errors.New("it should be jsonl text, but is binary, or UTF-16 without a byte order mark. pktool decode -f jsonl turns a capture into records")
	case bytes.IndexByte(line, 0) >= 0:
		return fmt.Errorf("it should be %s text, but is binary, or UTF-16 without a byte order mark", format)
	case format == Records && bytes.TrimSpace(line)[0] == '[':
		return errors.New("it is a JSON array, not a record a line; jq -c '.[]' turns one into the other")
	}
	return nil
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

	held    bool // next gives its last result again
	heldErr error
}

func newLineReader(r io.Reader, limit int) *lineReader {
	text := transform.NewReader(bufio.NewReaderSize(r, chunkSize), unicode.BOMOverride(transform.Nop))
	return &lineReader{text: bufio.NewReader(text), limit: limit}
}

// unread makes next repeat its last result, whose error was err.
func (l *lineReader) unread(err error) { l.held, l.heldErr = true, err }

// next returns a line without its ending, valid until the next call.
func (l *lineReader) next() ([]byte, error) {
	if l.held {
		l.held = false
		if l.heldErr != nil {
			return nil, l.heldErr
		}
		return l.line, nil
	}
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
		size += len(piece)
		if size > l.limit {
			l.number++
			l.skipping = !whole
			return nil, errLongLine
		}
		l.line = append(roomFor(l.line, size, l.limit), piece...)
		if whole || err != nil {
			l.number++
			return l.line, nil
		}
	}
}

// roomFor makes room for a buffer to reach size. Past a few mebibytes it makes room for limit at once:
// growing by steps would leave several times as much behind, and untouched room costs no memory.
func roomFor(buffer []byte, size, limit int) []byte {
	if size > cap(buffer) && size > 4<<20 {
		return append(make([]byte, 0, limit), buffer...)
	}
	return buffer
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
	end := bytes.IndexByte(text, '\r')
	if end >= 0 {
		text, whole, l.afterCR = text[:end], true, true
	}
	used += len(text)
	if whole {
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
		size += len(text) + 1
		if size <= l.limit {
			lines = append(append(roomFor(lines, size+1, l.limit+1), ' '), text...)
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
