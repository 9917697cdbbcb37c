package check

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// span is the least and the most of something. Arithmetic on it saturates.
type span struct{ min, max int64 }

// huge is where a least size saturates; types.Unbounded there means that a type can never end.
const huge = types.Unbounded - 1

func exactly(n int) span { return span{int64(n), int64(n)} }

func (a span) plus(b span) span {
	sum := span{min(a.min, huge-min(b.min, huge)) + min(b.min, huge), min(a.max, types.Unbounded-b.max) + b.max}
	if a.min == types.Unbounded || b.min == types.Unbounded {
		sum.min = types.Unbounded
	}
	return sum
}

func (a span) times(b span) span {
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
	return span{product(a.min, b.min, huge), product(a.max, b.max, types.Unbounded)}
}

func (a span) or(b span) span { return span{min(a.min, b.min), max(a.max, b.max)} }

// nothing is the span of no alternatives.
var nothing = span{types.Unbounded, 0}

// ruler measures types. A type that is met again while it is being measured counts with its least size so far.
type ruler struct {
	state   map[*types.Type]uint8
	natives map[*types.Type]span
	changes map[changeAt]span
	changed bool
}

// changeAt is a type at a depth inside a delta.
type changeAt struct {
	t     *types.Type
	depth int
}

func measure(all []*types.Type) {
	r := &ruler{natives: map[*types.Type]span{}, changed: true}
	for _, t := range all {
		r.natives[t] = span{t.MinBits, t.MaxBits}
		t.MinBits = types.Unbounded
	}
	for round := 0; r.changed && round < maxChain; round++ {
		r.state, r.changes, r.changed = map[*types.Type]uint8{}, map[changeAt]span{}, false
		for _, t := range all {
			r.of(t)
		}
	}
}

func (r *ruler) of(t *types.Type) span {
	_, ours := r.natives[t]
	if !ours || r.state[t] == visited {
		return span{t.MinBits, t.MaxBits}
	}
	if r.state[t] == visiting {
		return span{t.MinBits, types.Unbounded}
	}
	r.state[t] = visiting
	size := r.compute(t)
	r.state[t], r.changed = visited, r.changed || size.min != t.MinBits
	t.MinBits, t.MaxBits = size.min, size.max
	return size
}

func (r *ruler) compute(t *types.Type) span {
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		return exactly(1)
	case types.Integer, types.Float, types.Quantized:
		return exactly(t.Width)
	case types.Sizable:
		width := possible(t.Args[0])
		return span{min(width.min, 64), min(width.max, 64)}
	case types.Bounded:
		return span{0, 64}
	case types.Varint, types.Variant:
		return span{8, 80}
	case types.Variants:
		return span{8, 160}
	case types.Quat:
		return exactly(2 + 3*t.Width)
	case types.CString:
		return span{int64(t.UnitBits()), types.Unbounded}
	case types.Pad:
		return span{0, max(possible(t.Args[0]).times(exactly(8)).max-1, 0)}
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
		return span{}
	case types.Coded:
		size := nothing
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
		return exactly(1).plus(r.of(t.Elem).or(span{}))
	case types.Terminated:
		return r.of(t.Elem).plus(exactly(t.Width))
	case types.Delta:
		return exactly(1).plus(r.change(t.Elem, 0).or(span{}))
	case types.Entity:
		return span{32, types.Unbounded}
	case types.Native:
		return r.natives[t]
	case types.Enum, types.Scaled, types.Call:
		return r.of(t.Elem)
	case types.Invalid, types.Null, types.Opaque, types.JSON:
	}
	return span{}
}

func (r *ruler) union(t *types.Type) span {
	size := nothing
	for _, member := range t.Fields {
		size = size.or(r.of(member.Type))
	}
	if t.Elem != nil {
		size = size.plus(r.of(t.Elem))
	}
	return size
}

