package cases

import (
	"bytes"
	"slices"
)

// ShrunkSession is a short session that fails as a longer one did. Its Shrunk is of the last message.
type ShrunkSession struct {
	Shrunk
	Messages []Message
	Story    []string
}

// sessionShrinker simplifies a session for as long as it fails.
type sessionShrinker struct {
	*Conversation
	test         func([]Message) int // see [Space.ShrinkSession]
	budget       int                 // calls of test that are left
	best         []Message           // the simplest so far that fail
	last         Shrunk              // of the last of those
	improvements int                 // how often best has been simplified
}

// ShrinkSession returns the fewest messages, with the plainest values, that fail. It calls fails at most budget times,
// which returns how many of some messages the reader had when it failed, or 0 if it did not.
func (s *Space) ShrinkSession(messages []Message, budget int, fails func([]Message) int) ShrunkSession {
	sh := &sessionShrinker{Conversation: s.NewConversation(), test: fails, budget: budget, best: messages}
	sh.dropMessages()
	const rounds = 3
	for round := 0; round < rounds && sh.budget > 0; round++ {
		before := sh.improvements
		sh.countFromStart()
		sh.raiseRepeated()
		sh.lowerTogether(sh.uses(), sh.try)
		for i := len(sh.best) - 1; i >= 0; i-- {
			sh.shrinkMessage(i)
		}
		sh.dropMessages()
		if sh.improvements == before {
			break
		}
	}
	sh.dropLinks()
	needed := sh.neededUses()
	plain := slices.DeleteFunc(slices.Clone(needed), func(u valueUse) bool { return !u.isPlain() })
	sh.lowerTogether(plain, sh.tryWhole)
	sh.last.Payload = sh.best[len(sh.best)-1].Payload
	return ShrunkSession{Shrunk: sh.last, Messages: sh.best, Story: sh.story(sh.best, needed)}
}

// fails reports whether some messages fail, and returns those up to the failure.
func (sh *sessionShrinker) fails(messages []Message) ([]Message, bool) {
	if sh.budget <= 0 || len(messages) == 0 {
		return nil, false
	}
	sh.budget--
	sent := sh.test(messages)
	return messages[:sent], sent > 0
}

// try adopts some messages if they fail.
func (sh *sessionShrinker) try(messages []Message) bool {
	needed, failed := sh.fails(messages)
	if failed {
		sh.best = needed
		sh.improvements++
	}
	return failed
}

// failsAtLast reports whether some messages fail at their last.
func (sh *sessionShrinker) failsAtLast(messages []Message) bool {
	needed, failed := sh.fails(messages)
	return failed && len(needed) == len(messages)
}

// tryWhole adopts some messages if they fail at their last.
func (sh *sessionShrinker) tryWhole(messages []Message) bool {
	kept := sh.failsAtLast(messages)
	if kept {
		sh.best = messages
	}
	return kept
}

// dropMessages drops runs of messages, and then pairs, such as a spawn and its despawn, which can only go together.
func (sh *sessionShrinker) dropMessages() {
	const mostForPairs = 12
	counters := sh.counters()
	drop := func(start, end int, from []Message) {
		fewer := without(from, start, end)
		if !sh.try(fewer) && counters != nil {
			sh.try(sh.renumbered(fewer, counters))
		}
	}
	for before := 0; before != len(sh.best) && sh.budget > 0; {
		before = len(sh.best)
		for run := max(before/2, 1); run > 0; run /= 2 {
			for end := len(sh.best); end > 0 && sh.budget > 0; end = min(end-run, len(sh.best)) {
				drop(max(end-run, 0), end, sh.best)
			}
		}
		for j := 1; j < len(sh.best) && len(sh.best) == before && before <= mostForPairs; j++ {
			for i := 0; i < j && len(sh.best) == before; i++ {
				drop(i, i+1, without(sh.best, j, j+1))
			}
		}
	}
	for i := 1; i < len(sh.best); i++ {
		if sh.best[i].Fresh {
			joined := slices.Clone(sh.best)
			joined[i].Fresh = false
			sh.try(joined)
		}
	}
}

// without returns messages less some. A reset among those goes to the next.
func without(messages []Message, start, end int) []Message {
	fewer := slices.Concat(messages[:start], messages[end:])
	if start < len(fewer) {
		reset := slices.ContainsFunc(messages[start:end+1], func(m Message) bool { return m.Fresh })
		fewer[start].Fresh = reset && start > 0
	}
	return fewer
}

// shrinkMessage simplifies one message among the others.
func (sh *sessionShrinker) shrinkMessage(i int) {
	if sh.budget <= 0 {
		return
	}
	sh.seek(sh.best, i)
	with := func(payload []byte, p plan) []Message {
		messages := slices.Clone(sh.best)
		messages[i].Payload = slices.Clone(payload)
		messages[i].plan = &p
		return messages
	}
	c := &Case{Payload: sh.best[i].Payload, plan: sh.pinned(sh.planOf(&sh.best[i]))}
	if sh.builder.build(c.plan) {
		c.Payload = slices.Clone(sh.builder.payload) // without what a server gave, as those that it is compared with are
	}
	share := sh.budget/(i+2) + 1 // which leaves some for the messages before it
	shrunk := sh.space.shrink(c, share, func(payload []byte, p plan) bool { return sh.failsAtLast(with(payload, p)) })
	if !bytes.Equal(shrunk.Payload, c.Payload) {
		sh.improvements++
	}
	sh.best = with(shrunk.Payload, shrunk.plan)
	if i == len(sh.best)-1 {
		sh.last = shrunk
	}
}

// pinned returns a plan with pins in the place of its rules, since only pins are lowered.
func (sh *sessionShrinker) pinned(p plan) plan {
	b := sh.builder
	if p.raw != nil || !b.buildRecorded(p.spec) || len(b.choices) > mostFields {
		return p
	}
	payload := slices.Clone(b.payload)
	spec := valueSpec{pins: b.pinsFrom(byRule)}
	if b.build(plan{spec: spec}) && bytes.Equal(b.payload, payload) {
		p.spec = spec
	}
	return p
}

// dropLinks gives fields their plain values in place of the server's, where those will do.
func (sh *sessionShrinker) dropLinks() {
	for i := range sh.best {
		for j := len(sh.best[i].Links) - 1; j >= 0; j-- {
			fewer := slices.Clone(sh.best)
			fewer[i].Links = slices.Delete(slices.Clone(fewer[i].Links), j, j+1)
			sh.tryWhole(fewer)
		}
	}
}
