// Package jsonform prepares the fast paths of JSON, which the codec's printer and parser run over a value's nodes.
//
// Most of a value's JSON is keys and short numbers. So each shape has a [Form] (form.go), which says how its usual
// values are written, and scan.go reads those back. Keys, names and fractions are kept as texts of a fixed size
// (text.go), which are copied and compared without a call.
package jsonform

import (
	"math"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// Kind says which fast path a form has.
type Kind uint8

// The kinds.
const (
	Other Kind = iota // there is no fast path
	Unsigned
	Signed
	Named    // a bool or an enum
	Stepped  // an f64 that is a multiple of a short fraction, such as 1/256 or 0.01
	Single   // an f32
	Float    // any other float
	Compound // a struct, a union or a list
	Hidden   // JSON leaves the field out
)

// Form is how the values of a shape are written and read.
type Form struct {
	Kind           Kind
	Opener, Closer byte
	Float          jsontext.FloatFormat
	Width          int        // of a float; otherwise 0
	PerUnit        float64    // of a Stepped form: the steps in 1
	Fractions      []Fraction // of a Stepped form: the text of each fraction, by its steps
	Names          []Block    // by value; empty where there is none that fits
	spellings      []Prefix   // Names again, for scanning
}

// Of returns the form of a shape.
func Of(t *types.Type) Form {
	switch t.Kind {
	case types.Bool:
		return namedFormOf([]string{"false", "true"})
	case types.Enum:
		return namedFormOf(memberNames(t))
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		if t.Min.Negative() {
			return Form{Kind: Signed}
		}
		return Form{Kind: Unsigned}
	case types.Float, types.Quantized, types.Scaled:
		return floatFormOf(t)
	case types.Struct, types.Union:
		return Form{Kind: Compound, Opener: '{', Closer: '}'}
	case types.List:
		return Form{Kind: Compound, Opener: '[', Closer: ']'}
	}
	return Form{}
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

func namedFormOf(names []string) Form {
	f := Form{Kind: Named}
	for _, name := range names {
		spelling := PrefixOf(name)
		if name == "" || len(name) > PrefixSize {
			spelling = Prefix{words: [3]uint64{1}} // matches nothing
		}
		f.Names = append(f.Names, BlockOf(name))
		f.spellings = append(f.spellings, spelling)
	}
	return f
}

func floatFormOf(t *types.Type) Form {
	f := Form{Kind: Float, Width: t.FloatWidth(), Float: jsontext.FormatOfWidth(t.FloatWidth())}
	if f.Width == 32 {
		f.Kind = Single
	}
	if t.Kind != types.Scaled {
		return f
	}
	for _, table := range fractionTables {
		isMultiple := func(v float64) bool { return math.Round(v*table.perUnit)/table.perUnit == v }
		if isMultiple(t.Step) && isMultiple(t.Offset) {
			f.Kind = Stepped
			f.PerUnit = table.perUnit
			f.Fractions = table.fractions()
			break
		}
	}
	return f
}
