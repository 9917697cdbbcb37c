package codec

import (
	"encoding/binary"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
)

// readRecords reads at most count records into the nodes from n on, for as long as they are valid and there is room.
func (d *Decoder) readRecords(first *record, order bitio.Order, count uint64, nodes []node, n, pos, end int) (left uint64, next, after int) {
	var words [mostWords]uint64
	for ; count > 0; count-- {
		r := first.choose(d.buf, pos, end, order, &words)
		if r == nil || len(r.lanes) > len(nodes)-n || r.unusual && !valid(r.checks, &words) {
			break
		}
		if unpack(nodes[n:], r.lanes, &words, d.origin|uint32(pos)); r.unusual {
			convert(nodes[n:], r.lanes, r.special, &words)
			d.out.parts += r.parts
		}
		n, pos = n+len(r.lanes), pos+r.bits
	}
	return count, n, pos
}

// choose follows a record's decisions at a position, and loads the words of the way that it comes to.
// It returns nil if that way is an error, passes the end, or has a number outside its range.
func (r *record) choose(buf []byte, pos, end int, order bitio.Order, words *[mostWords]uint64) *record {
	for r.next != nil {
		if pos+r.at > end {
			return nil
		}
		test, way := &r.test, 0
		if (load(buf, pos+r.at, order)>>(test.shift&63)&test.mask^test.flip)-test.low <= test.span {
			way = 1
		}
		r = r.next[way]
	}
	if r.broken || pos+r.bits > end {
		return nil
	}
	for k := range r.words {
		words[k&(mostWords-1)] = load(buf, pos+r.words[k].lead, order)
	}
	for k := range r.ranges {
		if l := &r.ranges[k]; (l.in(words)^l.flip)-l.low > l.span {
			return nil
		}
	}
	return r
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
