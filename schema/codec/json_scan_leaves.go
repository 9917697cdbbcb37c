package codec

import (
	"math"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/bitio"
)

// scanLeaves reads a run of short keys with usual numbers and names, and reports whether there was any.
// It stops after a value. It is the hot loop of reading JSON.
func (p *Parser) scanLeaves(s *scanPlace) bool {
	out, before := p.out, s.count
	for from, next := s.at, s.next; uint(next) < uint(len(s.members)); {
		here := (*jsontext.Room)(p.padded[from : from+roomSize : from+roomSize])
		m := &s.members[next]
		if !m.matches((*[prefixSize]byte)(here[:])) {
			next++
			continue
		}
		if m.size > prefixSize || s.slots&m.slotBit != 0 || len(out.nodes) >= p.limits.Values {
			break
		}
		value, end := uint64(0), 0
		f := m.form
		switch {
		case f.kind == unsignedForm || f.kind == signedForm:
			value, end = f.scanInteger(here, m.size)
		case f.width > 0:
			value, end = f.scanFloat(here, m.size)
		case f.kind == namedForm:
			value, end = f.scanName(here, m.size)
		}
		after := here[end&63]
		if end == 0 || after != ',' && after != '}' && after != ']' {
			break
		}
		out.nodes = append(out.nodes, node{bits: value, meta: m.meta})
		s.take(m, next)
		s.at = from + end
		if after != ',' {
			break
		}
		from, next = s.at+1, s.next
	}
	return s.count > before
}

// The scan of a leaf returns its bits and the place after them, or else a place of 0.

func (f *jsonForm) scanName(text *jsontext.Room, at int) (value uint64, end int) {
	name := (*[prefixSize]byte)(text[at&31:])
	for i := range f.spellings {
		spelling := &f.spellings[i]
		if spelling.matches(name) {
			return uint64(i), at + spelling.size
		}
	}
	return 0, 0
}

// scanInteger takes up to 16 digits.
func (f *jsonForm) scanInteger(text *jsontext.Room, at int) (value uint64, end int) {
	negative := isMinus(text[at&63])
	at += int(negative)
	value, end = jsontext.ScanDigits(text, at)
	if !isWholePart(text, at, end) || f.kind == unsignedForm && negative != 0 {
		return 0, 0
	}
	if isDigit(text[end&63]) {
		low, after := jsontext.ScanDigits(text, end)
		value, end = value*jsontext.PowerOfTen(after-end)+low, after
	}
	return (value ^ -negative) + negative, end
}

// scanFloat takes up to 15 digits. Both sides of its division are then exact, so it rounds as parsing would.
func (f *jsonForm) scanFloat(text *jsontext.Room, at int) (bits uint64, end int) {
	negative := isMinus(text[at&63])
	at += int(negative)
	digits, end := jsontext.ScanDigits(text, at)
	if !isWholePart(text, at, end) {
		return 0, 0
	}
	unit := uint64(1)
	if text[end&63] == '.' && isDigit(text[(end+1)&63]) {
		end++
		for isDigit(text[end&63]) && end-at <= 15 {
			more, after := jsontext.ScanDigits(text, end)
			scale := jsontext.PowerOfTen(after - end)
			digits, unit, end = digits*scale+more, unit*scale, after
		}
	}
	if end-at > len(".")+15 {
		return 0, 0
	}
	bits = math.Float64bits(float64(int64(digits))/float64(int64(unit))) | negative<<63
	if f.width == 64 {
		return bits, end
	}
	return roundToWidth(bits, f.width, end)
}

// roundToWidth turns a scanned f64 into an f32 or a half.
func roundToWidth(double uint64, width, end int) (uint64, int) {
	const dropped, halfway, largestHalf = 1<<29 - 1, 1 << 28, 65504
	v := math.Float64frombits(double)
	switch {
	case width == 32 && double&dropped != halfway: // at a tie, the digits that the f64 lost would decide
		return uint64(math.Float32bits(float32(v))), end
	case width == 16 && math.Abs(v) <= largestHalf:
		return uint64(bitio.FloatToHalf(v)), end
	}
	return 0, 0
}

// isWholePart reports whether the digits between two places are some, and have no leading zero.
func isWholePart(text *jsontext.Room, at, end int) bool {
	return end > at && (text[at&63] != '0' || end == at+1)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isMinus(c byte) uint64 {
	if c == '-' {
		return 1
	}
	return 0
}
