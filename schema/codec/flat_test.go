package codec_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// schemaMaker writes random schemas, most of whose types are flat.
type schemaMaker struct {
	*rand.Rand
	declared []string
	text     strings.Builder
	fields   int
	fixed    bool // mostly fixed-width types, so that items are records
}

func (m *schemaMaker) pick(choices ...string) string { return choices[m.IntN(len(choices))] }

func (m *schemaMaker) integer() string {
	low := m.IntN(600) - 300
	return m.pick(fmt.Sprint("u", 1+m.IntN(64)), fmt.Sprint("i", 2+m.IntN(63)), "u3", "u8", "i5", "u16be", "i24le", "varint", "svarint",
		fmt.Sprintf("int(%d, %d)", low, low+m.IntN(40)), "Dense", "Sparse", "Open")
}

func (m *schemaMaker) typ(depth int) string {
	switch n := m.IntN(12); {
	case n < 3 || depth > 2 || m.fixed && n > 7:
		return m.integer()
	case n < 5:
		return m.pick("bool", "f16", "f32", "f64", "f32be", "float(-3, 5, 0.01)", "scaled<u18>(1.0 / 256, -512)", "scaled<i12>(0.01)", "scaled<svarint>(0.5, 3)", "scaled<u7>(-0.1, 2)")
	case n < 6:
		return m.pick("string(u2)", "bytes(int(1, 3))", "string(2)", "string(varint)", "cstring", "quat(5)")
	case n < 7:
		return "optional<" + m.typ(depth+1) + ">"
	case n < 8:
		return m.pick("[u2]", "[2]", "[varint]", "[int(1, 3)]") + m.typ(depth+1)
	case len(m.declared) > 0:
		return m.pick(m.declared...)
	}
	return "sized<" + m.typ(depth+1) + ">(varint)"
}

func (m *schemaMaker) body(depth int) string {
	var lines []string
	for range 1 + m.IntN(4) {
		m.fields++
		name := fmt.Sprint("f", m.fields)
		switch n := m.IntN(16); {
		case n > 6 || depth > 1:
			lines = append(lines, name+" "+m.typ(0))
		case n == 0:
			lines = append(lines, m.pick("align", "_ u3", name+" u4 = 9", "_"+name+" i4 = -2", name+" u3; check "+name+" != 5", name+" u3 @clamp"))
		case n < 3:
			lines = append(lines, name+" bool", fmt.Sprintf("if %s%s { %s }", m.pick("", "!"), name, m.body(depth+1)))
		case n < 6:
			test := m.pick("X == 1", "X != 0", "X < 2", "X >= 3", "X & 2 != 0", "X > 0 && X <= 2", "X == 0 || !(X < 3)", "X + 1 == 2")
			lines = append(lines, name+" "+m.pick("u2", "i3", "varint", "int(-2, 4)"),
				fmt.Sprintf("if %s { %s } else { %s }", strings.ReplaceAll(test, "X", name), m.body(depth+1), m.body(depth+1)))
		default:
			lines = append(lines, name+" "+m.pick("i3", "Sparse"), fmt.Sprintf("switch %s { case -1, 2: %s\n case 0:\n default: %s }", name, m.body(depth+1), m.body(depth+1)))
		}
	}
	return strings.Join(lines, "\n")
}

func randomSchema(random *rand.Rand) string {
	m := &schemaMaker{Rand: random, fixed: random.IntN(2) == 0}
	m.text.WriteString(m.pick("", "", "bits msb\n") + "enum Dense u3 { a = 1, b, c }\nenum Sparse i4 { a = -1, b = 2, c = 7 }\nenum Open u2 @open { a }\n")
	for n := range m.IntN(4) {
		name := fmt.Sprint("T", n)
		if m.IntN(3) == 0 {
			fmt.Fprintf(&m.text, "union %s %s { a %s; b; c %s = %s }\n", name, m.pick("u9", "varint"), m.typ(0), m.typ(0), m.pick("2", "300"))
		} else {
			fmt.Fprintf(&m.text, "struct %s {\n%s\n}\n", name, m.body(0))
		}
		m.declared = append(m.declared, name)
	}
	return m.text.String() + "struct Item {\n" + m.body(0) + "\n}\nstruct M { " + m.pick("item Item", "items [u3]Item") + " }\n"
}

