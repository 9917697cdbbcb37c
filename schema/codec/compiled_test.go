package codec_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// dump lists everything that a value's nodes say.
func dump(v *codec.Value) string {
	var text strings.Builder
	for i := range v.Len() {
		n := v.At(i)
		fmt.Fprintln(&text, n.Field().ID, n.Type().ID, n.Offset(), n.Width(), n.Descendants(), n)
	}
	return text.String()
}

// A program that gave up would leave the interpreter to agree with itself, so nearly every sound message must need none of that.
func TestCompiledDecodingAgreesWithTheInterpreter(t *testing.T) {
	var sound, givenUp int
	forRandomTypes(t, 150, func(s *subject) error {
		plain := s.Codec.NewDecoder(codec.Limits{})
		plain.UseReference()
		for _, m := range s.received(6) {
			var want, got codec.Value
			wantErr := plain.Decode(&want, s.root, m.Payload, &m.Context)
			gotErr := s.decoder.Decode(&got, s.root, m.Payload, &m.Context)
			if failure(wantErr) != failure(gotErr) || dump(&want) != dump(&got) {
				return fmt.Errorf("the paths decode differently: %x\nplain: %s, %s\n%scode: %s, %s\n%s",
					m.Payload, want.Root(), failure(wantErr), dump(&want), got.Root(), failure(gotErr), dump(&got))
			}
			s.count(wantErr == nil)
			if wantErr == nil && s.decoder.GaveUp() {
				givenUp++
			} else if wantErr == nil {
				sound++
			}
		}
		return nil
	})
	t.Log("programs gave up on", givenUp, "sound messages, and not on", sound)
	require.Less(t, givenUp, sound/50)
}

// One decoder reads a whole conversation, so what it stores without parts is the baseline of later messages.
func TestValuesWithoutPartsAgreeWithTheInterpreter(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		plain, lean := s.Codec.NewDecoder(codec.Limits{}), s.Codec.NewDecoder(codec.Limits{})
		plain.UseReference()
		lean.Only(&types.Query{Values: []*types.Expr{{Op: types.Item}}})
		var plainTables, leanTables codec.Tables
		for _, m := range s.received(6) {
			var want, got codec.Value
			ctx := m.Context
			ctx.Tables, ctx.DryRun = &plainTables, false
			wantErr := plain.Decode(&want, s.root, m.Payload, &ctx)
			ctx.Tables = &leanTables
			gotErr := lean.Decode(&got, s.root, m.Payload, &ctx)
			if failure(wantErr) != failure(gotErr) || want.Root().String() != got.Root().String() {
				return fmt.Errorf("leaving out parts changes a message: %x\nplain: %s, %s\nlean:  %s, %s",
					m.Payload, want.Root(), failure(wantErr), got.Root(), failure(gotErr))
			}
			s.count(wantErr == nil)
		}
		return nil
	})
}

func TestProgramsMeetLimitsWhereTheInterpreterDoes(t *testing.T) {
	forRandomTypes(t, 60, func(s *subject) error {
		limits := codec.Limits{Values: 1 + s.random.IntN(40), Depth: 1 + s.random.IntN(5)}
		plain, whole, lean := s.Codec.NewDecoder(limits), s.Codec.NewDecoder(limits), s.Codec.NewDecoder(limits)
		plain.UseReference()
		lean.Only(&types.Query{})
		for _, m := range s.received(4) {
			var v codec.Value
			want := failure(plain.Decode(&v, s.root, m.Payload, &m.Context))
			for _, d := range []*codec.Decoder{whole, lean} {
				got := failure(d.Decode(&v, s.root, m.Payload, &m.Context))
				if got != want {
					return fmt.Errorf("the verdicts differ: %x within %+v\nplain: %s\ncode:  %s", m.Payload, limits, want, got)
				}
			}
			s.count(want == failure(nil))
		}
		return nil
	})
}

func TestCompiledEncodingAgreesWithTheInterpreter(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		plain := s.Codec.NewEncoder(codec.Limits{})
		plain.UseReference()
		for _, m := range randomvalue.Messages(s.Codec, s.root, s.random, 6) {
			values := []codec.Node{m.Value} // as it was made, decoded and parsed, which a program tells apart
			decoded, err := s.decode(m)
			if m.Payload != nil && err == nil {
				values = append(values, decoded)
			}
			if parsed, err := s.parse(m.Value.String()); err == nil {
				values = append(values, parsed)
			}
			for _, value := range values {
				want, wantErr := plain.Encode(s.root, value, &m.Context)
				got, gotErr := s.encoder.Encode(s.root, value, &m.Context)
				if failure(wantErr) != failure(gotErr) || !bytes.Equal(want, got) ||
					plain.Trace().Len() != s.encoder.Trace().Len() {
					return fmt.Errorf("the paths encode differently: %s\nplain: %x, %s\ncode: %x, %s",
						value, want, failure(wantErr), got, failure(gotErr))
				}
				s.count(wantErr == nil)
			}
		}
		return nil
	})
}

func TestAPrunedMessageIsStillCheckedInFull(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		query, err := s.Check(schema.Query{Where: "$size > 0", Roots: s.roots()})
		if err != nil {
			return err
		}
		pruned := s.Codec.NewDecoder(codec.Limits{})
		pruned.Only(query)
		for _, m := range s.received(6) {
			var part codec.Value
			_, want := s.decode(m)
			got := pruned.Decode(&part, s.root, m.Payload, &m.Context)
			if failure(want) != failure(got) {
				return fmt.Errorf("pruning changes the verdict: %x\nwhole:  %s\npruned: %s",
					m.Payload, failure(want), failure(got))
			}
			s.count(want == nil)
		}
		return nil
	})
}
