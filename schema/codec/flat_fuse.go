package codec

import (
	"math"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
)

// A record is the fastest form of a list's item: one whose every way through its branches has a
// fixed layout. The branches are decided first, and then all its nodes come from one template.
type record struct {
	// A record with a next is a decision: it goes on to next[1] if the test's lane is within its range.
	test lane
	at   int // the bit from which the test's word is loaded
	next *[2]*record

	bits, parts int
	words       []word // that lanes lie in
	lanes       []lane // a node each
	checks      []lane
	ranges      []lane // the checks that are only a range
	unusual     bool   // it has other checks, special lanes or parts
	sieve       *lane  // if it is set, a record whose value is outside its range gets no nodes
	special     []int  // the lanes that are neither plain nor scaled
	broken      bool   // this way is an error
	writable    bool   // the lanes are all that an encoder needs
}

// word is bits from lead on.
type word struct{ lead, width int }

const (
	mostWays  = 16
	mostWords = 8
)

// walker follows one way through some steps. Until its record is sealed, a lane's lead is the bit at which it lies.
type walker struct {
	record
	order  bitio.Order
	open   [registers]int  // the lane of each open node
	held   [registers]lane // the number in each register, if it has a shape
	limits []lane          // the tests that were passed
}

// fuse returns the record of the steps from first to the end, or nil if they have none.
func fuse(steps []step, first int, order bitio.Order) *record {
	ways := 1
	return (&walker{order: order}).walk(steps, first, &ways)
}

func (w *walker) walk(steps []step, pc int, ways *int) *record {
	for ; pc < len(steps) && !w.broken; pc++ {
		switch s := &steps[pc]; s.code {
		case opWord:
			w.addWord(s)
		case opNumber:
			if !w.addNumber(s) {
				return nil
			}
		case opOpen:
			w.open[s.register] = len(w.lanes)
			w.lanes = append(w.lanes, lane{offset: uint32(w.bits), meta: s.lane.meta})
		case opShape:
			var value lane
			if s.source != spare {
				value = w.held[s.source]
			}
			w.give(s.register, value, s.lane.meta)
		case opClose:
			l := &w.lanes[w.open[s.register]]
			l.width, l.meta = uint32(w.bits)-l.offset, l.meta|uint64(len(w.lanes)-1-w.open[s.register])
		case opJump:
			pc = s.target - 1
		case opGiveUp:
			w.broken = true
		case opTest, opFirst, opSwitch:
			return w.decide(steps, pc, 0, ways)
		default:
			return nil
		}
	}
	return w.seal()
}

func (w *walker) addWord(s *step) {
	place := func(l lane) lane {
		l.offset += uint32(w.bits)
		l.lead = uint16(l.offset)
		return l
	}
	for _, l := range s.lanes {
		w.lanes = append(w.lanes, place(l))
	}
	for _, l := range s.checks {
		w.checks = append(w.checks, place(l))
	}
	w.held[s.register] = place(s.lane)
	w.bits, w.parts = w.bits+s.advance, w.parts+s.parts
}

func (w *walker) addNumber(s *step) bool {
	l := s.lane
	l.offset, l.lead = uint32(w.bits), uint16(w.bits)
	if l.span != l.mask || l.form == otherLane {
		w.checks = append(w.checks, l)
	}
	if s.stored && s.origin == ownValue {
		w.give(s.source, l, l.meta)
	} else if s.stored {
		w.lanes = append(w.lanes, l)
		w.parts++
	}
	w.held[s.register] = l
	w.bits += int(l.width)
	return !s.varint && l.width <= wordBits && (l.form == plainLane || l.form == scaledLane && s.origin == ownValue)
}

// give makes a number the value of an open node.
func (w *walker) give(register uint8, value lane, shape uint64) {
	open := &w.lanes[w.open[register]]
	value.offset, value.meta, value.accept = open.offset, open.meta|shape, 0
	*open = value
}

