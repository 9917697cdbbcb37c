package codec

import (
	"cmp"
	"math"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// writing is a struct that is being encoded.
type writing struct {
	t           *types.Type
	node        int32
	in          Node
	base        baseline
	slots       int // where its inputs begin
	deferred    int
	widths      int
	clamps      bool   // the field that holds this struct has @clamp
	unused      int    // inputs that no statement has taken
	verifies    bool   // a field that was written is Given
	typedInputs []Node // by slot: inputs as an earlier attempt wrote them
	redo        bool   // a placeholder had the wrong width, and what follows depends on its position
}

// placeholderWidth is the width that a derived field turned out to have in an earlier attempt.
type placeholderWidth struct {
	stmt  *types.Stmt
	width int
}

// mostAttempts bounds the search for widths at which padding and the sizes that count it agree.
const mostAttempts = 8

func (e *Encoder) structure(t *types.Type, in Node, i int32) {
	if t.Inline < 0 && in.Type().Kind != types.Struct {
		e.failShape(t, in)
		return
	}
	mark := e.temp.mark()
	if t.Inline >= 0 && t.Writes {
		in = e.checkShape(t, in)
	}
	if e.descend() {
		s := writing{t: t, node: i, in: in, base: e.base, slots: len(e.slots), deferred: len(e.deferred), widths: len(e.widths)}
		before := e.checkpoint()
		for attempt := 1; ; attempt++ {
			again := e.attempt(&s, in)
			if !again || e.failed() {
				break
			}
			if attempt == mostAttempts {
				e.fail(bitio.Value, "its derived fields and its padding never agree on a size")
				break
			}
			e.rewind(before)
		}
		e.widths = e.widths[:s.widths]
	}
	e.depth--
	e.temp.truncate(mark)
}

// checkpoint is a point that an encoder can go back to.
type checkpoint struct {
	pos                                  int
	order                                bitio.Order
	nodes                                mark
	journal, variants, detached, endings int
}

func (e *Encoder) checkpoint() checkpoint {
	return checkpoint{
		pos: e.w.Pos(), order: e.w.Order(), nodes: e.out.mark(),
		journal: len(e.tables.journal), variants: len(e.variants), detached: len(e.detached), endings: len(e.endings),
	}
}

func (e *Encoder) rewind(to checkpoint) {
	e.w.Truncate(to.pos, to.order)
	e.out.truncate(to.nodes)
	e.tables.undo(to.journal)
	e.endings = e.endings[:to.endings]
	e.variants = e.variants[:to.variants]
	e.detached = e.detached[:to.detached]
	e.cut = false
}

// attempt writes a struct, and reports whether it has to be written again.
func (e *Encoder) attempt(s *writing, in Node) bool {
	t := s.t
	lengths := len(e.lengths)
	clamping := e.clamping
	guessed := e.guessed
	e.guessed = false
	outer := e.enter(t)
	e.inputs = append(e.inputs[:s.slots], make([]Node, len(t.Slots))...)
	s.redo, s.unused, s.clamps = false, 0, clamping
	if t.Inline >= 0 {
		if !standsForAbsent(t, in) {
			e.inputs[s.slots+t.Inline] = in
		}
		e.out.set(s.node, types.NullType, 0)
	} else {
		e.clamping = false
		e.out.set(s.node, t, 0)
		e.gatherInputs(s, in)
	}
	for slot, typed := range s.typedInputs {
		if typed.Exists() {
			e.inputs[s.slots+slot] = typed
		}
	}
	e.statements(s, t.Body)
	e.resolveDeferred(s, math.MaxInt)
	if e.guessed && s.typedInputs == nil && !e.failed() && !e.cut {
		e.retypeInputs(s)
	}
	e.guessed = guessed
	if !s.redo && !e.failed() && !e.cut {
		e.verifyLengths(t, lengths)
		e.refuseUnused(s, in)
		if s.verifies && !e.failed() {
			e.verifyGiven(s)
		}
	} else {
		e.lengths = e.lengths[:lengths]
	}
	e.leave(t, outer)
	e.inputs = e.inputs[:s.slots]
	e.deferred = e.deferred[:s.deferred]
	e.clamping = clamping
	return s.redo
}

// gatherInputs puts each field of the input in its slot. Those of another type's value are matched by name.
func (e *Encoder) gatherInputs(s *writing, in Node) {
	foreign := in.Type() != s.t
	for item := in.First(); item.Exists(); item = in.After(item) {
		f := item.Field()
		if foreign {
			f = s.t.Field(f.Name)
			if f == nil && !item.Field().Let {
				e.fail(bitio.Value, "is not a field of "+s.t.Name)
				e.within(item.Field().Name)
				return
			}
		}
		if f != nil && (!f.Let || f.Shared || f.Given) {
			e.inputs[s.slots+f.Slot] = item
			s.unused++
		}
	}
}

// refuseUnused fails if the input has a field of a branch that was not taken.
func (e *Encoder) refuseUnused(s *writing, in Node) {
	if e.lenient || e.failed() {
		return
	}
	if s.t.Inline >= 0 && e.slots[s.slots+s.t.Inline].node == 0 && in.Exists() && !isNull(in) {
		e.fail(bitio.Value, "has no value in the branch that is taken: write null")
	}
	for at, name := range s.t.Slots {
		if s.unused > 0 && e.inputs[s.slots+at].Exists() && e.slots[s.slots+at].node == 0 {
			e.fail(bitio.Value, "is given, but belongs to a branch that is not taken"+
				" (a flag can follow the input: `_has bool = present("+name+")`)")
			e.within(name)
			return
		}
	}
}

func (e *Encoder) statements(s *writing, body []*types.Stmt) {
	for _, stmt := range body {
		if len(e.deferred) > s.deferred {
			e.resolveDeferred(s, stmt.Seq)
		}
		if e.w.Failure() != nil || !e.spend(1) {
			return
		}
		if s.t.Has(types.Atomic) {
			e.noteStart(s.t, stmt)
		}
		switch {
		case e.cut:
			e.afterCut(s, stmt)
		case stmt.Kind == types.FieldStmt:
			e.member(s, stmt)
		case stmt.Kind == types.AlignStmt:
			width := e.w.Padding(1, e.w.RegionStart())
			if width > 0 {
				e.partInOrder(stmt.Field, e.w.Order(), 0, width)
			}
		case stmt.Kind == types.MoreStmt:
			e.tail(s, stmt)
		case stmt.Arms != nil:
			body := e.arm(stmt)
			e.tolerate()
			e.statements(s, body)
		case stmt.Late():
			e.postpone(s, stmt, 0)
		default:
			e.effect(stmt)
			e.tolerate()
		}
	}
}

// tail writes `if more`.
func (e *Encoder) tail(s *writing, stmt *types.Stmt) {
	given, begin := false, e.w.Pos()
	types.Walk(stmt.Arms[thenArm].Body, func(inner *types.Stmt) {
		f := inner.Field
		if f != nil && f.Slot >= 0 && !f.Let {
			in := e.inputs[s.slots+f.Slot]
			given = given || in.Exists() && (f.Slot != s.t.Inline || !isNull(in))
		}
	})
	if !given {
		e.endings = append(e.endings, ending{pos: begin})
	}
	e.statements(s, thenOrElse(stmt, given))
	// A reader takes the tail only if a whole byte remains.
	if given && e.w.Pos()+e.w.Padding(1, e.w.RegionStart())-begin < 8 && !e.cut {
		e.refuse("the optional tail ends in the byte where it begins, so a reader would not see it")
	}
}

// postpone queues a statement, in order of rank.
func (e *Encoder) postpone(s *writing, stmt *types.Stmt, i int32) {
	byRank := func(d deferred, rank int) int { return cmp.Compare(d.stmt.Rank, rank) }
	at, _ := slices.BinarySearchFunc(e.deferred[s.deferred:], stmt.Rank, byRank)
	e.deferred = slices.Insert(e.deferred, s.deferred+at, deferred{stmt, i})
}

func (e *Encoder) member(s *writing, stmt *types.Stmt) {
	f, begin, lengths := stmt.Field, e.w.Pos(), len(e.lengths)
	if f.Local {
		return
	}
	var in Node
	if f.Slot >= 0 {
		in = e.inputs[s.slots+f.Slot]
	}
	s.verifies = s.verifies || f.Given
	i, first := s.node, int32(len(e.out.nodes))
	inline := f.Slot >= 0 && f.Slot == s.t.Inline
	if !inline {
		first++
		e.clamping = f.Clamp
	} else {
		e.clamping = s.clamps || f.Clamp
	}
	if f.Type.Has(types.UsesBaseline) {
		e.base = s.base
		if !inline || f.From != nil {
			e.base = e.baselineOf(f, s.base)
		}
	}
	if f.Opened {
		e.opened++
		defer func() { e.opened-- }()
	}
	switch {
	case stmt.Late():
		i = e.placeholder(f, f.Type, e.widthFor(s, stmt))
		e.postpone(s, stmt, i)
	case inline:
		e.memberValue(s, f, in, i)
		e.out.seal(i)
	default:
		i = e.add(f, begin)
		e.memberValue(s, f, in, i)
		e.close(i)
	}
	e.endBaseline(f)
	if e.w.Failure() != nil {
		if inPath(s.t, f) {
			e.within(f.Name)
		}
		return
	}
	for at := lengths; at < len(e.lengths); at++ {
		e.lengths[at].field = f
	}
	if f.Slot >= 0 && (f.Omitted == nil || in.Exists()) {
		e.bind(s.t, f, i, first, begin)
		e.slots[s.slots+f.Slot].pending = stmt.Late()
		if in.Exists() {
			s.unused--
		}
	}
}

// memberValue writes a field from its input or its expression.
func (e *Encoder) memberValue(s *writing, f *types.Field, in Node, i int32) {
	if f.Echo != nil && e.echoing != nil {
		e.noteEcho(f, in)
	}
	was := e.kept(s.in, f)
	switch {
	case was.Exists():
		e.rewrite(f, was, i)
	case f.Write != nil:
		e.write(f, i)
	case f.Let:
		e.let(f, i)
		e.tolerate()
	case f.Value != nil:
		mark := e.temp.mark()
		value := e.derive(f, in)
		if value.Exists() {
			e.fill(f.Type, value, i)
		}
		if f.Constant() && in.Exists() && !e.failed() && !e.lenient {
			e.verifyConstant(f, in, Node{e.out, i})
		}
		e.temp.truncate(mark)
	case f.Type.Kind == types.Pad:
		e.fill(f.Type, in, i)
	case f.Reserved() && f.Type.MaxBits == 0 && f.Type.Shape != nil && f.Type.Shape.Kind == types.Struct:
		e.fill(f.Type, e.scalar(f.Type.Shape, 0), i) // it may have lets, which later fields read
	case f.Reserved():
		e.reserved(f, i)
	case !in.Exists() && f.Omitted == nil:
		e.failShape(f.Type, in)
	default:
		e.fill(f.Type, in, i)
	}
}

// derive computes a derived field. The result may be new in e.temp.
func (e *Encoder) derive(f *types.Field, in Node) Node {
	value := e.operand(f.Value)
	switch {
	case value.Exists():
	case e.lenient && e.tolerate() && in.Exists():
		return in
	case e.lenient && !e.failed() && f.Value.Class == types.IntClass:
		return e.scalarInt(types.Int{})
	case e.missing != nil && e.missing.FromInput && !e.failed():
		e.fail(bitio.Value, "is derived from "+e.missing.Source+", which is missing")
	default:
		e.failMissing()
	}
	return value
}

func (e *Encoder) verifyConstant(f *types.Field, given, written Node) {
	if given.raw().typeID() == types.JSONType.ID {
		given = e.reparse(f.Type, given)
	}
	if !e.failed() && !e.agrees(f, written, given) {
		kind, message := mismatch(f, given, written)
		e.w.Fail(kind, written.raw().pos(), message)
	}
}

// reserved writes zero bits or, where a reader looks inside the field, its type's zero value.
func (e *Encoder) reserved(f *types.Field, i int32) {
	t := f.Type
	plain := f.Slot < 0 || wire.FamilyOf(t.Kind) == wire.Number || t.Has(types.Dynamic)
	switch {
	case wire.ForbidsZeroBits(t) && f.Slot >= 0:
		e.fill(t, e.scalarInt(t.Members[0].Value), i)
	case plain && hasFixedSize(t) && t.MinBits <= 8*int64(e.limits.Size):
		if t.MinBits > 0 {
			e.w.SetOrder(t.Order)
		}
		e.w.Zeros(int(t.MinBits))
		if t.Kind == types.Bool || t.Kind == types.Integer {
			zero := t.Min // the wire holds the value less that
			if t.Signed {
				zero = types.Int{}
			}
			e.out.setInt(i, t, zero)
		} else if t.Kind == types.Enum && t.Member(types.Int{}) >= 0 {
			e.out.setInt(i, t, types.Int{})
		}
	case t.Kind == types.Sizable:
		e.fill(t, e.scalarInt(types.Int{}), i)
	case t.Has(types.Dynamic) && t.Length.Kind == types.Counted && (t.Kind != types.List || hasFixedSize(t.Fields[0].Type)):
		unit := int64(t.UnitBits())
		if t.Kind == types.List {
			unit = min(t.Fields[0].Type.MinBits, 1<<31)
		}
		count := e.needInt(t.Length.Count).Clamp(types.Int{}, types.Signed(1<<31))
		e.w.Zeros(int(unit * count.Int64()))
	default:
		mark := e.temp.mark()
		e.fill(t, e.zero(t), i)
		e.temp.truncate(mark)
	}
}

func hasFixedSize(t *types.Type) bool { return t.MinBits == t.MaxBits }

// widthFor returns the bits of the placeholder for a derived field.
func (e *Encoder) widthFor(s *writing, stmt *types.Stmt) int {
	if stmt.Field.Let {
		return 0
	}
	for _, known := range slices.Backward(e.widths[s.widths:]) {
		if known.stmt == stmt {
			return known.width
		}
	}
	return int(min(stmt.Field.Type.MinBits, 1<<31))
}

// resolveDeferred computes the postponed statements that wait for nothing from seq on.
func (e *Encoder) resolveDeferred(s *writing, seq int) {
	kept := s.deferred
	e.steps -= (len(e.deferred) - kept) / 8
	for at := kept; at < len(e.deferred) && e.w.Failure() == nil; at++ {
		d := e.deferred[at]
		f := d.stmt.Field
		switch {
		case d.stmt.Ready >= seq:
			e.deferred[kept] = d
			kept++
		case f == nil:
			if !s.redo {
				e.effect(d.stmt)
				e.tolerate()
			}
		default:
			e.resolveField(s, d)
			e.within(f.Name)
		}
	}
	e.deferred = e.deferred[:kept]
}

// resolveField computes a postponed field, and moves what follows it if it is not as wide as its placeholder.
func (e *Encoder) resolveField(s *writing, d deferred) {
	f, mark, shift := d.stmt.Field, e.temp.mark(), 0
	if f.Let {
		e.lateLet(f, d.node)
		e.tolerate()
	} else {
		value := e.derive(f, Node{})
		if value.Exists() {
			shift = e.patch(d.node, f.Type, value, f.Clamp)
		}
	}
	e.temp.truncate(mark)
	n := (Node{e.out, d.node})
	if f.Slot >= 0 && f.Slot == s.t.Inline {
		e.out.set(s.node, n.Type(), n.raw().bits)
	}
	slots := e.slots[s.slots : s.slots+len(s.t.Slots)]
	if f.Slot >= 0 {
		slots[f.Slot].pending = false
		slots[f.Slot].end += int32(shift)
	}
	if shift == 0 {
		return
	}
	for at := range slots {
		if slots[at].node != 0 && int(slots[at].seq) > f.Seq {
			slots[at].start += int32(shift)
			slots[at].end += int32(shift)
		}
	}
	for at := e.frames[s.t.ID].starts; at < len(e.starts); at++ {
		if e.starts[at].seq > f.Seq {
			e.starts[at].pos += shift
		}
	}
	e.widths = append(e.widths, placeholderWidth{d.stmt, int(e.out.nodes[d.node].width)})
	s.redo = s.redo || s.t.Has(types.Pads) || s.t.Has(types.Aligns) && shift%8 != 0
}

// verifyLengths checks the lengths, from the first, that waited for a struct's derived fields.
func (e *Encoder) verifyLengths(t *types.Type, first int) {
	kept := first
	for _, late := range e.lengths[first:] {
		if late.owner != t {
			e.lengths[kept] = late
			kept++
			continue
		}
		want := e.needInt(late.t.Length.Count)
		if want != types.Signed(int64(late.count)) && !e.failed() {
			e.refuse(wrongLength(late.t, late.count, want))
			e.within(late.field.Name)
		}
	}
	e.lengths = e.lengths[:kept]
}
