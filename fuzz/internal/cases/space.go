package cases

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// DefaultMaxSize is the most bytes that a UDP datagram holds.
const DefaultMaxSize = 65507

// Config says which messages to make.
type Config struct {
	Schema  *schema.Schema
	Root    *types.Type
	From    types.Sender
	Channel int // -1 when it is unknown
	MaxSize int // bytes
	Limits  codec.Limits
	Seeds   [][]byte // real messages to start from
	Prelude [][]byte // the messages that a reader has had before each case

	Dictionary [][]byte // words to put into fields
	Only       []string // the paths of the fields to test; with none, all
}

// Space is the cases of a schema. It is not safe for concurrent use.
type Space struct {
	Config
	known     codec.Context // what a reader is known to have
	assumed   codec.Context // the same, with stand-ins for what is unknown: see Assumed
	hints     *hints
	plainSize int // nodes in the plainest value
	bases     []base
	loops     []loop
	models    []valueSpec // of the seeds that decode

	// These are nil without Only.
	only        *Space                // the messages that have one of those fields
	askedFields map[*types.Field]bool // the fields at those paths or inside them
	focus       *focus                // the paths. Only the narrowed space has it
}

// Case is a test message. It is valid until the next one is asked for.
type Case struct {
	Payload  []byte
	Variants [][]byte // the side table that was made with it: see [codec.Context]
	// Aim is a hash of what the case tests: a site, a pair of them or a loop. It is 0 if there is none, as for a random case.
	Aim  uint64
	plan plan
}

// New surveys a schema.
func New(config Config) (*Space, error) {
	s := &Space{Config: config, hints: findHints(config.Schema, config.Root)}
	s.hints.setDictionary(newDictionary(config.Dictionary))
	s.Seeds = slices.DeleteFunc(slices.Clone(s.Seeds), func(seed []byte) bool { return len(seed) > s.MaxSize })
	s.known = codec.Context{From: s.From, Channel: s.Channel, Tables: &codec.Tables{}}
	if err := s.readPrelude(); err != nil {
		return nil, err
	}
	s.known.DryRun = true
	s.assume()
	if err := s.survey(nil); err != nil {
		return nil, err
	}
	s.imitateSeeds()
	if len(s.Only) > 0 {
		if err := s.narrow(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Space) readPrelude() error {
	decoder := s.Schema.Codec.NewDecoder(s.Limits)
	var v codec.Value
	for i, payload := range s.Prelude {
		if err := decoder.Decode(&v, s.Root, payload, &s.known); err != nil {
			return fmt.Errorf("message %d of the prelude does not decode: %w", i+1, err)
		}
		s.hints.learnKeys(&v)
	}
	return nil
}

// assume fills in s.assumed.
func (s *Space) assume() {
	s.assumed = s.known
	if s.hints.needsChannel {
		s.assumed.Channel = max(s.Channel, 0)
	}
	if s.From == types.UnknownSender && len(s.Prelude) == 0 { // the prelude's entries are under the sender as it was given
		s.assumed.From = types.Client
	}
	if !s.Root.Has(types.UsesBaseline) {
		return
	}
	var zero codec.Value
	generator := s.Schema.Codec.NewGenerator(s.Limits)
	if err := generator.Generate(&zero, s.Root, nil, &s.assumed); err == nil {
		s.assumed.Baseline = zero.Root()
	}
}

// Assumed returns the context that cases are made in: where the sender, the channel or the baseline
// is unknown, it has the client, channel 0 (unless the schema has its own default) and the zero value.
func (s *Space) Assumed() codec.Context { return s.assumed }

// Cases yields the cases for a seed, without end. The most telling part of the sweep comes first, and is the same for
// every seed. Random cases then take turns with the rest of it.
func (s *Space) Cases(seed uint64) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		s := s.narrowed()
		sent := map[uint64]bool{}
		for c := range s.sweep(sent, (*sweeper).essentials) {
			if !yield(c) {
				return
			}
		}
		rest := inTurn(
			s.randomCases(seed),
			s.sweep(sent, (*sweeper).laterTiers),
			s.sweep(sent, (*sweeper).otherSettings),
			s.sweep(sent, (*sweeper).pairs),
			s.sweep(sent, (*sweeper).words),
		)
		rest(yield)
	}
}

// inTurn yields a case from each part in turn, until all have ended.
func inTurn(parts ...iter.Seq[*Case]) iter.Seq[*Case] {
	return func(yield func(*Case) bool) {
		var queue []func() (*Case, bool)
		for _, part := range parts {
			next, stop := iter.Pull(part)
			defer stop()
			queue = append(queue, next)
		}
		for i := 0; len(queue) > 0; {
			i %= len(queue)
			c, more := queue[i]()
			if !more {
				queue = slices.Delete(queue, i, i+1)
				continue
			}
			if !yield(c) {
				return
			}
			i++
		}
	}
}

// RootOf returns the type of a sender's messages.
func RootOf(s *schema.Schema, from types.Sender) (*types.Type, error) {
	root := s.Protocol.Root(from)
	switch {
	case root != nil:
		return root, nil
	case s.Protocol.Roots() == nil:
		return nil, errors.New("the schema does not say which type a message is: " +
			"name one with --type, or add `protocol { root TYPE }`")
	case from == types.UnknownSender:
		return nil, errors.New("the schema has a type for each sender: " +
			"add --from client for the messages that a server reads, or --from server")
	}
	return nil, fmt.Errorf("the schema has no type for messages from the %s", from)
}

// Samples returns the messages of the first few bases that are valid and novel.
func (s *Space) Samples(most int) (samples [][]byte) {
	b := s.newBuilder()
	for _, base := range s.bases {
		if !base.valid || !base.novel || len(samples) >= most {
			continue
		}
		if b.build(plan{spec: base.spec}) {
			samples = append(samples, append([]byte{}, b.payload...))
		}
	}
	return samples
}
