package codec

import (
	"math"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/bitword"
	"github.com/pktool/pktool/schema/types"
)

// step does one of the less usual operations of a reading program.
func (d *Decoder) step(in *instruction, regs *registers) outcome {
	x, y, to := in.X.In(regs), in.Y.In(regs), &regs[in.To]
	i := int32(x)
	switch in.Op {
	case bytecode.HashPieces:
		return d.hashPieces(in.Hash, regs, d.buf, to)
	case bytecode.SetOrder:
		d.r.SetOrder(in.Type.Order)
		return d.unlessFailed()
	case bytecode.Varint, bytecode.Number, bytecode.Sizable, bytecode.Bounded, bytecode.Symbol:
		return d.readNumber(in, x, y, to)
	case bytecode.Align:
		return d.readAlignment(in.Meta)
	case bytecode.Text, bytecode.Skip:
		return d.readText(in, i, y)
	case bytecode.Quaternion:
		return d.readQuaternion(in, i)

	case bytecode.Rest:
		left := uint64(d.r.Left())
		*to = (left - 8*x) / in.Mask
		return goesOnIf(x <= left/8)
	case bytecode.AtMark:
		probe := d.r
		return jumpsIf(probe.Left() < int(in.Lane.Width) || probe.Bits(int(in.Lane.Width)) == in.Mask)
	case bytecode.IsLast:
		return jumpsIf(Node{d.out, i}.Child(in.Type.Length.Last).Bool())
	case bytecode.EnterRegion:
		return d.enterRegion(x, int(in.Mask))
	case bytecode.LeaveRegion:
		return d.leaveRegion(in.Meta)

	case bytecode.Leaf:
		return d.addLeaf(in.Meta, x, d.r.Pos())
	case bytecode.SetInteger:
		d.out.setInt(i, in.Type, bytecode.IntOf(y, in.YRange))
	case bytecode.MapInteger:
		d.mapInteger(in.Type, i, d.r.Pos())
		return d.unlessFailed()
	case bytecode.Seal:
		d.out.seal(i)
	case bytecode.Omit:
		return jumpsIf(d.omit(in.Field, i))
	case bytecode.SkipStore:
		d.skippedStores++
	case bytecode.Drop:
		d.skipped += len(d.out.nodes) - int(i)
		d.out.nodes, d.out.keyed = d.out.nodes[:i], nil
		return goesOnIf(d.recovered == nil || d.recoverAt < i) // the path of that error needs its nodes

	case bytecode.Changes:
		return goesOnIf(d.readChanges(in, regs))
	case bytecode.Patches:
		return goesOnIf(d.readPatches(in, regs))
	case bytecode.Edits:
		return goesOnIf(d.readEdits(in, regs))
	case bytecode.FindOld:
		next := int32(*to)
		found := sameField(Node{&d.old, int32(y)}, &next, in.Field)
		*to = uint64(next)
		return jumpsIf(!found.Exists())
	case bytecode.CopyOld:
		return d.copyOld(i, int32(y))
	case bytecode.OldBits:
		*to = d.old.nodes[y].bits
	case bytecode.IsOldNull:
		return jumpsIf(Node{&d.old, int32(y)}.Null())

	default:
		if in.Op < bytecode.SetOrder {
			return d.compute(in, regs, d.out)
		}
		return d.callOut(in, regs)
	}
	return goesOn
}

func (d *Decoder) readNumber(in *instruction, x, y uint64, to *uint64) outcome {
	t, from, valid := in.Type, d.r.Pos(), true
	l := &in.Lane
	switch {
	case in.Op == bytecode.Symbol:
		*to = uint64(d.codes[t.ID]().Read(&d.r))
	case in.Op == bytecode.Bounded:
		raw := d.bits(t, bitio.RangeWidth(y-x))
		*to = raw + x
		valid = int64(x) <= int64(y) && raw <= y-x
	case in.Op == bytecode.Sizable && t.Signed:
		*to = uint64(bitio.SignExtend(d.bits(t, int(x)), int(x)))
	case in.Op == bytecode.Sizable:
		*to = d.bits(t, int(x))
	case l.Varint:
		*to, valid = varintValue(l, d.r.Varint())
	default:
		*to, valid = l.Value(d.r.Bits(int(l.Width)))
	}
	if !valid || d.r.Failure() != nil {
		return givesUp
	}
	return d.addLeaf(in.Meta, *to, from)
}

