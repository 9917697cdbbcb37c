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

	habits map[uint64]*habit
	marks  map[uint64]*mark
	run    sessionState
	making making
}

// sessionState is what a search knows of the present session.
type sessionState struct {
	yield   func(*Message) bool
	left    int // messages
	refused int // in a row
	daring  int // in 16 messages, how many have a value that ignores what was learnt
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
		length: length, named: map[string]*kind{}, habits: map[uint64]*habit{}, marks: map[uint64]*mark{},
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
		s.open()
		if s.sweeps() {
			s.sendSweep()
		}
		for s.run.left > 0 {
			s.sendPhase()
		}
	}
}

// sweeps decides whether a session goes on with the cases for single messages, of which the first are the most telling.
func (s *Search) sweeps() bool {
	const early = 16_000
	if s.total < early {
		return s.sessions > len(s.captures) && s.sessions%4 == 0
	}
	return s.sessions%16 == 0
}

func (s *Search) sendSweep() {
	for s.run.left > 0 {
		c, _ := s.sweep()
		p := c.plan
		p.tampers, p.damaged = slices.Clone(p.tampers), slices.Clone(p.damaged)
		s.send(&draft{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes, plan: &p}})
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

// mostRefused is how many messages in a row a reader may reject before the session is taken for lost.
const mostRefused = 12

// sendPhase sends some messages of a few kinds, so that each meets the others often.
func (s *Search) sendPhase() {
	d, run := &s.dice, &s.run
	var kinds []*kind
	for range 1 + d.below(5) {
		kinds = append(kinds, s.pickKind())
	}
	for range 4 + d.below(12) {
		switch roll := d.below(32); {
		case run.refused >= mostRefused:
			run.left = 0
		case run.left <= 0:
		case roll < 3 && len(run.taken) > 0:
			s.sendBurst()
		case roll < 6 && len(run.taken) > 0:
			s.sendMade(func() *draft { return s.vary(pick(d, run.taken), d.below(3)) })
		case roll == 6:
			s.sendMade(func() *draft { return s.tamper(s.create(pick(d, kinds))) })
		default:
			s.sendMade(func() *draft { return s.create(pick(d, kinds)) })
		}
	}
}

// pickKind returns any kind, or one that the session has had.
func (s *Search) pickKind() *kind {
	if d := &s.dice; len(s.run.taken) > 0 && d.oneIn(4) {
		if k := pick(d, s.run.taken).kind; k != nil {
			return k
		}
	}
	return pick(&s.dice, s.kinds)
}

// sendBurst repeats the last few messages, so that a table fills up or a counter wraps.
func (s *Search) sendBurst() {
	d, run := &s.dice, &s.run
	cycle := slices.Clone(run.taken[max(len(run.taken)-pick(d, []int{1, 1, 1, 2, 2, 3}), 0):])
	if d.oneIn(8) {
		cycle = []*draft{run.last}
	}
	count, way := pick(d, []int{1, 2, 4, 10, 10, 20, s.length}), d.below(4)
	persists := d.oneIn(8)
	for i := 0; i < count && run.left > 0 && (run.refused < 3 || persists); i++ {
		model := cycle[i%len(cycle)]
		s.sendMade(func() *draft {
			switch {
			case way == 0:
				return s.vary(model, 0)
			case way == 1 && model.kind != nil:
				return s.create(model.kind)
			}
			return s.advance(model)
		})
	}
}

// sendMade sends the best of a few messages: the one that does what was tried least.
func (s *Search) sendMade(create func() *draft) {
	const candidates, mostTries = 3, 12
	var best *draft
	least := 0
	for tries, found := 0, 0; found < candidates && tries < mostTries; tries++ {
		m := create()
		if m == nil || s.failsAgain(m) {
			continue
		}
		found++
		if tried := s.timesTried(m); best == nil || tried < least {
			best, least = m, tried
		}
	}
	if best == nil {
		best = s.fallback()
	}
	s.send(best)
}

// fallback returns a message when no other could be made, so that every session ends.
func (s *Search) fallback() *draft {
	if m := s.create(pick(&s.dice, s.kinds)); m != nil {
		return m
	}
	c, _ := s.sweep()
	return &draft{Message: Message{Payload: slices.Clone(c.Payload), Echo: s.echoes}}
}

// Learn takes the answer to the last message.
func (s *Search) Learn(answer Answer) {
	run, m := &s.run, s.run.pending
	if m.kind != nil && answer == Accepted {
		m.kind.answered = true
	}
	// Silence says nothing of a kind that never draws a reply.
	taken := answer == Accepted || answer == Silent && m.kind != nil && !m.kind.answered
	if answer != Silent || !taken {
		s.learnValues(m, taken)
	}
	marks := s.marksOf(m)
	run.last = m
	run.refused++
	if taken {
		run.taken, run.refused = append(run.taken, m), 0
		run.trails.extend(m)
	}
	s.learnMarks(m, marks, taken, answer == Failed)
	run.pool.addMessage(m, taken)
	s.takeReplies()
}

func (s *Search) takeReplies() {
	for _, h := range s.news {
		s.run.pool.addReply(h)
	}
	s.news = s.news[:0]
}