func chooseWith(random *rand.Rand) func(codec.Choice) types.Int {
	return func(c codec.Choice) types.Int {
		span := c.Max.Uint64() - c.Min.Uint64()
		switch {
		case c.Kind == codec.ChooseLength:
			return types.Signed(c.Min.Int64() + random.Int64N(4))
		case c.Kind != codec.ChooseFloat && random.IntN(3) == 0:
			return types.Signed(random.Int64N(6) - 2)
		case c.Type.Kind == types.Scaled:
			span = min(span, 1<<30)
			c.Min = c.Min.Clamp(types.Signed(-1<<29), c.Max)
		}
		n := random.Uint64()
		if span+1 != 0 {
			n %= span + 1
		}
		sum, _ := types.Add.OnInts(c.Min, types.Unsigned(n))
		return sum
	}
}

// dump lists everything that a value's nodes say.
func dump(v *codec.Value) string {
	var text strings.Builder
	for i := range v.Len() {
		n := v.At(i)
		fmt.Fprintln(&text, n.Field().ID, n.Type().ID, n.Offset(), n.Width(), n.Descendants(), n)
	}
	return text.String()
}

func TestFlatProgramsAgreeWithThePlainPath(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 1000 {
		source := randomSchema(random)
		fast := newRig(t, source)
		c, root := fast.schema.Codec, fast.root
		decoder, encoder, generator := c.NewDecoder(codec.Limits{}), c.NewEncoder(codec.Limits{}), c.NewGenerator(codec.Limits{})
		decoder.UsePlainPath()
		encoder.UsePlainPath()
		query, err := fast.schema.Check(schema.Query{Where: "$size > 0"})
		require.NoError(t, err)
		pruned := c.NewDecoder(codec.Limits{})
		pruned.Only(query)
		encodeBoth := func(value codec.Node) []byte {
			want, wantErr := encoder.Encode(root, value, nil)
			got, gotErr := fast.encoder.Encode(root, value, nil)
			require.Equal(t, failure(wantErr), failure(gotErr), source)
			require.Equal(t, want, got, "%s%s", source, value)
			require.Equal(t, encoder.Trace().Len(), fast.encoder.Trace().Len(), source)
			return append([]byte{}, want...)
		}
		for range 12 {
			var made, want, got codec.Value
			require.Nil(t, generator.Generate(&made, root, chooseWith(random), nil))
			payload := encodeBoth(made.Root())
			if len(payload) > 0 && random.IntN(2) == 0 {
				payload[random.IntN(len(payload))] ^= 1 << random.IntN(8)
				payload = payload[:len(payload)-random.IntN(2)]
			}
			wantErr := decoder.Decode(&want, root, payload, nil)
			require.Equal(t, failure(wantErr), failure(pruned.Decode(&got, root, payload, nil)), "%s%x", source, payload)
			require.Equal(t, failure(wantErr), failure(fast.decoder.Decode(&got, root, payload, nil)), "%s%x", source, payload)
			require.Equal(t, dump(&want), dump(&got), "%s%x", source, payload)
			if wantErr == nil {
				accepted++
				require.Equal(t, encodeBoth(got.Root()), encodeBoth(fast.parse(got.Root().String())), "%s%x", source, payload)
			}
		}
	}
	require.Greater(t, accepted, 2000)
}

// The printer's and the parser's prepared leaves are compared with their general ways: a Replace
// function turns off the first, and white space the second.
func TestPreparedJSONAgreesWithTheGeneralWay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	general := codec.Printer{Replace: func(codec.Node) []byte { return nil }}
	compare := func(r *rig, value codec.Node) {
		text := value.String()
		require.Equal(t, string(general.Append(nil, value)), text)
		spaced := strings.ReplaceAll(text, `":`, `" :`)
		require.True(t, r.parse(text+strings.Repeat(" ", 80)).Equal(r.parse(spaced)), text)
		require.Equal(t, text, r.parse(text+strings.Repeat(" ", 80)).String())
	}
	for range 200 {
		r := newRig(t, randomSchema(random))
		for range 5 {
			var made codec.Value
			require.Nil(t, r.schema.Codec.NewGenerator(codec.Limits{}).Generate(&made, r.root, chooseWith(random), nil))
			if payload, err := r.encoder.Encode(r.root, made.Root(), nil); err == nil && r.decoder.Decode(&r.value, r.root, payload, nil) == nil {
				compare(r, r.value.Root())
			}
		}
	}
	r := newRig(t, "a f32; b f64; c scaled<i32>(0.01); d scaled<i32>(1.0 / 1024); e i32")
	for range 5000 {
		n := random.Int32() >> random.IntN(31) * int32(1-2*random.IntN(2))
		v := float64(n) / math.Pow10(random.IntN(7))
		payload := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v))), math.Float64bits(v))
		payload = append(payload, bytes.Repeat(binary.LittleEndian.AppendUint32(nil, uint32(n)), 3)...)
		require.Nil(t, r.decoder.Decode(&r.value, r.root, payload, nil))
		compare(r, r.value.Root())
	}
}
