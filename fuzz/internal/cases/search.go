package cases

import (
	"iter"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Answer is how a reader took a message of a session.
type Answer uint8

// The answers.
const (
	Accepted Answer = iota // or drew a reply
	Rejected
	Silent // a server gave no reply, which may be either of those
	Failed
)

// Search makes sessions, and learns from the reader's answers: where each field's value should come from, and which
// messages lead to a state that it has not seen. The same seed and answers give the same sessions.
//
// A session starts with an opening, which is nothing, a changed capture, or the accepted messages of an earlier session
// that got somewhere new. It goes on with a few kinds of message, whose values are mostly taken from earlier ones.
type Search struct {
	*Space
	*Conversation
	builder  *builder
	tamperer *random
	dice     dice
	length   int  // the most messages in a session
	echoes   bool // the messages have @echo fields

	// What the messages are made from.
	kinds     []*kind
	named     map[string]*kind
	header    []uint64 // the places that every kind has
	prelude   []*draft
	captures  [][]*draft
	sweep     func() (*Case, bool) // gives the next of Space.Cases
	stopSweep func()

	// What has been learnt, over all sessions.
	sessions   int
	total      int                   // messages
	silent     bool                  // the reader is a server that has left a message unanswered
	habits     map[uint64]*habit     // by setting: see statsOf
	marks      map[uint64]mark       // by hash
	references map[uint64]*reference // by variant and setting
	refers     map[[2]uint64]bool    // the first setting takes its IDs from the second
	classes    map[uint64]uint64     // by setting: the class of its IDs
	guessed    map[uint64]bool       // settings that are taken to hold IDs

	run    sessionState
	making making
}

// sessionState is what a search knows of the present session.
type sessionState struct {
	yield   func(*Message) bool
	left    int      // messages still to send
	refused int      // the latest messages, in a row
	daring  int      // of 16 messages, how many have a value that ignores what was learnt
	mood    uint64   // decides each field's favourite strategy in this phase
	general int      // the index in accepted of the last global message, or 0
	topic   []*kind  // the kinds that share IDs with the end of the opening
	pending *draft   // sent, and waiting for Learn
	taken   []*draft // or at least not known to be rejected
	last    *draft   // accepted or not
	pool    pool
	trails  trails
}

// NewSearch returns a search for sessions of at most length messages. Captures are real sessions. Close it after use.
func (s *Space) NewSearch(seed uint64, length int, captures [][][]byte) *Search {
	c := s.NewConversation()
	search := &Search{
		Space:        c.space,
		Conversation: c,
		builder:      c.space.newBuilder(),
		tamperer:     c.space.newRandom(^seed),
		dice:         dice(mix(seed, 1)),
		length:       length,
		echoes:       s.Root.Has(types.Echoes),
		named:        map[string]*kind{},
		habits:       map[uint64]*habit{},
		marks:        map[uint64]mark{},
		references:   map[uint64]*reference{},
		refers:       map[[2]uint64]bool{},
		classes:      map[uint64]uint64{},
		guessed:      map[uint64]bool{},
	}
	search.sweep, search.stopSweep = iter.Pull(s.Cases(seed))
	search.findKinds()
	search.takeOverChoices()
	search.prelude = search.imitateAll(nil, s.Prelude)
	for _, capture := range captures {
		search.captures = append(search.captures, search.imitateAll(s.Prelude, capture))
	}
	return search
}

// Close releases the search.
func (s *Search) Close() { s.stopSweep() }

// imitateAll describes the messages of a real session, which follow some others.
func (s *Search) imitateAll(before, payloads [][]byte) (drafts []*draft) {
	s.Begin()
	for _, payload := range before {
		s.Sent(payload, false)
	}
	for _, payload := range payloads {
		if len(payload) <= s.MaxSize {
			drafts = append(drafts, s.imitate(payload))
			s.Sent(payload, false)
		}
	}
	return drafts
}

// Session yields the messages of the next session. Before it, the caller begins the conversation and gives that the prelude.
// After each message, it gives the conversation that and its replies, and calls Learn.
func (s *Search) Session() iter.Seq[*Message] {
	return func(yield func(*Message) bool) {
		d := &s.dice
		s.run = sessionState{yield: yield, left: s.length, daring: pick(d, []int{1, 2, 4, 8}), trails: trails{}}
		for _, m := range s.prelude {
			s.run.pool.addMessage(m, true)
		}
		s.takeReplies()
		s.sessions++
		if s.sessions%16 == 0 {
			s.findClasses()
		}
		s.open()
		s.chooseTopic()
		if s.sweeps() {
			s.sendSweep()
		}
		if s.run.topic != nil {
			s.sendPhase(s.run.topic, 4)
		}
		for s.run.left > 0 {
			s.sendPhase(s.pickKinds(), 2)
		}
	}
}

// sweeps decides whether a session goes on with the cases for single messages, of which the first are the most telling.
func (s *Search) sweeps() bool {
	switch {
	case s.sessions <= len(s.captures):
		return false
	case s.total < 2_000:
		return s.sessions%2 == 0
	case s.total < 12_000:
		return s.sessions%4 == 0
	}
	return s.sessions%16 == 0
}

func (s *Search) sendSweep() {
	for s.run.left > 0 {
		c, _ := s.sweep()
		p := c.plan
		p.tampers, p.damaged = slices.Clone(p.tampers), slices.Clone(p.damaged)
		m := &draft{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes, plan: &p}}
		s.send(s.numbered(m))
	}
}

// send yields a message, unless the session is over.
func (s *Search) send(m *draft) {
	run := &s.run
	if run.left <= 0 {
		return
	}
	run.pending = m
	run.left--
	s.total++
	if !run.yield(&m.Message) {
		run.left = 0
	}
}

// Learn takes the answer to the last message.
func (s *Search) Learn(answer Answer) {
	run, m := &s.run, s.run.pending
	k := m.kind
	s.silent = s.silent || answer == Silent
	// Silence says nothing of a kind that has never drawn a reply.
	unknown := answer == Silent && k != nil && k.route == nil
	taken := answer == Accepted || unknown && s.passedGate()
	if !unknown {
		s.learnValues(m, taken)
		s.learnEnding(m, taken)
	}
	found := s.marksOf(m)
	failed := answer == Failed
	s.learnMarks(found.order, taken, failed)
	broad := s.learnMarks(found.broad, taken, failed)
	narrow := s.learnMarks(found.narrow, taken, failed)
	run.last = m
	run.refused++
	if taken {
		if m.general {
			run.general = len(run.taken)
		}
		run.trails.extend(m, len(run.taken))
		run.taken = append(run.taken, m)
		run.refused = 0
	}
	if k != nil {
		k.count(m, taken)
	}
	if k != nil && answer == Accepted {
		s.noteRoute(k)
		s.learnReferences(m)
	}
	if broad {
		k.broad.add(&s.dice, run.taken)
	} else if narrow {
		k.narrow.add(&s.dice, run.taken)
	}
	run.pool.addMessage(m, taken)
	s.takeReplies()
}

func (s *Search) takeReplies() {
	for _, h := range s.news {
		s.run.pool.addReply(h)
	}
	s.news = s.news[:0]
}
