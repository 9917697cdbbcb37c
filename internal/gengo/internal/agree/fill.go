package agree

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/replicate"
	"github.com/pktool/pktool/schema/types"
)

// filler copies the interpreter's values into generated types, by reflection and the fields' tags.
type filler struct {
	components map[string]reflect.Type
	spoiled    codec.Node // a number to replace
	with       string     // the JSON of its replacement
}

func (f filler) replaces() bool { return f.spoiled.Exists() }

// spoiling returns a filler that replaces a number which no expression reads by one that its Go type holds and its schema type may not.
func (f filler) spoiling(random *rand.Rand, value *codec.Value) filler {
	var candidates []codec.Node
	var gather func(n codec.Node)
	gather = func(n codec.Node) {
		switch t, field := n.Type(), n.Field(); {
		case field.Read || field.Value != nil || field.Type != nil && field.Type.Kind == types.Quat:
		case t.Kind == types.Integer || t.Kind == types.Enum || t.Kind == types.Quantized || t.Kind == types.Scaled || t.Kind == types.Float && t.Width == 16:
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
		} else if !item.Field().Let {
			parts = append(parts, strconv.Quote(item.Field().Name)+":"+f.json(item))
		}
	}
	if kind == types.List {
		return "[" + strings.Join(parts, ",") + "]"
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func (f filler) fill(t *types.Type, n codec.Node, v reflect.Value) {
	switch {
	case t.Kind == types.Sized || t.Kind == types.Call || t.Kind == types.Delta:
		f.fill(t.Elem, n, v)
	case t.Kind == types.Struct:
		f.fillStruct(t, n, v)
	case n.Null():
	case t.Kind == types.Optional:
		v.FieldByName("Present").SetBool(true)
		f.fill(t.Elem, n, v.FieldByName("Value"))
	case t.Kind == types.Union:
		setInt(v.FieldByName("Tag"), n.Int())
		if member := n.First().Field(); member.Type.Kind != types.Null {
			f.fill(member.Type, n.First(), tagged(v, member))
		}
	case t.Kind == types.List:
		v.Set(reflect.MakeSlice(v.Type(), n.Len(), n.Len()))
		for i, item := range slices.Collect(n.Items()) {
			f.fill(t.Fields[0].Type, item, v.Index(i))
		}
	case t.Kind == types.Quat:
		for i, part := range slices.Collect(n.Items()) {
			v.Field(i).SetFloat(part.Float())
		}
	case t.Kind == types.Entity:
		v.Set(reflect.ValueOf(f.entity(n)))
	default:
		f.fillLeaf(t, n, v)
	}
}

func (f filler) fillStruct(t *types.Type, n codec.Node, v reflect.Value) {
	set := func(field *types.Field, value codec.Node) {
		if target := tagged(v, field); target.CanSet() {
			f.fill(field.Type, value, target)
		}
		types.Walk(t.Body, func(tail *types.Stmt) {
			if tail.Kind == types.MoreStmt {
				types.Walk(tail.Arms[0].Body, func(s *types.Stmt) {
					if s.Field == field {
						v.FieldByName("More").SetBool(true)
					}
				})
			}
		})
	}
	for child := range n.Children() {
		if slices.Contains(t.Fields, child.Field()) {
			set(child.Field(), child)
		}
	}
	if t.Inline >= 0 && !n.Null() {
		set(t.Field(t.Slots[t.Inline]), n)
	}
}

// tagged returns the Go field of a schema's field. Of two with one name, it tells a float from the rest.
func tagged(v reflect.Value, field *types.Field) (found reflect.Value) {
	for i := range v.NumField() {
		if v.Type().Field(i).Tag.Get("pks") == field.Name && (!found.IsValid() || v.Field(i).CanFloat() == (field.Type.Class() == types.FloatClass)) {
			found = v.Field(i)
		}
	}
	return found
}

func setInt(v reflect.Value, n types.Int) {
	if v.CanInt() {
		v.SetInt(n.Int64())
	} else {
		v.SetUint(n.Uint64())
	}
}

func (f filler) fillLeaf(t *types.Type, n codec.Node, v reflect.Value) {
	switch {
	case n == f.spoiled:
		number, _ := strconv.ParseFloat(strings.Trim(f.with, `"`), 64)
		if v.CanFloat() {
			v.SetFloat(number)
		} else {
			setInt(v, types.Signed(int64(number)))
		}
	case t.Kind == types.Bool:
		v.SetBool(n.Bool())
	case t.Class() == types.IntClass:
		setInt(v, n.Int())
	case n.Type().Kind == types.Float && n.Type().Width == 16 && t.Width == 16:
		v.Set(reflect.ValueOf(bitio.HalfToFloat(uint16(n.FloatBits()))))
	case n.Type().Kind == types.Float && n.Type().Width == 32 && v.Kind() == reflect.Float32:
		v.Set(reflect.ValueOf(math.Float32frombits(uint32(n.FloatBits()))))
	case t.Class() == types.FloatClass:
		v.SetFloat(n.Float())
	case t.Kind == types.Bitstring:
		v.Set(reflect.ValueOf(replicate.Bitstring{Bits: n.Len(), Bytes: n.Bytes()}))
	case t.Kind == types.Variant:
		v.Set(reflect.ValueOf(string(n.Bytes())))
	case t.Kind == types.Variants:
		var texts []json.RawMessage
		_ = json.Unmarshal(n.Bytes(), &texts) // the interpreter wrote it
		run := []replicate.Variant{}
		for _, text := range texts {
			run = append(run, string(text))
		}
		v.Set(reflect.ValueOf(run))
	default:
		v.Set(reflect.ValueOf(text(t, n)).Convert(v.Type()))
	}
}

// text returns text as a []byte or a []uint16.
func text(t *types.Type, n codec.Node) any {
	raw, valid := slices.Clone(n.Bytes()), n.Type().Kind != types.Opaque
	switch {
	case t.Encoding == types.UTF16 && valid:
		return utf16.Encode([]rune(string(raw)))
	case t.Encoding == types.UTF16:
		units := make([]uint16, len(raw)/2)
		_, _ = binary.Decode(raw, map[bitio.Order]binary.ByteOrder{bitio.LSBFirst: binary.LittleEndian, bitio.MSBFirst: binary.BigEndian}[t.Order], units) // the sizes match
		return units
	case t.Encoding == types.Latin1 && valid:
		var latin1 []byte
		for _, r := range string(raw) {
			latin1 = append(latin1, byte(r))
		}
		return latin1
	}
	return raw
}

func (f filler) entity(n codec.Node) replicate.EntityPacket {
	p := replicate.EntityPacket{StaticID: n.Child("static").Int().Uint64(), ID: n.Child("id").Int().Uint64()}
	for component := range n.Child("components").Items() {
		value := reflect.New(f.components[component.Field().Name])
		f.fill(component.Field().Type, component, value.Elem())
		p.Components = append(p.Components, replicate.NamedComponent{Name: component.Field().Name, Value: value.Interface()})
	}
	for u := range n.Child("unknown").Items() {
		p.Unknown = append(p.Unknown, replicate.UnknownComponent{Name: string(u.Child("name").Bytes()), Number: u.Child("number").Int().Uint64(), Bytes: u.Child("hex").Bytes()})
	}
	return p
}

// sameValue is reflect.DeepEqual, except that floats are compared by their bits, an empty slice is a nil one, and unexported fields do not count.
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
		for i := range a.NumField() {
			if a.Type().Field(i).IsExported() && !sameValue(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	}
	return a.Equal(b)
}
