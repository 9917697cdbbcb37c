package transport

import (
	"encoding/binary"
	"errors"
)

// ENet's range coder predicts each byte from the two before it, failing that from one, and failing that from none.
// Both ends learn the same weights as they go, so every figure here is part of the format.
const (
	rangeOrders      = 2    // the longest context, in bytes
	rangeHitGain     = 2    // what a byte gains in a context each time it is seen there
	rangeEscapeGain  = 5    // what a context's escape gains with each byte that is new to it
	rangeHeaviest    = 251  // a heavier byte halves the weights of its context when it is seen again
	rangeBaseGain    = 3    // rangeHitGain, for a byte that no context predicted
	rangeBaseHeavy   = 249  // rangeHeaviest, likewise
	rangeMostEntries = 4093 // with this many learnt, everything is forgotten
)

var (
	errNotRangeCoded = errors.New("it is not a whole block of the range coder")
	errRangeTooLong  = errors.New("it expands too far")
)

// rangeInterval narrows an interval around the number that a block encodes, of which code holds the current 32 bits.
type rangeInterval struct {
	block            []byte
	read             int // may pass the block's end, as the writer leaves out up to four zeros
	low, width, code uint32
}

func (r *rangeInterval) shift() {
	r.code <<= 8
	if r.read < len(r.block) {
		r.code |= uint32(r.block[r.read])
	}
	r.read++
}

// point divides the interval into equal parts, fewer than 65,536, and returns the one with the number.
func (r *rangeInterval) point(parts uint32) uint32 {
	r.width /= parts
	return (r.code - r.low) / r.width
}

// narrow keeps count parts from first on, and then drops the leading bytes that are settled.
func (r *rangeInterval) narrow(first, count uint32) {
	r.low += first * r.width
	r.width *= count
	for {
		if r.low>>24 != (r.low+r.width)>>24 {
			if r.width >= 1<<16 {
				return
			}
			r.width = 1<<16 - r.low&0xffff // the coder has no carry, so it gives up what lies over the boundary
		}
		r.low <<= 8
		r.width <<= 8
		r.shift()
	}
}

// finished reports whether the writer stopped here: its last bytes are the interval's low end.
func (r *rangeInterval) finished() bool { return r.code == r.low && r.read >= len(r.block) }

// rangeContext holds the bytes that have followed one byte, or one pair.
type rangeContext struct {
	first         uint16 // its lowest entry, or 0
	escape, total uint16 // the total includes the escape. A datagram is too short to overflow it
}

// rangeEntry is a byte in a context. Those of one context form an ascending list.
type rangeEntry struct {
	value, weight uint8
	next          uint16
	pair          rangeContext // in the context of one byte: the context of that byte and this one
	shorter       uint16       // in the context of a pair: the entry of this byte after the pair's second
}

// rangeModel is what has been learnt from a block so far.
type rangeModel struct {
	base      [256]uint8 // what each byte has gained without a context, beside the weight of 1 that all have
	baseTotal uint32
	single    [256]rangeContext
	contexts  [rangeOrders]*rangeContext // of the next byte, the longest first; nil at the start
	learnt    int                        // entries, and bytes with a base weight
	used      uint16                     // entries
}

// rangeDecoder expands blocks of ENet's range coder in constant memory. The zero value is ready for use.
type rangeDecoder struct {
	rangeModel
	entries [rangeMostEntries + rangeOrders + 1]rangeEntry // the first is not used
}

// firstRangeCoded returns the first byte that a block expands to, if it is one of the range coder's.
func firstRangeCoded(block []byte) byte {
	var start [4]byte
	copy(start[:], block)
	return byte(binary.BigEndian.Uint32(start[:])/((1<<32-1)/257) - 1)
}

