package cases

import (
	"errors"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// builder turns plans into messages. What it holds is valid until its next build.
type builder struct {
	*Space
	chooser

	deepGenerator    *codec.Generator // for specs that ask for nesting, and for imitating a message
	shallowGenerator *codec.Generator // for other specs
	smallGenerator   *codec.Generator // gives up on a value that grows large
	keepSmall        bool             // use that one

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

// shallowDepth bounds a value whose spec does not ask for nesting, so that a huge count which drives a recursion fails quickly.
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
		Space:            s,
		chooser:          chooser{schemaHints: s.hints},
		deepGenerator:    c.NewGenerator(deep),
		shallowGenerator: c.NewGenerator(shallow),
		smallGenerator:   c.NewGenerator(small),
		deepEncoder:      c.NewEncoder(deep),
		shallowEncoder:   c.NewEncoder(shallow),
		decoder:          c.NewDecoder(s.Limits),
		integers:         newIntegerWriter(c),
	}
	b.encoder = b.deepEncoder
	b.choose = b.chooseNumber
	for _, g := range [...]*codec.Generator{b.deepGenerator, b.shallowGenerator, b.smallGenerator} {
		g.Lenient = true
		g.Text = b.chooseText
	}
	return b
}

// asksForNesting reports whether a spec may be meant to go deeper than shallowDepth.
func (spec valueSpec) asksForNesting() bool {
	isCounted := func(each rule) bool { return each.times > 0 }
	return len(spec.pins) > shallowDepth/4 || slices.ContainsFunc(spec.rules, isCounted)
}

// generate makes the value of a spec, and reports whether it could. If not, b.err says why.
func (b *builder) generate(spec valueSpec) bool {
	b.begin(spec)
	generator, encoder := b.shallowGenerator, b.shallowEncoder
	if b.deepGenerator.Model.Exists() || spec.asksForNesting() {
		generator, encoder = b.deepGenerator, b.deepEncoder
	}
	b.encoder = encoder
	if b.keepSmall {
		generator = b.smallGenerator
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

// build makes the message of a plan in b.payload, and reports whether it could.
func (b *builder) build(p plan) bool {
	if p.raw != nil {
		b.payload = p.raw
		return len(p.raw) <= b.MaxSize
	}
	return b.generate(p.spec) && b.encode(p.tampers)
}

// buildRecorded builds a spec, and keeps its choices in b.choices. "The last recorded" spec or message means this one.
func (b *builder) buildRecorded(spec valueSpec) bool {
	b.recording = true
	built := b.build(plan{spec: spec})
	b.recording = false
	return built
}

// mostPins bounds the choices of a value that are worked on one by one.
const mostPins = 4096

// pinnedSpec returns the last recorded spec with pins in place of its style and its randomness, so that it has the same value.
func (b *builder) pinnedSpec() valueSpec {
	return valueSpec{pins: b.pinsFrom(byPin), rules: b.spec.rules}
}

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

var errTooLarge = errors.New("the message is larger than the most that a case may be")

// choiceAt returns the last recorded choice at a place, or nil.
func (b *builder) choiceAt(place uint64) *choice {
	i := slices.IndexFunc(b.choices, func(c choice) bool { return c.Place == place })
	if i >= 0 {
		return &b.choices[i]
	}
	return nil
}
