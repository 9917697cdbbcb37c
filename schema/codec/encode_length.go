package codec

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// lateLength is a length to verify once the struct that derives it is complete.
type lateLength struct {
	t     *types.Type
	owner *types.Type
	count int
	field *types.Field // of the owner, which holds the value
}

// wrongLength words a length that is not the one that its expression gives.
func wrongLength(t *types.Type, count int, want types.Int) string {
	length := t.Length.Count
	if length.Op == types.Const {
		return fmt.Sprintf("has %s, but %s takes %s", wire.Units(t, count), t.Name, want)
	}
	message := fmt.Sprintf("has %s, but %s is %s", wire.Units(t, count), length.Source, want)
	var plain *types.Field
	length.Walk(func(x *types.Expr) bool {
		if x.Op == types.FieldRef && x.Fields[0].Value == nil && x.Fields[0].Write == nil {
			plain = x.Fields[0]
		}
		return x.Op != types.Select
	})
	if plain == nil {
		return message
	}
	return fmt.Sprintf("%s (to have it computed, write `%s %s = %s(…)`)", message, plain.Name, plain.Type.Name, measureOf(t))
}

// measureOf returns the function of the language that gives the length of a type.
func measureOf(t *types.Type) string {
	switch {
	case t.Kind != types.Sized && t.Kind != types.Compressed:
		return "len"
	case t.UnitBits() == 1:
		return "bits"
	}
	return "size"
}

// length writes or verifies a length that is known before what it measures.
func (e *Encoder) length(t *types.Type, count int) {
	switch t.Length.Kind {
	case types.Prefixed:
		if e.prefixHolds(t, count) {
			e.part(types.LengthPart, t.Length.Prefix, types.Signed(int64(count)))
		}
	case types.Counted:
		want, ok := e.integer(t.Length.Count)
		switch {
		case ok && want != types.Signed(int64(count)):
			corrected := e.lenient && e.correctSize(t, want, count)
			if !corrected {
				e.refuse(wrongLength(t, count, want))
			}
		case !ok && e.missing != notYet:
			e.failMissing()
			e.tolerate()
		case !ok && e.waitsFor != nil && !t.Length.Count.Uses(types.Meta):
			e.lengths = append(e.lengths, lateLength{t: t, owner: e.waitsFor, count: count})
		}
	}
}

func (e *Encoder) prefixHolds(t *types.Type, count int) bool {
	prefix := t.Length.Prefix
	if !types.Signed(int64(count)).Within(prefix.Shape.Min, prefix.Shape.Max) {
		e.refuse(fmt.Sprintf("has %s, which is outside its length's %s", wire.Units(t, count), prefix.Name))
	}
	return !e.failed()
}

// startLength leaves room for a prefix whose value is known only after what it measures, and returns its node.
func (e *Encoder) startLength(t *types.Type) int32 {
	if t.Length.Kind != types.Prefixed {
		return -1
	}
	return e.placeholder(types.LengthPart, t.Length.Prefix, int(t.Length.Prefix.MinBits))
}

// endLength fills in the prefix that startLength returned or, if there is none, verifies the length.
func (e *Encoder) endLength(t *types.Type, prefix int32, count int) {
	switch {
	case e.failed():
	case prefix < 0:
		e.length(t, count)
	case e.prefixHolds(t, count):
		mark := e.temp.mark()
		e.patch(prefix, t.Length.Prefix, e.scalarInt(types.Signed(int64(count))), false)
		e.temp.truncate(mark)
	}
}

// placeholder writes zeros in place of a number that patch will write, and returns its node.
func (e *Encoder) placeholder(f *types.Field, t *types.Type, width int) int32 {
	i := e.add(f, e.w.Pos())
	if width > 0 {
		e.w.SetOrder(t.Order)
	}
	e.w.Zeros(width)
	e.out.set(i, types.NullType, 0)
	e.finish(i, e.w.Pos())
	return i
}

