package cases

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// The messages of a session share values, such as an ID, that can only be shrunk together. That is done here.
// The values of a single message are shrunk in shrink.go.

// mostFollowed bounds the messages whose values are looked at together.
const mostFollowed = 512

// valueUse is a value in one message of a session.
type valueUse struct {
	choice
	message int // its index
	path    string
}

func (u *valueUse) isPlain() bool { return u.Kind != codec.ChooseText && u.number == u.Zero }

func samePlace(a, b *valueUse) bool { return a.Place == b.Place }

func (u *valueUse) equals(other *valueUse) bool {
	return interchangeable(u.Kind, other.Kind) && u.answer.equals(&other.answer)
}

// uses returns the numbers, lengths and texts of the best messages.
func (sh *sessionShrinker) uses() (uses []valueUse) {
	b := sh.builder
	for i := range sh.best[:min(len(sh.best), mostFollowed)] {
		sh.seekNext(sh.best, i)
		m := &sh.best[i]
		p := sh.planOf(m)
		if p.raw != nil || !b.buildRecorded(p.spec) {
			continue
		}
		for _, c := range b.choices[:min(len(b.choices), mostFields)] {
			n := b.value.At(c.Node)
			u := valueUse{c, i, n.Path()}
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
func (sh *sessionShrinker) changed(messages []Message, changes []valueUse) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		sh.seekNext(messages, i)
		if !slices.ContainsFunc(changes, func(u valueUse) bool { return u.message == i }) {
			continue
		}
		p := sh.planOf(&messages[i])
		for _, u := range changes {
			if u.message == i {
				p.spec = p.spec.withPin(&u.choice, u.answer)
			}
		}
		if !sh.builder.build(p) {
			return nil
		}
		messages[i].Payload = slices.Clone(sh.builder.payload)
		messages[i].plan = &p
	}
	return messages
}

// allWith returns the best messages with one answer in some places, or nil if they cannot be made.
func (sh *sessionShrinker) allWith(uses []valueUse, a answer) []Message {
	changes := slices.Clone(uses)
	for i := range changes {
		changes[i].answer = a
	}
	return sh.changed(sh.best, changes)
}

// lowerTogether changes equal values at once, to the first of 1, 2, 3 or of a, b, c that no earlier ones have.
// If that fails, some may be equal by chance, so it tries those of each type.
func (sh *sessionShrinker) lowerTogether(uses []valueUse, try func([]Message) bool) {
	uses = slices.DeleteFunc(sh.withoutCounters(uses), func(u valueUse) bool {
		return u.Kind == codec.ChooseMember || u.bounds().span() == 1 && !u.whole
	})
	given := map[codec.ChoiceKind]int{}
	for _, group := range partition(uses, (*valueUse).equals) {
		kind := group[0].Kind
		if len(group) < 2 || kind == codec.ChooseFloat || group[0].isPlain() && len(group) < len(uses) {
			continue
		}
		if sh.lowerGroup(group, given[kind], try) {
			given[kind]++
			continue
		}
		for _, part := range partition(group, func(a, b *valueUse) bool { return a.Kind == b.Kind && a.Max == b.Max }) {
			if len(part) > 1 && len(part) < len(group) && sh.lowerGroup(part, given[kind], try) {
				given[kind]++
			}
		}
	}
}

// lowerGroup gives equal values the nth plain one, or one of the next few, and reports whether they have that now.
func (sh *sessionShrinker) lowerGroup(group []valueUse, nth int, try func([]Message) bool) bool {
	const tries = 3
	for n := nth; n < nth+tries; n++ {
		plain := answer{number: number(n + 1)}
		if group[0].Kind == codec.ChooseText {
			plain = plainTextFor(&group[0], n)
		}
		if plain.equals(&group[0].answer) {
			return true
		}
		if try(sh.allWith(group, plain)) {
			return true
		}
	}
	return false
}

// plainTextFor returns the nth plain text: one letter, or as many as there were where the length is not the text's own.
func plainTextFor(u *valueUse, nth int) answer {
	letter := []byte{'a' + byte(nth%26)}
	if u.Type.Length.Kind == types.Counted || len(u.text) == 0 {
		letter = bytes.Repeat(letter, len(u.text))
	}
	return answer{text: letter, whole: true}
}

// raiseRepeated gives a number that many messages have a greater value, if fewer of them then reach the failure,
// as when they add up to a limit. It doubles the value while the session still fails, and else takes smaller steps.
func (sh *sessionShrinker) raiseRepeated() {
	const many, tries = 3, 8
	for _, uses := range partition(sh.withoutCounters(sh.uses()), samePlace) {
		if len(uses) < many || uses[0].Kind != codec.ChooseNumber {
			continue
		}
		reached := slices.MaxFunc(uses, func(a, b valueUse) int { return a.number.Compare(b.number) }).number
		step := reached
		for range tries {
			raised := plus(reached, step).Clamp(uses[0].Min, uses[0].Max)
			if raised.Compare(reached) <= 0 {
				break
			}
			needed, failed := sh.fails(sh.allWith(uses, answer{number: raised}))
			if !failed {
				step = types.Unsigned(step.Uint64() / 2)
				continue
			}
			reached, step = raised, raised
			if len(needed) < len(sh.best) {
				sh.best = needed
				sh.improvements++
			}
		}
	}
}

// partition sorts uses into groups, in the order of their first.
func partition(uses []valueUse, alike func(a, b *valueUse) bool) (groups [][]valueUse) {
	for _, u := range uses {
		at := slices.IndexFunc(groups, func(group []valueUse) bool { return alike(&group[0], &u) })
		if at < 0 {
			at = len(groups)
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], u)
	}
	return groups
}

// neededUses returns the plain values that the failure needs: it goes away when one of them alone is changed.
func (sh *sessionShrinker) neededUses() (needed []valueUse) {
	for _, u := range sh.uses() {
		other := u
		other.number = plus(u.number, number(1))
		switch {
		case sh.budget <= 0:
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
		changed := sh.changed(sh.best, []valueUse{other})
		if changed != nil && !sh.failsAtLast(changed) {
			needed = append(needed, u)
		}
	}
	return needed
}
