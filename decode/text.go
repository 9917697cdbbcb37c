package decode

import (
	"bytes"
	"errors"
	"fmt"
	"io"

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
	first := true
	for s.err == nil {
		line, err := lines.next()
		number := lines.number
		if err == nil && format == Records && string(line) == "{" {
			line, err = lines.indentedObject()
		}
		text := bytes.TrimSpace(line)
		switch {
		case errors.Is(err, errLongLine):
			const tooLong = "the line is longer than the limit of %s (raise it with --max-message-size)"
			s.report(Problem{Line: number, Message: fmt.Sprintf(tooLong, terminal.Bytes(lines.limit))})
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
			s.connections.assign(m)
			s.emit(m)
		}
	}
	return nil
}

// checkFirstLine refuses, once, an input in which every line would be a problem.
func checkFirstLine(line []byte, format Format) error {
	switch {
	case bytes.IndexByte(line, 0) >= 0 && format == Records:
		return errors.New("it should be jsonl text, but is binary, or UTF-16 without a byte order mark. " +
			"pktool decode -f jsonl turns a capture into records")
	case bytes.IndexByte(line, 0) >= 0:
		return fmt.Errorf("it should be %s text, but is binary, or UTF-16 without a byte order mark", format)
	case format == Records && bytes.TrimSpace(line)[0] == '[':
		return errors.New("it is a JSON array, not a record a line; jq -c '.[]' turns one into the other")
	}
	return nil
}
