package cases

import (
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// mutator makes a random value, sends it, and then sends it with a few changes to its bits.
type mutator struct {
	*builder
	rng       prng
	starts    []valueSpec // the novel bases
	atomCache []atom      // of the present value, once they are needed
	original  []byte      // its message, with no change
	left      int         // changed messages to make before the next value
	current   Case
	scratch   []byte
}

func (s *Space) newMutator(seed uint64) *mutator {
	s = s.narrowed()
	m := &mutator{builder: s.newBuilder(), rng: prng(mix(seed, 0))}
	for _, b := range s.bases {
		if b.novel {
			m.starts = append(m.starts, b.spec)
		}
	}
	return m
}

// randomCases yields random cases without end.
func (s *Space) randomCases(seed uint64) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		m := s.newMutator(seed)
		for {
			if !yield(m.next()) {
				return
			}
		}
	}
}

// next returns a case, which is valid until the next call. After many failures in a row it is the first base.
func (m *mutator) next() *Case {
	c := &m.current
	for failures := 0; ; failures++ {
		c.plan.tampers = c.plan.tampers[:0]
		c.plan.raw = nil
		var built bool
		m.left--
		switch {
		case failures > 16:
			c.plan.spec = m.bases[0].spec
			m.left = 0
			built = m.build(c.plan)
		case m.left < 0:
			built = m.newValue(&c.plan)
		case m.focus == nil && m.rng.oneIn(8):
			built = m.mutateBytes(&c.plan)
		default:
			built = m.tamper(&c.plan)
		}
		if built {
			c.Payload = m.payload
			c.Variants = m.encoder.Variants()
			return c
		}
	}
}

// randomSpec returns the spec of a new random value.
func (m *mutator) randomSpec(allowInvalid bool) valueSpec {
	rng := &m.rng
	start := pick(rng, m.starts)
	if len(m.models) > 0 && rng.oneIn(3) {
		start = pick(rng, m.models)
	} else if rng.oneIn(8) {
		start = pick(rng, m.bases).spec
	}
	if rng.oneIn(2) {
		start.style = fullStyle
	}
	start.random = randomness{seed: rng.next(), odds: pick(rng, []int{4, 10, 16, 16}), allowInvalid: allowInvalid}
	return m.confine(start)
}

// newValue gives a plan a new value, and reports whether that builds.
func (m *mutator) newValue(p *plan) bool {
	p.spec = m.randomSpec(m.rng.oneIn(2))
	m.atomCache = m.atomCache[:0]
	if !m.build(*p) || !m.focus.matches(&m.value) {
		return false
	}
	m.original = append(m.original[:0], m.payload...)
	// A value that breaks a rule already tells little about another change.
	m.left = 0
	if m.encoder.Breaches() == 0 {
		m.left = m.rng.intn(4)
	}
	return true
}

// tamper gives a plan one or more tampers, and reports whether its message still builds.
func (m *mutator) tamper(p *plan) bool {
	rng := &m.rng
	if len(m.atomCache) == 0 {
		m.atomCache = m.atoms(m.atomCache)
		if len(m.atomCache) == 0 {
			return false
		}
	}
	for more := true; more; more = rng.oneIn(4) {
		a := &m.atomCache[rng.intn(len(m.atomCache))]
		other := &m.atomCache[rng.intn(len(m.atomCache))]
		if other.field.Role > types.Hidden || a.field.Value.Uses(types.Hash) {
			a = other // lengths and tags have most to break, and a checksum least
		}
		p.tampers = append(p.tampers, m.randomTamper(a))
	}
	return m.encode(p.tampers)
}

// randomTamper returns a random change to an atom.
func (m *mutator) randomTamper(a *atom) codec.Tamper {
	rng := &m.rng
	junk := randomNoise(rng)
	roll := rng.intn(16)
	switch {
	case roll < 2:
		return a.cut(rng.intn(a.own + 1))
	case roll == 2:
		at := a.skip + rng.intn(a.own+1)
		return codec.Tamper{Node: a.node, Skip: at, Drop: 8 * rng.intn(3), Bits: junk, Width: rng.intn(65)}
	case roll < 5 && a.isVarint():
		return a.overlong(2+rng.intn(11), junk[0]>>rng.intn(9)&0x7f)
	case roll < 13 && a.field.Write != nil && a.shape.Kind == types.Bool:
		return a.flip()
	case roll < 13 && a.integer() != nil:
		r := a.bounds()
		return a.lie(randomNumber(rng, intRange{r.min, r.maxEncodable()}, m.hintFor(a.field), a.value, true))
	case roll%2 == 0:
		return a.set(rng.intn(a.own+1), junk[0]&1)
	}
	return a.replace(junk, min(a.own, 8*len(junk)))
}

// mutateBytes changes the bytes of the value's message, or of a seed, as a blind fuzzer would.
func (m *mutator) mutateBytes(p *plan) bool {
	rng, from := &m.rng, m.original
	if len(m.Seeds) > 0 && rng.oneIn(4) {
		from = pick(rng, m.Seeds)
	}
	b := append(slices.Grow(m.scratch[:0], 1), from...)
	for more := true; more; more = rng.oneIn(3) {
		at, roll := rng.intn(len(b)+1), rng.intn(5)
		switch {
		case roll == 0:
			b = b[:at]
		case roll == 1 || at == len(b):
			junk := randomNoise(rng)
			b = slices.Insert(b, at, junk[:1+rng.intn(8)]...)
		case roll == 2:
			b = slices.Delete(b, at, at+1)
		case roll == 3:
			b[at] = pick(rng, []byte{0, 1, 0x7f, 0x80, 0xff})
		default:
			b[at] ^= 1 << rng.intn(8)
		}
	}
	m.scratch = b
	p.raw = b
	return m.build(*p)
}

// Values yields values whose numbers are in range, with their messages as a lenient encoder writes them: the bases,
// and then random ones. They may break checks. It ends only if it goes long without one. Each pair is valid until the next.
func (s *Space) Values(seed uint64) iter.Seq2[*codec.Value, []byte] {
	const patience = 2000
	return func(yield func(*codec.Value, []byte) bool) {
		m := s.newMutator(seed)
		tries := 0 // since the last value
		for i := 0; tries < patience; i++ {
			start := m.randomSpec(false)
			if i < len(m.starts) {
				start = m.starts[i]
			}
			if !m.build(plan{spec: start}) {
				tries++
				continue
			}
			tries = 1
			if !yield(&m.value, m.payload) {
				return
			}
		}
	}
}
