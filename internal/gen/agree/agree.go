// Package agree tests generated code, in any language, against the interpreter: the two must write the same bits,
// read the same values, and fail in the same way.
package agree

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Pair is a type of a schema in both its forms, each with its own tables for writing and for reading.
type Pair struct {
	schema          *schema.Schema
	t               *types.Type
	form            *code.Form
	recovers        bool // the interpreter goes on after some errors, at which generated code stops
	measuresOffsets bool
	filler          filler
	driver          Driver
	encoder         *codec.Encoder
	decoder         *codec.Decoder
	sent, received  codec.Tables

	// Written, Refused, Read and Rejected count the messages on which the two agreed.
	Written, Refused, Read, Rejected int
}

// Context is what the interpreter is told of each message. Generated code needs the same in its envelope.
var Context = codec.Context{From: types.Client, Channel: 1}

// New returns the pair for one of the types that a program was asked for.
func New(s *schema.Schema, program *code.Program, wanted code.Declaration, driver Driver) *Pair {
	p := &Pair{schema: s, t: wanted.Codec().Type, form: wanted.Codec().Form, driver: driver}
	p.encoder, p.decoder = s.Codec.NewEncoder(codec.Limits{}), s.Codec.NewDecoder(codec.Limits{})
	p.filler = filler{layout: layout{program.Components}, misfit: new(bool), variants: map[string]uint64{}}
	for _, t := range wire.Reach(p.t) {
		p.recovers = p.recovers || slices.ContainsFunc(t.Fields, func(f *types.Field) bool { return f.Recover })
		isOffset := func(f *types.Field) bool { return f.Value.Uses(types.Offset) }
		p.measuresOffsets = p.measuresOffsets || slices.ContainsFunc(t.Fields, isOffset)
	}
	return p
}

// UseUTF16 is for a driver whose strings are UTF-16, in which a byte that is not UTF-8 is U+DC00 plus that byte.
func (p *Pair) UseUTF16() { p.filler.utf16 = true }

func contextWith(tables *codec.Tables, variants [][]byte) *codec.Context {
	ctx := Context
	ctx.Tables, ctx.Variants = tables, variants
	return &ctx
}

// Decode gives a message to both, and returns how they differ.
func (p *Pair) Decode(payload []byte, variants [][]byte) error {
	request := append(appendBytes([]uint64{decodeOrder}, payload), uint64(len(variants)))
	for _, text := range variants {
		request = append(request, p.filler.variant(text))
	}
	var value codec.Value
	want := p.decoder.Decode(&value, p.t, payload, contextWith(&p.received, variants))
	answer := words(p.driver(request))
	got := answer.failure()
	switch {
	case want != nil && want.Kind == bitio.Limit || got != nil && got.Kind == bitio.Limit && (want != nil || isTooWide(got)):
		p.forgetReceived()
		return nil // each has its own budgets
	case p.recovers && want != nil && got != nil && (p.t.Has(types.UsesTables) || want.Bit > got.Bit || want.Path != got.Path):
		p.forgetReceived()
		p.Rejected++
		return nil
	case want == nil != (got == nil) || want != nil && (want.Kind != got.Kind || want.Path != got.Path || want.Bit != got.Bit):
		return fmt.Errorf("%s: decoding %x: the interpreter gives %s, and generated code %s",
			p.t.Name, payload, describe(want), describe(got))
	case want != nil:
		p.Rejected++
		return nil
	}
	expected := p.filler.flatten(nil, p.form, p.filler.fill(p.t, p.form, value.Root()))
	if !p.filler.same(p.form, expected, answer) {
		return fmt.Errorf("%s: decoding %x: the interpreter gives %s, or %x, and generated code %x",
			p.t.Name, payload, value.Root(), expected, answer)
	}
	p.Read++
	return nil
}

// isTooWide reports whether a number does not fit in its type in memory, though the language has room for it.
func isTooWide(err *bitio.Error) bool { return strings.HasSuffix(err.Message, "has no room for") }

// isAboutPresence reports whether JSON has a field that it should not, or lacks one. A struct may have no way to do that.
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
func (p *Pair) encode(value codec.Node, f filler) (payload []byte, ok bool, err error) {
	*f.misfit = false
	given := f.flatten(nil, p.form, f.fill(p.t, p.form, value))
	if *f.misfit {
		return nil, false, nil
	}
	text := f.json(value)
	var parsed codec.Value
	want := p.schema.Codec.NewParser(codec.Limits{}).Parse(&parsed, p.t, []byte(text))
	if want == nil {
		payload, want = p.encoder.Encode(p.t, parsed.Root(), contextWith(&p.sent, nil))
	} else {
		defer p.forgetSent() // generated code fails further on, when it may have stored something
	}
	if want != nil && want.Kind == bitio.Check && p.t.Has(types.HasDelta) {
		p.forgetSent()
		return nil, false, nil // generated code checks only what changed, and a zero baseline may itself fail a check
	}
	answer := words(p.driver(append([]uint64{encodeOrder}, given...)))
	got := answer.failure()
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
	}
	written, variants := answer.bytes(), int(answer.next())
	switch {
	case p.t.Has(types.HasDelta) && p.measuresOffsets: // the interpreter may send an offset that has moved
		payload = written
	case !bytes.Equal(payload, written) || variants != len(p.encoder.Variants()):
		return nil, false, fmt.Errorf("%s: the interpreter gives %x, and generated code %x, in encoding %s",
			p.t.Name, payload, written, text)
	case !f.same(p.form, given, answer):
		return nil, false, fmt.Errorf("%s: copying and encoding %x gave %x", p.t.Name, given, answer)
	}
	p.Written++
	return slices.Clone(payload), true, nil
}

func (p *Pair) forgetSent() {
	p.sent = codec.Tables{}
	p.driver([]uint64{forgetSentOrder})
}

func (p *Pair) forgetReceived() {
	p.received = codec.Tables{}
	p.driver([]uint64{forgetReceivedOrder})
}

// Run makes random values, each a little different from the last. It encodes them as they are and with a number
// spoiled, and decodes the messages as they are and damaged.
func (p *Pair) Run(seed uint64, rounds int) error {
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
		variants := slices.Clone(p.encoder.Variants())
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
		spoiler := p.filler.spoiling(random, &value)
		if spoiler.replaces() && random.IntN(2) == 0 {
			payload, ok, err = p.encode(value.Root(), spoiler)
			if ok {
				err = p.Decode(payload, variants)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
