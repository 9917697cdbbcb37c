package cases

import (
	"bytes"

	"github.com/pktool/pktool/schema/codec"
)

// CaseOf returns a case for a message that came from elsewhere, so that it can be shrunk: by its value if that gives
// the same bytes again, and else by its bytes.
func (s *Space) CaseOf(payload []byte) *Case {
	b := s.newBuilder()
	var v codec.Value
	if b.decoder.Decode(&v, s.Root, payload, &s.assumed) == nil && v.Len() <= mostPins {
		b.generator.Model = v.Root()
		recorded := b.record(recipe{})
		b.generator.Model = codec.Node{}
		p := (plan{recipe: b.explicit()})
		if recorded && b.build(p) && bytes.Equal(b.payload, payload) {
			return &Case{Payload: payload, plan: p}
		}
	}
	return &Case{Payload: payload, plan: plan{damaged: append([]byte{}, payload...)}}
}
