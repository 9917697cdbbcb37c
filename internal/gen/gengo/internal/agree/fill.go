package agree

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/pktool/pktool/internal/plan"
	"github.com/pktool/pktool/internal/plan/code"
	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/replicate"
	"github.com/pktool/pktool/schema/types"
)

// filler copies the interpreter's values into generated types, by reflection and the program's records.
type filler struct {
	components map[string]reflect.Type
	forms      map[string]*code.Form // of the components
	misfit     *bool                 // set if a number is not a value of its Go type
	spoiled    codec.Node            // a number to replace
	with       string                // the JSON of its replacement
}

func (f filler) replaces() bool { return f.spoiled.Exists() }

// spoiling returns a filler that replaces a number which no expression reads by one that its Go type holds
// and its schema type may not.
func (f filler) spoiling(random *rand.Rand, value *codec.Value) filler {
	var candidates []codec.Node
	var gather func(n codec.Node)
	gather = func(n codec.Node) {
		switch t, field := n.Type(), n.Field(); {
		case field.Read || field.Value != nil || field.Type != nil && field.Type.Kind == types.Quat:
		case t.Kind == types.Union && n.First().Field() == t.Default: // in Go another tag may be another member
			gather(n.First().Child("value"))
		case t.Kind == types.Integer || t.Kind == types.Enum || t.Kind == types.Quantized || t.Kind == types.Scaled,
			t.Kind == types.Float && t.Width == 16:
			candidates = append(candidates, n)
		default:
			for item := range n.Items() {
				gather(item)
			}
		}
	}
	if gather(value.Root()); candidates == nil {
		return f
	}
	f.spoiled = candidates[random.IntN(len(candidates))]
	if t := f.spoiled.Type(); t.Class() == types.FloatClass {
		near := float64(float32(f.spoiled.Float() + random.NormFloat64()/4))
		f.with = []string{`"NaN"`, "1048576", "-1048576", strconv.FormatFloat(near, 'g', -1, 64)}[min(random.IntN(6), 3)]
		f.with = strings.NewReplacer("+Inf", "0", "-Inf", "0", `"NaN"`, `"NaN"`, "NaN", "0").Replace(f.with)
	} else if t.Min.Negative() {
		f.with = strconv.Itoa(random.IntN(256) - 128)
	} else {
		f.with = strconv.Itoa(random.IntN(256))
	}
	return f
}

