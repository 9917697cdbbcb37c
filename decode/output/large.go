package output

import (
	"slices"
	"unicode/utf8"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// pieceSize is how many bytes of a long text are printed between two chances to spill.
const pieceSize = 64 << 10

// manyNodes is the most that are printed between two chances to spill.
const manyNodes = 4 << 10

// value prints a node of a result as JSON. That of a large message is written out as it is made, not held.
func (p *printer) value(r *decode.Result, n codec.Node) {
	const manyBytes = 2 << 10 // few enough bytes that what they expand to is small too
	if r.Alone && (len(r.Payload) > manyBytes || n.Descendants() > manyNodes) {
		p.spillingValue(n)
	} else {
		p.buffer = p.json.Append(p.buffer, n)
	}
}

// spillingValue prints a node as JSON, with chances to spill on the way.
func (p *printer) spillingValue(n codec.Node) {
	kind := n.Type().Kind
	switch {
	case n.Descendants() <= manyNodes && textSize(n) <= pieceSize:
		p.buffer = p.json.Append(p.buffer, n)
	case !isLeaf(n):
		p.spillingItems(n)
	case kind == types.String || kind == types.CString:
		p.writeString(n.Bytes())
	case kind == types.Bytes || kind == types.Pad:
		p.quotedHex("", n.Bytes(), "")
	case kind == types.Opaque:
		p.quotedHex(`{"hex":`, n.Bytes(), "}")
	case kind == types.Bitstring:
		p.write(`{"bits":`)
		p.writeInt(n.Len())
		p.quotedHex(`,"hex":`, n.Bytes(), "}")
	default:
		p.buffer = p.json.Append(p.buffer, n)
	}
	p.spill()
}

// textSize returns the bytes of all the texts that a node's JSON shows.
func textSize(n codec.Node) (size int) {
	if n.Descendants() == 0 || isLeaf(n) {
		return len(n.Bytes())
	}
	for item := n.First(); item.Exists(); item = n.After(item) {
		size += textSize(item)
	}
	return size
}

func (p *printer) spillingItems(n codec.Node) {
	brackets := bracketsOf(n)
	separator := ""
	p.write(brackets[:1])
	for item := range n.Items() {
		name := item.Field().Name
		if name != "" {
			p.stringKey(separator, name)
			separator = ":"
		}
		p.write(separator)
		p.spillingValue(item)
		separator = ","
	}
	p.write(brackets[1:])
}

func bracketsOf(n codec.Node) string {
	if n.Type().Kind == types.List {
		return "[]"
	}
	return "{}"
}

func (p *printer) quotedHex(before string, bytes []byte, after string) {
	p.write(before + `"`)
	p.writeHex(bytes)
	p.write(`"` + after)
}

// writeString prints valid UTF-8 as a JSON string, a piece at a time.
func (p *printer) writeString(text []byte) {
	p.write(`"`)
	for len(text) > 0 {
		size := min(len(text), pieceSize)
		for size < len(text) && !utf8.RuneStart(text[size]) {
			size++
		}
		start := len(p.buffer)
		quoted := jsontext.AppendString(p.buffer, text[:size])
		p.buffer = slices.Delete(quoted[:len(quoted)-1], start, start+1) // without the piece's own quotes
		text = text[size:]
		p.spill()
	}
	p.write(`"`)
}
