package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/codec"
)

// ParseHex reads bytes written as pairs of hex digits in either case. White space, colons, dashes,
// commas, 0x and \x may come between bytes, and # starts a comment. After 0x, one digit makes a byte too.
// A hex dump with offsets, as Wireshark, xxd or hexdump -C write one, gives its bytes without the offsets.
func ParseHex(text string) ([]byte, error) {
	reader := hexReader{lines: newLineReader(strings.NewReader(text), len(text)), maxSize: codec.MostSize}
	var payload []byte
	var err error
	for messages := 0; err == nil; messages++ {
		reader.peek() // skips blank lines and comments
		line, end := reader.lines.next()
		if end != nil {
			break
		}
		payload, err = reader.message(nil, line)
		if err == nil && reader.dumps > 0 && messages > 0 {
			err = errors.New("a hex dump must be the only message here; a .hex file can hold several")
		}
	}
	if reader.dumps > 0 {
		return payload, err
	}
	return appendHex([]byte{}, []byte(text))
}

const notHex = 0xff

// hexValues gives each character's value as a hex digit, or notHex.
var hexValues = func() (values [256]byte) {
	for c := range values {
		values[c] = notHex
	}
	for i := range byte(16) {
		values["0123456789abcdef"[i]] = i
		values["0123456789ABCDEF"[i]] = i
	}
	return values
}()

// appendHex appends the bytes of plain hex, as [ParseHex] describes it. Each round takes a run of digits and what ends it.
func appendHex(dst, text []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(text)/2)
	column := func(i int) int { return utf8.RuneCount(text[:i]) + 1 }
	for i := 0; i < len(text); {
		prefixed := hasHexPrefix(text[i:])
		if prefixed {
			i += 2
		}
		start := i
		// The hot loop of hex input: one comparison tests both digits, since notHex has every bit set.
		for ; i+1 < len(text) && hexValues[text[i]]|hexValues[text[i+1]] != notHex; i += 2 {
			dst = append(dst, hexValues[text[i]]<<4|hexValues[text[i+1]])
		}
		if i < len(text) && isHexDigit(text[i]) { // one digit is left over
			switch {
			case prefixed && i == start:
				dst = append(dst, hexValues[text[i]])
			case i > start && text[i] == '0' && i+1 < len(text) && isX(text[i+1]):
				continue // it starts the next prefix
			case i+1 == len(text) || text[i+1] == '#' || text[i+1] == '\\' || separatorSize(text[i+1:]) > 0:
				return dst, fmt.Errorf("invalid hex at column %d: an odd number of digits (%d)", column(start), i+1-start)
			}
			i++
		}
		size := separatorSize(text[i:])
		switch {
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

func isHexDigit(c byte) bool { return hexValues[c] != notHex }

func isX(c byte) bool { return c == 'x' || c == 'X' }

// hasHexPrefix reports whether text starts with 0x or \x, and then a digit.
func hasHexPrefix(text []byte) bool {
	return len(text) > 2 && (text[0] == '0' || text[0] == '\\') && isX(text[1]) && isHexDigit(text[2])
}

// separatorSize returns the size of the separator of hex bytes that text starts with, or 0.
func separatorSize(text []byte) int {
	r, size := utf8.DecodeRune(text)
	if r == ':' || r == '-' || r == ',' || unicode.IsSpace(r) {
		return size
	}
	return 0
}
