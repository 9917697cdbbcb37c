package agree

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// filler makes images of the interpreter's values, by the program's records.
type filler struct {
	layout
	utf16    bool              // strings are
	variants map[string]uint64 // the number of each, by its JSON
	misfit   *bool             // set if a number is not a value of its form
	spoiled  codec.Node        // a number to replace
	with     string            // the JSON of its replacement
}

func some(v image) image { return image{parts: []image{v, {word: 1}}} }

// fill returns the image, in a form, of a node whose type is t or a wrapping of it.
func (f filler) fill(t *types.Type, form *code.Form, n codec.Node) (v image) {
	shape := cmp.Or(t.Shape, n.Type())
	switch {
	case form.Kind == code.Compound && form.Record.Tag == nil:
		return f.fillStruct(form.Record, n)
	case form.Kind == code.Pointer:
		v.parts = []image{f.fill(t, form.Elem, n)}
	case n.Null():
	case form.Kind == code.Optional:
		return some(f.fill(t, form.Elem, n))
	case form.Kind == code.Compound:
		return f.fillUnion(form.Record, n)
	case form.Kind == code.List:
		for item := range n.Items() {
			v.parts = append(v.parts, f.fill(shape.Fields[0].Type, form.Elem, item))
		}
	case form.Kind == code.Quaternion:
		for part := range n.Items() {
			v.parts = append(v.parts, float(form.Elem, part.Float()))
		}
	case form.Kind == code.Entity:
		return f.entity(n)
	case n == f.spoiled:
		return f.replacement(form)
	default:
		return f.leaf(shape, form, n)
	}
	return v
}

// fillMember fills the member that holds a field, if there is one that a user can set.
func (f filler) fillMember(members []*code.Member, field *types.Field, t *types.Type, n codec.Node, v image) {
	at := slices.IndexFunc(members, func(m *code.Member) bool { return slices.Contains(m.Fields, field) })
	switch {
	case at < 0:
	case members[at].IsOptional():
		v.parts[at] = some(f.fill(t, members[at].Form.Elem, n))
	default:
		v.parts[at] = f.fill(t, members[at].Form, n)
	}
}

func (f filler) fillUnion(rec *code.Record, n codec.Node) image {
	tag, member, payload := n.Int(), n.First().Field(), n.First()
	if member == rec.Type.Default {
		tag, payload = payload.Child("tag").Int(), payload.Child("value")
	}
	v := image{parts: make([]image, len(rec.Members))}
	v.parts[0] = f.integer(rec.Tag.Form, tag)
	f.fillMember(visible(rec), member, payload.Field().Type, payload, v)
	return v
}

func (f filler) fillStruct(rec *code.Record, n codec.Node) image {
	t, outline, members := rec.Type, plan.OutlineOf(rec.Type), visible(rec)
	v := image{parts: make([]image, len(members))}
	set := func(field *types.Field, value codec.Node) {
		f.fillMember(members, field, field.Type, value, v)
		for i, m := range members {
			if m.Tail != nil && !field.Let && slices.Contains(outline.Around(field), plan.Branch{Stmt: m.Tail}) {
				v.parts[i].word = 1
			}
		}
	}
	for i, m := range members {
		// A copy of a value has no hidden fields.
		if m.ByHand && m.Form.Kind == code.Bool && t.Inline >= 0 && m.Fields[0].Value.Op == types.Present {
			v.parts[i].word = types.Truth(!n.Null()).Uint64()
		}
	}
	for child := range n.Children() {
		if slices.Contains(t.Fields, child.Field()) {
			set(child.Field(), child)
		}
	}
	inline := slices.DeleteFunc(slices.Clone(t.Fields), func(field *types.Field) bool { return field.Slot != t.Inline })
	if len(inline) > 0 && !n.Null() {
		set(inline[max(slices.IndexFunc(inline, func(field *types.Field) bool { return field.Type.Shape == n.Type() }), 0)], n)
	}
	return v
}

func (f filler) integer(form *code.Form, n types.Int) image {
	*f.misfit = *f.misfit || !n.Within(types.WidthRange(form.Bits, form.Signed))
	return image{word: n.Uint64()}
}

