package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// write writes a field that has a @write.
func (e *Encoder) write(f *types.Field, i int32) {
	mark := e.temp.mark()
	value := e.operand(f.Write)
	err := e.w.Failure()
	if err != nil && err.Kind == bitio.Check {
		err.Kind = bitio.Value // the expression reads the input, so the input is at fault
	}
	switch {
	case value.Exists():
		e.fill(f.Type, e.lieAs(i, f.Type, value), i)
	case !e.failed() && e.missing != nil && wire.BaseOf(e.missing).FromInput:
		e.fail(bitio.Value, "needs "+e.missing.Source+", which is not given")
	default:
		e.failMissing()
	}
	err = e.w.Failure()
	if err != nil && err.Path == "" && err.Kind != bitio.Limit {
		err.Message = fmt.Sprintf("@write(%.80s): %s", f.Write.Source, err.Message)
	}
	if !value.Exists() && e.tolerate() {
		e.fill(f.Type, e.zero(f.Type), i)
	}
	e.temp.truncate(mark)
}

// checkShape checks that a value has the shape of t, as far as its top, and clamps an integer.
// Natives and @write compute from such a value.
func (e *Encoder) checkShape(t *types.Type, in Node) Node {
	shape, got := t.Shape, in.Type()
	switch {
	case shape == nil || t.Nullable && (in.Null() || !in.Exists()) || got.Kind == types.Variant || got.Kind == types.Variants:
	case shape.Class() == types.FloatClass && got.Class() == types.IntClass:
		return e.scalar(types.FloatType, wire.FloatBits(in.Float(), 64))
	case got.Class() != shape.Class() || shape.Class() == types.NodeClass && got.Kind != shape.Kind:
		e.failShape(t, in)
	case shape.Class() == types.IntClass && !in.Int().Within(shape.Min, shape.Max):
		if !e.clamping {
			e.refuse(fmt.Sprintf("%s is outside %s, which is %s to %s", in.Int(), t.Name, shape.Min, shape.Max))
		}
		return e.scalarInt(in.Int().Clamp(shape.Min, shape.Max))
	}
	return in
}
