package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// strategy is how a value is chosen for a field.
type strategy uint8

const (
	usePlain     strategy = iota // the spec's own
	useSmall                     // one of the first few
	useEdge                      // the greatest, or near that or half of it
	useRandom                    // as for a single message
	useKnown                     // one that the reader has accepted here in any session
	useGreatest                  // the greatest that it has accepted here, or now and then a greater one
	useSame                      // the last that it accepted here
	useNext                      // one more than that
	useAfterSent                 // one more than the last that was sent here, accepted or not
	useSum                       // the last that it accepted here, plus another number of that message
	useSibling                   // that of another field of this message, or one off
	useNearby                    // one off any value of the session
	useRejected                  // one from a message that was rejected

	strategyCount // how many there are
)

// shares says how often each strategy is taken before anything has been learnt.
var shares = [strategyCount]uint64{
	usePlain:     4,
	useSmall:     12,
	useEdge:      6,
	useRandom:    6,
	useKnown:     4,
	useGreatest:  6,
	useSame:      6,
	useNext:      6,
	useAfterSent: 1,
	useSum:       1,
	useSibling:   3,
	useNearby:    3,
	useRejected:  1,
}

// favourites are the strategies of which each field has one for a phase, or none. So some fields stay put while others change.
var favourites = [...]strategy{
	useSame, useSame, useSame, useNext, useGreatest,
	noFavourite, noFavourite, noFavourite, noFavourite,
}

const noFavourite = strategyCount

// favouriteShare is that of such a strategy, and of a field that this one refers to.
const favouriteShare = 200

// The shares of taking a value from a field of the session: one that has the same name or type, and any other.
const alikeShare, otherShare = 8, 2

// tally counts how the reader took the values that were chosen by one strategy.
type tally struct{ tries, accepted uint64 }

func (t *tally) add(accepted bool) {
	const memory = 256 // tries, after which the older ones count half
	t.tries++
	if accepted {
		t.accepted++
	}
	if t.tries == memory {
		t.tries, t.accepted = t.tries/2, t.accepted/2
	}
}

// rate is the share that was accepted, in 4096ths.
func (t *tally) rate() uint64 { return (4096*t.accepted + 2048) / (t.tries + 1) }

// weight makes a strategy that is accepted twice as often eight times as likely.
func (t *tally) weight() uint64 {
	rate := t.rate()
	return rate*rate*rate + 1
}

// fieldStats is what has been learnt about a field.
type fieldStats struct {
	strategies [strategyCount]tally
	sources    map[uint64]*tally // by the source's id
	greatest   types.Int         // that was accepted
	known      []answer          // some that were accepted
	// A counter's, for when it follows a rejected message.
	afterAccepted, afterSent tally
}

const mostKnown = 16

// statsOf returns what has been learnt about a field.
// Its first use in a session is counted apart, since other values suit that.
func (s *Search) statsOf(v *fieldValue) *fieldStats {
	id := v.setting
	if s.session.pool.find(v.setting) != nil {
		id++
	}
	if s.stats[id] == nil {
		s.stats[id] = &fieldStats{sources: map[uint64]*tally{}}
	}
	return s.stats[id]
}

func (stats *fieldStats) tallyOf(from *valueSource) *tally {
	if stats.sources[from.id] == nil {
		stats.sources[from.id] = &tally{}
	}
	return stats.sources[from.id]
}

// rejectsRepeats reports whether the reader accepts the next value at least some times as often as the same one again.
func (stats *fieldStats) rejectsRepeats(times uint64) bool {
	same := &stats.strategies[useSame]
	return same.tries >= 4 && times*same.rate() < max(stats.strategies[useNext].rate(), stats.strategies[useAfterSent].rate())
}

// learnValues counts the reader's response towards the strategy that chose each value of a message.
func (s *Search) learnValues(m *sessionMessage, accepted bool) {
	// A rejection is most likely due to a value that ignored what was learnt, or to a kind that the reader never accepts.
	explored := slices.ContainsFunc(m.values, func(v fieldValue) bool { return v.explored })
	neverAccepted := m.kind != nil && m.kind.route == nil
	for i := range m.values {
		v := &m.values[i]
		blameless := explored && !v.explored || neverAccepted && s.hasPrerequisites() && slices.Contains(s.header, v.place)
		if v.tally != nil && (accepted || !blameless) {
			v.tally.add(accepted)
		}
		if accepted {
			s.statsOf(v).remember(&s.rng, v.answer)
		}
	}
}

func (stats *fieldStats) remember(rng *prng, a answer) {
	if a.number.Compare(stats.greatest) > 0 {
		stats.greatest = a.number
	}
	if slices.ContainsFunc(stats.known, func(old answer) bool { return old.equals(&a) }) {
		return
	}
	if len(stats.known) < mostKnown {
		stats.known = append(stats.known, a)
	} else {
		stats.known[rng.intn(mostKnown)] = a
	}
}