func varintValue(l *bytecode.Lane, raw uint64) (bits uint64, valid bool) {
	if l.Stored.Signed {
		raw = uint64(bitio.Unzigzag(raw))
	}
	return l.Value(raw)
}

func (d *Decoder) readAlignment(meta uint64) outcome {
	from := d.r.Pos()
	width := (d.r.RegionStart() - from) & 7
	if width == 0 {
		return goesOn
	}
	if !d.r.Advance(width) || d.bitsAt(from, width, d.r.Order()) != 0 {
		return givesUp
	}
	return d.addLeaf(meta, 0, from)
}

// bitsAt returns up to 57 bits at a position that is inside the buffer.
func (d *Decoder) bitsAt(pos, width int, order bitio.Order) uint64 {
	bits, _ := bitword.First(bitword.Load(d.buf, pos, order), uint32(width), order)
	return bits
}

func (d *Decoder) readText(in *instruction, i int32, units uint64) outcome {
	if units > math.MaxUint32 || units*in.Mask > uint64(d.r.Left()) {
		return givesUp
	}
	bits := int(units * in.Mask)
	if in.Op == bytecode.Text {
		d.textOf(in.Type, i, bits)
	} else if bits > 0 {
		d.r.SetOrder(in.Type.Order)
		d.r.Skip(bits)
	}
	return goesOnIf(d.r.Failure() == nil)
}

func (d *Decoder) readQuaternion(in *instruction, i int32) outcome {
	t, from := in.Type, d.r.Pos()
	if !d.r.Advance(2 + 3*t.Width) {
		return givesUp
	}
	width := uint32(t.Width)
	var codes [3]uint64
	for axis := range codes {
		codes[axis], _ = bitword.First(bitword.Load(d.buf, from+2+axis*t.Width, t.Order), width, t.Order)
	}
	if !in.When && isWellInside(&codes, width) {
		return goesOn
	}
	largest := int(d.bitsAt(from, 2, t.Order))
	q, valid := bitio.UnpackQuaternion(largest, codes, t.Width)
	if !valid || !in.When || !d.makeRoom(1+len(q)) {
		return goesOnIf(valid && !in.When)
	}
	out, offset := d.out, d.origin|uint32(from)
	out.set(i, t.Elem, 0)
	if d.keepsParts() {
		out.nodes = append(out.nodes, node{uint64(largest), offset, 2, bytecode.Meta(types.IndexPart, types.UintType)})
	}
	offset += 2
	for axis, f := range t.Elem.Fields {
		n := node{wire.FloatBits(q[axis], f.Type.Width), offset, width, bytecode.Meta(f, f.Type)}
		if axis == largest {
			n.width = 0
		}
		out.nodes = append(out.nodes, n)
		offset += n.width
	}
	return goesOn
}

// isWellInside reports whether a quaternion's three smallest components are valid even without a margin for rounding.
func isWellInside(codes *[3]uint64, width uint32) bool {
	zero := uint64(1)<<((width-1)&63) - 1
	x, y, z := codes[0]-zero, codes[1]-zero, codes[2]-zero
	return width <= 30 && max(codes[0], codes[1], codes[2]) <= 2*zero && x*x+y*y+z*z <= 2*zero*zero
}

// outerRegion is the region that a program goes back to.
type outerRegion struct {
	bounds bitio.Region
	exact  bool
}

func (d *Decoder) enterRegion(units uint64, unit int) outcome {
	if units > math.MaxUint32 || units*uint64(unit) > uint64(d.r.Left()) {
		return givesUp
	}
	d.nested.regions = append(d.nested.regions, outerRegion{d.r.Enter(int(units) * unit), d.exact})
	d.exact = unit == 1
	return goesOn
}

func (d *Decoder) leaveRegion(spareMeta uint64) outcome {
	from, left := d.r.Pos(), d.r.Left()
	if left >= 8 || left > 0 && d.exact {
		return givesUp
	}
	result := goesOn
	if left > 0 {
		result = d.addLeaf(spareMeta, d.r.Bits(left), from)
	}
	outer := pop(&d.nested.regions)
	d.r.Leave(outer.bounds)
	d.exact = outer.exact
	return result
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}
