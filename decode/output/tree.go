package output

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const (
	columnWidth = 7
	maxIndent   = 64 // deeper levels share a column, so that output stays in proportion to the message
	dumpWidth   = 16
)

// tree prints a message with a row for each value and each part of its wire form.
func (p *printer) tree(r *decode.Result) {
	p.heading(r)
	p.treeOf(r, r.Root(), p.wantsPayload(r))
}

// treeOf ends a heading, and prints a node of the message under it.
func (p *printer) treeOf(r *decode.Result, root codec.Node, payload bool) {
	p.write("\n")
	if root.Exists() {
		p.paint(p.style.aside, "    bit  width")
		p.write("\n")
		if root.Type().Kind == types.Struct {
			p.rows(root, 0)
		} else {
			p.row(root, -1, 0)
		}
	}
	if r.Err != nil {
		p.write("  ")
		p.failure(r)
		p.write("\n")
	}
	if payload {
		p.dump(r.Payload)
	}
	p.write("\n")
}

func (p *printer) rows(parent codec.Node, depth int) {
	index := 0
	for child := range parent.Children() {
		if child.Field().Role == types.Hidden && child.Width() == 0 {
			continue // it is neither on the wire nor in the value
		}
		p.row(child, index, depth)
		if child.Field().Role == types.Visible {
			index++
		}
	}
}

// row prints a node and all inside it. The index names a list's item; the root has -1.
func (p *printer) row(n codec.Node, index, depth int) {
	p.write(string(p.style.aside))
	p.column(n.Offset(), n.Expanded())
	p.column(n.Width(), false)
	p.write(p.style.aside.End())
	for range min(depth, maxIndent) + 1 {
		p.write("  ")
	}
	f := n.Field()
	switch {
	case f.Role > types.Hidden:
		p.paint(p.style.aside, "("+f.Name+")")
	case f.Name != "":
		p.paint(p.style.name, terminal.Escape(f.Name))
	case index < 0:
		p.paint(p.style.name, "value")
	default:
		p.write("[")
		p.writeInt(index)
		p.write("]")
	}
	switch {
	case n.Null() && n.Field().Role == types.Part: // the bits of a field that is left out
	case isLeaf(n):
		p.write(" = ")
		p.leaf(n)
		raw, ok := n.Raw()
		if ok && n.Width() > 0 {
			p.paint(p.style.aside, "  raw "+raw.String())
		}
	case n.Type().Kind == types.List:
		p.paint(p.style.aside, "  "+terminal.Plural(n.Len(), "item"))
	}
	p.write("\n")
	p.spill()
	if p.Expand || !n.Packed() {
		p.rows(n, depth+1)
	}
}

// column right-aligns a number. A star marks an offset that counts in decompressed data.
func (p *printer) column(n int, starred bool) {
	var room [24]byte
	text := room[:0]
	if starred {
		text = append(text, '*')
	}
	text = strconv.AppendInt(text, int64(n), 10)
	p.write("       "[:max(columnWidth-len(text), 1)])
	p.buffer = append(p.buffer, text...)
}

// dump prints bytes as rows of offset, hex and ASCII.
func (p *printer) dump(payload []byte) {
	offset := 0
	for row := range slices.Chunk(payload, dumpWidth) {
		p.paint(p.style.aside, fmt.Sprintf("  %04x", offset))
		p.buffer = fmt.Appendf(p.buffer, "  % -*x  %s", 3*dumpWidth-1, row, p.style.text)
		for _, c := range row {
			if c < ' ' || c > '~' {
				c = '.'
			}
			p.buffer = append(p.buffer, c)
		}
		p.write(p.style.text.End() + "\n")
		p.spill()
		offset += dumpWidth
	}
}
