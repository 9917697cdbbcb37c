package codec_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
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

func TestCompiledDecodingAgreesWithThePlainPath(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		plain := s.Codec.NewDecoder(codec.Limits{})
		plain.UsePlainPath()
		for _, m := range s.received(6) {
			var want, got codec.Value
			wantErr := plain.Decode(&want, s.root, m.Payload, &m.Context)
			gotErr := s.decoder.Decode(&got, s.root, m.Payload, &m.Context)
			if failure(wantErr) != failure(gotErr) || dump(&want) != dump(&got) {
				return fmt.Errorf("the paths decode differently: %x\nplain: %s, %s\n%scode:%s, %s\n%s",
					m.Payload, want.Root(), failure(wantErr), dump(&want), got.Root(), failure(gotErr), dump(&got))
			}
			s.count(wantErr == nil)
		}
		return nil
	})
}

func TestCompiledEncodingAgreesWithThePlainPath(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		plain := s.Codec.NewEncoder(codec.Limits{})
		plain.UsePlainPath()
		for _, m := range randomvalue.Messages(s.Codec, s.root, s.random, 6) {
			values := []codec.Node{m.Value} // as it was made, decoded and parsed, which a program tells apart
			if decoded, err := s.decode(m); m.Payload != nil && err == nil {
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
			if got := pruned.Decode(&part, s.root, m.Payload, &m.Context); failure(want) != failure(got) {
				return fmt.Errorf("pruning changes the verdict: %x\nwhole:  %s\npruned: %s",
					m.Payload, failure(want), failure(got))
			}
			s.count(want == nil)
		}
		return nil
	})
}

var jsonKey = regexp.MustCompile(`([{,]"\w+"):`)

// compareJSON compares the printer's and the parser's prepared leaves with their general ways: a Replace
// function turns off the first, and white space the second. The prepared parser needs room after the text.
func (s *subject) compareJSON(value codec.Node) error {
	general := codec.Printer{Replace: func(codec.Node) []byte { return nil }}
	text := value.String()
	if want := string(general.Append(nil, value)); want != text {
		return fmt.Errorf("the printers differ:\ngeneral:  %s\nprepared: %s", want, text)
	}
	want, wantErr := s.parse(jsonKey.ReplaceAllString(text, "$1 :"))
	got, gotErr := s.parse(text + strings.Repeat(" ", 80))
	if failure(wantErr) != failure(gotErr) || wantErr == nil && want.String() != got.String() {
		return fmt.Errorf("the parsers differ: %s\ngeneral:  %s, %s\nprepared: %s, %s",
			text, want, failure(wantErr), got, failure(gotErr))
	}
	return nil
}

func TestPreparedJSONAgreesWithTheGeneralWay(t *testing.T) {
	forRandomTypes(t, 100, func(s *subject) error {
		for _, m := range s.received(4) {
			value, failed := s.decode(m)
			s.count(failed == nil)
			if failed != nil {
				continue
			}
			if err := s.compareJSON(value); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestPreparedJSONAgreesOnShortDecimals(t *testing.T) {
	s := newSubject("struct M { a f32; b f64; c scaled<i32>(0.01); d scaled<i32>(1.0 / 1024); e i32 }", "M", 1)
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n := random.Int32() >> random.IntN(31) * int32(1-2*random.IntN(2))
		v := float64(n) / math.Pow10(random.IntN(7))
		payload := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v)))
		payload = binary.LittleEndian.AppendUint64(payload, math.Float64bits(v))
		payload = append(payload, bytes.Repeat(binary.LittleEndian.AppendUint32(nil, uint32(n)), 3)...)
		value, err := s.decode(randomvalue.Message{Payload: payload})
		require.Nil(t, err)
		require.NoError(t, s.compareJSON(value))
		parsed, err := s.parse(value.String() + strings.Repeat(" ", 80))
		require.Nil(t, err)
		require.Equal(t, value.String(), parsed.String())
	}
}
