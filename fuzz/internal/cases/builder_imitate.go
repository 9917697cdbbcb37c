package cases

import (
	"bytes"

	"github.com/pktool/pktool/schema/codec"
)

// imitateSeeds turns each seed that decodes into a spec.
func (s *Space) imitateSeeds() {
	b := s.newBuilder()
	for _, seed := range s.Seeds {
		if spec, ok := b.imitate(seed); ok {
			s.models = append(s.models, spec)
		}
	}
}

// CaseOf returns a case for a message that came from elsewhere, so that it can be shrunk: by its value if that gives
// the same bytes again, and else by its bytes.
func (s *Space) CaseOf(payload []byte) *Case {
	b := s.newBuilder()
	if spec, ok := b.imitate(payload); ok {
		p := plan{spec: spec}
		if b.build(p) && bytes.Equal(b.payload, payload) {
			return &Case{Payload: payload, plan: p}
		}
	}
	return &Case{Payload: payload, plan: plan{raw: append([]byte{}, payload...)}}
}

// imitate returns a spec that pins the values of a message. It fails if the message does not decode, or is too large.
func (b *builder) imitate(payload []byte) (valueSpec, bool) {
	var model codec.Value
	err := b.decoder.Decode(&model, b.Root, payload, &b.assumed)
	if err != nil || model.Len() > mostPins {
		return valueSpec{}, false
	}
	b.deepGenerator.Model = model.Root()
	recorded := b.buildRecorded(valueSpec{})
	b.deepGenerator.Model = codec.Node{}
	return b.pinnedSpec(), recorded
}
