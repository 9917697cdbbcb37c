package cases

import (
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// random makes a random value, sends it, and then sends it with a few changes to its bits.
type random struct {
	*builder
	dice    dice
	starts  []recipe
	parts   []atom
	honest  []byte // the value's message
	left    int    // changes to make before the next value
	current Case
	scratch []byte
}

func (s *Space) newRandom(seed uint64) *random {
	s = s.narrowed()
	r := &random{builder: s.newBuilder(), dice: dice(mix(seed, 0))}
	for _, b := range s.bases {
		if b.novel {
			r.starts = append(r.starts, b.recipe)
		}
	}
	return r
}

// randomCases yields random cases without end.
func (s *Space) randomCases(seed uint64) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		r := s.newRandom(seed)
		for {
			if !yield(r.next()) {
				return
			}
		}
	}
}

func (r *random) next() *Case {
	c := &r.current
	for failures := 0; ; failures++ {
		c.plan.tampers, c.plan.damaged = c.plan.tampers[:0], nil
		var built bool
		r.left--
		switch {
		case failures > 16:
			c.plan.recipe, r.left = r.bases[0].recipe, 0
			built = r.build(c.plan)
		case r.left < 0:
			built = r.newValue(&c.plan)
		case r.focus == nil && r.dice.oneIn(8):
			built = r.damage(&c.plan)
		default:
			built = r.tamper(&c.plan)
		}
		if built {
			c.Payload = r.payload
			c.Variants = r.encoder.Variants()
			return c
		}
	}
}

func (r *random) start(rough bool) recipe {
	d := &r.dice
	start := pick(d, r.starts)
	if len(r.models) > 0 && d.oneIn(3) {
		start = pick(d, r.models)
	} else if d.oneIn(8) {
		start = pick(d, r.bases).recipe
	}
	if d.oneIn(2) {
		start.style = fullStyle
	}
	start.chance = chance{seed: d.next(), odds: pick(d, []int{4, 10, 16, 16}), rough: rough}
	return r.confine(start)
}

func (r *random) newValue(p *plan) bool {
	p.recipe = r.start(r.dice.oneIn(2))
	r.parts = r.parts[:0]
	if !r.build(*p) || !r.focus.admits(&r.value) {
		return false
	}
	// A value that breaks a rule already tells little about another change.
	r.honest = append(r.honest[:0], r.payload...)
	r.left = 0
	if r.encoder.Breaches() == 0 {
		r.left = r.dice.below(4)
	}
	return true
}

func (r *random) tamper(p *plan) bool {
	d := &r.dice
	if len(r.parts) == 0 {
		r.parts = r.atoms(r.parts)
		if len(r.parts) == 0 {
			return false
		}
	}
	for more := true; more; more = d.oneIn(4) {
		a := &r.parts[d.below(len(r.parts))]
		other := &r.parts[d.below(len(r.parts))]
		if other.field.Role > types.Hidden || a.field.Value.Uses(types.Hash) {
			a = other // lengths and tags have most to break, and a checksum least
		}
		p.tampers = append(p.tampers, r.change(a))
	}
	return r.encode(p.tampers)
}

func (r *random) change(a *atom) codec.Tamper {
	d := &r.dice
	junk := randomNoise(d)
	roll := d.below(16)
	switch {
	case roll < 2:
		return a.cut(d.below(a.own + 1))
	case roll == 2:
		return codec.Tamper{Node: a.node, Skip: a.skip + d.below(a.own+1), Drop: 8 * d.below(3), Bits: junk, Width: d.below(65)}
	case roll < 5 && a.isVarint():
		return a.overlong(2+d.below(11), junk[0]>>d.below(9)&0x7f)
	case roll < 13 && a.field.Write != nil && a.shape.Kind == types.Bool:
		return a.flip()
	case roll < 13 && a.integer() != nil:
		s := a.scope()
		return a.lie(randomNumber(d, scope{s.min, s.top()}, r.hintFor(a.field), a.value, true))
	case roll%2 == 0:
		return a.set(d.below(a.own+1), junk[0]&1)
	}
	return a.replace(junk, min(a.own, 8*len(junk)))
}

// randomNoise returns at least half of noise, from a random offset.
func randomNoise(d *dice) []byte { return noise[d.below(len(noise)/2):] }

// damage changes the bytes of the value's message, or of a seed, as a blind fuzzer would.
func (r *random) damage(p *plan) bool {
	d, from := &r.dice, r.honest
	if len(r.Seeds) > 0 && d.oneIn(4) {
		from = pick(d, r.Seeds)
	}
	b := append(slices.Grow(r.scratch[:0], 1), from...)
	for more := true; more; more = d.oneIn(3) {
		at, roll := d.below(len(b)+1), d.below(5)
		switch {
		case roll == 0:
			b = b[:at]
		case roll == 1 || at == len(b):
			junk := randomNoise(d)
			b = slices.Insert(b, at, junk[:1+d.below(8)]...)
		case roll == 2:
			b = slices.Delete(b, at, at+1)
		case roll == 3:
			b[at] = pick(d, []byte{0, 1, 0x7f, 0x80, 0xff})
		default:
			b[at] ^= 1 << d.below(8)
		}
	}
	r.scratch, p.damaged = b, b
	return r.build(*p)
}

// Values yields values whose numbers are in range, with their messages as a lenient encoder writes them: the bases,
// and then random ones. They may break checks. It ends only if it goes long without one. Each pair is valid until the next.
func (s *Space) Values(seed uint64) iter.Seq2[*codec.Value, []byte] {
	const patience = 2000
	return func(yield func(*codec.Value, []byte) bool) {
		r := s.newRandom(seed)
		tries := 0 // since the last value
		for i := 0; tries < patience; i++ {
			start := r.start(false)
			if i < len(r.starts) {
				start = r.starts[i]
			}
			if !r.build(plan{recipe: start}) {
				tries++
				continue
			}
			tries = 1
			if !yield(&r.value, r.payload) {
				return
			}
		}
	}
}

// Shaper turns any bytes into a message that decodes. It is not safe for concurrent use.
type Shaper struct {
	builder *builder
	valid   []recipe
}

// NewShaper returns a shaper, or nil if no message of the schema was found to decode.
func (s *Space) NewShaper() *Shaper {
	shaper := &Shaper{builder: s.newBuilder()}
	for _, b := range s.bases {
		if b.valid {
			shaper.valid = append(shaper.valid, b.recipe)
		}
	}
	if shaper.valid == nil {
		return nil
	}
	return shaper
}

// Shape reads a base from the first byte of data, and the answers to its choices from the rest.
// Where those break a rule, it takes fewer of them.
func (s *Shaper) Shape(data []byte) []byte {
	r := s.valid[0]
	if len(data) > 0 {
		r = s.valid[int(data[0])%len(s.valid)]
		r.chance.tape = data[1:]
	}
	b := s.builder
	for len(r.chance.tape) > 0 {
		if b.build(plan{recipe: r}) && b.decode() == nil {
			return slices.Clone(b.payload)
		}
		r.chance.tape = r.chance.tape[:len(r.chance.tape)*3/4]
	}
	b.build(plan{recipe: r})
	return slices.Clone(b.payload)
}
