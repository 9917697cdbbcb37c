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
	builder   *builder
	tamperer  *random
	dice      dice
	length    int
	kinds     []*kind
	named     map[string]*kind
	header    []uint64 // the places that every kind has
	prelude   []*draft
	captures  [][]*draft
	sweep     func() (*Case, bool)
	stopSweep func()
	echoes    bool // the messages have @echo fields
	sessions  int
	total     int // messages

	habits     map[uint64]*habit
	references map[uint64]*reference
	classes    map[uint64]uint64  // by setting
	guessed    map[uint64]bool    // settings that are taken to have names
	silent     bool               // the reader is a server that has left a message unanswered
	refers     map[[2]uint64]bool // from one setting to another
	marks      map[uint64]mark
	run        sessionState
	making     making
}

// sessionState is what a search knows of the present session.
type sessionState struct {
	yield   func(*Message) bool
	left    int     // messages
	refused int     // in a row
	daring  int     // in 16 messages, how many have a value that ignores what was learnt
	mood    uint64  // gives each field its favourite way in this phase
	general int     // the index of the last taken message that is general, or 0
	topic   []*kind // those that are about what its opening was
	pending *draft
	taken   []*draft // not rejected
	last    *draft   // taken or not
	pool    pool
	trails  trails
}

// NewSearch returns a search for sessions of at most length messages. Captures are real sessions. Close it after use.
func (s *Space) NewSearch(seed uint64, length int, captures [][][]byte) *Search {
	c := s.NewConversation()
	search := &Search{
		Space: c.space, Conversation: c, builder: c.space.newBuilder(), tamperer: c.space.newRandom(^seed), dice: dice(mix(seed, 1)),
		length: length, named: map[string]*kind{}, habits: map[uint64]*habit{},
		references: map[uint64]*reference{}, classes: map[uint64]uint64{}, guessed: map[uint64]bool{}, refers: map[[2]uint64]bool{},
		marks: map[uint64]mark{},
	}
	search.sweep, search.stopSweep = iter.Pull(s.Cases(seed))
	search.echoes = s.Root.Has(types.Echoes)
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
		s.send(s.numbered(&draft{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes, plan: &p}}))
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
	s.learnMarks(found.order, taken, answer == Failed)
	broad, narrow := s.learnMarks(found.broad, taken, answer == Failed), s.learnMarks(found.narrow, taken, answer == Failed)
	run.last = m
	run.refused++
	if taken {
		if m.general {
			run.general = len(run.taken)
		}
		run.trails.extend(m, len(run.taken))
		run.taken, run.refused = append(run.taken, m), 0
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
