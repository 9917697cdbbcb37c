package stats

import (
	"github.com/cespare/xxhash/v2"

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
	places    uint64
	last      []memory // a cache by subject; what it forgets is not compared
	roundings map[declaration]*rounding
	pending   []*rounding
	fields    *tally
}

const memories = 1 << 16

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
		t.last, t.roundings, t.fields = make([]memory, memories), map[declaration]*rounding{}, fields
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
		r.occurrences, r.pending = r.occurrences+int64(r.pending), 0
	}
	t.pending = t.pending[:0]
}

// isPadding reports whether a part fills up a byte.
func isPadding(f *types.Field) bool {
	return f == types.SparePart || f.Role == types.Part && f.Name == "align"
}

func fingerprint(v *codec.Value, n codec.Node) uint64 {
	text := n.Bytes()
	if text != nil || !n.Exists() {
		return xxhash.Sum64(text)
	}
	return v.Briefs()[n.Index()].Bits()
}

// visit compares the nodes from start to end, which lie inside one node. The subject stands for the flow, entities and items around them.
func (t *tracker) visit(parent *place, v *codec.Value, start, end int, subject uint64, keyed bool) {
	nodes := v.Briefs()
	for i, next, index := start, 0, uint64(1); i < end; i, index = next, index+1 {
		next = i + 1 + nodes[i].Descendants()
		p, inner := t.fields.placeOf(parent, v, i), subject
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
		case !isContainer(p.shape):
			t.observe(p, int64(fingerprint(v, v.At(i))), int64(v.At(i).OwnWidth()), inner, keyed)
		}
		t.visit(p, v, i+1, next, inner, keyed || p.shape.Key != nil)
	}
}

func (t *tracker) observe(p *place, rank, width int64, subject uint64, keyed bool) {
	if width == 0 {
		return
	}
	h := &p.history
	if h.rounding == nil {
		t.places++
		h.ordinal = t.places
		d := declarationOf(p)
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
	last := t.recall(subject)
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

// recall returns a subject's slot, or else a free one, or else another subject's.
func (t *tracker) recall(subject uint64) (slot *memory) {
	for probe := range uint64(8) {
		slot = &t.last[(subject+probe*(subject>>32|1))%memories]
		if slot.subject == subject || slot.subject == 0 {
			break
		}
	}
	return slot
}
