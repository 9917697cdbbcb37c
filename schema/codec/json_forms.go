package codec

import (
	"math"
	"strconv"
	"sync"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// Most of a value's JSON is keys and short numbers. So each field has its key prepared as a block
// of fixed size, which copies without a call, and each shape has a form: a quick way with its usual values.

// block is a short text whose last byte is its size.
type block [32]byte

// blockOf returns an empty block for a text that does not fit.
func blockOf(text string) (b block) {
	if len(text) < len(b) {
		b[len(b)-1] = byte(copy(b[:], text))
	}
	return b
}

func (b *block) size() int { return int(b[len(b)-1]) }

type jsonFormKind uint8

const (
	plainForm jsonFormKind = iota // there is no quick way
	unsignedForm
	signedForm
	namedForm    // a bool or an enum
	steppedForm  // an f64 that is a multiple of a short fraction, such as 1/256 or 0.01
	singleForm   // an f32
	floatForm    // any other float
	compoundForm // a struct, a union or a list
	hiddenForm   // JSON leaves the field out
)

// jsonForm is how the values of a shape are written and read.
type jsonForm struct {
	kind           jsonFormKind
	opener, closer byte
	float          jsontext.FloatFormat
	width          int          // of a float; otherwise 0
	perUnit        float64      // the steps in 1
	fractions      []fraction   // by steps
	names          []block      // by value; empty where there is none that fits
	spellings      []textPrefix // the same
}

// leaf is how a field is written when its node has the field's own shape.
type leaf struct {
	key  block  // as [jsonKey] gives it
	meta uint64 // of such a node, without descendants
	jsonForm
}

// These match no node.
var (
	plainLeaf  = &leaf{meta: math.MaxUint64}
	hiddenLeaf = &leaf{meta: math.MaxUint64, jsonForm: jsonForm{kind: hiddenForm}}
)

// mostPrepared bounds the fields of a huge schema that JSON is prepared for.
const mostPrepared = 1 << 14

// prepareLeaves returns the leaves by field ID.
func (c *Codec) prepareLeaves() []*leaf {
	leaves, forms := make([]*leaf, len(c.fields)), map[*types.Type]jsonForm{}
	for id, f := range c.fields {
		switch {
		case c.keys[id] == "":
			leaves[id] = hiddenLeaf
		case id >= mostPrepared || f.Type == nil || f.Type.Shape == nil || len(c.keys[id]) >= len(block{}):
			leaves[id] = plainLeaf
		default:
			shape := f.Type.Shape
			if _, ok := forms[shape]; !ok {
				forms[shape] = jsonFormOf(shape)
			}
			leaves[id] = &leaf{blockOf(c.keys[id]), usualMeta(f, shape), forms[shape]}
		}
	}
	return leaves
}

func usualMeta(f *types.Field, shape *types.Type) uint64 {
	return uint64(f.ID)<<fieldShift | uint64(shape.ID)<<typeShift
}

func jsonFormOf(t *types.Type) jsonForm {
	switch t.Kind {
	case types.Bool:
		return namedFormOf([]string{"false", "true"})
	case types.Enum:
		return namedFormOf(memberNames(t))
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		if t.Min.Negative() {
			return jsonForm{kind: signedForm}
		}
		return jsonForm{kind: unsignedForm}
	case types.Float, types.Quantized, types.Scaled:
		return floatFormOf(t)
	case types.Struct, types.Union:
		return jsonForm{kind: compoundForm, opener: '{', closer: '}'}
	case types.List:
		return jsonForm{kind: compoundForm, opener: '[', closer: ']'}
	}
	return jsonForm{}
}

// memberNames returns the quoted names of an enum's first values, with "" for a value that has none.
func memberNames(t *types.Type) (names []string) {
	const most = 64
	for _, m := range t.Members {
		if m.Value.Within(types.Int{}, types.Signed(most-1)) {
			names = append(names, make([]string, int(m.Value.Int64())-len(names))...)
			names = append(names, `"`+m.Name+`"`)
		}
	}
	return names
}

func namedFormOf(names []string) jsonForm {
	f := jsonForm{kind: namedForm}
	for _, name := range names {
		spelling := prefixOf(name)
		if name == "" || len(name) > prefixSize {
			spelling = textPrefix{words: [3]uint64{1}} // matches nothing
		}
		f.names, f.spellings = append(f.names, blockOf(name)), append(f.spellings, spelling)
	}
	return f
}

func floatFormOf(t *types.Type) jsonForm {
	f := jsonForm{kind: floatForm, width: t.FloatWidth(), float: jsontext.FormatOfWidth(t.FloatWidth())}
	if f.width == 32 {
		f.kind = singleForm
	}
	if t.Kind != types.Scaled {
		return f
	}
	for _, table := range fractionTables {
		isMultiple := func(v float64) bool { return math.Round(v*table.perUnit)/table.perUnit == v }
		if isMultiple(t.Step) && isMultiple(t.Offset) {
			f.kind, f.perUnit, f.fractions = steppedForm, table.perUnit, table.fractions()
			break
		}
	}
	return f
}

// fraction is a point and some digits, with their size in the last byte.
type fraction [16]byte

func (f *fraction) size() int { return int(f[len(f)-1]) }

// fractionTable holds the text of every fraction with one denominator. It is made when a schema first needs it.
type fractionTable struct {
	perUnit   float64
	fractions func() []fraction
}

var fractionTables = func() (tables []fractionTable) {
	for _, perUnit := range []float64{1, 2, 4, 8, 10, 16, 32, 64, 100, 128, 256, 512, 1000, 1024} {
		tables = append(tables, fractionTable{perUnit, sync.OnceValue(func() []fraction { return fractionsOf(perUnit) })})
	}
	return tables
}()

func fractionsOf(perUnit float64) []fraction {
	table := make([]fraction, int(perUnit))
	var text []byte
	for steps := range table {
		text = strconv.AppendFloat(text[:0], float64(steps)/perUnit, 'f', -1, 64)
		table[steps][len(fraction{})-1] = byte(copy(table[steps][:], text[len("0"):]))
	}
	return table
}
