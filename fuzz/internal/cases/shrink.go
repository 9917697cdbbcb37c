package cases

import (
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Shrunk is a small message that fails as a case did.
type Shrunk struct {
	Payload []byte
	Path    string // of the field that makes it fail, as far as that can be told
	Cut     bool   // it is a message that ends early

	plan plan
}

// shrinker simplifies a plan for as long as its message fails.
type shrinker struct {
	*builder
	test    func([]byte, plan) bool // reports whether a message fails
	budget  int                     // calls of test that are left
	results map[uint64]bool         // of test, by the hash of the payload

	best        plan         // the simplest so far that fails
	tamperPaths [][]pathStep // to the node of each of its tampers, since that node's index moves with the value
	message     []byte       // its payload
}

// pathStep leads from a node to the nth of its children of some field.
type pathStep struct {
	field *types.Field
	nth   int
}

// Shrink simplifies a case for which fails is true, calling that at most budget times.
// It works on the plan rather than the bytes, so that lengths and checksums stay right.
func (s *Space) Shrink(c *Case, budget int, fails func([]byte) bool) Shrunk {
	return s.shrink(c, budget, func(payload []byte, _ plan) bool { return fails(payload) })
}

// shrink is Shrink with a test that is also given each message's plan.
func (s *Space) shrink(c *Case, budget int, fails func([]byte, plan) bool) Shrunk {
	sh := &shrinker{
		builder: s.newBuilder(),
		test:    fails,
		budget:  budget,
		results: map[uint64]bool{xxhash.Sum64(c.Payload): true},
		best:    c.plan,
		message: slices.Clone(c.Payload),
	}
	sh.best.tampers = slices.Clone(c.plan.tampers)
	if sh.best.raw != nil {
		sh.best.raw = nil
		if !sh.build(sh.best) || !sh.fails(sh.payload, sh.best) {
			return sh.shrinkBytes()
		}
		sh.message = slices.Clone(sh.payload)
	}
	if sh.best.label != "" {
		// The least depth that overflows a stack would not overflow it every time.
		return Shrunk{Payload: sh.message, Path: sh.best.label, plan: sh.best}
	}
	sh.findTamperPaths()
	sh.shrinkTampers()
	sh.shrinkValue()
	path := sh.blamedPath()
	// A tamper may only shift the bits, so that a later field is the one that is wrong.
	sh.payload = sh.message
	if len(sh.best.tampers) > 0 {
		err := sh.decode()
		misread := err != nil && (err.Kind == bitio.Range || err.Kind == bitio.Truncated)
		if misread && err.Path != "" && !strings.HasPrefix(err.Path, path+"[") {
			path = err.Path
		}
	}
	cut := slices.ContainsFunc(sh.best.tampers, func(t codec.Tamper) bool { return t.Kind == codec.Cut })
	return Shrunk{Payload: sh.message, Path: path, Cut: cut, plan: sh.best}
}

// fails runs the test, unless its result is known or the budget is spent.
func (sh *shrinker) fails(payload []byte, p plan) bool {
	hash := xxhash.Sum64(payload)
	failed, known := sh.results[hash]
	if !known && sh.budget > 0 {
		failed = sh.test(payload, p)
		sh.results[hash] = failed
		sh.budget--
	}
	return failed
}

// Reduce returns as few of the items as it can for which holds is still true, dropping large runs first.
func Reduce[T any](items []T, holds func([]T) bool) []T {
	for run := len(items); run > 0; run = min(run/2, len(items)) {
		for end := len(items); end > 0; {
			start := max(end-run, 0)
			fewer := slices.Concat(items[:start], items[end:])
			if holds(fewer) {
				items = fewer
			}
			end = start
		}
	}
	return items
}

// shrinkBytes drops bytes from a message that has no plan to simplify.
func (sh *shrinker) shrinkBytes() Shrunk {
	sh.payload = Reduce(sh.message, func(b []byte) bool { return sh.budget > 0 && sh.fails(b, plan{raw: b}) })
	shrunk := Shrunk{Payload: sh.payload, plan: plan{raw: append([]byte{}, sh.payload...)}}
	if err := sh.decode(); err != nil {
		shrunk.Path = err.Path
		shrunk.Cut = err.Kind == bitio.Truncated
	}
	return shrunk
}

func (sh *shrinker) findTamperPaths() {
	if len(sh.best.tampers) == 0 || !sh.buildRecorded(sh.best.spec) {
		return
	}
	root := sh.encoder.Trace().Root()
	for _, tamper := range sh.best.tampers {
		var steps []pathStep
		for n := root; n.Index() < tamper.Node && tamper.Node <= n.Index()+n.Descendants(); {
			counts := map[*types.Field]int{}
			for child := range n.Children() {
				if tamper.Node <= child.Index()+child.Descendants() {
					steps = append(steps, pathStep{child.Field(), counts[child.Field()]})
					n = child
					break
				}
				counts[child.Field()]++
			}
		}
		sh.tamperPaths = append(sh.tamperPaths, steps)
	}
}

// followPath returns the node that some steps lead to. In a list that has become too short, it takes the last item.
func followPath(n codec.Node, steps []pathStep) codec.Node {
	for _, s := range steps {
		var found codec.Node
		for child := range n.Children() {
			if child.Field() == s.field && s.nth >= 0 {
				found = child
				s.nth--
			}
		}
		n = found
	}
	return n
}

// try adopts a spec if its message, with the tampers, is no longer than the best and fails too.
func (sh *shrinker) try(spec valueSpec) bool {
	if sh.budget == 0 || !sh.build(plan{spec: spec}) {
		return false
	}
	tampers := slices.Clone(sh.best.tampers)
	for i, steps := range sh.tamperPaths {
		n := followPath(sh.encoder.Trace().Root(), steps)
		tampers[i].Node = n.Index()
		if !n.Exists() {
			return false
		}
	}
	p := plan{spec: spec, tampers: tampers}
	if !sh.encode(tampers) || len(sh.payload) > len(sh.message) || !sh.fails(sh.payload, p) {
		return false
	}
	sh.best = p
	sh.message = slices.Clone(sh.payload)
	return true
}

func (sh *shrinker) shrinkTampers() {
	for i := len(sh.tamperPaths) - 1; i >= 0; i-- {
		fewer := sh.best
		fewer.tampers = slices.Delete(slices.Clone(fewer.tampers), i, i+1)
		if sh.build(fewer) && sh.fails(sh.payload, fewer) {
			sh.best = fewer
			sh.tamperPaths = slices.Delete(sh.tamperPaths, i, i+1)
			sh.message = slices.Clone(sh.payload)
		}
	}
}

func (sh *shrinker) shrinkValue() {
	sh.try(sh.best.spec.withStyle(style{}))
	sh.lowerPins(codec.ChooseLength)
	if sh.buildRecorded(sh.best.spec) && len(sh.choices) <= mostPins {
		sh.try(sh.pinnedSpec())
	}
	spec := sh.best.spec
	Reduce(spec.pins, func(pins []pin) bool {
		spec.pins = pins
		return sh.try(spec)
	})
	sh.lowerPins(codec.ChooseLength)
	sh.lowerPins(codec.ChooseNumber)
}

// lowerPins moves each pinned answer of a kind towards the plain one, by halves.
func (sh *shrinker) lowerPins(kind codec.ChoiceKind) {
	const halvings = 17
	for i := 0; i < len(sh.best.spec.pins) && sh.budget > 0; i++ {
		if !sh.buildRecorded(sh.best.spec) {
			return
		}
		c := sh.choiceAt(sh.best.spec.pins[i].place)
		if c == nil || c.Kind != kind || c.number != sh.best.spec.pins[i].number || c.number.Compare(c.Zero) <= 0 {
			continue
		}
		low := c.Zero
		passes, failing := uint64(0), c.number.Uint64()-low.Uint64() // both are counted from low
		for n := 0; failing-passes > 1 && failing < 1<<halvings && n < halvings; n++ {
			spec := sh.best.spec
			middle := passes + (failing-passes)/2
			spec.pins = slices.Clone(spec.pins)
			spec.pins[i].number = plus(low, types.Unsigned(middle))
			if sh.try(spec) {
				failing = middle
			} else {
				passes = middle
			}
		}
	}
}

// blamedPath returns the path of the field to blame: that of the first tamper, or else of the last pin.
// If that pin only opens a branch, it is the field inside whose plain value is what fails.
func (sh *shrinker) blamedPath() string {
	if !sh.buildRecorded(sh.best.spec) {
		return ""
	}
	if len(sh.tamperPaths) > 0 {
		steps := sh.tamperPaths[0]
		for len(steps) > 0 && steps[len(steps)-1].field.Role > types.Hidden {
			steps = steps[:len(steps)-1]
		}
		return followPath(sh.encoder.Trace().Root(), steps).Path()
	}
	choices := slices.Clone(sh.choices)
	value := sh.value.Clone()
	breaches := sh.encoder.Breaches()
	path, rest := "", choices
	for i, c := range choices {
		n := value.At(c.Node)
		if c.source == byPin {
			path = n.Path()
			rest = choices[i+1:]
			if n.Type().Kind == types.Union {
				path = n.First().Path()
			}
			opens := sh.grows(&c) && c.Kind != codec.ChooseLength || c.number == number(1)
			if !opens {
				rest = nil
			}
		}
	}
	for _, c := range rest[:min(len(rest), 48)] {
		other := answer{number: plus(c.number, number(1))}
		if c.Kind == codec.ChooseFloat {
			other.number = floatBits(1, c.Type.Width)
		}
		if c.Kind == codec.ChooseText || c.Type.Kind == types.Union || !other.number.Within(c.Min, c.Max) {
			continue
		}
		p := plan{spec: sh.best.spec.withPin(&c, other)}
		if sh.budget > 0 && sh.build(p) && sh.encoder.Breaches() <= breaches && !sh.fails(sh.payload, p) {
			return value.At(c.Node).Path()
		}
	}
	return path
}

// Path returns the field that a case is aimed at, without running it.
func (s *Space) Path(c *Case) string { return s.Shrink(c, 0, nil).Path }
