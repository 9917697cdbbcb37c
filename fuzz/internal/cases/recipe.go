package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// answer settles a choice.
type answer struct {
	number types.Int
	text   []byte
	whole  bool // text is all of the field, rather than a pattern that fills it
}

// pin answers the choice at one place.
type pin struct {
	place, site uint64
	answer
}

// rule answers the choices of a site wherever they are: the first few of them, or all if times is 0.
type rule struct {
	site  uint64
	times int
	answer
}

// style answers the choices that nothing else does. The zero style is plain: zeros, and as little as may be.
type style struct {
	level types.Int // each number is as near to this as it may be
	items int       // in each list and text, with every optional present unless it is 0
	text  []byte
}

var (
	fullStyle = style{level: number(1), items: 2}
	highStyle = style{level: types.MaxInt, items: 3}
	lowStyle  = style{level: types.MinInt, items: 1}
)

// recipe decides a value. The last pin for a place wins, then chance, then the last rule, and then the style.
type recipe struct {
	pins   []pin
	rules  []rule
	style  style
	chance chance
}

func (r recipe) with(c *choice, a answer) recipe {
	r.pins = append(slices.Clip(r.pins), pin{c.Place, c.Site, a})
	return r
}

func (r recipe) in(s style) recipe {
	r.style = s
	return r
}

// plan is how a case is made.
type plan struct {
	recipe  recipe
	tampers []codec.Tamper
	damaged []byte // if it is not nil, the message after a change to its bytes that nothing repairs
	label   string // the path to report, where the plan's own would be endless
}

// choice is a choice with the answer that it got.
type choice struct {
	codec.Choice
	answer
	source source
}

func (c *choice) scope() scope { return scope{c.Min, c.Max} }

// isEmptyText reports whether a choice is of a text whose length is 0, so that no answer shows.
func (c *choice) isEmptyText() bool { return c.Kind == codec.ChooseText && c.Max == types.Int{} }

// asPin returns the pin that gives the same answer again.
func (c *choice) asPin() pin { return pin{c.Place, c.Site, c.answer} }

// source says what answered a choice.
type source uint8

const (
	byDefault source = iota
	byRule
	byPin
	byWhim // a style, chance or a model
)

// Past some depth below the last pin, and past some nodes, styles and chance stop adding to a value, so that it ends.
const (
	styleDepth, styleNodes   = 3, 2000
	chanceDepth, chanceNodes = 6, 150
	runawayDepth             = 12
)

// cook answers the choices of one value by a recipe.
type cook struct {
	advice *hints
	recipe recipe
	places map[uint64]int // the pins, when there are many
	uses   []int          // of each rule
	anchor int            // the depth of the last pin
	keys   uint64         // made so far
	last   types.Int      // the last number that chance gave

	recording bool
	choices   []choice
	current   choice
}

const fewPins = 12

// hintOf returns the hint for the field of a choice.
func (k *cook) hintOf(c *choice) *hint { return &k.advice.fields[c.Field.ID] }

// begin prepares for a new value.
func (k *cook) begin(r recipe) {
	k.recipe = r
	k.anchor = 2
	k.keys = 0
	k.last = types.Int{}
	k.choices = k.choices[:0]
	k.uses = append(k.uses[:0], make([]int, len(r.rules))...)
	if len(r.pins) > fewPins {
		k.places = make(map[uint64]int, len(r.pins))
		for i, p := range r.pins {
			k.places[p.place] = i
		}
	}
}

func (k *cook) number(c codec.Choice) types.Int {
	sizes := k.advice.fields[c.Field.ID].sizes
	switch {
	case sizes && c.Kind == codec.ChooseForm: // only a length that is chosen as one stays short
		return c.Zero
	case sizes && c.Kind == codec.ChooseNumber && c.Type.Class() == types.IntClass:
		c.Kind = codec.ChooseLength
	}
	return k.decide(&c).number
}

func (k *cook) text(c codec.Choice) ([]byte, bool) {
	a := k.decide(&c)
	return a.text, a.whole
}

func (k *cook) decide(asked *codec.Choice) *answer {
	c := &k.current
	c.Choice = *asked
	c.answer = answer{}
	c.source = k.answer(c)
	if k.recording {
		k.choices = append(k.choices, *c)
	}
	return &c.answer
}

func (k *cook) answer(c *choice) source {
	if c.Model.Exists() {
		c.number = c.Zero
		c.text = slices.Clone(c.Model.Bytes())
		return byWhim
	}
	pinned := k.pinned(c.Place)
	if pinned != nil && !k.recipe.chance.overrules(c, len(k.recipe.pins)) {
		c.answer = pinned.answer
		k.anchor = max(k.anchor, c.Depth)
		return byPin
	}
	if k.gamble(c, pinned != nil) {
		return byWhim
	}
	for i := len(k.recipe.rules) - 1; i >= 0; i-- {
		r := &k.recipe.rules[i]
		if r.site == c.Site && (r.times == 0 || k.uses[i] < r.times) {
			c.answer = r.answer
			if r.times > 0 {
				k.uses[i]++
				k.anchor = max(k.anchor, c.Depth)
			}
			return byRule
		}
	}
	k.plain(c)
	if k.styled(c) {
		return byWhim
	}
	return byDefault
}

func (k *cook) pinned(place uint64) *pin {
	pins := k.recipe.pins
	if len(pins) > fewPins {
		if i, ok := k.places[place]; ok {
			return &pins[i]
		}
		return nil
	}
	for i := len(pins) - 1; i >= 0; i-- {
		if pins[i].place == place {
			return &pins[i]
		}
	}
	return nil
}

func (k *cook) plain(c *choice) {
	hint := k.hintOf(c)
	switch {
	case c.Kind == codec.ChooseText:
		c.text = plainText
	case c.Kind == codec.ChooseForm:
		c.number = c.Zero
	case c.Depth > k.anchor+runawayDepth && c.Kind != codec.ChooseLength && hint.steers:
		// Zero may be what keeps a recursion going.
		c.number = c.scope().wrap(mix(c.Place, 0))
	case c.Kind == codec.ChooseMember:
		c.number = number(k.advice.lightest[c.Type.ID])
	case c.Kind == codec.ChooseNumber && hint.key:
		c.number = c.scope().wrap(c.Zero.Uint64() - c.Min.Uint64() + k.keys)
		k.keys++
	default:
		c.number = c.Zero
	}
}

// grows reports whether the answer to a choice may make the value larger.
func (k *cook) grows(c *choice) bool {
	return c.Kind == codec.ChooseLength || c.Kind == codec.ChoosePresence || c.Type.Kind == types.Union || k.hintOf(c).steers
}

func (k *cook) styled(c *choice) bool {
	s := &k.recipe.style
	switch {
	case c.Kind == codec.ChooseText && s.text != nil:
		c.text = s.text
	case s.items == 0 || k.hintOf(c).key:
		return false
	case c.Kind == codec.ChooseText || c.Kind == codec.ChooseMember || c.Kind == codec.ChooseForm:
		return false
	case k.grows(c) && (c.Depth > k.anchor+styleDepth || c.Node > styleNodes):
		return false
	case c.Kind == codec.ChooseLength:
		c.number = number(s.items).Clamp(c.Min, c.Max)
	case c.Kind == codec.ChoosePresence:
		c.number = c.Max
	case c.Kind == codec.ChooseFloat:
		c.number = floatBits(max(min(s.level.Float64(), 60000), -60000), c.Type.Width)
	default:
		c.number = s.level.Clamp(c.Min, c.Max)
	}
	return true
}
