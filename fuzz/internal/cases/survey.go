package cases

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// base is a small recipe that reaches something that none before it does.
type base struct {
	recipe
	novel bool // it reaches a new site, and not only a known one in a new setting
	valid bool
}

// loop is a way round a recursive type.
type loop struct {
	entry recipe // leads to it, and once round
	turn  []pin
	path  string
}

// The survey's budgets.
const (
	surveyWork  = 4_000_000 // see builder.work
	mostBases   = 4096
	mostLoops   = 32
	repairTries = 400
	probes      = 600 // random values, which find branches that take several fields to enter
)

// surveyor finds the bases of a schema, by changing one answer at a time in those that it has.
type surveyor struct {
	*builder
	sites, settings map[uint64]bool
	explored        map[uint64]bool // choices, by setting
	attempts        map[uint64]int  // repairs, by the site of the choice that needed them
	looped          map[uint64]bool
}

// survey finds the bases. A narrowed space starts from the known ones of the whole.
func (s *Space) survey(known []base) error {
	b := s.newBuilder()
	if b.generate(recipe{}) {
		s.plainSize = b.value.Len()
	}
	v := &surveyor{
		builder:  s.newBuilder(),
		sites:    map[uint64]bool{},
		settings: map[uint64]bool{},
		explored: map[uint64]bool{},
		attempts: map[uint64]int{},
		looped:   map[uint64]bool{},
	}
	first, flaws := v.repair(v.tame(recipe{}), 4*repairTries)
	if flaws == unbuilt {
		return fmt.Errorf("cannot make a message of %s in %d bytes: %w", s.Schema.NameOf(s.Root), s.MaxSize, v.err)
	}
	v.adopt(first, flaws)
	v.takeOver(known)
	done := v.exploreFrom(0, true)
	d := dice(0)
	for i := 0; i < probes && v.work < surveyWork; i++ {
		r := pick(&d, s.bases).recipe
		r.chance = chance{seed: d.next(), odds: 4 << d.below(3)}
		if v.record(r) && v.news(v.sites) > 0 && len(v.choices) < mostPins {
			v.consider(v.narrow(v.explicit()), 0)
			done = v.exploreFrom(done, true)
		}
	}
	v.exploreFrom(0, false)
	return nil
}

// takeOver adopts those of another survey's bases, and of the seeds, that reach something new.
func (v *surveyor) takeOver(known []base) {
	for _, b := range known {
		flaws := v.flaws(b.recipe)
		if flaws < unbuilt && v.news(v.settings) != 0 {
			v.adopt(b.recipe, flaws)
		}
	}
	for _, model := range v.models {
		flaws := v.flaws(model)
		if flaws < unbuilt && v.news(v.sites) != 0 {
			v.adopt(model, flaws)
		}
	}
}

// exploreFrom explores the bases from the first on, with those that this adds, and returns how many there are.
func (v *surveyor) exploreFrom(first int, onlyNovel bool) int {
	for i := first; i < len(v.bases) && v.work < surveyWork; i++ {
		b := v.bases[i]
		if b.novel || !onlyNovel {
			v.explore(b.recipe)
		}
	}
	return len(v.bases)
}

func (v *surveyor) explore(r recipe) {
	v.record(r)
	mark := v.focus.marks(&v.value)
	for _, c := range slices.Clone(v.choices) {
		setting := mark(c.Node, c.Setting)
		if setting == 0 && v.hintFor(c.Field).steers {
			setting = c.Setting // it is off the paths, but may decide whether they are there
		}
		if setting == 0 || v.explored[setting] {
			continue
		}
		v.explored[setting] = true
		for _, a := range v.turns(&c) {
			if v.work < surveyWork && (a.number != c.number || a.whole) {
				next := r.with(&c, a)
				v.noteLoop(next)
				v.consider(next, c.Site)
			}
		}
	}
}

// turns returns the answers to a choice that may lead somewhere new.
func (v *surveyor) turns(c *choice) (answers []answer) {
	hint := v.hintFor(c.Field)
	s := c.scope()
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
		s.max = number(longest).Clamp(s.min, s.max)
	case c.Type.Kind == types.Union || hint.steers && c.Kind == codec.ChooseMember:
		numbers = s.all(1 << 16)
	case hint.steers:
		numbers = slices.Concat(numbers, s.powers(0), []types.Int{s.min, s.max}, s.all(256))
	default:
		numbers = append(numbers, s.min, s.max)
	}
	for _, n := range numbers {
		if n.Within(s.min, s.max) {
			answers = append(answers, answer{number: n})
		}
	}
	return answers
}

