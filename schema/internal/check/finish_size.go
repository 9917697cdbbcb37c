package check

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// interval is an interval of sizes or counts. Arithmetic on it saturates.
type interval struct{ min, max int64 }

// largestMin is where a least size saturates; types.Unbounded there means that a type can never end.
const largestMin = types.Unbounded - 1

func exactly(n int) interval { return interval{int64(n), int64(n)} }

func (a interval) plus(b interval) interval {
	add := func(x, y, most int64) int64 {
		if x > most-y {
			return most
		}
		return x + y
	}
	sum := interval{add(a.min, b.min, largestMin), add(a.max, b.max, types.Unbounded)}
	if a.min == types.Unbounded || b.min == types.Unbounded {
		sum.min = types.Unbounded
	}
	return sum
}

func (a interval) times(b interval) interval {
	product := func(x, y, most int64) int64 {
		switch {
		case x == 0 || y == 0:
			return 0
		case x == types.Unbounded || y == types.Unbounded:
			return types.Unbounded
		case x > most/y:
			return most
		}
		return x * y
	}
	return interval{product(a.min, b.min, largestMin), product(a.max, b.max, types.Unbounded)}
}

// or returns the smallest interval that holds both.
func (a interval) or(b interval) interval { return interval{min(a.min, b.min), max(a.max, b.max)} }

// emptyInterval is the interval of no alternatives.
var emptyInterval = interval{types.Unbounded, 0}

// sizer measures types. A type that is met again while it is being measured counts with its least size so far.
type sizer struct {
	state   map[*types.Type]visitState
	stated  map[*types.Type]interval // has every type to measure; a native's is the size that its Go side states
	changes map[changeAt]interval    // the answers of change, in this round
	changed bool                     // a least size has moved in this round
}

// changeAt is a type at a depth inside a delta.
type changeAt struct {
	t     *types.Type
	depth int
}

// measure sets MinBits and MaxBits. Types may contain each other, so it repeats until no least size moves.
func measure(all []*types.Type) {
	r := &sizer{stated: map[*types.Type]interval{}, changed: true}
	for _, t := range all {
		r.stated[t] = interval{t.MinBits, t.MaxBits}
		t.MinBits = types.Unbounded
	}
	for round := 0; r.changed && round < maxChain; round++ {
		r.state = map[*types.Type]visitState{}
		r.changes = map[changeAt]interval{}
		r.changed = false
		for _, t := range all {
			r.of(t)
		}
	}
}

func (r *sizer) of(t *types.Type) interval {
	_, ours := r.stated[t]
	if !ours || r.state[t] == visited {
		return interval{t.MinBits, t.MaxBits}
	}
	if r.state[t] == visiting {
		return interval{t.MinBits, types.Unbounded}
	}
	r.state[t] = visiting
	size := r.compute(t)
	r.state[t] = visited
	if size.min != t.MinBits {
		r.changed = true
	}
	t.MinBits, t.MaxBits = size.min, size.max
	return size
}

func (r *sizer) compute(t *types.Type) interval {
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		return exactly(1)
	case types.Integer, types.Float, types.Quantized:
		return exactly(t.Width)
	case types.Sizable:
		width := lengthRange(t.Args[0])
		return interval{min(width.min, 64), min(width.max, 64)}
	case types.Bounded:
		return interval{0, 64}
	case types.Varint, types.Variant:
		return interval{8, 80}
	case types.Variants:
		return interval{8, 160}
	case types.Quat:
		return exactly(2 + 3*t.Width)
	case types.CString:
		return interval{int64(t.UnitBits()), types.Unbounded}
	case types.Pad:
		return interval{0, max(lengthRange(t.Args[0]).times(exactly(8)).max-1, 0)}
	case types.Bytes, types.String, types.Bitstring, types.Padded:
		return r.repeated(t, exactly(t.UnitBits()))
	case types.List:
		return r.repeated(t, r.of(t.Fields[0].Type))
	case types.Sized:
		return r.region(t)
	case types.Compressed:
		inner := r.of(t.Elem)
		if inner.min == types.Unbounded {
			return inner
		}
		return r.repeated(t, exactly(8))
	case types.Via:
		inner := r.of(t.Elem)
		if inner.min == types.Unbounded {
			return inner
		}
		return r.of(t.Layer)
	case types.Peek:
		return interval{}
	case types.Coded:
		size := emptyInterval
		for _, code := range t.Codes {
			if code != "" {
				size = size.or(exactly(len(code)))
			}
		}
		return size
	case types.Struct:
		return r.body(t.Body)
	case types.Union:
		return r.union(t)
	case types.Optional:
		return exactly(1).plus(r.of(t.Elem).or(interval{}))
	case types.Terminated:
		return r.of(t.Elem).plus(exactly(t.Width))
	case types.Delta:
		return exactly(1).plus(r.change(t.Elem, 0).or(interval{}))
	case types.Entity:
		return interval{32, types.Unbounded}
	case types.Native:
		return r.stated[t]
	case types.Enum, types.Scaled, types.Call:
		return r.of(t.Elem)
	case types.Invalid, types.Null, types.Opaque, types.JSON:
	}
	return interval{}
}

