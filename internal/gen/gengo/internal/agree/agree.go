// Package agree tests generated code against the interpreter: the two must write the same bits,
// read the same values, and fail in the same way.
package agree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/plan/code"
	"github.com/pktool/pktool/internal/randomvalue"
	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/replicate"
	"github.com/pktool/pktool/schema/types"
)

// Pair is a type of a schema in both its forms, each with its own tables for writing and for reading.
type Pair[T any] struct {
	schema          *schema.Schema
	t               *types.Type
	form            *code.Form
	recovers        bool // the interpreter goes on after some errors, at which generated code stops
	measuresOffsets bool
	filler          filler
	newCodec        func() replicate.Codec[T]
	writer, reader  replicate.Codec[T]
	Encoder         *codec.Encoder
	Decoder         *codec.Decoder
	sent, received  codec.Tables
	reused          T // what the generated code reads into, so that stale fields would show

	// Written, Refused, Read and Rejected count the messages on which the two agreed.
	Written, Refused, Read, Rejected int
}

// Context is what the interpreter is told of each message. Generated code needs the same in its envelope.
var Context = codec.Context{From: types.Client, Channel: 1}

// New returns the pair for a type. It calls newCodec for each direction, and again when it wants empty tables.
// Components holds each component's Go type.
func New[T any](s *schema.Schema, name string, newCodec func() replicate.Codec[T], components map[string]reflect.Type) *Pair[T] {
	program, err := code.Build(s, []string{name})
	if err != nil {
		panic(err) // its code has been generated
	}
	p := &Pair[T]{schema: s, t: s.Named[name], newCodec: newCodec, writer: newCodec(), reader: newCodec()}
	p.Encoder, p.Decoder = s.Codec.NewEncoder(codec.Limits{}), s.Codec.NewDecoder(codec.Limits{})
	if wanted := program.Wanted[0]; wanted.Alias != nil {
		p.form = wanted.Alias.Codec.Form
	} else {
		p.form = wanted.Record.Form
	}
	p.filler = filler{components: components, misfit: new(bool), forms: map[string]*code.Form{}}
	for _, c := range program.Components {
		p.filler.forms[c.Name] = &code.Form{Kind: code.Variant}
		if c.Codec != nil {
			p.filler.forms[c.Name] = c.Codec.Form
		}
	}
	for _, t := range wire.Reach(p.t) {
		p.recovers = p.recovers || slices.ContainsFunc(t.Fields, func(f *types.Field) bool { return f.Recover })
		isOffset := func(f *types.Field) bool { return f.Value.Uses(types.Offset) }
		p.measuresOffsets = p.measuresOffsets || slices.ContainsFunc(t.Fields, isOffset)
	}
	return p
}

func contextWith(tables *codec.Tables, variants [][]byte) *codec.Context {
	ctx := Context
	ctx.Tables, ctx.Variants = tables, variants
	return &ctx
}

// Decode gives a message to both, and returns how they differ.
func (p *Pair[T]) Decode(payload []byte, variants [][]byte) error {
	packet := replicate.Packet{Bytes: payload}
	for _, text := range variants {
		packet.Variants = append(packet.Variants, string(text))
	}
	var value codec.Value
	want := p.Decoder.Decode(&value, p.t, payload, contextWith(&p.received, variants))
	got, _ := p.reader.Unmarshal(packet, &p.reused).(*bitio.Error) //nolint:errorlint // it is never wrapped
	switch {
	case want != nil && want.Kind == bitio.Limit || got != nil && got.Kind == bitio.Limit && (want != nil || isTooWide(got)):
		p.received, p.reader = codec.Tables{}, p.newCodec()
		return nil // each has its own budgets
	case p.recovers && want != nil && got != nil && (p.t.Has(types.UsesTables) || want.Bit > got.Bit || want.Path != got.Path):
		p.received, p.reader = codec.Tables{}, p.newCodec()
		p.Rejected++
		return nil
	case want == nil != (got == nil) || want != nil && (want.Kind != got.Kind || want.Path != got.Path || want.Bit != got.Bit):
		return fmt.Errorf("%s: decoding %x: the interpreter gives %s, and generated code %s",
			p.t.Name, payload, describe(want), describe(got))
	case want != nil:
		p.Rejected++
		return nil
	}
	var expected T
	p.filler.fill(p.t, p.form, value.Root(), reflect.ValueOf(&expected).Elem())
	if !sameValue(reflect.ValueOf(expected), reflect.ValueOf(p.reused)) {
		return fmt.Errorf("%s: decoding %x: the interpreter gives %s, or %+v, and generated code %+v",
			p.t.Name, payload, value.Root(), expected, p.reused)
	}
	p.Read++
	return nil
}

// isTooWide reports whether a number does not fit in its Go type, though the language has room for it.
func isTooWide(err *bitio.Error) bool { return strings.HasSuffix(err.Message, "has no room for") }

// isAboutPresence reports whether JSON has a field that it should not, or lacks one. A Go struct may have no way to do that.
func isAboutPresence(err *bitio.Error) bool {
	return strings.HasPrefix(err.Message, "is given, but") || err.Message == "is missing"
}

func describe(err *bitio.Error) string {
	if err == nil {
		return "no error"
	}
	return fmt.Sprintf("%s (%v)", err.Kind, err)
}

