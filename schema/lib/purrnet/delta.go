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
	uncovered  form = iota
	toggle          // a bool: the changed bit alone
	single          // an f32: sent whole
	difference      // a number
	box             // a struct that stands for its one field
	record          // any other struct
	nullable
	text
	list
)

var declaredForms = map[string]form{
	"purrnet.String": text, "purrnet.Array": list, "purrnet.List": list,
	"purrnet.Vector2Int": uncovered, "purrnet.Color32": uncovered, "purrnet.Rect": uncovered, "purrnet.Bounds": uncovered, "purrnet.Ray": uncovered,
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
	return uncovered, number{}
}

func structForm(t *types.Type) form {
	special := func(s *types.Stmt) bool {
		return s.Kind != types.FieldStmt || s.Field.Value != nil || s.Field.Role != types.Visible && !s.Field.Local
	}
	switch {
	case slices.ContainsFunc(t.Body, special) || t.Inline >= 0 && len(t.Fields) != 1:
		return uncovered
	case t.Inline >= 0:
		return box
	}
	return record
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

// deepest bounds the nesting of a delta, since a struct may hold itself through a Nullable.
const deepest = codec.DefaultDepth

// refusal returns the reason that a delta cannot go on, or "".
func refusal(f form, t *types.Type, depth int) (bitio.Kind, string) {
	switch {
	case f == uncovered:
		return bitio.Check, "the library does not know PurrNet's delta of " + t.Name
	case depth > deepest:
		return bitio.Limit, fmt.Sprintf("the delta is nested deeper than the limit of %d", deepest)
	}
	return "", ""
}

func readDelta(r *codec.NativeReader, t *types.Type, old codec.Node, depth int) {
	f, n := formOf(t)
	kind, why := refusal(f, t, depth)
	if why != "" {
		r.Reject(kind, why)
	}
	flag := func(part int) bool { return r.Bits(part, 1) == 1 }
	switch {
	case r.Failed():
	case f == box:
		inner, hasBit := unboxed(t)
		if !hasBit || flag(partChanged) {
			readDelta(r, inner, old, depth+1)
		} else {
			r.Copy(old)
		}
	case f == list:
		if flag(partEqual) {
			r.Copy(old)
		} else {
			r.Decode(arrayOf(t))
		}
	case !flag(partChanged) || n.boxed && !flag(partChanged):
		r.Copy(old)
	case f == toggle:
		r.SetInt(t, types.Truth(!old.Bool()))
	case f == single:
		r.Decode(t)
	case f == difference:
		code, _ := n.codeOf(t, old)
		n.set(r, t, code+n.change.read(r))
	case f == record:
		r.Open(t)
		for _, field := range fieldsOf(t) {
			if !field.Local {
				r.Child(field, func() { readDelta(r, field.Type, old.Child(field.Name), depth+1) })
			}
		}
	case flag(partPresent) != old.Null():
		r.SetNull()
	case f == text:
		if flag(partChanged) { // the type id, which the schema has settled
			signedVar7.read(r)
		}
		if !flag(partExact) {
			r.Reject(bitio.Constant, "the bit before a changed string must be set")
		}
		r.Decode(t)
	case old.Null():
		readDelta(r, t.Elem, r.Zero(t.Elem), depth+1)
	default:
		readDelta(r, t.Elem, old, depth+1)
	}
}

// differs reports whether a delta has something to say. If the value is not of type t, writing it then says why.
func differs(w *codec.NativeWriter, t *types.Type, value, old codec.Node) bool {
	f, n := formOf(t)
	switch {
	case !w.Spend(1) || !value.Exists() || f == uncovered:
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
	case f == record:
		// PurrNet takes a list that is equal for one that changed. It also does the reverse, and so loses the update; that is not copied.
		return slices.ContainsFunc(t.Fields, func(field *types.Field) bool {
			return !field.Local && (declaredForms[field.Type.Declaration] == list || differs(w, field.Type, value.Child(field.Name), old.Child(field.Name)))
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
	kind, why := refusal(f, t, depth)
	if why != "" {
		w.Reject(kind, why)
	} else if !value.Exists() {
		w.Reject(bitio.Value, "is missing")
	}
	if w.Failed() {
		return
	}
	flag := func(part int, set bool) bool {
		w.Bits(part, types.Truth(set).Uint64(), 1)
		return set
	}
	value = w.As(t, value)
	changed := differs(w, t, value, old)
	switch {
	case f == box:
		inner, hasBit := unboxed(t)
		if !hasBit || flag(partChanged, changed) {
			writeDelta(w, inner, value, old, depth+1)
		}
	case f == list:
		if !flag(partEqual, !changed) {
			w.Encode(arrayOf(t), value)
		}
	case !flag(partChanged, changed) || f == toggle:
	case f == single:
		w.Encode(t, value)
	case f == difference:
		oldCode, _ := n.codeOf(t, old)
		step := n.admit(w, t, value) - oldCode
		if n.wraps {
			step = n.wrap(step)
		}
		if n.boxed {
			flag(partChanged, true)
		}
		n.change.write(w, step)
	case f == record:
		for _, field := range fieldsOf(t) {
			if !field.Local {
				w.Child(field, func() { writeDelta(w, field.Type, value.Child(field.Name), old.Child(field.Name), depth+1) })
			}
		}
	case flag(partPresent, value.Null() != old.Null()) != old.Null():
	case f == text:
		if flag(partChanged, old.Null()) {
			writeStringTypeID(w)
		}
		flag(partExact, true)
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
		w.Reject(bitio.State, "a change from null to text carries the build's type id for strings: give -D purrnet.StringTypeId=N")
	}
	signedVar7.write(w, id.Uint64())
}
