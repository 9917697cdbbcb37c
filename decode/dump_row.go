package decode

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
)

// The digits of an offset. Only od, and hexdump without -C, write seven.
const (
	shortestOffset = 4
	odHexOffset    = 6
	odOffset       = 7
	longestOffset  = 8
)

// dumpRow is a line that starts as the rows of a hex dump do, with an offset.
type dumpRow struct {
	layout   dumpLayout
	offset   int64 // -1 if it is no number in its base
	prefixed bool  // the offset starts with 0x

	// The rest is known only if readable: after the offset come groups of hex digits, and perhaps their text.
	readable bool
	data     []byte // the groups, in the order written
	group    int    // digits in the first
	hasText  bool
	hasBars  bool // around the text
}

// dumpLayout is what the rows of one dump have in common.
type dumpLayout struct {
	digits int
	colon  bool
	gap    int // spaces before the bytes; 0 in a row that has none
}

func countHexDigits(text []byte) int {
	n := 0
	for n < len(text) && isHexDigit(text[n]) {
		n++
	}
	return n
}

// cutSpaces returns the number of spaces that text starts with, and the rest.
func cutSpaces(text []byte) (int, []byte) {
	rest := bytes.TrimLeft(text, " \t")
	return len(text) - len(rest), rest
}

// parseDumpRow returns nil if the line does not start with an offset.
func parseDumpRow(line []byte) *dumpRow {
	const longestRow = 4096
	line, prefixed := bytes.CutPrefix(bytes.TrimSpace(line), []byte("0x"))
	digits := countHexDigits(line[:min(len(line), longestOffset+1)])
	if digits < shortestOffset || digits > longestOffset || len(line) > longestRow {
		return nil
	}
	rest, colon := bytes.CutPrefix(line[digits:], []byte(":"))
	gap, rest := cutSpaces(rest)
	if gap == 0 && len(rest) > 0 || prefixed && !colon {
		return nil
	}
	row := &dumpRow{layout: dumpLayout{digits, colon, gap}, prefixed: prefixed}
	base := 16
	if row.layout.isOctal() {
		base = 8
	}
	var err error
	row.offset, err = strconv.ParseInt(string(line[:digits]), base, 64)
	if err != nil {
		row.offset = -1
	}
	row.readable = row.parseGroups(rest)
	return row
}

func (l dumpLayout) isOctal() bool { return l.digits == odOffset && !l.colon }

// parseGroups reads what follows the offset, and reports whether that is readable.
func (r *dumpRow) parseGroups(rest []byte) bool {
	r.group = countHexDigits(rest)
	for len(rest) > 0 {
		digits := countHexDigits(rest)
		if digits == 0 || digits%2 != 0 || digits > r.group {
			return false
		}
		r.data, _ = hex.AppendDecode(r.data, rest[:digits]) // they are hex digits, in pairs
		var gap int
		gap, rest = cutSpaces(rest[digits:])
		switch {
		case len(rest) == 0:
		case gap >= 2 && r.takeText(rest):
			return true
		case rest[0] == '#':
			return gap < 2 || len(rest) > 1 && rest[1] == ' '
		case gap != 1 && (gap != 2 || len(r.data)%8 != 0):
			return false
		}
	}
	return true
}

// takeText reports whether text shows the row's bytes as characters. This tells a text column from
// more bytes, and catches bytes that are out of order. Dots and spaces do not count, as tools differ in them.
func (r *dumpRow) takeText(text []byte) bool {
	visible := func(b []byte) []byte {
		return slices.DeleteFunc(slices.Clone(b), func(c byte) bool { return c <= ' ' || c > '~' || c == '.' })
	}
	want, got := visible(r.data), visible(text)
	last := len(got) - 1
	if last == len(want)+1 && (got[0] == '|' && got[last] == '|' || got[0] == '>' && got[last] == '<') {
		r.hasBars = true
		got = got[1:last]
	}
	r.hasText = bytes.Equal(got, want)
	return r.hasText
}
