package editor

import (
	"fmt"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// width describes the bits that a type takes.
func width(t *types.Type) string {
	switch t.MaxBits {
	case t.MinBits:
		return terminal.Plural(t.MinBits, "bit")
	case types.Unbounded:
		return terminal.Plural(t.MinBits, "bit") + " or more"
	}
	return terminal.Count(t.MinBits) + " to " + terminal.Plural(t.MaxBits, "bit")
}

// valueRange describes the values of an integer, an enum or a stepped number. It is empty for any other type.
func valueRange(t *types.Type) string {
	shape := t.Shape
	if shape == nil {
		return ""
	}
	switch shape.Kind {
	case types.Integer, types.Varint:
		return fmt.Sprintf("values %s to %s", shape.Min, shape.Max)
	case types.Enum:
		if shape.Open || len(shape.Members) == 0 {
			return fmt.Sprintf("values %s to %s", shape.Min, shape.Max)
		}
		first, last := shape.Members[0], shape.Members[len(shape.Members)-1]
		return fmt.Sprintf("values %s (%s) to %s (%s)", first.Name, first.Value, last.Name, last.Value)
	case types.Quantized:
		q := shape.Quantizer
		return fmt.Sprintf("values %g to %g in steps of %.6g", q.Value(0), q.Value(q.Steps), q.Span/float32(q.Steps))
	case types.Scaled:
		low, high := wire.Scale(shape, shape.Elem.Shape.Min), wire.Scale(shape, shape.Elem.Shape.Max)
		return fmt.Sprintf("values %.15g to %.15g in steps of %.15g", low, high, shape.Step)
	}
	return ""
}

// offset is a place in a struct, in bits from its start.
type offset struct {
	bits    int64
	varies  bool
	aligned bool // it follows an align, so it holds only if the struct begins on a byte boundary
}

// fixedOffset describes where a field begins in its struct. It is empty if that depends on the message.
func fixedOffset(owner *types.Type, field *types.Field) string {
	found := offset{varies: true}
	advance(offset{}, owner.Body, func(f *types.Field, at offset) {
		if f == field {
			found = at
		}
	})
	switch {
	case found.varies:
		return ""
	case found.aligned:
		return fmt.Sprintf("at bit %s, if the struct begins on a byte boundary", terminal.Count(found.bits))
	}
	return "at bit " + terminal.Count(found.bits)
}

// advance visits each field of some statements with its offset, and returns the offset after them.
func advance(at offset, body []*types.Stmt, visit func(*types.Field, offset)) offset {
	for _, stmt := range body {
		f := stmt.Field
		switch {
		case stmt.Kind == types.AlignStmt:
			at.bits, at.aligned = (at.bits+7)/8*8, true
		case f != nil && !f.Let && !f.Local:
			visit(f, at)
			at.bits += f.Type.MinBits
			at.varies = at.varies || f.Type.MinBits != f.Type.MaxBits || at.bits < 0
		}
		start := at
		for i, arm := range stmt.Arms {
			end := advance(start, arm.Body, visit)
			armsDiffer := i > 0 && end.bits != at.bits
			at.bits = end.bits
			at.varies = at.varies || end.varies || armsDiffer
			at.aligned = at.aligned || end.aligned
		}
	}
	return at
}
