package cases

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// base is a small spec that reaches a site or a setting that none before it does.
type base struct {
	spec  valueSpec
	novel bool // it reaches a new site, and not only a known one in a new setting
	valid bool // its message keeps the schema's rules
}

// loop is a way round a recursive type.
type loop struct {
	entry valueSpec // leads to it and once round, which makes two levels
	cycle []pin     // the answers that go round once more
	path  string    // of the field that recurs
}

// The survey's budgets.
const (
	surveyWork  = 4_000_000 // see builder.work
	mostBases   = 4096
	mostLoops   = 32
	repairTries = 400
	randomTries = 600 // random values, which find branches that take several fields to enter
)

// surveyor finds the bases of a schema, by changing one answer at a time in those that it has.
type surveyor struct {
	*builder
	sites, settings map[uint64]bool // that the bases reach
	explored        map[uint64]bool // the settings whose other answers have been tried
	attempts        map[uint64]int  // failed repairs, by the site of the choice that needed them
	looped          map[uint64]bool // hashes of the loops that are known
}

// survey finds the bases. A narrowed space starts from the known ones of the whole.
func (s *Space) survey(known []base) error {
	b := s.newBuilder()
	if b.generate(valueSpec{}) {
		s.plainSize = b.value.Len()
	}
	sv := &surveyor{
		builder:  s.newBuilder(),
		sites:    map[uint64]bool{},
		settings: map[uint64]bool{},
		explored: map[uint64]bool{},
		attempts: map[uint64]int{},
		looped:   map[uint64]bool{},
	}
	first, violations := sv.repair(sv.endRecursion(valueSpec{}), 4*repairTries)
	if violations == buildFailed {
		return fmt.Errorf("cannot make a message of %s in %d bytes: %w", s.Schema.NameOf(s.Root), s.MaxSize, sv.err)
	}
	sv.adopt(first, violations)
	sv.adoptKnown(known)
	done := sv.exploreFrom(0, true)
	rng := prng(0)
	for i := 0; i < randomTries && sv.work < surveyWork; i++ {
		spec := pick(&rng, s.bases).spec
		spec.random = randomness{seed: rng.next(), odds: 4 << rng.intn(3)}
		if sv.buildRecorded(spec) && sv.unseenSite(sv.sites) > 0 && len(sv.choices) < mostPins {
			sv.consider(sv.minimize(sv.pinnedSpec()), 0)
			done = sv.exploreFrom(done, true)
		}
	}
	sv.exploreFrom(0, false)
	return nil
}

// adoptKnown adopts those of another survey's bases, and of the seeds, that reach something new.
func (sv *surveyor) adoptKnown(known []base) {
	for _, b := range known {
		violations := sv.countViolations(b.spec)
		if violations < buildFailed && sv.unseenSite(sv.settings) != 0 {
			sv.adopt(b.spec, violations)
		}
	}
	for _, model := range sv.models {
		violations := sv.countViolations(model)
		if violations < buildFailed && sv.unseenSite(sv.sites) != 0 {
			sv.adopt(model, violations)
		}
	}
}

// exploreFrom explores the bases from the first on, with those that this adds, and returns how many there are.
func (sv *surveyor) exploreFrom(first int, onlyNovel bool) int {
	for i := first; i < len(sv.bases) && sv.work < surveyWork; i++ {
		b := sv.bases[i]
		if b.novel || !onlyNovel {
			sv.explore(b.spec)
		}
	}
	return len(sv.bases)
}

