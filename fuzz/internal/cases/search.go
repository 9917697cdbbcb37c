package cases

import (
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Response is how a reader took a message of a session.
type Response uint8

// The responses.
const (
	Accepted Response = iota // for a server: it replied
	Rejected
	Silent // a server gave no reply, which may be either of those
	Failed
)

// Search makes sessions, and learns from the reader's responses: where each field's value should come from, and which
// messages lead to a state that it has not seen. The same seed and responses give the same sessions.
//
// A session starts with an opening, which is nothing, a changed capture, or the accepted messages of an earlier session
// that got somewhere new (search_openings.go). It goes on in phases, each with a few kinds of message (search_phases.go).
// Each message is built from a spec of its kind (search_messages.go), whose values are replaced one by one
// (search_draw.go), mostly by earlier values of the session (search_pool.go). [Search.Learn] then updates:
//
//   - which strategies give each field a value that is accepted (search_strategies.go);
//   - which fields number the messages (search_counters.go), and which hold IDs (search_ids.go);
//   - which messages a kind needs before it (search_routes.go);
//   - which features are new, so that the session so far is worth keeping as an opening (search_features.go).
//
// A global message is one that has no ID in common with other kinds, such as a join or the end of a turn.
type Search struct {
	*Space
	*Conversation
	builder *builder
	mutator *mutator
	rng     prng
	length  int  // the most messages in a session
	echoes  bool // the messages have @echo fields

	// What the messages are made from.
	kinds     []*messageKind
	named     map[string]*messageKind
	header    []uint64 // the places that every kind has, such as a sequence number
	prelude   []*sessionMessage
	captures  [][]*sessionMessage
	sweep     func() (*Case, bool) // gives the next of Space.Cases
	stopSweep func()

	// What has been learnt, over all sessions.
	sessions   int
	messages   int
	silent     bool                   // the reader is a server that has left a message unanswered
	stats      map[uint64]*fieldStats // by setting: see statsOf
	features   map[uint64]feature     // by hash
	references map[uint64]*reference  // by variant and setting
	refers     map[[2]uint64]bool     // the first setting takes its IDs from the second
	classes    map[uint64]uint64      // by setting: the class of its IDs, which fields that name the same things share
	guessed    map[uint64]bool        // settings that are taken to hold IDs

	session  sessionState
	building messageState
}

// sessionState is what a search knows of the present session.
type sessionState struct {
	yield        func(*Message) bool
	left         int               // messages still to send
	rejections   int               // in a row, up to now
	exploreOdds  int               // of 16 messages, how many have a value that ignores what was learnt
	phaseSeed    uint64            // decides each field's favourite strategy in this phase
	lastGlobal   int               // the index in accepted of the last global message, or 0
	relatedKinds []*messageKind    // the kinds that share IDs with the end of the opening
	pending      *sessionMessage   // sent, and waiting for Learn
	accepted     []*sessionMessage // or at least not known to be rejected
	last         *sessionMessage   // accepted or not
	pool         pool
	histories    idHistories
}

// NewSearch returns a search for sessions of at most length messages. Captures are real sessions. Close it after use.
func (s *Space) NewSearch(seed uint64, length int, captures [][][]byte) *Search {
	c := s.NewConversation()
	search := &Search{
		Space:        c.space,
		Conversation: c,
		builder:      c.space.newBuilder(),
		mutator:      c.space.newMutator(^seed),
		rng:          prng(mix(seed, 1)),
		length:       length,
		echoes:       s.Root.Has(types.Echoes),
		named:        map[string]*messageKind{},
		stats:        map[uint64]*fieldStats{},
		features:     map[uint64]feature{},
		references:   map[uint64]*reference{},
		refers:       map[[2]uint64]bool{},
		classes:      map[uint64]uint64{},
		guessed:      map[uint64]bool{},
	}
	search.sweep, search.stopSweep = iter.Pull(s.Cases(seed))
	search.findKinds()
	search.interceptChoices()
	search.prelude = search.imitateAll(nil, s.Prelude)
	for _, capture := range captures {
		search.captures = append(search.captures, search.imitateAll(s.Prelude, capture))
	}
	return search
}

// Close releases the search.
func (s *Search) Close() { s.stopSweep() }

// imitateAll describes the messages of a real session, which follow some others.
func (s *Search) imitateAll(before, payloads [][]byte) (messages []*sessionMessage) {
	s.Begin()
	for _, payload := range before {
		s.Sent(payload, false)
	}
	for _, payload := range payloads {
		if len(payload) <= s.MaxSize {
			messages = append(messages, s.imitate(payload))
			s.Sent(payload, false)
		}
	}
	return messages
}

// Session yields the messages of the next session. Before it, the caller begins the conversation and gives that the prelude.
// After each message, it gives the conversation that and its replies, and calls Learn.
func (s *Search) Session() iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		odds := pick(&s.rng, []int{1, 2, 4, 8})
		s.session = sessionState{yield: yield, left: s.length, exploreOdds: odds, histories: idHistories{}}
		for _, m := range s.prelude {
			s.session.pool.addMessage(m, true)
		}
		s.takeReplies()
		s.sessions++
		if s.sessions%16 == 0 {
			s.findClasses()
		}
		s.sendOpening()
		s.findRelatedKinds()
		if s.takesSweep() {
			s.sendSweep()
		}
		if s.session.relatedKinds != nil {
			s.sendPhase(s.session.relatedKinds, 4)
		}
		for s.session.left > 0 {
			s.sendPhase(s.pickKinds(), 2)
		}
	}
}

