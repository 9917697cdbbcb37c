package tui

import (
	"encoding/hex"
	"strconv"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// summaryCells bounds the one-line form of a value, however large the value is.
const summaryCells = 240

func isContainer(n codec.Node) bool { return wire.IsContainer(n.Type().Kind) }

func isBytes(n codec.Node) bool {
	kind := n.Type().Kind
	return kind == types.Bytes || kind == types.Pad || kind == types.Opaque
}

// memberName returns the name of an enum's value, if it has one.
func memberName(n codec.Node) (string, bool) {
	t := n.Type()
	if t.Kind == types.Enum && t.Member(n.Int()) >= 0 {
		return t.Members[t.Member(n.Int())].Name, true
	}
	return "", false
}

// leaf returns the start of a value that has no items.
func (t *theme) leaf(n codec.Node) (style, string) {
	if name, named := memberName(n); named {
		return t.symbol, name
	}
	head := n.Bytes()[:min(len(n.Bytes()), summaryCells)]
	class := n.Type().Class()
	switch {
	case isBytes(n) && len(head) == 0:
		return t.faint, "empty"
	case isBytes(n) || n.Type().Kind == types.Bitstring:
		return t.text, hex.EncodeToString(head)
	case class == types.BoolClass || n.Null():
		return t.symbol, n.String()
	case class == types.IntClass || class == types.FloatClass:
		return t.number, n.String()
	case len(head) < len(n.Bytes()):
		return t.text, string(head) + "…"
	}
	return t.text, n.String()
}

// summary returns the start of a value on one line, without the fields that the schema computes.
func (t *theme) summary(n codec.Node) line {
	s := summarizer{theme: t, left: summaryCells}
	if n.Type().Kind == types.Struct {
		s.items(n)
	} else {
		s.value(n)
	}
	return s.line
}

type summarizer struct {
	*theme
	line line
	left int
}

func (s *summarizer) write(look style, text string) {
	if s.left > 0 {
		s.line = s.line.add(look, text)
		s.left -= len(text)
	}
}

func (s *summarizer) value(n codec.Node) {
	switch n.Type().Kind {
	case types.Union:
		s.write(s.strong, n.First().Field().Name)
		member := n.First()
		if member.Exists() && !member.Null() {
			if member.Type().Kind != types.Struct {
				s.write("", " ")
			}
			s.value(member)
		}
	case types.Struct:
		s.write(s.faint, "{")
		s.items(n)
		s.write(s.faint, "}")
	case types.List:
		if n.Len() > 3 {
			s.write(s.faint, strconv.Itoa(n.Len())+"×")
		}
		s.write(s.faint, "[")
		s.items(n)
		s.write(s.faint, "]")
	default:
		s.write(s.leaf(n))
	}
}

func (s *summarizer) items(n codec.Node) {
	separator := ""
	for item := n.First(); item.Exists() && s.left > 0; item = n.After(item) {
		f := item.Field()
		if f.Value != nil && !f.Let {
			continue
		}
		if f.Name != "" && item.Type().Kind != types.Union {
			separator += f.Name + "="
		}
		s.write(s.faint, separator)
		s.value(item)
		separator = " "
	}
}