// encode gives a value to both, with one number in it replaced if f says so, and returns the message if there is one.
func (p *Pair[T]) encode(value codec.Node, f filler) (payload []byte, ok bool, err error) {
	var v, duplicate T
	*f.misfit = false
	f.fill(p.t, p.form, value, reflect.ValueOf(&v).Elem())
	if *f.misfit {
		return nil, false, nil
	}
	text := f.json(value)
	var parsed codec.Value
	want := p.schema.Codec.NewParser(codec.Limits{}).Parse(&parsed, p.t, []byte(text))
	if want == nil {
		payload, want = p.Encoder.Encode(p.t, parsed.Root(), contextWith(&p.sent, nil))
	} else {
		defer p.forgetSent() // generated code fails further on, when it may have stored something
	}
	if want != nil && want.Kind == bitio.Check && p.t.Has(types.HasDelta) {
		p.forgetSent()
		return nil, false, nil // generated code checks only what changed, and a zero baseline may itself fail a check
	}
	p.writer.Duplicate(&duplicate, &v)
	packet, failure := p.writer.Marshal(replicate.Packet{}, &duplicate)
	got, _ := failure.(*bitio.Error) //nolint:errorlint // it is never wrapped
	switch {
	case want != nil && got == nil && isAboutPresence(want), got != nil && got.Kind == bitio.Limit:
		p.forgetSent()
		return nil, false, nil
	case want == nil != (got == nil) ||
		want != nil && f.replaces() && !p.t.Has(types.HasDelta) && (want.Kind != got.Kind || want.Path != got.Path):
		return nil, false, fmt.Errorf("%s: the interpreter gives %s, and generated code %s, in encoding %s",
			p.t.Name, describe(want), describe(got), text)
	case want != nil:
		p.Refused++
		return nil, false, nil
	case p.t.Has(types.HasDelta) && p.measuresOffsets: // the interpreter may send an offset that has moved
		payload = packet.Bytes
	case !bytes.Equal(payload, packet.Bytes) || len(packet.Variants) != len(p.Encoder.Variants()):
		return nil, false, fmt.Errorf("%s: the interpreter gives %x, and generated code %x, in encoding %s",
			p.t.Name, payload, packet.Bytes, text)
	case !sameValue(reflect.ValueOf(v), reflect.ValueOf(duplicate)):
		return nil, false, fmt.Errorf("%s: copying and encoding %+v gave %+v", p.t.Name, v, duplicate)
	}
	p.Written++
	return slices.Clone(payload), true, nil
}

func (p *Pair[T]) forgetSent() { p.sent, p.writer = codec.Tables{}, p.newCodec() }

// Run makes random values, each a little different from the last. It encodes them as they are and with a number
// spoiled, and decodes the messages as they are and damaged.
func (p *Pair[T]) Run(seed uint64, rounds int) error {
	random, generator := rand.New(rand.NewPCG(seed, 0)), p.schema.Codec.NewGenerator(codec.Limits{})
	c := chooser{random: random, earlier: map[choiceKey]types.Int{}}
	for range rounds {
		var value codec.Value
		c.counts, c.churn = map[*types.Field]int{}, []int{3, 10, 100}[random.IntN(3)]
		if generator.Generate(&value, p.t, c.choose, contextWith(nil, nil)) != nil {
			continue
		}
		payload, ok, err := p.encode(value.Root(), p.filler)
		if err != nil {
			return err
		} else if !ok {
			continue
		}
		variants := slices.Clone(p.Encoder.Variants())
		for i := range variants {
			variants[i] = slices.Clone(variants[i])
		}
		for range 3 {
			if err := p.Decode(randomvalue.Damage(random, payload), variants); err != nil {
				return err
			}
		}
		if err := p.Decode(payload, variants); err != nil {
			return err
		}
		if spoiler := p.filler.spoiling(random, &value); spoiler.replaces() && random.IntN(2) == 0 {
			if payload, ok, err = p.encode(value.Root(), spoiler); ok {
				err = p.Decode(payload, variants)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

type choiceKey struct {
	field *types.Field
	nth   int
}

// chooser mostly repeats its earlier answers, so that one value is a small change of the last.
type chooser struct {
	random  *rand.Rand
	earlier map[choiceKey]types.Int
	counts  map[*types.Field]int
	churn   int // percent
}

func (c *chooser) choose(choice codec.Choice) types.Int {
	key := choiceKey{choice.Field, c.counts[choice.Field]}
	c.counts[choice.Field]++
	if choice.Depth > 6 || key.nth > 40 {
		return choice.Zero
	}
	if answer, ok := c.earlier[key]; ok && c.random.IntN(100) >= c.churn && (choice.Field.Name != "base" || c.random.IntN(2) == 0) {
		return answer
	}
	offset, span := c.random.Uint64(), choice.Max.Uint64()-choice.Min.Uint64()
	switch edge := c.random.IntN(8); {
	case choice.Kind == codec.ChooseLength:
		offset = choice.Zero.Uint64() - choice.Min.Uint64() + offset%6
	case choice.Kind == codec.ChooseUnit && edge > 1:
		offset %= 128
	case edge == 0:
		offset = 0
	case edge == 1:
		offset = span
	case span+1 != 0:
		offset %= span + 1
	}
	answer, _ := types.Add.OnInts(choice.Min, types.Unsigned(min(offset, span)))
	c.earlier[key] = answer
	return answer
}
