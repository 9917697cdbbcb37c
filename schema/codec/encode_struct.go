package codec

import (
	"math"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// writing is a struct that is being encoded.
type writing struct {
	t             *types.Type
	node          int32
	in            Node
	base          baseline
	firstSlot     int    // in e.slots and e.inputs
	firstDeferred int    // in e.deferred
	firstWidth    int    // in e.widths
	clamps        bool   // the field that holds this struct has @clamp
	unused        int    // inputs that no statement has taken
	verifies      bool   // a field that was written is Given, so verifyGiven must run
	typedInputs   []Node // by slot: inputs as an earlier attempt wrote them
	redo          bool   // a placeholder had the wrong width, and what follows depends on its position
}

// mostAttempts bounds the search for widths at which padding and the sizes that count it agree.
const mostAttempts = 8

// structure writes a struct. A field that is derived from later ones gets a placeholder, which is patched once those are written.
// If that changes its width and so the padding after it, or if an input's type was guessed, the struct is written again.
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
		s := writing{
			t: t, node: i, in: in, base: e.base,
			firstSlot: len(e.slots), firstDeferred: len(e.deferred), firstWidth: len(e.widths),
		}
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
		e.widths = e.widths[:s.firstWidth]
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
	e.inputs = append(e.inputs[:s.firstSlot], make([]Node, len(t.Slots))...)
	s.redo, s.unused, s.clamps = false, 0, clamping
	if t.Inline >= 0 {
		if !standsForAbsent(t, in) {
			e.inputs[s.firstSlot+t.Inline] = in
		}
		e.out.set(s.node, types.NullType, 0)
	} else {
		e.clamping = false
		e.out.set(s.node, t, 0)
		e.gatherInputs(s, in)
	}
	for slot, typed := range s.typedInputs {
		if typed.Exists() {
			e.inputs[s.firstSlot+slot] = typed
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
	e.inputs = e.inputs[:s.firstSlot]
	e.deferred = e.deferred[:s.firstDeferred]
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
			e.inputs[s.firstSlot+f.Slot] = item
			s.unused++
		}
	}
}

// refuseUnused fails if the input has a field of a branch that was not taken.
func (e *Encoder) refuseUnused(s *writing, in Node) {
	if e.lenient || e.failed() {
		return
	}
	if s.t.Inline >= 0 && e.slots[s.firstSlot+s.t.Inline].node == 0 && in.Exists() && !isNull(in) {
		e.fail(bitio.Value, "has no value in the branch that is taken: write null")
	}
	for at, name := range s.t.Slots {
		if s.unused > 0 && e.inputs[s.firstSlot+at].Exists() && e.slots[s.firstSlot+at].node == 0 {
			e.fail(bitio.Value, "is given, but belongs to a branch that is not taken"+
				" (a flag can follow the input: `_has bool = present("+name+")`)")
			e.within(name)
			return
		}
	}
}

func (e *Encoder) statements(s *writing, body []*types.Stmt) {
	for _, stmt := range body {
		if len(e.deferred) > s.firstDeferred {
			e.resolveDeferred(s, stmt.Seq)
		}
		if e.w.Failure() != nil || !e.spend(1) {
			return
		}
		if s.t.Has(types.Atomic) { // as is any struct that measures or hashes a run of its fields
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
			in := e.inputs[s.firstSlot+f.Slot]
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

func (e *Encoder) member(s *writing, stmt *types.Stmt) {
	f, begin, lengths := stmt.Field, e.w.Pos(), len(e.lengths)
	if f.Local {
		return
	}
	var in Node
	if f.Slot >= 0 {
		in = e.inputs[s.firstSlot+f.Slot]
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
		e.slots[s.firstSlot+f.Slot].pending = stmt.Late()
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

// retypeInputs makes a struct be written again, now that its branches have shown the types of the inputs that expressions read.
// "abcd" is two bytes or four characters, so what was computed from a guess may be wrong.
func (e *Encoder) retypeInputs(s *writing) {
	s.typedInputs = make([]Node, len(s.t.Slots))
	s.redo = true
	for _, f := range s.t.Fields {
		written := e.slots[s.firstSlot+f.Slot]
		if !f.Opened || written.node == 0 || int(written.seq) != f.Seq || !e.inputs[s.firstSlot+f.Slot].Exists() {
			continue
		}
		s.typedInputs[f.Slot] = e.copyToTemp(written.node - 1)
	}
	e.checkBudgets()
}
