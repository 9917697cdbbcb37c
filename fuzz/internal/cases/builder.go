package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// builder turns plans into messages. What it holds is valid until its next build.
type builder struct {
	*Space
	cook

	generator *codec.Generator // for specs that ask for nesting, and for imitating a message
	shallow   *codec.Generator // for other specs
	modest    *codec.Generator // gives up on a value that grows large
	searching bool             // use that one

	deepEncoder, shallowEncoder *codec.Encoder
	encoder                     *codec.Encoder // the one of those that suits the last spec
	decoder                     *codec.Decoder
	integers                    *integerWriter
	choose                      func(codec.Choice) types.Int // answers the generators; a Search puts its own function here

	value   codec.Value // as it was generated
	payload []byte
	decoded codec.Value // the payload, after a call of decode
	err     error       // why the last build failed
	work    int         // nodes generated so far, and a few for each value: a measure of time that needs no clock
}

// shallowDepth bounds a value whose recipe does not ask for nesting, so that a huge count which drives a recursion fails quickly.
const shallowDepth = 1024

// compressedRoom is how far data may expand in a schema that compresses or codes it.
const compressedRoom = 1 << 20

func (s *Space) newBuilder() *builder {
	size := s.MaxSize
	expands := func(t *types.Type) bool { return t.Kind == types.Compressed || t.Kind == types.Via }
	if slices.ContainsFunc(s.Schema.Types, expands) {
		size = max(size, compressedRoom)
	}
	deep := codec.Limits{Size: size, Depth: codec.MostDepth}
	shallow := codec.Limits{Size: size, Depth: max(shallowDepth, s.Limits.Depth)}
	small := codec.Limits{Size: size, Values: max(mostPins, s.plainSize*4)}
	c := s.Schema.Codec
	b := &builder{
		Space:          s,
		cook:           cook{advice: s.hints},
		generator:      c.NewGenerator(deep),
		shallow:        c.NewGenerator(shallow),
		modest:         c.NewGenerator(small),
		deepEncoder:    c.NewEncoder(deep),
		shallowEncoder: c.NewEncoder(shallow),
		decoder:        c.NewDecoder(s.Limits),
		integers:       newIntegerWriter(c),
	}
	b.encoder = b.deepEncoder
	b.choose = b.number
	for _, g := range [...]*codec.Generator{b.generator, b.shallow, b.modest} {
		g.Lenient = true
		g.Text = b.text
	}
	return b
}

// asksForNesting reports whether a spec may be meant to go deeper than shallowDepth.
func (r recipe) asksForNesting() bool {
	isCounted := func(each rule) bool { return each.times > 0 }
	return len(r.pins) > shallowDepth/4 || slices.ContainsFunc(r.rules, isCounted)
}

func (b *builder) generate(r recipe) bool {
	b.begin(r)
	generator, encoder := b.shallow, b.shallowEncoder
	if b.generator.Model.Exists() || r.asksForNesting() {
		generator, encoder = b.generator, b.deepEncoder
	}
	b.encoder = encoder
	if b.searching {
		generator = b.modest
	}
	err := generator.Generate(&b.value, b.Root, b.choose, &b.assumed)
	b.work += 16 + b.value.Len()
	if err != nil {
		b.err = err
	}
	return err == nil
}

// encode writes the last value that was generated.
func (b *builder) encode(tampers []codec.Tamper) bool {
	b.encoder.Tamper(codec.Tampering{Lenient: true, Tampers: tampers})
	payload, err := b.encoder.Encode(b.Root, b.value.Root(), &b.assumed)
	b.payload = payload
	switch {
	case err != nil:
		b.err = err
	case len(payload) > b.MaxSize:
		b.err = errTooLarge
	default:
		return true
	}
	return false
}

func (b *builder) build(p plan) bool {
	if p.damaged != nil {
		b.payload = p.damaged
		return len(p.damaged) <= b.MaxSize
	}
	return b.generate(p.recipe) && b.encode(p.tampers)
}

// record builds a recipe, and keeps its choices.
func (b *builder) record(r recipe) bool {
	b.recording = true
	built := b.build(plan{recipe: r})
	b.recording = false
	return built
}

// mostPins bounds the choices of a value that are worked on one by one.
const mostPins = 4096

// explicit returns the recipe that was last recorded, with pins in the place of its style and its chance.
func (b *builder) explicit() recipe { return recipe{pins: b.pinsFrom(byPin), rules: b.recipe.rules} }

