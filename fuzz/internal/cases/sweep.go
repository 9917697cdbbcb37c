package cases

import (
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// tier ranks the cases of the sweep, so that a short run over a large schema has the most telling ones for every field.
type tier int

const (
	tier1 tier = iota // limits, extremes and cuts
	tier2             // powers of two, and what else often matters
	tier3             // their neighbours, and the rest
)

// sweeper makes cases that each change one thing in a base, or two in the pairs part.
type sweeper struct {
	*builder
	yield   func(*Case) bool
	stopped bool            // yield wants no more
	sent    map[uint64]bool // hashes of payloads, which all parts of the sweep share

	tier    tier            // of this pass
	visited map[uint64]bool // the sites that this pass has met
	base    valueSpec       // that is being changed
	aim     uint64          // for [Case.Aim]
}

// sweep yields the cases of one part of the sweep, less those that were sent already.
func (s *Space) sweep(sent map[uint64]bool, part func(*sweeper)) iter.Seq[*Case] {
	return func(yield func(*Case) bool) { part(&sweeper{builder: s.newBuilder(), yield: yield, sent: sent}) }
}

// essentials sends every novel base, and the first tier for every site.
func (w *sweeper) essentials() {
	for _, valid := range [...]bool{true, false} {
		for b := range w.novelBases() {
			if b.valid == valid {
				w.send(plan{spec: b.spec})
				w.sendRepaired(b.spec.withStyle(fullStyle))
			}
		}
	}
	for _, seed := range w.Seeds[:min(len(w.Seeds), 64)] {
		w.send(plan{raw: seed})
	}
	w.startPass(tier1)
	w.base = w.bases[0].spec
	w.wholeMessage()
	w.recursion()
	w.everySite(false)
	w.longest()
	w.styles(highStyle, lowStyle)
	w.outerLengths()
}

// outerLengths makes the first lengths of each base one off, and zero.
// A length around a union has one site, but other code behind it for each member.
func (w *sweeper) outerLengths() {
	for b := range w.novelBases() {
		full, valid := w.filled(b)
		if !valid {
			continue
		}
		lengths := slices.DeleteFunc(w.atoms(nil), func(a atom) bool { return a.integer() == nil || !w.isLength(&a) })
		for _, a := range lengths[:min(len(lengths), 3)] {
			for _, n := range [...]types.Int{plus(a.value, number(1)), plus(a.value, number(-1)), {}} {
				w.sendTampered(full, a.lie(n))
			}
		}
	}
}

// laterTiers sends the second and the third tier for every site.
func (w *sweeper) laterTiers() {
	for _, t := range [...]tier{tier2, tier3} {
		w.startPass(t)
		w.recursion()
		w.everySite(false)
		offset := number(0)
		if t == tier3 {
			offset = number(-1)
		}
		for _, k := range wordEdges {
			w.styles(style{level: plus(power(k), offset), items: 2})
		}
	}
}

// otherSettings sends the first tier again: for each site in its other settings, in the seeds, and among plain values.
func (w *sweeper) otherSettings() {
	w.startPass(tier1)
	w.everySite(true)
	w.startPass(tier1)
	for _, model := range w.models {
		w.visit(model, false)
	}
	w.startPass(tier1)
	for b := range w.novelBases() {
		w.visit(b.spec, false)
		w.base = b.spec.withStyle(fullStyle)
		w.wholeMessage()
	}
	for _, seed := range w.Seeds {
		w.send(plan{raw: seed})
	}
}

// startPass begins a pass over the schema, in which each site is visited once.
func (w *sweeper) startPass(t tier) {
	w.tier = t
	w.visited = map[uint64]bool{}
}

// filled returns a base in fullStyle, repaired if need be, and whether that is valid. It is the last recorded spec.
func (w *sweeper) filled(b base) (full valueSpec, valid bool) {
	full, violations := w.repair(b.spec.withStyle(fullStyle), repairTries/4)
	return full, violations == 0
}

// firstVisit reports whether this pass meets a site for the first time, and aims the cases that follow at it.
func (w *sweeper) firstVisit(site uint64) bool {
	was := w.visited[site]
	w.visited[site] = true
	w.aim = site
	return !was && !w.stopped
}

// fullBases records and yields each novel base: as a full value if that can be made valid, and else as it is.
func (w *sweeper) fullBases() iter.Seq[valueSpec] {
	return func(yield func(valueSpec) bool) {
		for b := range w.novelBases() {
			spec, valid := w.filled(b)
			if !valid {
				spec = b.spec
			}
			if w.buildRecorded(spec) && !yield(spec) {
				return
			}
		}
	}
}

func (w *sweeper) novelBases() iter.Seq[base] {
	return func(yield func(base) bool) {
		for _, b := range w.bases {
			if w.stopped || b.novel && !yield(b) {
				return
			}
		}
	}
}

// everySite visits each site in the first base that has it. It prefers a full value, where zeros and empty lists hide nothing.
func (w *sweeper) everySite(bySetting bool) {
	for _, b := range w.bases {
		if w.stopped || !b.novel && !bySetting {
			continue
		}
		if b.valid {
			if full, ok := w.filled(b); ok {
				w.visit(full, bySetting)
			}
		}
		w.visit(b.spec, bySetting)
	}
}

// visit sweeps the choices and the bits of a spec that this pass has not met.
func (w *sweeper) visit(spec valueSpec, bySetting bool) {
	if w.stopped || !w.buildRecorded(spec) {
		return
	}
	isNew := func(site, setting uint64) bool {
		key := site
		if bySetting {
			key = setting
		}
		unvisited := w.firstVisit(key)
		w.aim = site
		return unvisited
	}
	w.base = spec
	choices := w.mutableChoices()
	atoms := w.atoms(nil)
	for i := range choices {
		c := &choices[i]
		if !c.isEmptyText() && isNew(c.Site, c.Setting) {
			w.sweepChoice(c)
		}
	}
	for i := range atoms {
		a := &atoms[i]
		if isNew(a.site, a.setting) {
			w.sweepAtom(a)
		}
	}
	w.aim = 0
}

// styles sends each novel base in each of some styles.
func (w *sweeper) styles(styles ...style) {
	for b := range w.novelBases() {
		for _, s := range styles {
			w.sendRepaired(b.spec.withStyle(s))
		}
	}
}

// wholeMessage sends the base cut short at each byte, with nothing repaired, and with bytes after its end.
func (w *sweeper) wholeMessage() {
	if w.stopped || w.focus != nil || !w.buildRecorded(w.base) {
		return
	}
	whole := slices.Clone(w.payload)
	atoms := w.atoms(nil)
	for size := range whole {
		if size < 24 || size >= len(whole)-8 {
			w.send(plan{raw: append([]byte{}, whole[:size]...)})
		}
	}
	w.send(plan{raw: append(slices.Clip(whole), 0)})
	// Junk after the last field but a checksum is covered by that, and by the lengths around it.
	atoms = slices.DeleteFunc(atoms, func(a atom) bool { return a.field.Value.Uses(types.Hash) || a.field.Role == types.Part })
	if len(atoms) == 0 {
		return
	}
	last := atoms[len(atoms)-1]
	junk := func(size int) plan {
		insert := codec.Tamper{Node: last.node, Skip: last.skip + last.own, Bits: ones(8 * size), Width: 8 * size}
		return plan{spec: w.base, tampers: []codec.Tamper{insert}}
	}
	w.send(junk(1))
	w.send(junk(8))
	w.sendLargest(junk)
}

// send builds a plan, and yields its message unless that has been sent. It reports whether the plan gives one.
func (w *sweeper) send(p plan) bool {
	if w.stopped {
		return false
	}
	p.spec = w.confine(p.spec)
	if !w.build(p) || p.raw == nil && !w.focus.matches(&w.value) {
		return false
	}
	hash := xxhash.Sum64(w.payload)
	if !w.sent[hash] {
		w.sent[hash] = true
		w.stopped = !w.yield(&Case{Payload: w.payload, Variants: w.encoder.Variants(), Aim: w.aim, plan: p})
	}
	return true
}

// sendTampered sends a spec with changes to its bits.
func (w *sweeper) sendTampered(spec valueSpec, tampers ...codec.Tamper) {
	w.send(plan{spec: spec, tampers: tampers})
}

// sendRepaired sends a spec and, if a check forbids that, one like it that passes.
func (w *sweeper) sendRepaired(spec valueSpec) {
	built := w.send(plan{spec: spec})
	if built && w.encoder.Breaches() > 0 && w.value.Len() < randomNodes && !w.stopped {
		repaired, violations := w.repair(spec, repairTries/8)
		if violations == 0 {
			w.send(plan{spec: repaired})
		}
	}
}

// sendLargest sends the plan with the largest n that fits in the MTU, and the one that fits in a case.
func (w *sweeper) sendLargest(grow func(n int) plan) {
	const usualMTU = 1200
	mtu := w.Schema.Protocol.MTU
	if mtu == 0 {
		mtu = usualMTU
	}
	for _, size := range [...]int{min(mtu, w.MaxSize), w.MaxSize} {
		n := w.largest(grow, size)
		if n > 0 {
			w.send(grow(n))
		}
	}
}

// largest returns about the largest n whose plan fits in some bytes and breaks no more rules than a small one, or 0.
func (w *sweeper) largest(grow func(n int) plan, size int) int {
	const small, most = 8, 600_000
	if w.stopped || !w.build(grow(small)) {
		return 0
	}
	bits := w.encoder.Bits()
	breaches := w.encoder.Breaches()
	fits := func(n int) bool {
		return w.build(grow(n)) && len(w.payload) <= size && w.encoder.Breaches() <= breaches
	}
	low, high := small, 2*small
	if fits(high) {
		// Sizes mostly grow in step with n, so a few tries near the estimate save many large builds.
		stepBits := max(w.encoder.Bits()-bits, 1) // what going from small to twice that has added
		low = high
		high = min(small+small*(8*size-bits)/stepBits, most)
		for step := 1; step <= 64 && high > low; step *= 4 {
			if fits(high) {
				return high
			}
			high -= step
		}
		high = max(high, low)
	}
	for high-low > 1+low/512 {
		middle := min((low+high)/2, 16*low)
		if fits(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}
