package plan

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Value is how a value of one type, or a change of it, lies on the wire. It is one of the pointer types in this file.
type Value interface{ Type() *types.Type }

type typed struct{ t *types.Type }

// Type returns the type that was lowered.
func (v typed) Type() *types.Type { return v.t }

// The plain forms.
type (
	// Nothing takes no bits: a union's member without a payload.
	Nothing struct{ typed }

	// Number is a bool, an integer, an enum or a float that needs no expression.
	Number struct {
		typed
		wire.Scalar
	}

	// Sizable is uint(n) or sint(n), with a width that is known only at run time.
	Sizable struct {
		typed
		Width *Expr
	}

	// Bounded is int(min, max), with bounds that are known only at run time.
	Bounded struct {
		typed
		Min, Max *Expr
	}

	// Mapped is an enum or a scaled number over an integer that is no [Number].
	Mapped struct {
		typed
		Integer Value
	}

	// Symbol is a number in a prefix code.
	Symbol struct{ typed }

	// Quaternion is quat(bits).
	Quaternion struct{ typed }

	// Text is bytes, bits or characters. Its Length is nil if a zero ends it.
	Text struct {
		typed
		Length *Length
	}

	// Padding is pad(Size), which counts from the region's start unless the type names a field. From is that field's place.
	Padding struct {
		typed
		Size *Expr
		From *Span
	}

	// List is some items.
	List struct {
		typed
		Length *Length
		Item   Value
	}

	// Optional is a presence bit and, if that is set, Inner.
	Optional struct {
		typed
		Inner Value
	}

	// Region is sized<T>: Inner must fill Length.
	Region struct {
		typed
		Length *Length
		Inner  Value
		// Snug says that Inner always takes just the region's constant size, and does not look at its bounds.
		// Nothing needs checking.
		Snug bool
	}

	// Layer is a value that is not read from the bits at hand: terminated, compressed, via and peek.
	Layer struct {
		typed
		Length *Length // of compressed data
		Bytes  Value   // of a via
		Inner  Value
	}

	// Call does a job on a struct or a union, whose routine a [Planner] gives.
	Call struct {
		typed
		Callee *types.Type
		Job    Job
		Args   []*Expr
	}

	// Native is written in Go: a native declaration, an entity packet or a variant.
	Native struct {
		typed
		Args []*Expr
	}

	// Delta is a changed bit and, if that is set, a change of the baseline. Only one of its fields is set.
	Delta struct {
		typed
		Change Value // in a job that reads
		Sent   Value // in any other
	}
)

// The forms of a change. That of a struct is a [Call], and any other value changes by its plain form.
type (
	// Flip is the change of a bool, which takes no bits.
	Flip struct{ typed }

	// Presence is the change of an optional: a presence bit, then Change if the baseline has a value too, and else Plain.
	Presence struct {
		typed
		Plain, Change Value
	}

	// Edits is the change of a list: the items that are kept, removed, changed by Change and added by Plain, and then,
	// if they have a Key, their order.
	Edits struct {
		typed
		Plain, Change Value
		Key           *types.Field
	}
)

// Length is how the length of a list, a text or a region is found. [types.LengthKind] says what the other fields mean.
type Length struct {
	Kind   types.LengthKind
	Prefix Value
	Count  *Expr
	Last   string
}

// OrderOf returns the bit order of a value's own bits. That of an enum or a scaled number is its integer's.
func OrderOf(v Value) bitio.Order {
	if number, ok := v.(*Number); ok {
		return number.Stored.Order
	}
	return v.Type().Order
}

// value lowers the plain form of a type.
func (l *lowering) value(t *types.Type) Value {
	if number, ok := wire.ScalarOf(t); ok {
		return &Number{typed{t}, number}
	}
	//exhaustive:enforce
	switch t.Kind {
	case types.Sizable:
		return l.sizable(t)
	case types.Bounded:
		return &Bounded{typed{t}, l.expr(t.Args[0]), l.expr(t.Args[1])}
	case types.Enum, types.Scaled:
		return &Mapped{typed{t}, l.value(t.Elem)}
	case types.Coded:
		return &Symbol{typed{t}}
	case types.Quat:
		return &Quaternion{typed{t}}
	case types.Bytes, types.Bitstring, types.String, types.Padded:
		return &Text{typed{t}, l.length(t)}
	case types.CString:
		return &Text{typed: typed{t}}
	case types.Pad:
		return l.padding(t)
	case types.List:
		return &List{typed{t}, l.length(t), l.value(t.Fields[0].Type)}
	case types.Optional:
		return &Optional{typed{t}, l.value(t.Elem)}
	case types.Sized:
		return l.region(t)
	case types.Compressed:
		return &Layer{typed: typed{t}, Length: l.length(t), Inner: l.value(t.Elem)}
	case types.Via:
		return &Layer{typed: typed{t}, Bytes: l.value(t.Layer), Inner: l.value(t.Elem)}
	case types.Terminated, types.Peek:
		return &Layer{typed: typed{t}, Inner: l.value(t.Elem)}
	case types.Struct, types.Union, types.Call, types.Native, types.Entity, types.Variant, types.Variants:
		return l.call(t)
	case types.Delta:
		return l.delta(t)
	case types.Bool, types.Integer, types.Varint, types.Float, types.Quantized: // these are numbers
	case types.Null, types.Invalid, types.Opaque, types.JSON:
	}
	return &Nothing{typed{t}}
}