// decide forks at a test, or at the case of a switch for a value and then at those after it.
func (w *walker) decide(steps []step, pc, value int, ways *int) *record {
	s := &steps[pc]
	test, passes, fails := w.held[s.source], pc+1, s.target
	mask, low, span := s.lane.mask, s.lane.low, s.lane.span
	switch s.code {
	case opFirst:
		mask, low, span = math.MaxUint64, 1, math.MaxUint64-1
	case opSwitch:
		for value < len(s.targets) && s.targets[value] == pc+1 {
			value++
		}
		if value == len(s.targets) {
			return w.walk(steps, pc+1, ways)
		}
		mask, low, span, passes = math.MaxUint64, uint64(value), 0, s.targets[value]
	}
	if *ways++; *ways > mostWays || test.shape == nil || mask != math.MaxUint64 && test.add|test.flip != 0 {
		return nil
	}
	test.shift = shiftIn(w.order, 0, test.mask)
	test.mask, test.low, test.span = test.mask&mask, low-test.add, span
	failed := *w
	failed.lanes, failed.checks, failed.limits = slices.Clone(w.lanes), slices.Clone(w.checks), slices.Clone(w.limits)
	opposite := test
	opposite.low, opposite.span = test.low+span+1, math.MaxUint64-span-1
	w.limits, failed.limits = append(w.limits, test), append(failed.limits, opposite)

	next := &[2]*record{1: w.walk(steps, passes, ways)}
	if s.code == opSwitch {
		next[0] = failed.decide(steps, pc, value+1, ways)
	} else {
		next[0] = failed.walk(steps, fails, ways)
	}
	if next[0] == nil || next[1] == nil {
		return nil
	}
	return &record{test: test, at: int(test.lead), next: next}
}

// shiftIn returns how far a number with a mask lies from the bottom of a word, when some bits come before it.
func shiftIn(order bitio.Order, before int, mask uint64) uint8 {
	if order == bitio.MSBFirst {
		return uint8(64-before-bitio.RangeWidth(mask)) % 64
	}
	return uint8(before)
}

// seal packs the lanes in words.
func (w *walker) seal() *record {
	r := w.record
	var all []*lane
	r.writable = !r.broken && r.parts == 0
	for i := range r.lanes {
		l := &r.lanes[i]
		if l.mask == 0 {
			l.lead = uint16(l.offset)
		}
		if all = append(all, l); l.form > scaledLane {
			r.special = append(r.special, i)
		}
		r.writable = r.writable && (l.mask == 0 || l.accept == l.meta) && l.accept != math.MaxUint64 && w.narrowToLimits(l)
	}
	for i := range r.checks {
		all = append(all, &r.checks[i])
	}
	slices.SortStableFunc(all, func(a, b *lane) int { return int(a.lead) - int(b.lead) })
	for _, l := range all {
		width, last := bitio.RangeWidth(l.mask), len(r.words)-1
		if width == 0 {
			l.shift, l.word = 0, uint8(max(last, 0))
			continue
		}
		if last < 0 || int(l.lead)+width-r.words[last].lead > wordBits {
			r.words, last = append(r.words, word{lead: int(l.lead)}), last+1
		}
		before := int(l.lead) - r.words[last].lead
		l.word, l.shift, r.words[last].width = uint8(last), shiftIn(w.order, before, l.mask), max(r.words[last].width, before+width)
	}
	r.ranges = slices.DeleteFunc(slices.Clone(r.checks), func(l lane) bool { return l.form == otherLane })
	r.unusual = len(r.ranges) < len(r.checks) || r.special != nil || r.parts > 0
	if len(r.words) > mostWords || r.bits > math.MaxUint16 {
		return nil
	}
	return &r
}

// narrowToLimits leaves a lane only the values that lead this way, and reports whether those are one range.
func (w *walker) narrowToLimits(l *lane) bool {
	for _, test := range w.limits {
		if test.meta != l.meta || test.lead != l.lead {
			continue
		}
		low, high, from, to := l.low, l.low+l.span, test.low, test.low+test.span
		switch {
		case test.mask != l.mask || from > to && to >= low && from <= high:
			return false
		case from > to && to >= low:
			high = min(high, to)
		case from > to:
			low = max(low, from)
		default:
			low, high = max(low, from), min(high, to)
		}
		if l.low, l.span = low, high-low; low > high {
			return false
		}
	}
	return true
}

// ways lists a record's layouts.
func (r *record) ways() []*record {
	if r.next == nil {
		return []*record{r}
	}
	return append(r.next[1].ways(), r.next[0].ways()...)
}
