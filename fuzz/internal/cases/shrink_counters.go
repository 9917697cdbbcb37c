package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// headers returns the uses of each header field: a number that the first message and most of the others have.
func (sh *sessionShrinker) headers() [][]valueUse {
	return slices.DeleteFunc(partition(sh.uses(), samePlace), func(uses []valueUse) bool {
		return uses[0].message > 0 || uses[0].Kind != codec.ChooseNumber || 4*len(uses) < 3*len(sh.best)
	})
}

// counters returns the first use of each such number that is mostly one more than in the message before.
func (sh *sessionShrinker) counters() (firsts []valueUse) {
	for _, uses := range sh.headers() {
		steps := 0
		for i, u := range uses[1:] {
			if u.number == plus(uses[i].number, number(1)) {
				steps++
			}
		}
		if steps > 0 && 3*steps >= len(uses)-1 {
			firsts = append(firsts, uses[0])
		}
	}
	return firsts
}

// withoutCounters returns uses without those of counters, which equal other values by chance and cannot change with them.
func (sh *sessionShrinker) withoutCounters(uses []valueUse) []valueUse {
	counters := sh.counters()
	return slices.DeleteFunc(uses, func(u valueUse) bool {
		return slices.ContainsFunc(counters, func(first valueUse) bool { return samePlace(&first, &u) })
	})
}

// countFromStart numbers the messages from 0, or else from 1, in each header that never has a value twice in a row.
// A reader that wants only a later number than the last takes many others, which cannot be lowered one at a time.
func (sh *sessionShrinker) countFromStart() {
	for _, uses := range sh.headers() {
		runs := slices.CompactFunc(slices.Clone(uses), func(a, b valueUse) bool { return a.number == b.number })
		if len(uses) < 2 || len(runs) < len(uses) {
			continue
		}
		first := uses[0]
		for start := range 2 {
			first.number = plus(first.Zero, number(start))
			if sh.tryWhole(sh.renumbered(sh.best, []valueUse{first})) {
				break
			}
		}
	}
}

// renumbered returns messages whose counters have no gaps, or nil if they cannot be made.
func (sh *sessionShrinker) renumbered(messages []Message, counters []valueUse) []Message {
	var changes []valueUse
	for _, u := range counters {
		first := u.number
		for i := range messages {
			u.message = i
			if messages[i].Fresh {
				u.number = first
			}
			changes = append(changes, u)
			u.number = plus(u.number, number(1))
		}
	}
	return sh.changed(messages, changes)
}