// takesSweep decides whether a session goes on with the cases of [Space.Cases]. Those come less often as the search goes on,
// since the first are the most telling.
func (s *Search) takesSweep() bool {
	switch {
	case s.sessions <= len(s.captures):
		return false
	case s.messages < 2_000:
		return s.sessions%2 == 0
	case s.messages < 12_000:
		return s.sessions%4 == 0
	}
	return s.sessions%16 == 0
}

func (s *Search) sendSweep() {
	for s.session.left > 0 {
		c, _ := s.sweep()
		p := c.plan
		p.tampers, p.raw = slices.Clone(p.tampers), slices.Clone(p.raw)
		m := &sessionMessage{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes, plan: &p}}
		s.send(s.numbered(m))
	}
}

// send yields a message, unless the session is over.
func (s *Search) send(m *sessionMessage) {
	session := &s.session
	if session.left <= 0 {
		return
	}
	session.pending = m
	session.left--
	s.messages++
	if !session.yield(&m.Message) {
		session.left = 0
	}
}

// Learn takes the reader's response to the last message.
func (s *Search) Learn(response Response) {
	session, m := &s.session, s.session.pending
	k := m.kind
	s.silent = s.silent || response == Silent
	// Silence says nothing of a kind that has never drawn a reply.
	unknown := response == Silent && k != nil && k.route == nil
	accepted := response == Accepted || unknown && s.metPrerequisites()
	if !unknown {
		s.learnValues(m, accepted)
		s.learnEnding(m, accepted)
	}
	found := s.featuresOf(m)
	failed := response == Failed
	s.learnFeatures(found.order, accepted, failed)
	broad := s.learnFeatures(found.broad, accepted, failed)
	narrow := s.learnFeatures(found.narrow, accepted, failed)
	session.last = m
	session.rejections++
	if accepted {
		if m.global {
			session.lastGlobal = len(session.accepted)
		}
		session.histories.extend(m, len(session.accepted))
		session.accepted = append(session.accepted, m)
		session.rejections = 0
	}
	if k != nil {
		k.count(m, accepted)
	}
	if k != nil && response == Accepted {
		s.noteRoute(k)
		s.learnReferences(m)
	}
	if broad {
		k.broad.add(&s.rng, session.accepted)
	} else if narrow {
		k.narrow.add(&s.rng, session.accepted)
	}
	session.pool.addMessage(m, accepted)
	s.takeReplies()
}

func (s *Search) takeReplies() {
	for _, reply := range s.newValues {
		s.session.pool.addReply(reply)
	}
	s.newValues = s.newValues[:0]
}
