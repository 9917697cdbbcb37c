package decode

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// isEncoded reports whether encoding takes a record's value.
func (r *Record) isEncoded() bool { return r.Value != nil && r.Error == nil }

// isPassedOn reports whether encoding takes a record's payload as it is.
func (r *Record) isPassedOn() bool { return r.HasPayload && !r.isEncoded() }

// encode turns the value of a result's record into its payload. Done is as for [stage.run].
func (s *stage) encode(r *Result, done *outcome) *bitio.Error {
	record := r.Record
	err := s.prepare(r)
	if record.isPassedOn() {
		// The payload is passed on as it is, but the receiver's tables would still see it.
		if err == nil && r.Type != nil && r.Type.Has(types.UsesTables) && done == nil {
			_ = s.decodePayload(r)
		}
		return nil
	}
	r.Payload, r.Missing = nil, 0
	switch {
	case record.Error != nil:
		return valueError("the record has an error and no payload to pass on; remove its error to encode its value")
	case record.Value == nil:
		return valueError(`the record has no value; write one as {"value":{…}}, or give a bare value with --value`)
	case err != nil:
		return err
	case r.Type == nil:
		return valueError("the schema has no type for messages from the " + r.From.String())
	case done != nil && done.value == nil: // it did not parse
		return done.err
	case done != nil:
		r.Value, r.Payload, r.Context.Variants = done.value, done.payload, done.variants
		return done.err
	}
	if err := s.parser.Parse(&s.value, r.Type, record.Value); err != nil {
		return err
	}
	payload, err := s.encoder.Encode(r.Type, s.value.Root(), &r.Context)
	r.Value = &s.value
	r.Payload = payload
	r.Context.Variants = s.encoder.Variants()
	return err
}

// preferSyntaxError is for a record that failed to encode. If its value is malformed JSON,
// that becomes the error, and the text is dropped so that it is not printed.
func preferSyntaxError(r *Result) {
	if err := r.Record.malformedValue(); err != nil {
		r.Record.Value = nil
		if r.Err.Kind != bitio.Limit {
			r.Err = valueError(err.Error())
		}
	}
}
