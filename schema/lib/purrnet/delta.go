package purrnet

import (
	"fmt"
	"math"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var deltaNative = codec.Native{
	Name: "purrnet.DeltaPacked", Parts: parts, MinBits: 1, Traits: types.UsesBaseline | types.HasDelta,
	Decode: func(r *codec.NativeReader) {
		t := r.Type().TypeArgs[0]
		readDelta(r, t, r.Baseline(t), 0)
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		t := w.Type().TypeArgs[0]
		writeDelta(w, t, value, w.Baseline(t), 0)
	},
}

// form is the way in which a type sends a change.
type form uint8

const (
	unsupported form = iota // the library does not know its delta
	toggle                  // a bool: the changed bit alone
	single                  // an f32: sent whole
	difference              // a number
	box                     // a struct that stands for its one field
	byField                 // any other struct
	nullable
	text
	list
)

var declaredForms = map[string]form{
	"purrnet.String": text, "purrnet.Array": list, "purrnet.List": list,
	"purrnet.Vector2Int": unsupported, "purrnet.Color32": unsupported, "purrnet.Rect": unsupported,
	"purrnet.Bounds": unsupported, "purrnet.Ray": unsupported,
}

// formOf returns a type's form and, if that is a difference, its number.
func formOf(t *types.Type) (form, number) {
	if f, found := declaredForms[t.Declaration]; found {
		return f, number{}
	}
	if n, found := numbers[t.Declaration]; found {
		return difference, n
	}
	switch t.Kind {
	case types.Bool:
		return toggle, number{}
	case types.Float:
		switch t.Width {
		case 32:
			return single, number{}
		case 64:
			return difference, number{width: 64, change: signedVar7}
		}
	case types.Integer:
		low, high := types.WidthRange(t.Width, t.Signed)
		if t.Min == low && t.Max == high && slices.Contains([]int{8, 16, 32, 64}, t.Width) {
			return difference, number{width: t.Width, signed: t.Signed, change: signedVar7}
		}
	case types.Enum:
		f, n := formOf(t.Elem)
		n.boxed = true
		return f, n
	case types.Optional:
		if t.Elem.Kind != types.String {
			return nullable, number{}
		}
	case types.Struct:
		return structForm(t), number{}
	}
	return unsupported, number{}
}

func structForm(t *types.Type) form {
	special := func(s *types.Stmt) bool {
		return s.Kind != types.FieldStmt || s.Field.Value != nil || s.Field.Role != types.Visible && !s.Field.Local
	}
	switch {
	case slices.ContainsFunc(t.Body, special) || t.Inline >= 0 && len(t.Fields) != 1:
		return unsupported
	case t.Inline >= 0:
		return box
	}
	return byField
}

// fieldsOf returns a struct's fields in the order of its delta.
func fieldsOf(t *types.Type) []*types.Field {
	if t.Declaration == "purrnet.Vector3" {
		return []*types.Field{t.Fields[1], t.Fields[0], t.Fields[2]}
	}
	return t.Fields
}

// unboxed returns the type of a box's field. purrnet.Enum around an enum is the one box that the enum has anyway.
func unboxed(t *types.Type) (inner *types.Type, hasBit bool) {
	inner = t.Fields[0].Type
	return inner, t.Declaration != "purrnet.Enum" || inner.Kind != types.Enum
}

// arrayOf returns a list's layout without its exact bit.
func arrayOf(t *types.Type) *types.Type { return t.Fields[len(t.Fields)-1].Type }

// maxDepth bounds the nesting of a delta, since a struct may hold itself through a Nullable.
const maxDepth = codec.DefaultDepth

// deltaFault returns the reason that a delta cannot go on, or "".
func deltaFault(f form, t *types.Type, depth int) (bitio.Kind, string) {
	switch {
	case f == unsupported:
		return bitio.Check, "the library does not know PurrNet's delta of " + t.Name
	case depth > maxDepth:
		return bitio.Limit, fmt.Sprintf("the delta is nested deeper than the limit of %d", maxDepth)
	}
	return "", ""
}

func readDelta(r *codec.NativeReader, t *types.Type, old codec.Node, depth int) {
	f, n := formOf(t)
	kind, why := deltaFault(f, t, depth)
	if why != "" {
		r.Reject(kind, why)
	}
	switch {
	case r.Failed():
	case f == box:
		inner, hasBit := unboxed(t)
		if !hasBit || readFlag(r, partChanged) {
			readDelta(r, inner, old, depth+1)
		} else {
			r.Copy(old)
		}
	case f == list:
		if readFlag(r, partEqual) {
			r.Copy(old)
		} else {
			r.Decode(arrayOf(t))
		}
	default:
		changed := readFlag(r, partChanged)
		if changed && n.boxed {
			changed = readFlag(r, partChanged)
		}
		if changed {
			readChange(r, t, f, n, old, depth)
		} else {
			r.Copy(old)
		}
	}
}

// readChange reads what follows a changed bit that is set.
func readChange(r *codec.NativeReader, t *types.Type, f form, n number, old codec.Node, depth int) {
	switch f {
	case toggle:
		r.SetInt(t, types.Truth(!old.Bool()))
	case single:
		r.Decode(t)
	case difference:
		code, _ := n.codeOf(t, old)
		n.set(r, t, code+n.change.read(r))
	case byField:
		r.Open(t)
		for _, field := range fieldsOf(t) {
			if !field.Local {
				r.Child(field, func() { readDelta(r, field.Type, old.Child(field.Name), depth+1) })
			}
		}
	default:
		readNullableChange(r, t, f, old, depth)
	}
}

// readNullableChange reads what follows the changed bit of a string or a Nullable.
func readNullableChange(r *codec.NativeReader, t *types.Type, f form, old codec.Node, depth int) {
	isNull := old.Null()
	if readFlag(r, partPresent) {
		isNull = !isNull
	}
	switch {
	case isNull:
		r.SetNull()
	case f == text:
		if readFlag(r, partChanged) { // the type id follows, which the schema has no need of
			signedVar7.read(r)
		}
		if !readFlag(r, partExact) {
			r.Reject(bitio.Constant, "the bit before a changed string must be set")
		}
		r.Decode(t)
	case old.Null():
		readDelta(r, t.Elem, r.Zero(t.Elem), depth+1)
	default:
		readDelta(r, t.Elem, old, depth+1)
	}
}

func readFlag(r *codec.NativeReader, part int) bool { return r.Bits(part, 1) == 1 }

func writeFlag(w *codec.NativeWriter, part int, set bool) { w.Bits(part, types.Truth(set).Uint64(), 1) }

// differs reports whether a delta has something to say. If the value is not of type t, writing it then says why.
func differs(w *codec.NativeWriter, t *types.Type, value, old codec.Node) bool {
	f, n := formOf(t)
	switch {
	case !w.Spend(1) || !value.Exists() || f == unsupported:
		return true
	case f == single || f == difference:
		code, ok := n.codeOf(t, value)
		oldCode, _ := n.codeOf(t, old)
		if t.Kind == types.Float && t.Width == 64 {
			return math.Float64frombits(code) != math.Float64frombits(oldCode)
		}
		return !ok || code != oldCode
	case f == box:
		return differs(w, t.Fields[0].Type, value, old)
	case f == byField:
		// PurrNet takes a list that is equal for one that changed.
		// It also does the reverse, and so loses the update; that is not copied.
		return slices.ContainsFunc(t.Fields, func(field *types.Field) bool {
			if field.Local {
				return false
			}
			isList := declaredForms[field.Type.Declaration] == list
			return isList || differs(w, field.Type, value.Child(field.Name), old.Child(field.Name))
		})
	case value.Null() || old.Null():
		return value.Null() != old.Null()
	case f == nullable:
		return differs(w, t.Elem, value, old)
	case f == list:
		return !w.Canonical(t, value).Equal(old)
	}
	return !value.Equal(old)
}

func writeDelta(w *codec.NativeWriter, t *types.Type, value, old codec.Node, depth int) {
	f, n := formOf(t)
	kind, why := deltaFault(f, t, depth)
	if why != "" {
		w.Reject(kind, why)
	} else if !value.Exists() {
		w.Reject(bitio.Value, "is missing")
	}
	if w.Failed() {
		return
	}
	value = w.As(t, value)
	changed := differs(w, t, value, old)
	switch f {
	case box:
		inner, hasBit := unboxed(t)
		if hasBit {
			writeFlag(w, partChanged, changed)
		}
		if changed || !hasBit {
			writeDelta(w, inner, value, old, depth+1)
		}
	case list:
		writeFlag(w, partEqual, !changed)
		if changed {
			w.Encode(arrayOf(t), value)
		}
	default:
		writeFlag(w, partChanged, changed)
		if changed {
			writeChange(w, t, f, n, value, old, depth)
		}
	}
}

// writeChange writes what follows a changed bit that is set.
func writeChange(w *codec.NativeWriter, t *types.Type, f form, n number, value, old codec.Node, depth int) {
	switch f {
	case toggle: // the changed bit has said it all
	case single:
		w.Encode(t, value)
	case difference:
		oldCode, _ := n.codeOf(t, old)
		step := n.codeToWrite(w, t, value) - oldCode
		if n.wraps {
			step = n.wrap(step)
		}
		if n.boxed {
			writeFlag(w, partChanged, true)
		}
		n.change.write(w, step)
	case byField:
		for _, field := range fieldsOf(t) {
			if !field.Local {
				w.Child(field, func() { writeDelta(w, field.Type, value.Child(field.Name), old.Child(field.Name), depth+1) })
			}
		}
	default:
		writeNullableChange(w, t, f, value, old, depth)
	}
}

// writeNullableChange writes what follows the changed bit of a string or a Nullable.
func writeNullableChange(w *codec.NativeWriter, t *types.Type, f form, value, old codec.Node, depth int) {
	writeFlag(w, partPresent, value.Null() != old.Null())
	switch {
	case value.Null():
	case f == text:
		writeFlag(w, partChanged, old.Null())
		if old.Null() {
			writeStringTypeID(w)
		}
		writeFlag(w, partExact, true)
		w.Encode(t, value)
	case old.Null():
		writeDelta(w, t.Elem, value, w.Zero(t.Elem), depth+1)
	default:
		writeDelta(w, t.Elem, value, old, depth+1)
	}
}

func writeStringTypeID(w *codec.NativeWriter) {
	id := w.Arg(0).Int()
	if id.Negative() {
		w.Reject(bitio.State,
			"a change from null to text carries the build's type id for strings: give -D purrnet.StringTypeId=N")
	}
	signedVar7.write(w, id.Uint64())
}