// json returns a value's JSON, with the replacement in it.
func (f filler) json(n codec.Node) string {
	kind := n.Type().Kind
	if n == f.spoiled {
		return f.with
	} else if kind != types.List && kind != types.Struct && kind != types.Union {
		return string(n.AppendJSON(nil))
	}
	var parts []string
	for item := range n.Items() {
		if kind == types.List {
			parts = append(parts, f.json(item))
		} else if !item.Field().Let || item.Field().Given {
			parts = append(parts, strconv.Quote(item.Field().Name)+":"+f.json(item))
		}
	}
	if kind == types.List {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// fill gives v, which has a form, the value of a node whose type is t or a wrapping of it.
func (f filler) fill(t *types.Type, form *code.Form, n codec.Node, v reflect.Value) {
	shape := cmp.Or(t.Shape, n.Type())
	switch {
	case form.Kind == code.Compound && form.Record.Tag == nil:
		f.fillStruct(form.Record, n, v)
	case form.Kind == code.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(t, form.Elem, n, v.Elem())
	case n.Null():
	case form.Kind == code.Optional:
		v.FieldByName("Present").SetBool(true)
		f.fill(t, form.Elem, n, v.FieldByName("Value"))
	case form.Kind == code.Compound:
		f.fillUnion(form.Record, n, v)
	case form.Kind == code.List:
		v.Set(reflect.MakeSlice(v.Type(), n.Len(), n.Len()))
		for i, item := range slices.Collect(n.Items()) {
			f.fill(shape.Fields[0].Type, form.Elem, item, v.Index(i))
		}
	case form.Kind == code.Quaternion:
		for i, part := range slices.Collect(n.Items()) {
			v.Field(i).SetFloat(part.Float())
		}
	case form.Kind == code.Entity:
		v.Set(reflect.ValueOf(f.entity(n)))
	default:
		f.fillLeaf(shape, form, n, v)
	}
}

// fillMember fills the member that holds a field, if there is one that a user can set.
func (f filler) fillMember(rec *code.Record, field *types.Field, t *types.Type, n codec.Node, v reflect.Value) {
	at := slices.IndexFunc(rec.Members, func(m *code.Member) bool { return slices.Contains(m.Fields, field) })
	if at < 0 || !v.Field(at).CanSet() {
		return
	}
	form, target := rec.Members[at].Form, v.Field(at)
	if rec.Members[at].IsOptional() {
		target.FieldByName("Present").SetBool(true)
		form, target = form.Elem, target.FieldByName("Value")
	}
	f.fill(t, form, n, target)
}

func (f filler) fillUnion(rec *code.Record, n codec.Node, v reflect.Value) {
	tag, member, payload := n.Int(), n.First().Field(), n.First()
	if member == rec.Type.Default {
		tag, payload = payload.Child("tag").Int(), payload.Child("value")
	}
	setInt(v.Field(0), tag)
	*f.misfit = *f.misfit || v.Field(0).CanInt() && !tag.Within(plan.Int64.Min, plan.Int64.Max)
	f.fillMember(rec, member, payload.Field().Type, payload, v)
}

func (f filler) fillStruct(rec *code.Record, n codec.Node, v reflect.Value) {
	t, outline := rec.Type, plan.OutlineOf(rec.Type)
	set := func(field *types.Field, value codec.Node) {
		f.fillMember(rec, field, field.Type, value, v)
		for i, m := range rec.Members {
			if m.Tail != nil && !field.Let && slices.Contains(outline.Around(field), plan.Branch{Stmt: m.Tail}) {
				v.Field(i).SetBool(true)
			}
		}
	}
	for i, m := range rec.Members {
		// A copy of a value has no hidden fields.
		if m.ByHand && m.Form.Kind == code.Bool && t.Inline >= 0 && m.Fields[0].Value.Op == types.Present {
			v.Field(i).SetBool(!n.Null())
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
}

func setInt(v reflect.Value, n types.Int) {
	if v.CanInt() {
		v.SetInt(n.Int64())
	} else {
		v.SetUint(n.Uint64())
	}
}

func (f filler) fillLeaf(t *types.Type, form *code.Form, n codec.Node, v reflect.Value) {
	switch {
	case n == f.spoiled:
		number, _ := strconv.ParseFloat(strings.Trim(f.with, `"`), 64)
		if v.CanFloat() {
			v.SetFloat(number)
		} else {
			setInt(v, types.Signed(int64(number)))
			*f.misfit = *f.misfit || v.CanUint() && number < 0 || v.CanInt() && v.OverflowInt(int64(number))
		}
	case form.Kind == code.Bool:
		v.SetBool(n.Bool())
	case form.IsInteger():
		setInt(v, n.Int())
	case n.Type().Kind == types.Float && n.Type().Width == 16 && form.Bits == 32:
		v.Set(reflect.ValueOf(bitio.HalfToFloat(uint16(n.FloatBits()))))
	case n.Type().Kind == types.Float && n.Type().Width == 32 && v.Kind() == reflect.Float32:
		v.Set(reflect.ValueOf(math.Float32frombits(uint32(n.FloatBits()))))
	case form.Kind == code.Float:
		v.SetFloat(n.Float())
	case form.Kind == code.Bitstring:
		v.Set(reflect.ValueOf(replicate.Bitstring{Bits: n.Len(), Bytes: n.Bytes()}))
	case form.Kind == code.Variant:
		v.Set(reflect.ValueOf(string(n.Bytes())))
	case form.Kind == code.Variants:
		var texts []json.RawMessage
		_ = json.Unmarshal(n.Bytes(), &texts) // the interpreter wrote it
		run := []replicate.Variant{}
		for _, text := range texts {
			run = append(run, string(text))
		}
		v.Set(reflect.ValueOf(run))
	default:
		v.Set(text(t, n).Convert(v.Type()))
	}
}

// text returns text as a []byte or a []uint16.
func text(t *types.Type, n codec.Node) reflect.Value {
	raw, valid := slices.Clone(n.Bytes()), n.Type().Kind != types.Opaque
	switch {
	case t.Encoding == types.UTF16 && valid:
		return reflect.ValueOf(utf16.Encode([]rune(string(raw))))
	case t.Encoding == types.UTF16:
		units := make([]uint16, len(raw)/2)
		orders := map[bitio.Order]binary.ByteOrder{bitio.LSBFirst: binary.LittleEndian, bitio.MSBFirst: binary.BigEndian}
		_, _ = binary.Decode(raw, orders[t.Order], units) // the sizes match
		return reflect.ValueOf(units)
	case t.Encoding == types.Latin1 && valid:
		var latin1 []byte
		for _, r := range string(raw) {
			latin1 = append(latin1, byte(r))
		}
		raw = latin1
	case t.Encoding == types.Charset && valid:
		raw, _ = wire.NewCharset(t.Charset).Encode(raw) // the interpreter refuses what this does
	}
	return reflect.ValueOf(raw)
}

func (f filler) entity(n codec.Node) replicate.EntityPacket {
	p := replicate.EntityPacket{StaticID: n.Child("static").Int().Uint64(), ID: n.Child("id").Int().Uint64()}
	for component := range n.Child("components").Items() {
		value := reflect.New(f.components[component.Field().Name])
		f.fill(component.Field().Type, f.forms[component.Field().Name], component, value.Elem())
		p.Components = append(p.Components, replicate.NamedComponent{Name: component.Field().Name, Value: value.Interface()})
	}
	for u := range n.Child("unknown").Items() {
		p.Unknown = append(p.Unknown, replicate.UnknownComponent{
			Name: string(u.Child("name").Bytes()), Number: u.Child("number").Int().Uint64(), Bytes: u.Child("hex").Bytes(),
		})
	}
	return p
}

// sameValue is reflect.DeepEqual, except that floats are compared by their bits, an empty slice is a nil one,
// and unexported fields do not count.
func sameValue(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch a.Kind() {
	case reflect.Float32:
		return math.Float32bits(a.Interface().(float32)) == math.Float32bits(b.Interface().(float32))
	case reflect.Float64:
		return math.Float64bits(a.Float()) == math.Float64bits(b.Float())
	case reflect.Pointer, reflect.Interface:
		return sameValue(a.Elem(), b.Elem())
	case reflect.Slice:
		same := a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = sameValue(a.Index(i), b.Index(i))
		}
		return same
	case reflect.Struct:
		if isNullInside(a) && isNullInside(b) {
			return true
		}
		for i := range a.NumField() {
			if a.Type().Field(i).IsExported() && !sameValue(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	}
	return a.Equal(b)
}

// isNullInside reports whether v is an optional that the interpreter shows as null: one that is absent, or holds one that is.
func isNullInside(v reflect.Value) bool {
	if !strings.HasPrefix(v.Type().Name(), "Optional[") {
		return false
	}
	held, present := v.Field(0), v.Field(1).Bool()
	return !present && sameValue(held, reflect.Zero(held.Type())) || isNullInside(held)
}
