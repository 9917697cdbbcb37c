package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// flat reads a value into node i by its flat program, and reports whether it could. If not, it has read nothing.
func (d *Decoder) flat(t *types.Type, i int32) bool {
	p := d.complete.of(d.Codec, t)
	if p == notFlat || d.plain || d.cutting != nil && t.Has(types.Delivers) || d.depth+p.depth > d.limits.Depth || p.order != d.r.Order() && d.r.Pos()%8 != 0 {
		return false
	}
	// Values that are left out still count towards the limit, so a message that might pass it is read whole.
	if d.pruned.keep != nil && d.origin == 0 && d.out.size*p.density < d.limits.Values {
		if pruned := d.pruned.of(d.Codec, t); pruned != notFlat {
			p = pruned
		}
	}
	mark, before := d.out.mark(), d.out.nodes[i]
	pos, ok := d.run(p, i)
	if !ok {
		d.out.cut(mark)
		d.out.nodes[i] = before
		return false
	}
	d.r.SetOrder(p.order)
	d.r.Skip(pos - d.r.Pos())
	d.spend(2 * (len(d.out.nodes) - mark.nodes))
	return true
}

// room returns the nodes with space for count more after the first n, or nil if that would near the limit.
func (d *Decoder) room(n, count int) []node {
	if n+count >= d.limits.Values {
		return nil
	}
	if out := d.out; n+count > cap(out.nodes) {
		size := 2*(n+count) + 64
		if size > 1<<16 {
			size = d.mostNodes() + 1<<10
		}
		out.nodes = append(make([]node, 0, size), out.nodes[:n]...)
	}
	return d.out.nodes[:min(cap(d.out.nodes), d.limits.Values)]
}

// load returns the 57 or more bits from a position: at the bottom of the word, or at its top in network order.
func load(buf []byte, pos int, order bitio.Order) uint64 {
	at := pos >> 3
	word := binary.LittleEndian.Uint64(buf[at : at+8 : at+8])
	if order == bitio.MSBFirst {
		return bits.ReverseBytes64(word) << (pos & 7)
	}
	return word >> (pos & 7)
}

func (l *lane) in(words *[mostWords]uint64) uint64 {
	return words[l.word%mostWords] >> (l.shift & 63) & l.mask
}

// valid reports whether some lanes hold values that their types allow.
func valid(checks []lane, words *[mostWords]uint64) bool {
	for k := range checks {
		l := &checks[k]
		if l.form == otherLane {
			if _, ok := l.value(l.in(words)); !ok {
				return false
			}
		} else if (l.in(words)^l.flip)-l.low > l.span {
			return false
		}
	}
	return true
}

// unpack makes a lane's node, counting its offset from a bit.
func (l *lane) unpack(n *node, words *[mostWords]uint64, offset uint32) {
	*n = node{(words[l.word%mostWords]>>(l.shift&63)&l.mask ^ l.flip) + l.add, offset + l.offset, l.width, l.meta}
	if l.form == scaledLane {
		n.bits = math.Float64bits(float64(float64(int64(n.bits))*l.step) + l.base)
	}
}

// convert gives their values to the nodes of the lanes that unpack cannot finish.
func convert(nodes []node, lanes []lane, special []int, words *[mostWords]uint64) {
	for _, k := range special {
		nodes[k].bits, _ = lanes[k].value(lanes[k].in(words))
	}
}

