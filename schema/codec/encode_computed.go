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
