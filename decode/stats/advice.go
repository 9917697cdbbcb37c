package stats

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// AdviceKind says why a field could cost less.
type AdviceKind string

// The kinds of advice.
const (
	Narrow   AdviceKind = "range"    // its values need fewer bits
	Constant AdviceKind = "constant" // it never changes
	Rare     AdviceKind = "rare"     // it seldom changes
	Quantize AdviceKind = "quantize" // it is a float within a range
)

// Advice is a way to make messages smaller. It rests on the values of one capture only.
type Advice struct {
	Kind  AdviceKind `json:"kind"`
	Path  string     `json:"path"`           // the costliest of the field's paths
	Field string     `json:"field"`          // its declaration, such as "Entity.yaw"; the saving covers all its paths
	Type  string     `json:"type,omitempty"` // the type to give it, if that is the advice
	// Message says what was seen, and what to do.
	Message string `json:"message"`

	SavedBytes          int64   `json:"saved_bytes"`
	SavedBytesPerSecond float64 `json:"saved_bytes_per_second"`
}

// fewestValues is how many values or comparisons a piece of advice must rest on.
const fewestValues = 16

// declaration names what a user would edit. The instances of a generic struct share it.
type declaration struct {
	owner, name string
	shape       *types.Type
}

// declarationOf names a place by the nearest struct that declares it, and the path from there.
// It also returns the place of that struct's field.
func declarationOf(p *place) (d declaration, declared *place) {
	d.shape = p.shape
	var steps []string
	for ; p.parent != nil && d.owner == ""; p = p.parent {
		declared = p
		steps = append(steps, p.step())
		if p.field.Role <= types.Hidden && p.field.Name != "" {
			d.owner = cmp.Or(p.parent.shape.Declaration, p.parent.shape.Name)
		}
	}
	slices.Reverse(steps)
	d.name = pathOf(steps)
	return d, declared
}

// evidence is what all the places of a declaration have shown.
type evidence struct {
	declaration
	*place // the costliest
	path   string
	seen   history
	count  int64
	bits   int64
	low    int64
	high   int64
	delta  bool // some delta already leaves out what did not change

	declared []*place // the fields of the owner that the places lie in
	scope    string   // words that tell it from others of its name, after a space; empty if there are none
}

// isChosen reports whether a field is a value or a length whose type says how it is sent.
func isChosen(f *types.Field) bool {
	coded := f.Type != nil && (f.Type.Kind == types.Coded || f.Type.Kind == types.Peek)
	return f.Role != types.Part && f.Role != types.Hidden && f.Value == nil && f.Write == nil && !coded
}

// gather groups the places whose type a user could change.
func (c *Collector) gather(own map[*place]int64) map[declaration]*evidence {
	// Where a value is packed or coded, its type does not say what it costs.
	inDelta := map[*place]bool{}
	fixed := c.fields.packed()
	for _, p := range c.fields.places {
		inDelta[p.parent] = inDelta[p.parent] || p.field == types.ChangedPart
		fixed[p.parent] = fixed[p.parent] || p.field == types.CodedPart
	}
	all := map[declaration]*evidence{}
	for _, p := range c.fields.places {
		inDelta[p] = inDelta[p] || inDelta[p.parent]
		fixed[p] = fixed[p] || fixed[p.parent] || !isChosen(p.field)
		if fixed[p] || p.expanded || wire.IsContainer(p.shape.Kind) || p.low > p.high || p.parent.shape.Name == "quaternion" {
			continue
		}
		d, declared := declarationOf(p)
		library, _, _ := strings.Cut(d.owner, ".")
		if slices.Contains(c.schema.Libraries, library) {
			continue
		}
		e := all[d]
		path := pathOf(p.steps())
		if e == nil {
			e = &evidence{declaration: d, place: p, path: path, low: p.low, high: p.high}
			all[d] = e
		} else if cmp.Or(cmp.Compare(own[p], own[e.place]), strings.Compare(e.path, path)) > 0 {
			e.place, e.path = p, path
		}
		e.count += p.count
		e.bits += own[p]
		e.low = min(e.low, p.low)
		e.high = max(e.high, p.high)
		e.delta = e.delta || inDelta[p]
		e.seen.add(&p.history)
		e.declared = append(e.declared, declared)
	}
	setScopes(all)
	return all
}

