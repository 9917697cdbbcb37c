package bytecode

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// spanOf returns the operands of a span's start and end, if the code notes its places.
func (a *assembly) spanOf(span *plan.Span) (start, end Operand) {
	s := a.scope()
	from := s.places[span.From]
	start = Operand{Register: from.start}
	if span.IsRun || !wire.HasPrefix(span.From.Field.Type) && len(s.Type.Slots) == len(s.Type.Fields) {
		start.Register = from.begin
	}
	if span.To != nil {
		return start, Operand{Register: s.places[span.To].end}
	}
	end.Register = a.register()
	a.markPosition(end.Register)
	return start, end
}

func (a *assembly) hasSpan(e *plan.Expr) bool { return e.Span != nil && !a.scope().needs.noPlaces }

func (a *assembly) measured(e *plan.Expr) (Operand, bool) {
	if !a.hasSpan(e.X) {
		return Operand{}, false
	}
	start, end := a.spanOf(e.X.Span)
	bits := a.compute(Instruction{Op: Subtract, X: end, Y: start})
	if e.Op == types.Bits {
		return bits, true
	}
	return a.compute(Instruction{Op: ShiftRight, X: Operand{bits.Register, 7}, Y: constant(3)}), true
}

func (a *assembly) compilesHash(e *plan.Expr) bool {
	return e.Class == types.IntClass && !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool {
		return arg.Op != types.Const && arg.Op != types.Convert && !a.hasSpan(arg)
	})
}

// compilesHashes reports whether every hash in e is compiled, and none is inside what the interpreter evaluates.
func (a *assembly) compilesHashes(e *plan.Expr) bool {
	switch {
	case !e.Uses(types.Hash):
		return true
	case e.Op == types.Hash && !a.compilesHash(e):
		return false
	case e.Op != types.Hash && (e.Class != types.IntClass || e.Op != types.Convert && !isArithmetic(e.Op)):
		return false
	}
	return !slices.ContainsFunc(e.Operands(), func(x *plan.Expr) bool { return !a.compilesHashes(x) })
}

func (a *assembly) hash(e *plan.Expr, absent *label) (Operand, bool) {
	if !a.compilesHash(e) {
		return Operand{}, false
	}
	h := &Hash{OwnStart: constant(0), OwnEnd: constant(0)}
	h.Hasher, _ = wire.HasherOf(e.Expr) // the checker has tried its parameters
	if a.own != nil {
		own := a.scope().places[a.own]
		h.OwnStart, h.OwnEnd = Operand{Register: own.begin}, Operand{Register: own.end}
	}
	for _, arg := range e.Args {
		piece := Piece{Expr: arg.Expr}
		if arg.Op == types.Convert {
			piece.Start = a.number(arg, absent).Operand
		} else if arg.Op != types.Const {
			piece.Start, piece.End = a.spanOf(arg.Span)
		}
		h.Pieces = append(h.Pieces, piece)
	}
	return a.compute(Instruction{Op: HashPieces, Site: &Site{Hash: h}}), true
}
