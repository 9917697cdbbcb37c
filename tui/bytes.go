package tui

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// bytesPane shows the buffer of the selected field in hex, in binary and as text.
type bytesPane struct {
	scroller            // in rows
	bit      int        // the cursor
	in       codec.Node // a node of the buffer; if it is not in decompressed data, that is the payload
	hexOnly  bool
	grid     byteGrid // as last drawn
}

// byteGrid is the columns of the pane.
type byteGrid struct {
	perRow, digits int
	binary         bool
}

func (g byteGrid) hexAt() int    { return 1 + g.digits + 2 }
func (g byteGrid) binaryAt() int { return g.hexAt() + 3*g.perRow + 1 }

func (g byteGrid) textAt() int {
	if g.binary {
		return g.binaryAt() + 9*g.perRow + 1
	}
	return g.binaryAt()
}

func newByteGrid(size, width int, binary bool) byteGrid {
	g := byteGrid{digits: max(4, len(fmt.Sprintf("%x", size))), binary: binary}
	for _, perRow := range []int{32, 16, 12, 8, 4, 2} {
		g.perRow = perRow
		if g.textAt()+g.perRow <= width {
			break
		}
	}
	return g
}

func (p *bytesPane) buffer(m *model) []byte {
	if m.shown == nil {
		return nil
	}
	if p.in.Expanded() {
		return p.in.Buffer()
	}
	return m.shown.Payload
}

// followTree puts the cursor in the selected field, unless it is there or the user is moving it.
func (p *bytesPane) followTree(m *model) {
	row, exists := m.tree.current(m)
	p.in = row.node
	if exists && m.focus != p {
		p.bit = m.shown.bitsOf(row.node).from
		if !row.node.Exists() {
			p.bit = m.shown.Err.Bit
		}
	}
	p.bit = clamp(p.bit, 0, 8*len(p.buffer(m))-1)
	if m.focus == p && exists && !m.shown.bitsOf(row.node).has(p.bit) && row.node.Exists() {
		p.moveTo(m, p.bit)
	}
}

// moveTo puts the cursor on a bit, and selects the field that has it.
func (p *bytesPane) moveTo(m *model, bit int) {
	size := 8 * len(p.buffer(m))
	if size == 0 {
		return
	}
	p.bit = clamp(bit, 0, size-1)
	msg := m.shown
	owner := msg.mapBits(p.in, p.bit/8, p.bit/8+1).owners[p.bit%8]
	failed := !p.in.Expanded() && msg.Err != nil
	if failed && (msg.unread.has(p.bit) || bit >= size && msg.Err.Bit >= size) {
		m.tree.selectNode(codec.Node{})
	} else if owner.Exists() && (owner.Index() > 0 || owner.Type().Kind != types.Struct) {
		m.tree.selectNode(owner)
	}
}

func (p *bytesPane) move(m *model, rows int) {
	perRow := max(p.grid.perRow, 1)
	all := len(p.buffer(m))/perRow + 2
	bit := p.bit + 8*perRow*clamp(rows, -all, all)
	if bit >= 0 || rows < -1 {
		p.moveTo(m, bit)
	}
}

// sideways moves by a bit or, without the binary, by a byte.
func (p *bytesPane) sideways(m *model, direction int) {
	if p.hexOnly {
		direction = 8*direction - p.bit%8
	}
	p.moveTo(m, p.bit+direction)
}

func (p *bytesPane) click(m *model, x, y int) {
	var bit int
	g := p.grid
	switch {
	case x >= g.textAt():
		bit = 8 * (x - g.textAt())
	case x >= g.binaryAt():
		bit = (x-g.binaryAt())/9*8 + min((x-g.binaryAt())%9, 7)
	default:
		bit = 8 * (max(x-g.hexAt(), 0) / 3)
	}
	p.moveTo(m, 8*p.grid.perRow*(p.top+y)+min(bit, 8*p.grid.perRow-1))
}