// plainJob is the job on the values that the routine's own job takes whole.
func (l *lowering) plainJob() Job {
	switch l.Job {
	case ReadChange:
		return Read
	case WriteChange:
		return Write
	}
	return l.Job
}

// changeJob is the job on a struct that the routine's own job takes as a change.
func (l *lowering) changeJob() Job {
	if l.Job.Reads() {
		return ReadChange
	}
	return WriteChange
}

func (l *lowering) call(t *types.Type) Value {
	callee, args := t, []*Expr(nil)
	if t.Kind == types.Call {
		callee, args = t.Elem, l.exprs(t.Args)
	}
	if callee.Kind != types.Struct && callee.Kind != types.Union {
		return &Native{typed{t}, args}
	}
	return &Call{typed{t}, callee, l.plainJob(), args}
}

// sizable lowers uint(n) or sint(n). If n can have only one value, that is a plain number.
func (l *lowering) sizable(t *types.Type) Value {
	width := l.expr(t.Args[0])
	if width.Op != types.Const || !width.Within(types.Int{}, types.Signed(64)) {
		return &Sizable{typed{t}, width}
	}
	number := wire.Scalar{Width: int(width.Int.Int64()), Signed: t.Signed, Swapped: t.Swapped, Stored: t}
	number.Min, number.Max = types.WidthRange(number.Width, t.Signed)
	return &Number{typed{t}, number}
}

func (l *lowering) padding(t *types.Type) Value {
	p := &Padding{typed: typed{t}, Size: l.expr(t.Args[0])}
	if len(t.Args) == 2 {
		p.From = l.span(t.Args[1])
	}
	return p
}

func (l *lowering) length(t *types.Type) *Length {
	length := &Length{Kind: t.Length.Kind, Count: l.expr(t.Length.Count), Last: t.Length.Last}
	if t.Length.Prefix != nil {
		length.Prefix = l.value(t.Length.Prefix)
	}
	return length
}

func (l *lowering) region(t *types.Type) Value {
	r := &Region{typed: typed{t}, Length: l.length(t), Inner: l.value(t.Elem)}
	inner, count := t.Elem, r.Length.Count
	if r.Length.Kind != types.Counted || count.Op != types.Const || t.Reversed {
		return r
	}
	fixed := inner.MinBits == inner.MaxBits && !inner.Has(types.Greedy|types.Aligns|types.Pads)
	r.Snug = fixed && inner.MinBits%int64(t.Width) == 0 && count.Int == types.Signed(inner.MinBits/int64(t.Width))
	return r
}

func (l *lowering) delta(t *types.Type) Value {
	d := &Delta{typed: typed{t}}
	if l.plainJob() == Read {
		d.Change = l.change(t.Elem)
	} else {
		d.Sent = l.change(t.Elem)
	}
	return d
}

// change lowers the change of a type, whose layout is in docs/wire-formats.md.
func (l *lowering) change(t *types.Type) Value {
	//exhaustive:enforce
	switch wire.ChangeOf(t) {
	case wire.Flip:
		return &Flip{typed{t}}
	case wire.ByField:
		return &Call{typed: typed{t}, Callee: t, Job: l.changeJob()}
	case wire.ByPresence:
		return &Presence{typed{t}, l.value(t.Elem), l.change(t.Elem)}
	case wire.EditScript:
		item := t.Fields[0].Type
		return &Edits{typed{t}, l.value(item), l.change(item), wire.KeyOf(t)}
	case wire.Whole:
	}
	return l.value(t)
}

func (l *lowering) union() {
	t := l.Type
	if t.Elem != nil {
		l.Tag = l.value(t.Elem)
	} else {
		l.GivenBy = l.expr(t.Args[0])
	}
	for _, member := range l.Type.Fields {
		l.Members = append(l.Members, l.value(member.Type))
	}
	other := l.Type.Default
	if other != nil {
		l.Other = l.value(other.Type.Fields[1].Type)
	}
}
