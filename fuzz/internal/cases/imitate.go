package cases

import (
	"bytes"

	"github.com/pktool/pktool/schema/codec"
)

// CaseOf returns a case for a message that came from elsewhere, so that it can be shrunk: by its value if that gives
// the same bytes again, and else by its bytes.
func (s *Space) CaseOf(payload []byte) *Case {
	b := s.newBuilder()
	if r, ok := b.imitate(payload); ok {
		p := plan{recipe: r}
		if b.build(p) && bytes.Equal(b.payload, payload) {
			return &Case{Payload: payload, plan: p}
		}
	}
	return &Case{Payload: payload, plan: plan{damaged: append([]byte{}, payload...)}}
}

// imitate returns a spec that pins the values of a message. It fails if the message does not decode, or is too large.
func (b *builder) imitate(payload []byte) (recipe, bool) {
	var model codec.Value
	err := b.decoder.Decode(&model, b.Root, payload, &b.assumed)
	if err != nil || model.Len() > mostPins {
		return recipe{}, false
	}
	b.generator.Model = model.Root()
	recorded := b.record(recipe{})
	b.generator.Model = codec.Node{}
	return b.explicit(), recorded
}
