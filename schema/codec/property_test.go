package codec_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount  = flag.Uint64("schemas", 0, "how many random schemas each property is tried on, in place of its own number")
	mostFailures = flag.Int("failures", 3, "how many failures of a property to shrink and report")
)

// subject is a type that a property is tried on.
type subject struct {
	*schema.Schema
	root    *types.Type
	random  *rand.Rand
	decoder *codec.Decoder
	encoder *codec.Encoder
	// How often what the property counts held, and how often not.
	held, failed int
}

// newSubject returns nil if the schema does not load, or lacks the type.
func newSubject(source, name string, seed uint64) *subject {
	s, err := schema.Parse("random.pks", source, schema.Options{})
	if err != nil || s.Named[name] == nil {
		return nil
	}
	return subjectIn(s, name, seed)
}

func subjectIn(s *schema.Schema, name string, seed uint64) *subject {
	return &subject{
		Schema: s, root: s.Named[name], random: rand.New(rand.NewPCG(seed, 0)),
		decoder: s.Codec.NewDecoder(codec.Limits{}), encoder: s.Codec.NewEncoder(codec.Limits{}),
	}
}

func (s *subject) roots() []*types.Type { return []*types.Type{s.root} }

// count notes an outcome, such as that a message decoded. A property must meet both outcomes, or it shows little.
func (s *subject) count(held bool) {
	if held {
		s.held++
	} else {
		s.failed++
	}
}

// received returns messages as they were sent, each followed by a damaged copy.
func (s *subject) received(count int) (messages []randomvalue.Message) {
	for _, m := range randomvalue.Messages(s.Codec, s.root, s.random, count) {
		if m.Payload != nil {
			damaged := m
			damaged.Payload = randomvalue.Damage(s.random, m.Payload)
			messages = append(messages, m, damaged)
		}
	}
	return messages
}

func (s *subject) decode(m randomvalue.Message) (codec.Node, *bitio.Error) {
	var v codec.Value
	err := s.decoder.Decode(&v, s.root, m.Payload, &m.Context)
	return v.Root(), err
}

func (s *subject) parse(json string) (codec.Node, *bitio.Error) {
	var v codec.Value
	err := s.Codec.NewParser(codec.Limits{}).Parse(&v, s.root, []byte(json))
	return v.Root(), err
}

// encode returns the message that a value gives in the place of m.
func (s *subject) encode(value codec.Node, m randomvalue.Message) (randomvalue.Message, *bitio.Error) {
	payload, err := s.encoder.Encode(s.root, value, &m.Context)
	m.Payload, m.Context.Variants = bytes.Clone(payload), nil
	for _, variant := range s.encoder.Variants() {
		m.Context.Variants = append(m.Context.Variants, bytes.Clone(variant))
	}
	return m, err
}

// forRandomTypes tries a property on each type of some random schemas, and reports a failure with its schema shrunk.
// The text of the property's error, up to the first colon, says which failure it is.
func forRandomTypes(t *testing.T, schemas uint64, property func(*subject) error) {
	if *schemaCount > 0 {
		schemas = *schemaCount
	}
	var held, failed, failures int
	for seed := *firstSeed; seed < *firstSeed+schemas && failures < *mostFailures; seed++ {
		made := randomschema.New(seed, randomschema.Options{})
		loaded, err := schema.Parse("random.pks", made.Source, schema.Options{})
		require.NoError(t, err, "seed %d", seed)
		for _, name := range made.Types {
			s := subjectIn(loaded, name, seed)
			if err := property(s); err != nil {
				t.Errorf("seed %d, type %s: %s", seed, name, shrunk(made.Source, name, seed, property, err))
				failures++
				break
			}
			held, failed = held+s.held, failed+s.failed
		}
	}
	t.Log(held, "held and", failed, "did not")
	if !t.Failed() {
		require.Greater(t, held, 10*int(schemas))
		require.Greater(t, failed, int(schemas)/10)
	}
}

func shrunk(source, name string, seed uint64, property func(*subject) error, err error) string {
	kind, _, _ := strings.Cut(err.Error(), ":")
	source = randomschema.Shrink(source, func(shorter string) bool {
		s := newSubject(shorter, name, seed)
		for try := 0; s != nil && try < 8; try++ {
			again := property(s)
			if again != nil && strings.HasPrefix(again.Error(), kind) {
				err = again
				return true
			}
		}
		return false
	})
	return fmt.Sprintf("%.3000s\n%s", err, source)
}

func TestWhateverEncodesDecodesToTheSameBits(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		for _, m := range randomvalue.Messages(s.Codec, s.root, s.random, 8) {
			s.count(m.Payload != nil)
			if m.Payload == nil {
				continue
			}
			decoded, err := s.decode(m)
			if err != nil {
				return fmt.Errorf("what was encoded does not decode: %s gives %x, and that %s", m.Value, m.Payload, failure(err))
			}
			again, err := s.encode(decoded, m)
			if err != nil || !bytes.Equal(again.Payload, m.Payload) {
				return fmt.Errorf("a round trip changes the bits: %s gives %x, which is %s, and that gives %x, %s",
					m.Value, m.Payload, decoded, again.Payload, failure(err))
			}
		}
		return nil
	})
}

// A damaged message that decodes may not be canonical, so its bits may change. Its value may not.
func TestWhateverDecodesEncodesAgain(t *testing.T) {
	forRandomTypes(t, 150, func(s *subject) error {
		for _, m := range s.received(6) {
			decoded, failed := s.decode(m)
			s.count(failed == nil)
			if failed != nil {
				continue
			}
			direct, err := s.encode(decoded, m)
			if err != nil {
				return fmt.Errorf("what was decoded does not encode: %x is %s, and that gives %s",
					m.Payload, decoded, failure(err))
			}
			again, err := s.decode(direct)
			if err != nil || given(again) != given(decoded) {
				return fmt.Errorf("a round trip changes the value: %x is %s\nand that gives %x, which is %s, %s",
					m.Payload, decoded, direct.Payload, again, failure(err))
			}
			if err := s.encodesThroughJSON(again, direct); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *subject) encodesThroughJSON(value codec.Node, m randomvalue.Message) error {
	parsed, err := s.parse(value.String())
	if err != nil {
		return fmt.Errorf("what was printed does not parse: %x is %s, and that gives %s", m.Payload, value, failure(err))
	}
	again, err := s.encode(parsed, m)
	if err != nil || !bytes.Equal(again.Payload, m.Payload) {
		return fmt.Errorf("JSON changes the bits: %x is %s, and that gives %x, %s",
			m.Payload, value, again.Payload, failure(err))
	}
	return nil
}

// given prints a value without what the encoder works out for itself: sizes, hashes and padding follow the bits.
// A damaged quaternion is left out too, as its index may not name its largest component.
func given(value codec.Node) string {
	printer := codec.Printer{Replace: func(n codec.Node) []byte {
		if n.Field().Computed() || n.Type().Kind == types.Pad || n.Type().Name == "quaternion" {
			return []byte("0")
		}
		return nil
	}}
	return string(printer.Append(nil, value))
}
