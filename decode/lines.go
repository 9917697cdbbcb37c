package decode

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errLongLine = errors.New("line too long")

// lineReader splits text at LF, CRLF or CR. Unlike a [bufio.Scanner], it goes on after a line that is too long.
type lineReader struct {
	text   *bufio.Reader
	limit  int
	line   []byte
	number int // of the last line returned

	afterCR  bool // so an LF that comes next belongs to the last line
	skipping bool // the rest of a line that was too long

	repeat    bool // next gives its last result again
	repeatErr error
}

func newLineReader(r io.Reader, limit int) *lineReader {
	text := transform.NewReader(bufio.NewReaderSize(r, chunkSize), unicode.BOMOverride(transform.Nop))
	return &lineReader{text: bufio.NewReader(text), limit: limit}
}

// unread makes next repeat its last result, whose error was err.
func (l *lineReader) unread(err error) {
	l.repeat = true
	l.repeatErr = err
}

// next returns a line without its ending, valid until the next call.
func (l *lineReader) next() ([]byte, error) {
	if l.repeat {
		l.repeat = false
		if l.repeatErr != nil {
			return nil, l.repeatErr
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
	text, _, whole = bytes.Cut(text, []byte{'\n'})
	text, _, l.afterCR = bytes.Cut(text, []byte{'\r'})
	whole = whole || l.afterCR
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
	lines := []byte("{")
	size := 0
	for {
		line, err := l.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		text := bytes.TrimLeft(line, " \t")
		size += len(text) + 1
		if size <= l.limit {
			lines = roomFor(lines, size+1, l.limit+1)
			lines = append(lines, ' ')
			lines = append(lines, text...)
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
