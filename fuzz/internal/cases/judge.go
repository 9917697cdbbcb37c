package cases

import (
	"bytes"
	"math"

	"github.com/pktool/pktool/fuzz/internal/reencode"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Verdict is what the schema says of a message.
type Verdict uint8

// The verdicts.
const (
	Unsettled Verdict = iota // correct readers may differ on it
	Valid
	Invalid
)

// Judge decides what a reader should do with a message. It is not safe for concurrent use.
type Judge struct {
	// Value is what was read of the last message.
	Value codec.Value

	space    *Space
	decoder  *codec.Decoder
	checker  *reencode.Checker
	trusting *codec.Decoder // passes over checks and checksums
	trusted  codec.Value    // what that has read
}

// NewJudge returns a judge that knows only what the reader is known to have.
func (s *Space) NewJudge() *Judge {
	c := s.Schema.Codec
	j := &Judge{
		space:    s,
		decoder:  c.NewDecoder(s.Limits),
		trusting: c.NewDecoder(s.Limits),
		checker:  reencode.NewChecker(c, s.Limits),
	}
	j.trusting.Trust()
	return j
}

// Judge returns the verdict on a message, and why it does not decode if it does not. That is valid until the next call.
func (j *Judge) Judge(payload []byte) (Verdict, *bitio.Error) {
	s := j.space
	err := j.decoder.Decode(&j.Value, s.Root, payload, &s.known)
	mtu := s.Schema.Protocol.MTU
	switch {
	case isUnsettled(&j.Value, err):
		return Unsettled, err
	case err == nil && (mtu > 0 && len(payload) > mtu || !j.checker.Identical(s.Root, &j.Value, &s.known)):
		return Unsettled, nil
	case err == nil:
		return Valid, nil
	}
	// Trailing bytes may be all that is wrong: a reader that takes a checksum or a size over the whole
	// packet finds it right, where the schema takes it over the fields alone.
	why := *err
	if why.Kind == bitio.Checksum || why.Kind == bitio.Check {
		pastChecks := j.trusting.Decode(&j.trusted, s.Root, payload, &s.known)
		if isUnsettled(&j.trusted, pastChecks) {
			return Unsettled, &why
		}
		return Invalid, &why
	}
	return Invalid, err
}

// isUnsettled reports whether a message has something on which the schema does not rule, so that correct readers may differ.
func isUnsettled(v *codec.Value, err *bitio.Error) bool {
	if err != nil && (err.Kind == bitio.Trailing || err.Kind == bitio.Limit || err.Kind == bitio.State) {
		return true
	}
	for i := range v.Len() {
		n := v.At(i)
		switch n.Type().Kind {
		case types.Opaque:
			return true
		case types.Float:
			f := n.Float()
			if math.IsNaN(f) || math.IsInf(f, 0) {
				return true
			}
		case types.Pad:
			if len(bytes.Trim(n.Bytes(), "\x00")) > 0 {
				return true
			}
		}
	}
	return false
}
