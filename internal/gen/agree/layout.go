package agree

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// image is a value as generated code has it in memory, in no language. Parts that it lacks are zero.
type image struct {
	word  uint64 // a number's bits, or a variant's number
	parts []image
}

func (v image) part(i int) image {
	if i < len(v.parts) {
		return v.parts[i]
	}
	return image{}
}

// layout turns images into words and back. A record is its members but for the hidden ones, an optional its value and then
// its flag, and a list or text its count and then its items. A pointer is a list of one value or none, and a run of variants
// an optional list. An entity is its two ids, a list of components, each after its index, and a list of unknown ones.
type layout struct{ components []code.Component }

var (
	numberForm  = &code.Form{Kind: code.Integer}
	bytesForm   = &code.Form{Kind: code.Bytes}
	variantForm = &code.Form{Kind: code.Variant}
	// An entity's components and its unknown ones.
	componentForm, unknownForm = &code.Form{Kind: code.Opaque}, &code.Form{Kind: code.Opaque}
)

func listOf(item *code.Form) *code.Form { return &code.Form{Kind: code.List, Elem: item} }

// itemOf returns the form of the items of anything that has a count, or nil.
func itemOf(f *code.Form) *code.Form {
	switch f.Kind {
	case code.String, code.Bytes, code.Units:
		return numberForm
	case code.List, code.Pointer:
		return f.Elem
	}
	return nil
}

// partsOf returns the forms of the parts that a value always has, or false for a number. A component's depend on its first word.
func (l layout) partsOf(f *code.Form, first uint64) (parts []*code.Form, has bool) {
	switch f {
	case componentForm:
		return []*code.Form{numberForm, l.formOf(int(first))}, true
	case unknownForm:
		return []*code.Form{bytesForm, numberForm, bytesForm}, true
	}
	switch f.Kind {
	case code.Compound:
		for _, m := range visible(f.Record) {
			parts = append(parts, m.Form)
		}
	case code.Optional:
		parts = []*code.Form{f.Elem, numberForm}
	case code.Variants:
		parts = []*code.Form{listOf(variantForm), numberForm}
	case code.Bitstring:
		parts = []*code.Form{numberForm, bytesForm}
	case code.Quaternion:
		parts = slices.Repeat([]*code.Form{numberForm}, 4)
	case code.Entity:
		parts = []*code.Form{numberForm, numberForm, listOf(componentForm), listOf(unknownForm)}
	default:
		return nil, false
	}
	return parts, true
}

func (l layout) formOf(component int) *code.Form {
	if l.components[component].Codec == nil {
		return variantForm
	}
	return l.components[component].Codec.Form
}

func visible(rec *code.Record) []*code.Member {
	return slices.DeleteFunc(slices.Clone(rec.Members), func(m *code.Member) bool { return m.Hidden })
}

func (l layout) flatten(out []uint64, f *code.Form, v image) []uint64 {
	item := itemOf(f)
	if item != nil {
		out = append(out, uint64(len(v.parts)))
		for _, part := range v.parts {
			out = l.flatten(out, item, part)
		}
		return out
	}
	parts, has := l.partsOf(f, v.part(0).word)
	if !has {
		return append(out, v.word)
	}
	for i, part := range parts {
		out = l.flatten(out, part, v.part(i))
	}
	return out
}

// parse undoes flatten, but that an optional which holds an absent one becomes absent: the interpreter shows both as null.
func (l layout) parse(w *words, f *code.Form) (v image) {
	item := itemOf(f)
	if item != nil {
		for range w.next() {
			v.parts = append(v.parts, l.parse(w, item))
		}
		return v
	}
	ahead := *w
	parts, has := l.partsOf(f, ahead.next())
	if !has {
		return image{word: w.next()}
	}
	for _, part := range parts {
		v.parts = append(v.parts, l.parse(w, part))
	}
	if f.Kind == code.Optional && f.Elem.Kind == code.Optional && v.parts[0].part(1).word == 0 {
		v.parts[1].word = 0
	}
	return v
}

func (l layout) same(f *code.Form, a, b words) bool {
	return len(a) == len(b) && slices.Equal(l.flatten(nil, f, l.parse(&a, f)), l.flatten(nil, f, l.parse(&b, f)))
}
