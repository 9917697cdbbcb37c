package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// answer is the reply to a choice: a number, which may be a length, a member's index or a float's bits, or else a text.
type answer struct {
	number types.Int
	text   []byte
	whole  bool // text is all of the field, rather than a pattern that fills it
}

func (a *answer) equals(other *answer) bool {
	return a.number == other.number && bytes.Equal(a.text, other.text)
}

// pin answers the choice at one place.
type pin struct {
	place, site uint64
	answer
}

// rule answers the choices of one site wherever they are: as many as times, or all if that is 0.
type rule struct {
	site  uint64
	times int
	answer
}

// style answers the choices that nothing else does. The zero style gives plain values.
type style struct {
	level types.Int // each number is as near to this as it may be
	items int       // in each list and text, with every optional present unless it is 0
	text  []byte    // the pattern of every text, if it is not nil
}

var (
	fullStyle = style{level: number(1), items: 2} // no zero and no empty list hides a field
	highStyle = style{level: types.MaxInt, items: 3}
	lowStyle  = style{level: types.MinInt, items: 1}
)

// valueSpec decides a value, by answering the generator's choices.
// The last pin for a place wins, then the randomness, then the last rule for a site, and then the style.
type valueSpec struct {
	pins   []pin
	rules  []rule
	style  style
	random randomness
}

// withPin returns a copy in which a choice has an answer.
func (spec valueSpec) withPin(c *choice, a answer) valueSpec {
	spec.pins = append(slices.Clip(spec.pins), pin{c.Place, c.Site, a})
	return spec
}

func (spec valueSpec) withStyle(s style) valueSpec {
	spec.style = s
	return spec
}

// plan is how a case is made.
type plan struct {
	spec    valueSpec
	tampers []codec.Tamper
	raw     []byte // if it is not nil, the message itself, in which no length or checksum is repaired
	label   string // for a deep recursion: the path to report. Such a plan is not shrunk
}

// choice is a question of the generator, with the answer that it got.
type choice struct {
	codec.Choice
	answer
	source source
}

func (c *choice) bounds() intRange { return intRange{c.Min, c.Max} }

// isEmptyText reports whether a choice is of a text whose length is 0, so that no answer shows.
func (c *choice) isEmptyText() bool { return c.Kind == codec.ChooseText && c.Max == types.Int{} }

// asPin returns the pin that gives the same answer again.
func (c *choice) asPin() pin { return pin{c.Place, c.Site, c.answer} }

// source says what answered a choice. The order matters to [builder.pinsFrom].
type source uint8

const (
	byDefault source = iota // it has the plain answer
	byRule
	byPin
	byVariation // a style, the randomness or a model
)