// patch writes a value in place of the placeholder in node i, and returns how far that moved what follows.
func (e *Encoder) patch(i int32, t *types.Type, value Node, clamps bool) (shift int) {
	first := len(e.out.nodes)
	cut := e.cut
	clamping := e.clamping
	tampers := e.tampering.Tampers
	value = e.lieAs(i, t, value)
	e.cut = false
	e.clamping = clamps
	e.tampering.Tampers = nil
	outer := e.divert(t)
	endings := e.beginEndings()
	e.fill(t, value, i)
	e.endings, e.firstEnding = e.endings[:e.firstEnding], endings
	e.out.nodes[i].meta &^= descendantsMask // a struct that stands for its field has taken the later nodes for its own
	e.out.nodes = e.out.nodes[:first]
	e.cut = cut
	e.clamping = clamping
	e.tampering.Tampers = tampers
	inner := e.resume(outer)
	if err := e.w.Failure(); err != nil {
		err.Bit = e.out.nodes[i].pos()
		return 0
	}
	shift = e.replace(i, inner)
	return shift + e.tamperWith(i)
}

// replace puts other bits in place of node i's, and returns how far that moved what follows.
func (e *Encoder) replace(i int32, with *bitio.Writer) (shift int) {
	return e.replaceWithin(i, 0, int(e.out.nodes[i].width), with)
}

// replaceWithin is replace for drop bits that lie skip bits into the node.
func (e *Encoder) replaceWithin(i int32, skip, drop int, with *bitio.Writer) (shift int) {
	n := &e.out.nodes[i]
	e.w.Replace(n.pos()+skip, drop, with)
	shift = with.Pos() - drop
	n.width += uint32(shift)
	if shift != 0 {
		later := e.out.nodes[i+1+n.descendants():]
		for j := range later {
			if later[j].offset&inExpanded == e.origin {
				later[j].offset += uint32(shift)
			}
		}
		e.shiftEndings(n.pos(), shift)
		e.steps -= len(later) / 8
	}
	return shift
}

func (e *Encoder) sized(t *types.Type, in Node, i int32) {
	prefix := e.startLength(t)
	// Text that is invalid has the same JSON as a region that failed, and only the first comes from a message that decodes.
	isText := t.Shape != nil && (t.Shape.Kind == types.String || t.Shape.Kind == types.CString)
	if in.Type().Kind != types.Opaque || isText || !e.fields[e.out.nodes[i].fieldID()].Recover {
		begin, first := e.w.Pos(), len(e.out.nodes)
		count := e.region(t.Elem, in, i, t.Width)
		if t.Reversed {
			e.reverse(begin, first)
		}
		if prefix >= 0 {
			e.dropRegionNodes(first)
		}
		e.endLength(t, prefix, count)
		return
	}
	e.w.PutBytes(in.Bytes())
	e.copyInto(i, in)
	e.endLength(t, prefix, 8*in.Len()/t.Width)
}

// dropRegionNodes drops the nodes of a large region that is complete, if nothing reads them. A prefix that grows
// moves every node after it, which in nested regions would take time quadratic in their depth.
func (e *Encoder) dropRegionNodes(first int) {
	const fewNodes = 256
	if len(e.out.nodes)-first <= fewNodes || e.needsNodes() || e.failed() {
		return
	}
	// Trace knows that nodes are missing only if a value is among them.
	isValue := func(n node) bool { return e.fields[n.fieldID()].Role <= types.Hidden }
	if slices.ContainsFunc(e.out.nodes[first:], isValue) {
		e.dropNodes(int32(first))
	}
}

// region writes a value as a region of whole units of 1 or 8 bits, and returns how many it takes.
func (e *Encoder) region(t *types.Type, in Node, i int32, unit int) int {
	outer := e.w.Enter()
	begin := e.w.Pos()
	endings := e.beginEndings()
	wasExact := e.exact
	e.exact = unit == 1
	e.fill(t, in, i)
	e.exact = wasExact
	spare := e.w.Padding(1, begin)
	if unit == 8 && spare > 0 {
		part := e.add(types.SparePart, e.w.Pos())
		e.w.Zeros(spare)
		e.out.set(part, types.UintType, 0)
		e.close(part)
	}
	e.verifyEndings(e.w.Pos(), endings, unit == 1)
	e.w.Leave(outer)
	return (e.w.Pos() - begin + unit - 1) / unit
}

// terminated writes a value and its end marks. A reader counts the spare bits after those as theirs.
func (e *Encoder) terminated(t *types.Type, in Node, i int32) {
	e.region(t.Elem, in, i, 1)
	e.rawPart(types.TerminatorPart, t, 1<<t.Width-1, t.Width)
	spare := e.w.Padding(1, e.w.RegionStart())
	if spare > 0 && !e.exact && !e.cut {
		e.rawPart(types.SparePart, t, 0, spare)
	}
}