func (r *sizer) union(t *types.Type) interval {
	size := emptyInterval
	for _, member := range t.Fields {
		size = size.or(r.of(member.Type))
	}
	if t.Elem != nil {
		size = size.plus(r.of(t.Elem))
	}
	return size
}

// region measures a sized type.
func (r *sizer) region(t *types.Type) interval {
	inner, unit := r.of(t.Elem), int64(t.Width)
	roundUp := func(bits int64) int64 {
		if bits >= largestMin-unit {
			return bits
		}
		return (bits + unit - 1) / unit * unit
	}
	count, framing := r.count(t.Length)
	outer := count.times(exactly(t.Width))
	least := max(outer.min, roundUp(inner.min))
	return framing.plus(interval{least, max(least, min(outer.max, roundUp(inner.max)))})
}

func (r *sizer) repeated(t *types.Type, item interval) interval {
	count, framing := r.count(t.Length)
	return framing.plus(count.times(item))
}

// count returns how many units a length allows, and the bits that it takes itself.
func (r *sizer) count(length types.Length) (count, framing interval) {
	switch length.Kind {
	case types.Prefixed:
		return between(length.Prefix.Shape.Min, length.Prefix.Shape.Max), r.of(length.Prefix)
	case types.Counted:
		return lengthRange(length.Count), interval{}
	case types.Until:
		framing = r.of(length.Prefix)
	case types.UntilLast, types.SelfEnding:
		return interval{1, types.Unbounded}, interval{}
	}
	return interval{0, types.Unbounded}, framing
}

func between(low, high types.Int) interval {
	most := types.Signed(math.MaxInt64)
	return interval{low.Clamp(types.Int{}, types.Signed(largestMin)).Int64(), high.Clamp(types.Int{}, most).Int64()}
}

// lengthRange bounds the value of a length. It is exact for constants, fields, and their sums and products.
func lengthRange(e *types.Expr) interval {
	natural := func(x *types.Expr) bool {
		unsigned := len(x.Types) == 1 && !x.Types[0].Min.Negative() && x.Op != types.Default
		return unsigned || x.Op == types.Const && !x.Int.Negative()
	}
	switch {
	case e.Op == types.Const:
		return between(e.Int, e.Int)
	case natural(e) && e.Types[0].Class() == types.IntClass:
		return between(e.Types[0].Min, e.Types[0].Max)
	case e.Op == types.Add && natural(e.X) && natural(e.Y):
		return lengthRange(e.X).plus(lengthRange(e.Y))
	case e.Op == types.Multiply && natural(e.X) && natural(e.Y):
		return lengthRange(e.X).times(lengthRange(e.Y))
	case e.Op == types.Subtract && natural(e.Y) && lengthRange(e.X).max != types.Unbounded:
		return interval{0, max(lengthRange(e.X).max-lengthRange(e.Y).min, 0)}
	}
	return interval{0, types.Unbounded}
}

func (r *sizer) body(body []*types.Stmt) (size interval) {
	for _, stmt := range body {
		switch {
		case stmt.Kind == types.AlignStmt:
			size = size.plus(interval{0, 7})
		case stmt.Field != nil && !stmt.Field.Let && !stmt.Field.Local:
			size = size.plus(r.of(stmt.Field.Type))
		case stmt.Arms != nil:
			arms := emptyInterval
			for _, arm := range stmt.Arms {
				arms = arms.or(r.body(arm.Body))
			}
			size = size.plus(arms)
		}
	}
	return size
}

// change bounds the size of a change of t, generously.
func (r *sizer) change(t *types.Type, depth int) interval {
	size, known := r.changes[changeAt{t, depth}]
	if !known {
		size = r.computeChange(t, depth)
		r.changes[changeAt{t, depth}] = size
	}
	return size
}

func (r *sizer) computeChange(t *types.Type, depth int) interval {
	plain := r.of(t).or(interval{})
	switch {
	case plain.max == types.Unbounded || depth > 8:
		return interval{0, types.Unbounded}
	case wire.ChangeOf(t) == wire.ByPresence:
		return exactly(1).plus(r.change(t.Elem, depth+1))
	case t.Kind == types.List:
		const perItem = 6 * 65 // the gammas of an edit and of a run, and the removed bit
		count, _ := r.count(t.Length)
		item := r.change(t.Fields[0].Type, depth+1).plus(exactly(perItem))
		return count.plus(exactly(1)).times(item).or(interval{})
	case wire.ChangeOf(t) == wire.ByField:
		var size interval
		for _, f := range t.Fields {
			size = size.plus(interval{0, 1}).plus(r.change(f.Type, depth+1))
		}
		return size.or(plain)
	}
	return plain
}
