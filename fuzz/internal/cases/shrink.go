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
	test    func([]byte, plan) bool
	budget  int // calls of test
	results map[uint64]bool

	best    plan
	routes  [][]step // to the node of each tamper, since its index moves with the value
	message []byte
}

// step leads from a node to the nth of its children of some field.
type step struct {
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
	k := &shrinker{
		builder: s.newBuilder(),
		test:    fails,
		budget:  budget,
		results: map[uint64]bool{xxhash.Sum64(c.Payload): true},
		best:    c.plan,
		message: slices.Clone(c.Payload),
	}
	k.best.tampers = slices.Clone(c.plan.tampers)
	if k.best.damaged != nil {
		k.best.damaged = nil
		if !k.build(k.best) || !k.fails(k.payload, k.best) {
			return k.shrinkBytes()
		}
		k.message = slices.Clone(k.payload)
	}
	if k.best.label != "" {
		// The least depth that overflows a stack would not overflow it every time.
		return Shrunk{Payload: k.message, Path: k.best.label, plan: k.best}
	}
	k.findRoutes()
	k.shrinkTampers()
	k.shrinkValue()
	path := k.culprit()
	// A tamper may only shift the bits, so that a later field is the one that is wrong.
	k.payload = k.message
	if len(k.best.tampers) > 0 {
		err := k.decode()
		misread := err != nil && (err.Kind == bitio.Range || err.Kind == bitio.Truncated)
		if misread && err.Path != "" && !strings.HasPrefix(err.Path, path+"[") {
			path = err.Path
		}
	}
	cut := slices.ContainsFunc(k.best.tampers, func(t codec.Tamper) bool { return t.Kind == codec.Cut })
	return Shrunk{Payload: k.message, Path: path, Cut: cut, plan: k.best}
}

func (k *shrinker) fails(payload []byte, p plan) bool {
	hash := xxhash.Sum64(payload)
	failed, known := k.results[hash]
	if !known && k.budget > 0 {
		failed = k.test(payload, p)
		k.results[hash] = failed
		k.budget--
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

func (k *shrinker) shrinkBytes() Shrunk {
	k.payload = Reduce(k.message, func(b []byte) bool { return k.budget > 0 && k.fails(b, plan{damaged: b}) })
	shrunk := Shrunk{Payload: k.payload, plan: plan{damaged: append([]byte{}, k.payload...)}}
	if err := k.decode(); err != nil {
		shrunk.Path = err.Path
		shrunk.Cut = err.Kind == bitio.Truncated
	}
	return shrunk
}

func (k *shrinker) findRoutes() {
	if len(k.best.tampers) == 0 || !k.record(k.best.recipe) {
		return
	}
	root := k.encoder.Trace().Root()
	for _, tamper := range k.best.tampers {
		var route []step
		for n := root; n.Index() < tamper.Node && tamper.Node <= n.Index()+n.Descendants(); {
			counts := map[*types.Field]int{}
			for child := range n.Children() {
				if tamper.Node <= child.Index()+child.Descendants() {
					route = append(route, step{child.Field(), counts[child.Field()]})
					n = child
					break
				}
				counts[child.Field()]++
			}
		}
		k.routes = append(k.routes, route)
	}
}

// follow returns the node that a route leads to. In a list that has become too short, it takes the last item.
func follow(n codec.Node, route []step) codec.Node {
	for _, s := range route {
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

// try adopts a recipe if its message, with the tampers, is no longer than the best and fails too.
func (k *shrinker) try(r recipe) bool {
	if k.budget == 0 || !k.build(plan{recipe: r}) {
		return false
	}
	tampers := slices.Clone(k.best.tampers)
	for i, route := range k.routes {
		n := follow(k.encoder.Trace().Root(), route)
		tampers[i].Node = n.Index()
		if !n.Exists() {
			return false
		}
	}
	p := plan{recipe: r, tampers: tampers}
	if !k.encode(tampers) || len(k.payload) > len(k.message) || !k.fails(k.payload, p) {
		return false
	}
	k.best = p
	k.message = slices.Clone(k.payload)
	return true
}

func (k *shrinker) shrinkTampers() {
	for i := len(k.routes) - 1; i >= 0; i-- {
		fewer := k.best
		fewer.tampers = slices.Delete(slices.Clone(fewer.tampers), i, i+1)
		if k.build(fewer) && k.fails(k.payload, fewer) {
			k.best = fewer
			k.routes = slices.Delete(k.routes, i, i+1)
			k.message = slices.Clone(k.payload)
		}
	}
}

func (k *shrinker) shrinkValue() {
	k.try(k.best.recipe.in(style{}))
	k.lowerPins(codec.ChooseLength)
	if k.record(k.best.recipe) && len(k.choices) <= mostPins {
		k.try(k.explicit())
	}
	r := k.best.recipe
	Reduce(r.pins, func(pins []pin) bool {
		r.pins = pins
		return k.try(r)
	})
	k.lowerPins(codec.ChooseLength)
	k.lowerPins(codec.ChooseNumber)
}

// lowerPins moves each pinned answer of a kind towards the plain one, by halves.
func (k *shrinker) lowerPins(kind codec.ChoiceKind) {
	const halvings = 17
	for i := 0; i < len(k.best.recipe.pins) && k.budget > 0; i++ {
		if !k.record(k.best.recipe) {
			return
		}
		c := k.choiceAt(k.best.recipe.pins[i].place)
		if c == nil || c.Kind != kind || c.number != k.best.recipe.pins[i].number || c.number.Compare(c.Zero) <= 0 {
			continue
		}
		low := c.Zero
		passes, failing := uint64(0), c.number.Uint64()-low.Uint64() // both are counted from low
		for n := 0; failing-passes > 1 && failing < 1<<halvings && n < halvings; n++ {
			r := k.best.recipe
			middle := passes + (failing-passes)/2
			r.pins = slices.Clone(r.pins)
			r.pins[i].number = plus(low, types.Unsigned(middle))
			if k.try(r) {
				failing = middle
			} else {
				passes = middle
			}
		}
	}
}

// culprit returns the path of the tamper or else of the last pin, unless that only leads to a field whose plain value is what fails.
func (k *shrinker) culprit() string {
	if !k.record(k.best.recipe) {
		return ""
	}
	if len(k.routes) > 0 {
		route := k.routes[0]
		for len(route) > 0 && route[len(route)-1].field.Role > types.Hidden {
			route = route[:len(route)-1]
		}
		return follow(k.encoder.Trace().Root(), route).Path()
	}
	choices := slices.Clone(k.choices)
	value := k.value.Clone()
	breaches := k.encoder.Breaches()
	path, rest := "", choices
	for i, c := range choices {
		n := value.At(c.Node)
		if c.source == byPin {
			path = n.Path()
			rest = choices[i+1:]
			if n.Type().Kind == types.Union {
				path = n.First().Path()
			}
			opens := k.grows(&c) && c.Kind != codec.ChooseLength || c.number == number(1)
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
		p := plan{recipe: k.best.recipe.with(&c, other)}
		if k.budget > 0 && k.build(p) && k.encoder.Breaches() <= breaches && !k.fails(k.payload, p) {
			return value.At(c.Node).Path()
		}
	}
	return path
}

// Path returns the field that a case is aimed at, without running it.
func (s *Space) Path(c *Case) string { return s.Shrink(c, 0, nil).Path }