func (p *bytesPane) draw(m *model, width, height int) content {
	c := content{title: styled("", "Bytes")}
	buffer := p.buffer(m)
	if m.shown == nil {
		return c
	}
	if p.in.Expanded() {
		c.title = c.title.add(m.theme.faint, " expanded")
	}
	if len(buffer) == 0 {
		c.rows = m.placeholder("The message is empty.", width)
		return c
	}
	p.grid = newByteGrid(len(buffer), width, !p.hexOnly)
	perRow := p.grid.perRow
	d := byteDrawer{theme: m.theme, buffer: buffer, cursor: -1, failed: -1}
	selected, _ := m.tree.current(m)
	if selected.node.Exists() {
		d.selected = m.shown.bitsOf(selected.node)
	}
	p.cursor = p.bit / 8 / perRow
	last := (d.selected.to - 1) / 8 / perRow // the row in which the selected field ends
	if m.focus == p {
		d.cursor = p.bit
	} else if last >= p.top+height {
		p.top = min(last+1-height, p.cursor)
	}
	if !p.in.Expanded() {
		d.original = m.shown.original
		if m.shown.Err != nil {
			d.failed, d.unread = m.shown.Err.Bit, m.shown.unread
		}
	}
	first, end := p.window((len(buffer)+perRow-1)/perRow, height)
	d.bitMap = m.shown.mapBits(p.in, first*perRow, min(end*perRow, len(buffer)))
	for row := first; row < end; row++ {
		c.rows = append(c.rows, d.row(p.grid, row*perRow))
	}
	c.aside = styled(m.theme.faint, fmt.Sprintf("bit %d of %d", p.bit, 8*len(buffer)))
	at := p.bit/8 - first*perRow
	if !p.hexOnly && at >= 0 && at < len(d.orders) {
		order := "high bit first"
		if d.orders[at] == bitio.LSBFirst {
			order = "low bit first"
		}
		c.aside = c.aside.add(m.theme.faint, " · "+order)
	}
	return c
}

// byteDrawer draws rows of bytes. Binary digits run in the order in which they are read, so a field's are side by side.
type byteDrawer struct {
	*theme
	bitMap
	buffer, original []byte
	selected, unread bitRange
	cursor, failed   int // bits, or -1
}

func (d *byteDrawer) row(g byteGrid, first int) line {
	var hex, binary, text line
	for at := first; at < min(first+g.perRow, len(d.buffer)); at++ {
		value := d.buffer[at]
		hex = hex.add(d.styleOf(at, 0xf0), fmt.Sprintf("%x", value>>4))
		hex = hex.add(d.styleOf(at, 0x0f), fmt.Sprintf("%x", value&15)).pad(1)
		for bit := 8 * at; g.binary && bit < 8*at+8; bit++ {
			look := d.styleOf(at, d.mask(bit))
			owner := d.owners[bit-d.from]
			if look == "" && owner.Exists() && !isContainer(owner) {
				look = d.stripes[d.stripe[bit-d.from]]
			}
			digit := "0"
			if value&d.mask(bit) != 0 {
				digit = "1"
			}
			binary = binary.add(look, digit)
		}
		next := 8*at + 8
		if d.selected.has(next-1) && d.selected.has(next) && at+1 < first+g.perRow {
			binary = binary.add(d.lit, " ")
		} else {
			binary = binary.pad(1)
		}
		look := d.styleOf(at, 0xff)
		if value < ' ' || value > '~' {
			value = '.'
			if look == "" {
				look = d.faint
			}
		}
		text = text.add(look, string(rune(value)))
	}
	l := append(styled(d.faint, fmt.Sprintf(" %0*x  ", g.digits, first)), hex...).fit(g.binaryAt())
	if g.binary {
		l = append(l, binary...).fit(g.textAt())
	}
	return append(l, text...)
}

// styleOf returns the style of a digit that stands for some bits of a byte.
func (d *byteDrawer) styleOf(at int, bits byte) style {
	var selected, unread, cursor, failed byte
	for bit := 8 * at; bit < 8*at+8; bit++ {
		mask := d.mask(bit) & bits
		if d.selected.has(bit) {
			selected |= mask
		}
		if d.unread.has(bit) {
			unread |= mask
		}
		if bit == d.cursor {
			cursor = mask
		}
		if bit == d.failed {
			failed = mask
		}
	}
	altered := d.original != nil && (at >= len(d.original) || (d.original[at]^d.buffer[at])&bits != 0)
	switch {
	case cursor != 0:
		return d.theme.cursor
	case failed != 0:
		return d.failedBit
	case selected == bits:
		return d.lit
	case selected != 0:
		return d.partlyLit
	case altered:
		return d.altered
	case unread != 0:
		return d.theme.unread
	}
	return ""
}