// explore tries the other answers to each choice of a spec that has not been explored yet.
func (sv *surveyor) explore(spec valueSpec) {
	sv.buildRecorded(spec)
	qualify := sv.focus.siteQualifier(&sv.value)
	for _, c := range slices.Clone(sv.choices) {
		setting := qualify(c.Node, c.Setting)
		if setting == 0 && sv.hintFor(c.Field).inCondition {
			setting = c.Setting // it is off the paths, but may decide whether they are there
		}
		if setting == 0 || sv.explored[setting] {
			continue
		}
		sv.explored[setting] = true
		for _, a := range sv.alternatives(&c) {
			if sv.work < surveyWork && (a.number != c.number || a.whole) {
				next := spec.withPin(&c, a)
				sv.noteLoop(next)
				sv.consider(next, c.Site)
			}
		}
	}
}

// alternatives returns the other answers to a choice that may lead somewhere new.
func (sv *surveyor) alternatives(c *choice) (answers []answer) {
	hint := sv.hintFor(c.Field)
	r := c.bounds()
	numbers := []types.Int{plus(c.number, number(1))}
	for _, n := range hint.numbers {
		numbers = append(numbers, around(n)...)
	}
	switch {
	case c.Kind == codec.ChooseText:
		for _, word := range hint.words {
			answers = append(answers, answer{text: word, whole: true})
		}
		return answers
	case c.Kind == codec.ChooseFloat:
		numbers = []types.Int{floatBits(1, c.Type.Width), floatBits(-1, c.Type.Width)}
		for _, f := range hint.floats {
			numbers = append(numbers, around(floatBits(f, c.Type.Width))...)
		}
	case c.Kind == codec.ChooseLength:
		longest := 1024
		if wire.FamilyOf(c.Type.Kind) == wire.Text && formOf(c.Type.Length.Prefix) != nil {
			longest = mostPins // text is cheap, and its length may have a branch for a long one
		}
		numbers = append(numbers, number(2), number(8), number(32))
		r.max = number(longest).Clamp(r.min, r.max)
	case c.Type.Kind == types.Union || hint.inCondition && c.Kind == codec.ChooseMember:
		numbers = r.all(1 << 16)
	case hint.inCondition:
		numbers = slices.Concat(numbers, r.powers(0), []types.Int{r.min, r.max}, r.all(256))
	default:
		numbers = append(numbers, r.min, r.max)
	}
	for _, n := range numbers {
		if n.Within(r.min, r.max) {
			answers = append(answers, answer{number: n})
		}
	}
	return answers
}

// visitReached visits the site and the setting of each choice and each node of the last recorded message.
func (sv *surveyor) visitReached(visit func(site, setting uint64)) {
	qualify := sv.focus.siteQualifier(&sv.value)
	visitNode := func(node int, site, setting uint64) {
		qualified := qualify(node, site)
		if qualified != 0 {
			visit(qualified, qualify(node, setting))
		}
	}
	for i := range sv.choices {
		visitNode(sv.choices[i].Node, sv.choices[i].Site, sv.choices[i].Setting)
	}
	qualify = sv.focus.siteQualifier(sv.encoder.Trace())
	walkTrace(sv.encoder.Trace().Root(), codec.Node{}, [2]uint64{}, func(n, _ codec.Node, site, setting uint64) {
		hint := sv.hintFor(n.Field())
		if n.Field().Write != nil && hint.inCondition {
			branch := branchOf(n, hint)
			site, setting = mix(site, branch), mix(setting, branch)
		}
		visitNode(n.Index(), site, setting)
	})
}

// branchOf tells apart the values of a @write field that may take different branches.
// A branch need have no field of its own that would show it.
func branchOf(n codec.Node, hint *hint) (branch uint64) {
	if n.Type().Kind == types.Bool {
		return n.Int().Uint64()
	}
	for _, constant := range hint.numbers {
		branch += uint64(n.Int().Compare(constant) + 1)
	}
	return branch
}

// unseenSite returns a site that the last recorded message reaches and that is new, or 0.
// Known is sv.sites to ask for a new site, or sv.settings to ask for a site in a new setting.
func (sv *surveyor) unseenSite(known map[uint64]bool) (found uint64) {
	sv.visitReached(func(site, setting uint64) {
		if !known[site] && !known[setting] {
			found = site
		}
	})
	return found
}