func float(form *code.Form, v float64) image {
	if form.Bits == 32 {
		return image{word: uint64(math.Float32bits(float32(v)))}
	}
	return image{word: math.Float64bits(v)}
}

func (f filler) replacement(form *code.Form) image {
	number, _ := strconv.ParseFloat(strings.Trim(f.with, `"`), 64)
	if form.Kind == code.Float {
		return float(form, number)
	}
	return f.integer(form, types.Signed(int64(number)))
}

func (f filler) leaf(t *types.Type, form *code.Form, n codec.Node) image {
	switch {
	case form.Kind == code.Bool:
		return image{word: types.Truth(n.Bool()).Uint64()}
	case form.IsInteger():
		return f.integer(form, n.Int())
	case n.Type().Kind == types.Float && n.Type().Width == 16 && form.Bits == 32:
		return image{word: uint64(math.Float32bits(bitio.HalfToFloat(uint16(n.FloatBits()))))}
	case n.Type().Kind == types.Float && n.Type().Width == 32 && form.Bits == 32:
		return image{word: n.FloatBits()}
	case form.Kind == code.Float:
		return float(form, n.Float())
	case form.Kind == code.Bitstring:
		return image{parts: []image{{word: uint64(n.Len())}, units(n.Bytes())}}
	case form.Kind == code.Variant:
		return image{word: f.variant(n.Bytes())}
	case form.Kind == code.Variants:
		var texts []json.RawMessage
		_ = json.Unmarshal(n.Bytes(), &texts) // the interpreter wrote it
		var run image
		for _, text := range texts {
			run.parts = append(run.parts, image{word: f.variant(text)})
		}
		return some(run)
	case form.Kind == code.String:
		return f.string(n.Bytes())
	}
	return text(t, n)
}

// variant returns the number that stands for some JSON, from 1.
func (f filler) variant(text []byte) uint64 {
	if f.variants[string(text)] == 0 {
		f.variants[string(text)] = uint64(len(f.variants) + 1)
	}
	return f.variants[string(text)]
}

func units[T byte | uint16](text []T) (v image) {
	for _, unit := range text {
		v.parts = append(v.parts, image{word: uint64(unit)})
	}
	return v
}

func (f filler) string(text []byte) image {
	if !f.utf16 {
		return units(text)
	}
	var wide []uint16
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			wide = append(wide, 0xdc00+uint16(text[0]))
		} else {
			wide = utf16.AppendRune(wide, r)
		}
		text = text[size:]
	}
	return units(wide)
}

// text returns the code units of bytes, or of text that is not UTF-8.
func text(t *types.Type, n codec.Node) image {
	raw, valid := n.Bytes(), n.Type().Kind != types.Opaque
	switch {
	case t.Encoding == types.UTF16 && valid, t.Encoding == types.Latin1 && valid:
		return units(utf16.Encode([]rune(string(raw))))
	case t.Encoding == types.UTF16:
		wide := make([]uint16, len(raw)/2)
		orders := map[bitio.Order]binary.ByteOrder{bitio.LSBFirst: binary.LittleEndian, bitio.MSBFirst: binary.BigEndian}
		_, _ = binary.Decode(raw, orders[t.Order], wide) // the sizes match
		return units(wide)
	case t.Encoding == types.Charset && valid:
		raw, _ = wire.NewCharset(t.Charset).Encode(raw) // the interpreter refuses what this does
	}
	return units(raw)
}

func (f filler) entity(n codec.Node) image {
	var known, unknown image
	for component := range n.Child("components").Items() {
		field := component.Field()
		at := slices.IndexFunc(f.components, func(c code.Component) bool { return c.Name == field.Name })
		known.parts = append(known.parts, image{parts: []image{{word: uint64(at)}, f.fill(field.Type, f.formOf(at), component)}})
	}
	for u := range n.Child("unknown").Items() {
		name, number := f.string(u.Child("name").Bytes()), image{word: u.Child("number").Int().Uint64()}
		parts := []image{name, number, units(u.Child("hex").Bytes())}
		unknown.parts = append(unknown.parts, image{parts: parts})
	}
	return image{parts: []image{{word: n.Child("static").Int().Uint64()}, {word: n.Child("id").Int().Uint64()}, known, unknown}}
}
