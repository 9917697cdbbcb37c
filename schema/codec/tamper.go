package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Tampering makes an [Encoder] write messages that the schema forbids, for a fuzzer.
// The lengths and checksums around what it changes are still computed.
type Tampering struct {
	// Lenient writes the low bits of a value that is out of range, and ignores checks and lengths that do not agree.
	Lenient bool
	Tampers []Tamper
}

// Tamper replaces the bits of one node.
type Tamper struct {
	Node  int    // its index in [Encoder.Trace], when the same value is encoded
	Bits  []byte // in the bit order in force at the node
	Width int    // of Bits; it may differ from the node's
	Cut   bool   // write nothing after the node but checksums
}

// Tamper applies to the messages that follow. The zero Tampering restores honest encoding.
func (e *Encoder) Tamper(tampering Tampering) { e.tampering, e.lenient = tampering, tampering.Lenient }

// Trace returns what the last message was written as: a node for each value and part, with its place.
// What a native or a delta wrote lies under a part without a name, beside a copy of its value that takes no bits.
// The value that was encoded must still be valid.
func (e *Encoder) Trace() *Value {
	if e.unnoted > 0 {
		ctx, plain := e.ctx, e.plain
		again := func() { e.Encode(e.lastType, e.last, &ctx) }
		if e.plain = true; len(e.tables.journal) > 0 {
			e.tables.Before(again)
		} else {
			again()
		}
		e.plain = plain
	}
	return &e.written
}

// tolerate clears a failure that a lenient encoder passes over, and reports whether none remains.
func (e *Encoder) tolerate() bool {
	if err := e.w.Failure(); err != nil && e.lenient && err.Kind != bitio.Limit {
		e.w.Recover()
	}
	return !e.failed()
}

// tamperWith applies any tamper to node i, and returns how far that moved what follows.
func (e *Encoder) tamperWith(i int32) (shift int) {
	for _, tamper := range e.tampering.Tampers {
		if tamper.Node != int(i) || e.failed() || e.cut && e.out.nodes[i].width == 0 {
			continue
		}
		order := e.w.Order()
		if t := (Node{e.out, i}).Type(); t.Class() != types.NodeClass && t.ID > types.ErrorKindType.ID {
			order = t.Order
		}
		outer := e.divert(types.UintType)
		e.w.SetOrder(order)
		e.w.PutBits(tamper.Bits, tamper.Width)
		shift += e.replace(i, e.resume(outer))
		e.cut = e.cut || tamper.Cut
	}
	return shift
}

// afterCut writes a statement that follows a cut if it is a checksum, so that a reader gets as far as the cut.
func (e *Encoder) afterCut(s *writing, stmt *types.Stmt) {
	if f := stmt.Field; stmt.Kind == types.AlignStmt || f != nil && !f.Let && f.Value.Uses(types.Hash) {
		if e.cut = false; stmt.Kind == types.AlignStmt {
			e.w.Align()
		} else {
			e.member(s, stmt)
		}
		e.cut = true
	}
}
