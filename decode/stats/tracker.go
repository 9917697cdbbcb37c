package stats

import (
	"cmp"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Comparing each value with the one before costs more than all the other counts, and has
// to be done in order. So it is done only for a window of frames at the start of every period.
const (
	windowFrames = 1024
	periodFrames = 65536
)

func isSampled(frame int) bool { return frame%periodFrames < windowFrames }

// history is what comparing a place's values with their predecessors has shown.
type history struct {
	compared, changed, rose     int64
	comparedBits, unchangedBits int64
	keyed                       bool // the predecessor is that of the same entity
	rounding                    *rounding
	ordinal                     uint64 // counts places in the order in which they were first compared
}

func (h *history) add(other *history) {
	h.compared += other.compared
	h.changed += other.changed
	h.rose += other.rose
	h.comparedBits += other.comparedBits
	h.unchangedBits += other.unchangedBits
	h.keyed = h.keyed || other.keyed
	h.rounding = cmp.Or(h.rounding, other.rounding)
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
	sampled   bool // some messages were not compared, so the counts are of a sample
	period    int
	places    uint64      // compared so far
	last      []lastValue // a cache by subject; what it forgets is not compared
	roundings map[declaration]*rounding
	pending   []*rounding // those that the current message has touched
	fields    *tally
}

const lastValueSlots = 1 << 16

// lastValue is the latest value of a subject, which is a hash of a flow, the entities and items in it, and a place.
type lastValue struct {
	subject uint64
	rank    int64
}

// mix combines two hashes.
func mix(a, b uint64) uint64 {
	h := (a ^ a>>29 ^ b*golden) * 0xbf58476d1ce4e5b9
	return h ^ h>>32
}

func (t *tracker) add(fields *tally, e *envelope, v *codec.Value) {
	if t.last == nil {
		t.last = make([]lastValue, lastValueSlots)
		t.roundings = map[declaration]*rounding{}
		t.fields = fields
	}
	period := e.frame / periodFrames
	if period != t.period {
		t.period = period
		clear(t.last)
	}
	sender := uint64(e.from) << 1
	if e.src.Compare(e.dst) < 0 {
		sender++
	}
	t.visit(fields.top, v, 0, v.Len(), mix(uint64(e.connection)+1, sender), false)
	slack := 8*e.size - v.Root().Width()
	last := v.At(v.Len() - 1)
	if isPadding(last.Field()) && !last.Expanded() {
		slack += last.Width()
	}
	for _, r := range t.pending {
		r.messages[r.pending%8][slack&7]++
		r.occurrences += int64(r.pending)
		r.pending = 0
	}
	t.pending = t.pending[:0]
}

// isPadding reports whether a part fills up a byte.
func isPadding(f *types.Field) bool {
	return f == types.SparePart || f.Role == types.Part && f.Name == "align"
}

// fingerprint returns a number that changes when a leaf's value does.
func fingerprint(v *codec.Value, n codec.Node) uint64 {
	text := n.Bytes()
	if text != nil || !n.Exists() {
		return xxhash.Sum64(text)
	}
	return v.Briefs()[n.Index()].Bits()
}

// visit compares the nodes from start to end, which lie inside one node.
// The subject stands for the flow, entities and items around them.
func (t *tracker) visit(parent *place, v *codec.Value, start, end int, subject uint64, keyed bool) {
	nodes := v.Briefs()
	var index uint64 // among the children, from 1
	for i, next := start, 0; i < end; i = next {
		next = i + 1 + nodes[i].Descendants()
		index++
		p := t.fields.placeOf(parent, v, i)
		inner := subject
		switch {
		case p == nil || p.field.Role == types.Part:
			continue
		case p.shape.Key != nil:
			inner = mix(subject, fingerprint(v, v.At(i).Child(p.shape.Key.Name)))
		case parent.shape.Kind == types.List:
			inner = mix(subject, index)
		}
		if p.home != p {
			inner = mix(inner, p.key)
		}
		switch {
		case p.scale != 0 && next == i+1:
			t.observe(p, p.rank(nodes[i].Bits()), int64(nodes[i].Width()), inner, keyed)
			continue
		case p.scale != 0:
			t.observe(p, p.rank(nodes[i].Bits()), int64(v.At(i).OwnWidth()), inner, keyed)
		case !wire.IsContainer(p.shape.Kind):
			t.observe(p, int64(fingerprint(v, v.At(i))), int64(v.At(i).OwnWidth()), inner, keyed)
		}
		t.visit(p, v, i+1, next, inner, keyed || p.shape.Key != nil)
	}
}

// observe compares one value with the last of its subject, and adds the outcome to its place's history.
func (t *tracker) observe(p *place, rank, width int64, subject uint64, keyed bool) {
	if width == 0 {
		return
	}
	h := &p.history
	if h.rounding == nil {
		t.places++
		h.ordinal = t.places
		d, _ := declarationOf(p)
		if t.roundings[d] == nil {
			t.roundings[d] = &rounding{}
		}
		h.rounding, h.keyed = t.roundings[d], keyed
	}
	h.rounding.pending++
	if h.rounding.pending == 1 {
		t.pending = append(t.pending, h.rounding)
	}
	subject += h.ordinal // the fields of one entity lie side by side
	last := t.slotFor(subject)
	if last.subject == subject {
		h.compared++
		h.comparedBits += width
		if rank == last.rank {
			h.unchangedBits += width
		} else {
			h.changed++
		}
		if rank > last.rank {
			h.rose++
		}
	}
	*last = lastValue{subject, rank}
}

// slotFor returns a subject's slot, or else a free one, or else another subject's.
func (t *tracker) slotFor(subject uint64) (slot *lastValue) {
	for probe := range uint64(8) {
		slot = &t.last[(subject+probe*(subject>>32|1))%lastValueSlots]
		if slot.subject == subject || slot.subject == 0 {
			break
		}
	}
	return slot
}
