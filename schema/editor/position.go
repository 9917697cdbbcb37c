package editor

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/syntax"
)

// positions converts between offsets in bytes and the protocol's positions, which count lines and UTF-16 code units from 0.
type positions struct {
	lines []syntax.Span // without their line ends
	units []uint32      // before the character that has each byte, and then before the end
}

func positionsOf(text string) positions {
	p := positions{units: make([]uint32, 0, len(text)+1)}
	start := 0
	for line := range strings.SplitSeq(text, "\n") {
		p.lines = append(p.lines, syntax.Span{Start: start, End: start + len(strings.TrimSuffix(line, "\r"))})
		start += len(line) + 1
	}
	var units uint32
	for rest := text; rest != ""; {
		character, size := utf8.DecodeRuneInString(rest)
		for range size {
			p.units = append(p.units, units)
		}
		units += uint32(utf16.RuneLen(character))
		rest = rest[size:]
	}
	p.units = append(p.units, units)
	return p
}

func (p positions) position(offset int) protocol.Position {
	after, _ := slices.BinarySearchFunc(p.lines, offset+1, func(line syntax.Span, at int) int { return line.Start - at })
	line := p.lines[after-1]
	return protocol.Position{Line: uint32(after - 1), Character: p.units[min(offset, line.End)] - p.units[line.Start]}
}

func (p positions) rangeOf(span syntax.Span) protocol.Range {
	return protocol.Range{Start: p.position(span.Start), End: p.position(span.End)}
}

// offset takes a position past the end of its line, or of the text, for that end.
func (p positions) offset(position protocol.Position) int {
	if position.Line >= uint32(len(p.lines)) {
		return len(p.units) - 1
	}
	line := p.lines[position.Line]
	offset := line.Start
	for offset < line.End && p.units[offset]-p.units[line.Start] < position.Character {
		offset++
	}
	return offset
}