// reach visits what the last recorded message reaches.
func (v *surveyor) reach(visit func(site, setting uint64)) {
	mark := v.focus.marks(&v.value)
	visitMarked := func(node int, site, setting uint64) {
		marked := mark(node, site)
		if marked != 0 {
			visit(marked, mark(node, setting))
		}
	}
	for i := range v.choices {
		visitMarked(v.choices[i].Node, v.choices[i].Site, v.choices[i].Setting)
	}
	mark = v.focus.marks(v.encoder.Trace())
	walk(v.encoder.Trace().Root(), codec.Node{}, [2]uint64{}, func(n, _ codec.Node, site, setting uint64) {
		hint := v.hintFor(n.Field())
		if n.Field().Write != nil && hint.steers {
			way := wayOf(n, hint)
			site, setting = mix(site, way), mix(setting, way)
		}
		visitMarked(n.Index(), site, setting)
	})
}

// wayOf tells apart the values of a @write field that may take different branches, which need have no fields to show for it.
func wayOf(n codec.Node, hint *hint) (way uint64) {
	if n.Type().Kind == types.Bool {
		return n.Int().Uint64()
	}
	for _, constant := range hint.numbers {
		way += uint64(n.Int().Compare(constant) + 1)
	}
	return way
}

// news returns a name for something that the last recorded message reaches and that is not among some sites or settings, or 0.
func (v *surveyor) news(known map[uint64]bool) (found uint64) {
	v.reach(func(site, setting uint64) {
		if !known[site] && !known[setting] {
			found = site
		}
	})
	return found
}

// narrow drops the pins of the last recorded recipe that are not needed to reach a new site.
func (v *surveyor) narrow(r recipe) recipe {
	goal := v.news(v.sites)
	r.pins = Reduce(r.pins, func(pins []pin) (reached bool) {
		if v.record(recipe{pins: pins, rules: r.rules}) {
			v.reach(func(site, _ uint64) { reached = reached || site == goal })
		}
		return reached
	})
	return r
}

// consider makes a recipe a base if it reaches something new, after repairing it if need be.
func (v *surveyor) consider(r recipe, changed uint64) {
	r = v.tame(r)
	flaws := v.flaws(r)
	if len(v.bases) == mostBases {
		return
	}
	// What is broken may hide what is new, but a recipe that shows something new has its own share of repairs.
	promising := flaws < unbuilt && v.news(v.settings) != 0
	attempt := mix(changed, 0)
	if promising {
		attempt = mix(changed, 1)
	}
	if flaws > 0 && v.attempts[attempt] < 3 {
		repaired, left := v.repair(r, repairTries)
		if left == 0 && v.news(v.settings) != 0 {
			v.adopt(repaired, 0)
			return
		}
		v.attempts[attempt]++
		flaws = v.flaws(r)
	}
	if promising {
		v.adopt(r, flaws)
	}
}

// tame adds a rule that ends a recursion which plain answers keep going, such as `last bool; if !last { next Node }`.
func (v *surveyor) tame(r recipe) recipe {
	v.flaws(r)
	deepest := slices.IndexFunc(v.choices, func(c choice) bool { return c.Depth > v.anchor+runawayDepth })
	if deepest < 0 {
		return r
	}
	best := r
	size := v.value.Len()
	for _, c := range slices.Clone(v.choices[max(deepest-16, 0):deepest]) {
		if c.source != byDefault || !v.hintFor(c.Field).steers {
			continue
		}
		for _, a := range v.turns(&c) {
			next := r
			next.rules = append(slices.Clip(r.rules), rule{site: c.Site, answer: a})
			if v.flaws(next) < unbuilt && v.value.Len() < size {
				best = next
				size = v.value.Len()
			}
		}
	}
	return best
}

// adopt makes the last recorded recipe a base.
func (v *surveyor) adopt(r recipe, flaws int) {
	novel := v.news(v.sites) != 0
	v.bases = append(v.bases, base{recipe: r, novel: novel, valid: flaws == 0})
	v.reach(func(site, setting uint64) { v.sites[site], v.settings[setting] = true, true })
}

// noteLoop keeps a recipe as a loop if its last pin repeats an earlier one further down.
func (v *surveyor) noteLoop(r recipe) {
	last := r.pins[len(r.pins)-1]
	first := slices.IndexFunc(r.pins, func(p pin) bool { return p.site == last.site && p.number == last.number })
	if r.pins[first].place == last.place || len(v.loops) == mostLoops {
		return
	}
	var name uint64
	for _, p := range r.pins[first+1:] {
		name += mix(p.site, p.number.Uint64())
	}
	if v.looped[name] || !v.record(r) {
		return
	}
	outer, inner := v.choiceAt(r.pins[first].place), v.choiceAt(last.place)
	if outer != nil && inner != nil && inner.Depth > outer.Depth {
		v.looped[name] = true
		v.loops = append(v.loops, loop{entry: r, turn: r.pins[first+1:], path: v.value.At(outer.Node).Path()})
	}
}

// choiceAt returns the last recorded choice at a place, or nil.
func (b *builder) choiceAt(place uint64) *choice {
	i := slices.IndexFunc(b.choices, func(c choice) bool { return c.Place == place })
	if i >= 0 {
		return &b.choices[i]
	}
	return nil
}
