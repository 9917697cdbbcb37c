package codec_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/codec/internal/jsonnumber"
)

// comparePrinters compares the fast path with the reference, which a Replace function chooses.
func comparePrinters(value codec.Node) error {
	for _, quoted := range []bool{false, true} {
		prepared := codec.Printer{Int64Strings: quoted}
		plain := codec.Printer{Int64Strings: quoted, Replace: func(codec.Node) []byte { return nil }}
		got, want := string(prepared.Append(nil, value)), string(plain.Append(nil, value))
		if want != got || plain.SawLargeInt != prepared.SawLargeInt {
			return fmt.Errorf("the printers differ:\nplain:    %s\nprepared: %s", want, got)
		}
	}
	return nil
}

// compareParsers requires the same error, or else the same nodes, with the scan and without.
func (s *subject) compareParsers(text string, limits codec.Limits) error {
	var want, got codec.Value
	plain := s.Codec.NewParser(limits)
	plain.UseReference()
	wantErr, gotErr := plain.Parse(&want, s.root, []byte(text)), s.Codec.NewParser(limits).Parse(&got, s.root, []byte(text))
	same := failure(wantErr) == failure(gotErr) && want.Len() == got.Len()
	for i := 0; same && i < want.Len(); i++ {
		a, b := want.At(i), got.At(i)
		same = a.Field().Slot == b.Field().Slot && a.Type().Kind == b.Type().Kind && a.Descendants() == b.Descendants() &&
			want.Briefs()[i].Bits() == got.Briefs()[i].Bits()
	}
	if !same || want.Root().String() != got.Root().String() {
		return fmt.Errorf("the parsers differ: %s\nplain: %s, %s\nscan:  %s, %s",
			text, want.Root(), failure(wantErr), got.Root(), failure(gotErr))
	}
	return nil
}

// mistyped returns a text with a byte changed or added, or with a piece dropped or repeated.
func mistyped(text string, random *rand.Rand) string {
	const typos = `{}[],:"-.e019 n`
	at := random.IntN(len(text))
	end := min(len(text), at+1+random.IntN(12))
	typo := string(typos[random.IntN(len(typos))])
	switch random.IntN(5) {
	case 0:
		return text[:at] + typo + text[at+1:]
	case 1:
		return text[:at] + typo + text[at:]
	case 2:
		return text[:at] + text[end:]
	case 3:
		return text[:at]
	}
	pieces := strings.SplitAfter(text, ",")
	piece := random.IntN(len(pieces))
	return strings.Join(slices.Insert(pieces, piece, pieces[piece]), "")
}

func TestPreparedJSONAgreesWithTheReference(t *testing.T) {
	forRandomTypes(t, 100, func(s *subject) error {
		random := rand.New(rand.NewPCG(1, 2))
		for _, m := range s.received(4) {
			value, failed := s.decode(m)
			s.count(failed == nil)
			text := value.String()
			errs := []error{
				comparePrinters(value),
				s.compareParsers(text, codec.Limits{}),
				s.compareParsers(text, codec.Limits{Values: 1 + random.IntN(8)}),
			}
			for range 8 {
				errs = append(errs, s.compareParsers(mistyped(text, random), codec.Limits{}))
			}
			for _, err := range errs {
				if err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func TestPreparedJSONAgreesOnNumbers(t *testing.T) {
	s := newSubject(`struct M {
		a f32; b f64; c scaled<i32>(0.01); d scaled<i32>(1.0 / 1024); e scaled<i32>(0.001, -0.5); f scaled<i32>(0.00001)
		g i32; h f16; i i64; j u64
	}`, "M", 1)
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		n := random.Int32() >> random.IntN(31) * int32(1-2*random.IntN(2))
		v := float64(n) / math.Pow10(random.IntN(9))
		payload := binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(v)))
		payload = binary.LittleEndian.AppendUint64(payload, math.Float64bits(v))
		for range 5 {
			payload = binary.LittleEndian.AppendUint32(payload, uint32(n))
		}
		payload = binary.LittleEndian.AppendUint16(payload, uint16(random.Uint32()))
		for range 2 {
			payload = binary.LittleEndian.AppendUint64(payload, uint64(int64(random.Uint64())>>random.IntN(64)))
		}
		value, err := s.decode(randomvalue.Message{Payload: payload})
		require.Nil(t, err)
		require.NoError(t, comparePrinters(value))
		require.NoError(t, s.compareParsers(value.String(), codec.Limits{}))

		// A decimal near the middle of two f32s shows whether it is rounded twice.
		middle := (float64(float32(v)) + float64(math.Nextafter32(float32(v), 0))) / 2
		number := strconv.FormatFloat(middle, 'f', random.IntN(18), 64)
		for _, key := range []string{"a", "b", "g", "h", "j"} {
			require.NoError(t, s.compareParsers(fmt.Sprintf(`{%q:%s}`, key, number), codec.Limits{}))
		}
	}
}

func TestEveryHalfPrintsAsTheReferenceDoes(t *testing.T) {
	s := newSubject("struct M { h f16 }", "M", 1)
	for half := range 1 << 16 {
		value, err := s.decode(randomvalue.Message{Payload: []byte{byte(half), byte(half >> 8)}})
		require.Nil(t, err)
		require.Equal(t, `{"h":`+string(jsonnumber.AppendFloatSlowly(nil, uint64(half), 16))+"}", value.String())
	}
}

func TestPreparedJSONAgreesOnLongNamesAndDeepValues(t *testing.T) {
	s := newSubject(`enum E u8 { a, a_name_that_is_longer_than_a_block_holds, a_name_of_26_bytes_in_full, gap = 9 }
	struct M {
		a_long_key_with_the_same_start E; a_long_key_with_another_end_than_a_block_holds E; a_long_key_with_the_same_stem E
		let _hidden = 1
		next optional<M>
	}`, "M", 1)
	const format = `{"a_long_key_with_another_end_than_a_block_holds":%s,"a_long_key_with_the_same_stem":%[1]s,"next":%s}`
	members := []string{`"a"`, `"a_name_that_is_longer_than_a_block_holds"`, `"a_name_of_26_bytes_in_full"`, `"gap"`, "5"}
	text := "null"
	for depth := range 40 {
		text = fmt.Sprintf(format, members[depth%len(members)], text)
		value, err := s.parse(text)
		require.Nil(t, err)
		require.Equal(t, text, value.String())
		require.NoError(t, s.compareParsers(text, codec.Limits{}))
	}
}
