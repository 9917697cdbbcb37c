package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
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
	test   func([]Message) int
	budget int // calls of test
	best   []Message
	last   Shrunk
	wins   int
}

// use is a value of a session.
type use struct {
	choice
	message int
	path    string
}

// ShrinkSession returns the fewest messages, with the plainest values, that fail. It calls fails at most budget times,
// which returns how many of some messages the reader had when it failed, or 0 if it did not.
func (s *Space) ShrinkSession(messages []Message, budget int, fails func([]Message) int) ShrunkSession {
	k := &sessionShrinker{Conversation: s.NewConversation(), test: fails, budget: budget, best: messages}
	k.dropMessages()
	const rounds = 3
	for round := 0; round < rounds && k.budget > 0; round++ {
		before := k.wins
		k.countFromStart()
		k.raiseRepeated()
		k.lowerTogether(k.uses(), k.try)
		for i := len(k.best) - 1; i >= 0; i-- {
			k.shrinkMessage(i)
		}
		k.dropMessages()
		if k.wins == before {
			break
		}
	}
	k.dropLinks()
	needed := k.neededUses()
	plain := slices.DeleteFunc(slices.Clone(needed), func(u use) bool { return !u.isPlain() })
	k.lowerTogether(plain, k.tryWhole)
	k.last.Payload = k.best[len(k.best)-1].Payload
	return ShrunkSession{Shrunk: k.last, Messages: k.best, Story: k.story(k.best, needed)}
}

// fails reports whether some messages do, and returns those that it takes.
func (k *sessionShrinker) fails(messages []Message) ([]Message, bool) {
	if k.budget <= 0 || len(messages) == 0 {
		return nil, false
	}
	k.budget--
	sent := k.test(messages)
	return messages[:sent], sent > 0
}

// try adopts some messages if they fail.
func (k *sessionShrinker) try(messages []Message) bool {
	needed, failed := k.fails(messages)
	if failed {
		k.best = needed
		k.wins++
	}
	return failed
}

// keeps reports whether some messages fail at their last.
func (k *sessionShrinker) keeps(messages []Message) bool {
	needed, failed := k.fails(messages)
	return failed && len(needed) == len(messages)
}

// tryWhole adopts some messages if they fail at their last.
func (k *sessionShrinker) tryWhole(messages []Message) bool {
	kept := k.keeps(messages)
	if kept {
		k.best = messages
	}
	return kept
}

// seek gives the conversation the tables that a message finds, if all before it are accepted.
func (c *Conversation) seek(messages []Message, index int) {
	if !c.hasTables {
		return
	}
	for i := range messages[:index+1] {
		c.step(messages, i)
	}
}

// step is seek for a conversation that is at the message before.
func (c *Conversation) step(messages []Message, index int) {
	if index > 0 && !messages[index].Fresh {
		c.Sent(messages[index-1].Payload, false)
		return
	}
	c.Begin()
	for _, payload := range c.space.Prelude {
		c.Sent(payload, false)
	}
}

