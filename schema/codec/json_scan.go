package codec

import (
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/codec/internal/jsonform"
	"github.com/pktool/pktool/schema/types"
)

// The scan reads JSON as a printer writes it: compact, and with its keys in the order of their fields. It hands a single
// unusual value to the reference parser. It reports no errors: on anything else it gives up, and the reference starts over.
// Its functions take a place in the text, and return the place after what they read, or 0 if they give up.

// longestScanned bounds the bytes of JSON, since they are copied.
const longestScanned = 256 << 10

// scan reports whether it has read the whole text as a value of type t.
func (p *Parser) scan(f *types.Field, t *types.Type, json []byte) bool {
	if isUntyped(f, t) || len(json) > longestScanned || p.skipsScan {
		return false
	}
	p.members = p.codec.jsonMembers()
	if p.members[t.Shape.ID] == nil {
		return false
	}
	form := jsonform.Of(t.Shape)
	root := jsonMember{field: f, form: &form, meta: bytecode.Meta(f, t.Shape)}
	p.padded = append(p.padded[:0], json...)
	p.padded = append(p.padded, make([]byte, roomSize)...)
	return p.opens(&root, 0) && p.scanCompound(&root, 0) == len(json)
}

// opens reports whether a member's value is a struct, a union or a list that the scan can go into.
func (p *Parser) opens(m *jsonMember, at int) bool {
	if m.form.Kind != jsonform.Compound || p.padded[at] != m.form.Opener || p.members[m.meta>>typeShift&idMask] == nil {
		return false
	}
	return !m.field.Recover || !startsWithText(p.padded[at:], `{"hex"`)
}

// scanPlace is how far the scan of a struct, a union or a list has come.
type scanPlace struct {
	at      int          // before a key, or after a value
	members []jsonMember // of its type
	next    int          // the first that may still come
	stride  int          // from a member that was read to the next: 0 in a list, whose one member repeats
	slots   uint64       // the slotBit of every member that was read
	count   int          // of values
}

// take notes that the member at an index has a value.
func (s *scanPlace) take(m *jsonMember, index int) {
	s.slots |= m.slotBit
	s.next = index + s.stride
	s.count++
}

func (p *Parser) scanCompound(outer *jsonMember, at int) int {
	out, closer := p.out, outer.form.Closer
	if p.depth == jsonDepth || len(out.nodes) >= p.limits.Values {
		return 0
	}
	i, t := len(out.nodes), p.codec.types[outer.meta>>typeShift&idMask]
	out.nodes = append(out.nodes, node{meta: outer.meta})
	s := scanPlace{at: at + 1, members: p.members[t.ID]}
	if t.Kind != types.List {
		s.stride = 1
	}
	p.depth++
	isEmpty := p.padded[s.at] == closer
	if !isEmpty && !p.scanItems(&s) {
		return 0
	}
	if p.padded[s.at] != closer {
		return 0
	}
	p.depth--
	switch {
	case t.Kind == types.List:
		out.nodes[i].bits = uint64(s.count)
	case t.Kind == types.Union && s.count == 1:
		out.nodes[i].bits = t.Members[s.members[s.next-1].field.Slot].Value.Uint64()
	case t.Kind == types.Union:
		return 0
	}
	out.seal(int32(i))
	return s.at + 1
}

// scanItems reads keys and values up to one that no comma follows, and reports whether it could.
func (p *Parser) scanItems(s *scanPlace) bool {
	for {
		m := s.find(p.padded[s.at:])
		if m == nil {
			return false
		}
		if m.form.Kind == jsonform.Compound || !p.scanLeaves(s) {
			s.take(m, s.next)
			s.at = p.scanValue(m, s.at+len(m.key))
		}
		if s.at == 0 || p.padded[s.at] != ',' {
			return s.at != 0
		}
		s.at++
	}
}

// find goes on to the member whose key a text starts with. It returns nil if there is none, or that key came before.
func (s *scanPlace) find(text []byte) *jsonMember {
	start := (*[jsonform.PrefixSize]byte)(text)
	for ; s.next < len(s.members); s.next++ {
		m := &s.members[s.next]
		if m.Matches(start) && s.slots&m.slotBit == 0 && (m.Size <= jsonform.PrefixSize || startsWithText(text, m.key)) {
			return m
		}
	}
	return nil
}

func startsWithText(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

// scanValue reads a value that is not a usual leaf.
func (p *Parser) scanValue(m *jsonMember, at int) int {
	if p.opens(m, at) {
		return p.scanCompound(m, at)
	}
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

// scanLeaves reads a run of short keys with usual numbers and names, and reports whether there was any.
// It stops after a value. It is the hot loop of reading JSON.
func (p *Parser) scanLeaves(s *scanPlace) bool {
	out, before := p.out, s.count
	for from, next := s.at, s.next; uint(next) < uint(len(s.members)); {
		here := (*jsontext.Room)(p.padded[from : from+roomSize : from+roomSize])
		m := &s.members[next]
		if !m.Matches((*[jsonform.PrefixSize]byte)(here[:])) {
			next++
			continue
		}
		if m.Size > jsonform.PrefixSize || s.slots&m.slotBit != 0 || len(out.nodes) >= p.limits.Values {
			break
		}
		value, end := uint64(0), 0
		f := m.form
		switch {
		case f.Kind == jsonform.Unsigned || f.Kind == jsonform.Signed:
			value, end = f.ScanInteger(here, m.Size)
		case f.Width > 0:
			value, end = f.ScanFloat(here, m.Size)
		case f.Kind == jsonform.Named:
			value, end = f.ScanName(here, m.Size)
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
