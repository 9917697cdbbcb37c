package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// These make every value end. Depths count from the deepest pin.
const (
	styleDepth, styleNodes   = 3, 2000 // past which a style adds nothing to a value
	randomDepth, randomNodes = 6, 150  // past which the randomness adds nothing
	runawayDepth             = 12      // past which plain answers are taken to be what keeps a recursion going
)

// chooser answers the choices of one value by a spec.
type chooser struct {
	schemaHints *hints
	spec        valueSpec
	pinIndex    map[uint64]int // the index of each place's pin, when there are more than fewPins
	ruleUses    []int          // how often each rule has answered
	pinDepth    int            // the depth of the deepest pin so far
	keysMade    uint64         // the keys of list items that were made so far
	lastRandom  types.Int      // the last random number

	recording bool
	choices   []choice // of this value, if recording
	current   choice
}

// fewPins is the most that are searched one by one.
const fewPins = 12

// hintOf returns the hint for the field of a choice.
func (ch *chooser) hintOf(c *choice) *hint { return &ch.schemaHints.fields[c.Field.ID] }

// begin prepares for a new value.
func (ch *chooser) begin(spec valueSpec) {
	ch.spec = spec
	ch.pinDepth = 2
	ch.keysMade = 0
	ch.lastRandom = types.Int{}
	ch.choices = ch.choices[:0]
	ch.ruleUses = append(ch.ruleUses[:0], make([]int, len(spec.rules))...)
	if len(spec.pins) > fewPins {
		ch.pinIndex = make(map[uint64]int, len(spec.pins))
		for i, p := range spec.pins {
			ch.pinIndex[p.place] = i
		}
	}
}

// chooseNumber answers the generator. A field that gives a length is chosen as a length.
func (ch *chooser) chooseNumber(c codec.Choice) types.Int {
	isLength := ch.schemaHints.fields[c.Field.ID].isLength
	switch {
	case isLength && c.Kind == codec.ChooseForm: // only a length that is chosen as one stays short
		return c.Zero
	case isLength && c.Kind == codec.ChooseNumber && c.Type.Class() == types.IntClass:
		c.Kind = codec.ChooseLength
	}
	return ch.decide(&c).number
}

// chooseText answers the generator with a pattern, and says whether that is the whole text.
func (ch *chooser) chooseText(c codec.Choice) ([]byte, bool) {
	a := ch.decide(&c)
	return a.text, a.whole
}

// decide answers a choice, and records it if asked to. The result is valid until the next call.
func (ch *chooser) decide(asked *codec.Choice) *answer {
	c := &ch.current
	c.Choice = *asked
	c.answer = answer{}
	c.source = ch.fillIn(c)
	if ch.recording {
		ch.choices = append(ch.choices, *c)
	}
	return &c.answer
}

// fillIn gives a choice its answer, and returns where that came from.
func (ch *chooser) fillIn(c *choice) source {
	if c.Model.Exists() {
		c.number = c.Zero
		c.text = slices.Clone(c.Model.Bytes())
		return byVariation
	}
	pinned := ch.pinAt(c.Place)
	if pinned != nil && !ch.spec.random.overridesPin(c, len(ch.spec.pins)) {
		c.answer = pinned.answer
		ch.pinDepth = max(ch.pinDepth, c.Depth)
		return byPin
	}
	if ch.answerRandomly(c, pinned != nil) {
		return byVariation
	}
	for i := len(ch.spec.rules) - 1; i >= 0; i-- {
		r := &ch.spec.rules[i]
		if r.site == c.Site && (r.times == 0 || ch.ruleUses[i] < r.times) {
			c.answer = r.answer
			if r.times > 0 {
				ch.ruleUses[i]++
				ch.pinDepth = max(ch.pinDepth, c.Depth)
			}
			return byRule
		}
	}
	ch.answerPlain(c)
	if ch.answerByStyle(c) {
		return byVariation
	}
	return byDefault
}

func (ch *chooser) pinAt(place uint64) *pin {
	pins := ch.spec.pins
	if len(pins) > fewPins {
		if i, ok := ch.pinIndex[place]; ok {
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

// answerPlain gives a choice its default answer.
func (ch *chooser) answerPlain(c *choice) {
	hint := ch.hintOf(c)
	switch {
	case c.Kind == codec.ChooseText:
		c.text = plainText
	case c.Kind == codec.ChooseForm:
		c.number = c.Zero
	case c.Depth > ch.pinDepth+runawayDepth && c.Kind != codec.ChooseLength && hint.inCondition:
		// Zero may be what keeps a recursion going.
		c.number = c.bounds().wrap(mix(c.Place, 0))
	case c.Kind == codec.ChooseMember:
		c.number = number(ch.schemaHints.smallestMember[c.Type.ID])
	case c.Kind == codec.ChooseNumber && hint.isKey:
		c.number = c.bounds().wrap(c.Zero.Uint64() - c.Min.Uint64() + ch.keysMade)
		ch.keysMade++
	default:
		c.number = c.Zero
	}
}

// grows reports whether the answer to a choice may make the value larger.
func (ch *chooser) grows(c *choice) bool {
	return c.Kind == codec.ChooseLength || c.Kind == codec.ChoosePresence ||
		c.Type.Kind == types.Union || ch.hintOf(c).inCondition
}

// answerByStyle gives a choice the answer of the spec's style, and reports whether there is one.
func (ch *chooser) answerByStyle(c *choice) bool {
	s := &ch.spec.style
	switch {
	case c.Kind == codec.ChooseText && s.text != nil:
		c.text = s.text
	case s.items == 0 || ch.hintOf(c).isKey:
		return false
	case c.Kind == codec.ChooseText || c.Kind == codec.ChooseMember || c.Kind == codec.ChooseForm:
		return false
	case ch.grows(c) && (c.Depth > ch.pinDepth+styleDepth || c.Node > styleNodes):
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