func (r *ruler) region(t *types.Type) span {
	inner, unit := r.of(t.Elem), int64(t.Width)
	roundUp := func(bits int64) int64 {
		if bits >= huge-unit {
			return bits
		}
		return (bits + unit - 1) / unit * unit
	}
	count, framing := r.count(t.Length)
	outer := count.times(exactly(t.Width))
	least := max(outer.min, roundUp(inner.min))
	return framing.plus(span{least, max(least, min(outer.max, roundUp(inner.max)))})
}

func (r *ruler) repeated(t *types.Type, item span) span {
	count, framing := r.count(t.Length)
	return framing.plus(count.times(item))
}

// count returns how many units a length allows, and the bits that it takes itself.
func (r *ruler) count(length types.Length) (count, framing span) {
	switch length.Kind {
	case types.Prefixed:
		return between(length.Prefix.Shape.Min, length.Prefix.Shape.Max), r.of(length.Prefix)
	case types.Counted:
		return possible(length.Count), span{}
	case types.Until:
		framing = r.of(length.Prefix)
	case types.UntilLast, types.SelfEnding:
		return span{1, types.Unbounded}, span{}
	}
	return span{0, types.Unbounded}, framing
}

func between(low, high types.Int) span {
	most := types.Signed(math.MaxInt64)
	return span{low.Clamp(types.Int{}, types.Signed(huge)).Int64(), high.Clamp(types.Int{}, most).Int64()}
}

// possible bounds the value of a length. It is exact for constants, fields, and their sums and products.
func possible(e *types.Expr) span {
	natural := func(x *types.Expr) bool {
		return x.Op == types.Const && !x.Int.Negative() || len(x.Types) == 1 && !x.Types[0].Min.Negative() && x.Op != types.Default
	}
	switch {
	case e.Op == types.Const:
		return between(e.Int, e.Int)
	case natural(e) && e.Types[0].Class() == types.IntClass:
		return between(e.Types[0].Min, e.Types[0].Max)
	case e.Op == types.Add && natural(e.X) && natural(e.Y):
		return possible(e.X).plus(possible(e.Y))
	case e.Op == types.Multiply && natural(e.X) && natural(e.Y):
		return possible(e.X).times(possible(e.Y))
	case e.Op == types.Subtract && natural(e.Y) && possible(e.X).max != types.Unbounded:
		return span{0, max(possible(e.X).max-possible(e.Y).min, 0)}
	}
	return span{0, types.Unbounded}
}

func (r *ruler) body(body []*types.Stmt) (size span) {
	for _, stmt := range body {
		switch {
		case stmt.Kind == types.AlignStmt:
			size = size.plus(span{0, 7})
		case stmt.Field != nil && !stmt.Field.Let && !stmt.Field.Local:
			size = size.plus(r.of(stmt.Field.Type))
		case stmt.Arms != nil:
			arms := nothing
			for _, arm := range stmt.Arms {
				arms = arms.or(r.body(arm.Body))
			}
			size = size.plus(arms)
		}
	}
	return size
}

// change bounds the size of a change of t, generously.
func (r *ruler) change(t *types.Type, depth int) span {
	size, known := r.changes[changeAt{t, depth}]
	if !known {
		size = r.computeChange(t, depth)
		r.changes[changeAt{t, depth}] = size
	}
	return size
}

func (r *ruler) computeChange(t *types.Type, depth int) span {
	plain := r.of(t).or(span{})
	switch {
	case plain.max == types.Unbounded || depth > 8:
		return span{0, types.Unbounded}
	case wire.ChangeOf(t) == wire.ByPresence:
		return exactly(1).plus(r.change(t.Elem, depth+1))
	case t.Kind == types.List:
		const perItem = 6 * 65 // the gammas of an edit and of a run, and the removed bit
		count, _ := r.count(t.Length)
		return count.plus(exactly(1)).times(r.change(t.Fields[0].Type, depth+1).plus(exactly(perItem))).or(span{})
	case wire.ChangeOf(t) == wire.ByField:
		var size span
		for _, f := range t.Fields {
			size = size.plus(span{0, 1}).plus(r.change(f.Type, depth+1))
		}
		return size.or(plain)
	}
	return plain
}
