package code

import (
	"math"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Kind says what a [Form] is. The comments name the fields that each uses.
type Kind uint8

// The kinds of form.
const (
	Bool    Kind = iota
	Integer      // Bits, Signed
	Count        // the language's own integer for lengths and positions
	Wide         // an integer of 128 bits, for arithmetic that may not fit in 64
	Enum         // Record; Bits and Signed of its integer
	Tag          // the same for the tag of a union
	Float        // Bits
	String       // bytes that never change
	Bytes
	Units // of UTF-16
	Bitstring
	Quaternion // of Elem
	List       // of Elem
	Optional   // of Elem
	Pointer    // to Elem, or null
	Compound   // Record
	Entity
	Variant
	Variants
	Extent // where a field lies: its Begin, Start and End
	Tables // all the schema's tables
	Opaque // what only primitives make and take; an editor has the Elem of its list
)

// Form is the type of a value in memory.
type Form struct {
	Kind   Kind
	Bits   int
	Signed bool
	Elem   *Form
	Record *Record
	// MayBeNull marks the only parameter that a caller may pass as null: the pointer to the message's baseline.
	MayBeNull bool
}

var (
	boolForm    = &Form{Kind: Bool}
	countForm   = &Form{Kind: Count, Bits: 32, Signed: true}
	wideForm    = &Form{Kind: Wide}
	int64Form   = &Form{Kind: Integer, Bits: 64, Signed: true}
	uint64Form  = unsigned(64)
	float32Form = &Form{Kind: Float, Bits: 32}
	float64Form = &Form{Kind: Float, Bits: 64}
	stringForm  = &Form{Kind: String}
	bytesForm   = &Form{Kind: Bytes}
	extentForm  = &Form{Kind: Extent}
	opaqueForm  = &Form{Kind: Opaque}

	counts = plan.Range{Max: types.Signed(math.MaxInt32)}
)

func unsigned(bits int) *Form { return &Form{Kind: Integer, Bits: bits} }

func pointerTo(f *Form) *Form { return &Form{Kind: Pointer, Elem: f} }

func optionalOf(f *Form) *Form { return &Form{Kind: Optional, Elem: f} }

// Is reports whether two forms are the same.
func (f *Form) Is(other *Form) bool {
	alike := f.Kind == other.Kind && f.Bits == other.Bits && f.Signed == other.Signed && f.Record == other.Record
	return alike && (f.Elem == nil || other.Elem == nil || f.Elem.Is(other.Elem))
}

// IsInteger reports whether the form is any kind of integer.
func (f *Form) IsInteger() bool { return f.Kind >= Integer && f.Kind <= Tag }

// isNumber reports whether the form is an integer, a float or a bool.
func (f *Form) isNumber() bool { return f.Kind <= Float }

// isScalar reports whether an expression can compute values of the form.
func (f *Form) isScalar() bool { return f.Kind <= Bytes }

// bounds returns what an integer form holds.
func (f *Form) bounds() (r plan.Range) {
	switch {
	case f.Kind == Wide:
		return plan.AnyInt
	case f.IsInteger():
		r.Min, r.Max = types.WidthRange(f.Bits, f.Signed)
	}
	return r
}

// smallest returns the smallest integer form that holds a range, or one of 64 bits.
func smallest(r plan.Range) *Form {
	f := &Form{Kind: Integer, Bits: 8, Signed: !r.Natural()}
	for f.Bits < 64 && !r.Inside(f.bounds()) {
		f.Bits *= 2
	}
	return f
}

// holding returns the form in which to compute with a range: one of 64 bits if there is any.
func holding(r plan.Range) *Form {
	switch {
	case r.Inside(plan.Int64):
		return int64Form
	case r.Natural():
		return uint64Form
	}
	return wideForm
}

// formOf returns the form of a type's values. It is where types that cannot be generated are refused.
func (b *builder) formOf(t *types.Type) *Form {
	//exhaustive:enforce
	switch t.Kind {
	case types.Bool:
		return boolForm
	case types.Integer, types.Varint, types.Sizable, types.Bounded:
		return smallest(plan.RangeOf(t))
	case types.Float, types.Quantized, types.Scaled:
		return &Form{Kind: Float, Bits: max(t.FloatWidth(), 32)}
	case types.Quat:
		return &Form{Kind: Quaternion, Elem: b.formOf(t.Elem.Fields[0].Type)}
	case types.Bytes, types.String, types.CString, types.Padded, types.Pad:
		return textForm(t)
	case types.Bitstring:
		return &Form{Kind: Bitstring}
	case types.List:
		return &Form{Kind: List, Elem: b.formOf(t.Fields[0].Type)}
	case types.Struct, types.Union, types.Enum:
		return b.record(t).Form
	case types.Optional:
		return optionalOf(b.formOf(t.Elem))
	case types.Sized, types.Call, types.Delta, types.Terminated, types.Peek, types.Via, types.Coded:
		return b.formOf(t.Elem)
	case types.Entity:
		b.HasEntities = true
		return &Form{Kind: Entity}
	case types.Variant:
		return &Form{Kind: Variant}
	case types.Variants:
		return &Form{Kind: Variants}
	case types.Native:
		b.refuse("%s is a native, whose Go code works only inside pktool", t.Name)
	case types.Compressed:
		b.refuse("%s is compressed", t.Name)
	case types.JSON:
		b.refuse("the let has no one type")
	case types.Invalid, types.Null, types.Opaque:
		b.refuse("%s has no form in generated code", t.Name)
	}
	return opaqueForm
}

// textForm keeps text in any encoding but UTF-8 as its code units.
func textForm(t *types.Type) *Form {
	switch {
	case t.Encoding == types.UTF16:
		return &Form{Kind: Units}
	case t.Kind == types.Bytes || t.Kind == types.Pad || t.Encoding != types.UTF8:
		return bytesForm
	}
	return stringForm
}

// inMemory takes off the wrappers that leave no trace in a value.
func inMemory(t *types.Type) *types.Type {
	for {
		switch t.Kind {
		case types.Sized, types.Call, types.Delta, types.Terminated, types.Peek, types.Via, types.Coded, types.Padded:
			t = t.Elem
		default:
			return t
		}
	}
}
