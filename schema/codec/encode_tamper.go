package codec

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Tampering makes an [Encoder] write messages that the schema forbids, for a fuzzer.
// The lengths and checksums around what it changes are still computed.
type Tampering struct {
	// Lenient writes the low bits of a value that is out of range, ignores checks and lengths that do not agree, and
	// takes an unknown baseline for zero. A plain field that gives a region its size is corrected. See [Encoder.Breaches].
	Lenient bool
	Tampers []Tamper
}

// TamperKind says what a [Tamper] does.
type TamperKind uint8

// The kinds of tamper.
const (
	Splice TamperKind = iota // write Width of Bits in place of Drop bits, Skip bits into the node
	Cut                      // end the message Skip bits into the node; checksums still follow
	Lie                      // write Number in the node's own integer form, and go on as if its true value had been written
)

// Tamper changes the bits of one node. A Lie in a field that has a @write is not hidden from the rest of its struct,
// so it gives the form that another choice leads to, such as 5 in the long form.
type Tamper struct {
	Kind       TamperKind
	Node       int // its index in [Encoder.Trace], when the same value is encoded
	Skip, Drop int
	Bits       []byte // in the bit order of [Node.Order]
	Width      int
	Number     types.Int
}

// Tamper is for the fuzzer, and applies to the messages that follow. The zero Tampering restores honest encoding.
func (e *Encoder) Tamper(tampering Tampering) { e.tampering, e.lenient = tampering, tampering.Lenient }

// Trace returns what the last message was written as: a node for each value and part, with its place. It is for the fuzzer.
// What a native or a delta wrote lies under a part without a name, beside a copy of its value that takes no bits.
// So does the layer of a via, if the encoder is lenient.
// The value that was encoded must still be valid.
func (e *Encoder) Trace() *Value {
	if e.nodeless > 0 {
		ctx, plain := e.ctx, e.interpretOnly
		again := func() { _, _ = e.Encode(e.lastType, e.last, &ctx) }
		e.interpretOnly = true
		if len(e.tables.journal) > 0 {
			e.tables.Before(again)
		} else {
			again()
		}
		e.interpretOnly = plain
	}
	return &e.written
}

// Breaches returns, for the fuzzer, how many of the schema's rules a lenient encoder passed over in the last message.
func (e *Encoder) Breaches() int { return e.breaches }

// tolerate clears a failure that a lenient encoder passes over, and reports whether none remains.
func (e *Encoder) tolerate() bool {
	err := e.w.Failure()
	if err != nil && e.lenient && err.Kind != bitio.Limit {
		_ = e.w.Recover()
		e.breaches++
	}
	return !e.failed()
}

// lie returns the number to write for node i, whose true value is n.
func (e *Encoder) lie(i int32, n types.Int) types.Int {
	for at := range e.tampering.Tampers {
		tamper := &e.tampering.Tampers[at]
		if tamper.Node == int(i) && tamper.Kind == Lie {
			n = tamper.Number
		}
	}
	return n
}

// lieAs is lie for a value that is about to be written as type t. A native is given no number outside its shape.
func (e *Encoder) lieAs(i int32, t *types.Type, in Node) Node {
	class := in.Type().Class()
	if len(e.tampering.Tampers) == 0 || class != types.IntClass && class != types.BoolClass || t.Shape == nil {
		return in
	}
	n := e.lie(i, in.Int())
	if class == types.BoolClass {
		return e.scalar(types.BoolType, n.Uint64()&1)
	}
	if t.Kind == types.Native {
		n = n.Clamp(t.Shape.Min, t.Shape.Max)
	}
	if n == in.Int() {
		return in
	}
	return e.scalarInt(n)
}

// structureOrLie writes a struct. One that stands for an integer writes a lie in the form that it gives that number.
func (e *Encoder) structureOrLie(t *types.Type, in Node, i int32) {
	if len(e.tampering.Tampers) == 0 || !wire.IsWrittenInteger(t) {
		e.structure(t, in, i)
		return
	}
	mark := e.temp.mark()
	told := e.lieAs(i, t, in)
	e.structure(t, told, i)
	if told != in {
		e.out.setInt(i, t.Shape, in.Int())
	}
	e.temp.truncate(mark)
}

// tamperWith applies any splice or cut to node i, which is complete, and returns how far that moved what follows.
func (e *Encoder) tamperWith(i int32) (shift int) {
	for _, tamper := range e.tampering.Tampers {
		if tamper.Node != int(i) || tamper.Kind == Lie || e.failed() || e.cut {
			continue
		}
		n := Node{e.out, i}
		skip := min(max(tamper.Skip, 0), n.Width())
		drop := min(max(tamper.Drop, 0), n.Width()-skip)
		if tamper.Kind == Cut {
			drop = n.Width() - skip
			tamper.Width = 0
			e.cut = true
		}
		outer := e.divert(types.UintType)
		e.w.SetOrder(n.Order())
		e.w.PutBits(tamper.Bits, tamper.Width)
		shift += e.replaceWithin(i, skip, drop, e.resume(outer))
	}
	return shift
}

// afterCut writes a statement that follows a cut if it is a checksum, so that a reader gets as far as the cut.
func (e *Encoder) afterCut(s *writing, stmt *types.Stmt) {
	f := stmt.Field
	if stmt.Kind == types.FieldStmt && !f.Let && f.Value.Uses(types.Hash) {
		e.cut = false
		e.w.Align()
		e.member(s, stmt)
		e.cut = true
	}
}

// correctSize makes the plain field that a region takes its size from agree with the region, which a generator
// cannot do, and reports whether it does. It solves for a field plus or minus a constant.
func (e *Encoder) correctSize(t *types.Type, want types.Int, count int) bool {
	var ref *types.Expr
	t.Length.Count.Walk(func(x *types.Expr) bool {
		if x.Op == types.FieldRef && len(x.Fields) == 1 && x.Fields[0].Value == nil && !x.FromInput {
			ref = x
		}
		return x.Op == types.Add || x.Op == types.Subtract
	})
	if ref == nil || t.Kind != types.Sized && t.Kind != types.Compressed {
		return false
	}
	field := e.node(ref)
	form := ref.Fields[0].Type
	if field.v != e.out || field.raw().offset&inExpanded != e.origin || form.MinBits != form.MaxBits {
		return false
	}
	mark, corrected := e.temp.mark(), types.Signed(field.Int().Int64()+int64(count)-want.Int64())
	e.patch(field.i, form, e.scalarInt(corrected), false)
	e.temp.truncate(mark)
	now, ok := e.integer(t.Length.Count)
	return ok && now == types.Signed(int64(count))
}
