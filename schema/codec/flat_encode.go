package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// flat writes a value by its flat program, and reports whether it could. If not, it has written nothing.
// It notes no nodes inside node i, so it serves only where no expression and no trace will read them.
func (e *Encoder) flat(t *types.Type, in Node, i int32) bool {
	p := e.complete.of(e.Codec, t)
	if p == notFlat || e.needsNodes() || in.Type() != t || in.v.codec != e.Codec || e.depth+p.depth > e.limits.Depth ||
		p.order != e.w.Order() && e.w.Pos()%8 != 0 || len(e.out.nodes)+e.unnoted+in.Descendants()+p.nodes >= e.limits.Values {
		return false
	}
	pos, order := e.w.Pos(), e.w.Order()
	e.w.SetOrder(p.order)
	prefix, ok := e.run(p, in)
	if e.w.Recover() != nil || !ok {
		e.w.Truncate(pos, order)
		return false
	}
	if e.out.set(i, t, in.raw().bits); hasPrefix(t) {
		length := e.add(types.LengthPart, pos)
		e.out.set(length, types.UintType, in.raw().bits)
		e.finish(length, pos+prefix)
	}
	e.unnoted += in.Descendants() + 1
	e.spend(2 * in.Descendants())
	return true
}

// needsNodes reports whether an expression, a tamper or a trace may read the nodes of what is being written.
func (e *Encoder) needsNodes() bool {
	return e.plain || e.keepsHidden || e.opened > 0 || len(e.tampering.Tampers) > 0
}

// skipUnseen returns the first node from n that JSON would show.
func (e *Encoder) skipUnseen(nodes []node, n, end int) int {
	for n < end && e.keys[nodes[n].fieldID()] == "" {
		n += 1 + int(nodes[n].descendants())
	}
	return n
}

// pack joins the lanes of a word, taking their values from the nodes from n on. It returns the next node, or -1.
func (e *Encoder) pack(lanes []lane, nodes []node, n int) (word uint64, next int) {
	for k := range lanes {
		l := &lanes[k]
		if uint(n) >= uint(len(nodes)) || nodes[n].meta != l.accept {
			if n = e.skipUnseen(nodes, n, len(nodes)); n >= len(nodes) || nodes[n].meta != l.accept {
				if word |= l.fixed << (l.shift & 63); !l.supplied {
					return 0, -1
				}
				continue
			}
		}
		bits := nodes[n].bits
		n++
		if l.form != plainLane {
			steps, exact := l.onStep(bits)
			if !exact {
				raw, ok := l.raw(bits)
				if word |= raw << (l.shift & 63); !ok {
					return 0, -1
				}
				continue
			}
			bits = steps
		}
		if bits -= l.add; bits-l.low > l.span {
			return 0, -1
		}
		word |= (bits ^ l.flip) << (l.shift & 63)
	}
	return word, n
}

// run returns the bits of the first number that it wrote, which is a list's prefix.
func (e *Encoder) run(p *program, in Node) (prefix int, ok bool) {
	var regs [registers]uint64
	w, nodes, n, steps := e.w, in.v.nodes[:in.end()], int(in.i)+1, p.steps
	regs[0] = uint64(in.i)
	for pc := 0; ; pc++ {
		switch s := &steps[pc]; s.code {
		case opWord:
			var word uint64
			if word, n = e.pack(s.lanes, nodes, n); n < 0 {
				return 0, false
			}
			regs[s.register%registers] = (word>>(s.lane.shift&63)&s.lane.mask ^ s.lane.flip) + s.lane.add
			if p.order == bitio.MSBFirst {
				word >>= uint(64 - s.advance)
			}
			w.Bits(word, s.advance)
		case opOpen:
			if n = e.skipUnseen(nodes, n, len(nodes)); n >= len(nodes) || nodes[n].meta>>fieldShift != s.lane.meta>>fieldShift {
				return 0, false
			}
			regs[s.register%registers] = uint64(n)
			n++
		case opShape:
			if nodes[regs[s.register%registers]].meta&(idMask<<typeShift) != s.lane.meta {
				return 0, false
			}
		case opClose, opEnd:
			at := int(regs[s.register%registers])
			if end := at + 1 + int(nodes[at].descendants()); n != end {
				// Parts that follow the node may have been passed over already.
				if n = e.skipUnseen(nodes, n, end); n < end {
					return 0, false
				}
			}
			if s.code == opEnd {
				return prefix, true
			}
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
		case opRecords:
			count := &regs[s.source%registers]
			if *count, n = e.writeRecords(s.ways, *count, nodes, e.skipUnseen(nodes, n, len(nodes))); *count == 0 {
				pc = s.target - 1
			}
		case opNumber:
			before := w.Pos()
			if regs[s.register%registers], ok = e.flatNumber(s, &nodes[regs[s.source%registers]]); !ok {
				return 0, false
			}
			if pc == 0 {
				prefix = w.Pos() - before
			}
		case opText:
			text := Node{in.v, int32(regs[s.register%registers])}
			if shape := text.Type(); shape != s.lane.shape && shape != types.OpaqueType {
				return 0, false
			}
			w.PutBytes(text.Bytes())
		case opAlign:
			w.Align()
		default:
			return 0, false
		}
	}
}

// flatNumber writes the number of an opNumber, which the open node gives, and returns it.
func (e *Encoder) flatNumber(s *step, open *node) (bits uint64, ok bool) {
	switch bits = open.bits; s.origin {
	case ownValue:
		if open.meta&(idMask<<typeShift) != s.lane.meta {
			return 0, false
		}
	case ownLength:
		bits = uint64(uint32(bits))
	case ownPresence:
		bits = types.Truth(open.typeID() != types.NullType.ID).Uint64()
	}
	raw, ok := s.lane.raw(bits)
	switch {
	case !ok:
	case !s.varint:
		e.w.Bits(raw, int(s.lane.width))
	case s.lane.integer.Signed:
		e.w.Svarint(int64(raw))
	default:
		e.w.Varint(raw)
	}
	return bits, ok
}