// advise returns the advice for all fields, the largest saving first.
func (c *Collector) advise(own map[*place]int64, seconds float64) []Advice {
	all := []Advice{}
	for _, e := range c.gather(own) {
		if e.count < fewestValues || e.bits == 0 {
			continue
		}
		found := []Advice{e.constant()}
		if found[0].Kind == "" {
			found = []Advice{e.narrower(), e.rare(c.changes.sampled)}
		}
		for _, a := range found {
			if a.SavedBytes > 0 {
				a.Path = e.path
				a.Field = strings.TrimPrefix(e.owner+"."+e.name, ".")
				a.SavedBytesPerSecond = perSecond(float64(a.SavedBytes), seconds)
				all = append(all, a)
			}
		}
	}
	slices.SortFunc(all, func(a, b Advice) int {
		return cmp.Or(
			cmp.Compare(b.SavedBytes, a.SavedBytes),
			strings.Compare(a.Path, b.Path),
			cmp.Compare(a.Kind, b.Kind),
			strings.Compare(a.Message, b.Message),
		)
	})
	return all
}

// fixedWidth returns the bits of a number whose values all take the same, or 0.
func (e *evidence) fixedWidth() int {
	t := e.declaration.shape
	switch t.Kind {
	case types.Bool, types.Integer, types.Enum, types.Float, types.Quantized, types.Scaled:
		if t.MinBits == t.MaxBits {
			return int(t.MinBits)
		}
	}
	return 0
}

// usesFullWidth reports whether the values seen are so far apart that no more of them could lead to advice on their range.
func (p *place) usesFullWidth() bool {
	t := p.shape
	half := math.Ldexp(1, int(min(t.MinBits, 64))-1)
	switch t.Kind {
	case types.Bool, types.Enum:
		return p.low < p.high
	case types.Integer:
		return t.MinBits == 0 || uint64(p.high-p.low)>>(t.MinBits-1) > 0
	case types.Scaled:
		return t.MinBits != t.MaxBits || p.float(p.high)-p.float(p.low) >= half*math.Abs(t.Step)
	case types.Float, types.Quantized:
		return false
	}
	return true
}

// saving returns the bytes that a new width would save.
func (e *evidence) saving(width int) int64 {
	old := e.fixedWidth()
	if width >= old {
		return 0
	}
	return int64(math.Round(e.seen.rounding.bytesSaved(e.bits/int64(old), old-width)))
}

// float undoes [order.rank] for a float.
func (p *place) float(rank int64) float64 {
	raw := uint64(rank^(rank>>63&math.MaxInt64)) / p.scale
	switch p.shape.FloatWidth() {
	case 16:
		return float64(bitio.HalfToFloat(uint16(raw)))
	case 32:
		return float64(math.Float32frombits(uint32(raw)))
	}
	return math.Float64frombits(raw)
}

func number(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// show returns the value that has a rank, as a schema would write it.
func (e *evidence) show(rank int64) string {
	t := e.declaration.shape
	n := types.Signed(rank)
	if !t.Min.Negative() {
		n = types.Unsigned(uint64(rank))
	}
	switch {
	case t.FloatWidth() > 0:
		return strconv.FormatFloat(e.float(rank), 'g', 6, 64)
	case t.Kind == types.Bool:
		return strconv.FormatBool(rank != 0)
	case t.Kind == types.Enum && t.Member(n) >= 0:
		return t.Members[t.Member(n)].Name
	}
	return n.String()
}

// constant advises on a field that had only one value. Like its siblings, it returns the zero Advice if it has none.
func (e *evidence) constant() Advice {
	if e.low != e.high || e.fixedWidth() == 0 || e.field.Role == types.Prefix {
		return Advice{}
	}
	message := "is always " + e.show(e.low) + " in this capture" + e.scope + ": leave it out"
	return Advice{Kind: Constant, SavedBytes: e.saving(0), Message: message}
}

// rare advises on a field that changes in at most a quarter of the comparisons. Sampled says that not all were made.
func (e *evidence) rare(sampled bool) Advice {
	h := &e.seen
	if e.delta || e.field.Role == types.Prefix || e.parent.shape.Key == e.field {
		return Advice{}
	}
	if h.compared < fewestValues || 4*h.changed > h.compared {
		return Advice{}
	}
	unchanged := float64(h.unchangedBits)
	source := "this capture"
	if sampled {
		unchanged *= float64(e.bits) / float64(h.comparedBits)
		source = "a sample of this capture"
	}
	if h.changed == 0 {
		whose := "flow"
		if h.keyed {
			whose = "entity"
		}
		message := fmt.Sprintf("never changes in %s%s: send it once for each %s", source, e.scope, whose)
		return Advice{Kind: Constant, SavedBytes: int64(unchanged / 8), Message: message}
	}
	often := percent(h.changed, h.compared)
	message := fmt.Sprintf("changes %s of the time in %s%s: send a changed bit, as delta<T> does", often, source, e.scope)
	return Advice{Kind: Rare, SavedBytes: int64(unchanged-float64(e.count)) / 8, Message: message}
}