// dropMessages drops runs of messages, and then pairs, such as a spawn and its despawn, which can only go together.
func (k *sessionShrinker) dropMessages() {
	const mostForPairs = 12
	counters := k.counters()
	drop := func(start, end int, from []Message) {
		fewer := without(from, start, end)
		if !k.try(fewer) && counters != nil {
			k.try(k.renumbered(fewer, counters))
		}
	}
	for before := 0; before != len(k.best) && k.budget > 0; {
		before = len(k.best)
		for run := max(before/2, 1); run > 0; run /= 2 {
			for end := len(k.best); end > 0 && k.budget > 0; end = min(end-run, len(k.best)) {
				drop(max(end-run, 0), end, k.best)
			}
		}
		for j := 1; j < len(k.best) && len(k.best) == before && before <= mostForPairs; j++ {
			for i := 0; i < j && len(k.best) == before; i++ {
				drop(i, i+1, without(k.best, j, j+1))
			}
		}
	}
	for i := 1; i < len(k.best); i++ {
		if k.best[i].Fresh {
			joined := slices.Clone(k.best)
			joined[i].Fresh = false
			k.try(joined)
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

// mostFollowed bounds the messages whose values are looked at together.
const mostFollowed = 512

// planOf returns a message's plan. The conversation must be at that message.
func (c *Conversation) planOf(m *Message) plan {
	if m.plan != nil {
		return *m.plan
	}
	return c.space.CaseOf(m.Payload).plan
}

// uses returns the numbers, lengths and texts of the best messages.
func (k *sessionShrinker) uses() (uses []use) {
	b := k.builder
	for i := range k.best[:min(len(k.best), mostFollowed)] {
		k.step(k.best, i)
		m := &k.best[i]
		p := k.planOf(m)
		if p.damaged != nil || !b.record(p.recipe) {
			continue
		}
		for _, c := range b.choices[:min(len(b.choices), mostSlots)] {
			n := b.value.At(c.Node)
			u := use{c, i, n.Path()}
			if c.Kind == codec.ChooseText {
				u.answer = answer{text: slices.Clone(n.Bytes()), whole: true}
			}
			given := m.Echo && c.Field.Echo != nil || slices.ContainsFunc(m.Links, func(l Link) bool { return l.Path == u.path })
			if !given && c.Kind != codec.ChooseForm && c.Type.Kind != types.Union {
				uses = append(uses, u)
			}
		}
	}
	return uses
}

// changed returns messages with other answers in some places, or nil if they cannot be made.
func (k *sessionShrinker) changed(messages []Message, changes []use) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		k.step(messages, i)
		if !slices.ContainsFunc(changes, func(u use) bool { return u.message == i }) {
			continue
		}
		p := k.planOf(&messages[i])
		for _, u := range changes {
			if u.message == i {
				p.recipe = p.recipe.with(&u.choice, u.answer)
			}
		}
		if !k.builder.build(p) {
			return nil
		}
		messages[i].Payload = slices.Clone(k.builder.payload)
		messages[i].plan = &p
	}
	return messages
}

func (u *use) isPlain() bool { return u.Kind != codec.ChooseText && u.number == u.Zero }

func samePlace(a, b *use) bool { return a.Place == b.Place }

func (u *use) equals(other *use) bool {
	return suits(u.Kind, other.Kind) && u.answer.equals(&other.answer)
}

// lowerTogether changes equal values at once, to the first of 1, 2, 3 or of a, b, c that no earlier ones have.
// If that fails, some may be equal by chance, so it tries those of each type.
func (k *sessionShrinker) lowerTogether(uses []use, try func([]Message) bool) {
	uses = slices.DeleteFunc(k.uncounted(uses), func(u use) bool {
		return u.Kind == codec.ChooseMember || u.scope().span() == 1 && !u.whole
	})
	given := map[codec.ChoiceKind]int{}
	for _, group := range partition(uses, (*use).equals) {
		kind := group[0].Kind
		if len(group) < 2 || kind == codec.ChooseFloat || group[0].isPlain() && len(group) < len(uses) {
			continue
		}
		if k.lowerGroup(group, given[kind], try) {
			given[kind]++
			continue
		}
		for _, part := range partition(group, func(a, b *use) bool { return a.Kind == b.Kind && a.Max == b.Max }) {
			if len(part) > 1 && len(part) < len(group) && k.lowerGroup(part, given[kind], try) {
				given[kind]++
			}
		}
	}
}

// lowerGroup gives equal values the nth plain one, or one of the next few, and reports whether they have that now.
func (k *sessionShrinker) lowerGroup(group []use, nth int, try func([]Message) bool) bool {
	const tries = 3
	for n := nth; n < nth+tries; n++ {
		plain := answer{number: number(n + 1)}
		if group[0].Kind == codec.ChooseText {
			plain = plainTextFor(&group[0], n)
		}
		if plain.equals(&group[0].answer) {
			return true
		}
		if try(k.allWith(group, plain)) {
			return true
		}
	}
	return false
}

// allWith returns the best messages with one answer in some places, or nil if they cannot be made.
func (k *sessionShrinker) allWith(uses []use, a answer) []Message {
	changes := slices.Clone(uses)
	for i := range changes {
		changes[i].answer = a
	}
	return k.changed(k.best, changes)
}

// raiseRepeated gives a number that many messages have a greater value, if fewer of them then reach the failure,
// as when they add up to a limit. It doubles the value while the session still fails, and else takes smaller steps.
func (k *sessionShrinker) raiseRepeated() {
	const many, tries = 3, 8
	for _, uses := range partition(k.uncounted(k.uses()), samePlace) {
		if len(uses) < many || uses[0].Kind != codec.ChooseNumber {
			continue
		}
		reached := slices.MaxFunc(uses, func(a, b use) int { return a.number.Compare(b.number) }).number
		step := reached
		for range tries {
			raised := plus(reached, step).Clamp(uses[0].Min, uses[0].Max)
			if raised.Compare(reached) <= 0 {
				break
			}
			needed, failed := k.fails(k.allWith(uses, answer{number: raised}))
			if !failed {
				step = types.Unsigned(step.Uint64() / 2)
				continue
			}
			reached, step = raised, raised
			if len(needed) < len(k.best) {
				k.best = needed
				k.wins++
			}
		}
	}
}

// plainTextFor returns the nth plain text: one letter, or as many as there were where the length is not the text's own.
func plainTextFor(u *use, nth int) answer {
	letter := []byte{'a' + byte(nth%26)}
	if u.Type.Length.Kind == types.Counted || len(u.text) == 0 {
		letter = bytes.Repeat(letter, len(u.text))
	}
	return answer{text: letter, whole: true}
}

// partition sorts uses into groups, in the order of their first.
func partition(uses []use, alike func(a, b *use) bool) (groups [][]use) {
	for _, u := range uses {
		at := slices.IndexFunc(groups, func(group []use) bool { return alike(&group[0], &u) })
		if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], u)
	}
	return groups
}

