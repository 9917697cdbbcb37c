package stats

import (
	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Comparing each value with the one before costs more than all the other counts, and has to be done
// in order. So it is done for the first frames of an input, and then for a window in every period.
const (
	firstFrames  = 2048
	windowFrames = 512
	periodFrames = 16384
)

func isSampled(frame int) bool { return frame < firstFrames || frame%periodFrames < windowFrames }

// history is what comparing a place's values with their predecessors has shown.
type history struct {
	compared, changed, rose     int64
	comparedBits, unchangedBits int64
	keyed                       bool // the predecessor is that of the same entity
	rounding                    *rounding
}

// rounding records how a field's occurrences fall in messages, which tells how
// many whole bytes a narrower field would save. The places of one declaration share it.
type rounding struct {
	// messages is indexed by the occurrences in a message modulo 8, and by its unused last bits.
	messages    [8][8]int64
	occurrences int64
	pending     int // in the current message
}

// bytesSaved returns what sending each of count occurrences in fewer bits would save.
func (r *rounding) bytesSaved(count int64, bits int) float64 {
	if r == nil || r.occurrences == 0 {
		return float64(count) * float64(bits) / 8
	}
	saved := r.occurrences * int64(bits)
	for occurrences, bySlack := range r.messages {
		for slack, messages := range bySlack {
			saved += messages * int64(slack-(occurrences*bits+slack)%8)
		}
	}
	return float64(saved) / 8 * float64(count) / float64(r.occurrences)
}

// tracker compares each value with the last one of the same flow, entity and place.
type tracker struct {
	sampled   bool // some messages were not compared
	period    int
	last      []memory // a cache by subject; what it forgets is not compared
	roundings map[declaration]*rounding
	pending   []*rounding
	fields    *tally
}

type memory struct {
	subject uint64
	rank    int64
}

func mix(a, b uint64) uint64 {
	h := (a ^ a>>29 ^ b*golden) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

func (t *tracker) add(fields *tally, e *envelope, v *codec.Value) {
	if t.last == nil {
		t.last, t.roundings, t.fields = make([]memory, 1<<16), map[declaration]*rounding{}, fields
	}
	if period := e.frame / periodFrames; period != t.period {
		t.period = period
		clear(t.last)
	}
	sender := uint64(e.from) << 1
	if e.src.Compare(e.dst) < 0 {
		sender++
	}
	t.visit(fields.top, v.Root(), mix(uint64(e.connection)+1, sender), false)
	slack := 8*e.size - v.Root().Width()
	if last := v.At(v.Len() - 1); isPadding(last.Field()) && !last.Expanded() {
		slack += last.Width()
	}
	for _, r := range t.pending {
		r.messages[r.pending%8][slack&7]++
		r.occurrences, r.pending = r.occurrences+int64(r.pending), 0
	}
	t.pending = t.pending[:0]
}

// isPadding reports whether a part fills up a byte.
func isPadding(f *types.Field) bool {
	return f == types.SparePart || f.Role == types.Part && f.Name == "align"
}

func fingerprint(n codec.Node) uint64 {
	if text := n.Bytes(); text != nil {
		return xxhash.Sum64(text)
	}
	return n.Brief().Bits
}

func (t *tracker) visit(parent *place, n codec.Node, subject uint64, keyed bool) {
	p := t.fields.placeOf(parent, n)
	switch {
	case p == nil || p.field.Role == types.Part:
		return
	case !isContainer(p.shape):
		t.observe(p, n, mix(subject, p.prefix), keyed)
	case p.shape.Key != nil:
		subject, keyed = mix(subject, fingerprint(n.Child(p.shape.Key.Name))), true
	case p.home != p:
		subject = mix(subject, p.key)
	}
	index := uint64(0)
	for child := range n.Children() {
		if p.shape.Kind == types.List && child.Type().Key == nil {
			index++
			t.visit(p, child, mix(subject, index), keyed)
		} else {
			t.visit(p, child, subject, keyed)
		}
	}
}

func (t *tracker) observe(p *place, n codec.Node, subject uint64, keyed bool) {
	h, width := &p.history, int64(n.OwnWidth())
	if width == 0 {
		return
	}
	if h.rounding == nil {
		d := declarationOf(p)
		if t.roundings[d] == nil {
			t.roundings[d] = &rounding{}
		}
		h.rounding, h.keyed = t.roundings[d], keyed
	}
	if h.rounding.pending++; h.rounding.pending == 1 {
		t.pending = append(t.pending, h.rounding)
	}
	rank, last := p.rank(fingerprint(n)), t.recall(subject)
	if last.subject == subject {
		h.compared, h.comparedBits = h.compared+1, h.comparedBits+width
		if rank == last.rank {
			h.unchangedBits += width
		} else if h.changed++; rank > last.rank {
			h.rose++
		}
	}
	*last = memory{subject, rank}
}

// recall returns a subject's slot, or else a free one nearby, or else another subject's.
func (t *tracker) recall(subject uint64) (slot *memory) {
	for probe := range uint64(8) {
		if slot = &t.last[(subject+probe)%uint64(len(t.last))]; slot.subject == subject || slot.subject == 0 {
			break
		}
	}
	return slot
}