// expand appends the bytes of a block to out, up to ENet's largest datagram.
// The block must end just as the coder ends one, which damage and other formats all but never do.
func (d *rangeDecoder) expand(out, block []byte) ([]byte, error) {
	in := rangeInterval{block: block, width: 1<<32 - 1}
	for range 4 {
		in.shift()
	}
	d.rangeModel = rangeModel{}
	for size := 0; !in.finished(); size++ {
		if size == enetMaxMTU {
			return nil, errRangeTooLong
		}
		value, ok := d.next(&in)
		if !ok || in.read > len(block)+4 {
			return nil, errNotRangeCoded
		}
		out = append(out, value)
		if d.learnt >= rangeMostEntries {
			d.rangeModel = rangeModel{}
		}
	}
	return out, nil
}

// next reads a byte from the longest context that does not escape.
func (d *rangeDecoder) next(in *rangeInterval) (value byte, ok bool) {
	for depth, c := range d.contexts {
		if c == nil || c.first == 0 {
			continue
		}
		point, below := in.point(uint32(c.total)), uint32(c.escape)
		if point < below {
			in.narrow(0, below)
			continue
		}
		for at := c.first; at != 0; at = d.entries[at].next {
			e := &d.entries[at]
			if point < below+uint32(e.weight) {
				in.narrow(below, uint32(e.weight))
				d.learn(e.value, depth)
				return e.value, true
			}
			below += uint32(e.weight)
		}
		return 0, false
	}
	// The base has an escape of weight 1 too, which no writer sends.
	point, below := in.point(1+256+d.baseTotal), uint32(1)
	for candidate := 0; candidate < len(d.base) && point > 0; candidate++ {
		weight := 1 + uint32(d.base[candidate])
		if point < below+weight {
			in.narrow(below, weight)
			d.learn(byte(candidate), rangeOrders)
			return byte(candidate), true
		}
		below += weight
	}
	return 0, false
}

// learn counts a byte in the context at depth, which gave it, and in the longer ones. Then it moves past the byte.
func (d *rangeDecoder) learn(value byte, depth int) {
	var inPair, inSingle uint16
	pair := d.contexts[0]
	if pair != nil {
		inPair = d.count(pair, value)
		inSingle = d.entries[inPair].shorter
	}
	single := d.contexts[1]
	if single != nil && depth > 0 {
		inSingle = d.count(single, value)
	}
	if inPair != 0 {
		d.entries[inPair].shorter = inSingle
	}
	if depth == rangeOrders {
		d.countInBase(value)
	}
	d.contexts = [rangeOrders]*rangeContext{nil, &d.single[value]}
	if inSingle != 0 {
		d.contexts[0] = &d.entries[inSingle].pair
	}
}

// count adds to the weight of a byte in a context, and returns its entry.
func (d *rangeDecoder) count(c *rangeContext, value byte) uint16 {
	link := &c.first
	for *link != 0 && d.entries[*link].value < value {
		link = &d.entries[*link].next
	}
	if *link == 0 || d.entries[*link].value != value {
		d.learnt++
		d.used++
		d.entries[d.used] = rangeEntry{value: value, next: *link}
		*link = d.used
		c.escape += rangeEscapeGain
		c.total += rangeEscapeGain
	}
	e := &d.entries[*link]
	heavy := e.weight > rangeHeaviest
	e.weight += rangeHitGain
	c.total += rangeHitGain
	if heavy {
		d.halve(c)
	}
	return *link
}

func (d *rangeDecoder) halve(c *rangeContext) {
	c.escape -= c.escape / 2
	c.total = c.escape
	for at := c.first; at != 0; at = d.entries[at].next {
		e := &d.entries[at]
		e.weight -= e.weight / 2
		c.total += uint16(e.weight)
	}
}

func (m *rangeModel) countInBase(value byte) {
	if m.base[value] == 0 {
		m.learnt++
	}
	heavy := m.base[value] > rangeBaseHeavy
	m.base[value] += rangeBaseGain
	m.baseTotal += rangeBaseGain
	if heavy {
		for i, weight := range m.base {
			m.base[i] -= weight / 2
			m.baseTotal -= uint32(weight / 2)
		}
	}
}