// shrinkMessage simplifies one message among the others.
func (k *sessionShrinker) shrinkMessage(i int) {
	if k.budget <= 0 {
		return
	}
	k.seek(k.best, i)
	with := func(payload []byte, p plan) []Message {
		messages := slices.Clone(k.best)
		messages[i].Payload = slices.Clone(payload)
		messages[i].plan = &p
		return messages
	}
	c := &Case{Payload: k.best[i].Payload, plan: k.pinned(k.planOf(&k.best[i]))}
	if k.builder.build(c.plan) {
		c.Payload = slices.Clone(k.builder.payload) // without what a server gave, as those that it is compared with are
	}
	share := k.budget/(i+2) + 1 // which leaves some for the messages before it
	shrunk := k.space.shrink(c, share, func(payload []byte, p plan) bool { return k.keeps(with(payload, p)) })
	if !bytes.Equal(shrunk.Payload, c.Payload) {
		k.wins++
	}
	k.best = with(shrunk.Payload, shrunk.plan)
	if i == len(k.best)-1 {
		k.last = shrunk
	}
}

// pinned returns a plan with pins in the place of its rules, since only pins are lowered.
func (k *sessionShrinker) pinned(p plan) plan {
	b := k.builder
	if p.damaged != nil || !b.record(p.recipe) || len(b.choices) > mostSlots {
		return p
	}
	payload := slices.Clone(b.payload)
	r := recipe{pins: b.pinsFrom(byRule)}
	if b.build(plan{recipe: r}) && bytes.Equal(b.payload, payload) {
		p.recipe = r
	}
	return p
}

// dropLinks gives fields their plain values in place of the server's, where those will do.
func (k *sessionShrinker) dropLinks() {
	for i := range k.best {
		for j := len(k.best[i].Links) - 1; j >= 0; j-- {
			fewer := slices.Clone(k.best)
			fewer[i].Links = slices.Delete(slices.Clone(fewer[i].Links), j, j+1)
			k.tryWhole(fewer)
		}
	}
}

// neededUses returns the plain values that the failure needs: it goes away when one of them alone is changed.
func (k *sessionShrinker) neededUses() (needed []use) {
	for _, u := range k.uses() {
		other := u
		other.number = plus(u.number, number(1))
		switch {
		case k.budget <= 0:
			return needed
		case u.Kind == codec.ChooseText && len(u.text) > 0:
			other.text = bytes.Repeat([]byte("z"), len(u.text))
		case u.Kind == codec.ChooseFloat:
			other.number = floatBits(1, u.Type.Width)
		case u.Kind == codec.ChooseLength || !other.number.Within(u.Min, u.Max):
			continue
		}
		if !u.isPlain() && !u.whole {
			continue
		}
		changed := k.changed(k.best, []use{other})
		if changed != nil && !k.keeps(changed) {
			needed = append(needed, u)
		}
	}
	return needed
}
