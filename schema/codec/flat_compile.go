package codec

import (
	"math"
	"slices"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Bounds on compiling, which keep a hostile schema cheap.
const (
	mostSteps      = 512     // steps and lanes in a program
	mostTotalSteps = 1 << 15 // in all of a decoder's or an encoder's programs
	mostInlined    = 12
)

type compiler struct {
	*program
	keep    []bool
	sieves  map[*types.Field]rangeTest
	ok      bool
	size    int
	level   int   // of structs and unions
	inlined int   // of any type
	free    uint8 // the first register not in use
	label   int   // the last step that a jump leads to; words do not grow across it
	known   map[*types.Field]uint8
}

func (p *programs) compile(t *types.Type) *program {
	if t.Has(^types.Aligns) || t.MinBits == 0 || p.steps > mostTotalSteps {
		return notFlat
	}
	c := &compiler{program: &program{order: t.Order}, keep: p.keep, sieves: p.sieves, ok: true, free: 1, known: map[*types.Field]uint8{}}
	c.value(t, 0, true)
	c.emit(step{code: opEnd})
	c.density += int(16*int64(c.nodes)/t.MinBits) + 1
	if p.steps += c.size; !c.ok {
		return notFlat
	}
	return c.program
}

func (c *compiler) emit(s step) int {
	c.grow()
	c.steps = append(c.steps, s)
	return len(c.steps) - 1
}

func (c *compiler) grow() {
	c.size++
	c.ok = c.ok && c.size <= mostSteps
}

// land makes jumps lead to the next step.
func (c *compiler) land(jumps ...int) {
	c.label = len(c.steps)
	for _, jump := range jumps {
		c.steps[jump].target = c.label
	}
}

func (c *compiler) register() uint8 {
	if c.free == spare {
		c.ok = false
		return spare
	}
	c.free++
	return c.free - 1
}

func metaOf(f *types.Field, shape *types.Type) uint64 {
	return uint64(f.ID)<<fieldShift | uint64(shape.ID)<<typeShift
}

// field compiles a child node.
func (c *compiler) field(f *types.Field, stored bool) {
	stored = stored && (c.keep == nil || c.keep[f.ID])
	c.nodes++
	if l, varint, ok := laneFor(f.Type); ok && !varint && l.width <= wordBits {
		c.leaf(f, l, stored)
		return
	}
	c.ok = c.ok && f.Role == types.Visible && f.Value == nil
	if count, fixed := fixedLeaves(f.Type, 0); fixed && c.keep == nil {
		// A struct of a known size is a lane too, which takes no bits.
		l := lane{shape: f.Type, integer: f.Type, meta: metaOf(f, f.Type) | uint64(count)}
		l.accept = l.meta
		word := c.addLane(l, true, false)
		word.lanes[len(word.lanes)-1].width = uint32(f.Type.MinBits)
		c.nested(func() { c.body(f.Type.Body, stored) })
		return
	}
	free := c.free
	if _, _, isNumber := laneFor(f.Type); isNumber && f.Read {
		c.known[f] = c.register()
		free++
	}
	node := c.register()
	if stored {
		c.emit(step{code: opOpen, register: node, lane: lane{meta: uint64(f.ID) << fieldShift}})
	}
	if c.value(f.Type, node, stored); c.known[f] != 0 {
		c.steps[len(c.steps)-1].register = c.known[f]
	}
	if stored {
		c.emit(step{code: opClose, register: node})
	}
	c.free = min(free, c.free)
}

// fixedLeaves counts the descendants of a struct that is only visible numbers and such structs.
func fixedLeaves(t *types.Type, depth int) (count int, fixed bool) {
	if t.Kind != types.Struct || t.Inline >= 0 || depth > 3 || len(t.Body) > 16 {
		return 0, false
	}
	for _, stmt := range t.Body {
		f := stmt.Field
		if stmt.Kind != types.FieldStmt || f.Role != types.Visible || f.Value != nil || f.Write != nil {
			return 0, false
		}
		if l, varint, ok := laneFor(f.Type); !ok || varint || l.width > wordBits {
			inner, fixed := fixedLeaves(f.Type, depth+1)
			if count += inner; !fixed {
				return 0, false
			}
		}
		count++
	}
	return count, true
}

func (c *compiler) leaf(f *types.Field, l lane, stored bool) {
	c.ok = c.ok && l.integer.Order == c.order && (f.Value == nil || f.Constant() && l.form == plainLane && f.Value.Class != types.FloatClass && !f.Clamp)
	c.ok = c.ok && (!f.Reserved() || f.Slot < 0 || !wire.ForbidsZeroBits(f.Type))
	l.meta = metaOf(f, f.Type)
	if l.accept, l.supplied = l.meta, f.Value != nil || f.Reserved(); f.Role != types.Visible {
		l.accept = math.MaxUint64
	}
	if f.Constant() {
		biased := f.Value.Int.Uint64() - l.add
		c.ok = c.ok && biased-l.low <= l.span
		l.low, l.span, l.fixed = biased, 0, biased^l.flip
	}
	tested := f.Read && f.Type.Class() != types.FloatClass && l.form == plainLane && !f.Reserved()
	word := c.addLane(l, stored, tested)
	if f.Role == types.Part && stored {
		word.parts++
	}
	if tested {
		word.register = c.register()
		c.known[f] = word.register
	}
}

// addLane puts a lane in the current word, or starts another.
func (c *compiler) addLane(l lane, stored, tested bool) *step {
	c.grow()
	checked := l.span != l.mask || l.form == otherLane
	last := len(c.steps) - 1
	if last < c.label || c.steps[last].code != opWord || tested && c.steps[last].register != spare ||
		(stored || checked || tested) && c.steps[last].used() && c.steps[last].advance-c.steps[last].lead+int(l.width) > wordBits {
		last = c.emit(step{code: opWord, register: spare})
	}
	word := &c.steps[last]
	if !word.used() {
		word.lead = word.advance
	}
	if l.offset, l.shift = uint32(word.advance), uint8(word.advance-word.lead); c.order == bitio.MSBFirst {
		l.shift = uint8(64-uint32(l.shift)-l.width) % 64
	}
	word.advance += int(l.width)
	if stored {
		if l.form > scaledLane {
			word.special = append(word.special, len(word.lanes))
		}
		word.lanes = append(word.lanes, l)
	}
	if checked {
		word.checks = append(word.checks, l)
	}
	if tested {
		word.lane = l
	}
	return word
}

func (s *step) used() bool { return len(s.lanes)+len(s.checks) > 0 || s.register != spare }

func (c *compiler) nested(compile func()) {
	c.level++
	c.depth = max(c.depth, c.level)
	compile()
	c.level--
}

// value compiles a value of type t, which goes in the node that a register holds.
func (c *compiler) value(t *types.Type, node uint8, stored bool) {
	if c.inlined++; c.inlined > mostInlined || t.Order != c.order && t.Kind != types.Null {
		c.ok = false
	}
	free := c.free
	shape := func(shape *types.Type, source uint8) {
		if stored {
			l := lane{meta: uint64(shape.ID) << typeShift}
			if source != spare {
				l.mask = math.MaxUint64
			}
			c.emit(step{code: opShape, register: node, source: source, lane: l})
		}
	}
	switch l, varint, isNumber := laneFor(t); {
	case !c.ok:
	case isNumber:
		l.meta = uint64(t.ID) << typeShift
		c.ok = l.integer.Order == c.order
		c.emit(step{code: opNumber, register: spare, source: node, varint: varint, stored: stored, lane: l})
	case t.Kind == types.Null:
		shape(t, spare)
	case t.Kind == types.Struct && t.Inline < 0:
		shape(t, spare)
		c.nested(func() { c.body(t.Body, stored) })
	case t.Kind == types.Optional:
		present := c.part(types.PresentPart, types.BoolType, node, ownPresence, stored)
		absent := c.emit(step{code: opFirst, source: present})
		c.value(t.Elem, node, stored)
		done := c.emit(step{code: opJump})
		c.land(absent)
		shape(types.NullType, spare)
		c.land(done)
	case t.Kind == types.Union && t.Elem != nil && t.Default == nil:
		tag := c.part(types.TagPart, t.Elem, node, ownCount, stored)
		shape(t, tag)
		c.nested(func() { c.union(t, tag, stored) })
	case t.Kind == types.List && t.Fields[0].Type.MinBits > 0:
		count := c.length(t, node, ownCount, stored)
		shape(t, count)
		c.list(t.Fields[0], count, stored)
	case (t.Kind == types.Bytes || t.Kind == types.String) && t.Encoding == types.UTF8:
		count := c.length(t, node, ownLength, stored)
		c.emit(step{code: opText, register: node, source: count, stored: stored, lane: lane{shape: t, meta: uint64(t.ID) << typeShift}})
	default:
		c.ok = false
	}
	c.inlined--
	c.free = free
}

// part compiles a length, a tag or a presence bit, and returns the register that holds it.
func (c *compiler) part(f *types.Field, t *types.Type, node uint8, from origin, stored bool) uint8 {
	l, varint, ok := laneFor(t)
	c.ok = c.ok && ok && (t == types.BoolType || l.integer.Order == c.order) && !t.Min.Negative()
	l.meta = metaOf(f, t)
	c.nodes++
	register := c.register()
	c.emit(step{code: opNumber, register: register, source: node, origin: from, varint: varint, stored: stored, lane: l})
	return register
}

func (c *compiler) length(t *types.Type, node uint8, from origin, stored bool) uint8 {
	if t.Length.Kind == types.Prefixed {
		return c.part(types.LengthPart, t.Length.Prefix, node, from, stored)
	}
	if t.Length.Kind != types.Counted || t.Length.Count.Op != types.Const {
		c.ok = false
		return spare
	}
	// A constant length is a number of no bits.
	register := c.register()
	c.emit(step{code: opNumber, register: register, source: node, origin: from, lane: lane{shape: t, integer: t, add: t.Length.Count.Int.Uint64()}})
	return register
}

func (c *compiler) list(item *types.Field, count uint8, stored bool) {
	empty, nodes := c.emit(step{code: opFirst, source: count}), c.nodes
	records := c.emit(step{code: opJump, target: empty + 2})
	c.land()
	first := c.label
	if c.field(item, stored); c.ok {
		if r := fuse(c.steps, first, c.order); r != nil {
			if test, sieved := c.sieves[item]; sieved {
				for _, way := range r.ways() {
					way.sieveBy(test)
				}
			}
			writable := slices.DeleteFunc(r.ways(), func(way *record) bool { return !way.writable || len(way.lanes) == 0 })
			c.steps[records], first = step{code: opRecords, source: count, record: r, ways: writable}, records
			defer c.land(records)
		}
	}
	c.emit(step{code: opNext, source: count, target: first})
	c.land(empty)
	c.density += int(16*int64(c.nodes-nodes)/item.Type.MinBits) + 1
}

func (c *compiler) union(t *types.Type, tag uint8, stored bool) {
	var tags [][]types.Int
	for _, member := range t.Members {
		tags = append(tags, []types.Int{member.Value})
	}
	c.choose(tag, tags, func(arm int) { c.field(t.Fields[arm], stored) })
}

// choose compiles arms, of which the one that lists a register's value runs; else the one that lists none.
func (c *compiler) choose(source uint8, values [][]types.Int, compile func(arm int)) {
	const mostInTable = 255
	table := c.emit(step{code: opSwitch, source: source})
	var tests, ends []int
	for arm, list := range values {
		for _, v := range list {
			if !v.Within(types.Int{}, types.Signed(mostInTable)) && c.ok {
				c.land()
				c.emit(step{code: opTest, source: source, target: len(c.steps) + 2, lane: lane{mask: math.MaxUint64, low: v.Uint64()}})
				tests = append(tests, c.emit(step{code: opJump, target: arm}))
			}
		}
	}
	otherwise, starts := c.emit(step{code: opGiveUp}), make([]int, len(values))
	for arm, list := range values {
		if c.land(); !c.ok {
			return
		}
		if starts[arm] = c.label; list == nil {
			c.steps[otherwise] = step{code: opJump, target: c.label}
		}
		for _, v := range list {
			if targets := &c.steps[table].targets; v.Within(types.Int{}, types.Signed(mostInTable)) {
				*targets = append(*targets, slices.Repeat([]int{table + 1}, max(int(v.Int64())+1-len(*targets), 0))...)
				(*targets)[v.Int64()] = c.label
			}
		}
		compile(arm)
		ends = append(ends, c.emit(step{code: opJump}))
	}
	for _, test := range tests {
		c.steps[test].target = starts[c.steps[test].target]
	}
	c.land(ends...)
}

func (c *compiler) body(body []*types.Stmt, stored bool) {
	// A field of a branch is known only inside it, so a later test of it is left to the plain path.
	free := c.free
	defer func() {
		for _, stmt := range body {
			delete(c.known, stmt.Field)
		}
		c.free = free
	}()
	for _, stmt := range body {
		switch f := stmt.Field; {
		case !c.ok:
			return
		case stmt.Kind == types.FieldStmt && f.Local:
		case stmt.Kind == types.FieldStmt && !f.Let && f.Write == nil:
			c.field(f, stored)
		case stmt.Kind == types.AlignStmt:
			c.nodes++
			c.emit(step{code: opAlign, stored: stored && c.keep == nil, lane: lane{meta: metaOf(f, types.UintType)}})
		case stmt.Kind == types.IfStmt:
			otherwise := c.test(stmt.Expr, false)
			if c.body(stmt.Arms[0].Body, stored); len(stmt.Arms[1].Body) > 0 {
				done := c.emit(step{code: opJump})
				c.land(otherwise...)
				c.body(stmt.Arms[1].Body, stored)
				otherwise = []int{done}
			}
			c.land(otherwise...)
		case stmt.Kind == types.CheckStmt:
			holds := c.test(stmt.Expr, true)
			c.emit(step{code: opGiveUp})
			c.land(holds...)
		case stmt.Kind == types.SwitchStmt:
			c.switchOn(stmt, stored)
		default:
			c.ok = false
		}
	}
}

func (c *compiler) switchOn(stmt *types.Stmt, stored bool) {
	source, low, high := c.operand(stmt.Expr)
	values := make([][]types.Int, len(stmt.Arms))
	for arm := range stmt.Arms {
		for _, value := range stmt.Arms[arm].Values {
			values[arm], c.ok = append(values[arm], value.Int), c.ok && value.Int.Within(low, high)
		}
	}
	c.choose(source, values, func(arm int) { c.body(stmt.Arms[arm].Body, stored) })
}

// operand returns the register that holds a field, and the field's range.
func (c *compiler) operand(e *types.Expr) (source uint8, low, high types.Int) {
	if e.Op != types.FieldRef || len(e.Fields) != 1 || c.known[e.Fields[0]] == 0 || e.Class == types.FloatClass {
		c.ok = false
		return spare, low, high
	}
	t := e.Fields[0].Type
	if t.Kind == types.Bool {
		return c.known[e.Fields[0]], low, types.Truth(true)
	}
	return c.known[e.Fields[0]], t.Min, t.Max
}

// test compiles a condition, and returns the jumps that are taken when its value is when.
func (c *compiler) test(e *types.Expr, when bool) (jumps []int) {
	switch {
	case e.Op == types.Not:
		return c.test(e.X, !when)
	case e.Op == types.And && !when, e.Op == types.Or && when:
		return append(c.test(e.X, when), c.test(e.Y, when)...)
	case e.Op == types.And, e.Op == types.Or:
		settled := c.test(e.X, !when)
		jumps = c.test(e.Y, when)
		c.land(settled...)
		return jumps
	}
	op, x, constant, mask := types.NotEqual, e, types.Int{}, uint64(math.MaxUint64)
	if e.Op.Compares() && e.Y.Op == types.Const {
		op, x, constant = e.Op, e.X, e.Y.Int
	}
	masked := x.Op == types.BitAnd && x.Y.Op == types.Const && !x.Y.Int.Negative()
	if masked {
		x, mask = x.X, x.Y.Int.Uint64()
	}
	source, low, high := c.operand(x)
	if masked {
		low, high = types.Int{}, types.Unsigned(mask)
	}
	c.ok = c.ok && constant.Within(low, high)
	// Each comparison is, or is the opposite of, lying in a range.
	switch op {
	case types.Equal, types.NotEqual:
		low, high = constant, constant
	case types.LessOrEqual, types.Greater:
		high = constant
	default:
		low = constant
	}
	l := lane{mask: mask, low: low.Uint64(), span: high.Uint64() - low.Uint64()}
	if inRange := op == types.Equal || op == types.LessOrEqual || op == types.GreaterOrEqual; inRange == when {
		c.ok = c.ok && l.span != math.MaxUint64
		l.low, l.span = l.low+l.span+1, math.MaxUint64-l.span-1
	}
	return []int{c.emit(step{code: opTest, source: source, lane: l})}
}