func (d *Decoder) run(p *program, i int32) (pos int, ok bool) {
	var regs [registers]uint64
	var words [mostWords]uint64
	pos, n, steps := d.r.Pos(), len(d.out.nodes), p.steps
	end, nodes := pos+d.r.Left(), d.room(n, p.nodes)
	regs[0] = uint64(i)
	for pc := 0; nodes != nil; pc++ {
		switch s := &steps[pc]; s.code {
		case opWord:
			if pos+s.advance > end {
				return 0, false
			}
			if words[0] = load(d.buf, pos+s.lead, p.order); s.checks != nil && !valid(s.checks, &words) {
				return 0, false
			}
			regs[s.register%registers] = (s.lane.in(&words) ^ s.lane.flip) + s.lane.add
			for k := range s.lanes {
				s.lanes[k].unpack(&nodes[n+k], &words, d.origin|uint32(pos))
			}
			if s.special != nil {
				convert(nodes[n:], s.lanes, s.special, &words)
			}
			n, d.out.parts = n+len(s.lanes), d.out.parts+s.parts
			pos += s.advance
		case opOpen:
			nodes[n] = node{offset: d.origin | uint32(pos), meta: s.lane.meta}
			regs[s.register%registers] = uint64(n)
			n++
		case opShape:
			open := &nodes[regs[s.register%registers]]
			open.bits, open.meta = regs[s.source%registers]&s.lane.mask, open.meta&^(idMask<<typeShift)|s.lane.meta
		case opClose:
			at := int(regs[s.register%registers])
			open := &nodes[at]
			open.width, open.meta = (d.origin|uint32(pos))-open.offset, open.meta|uint64(n-at-1)
		case opTest:
			if regs[s.source%registers]&s.lane.mask-s.lane.low > s.lane.span {
				pc = s.target - 1
			}
		case opSwitch:
			if v := regs[s.source%registers]; v < uint64(len(s.targets)) {
				pc = s.targets[v] - 1
			}
		case opJump:
			pc = s.target - 1
		case opFirst:
			if regs[s.source%registers] == 0 {
				pc = s.target - 1
			}
		case opNext:
			if regs[s.source%registers]--; regs[s.source%registers] != 0 {
				pc = s.target - 1
			}
			if n+p.nodes > len(nodes) {
				nodes = d.room(n, p.nodes)
			}
		case opRecords:
			count := &regs[s.source%registers]
			if *count, n, pos = d.readRecords(s.record, p.order, *count, nodes, n, pos, end); *count == 0 {
				pc = s.target - 1
			}
			if n+p.nodes > len(nodes) {
				nodes = d.room(n, p.nodes)
			}
		case opNumber:
			bits, width, ok := d.number(s, p.order, pos, end)
			switch regs[s.register%registers] = bits; {
			case !ok:
				return 0, false
			case s.stored && s.origin == ownValue:
				open := &nodes[regs[s.source%registers]]
				open.bits, open.meta = bits, open.meta|s.lane.meta
			case s.stored:
				nodes[n] = node{bits, d.origin | uint32(pos), uint32(width), s.lane.meta}
				n++
				d.out.parts++
			}
			pos += width
		case opText:
			size := regs[s.source%registers]
			if size > uint64(end-pos)/8 {
				return 0, false
			}
			if s.stored {
				open := &nodes[regs[s.register%registers]]
				bits, shape := d.flatText(s.lane.shape, pos, int(size))
				open.bits, open.meta = bits, open.meta|uint64(shape.ID)<<typeShift
			}
			pos += 8 * int(size)
		case opAlign:
			width := (d.r.RegionStart() - pos) & 7
			if pos+width > end || narrow(load(d.buf, pos, p.order), width, p.order) != 0 {
				return 0, false
			}
			if width > 0 && s.stored {
				nodes[n] = node{0, d.origin | uint32(pos), uint32(width), s.lane.meta}
				n++
				d.out.parts++
			}
			pos += width
		case opEnd:
			d.out.nodes = d.out.nodes[:n]
			return pos, true
		default:
			return 0, false
		}
	}
	return 0, false
}

// narrow returns the first bits of a word that load gave.
func narrow(word uint64, width int, order bitio.Order) uint64 {
	if order == bitio.MSBFirst {
		return word >> uint(64-width)
	}
	return word & (1<<uint(width) - 1)
}

// number reads the number of an opNumber.
func (d *Decoder) number(s *step, order bitio.Order, pos, end int) (bits uint64, width int, ok bool) {
	var raw uint64
	switch width = int(s.lane.width); {
	case s.varint:
		for width = 0; ; width += 8 {
			if pos+width+8 > end {
				return 0, 0, false
			}
			group := narrow(load(d.buf, pos+width, order), 8, order)
			if width == 72 && group > 1 {
				return 0, 0, false
			}
			if raw |= group & 0x7f << (width / 8 * 7 & 63); group < 0x80 {
				break
			}
		}
		if width += 8; s.lane.integer.Signed {
			raw = uint64(bitio.Unzigzag(raw))
		}
	case pos+width > end:
		return 0, 0, false
	case width <= wordBits:
		raw = narrow(load(d.buf, pos, order), width, order)
	case order == bitio.MSBFirst:
		raw = narrow(load(d.buf, pos, order), width-32, order)<<32 | narrow(load(d.buf, pos+width-32, order), 32, order)
	default:
		raw = narrow(load(d.buf, pos, order), 32, order) | narrow(load(d.buf, pos+32, order), width-32, order)<<32
	}
	if l := &s.lane; l.form == plainLane {
		return (raw ^ l.flip) + l.add, width, (raw^l.flip)-l.low <= l.span
	}
	bits, ok = s.lane.value(raw)
	return bits, width, ok
}

// flatText returns the node bits and the shape of the bytes at a position.
func (d *Decoder) flatText(t *types.Type, pos, size int) (uint64, *types.Type) {
	out, start := d.out, pos/8
	if !d.inPlace(pos) {
		start = len(out.arena)
		for at := 0; at < size; at += wordBits / 8 {
			word := load(d.buf, pos+8*at, t.Order)
			if t.Order == bitio.MSBFirst {
				word = bits.ReverseBytes64(word)
			}
			out.arena = binary.LittleEndian.AppendUint64(out.arena[:start+at], word)
		}
		out.arena = out.arena[:start+size]
	}
	return uint64(start)<<32 | uint64(size), textShape(t, out.arena[start:start+size])
}
