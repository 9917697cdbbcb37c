package codec

import (
	"bytes"
	"math"

	"github.com/pktool/pktool/internal/jsontext"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The scan reads JSON as a printer writes it: compact, and with its keys in the order of their fields. It hands a single
// unusual value to the plain way. It reports no errors: on anything else it gives up, and the plain way reads all again.
// Its functions take a place in the text, and return the place after what they read, or 0 if they give up.

// longestScanned bounds the bytes of JSON, since they are copied.
const longestScanned = 256 << 10

// scan reports whether it has read the whole text as a value of type t.
func (p *Parser) scan(f *types.Field, t *types.Type, json []byte) bool {
	if isUnsettled(f, t) || len(json) > longestScanned || p.plain {
		return false
	}
	p.members = p.codec.jsonMembers()
	if p.members[t.Shape.ID] == nil {
		return false
	}
	form := jsonFormOf(t.Shape)
	root := jsonMember{field: f, form: &form, meta: usualMeta(f, t.Shape)}
	p.padded = append(p.padded[:0], json...)
	p.padded = append(p.padded, make([]byte, roomSize)...)
	return p.opens(&root, 0) && p.scanCompound(&root, 0) == len(json)
}

// opens reports whether a member's value is a struct, a union or a list that the scan can go into.
func (p *Parser) opens(m *jsonMember, at int) bool {
	return m.form.kind == compoundForm && p.padded[at] == m.form.opener && p.members[m.meta>>typeShift&idMask] != nil &&
		!(m.field.Recover && bytes.HasPrefix(p.padded[at:], []byte(`{"hex"`)))
}

func (p *Parser) scanCompound(outer *jsonMember, at int) int {
	out, text, closer := p.out, p.padded, outer.form.closer
	if p.depth == jsonDepth || len(out.nodes) >= p.limits.Values {
		return 0
	}
	p.depth++
	i := len(out.nodes)
	out.nodes = append(out.nodes, node{meta: outer.meta})
	t := p.codec.types[out.nodes[i].typeID()]
	members := p.members[t.ID]
	var m *jsonMember
	var count, slots uint64
	for at++; count > 0 || text[at] != closer; at++ {
		here := (*[prefixSize]byte)(text[at : at+prefixSize])
		for len(members) > 0 && !(members[0].matches(here) && members[0].hasWholeKey(text[at:])) {
			members = members[1:]
		}
		if len(members) == 0 || slots&members[0].slotBit != 0 || len(out.nodes) >= p.limits.Values {
			return 0
		}
		m = &members[0]
		if closer == '}' {
			members = members[1:]
		}
		slots |= m.slotBit
		count++
		at += m.size
		value, size := m.form.scan((*jsontext.Room)(text[at : at+roomSize]))
		switch {
		case size > 0:
			out.nodes = append(out.nodes, node{bits: value, meta: m.meta})
			at += size
		case p.opens(m, at):
			at = p.scanCompound(m, at)
		default:
			at = p.scanPlainly(m, at)
		}
		if at == 0 || text[at] != ',' {
			break
		}
	}
	if at == 0 || text[at] != closer || t.Kind == types.Union && count != 1 {
		return 0
	}
	switch t.Kind {
	case types.List:
		out.nodes[i].bits = count
	case types.Union:
		out.nodes[i].bits = t.Members[m.field.Slot].Value.Uint64()
	}
	out.seal(int32(i))
	p.depth--
	return at + 1
}

// hasWholeKey tests what the prefix of a long key does not.
func (m *jsonMember) hasWholeKey(text []byte) bool {
	return m.size <= prefixSize || len(text) >= m.size && string(text[:m.size]) == m.key
}

func (p *Parser) scanPlainly(m *jsonMember, at int) int {
	p.s.Advance(at - p.s.Pos())
	if m.ignored {
		p.s.Value()
	} else {
		p.value(m.field, m.field.Type)
	}
	if p.failed() {
		return 0
	}
	return p.s.Pos()
}

// scan reads a usual value that is not compound, and returns its bits and its size. Otherwise the size is 0.
func (f *jsonForm) scan(text *jsontext.Room) (value uint64, size int) {
	switch f.kind {
	case namedForm:
		for i := range f.spellings {
			if name := &f.spellings[i]; name.matches((*[prefixSize]byte)(text[:])) {
				return uint64(i), name.size
			}
		}
		return 0, 0
	case plainForm, compoundForm:
		return 0, 0
	}
	var negative uint64
	if text[0] == '-' {
		negative = 1
	}
	start := int(negative)
	value, digits := jsontext.ScanDigits(text, start)
	if digits == 0 || digits > 1 && text[start] == '0' {
		return 0, 0
	}
	size = start + digits
	if isDigit(text[size&63]) {
		value, size = scanMoreDigits(text, size, value)
	}
	places := 0
	if f.width > 0 && text[size&63] == '.' {
		point := size
		fraction, count := jsontext.ScanDigits(text, point+1)
		value, size = value*jsontext.PowerOfTen(count)+fraction, point+1+count
		if isDigit(text[size&63]) {
			value, size = scanMoreDigits(text, size, value)
		}
		places = size - point - 1
		// Up to 15 digits, both sides of the division below are exact, so it rounds as parsing would.
		if places == 0 || size-start > len(".")+15 {
			return 0, 0
		}
	}
	if next := text[size&63]; next != ',' && next != '}' && next != ']' {
		return 0, 0
	}
	switch {
	case f.kind == signedForm, f.kind == unsignedForm && negative == 0:
		return (value ^ -negative) + negative, size
	case f.kind == unsignedForm:
		return 0, 0
	}
	double := math.Float64bits(float64(int64(value))/float64(int64(jsontext.PowerOfTen(places)))) | negative<<63
	if f.width == 64 {
		return double, size
	}
	return roundToWidth(double, f.width, size)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// scanMoreDigits adds up to eight digits to the end of a number.
func scanMoreDigits(text *jsontext.Room, at int, value uint64) (longer uint64, after int) {
	more, count := jsontext.ScanDigits(text, at)
	return value*jsontext.PowerOfTen(count) + more, at + count
}

// roundToWidth rounds an f64 that was read from a text of some size. It returns what [jsonForm.scan] does.
func roundToWidth(double uint64, width, size int) (uint64, int) {
	const dropped, halfway, largestHalf = 1<<29 - 1, 1 << 28, 65504
	switch v := math.Float64frombits(double); {
	case width == 32 && double&dropped != halfway: // at a tie, the digits that the f64 lost would decide
		return uint64(math.Float32bits(float32(v))), size
	case width == 16 && math.Abs(v) <= largestHalf:
		return uint64(bitio.FloatToHalf(v)), size
	}
	return 0, 0
}
