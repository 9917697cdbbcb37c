package codec

import (
	"encoding/binary"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
)

// recordReader is the state of reading a list's records.
type recordReader struct {
	first       *record
	buf         []byte
	order       bitio.Order
	origin      uint32
	count       uint64 // still to read
	n, pos, end int    // the next node and bit, and the region's end
	words       [mostWords]uint64
}

// readRecords reads at most count records into the nodes from n on, for as long as they are valid and there is room.
func (d *Decoder) readRecords(first *record, order bitio.Order, count uint64, nodes []node, n, pos, end int) (left uint64, next, after int) {
	s := recordReader{first: first, buf: d.buf, order: order, origin: d.origin, count: count, n: n, pos: pos, end: end}
	for r := s.read(nodes); r != nil && valid(r.checks, &s.words); r = s.read(nodes) {
		convert(nodes[s.n:], r.lanes, r.special, &s.words)
		d.out.parts += r.parts
		s.count, s.n, s.pos = s.count-1, s.n+len(r.lanes), s.pos+r.bits
	}
	return s.count, s.n, s.pos
}

// read makes the nodes of one record after another. It stops at one that it cannot read, and at an
// unusual one, which it returns for the caller to finish. It calls nothing, so that its loops stay in registers.
func (s *recordReader) read(nodes []node) *record {
	for ; s.count > 0; s.count-- {
		r, pos := s.first, s.pos
		for r.next != nil && pos+r.at <= s.end {
			test, way := &r.test, 0
			if (load(s.buf, pos+r.at, s.order)>>(test.shift&63)&test.mask^test.flip)-test.low <= test.span {
				way = 1
			}
			r = r.next[way]
		}
		lanes, n := r.lanes, s.n
		if r.next != nil || r.broken || pos+r.bits > s.end || n+len(lanes) > len(nodes) {
			break
		}
		for k, w := range r.words {
			s.words[k&(mostWords-1)] = load(s.buf, pos+w.lead, s.order)
		}
		for k := range r.ranges {
			if l := &r.ranges[k]; (l.in(&s.words)^l.flip)-l.low > l.span {
				return nil
			}
		}
		if l := r.sieve; l != nil && (l.in(&s.words)^l.flip)-l.low > l.span {
			s.pos = pos + r.bits
			continue
		}
		made, offset := nodes[n:n+len(lanes):n+len(lanes)], s.origin|uint32(pos)
		for k := range lanes {
			lanes[k].unpack(&made[k], &s.words, offset)
		}
		if r.unusual {
			return r
		}
		s.n, s.pos = n+len(lanes), pos+r.bits
	}
	return nil
}

// stage gathers bits, to be handed to a writer in one call.
type stage struct {
	bytes [1024 + 8*mostWords + 8]byte
	pos   int
}

const stageBits = 8 * 1024

// put appends a word of at most 57 bits, which lie at its top in network order.
func (s *stage) put(word uint64, width int, order bitio.Order) {
	at, used := s.pos>>3, s.pos&7
	if order == bitio.MSBFirst {
		word = bits.ReverseBytes64(word >> used)
	} else {
		word <<= used
	}
	binary.LittleEndian.PutUint64(s.bytes[at:at+8], uint64(s.bytes[at])|word)
	s.bytes[at+8] = 0
	s.pos += width
}

func (s *stage) flush(w *bitio.Writer) {
	w.PutBits(s.bytes[:], s.pos)
	s.pos, s.bytes[0] = 0, 0
}

// writeRecords writes at most count records from the nodes from n on, for as long as one of the ways fits.
func (e *Encoder) writeRecords(ways []*record, count uint64, nodes []node, n int) (left uint64, next int) {
	var words [mostWords]uint64
	order := e.w.Order()
	for ; count > 0; count-- {
		r := wayOf(ways, nodes[n:], &words)
		if r == nil {
			break
		}
		for k := range r.words {
			e.stage.put(words[k&(mostWords-1)], r.words[k].width, order)
		}
		if n += len(r.lanes); e.stage.pos > stageBits {
			e.stage.flush(e.w)
		}
	}
	e.stage.flush(e.w)
	return count, n
}

// wayOf returns the way that the first nodes fit, with their words.
func wayOf(ways []*record, nodes []node, words *[mostWords]uint64) *record {
	for _, r := range ways {
		if len(r.lanes) <= len(nodes) && r.lanes[0].meta == nodes[0].meta && packAll(words, r.lanes, nodes) {
			return r
		}
	}
	return nil
}

// packAll puts a node in each lane, and reports whether all were as the lanes expect.
func packAll(words *[mostWords]uint64, lanes []lane, nodes []node) bool {
	nodes, *words = nodes[:len(lanes)], [mostWords]uint64{}
	for k := range lanes {
		l, n := &lanes[k], &nodes[k]
		value := n.bits
		if l.form != plainLane {
			var exact bool
			if value, exact = l.onStep(value); !exact {
				return false
			}
		}
		if value -= l.add; n.meta != l.meta || value-l.low > l.span {
			return false
		}
		words[l.word%mostWords] |= (value ^ l.flip) << (l.shift & 63)
	}
	return true
}