// minimize drops the pins of the last recorded spec that are not needed to reach a new site.
func (sv *surveyor) minimize(spec valueSpec) valueSpec {
	goal := sv.unseenSite(sv.sites)
	spec.pins = Reduce(spec.pins, func(pins []pin) (reached bool) {
		if sv.buildRecorded(valueSpec{pins: pins, rules: spec.rules}) {
			sv.visitReached(func(site, _ uint64) { reached = reached || site == goal })
		}
		return reached
	})
	return spec
}

// consider makes a spec a base if it reaches something new, after repairing it if need be.
// Changed is the site whose answer is new in it, or 0.
func (sv *surveyor) consider(spec valueSpec, changed uint64) {
	spec = sv.endRecursion(spec)
	violations := sv.countViolations(spec)
	if len(sv.bases) == mostBases {
		return
	}
	// What is broken may hide what is new, but a spec that shows something new has its own share of repairs.
	promising := violations < buildFailed && sv.unseenSite(sv.settings) != 0
	attempt := mix(changed, 0)
	if promising {
		attempt = mix(changed, 1)
	}
	if violations > 0 && sv.attempts[attempt] < 3 {
		repaired, left := sv.repair(spec, repairTries)
		if left == 0 && sv.unseenSite(sv.settings) != 0 {
			sv.adopt(repaired, 0)
			return
		}
		sv.attempts[attempt]++
		violations = sv.countViolations(spec)
	}
	if promising {
		sv.adopt(spec, violations)
	}
}

// endRecursion adds a rule that ends a recursion which plain answers keep going, such as `last bool; if !last { next Node }`.
func (sv *surveyor) endRecursion(spec valueSpec) valueSpec {
	sv.countViolations(spec)
	deepest := slices.IndexFunc(sv.choices, func(c choice) bool { return c.Depth > sv.pinDepth+runawayDepth })
	if deepest < 0 {
		return spec
	}
	best := spec
	size := sv.value.Len()
	for _, c := range slices.Clone(sv.choices[max(deepest-16, 0):deepest]) {
		if c.source != byDefault || !sv.hintFor(c.Field).inCondition {
			continue
		}
		for _, a := range sv.alternatives(&c) {
			next := spec
			next.rules = append(slices.Clip(spec.rules), rule{site: c.Site, answer: a})
			if sv.countViolations(next) < buildFailed && sv.value.Len() < size {
				best = next
				size = sv.value.Len()
			}
		}
	}
	return best
}

// adopt makes the last recorded spec a base.
func (sv *surveyor) adopt(spec valueSpec, violations int) {
	novel := sv.unseenSite(sv.sites) != 0
	sv.bases = append(sv.bases, base{spec: spec, novel: novel, valid: violations == 0})
	sv.visitReached(func(site, setting uint64) { sv.sites[site], sv.settings[setting] = true, true })
}

// noteLoop keeps a spec as a loop if its last pin repeats an earlier one further down.
func (sv *surveyor) noteLoop(spec valueSpec) {
	last := spec.pins[len(spec.pins)-1]
	first := slices.IndexFunc(spec.pins, func(p pin) bool { return p.site == last.site && p.number == last.number })
	if spec.pins[first].place == last.place || len(sv.loops) == mostLoops {
		return
	}
	var hash uint64
	for _, p := range spec.pins[first+1:] {
		hash += mix(p.site, p.number.Uint64())
	}
	if sv.looped[hash] || !sv.buildRecorded(spec) {
		return
	}
	outer, inner := sv.choiceAt(spec.pins[first].place), sv.choiceAt(last.place)
	if outer != nil && inner != nil && inner.Depth > outer.Depth {
		sv.looped[hash] = true
		sv.loops = append(sv.loops, loop{entry: spec, cycle: spec.pins[first+1:], path: sv.value.At(outer.Node).Path()})
	}
}
