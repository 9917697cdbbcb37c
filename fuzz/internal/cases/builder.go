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
	generator                   *codec.Generator
	shallow                     *codec.Generator // for recipes that do not ask for nesting
	shallowEncoder, deepEncoder *codec.Encoder   // encoder is the one that suits the last recipe
	modest                      *codec.Generator // for searches, which give up on a value that grows large
	encoder                     *codec.Encoder
	decoder                     *codec.Decoder
	integers                    *integerWriter
	choose                      func(codec.Choice) types.Int

	value, decoded codec.Value
	payload        []byte
	err            error // why the last build failed
	work           int   // nodes generated, and a few for each value
	searching      bool
}

// shallowDepth bounds a value whose recipe does not ask for nesting, so that a huge count which drives a recursion fails quickly.
const shallowDepth = 1024

// compressedRoom is how far data may expand in a schema that compresses or codes it.
const compressedRoom = 1 << 20

func (s *Space) newBuilder() *builder {
	limits, c := codec.Limits{Depth: codec.MostDepth, Size: s.MaxSize}, s.Schema.Codec
	expands := func(t *types.Type) bool { return t.Kind == types.Compressed || t.Kind == types.Via }
	if slices.ContainsFunc(s.Schema.Types, expands) {
		limits.Size = max(limits.Size, compressedRoom)
	}
	b := &builder{Space: s, cook: cook{advice: s.hints}, generator: c.NewGenerator(limits), encoder: c.NewEncoder(limits), decoder: c.NewDecoder(s.Limits)}
	b.modest, b.choose = c.NewGenerator(codec.Limits{Size: limits.Size, Values: max(mostPins, s.plainSize*4)}), b.number
	limits.Depth = max(shallowDepth, s.Limits.Depth)
	b.shallow, b.shallowEncoder, b.deepEncoder = c.NewGenerator(limits), c.NewEncoder(limits), b.encoder
	b.integers = newIntegerWriter(c)
	for _, g := range [...]*codec.Generator{b.generator, b.shallow, b.modest} {
		g.Lenient, g.Text = true, b.text
	}
	return b
}

func (b *builder) generate(r recipe) bool {
	b.begin(r)
	generator := b.shallow
	b.encoder = b.shallowEncoder
	if b.generator.Model.Exists() || len(r.pins) > shallowDepth/4 || slices.ContainsFunc(r.rules, func(r rule) bool { return r.times > 0 }) {
		generator, b.encoder = b.generator, b.deepEncoder
	}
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
func (b *builder) explicit() recipe {
	r := recipe{rules: b.recipe.rules}
	for i := range b.choices {
		c := &b.choices[i]
		if c.source >= byPin {
			r.pins = append(r.pins, pin{c.Place, c.Site, c.answer})
		}
	}
	return r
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
	flaws, given, d := b.flaws(r), len(r.rules), dice(len(r.pins))
	if flaws == 0 {
		return r, 0
	}
	steering, others := b.movable()
	size, budget := b.value.Len(), b.work+256*tries
	for ; flaws > 0 && tries > 0 && b.work < budget && len(steering)+len(others) > 0; tries-- {
		from := steering
		if len(from) == 0 || len(others) > 0 && d.oneIn(8) {
			from = others
		}
		c, next := pick(&d, from), r
		next.rules = slices.DeleteFunc(slices.Clone(r.rules[given:]), func(old rule) bool { return old.site == c.Site })
		next.rules = slices.Concat(r.rules[:given], next.rules, []rule{{site: c.Site, answer: b.remedy(&d, &c, pick(&d, from).number)}})
		now := b.flaws(next)
		if now < flaws || now == flaws && now < unbuilt && b.value.Len() <= size+16 {
			if now < flaws {
				size = b.value.Len()
			}
			r, flaws = next, now
			steering, others = b.movable()
		}
	}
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
