package cases

import "slices"

// Shaper turns any bytes into a message that decodes. It is not safe for concurrent use.
type Shaper struct {
	builder *builder
	valid   []valueSpec
}

// NewShaper returns a shaper, or nil if no message of the schema was found to decode.
func (s *Space) NewShaper() *Shaper {
	shaper := &Shaper{builder: s.newBuilder()}
	for _, b := range s.bases {
		if b.valid {
			shaper.valid = append(shaper.valid, b.spec)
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
	spec := s.valid[0]
	if len(data) > 0 {
		spec = s.valid[int(data[0])%len(s.valid)]
		spec.random.input = data[1:]
	}
	b := s.builder
	for len(spec.random.input) > 0 {
		if b.build(plan{spec: spec}) && b.decode() == nil {
			return slices.Clone(b.payload)
		}
		spec.random.input = spec.random.input[:len(spec.random.input)*3/4]
	}
	b.build(plan{spec: spec})
	return slices.Clone(b.payload)
}