// pinsFrom returns a pin for each recorded choice whose source is least or a later one.
func (b *builder) pinsFrom(least source) (pins []pin) {
	for i := range b.choices {
		c := &b.choices[i]
		if c.source >= least {
			pins = append(pins, c.asPin())
		}
	}
	return pins
}

// decode reads the last message as a reader with the assumed context would.
func (b *builder) decode() *bitio.Error {
	ctx := b.assumed
	ctx.Variants = b.encoder.Variants()
	return b.decoder.Decode(&b.decoded, b.Root, b.payload, &ctx)
}

// unbuilt is the flaws of a recipe that gives no message.
const unbuilt = 1 << 20

// flaws records a recipe, and measures how far its message is from one that decodes.
func (b *builder) flaws(r recipe) int {
	b.searching = true
	built := b.record(r)
	b.searching = false
	if !built {
		return unbuilt
	}
	flaws := 2 * b.encoder.Breaches()
	if b.decode() != nil {
		flaws++
	}
	return flaws
}

// repair adds rules to a recipe until its message decodes, for at most some tries, and returns its flaws then.
// It climbs downhill, changing first the fields that expressions read. The result is the last that was recorded.
func (b *builder) repair(r recipe, tries int) (recipe, int) {
	flaws := b.flaws(r)
	if flaws == 0 {
		return r, 0
	}
	given := len(r.rules) // these rules stay as they are
	d := dice(len(r.pins))
	steering, others := b.movable()
	size := b.value.Len()
	budget := b.work + 256*tries
	for ; flaws > 0 && tries > 0 && b.work < budget && len(steering)+len(others) > 0; tries-- {
		from := steering
		if len(from) == 0 || len(others) > 0 && d.oneIn(8) {
			from = others
		}
		c := pick(&d, from)
		other := pick(&d, from).number
		attempt := rule{site: c.Site, answer: b.remedy(&d, &c, other)}
		added := slices.DeleteFunc(slices.Clone(r.rules[given:]), func(old rule) bool { return old.site == c.Site })
		next := r
		next.rules = slices.Concat(r.rules[:given], added, []rule{attempt})
		now := b.flaws(next)
		if now < flaws || now == flaws && now < unbuilt && b.value.Len() <= size+16 {
			if now < flaws {
				size = b.value.Len()
			}
			r, flaws = next, now
			steering, others = b.movable()
		}
	}
	// Drop the added rules that turned out not to help.
	for i := len(r.rules) - 1; i >= given; i-- {
		fewer := r
		fewer.rules = slices.Delete(slices.Clone(r.rules), i, i+1)
		if b.flaws(fewer) <= flaws {
			r = fewer
		}
	}
	return r, b.flaws(r)
}

// movable returns the last recorded choices that no pin holds.
func (b *builder) movable() (steering, others []choice) {
	for _, c := range b.choices[:min(len(b.choices), mostPins)] {
		switch {
		case c.source == byPin:
		case b.hintFor(c.Field).steers:
			steering = append(steering, c)
		case c.Kind != codec.ChooseText:
			others = append(others, c)
		}
	}
	return steering, others
}

// remedy returns another answer that might satisfy a check, which may compare the field with another or with a pinned one.
func (b *builder) remedy(d *dice, c *choice, other types.Int) answer {
	hint := b.hintFor(c.Field)
	pins := b.recipe.pins
	if len(pins) > 0 && d.oneIn(2) {
		other = pins[len(pins)-1].number
	}
	switch c.Kind {
	case codec.ChooseText:
		return randomText(d, c, hint, false)
	case codec.ChooseFloat:
		return answer{number: randomFloat(d, c.Type.Width, hint, false)}
	case codec.ChooseLength:
		most := pick(d, []int{2, 4, 16, 1024})
		return answer{number: randomNumber(d, scope{c.Min, number(most).Clamp(c.Min, c.Max)}, hint, other, false)}
	}
	return answer{number: randomNumber(d, c.scope(), hint, other, false)}
}

// walk visits the nodes of a trace, each with its parent. A site names a node's place in the schema, and a setting that with the two around it.
func walk(n, parent codec.Node, outer [2]uint64, visit func(n, parent codec.Node, site, setting uint64)) {
	f := n.Field()
	site := mix(0, uint64(f.ID))
	if f.Name == "" || f.Role > types.Hidden {
		site = mix(outer[0], site)
	}
	typed := mix(site, uint64(n.Type().ID))
	visit(n, parent, typed, mix(mix(typed, outer[0]), outer[1]))
	for child := range n.Children() {
		walk(child, n, [2]uint64{site, outer[0]}, visit)
	}
}

func (s *Space) hintFor(f *types.Field) *hint { return &s.hints.fields[f.ID] }
