package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/codec"
)

// headers returns the uses of each number that the first message and most of the others have.
func (k *sessionShrinker) headers() [][]use {
	return slices.DeleteFunc(partition(k.uses(), samePlace), func(uses []use) bool {
		return uses[0].message > 0 || uses[0].Kind != codec.ChooseNumber || 4*len(uses) < 3*len(k.best)
	})
}

// counters returns the first use of each such number that is mostly one more than in the message before.
func (k *sessionShrinker) counters() (firsts []use) {
	for _, uses := range k.headers() {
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

// uncounted returns uses without those of counters, which equal other values by chance and cannot change with them.
func (k *sessionShrinker) uncounted(uses []use) []use {
	counters := k.counters()
	return slices.DeleteFunc(uses, func(u use) bool {
		return slices.ContainsFunc(counters, func(first use) bool { return samePlace(&first, &u) })
	})
}

// countFromStart numbers the messages from 0, or else from 1, in each header that never has a value twice in a row.
// A reader that wants only a later number than the last takes many others, which cannot be lowered one at a time.
func (k *sessionShrinker) countFromStart() {
	for _, uses := range k.headers() {
		runs := slices.CompactFunc(slices.Clone(uses), func(a, b use) bool { return a.number == b.number })
		if len(uses) < 2 || len(runs) < len(uses) {
			continue
		}
		first := uses[0]
		for start := range 2 {
			first.number = plus(first.Zero, number(start))
			if k.tryWhole(k.renumbered(k.best, []use{first})) {
				break
			}
		}
	}
}

// renumbered returns messages whose counters have no gaps, or nil if they cannot be made.
func (k *sessionShrinker) renumbered(messages []Message, counters []use) []Message {
	var changes []use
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
	return k.changed(messages, changes)
}
