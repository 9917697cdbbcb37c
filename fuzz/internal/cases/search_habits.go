package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// way is how a value is chosen.
type way uint8

const (
	plainWay   way = iota // the recipe's own
	smallWay              // one of the first few
	edgeWay               // the greatest, or near that or half of it
	anyWay                // as for a single message
	knownWay              // one that the reader has accepted here in any session
	limitWay              // the greatest that it has accepted here, or one between that and the field's own
	sameWay               // the last that it accepted here
	nextWay               // one more than that
	resumeWay             // one more than the last that was sent here, accepted or not
	sumWay                // the last that it accepted here, plus another number of that message
	besideWay             // that of another field of this message, or one off
	nearWay               // one off any value of the session
	refusedWay            // one from a message that was rejected
	ways
)

// shares says how often each way is taken before anything has been learnt.
var shares = [ways]uint64{
	plainWay:   4,
	smallWay:   12,
	edgeWay:    6,
	anyWay:     6,
	knownWay:   4,
	limitWay:   6,
	sameWay:    6,
	nextWay:    6,
	resumeWay:  1,
	sumWay:     1,
	besideWay:  3,
	nearWay:    3,
	refusedWay: 1,
}

// favourites are the ways of which each field has one for a phase, or none. So some fields stay put while others change.
var favourites = [...]way{
	sameWay, sameWay, sameWay, nextWay, limitWay,
	noFavourite, noFavourite, noFavourite, noFavourite,
}

const noFavourite = ways

// favouriteShare is that of such a way, and of a field that this one refers to.
const favouriteShare = 200

// The shares of taking a value from a field of the session: one that has the same name or type, and any other.
const alikeShare, otherShare = 8, 2

// tally counts how the reader took the values that were chosen in one way.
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

// weight makes a way that is accepted twice as often eight times as likely.
func (t *tally) weight() uint64 {
	rate := t.rate()
	return rate*rate*rate + 1
}

// habit is what has been learnt about a field.
type habit struct {
	ways     [ways]tally
	supplies map[uint64]*tally // by the source's id
	greatest types.Int         // that was accepted
	known    []answer          // some that were accepted
	// A counter's, for when it follows a rejected message.
	afterAccepted, afterSent tally
}

const mostKnown = 16

// habitOf returns that of a field. Its first use in a session has one of its own, since other values suit it.
func (s *Search) habitOf(v *slot) *habit {
	id := v.setting
	if s.run.pool.find(v.setting) != nil {
		id++
	}
	if s.habits[id] == nil {
		s.habits[id] = &habit{supplies: map[uint64]*tally{}}
	}
	return s.habits[id]
}

func (h *habit) tallyOf(from *supply) *tally {
	if h.supplies[from.id] == nil {
		h.supplies[from.id] = &tally{}
	}
	return h.supplies[from.id]
}

// refusesSame reports whether the next value is accepted some times as often as the same one.
func (h *habit) refusesSame(times uint64) bool {
	same := &h.ways[sameWay]
	return same.tries >= 4 && times*same.rate() < max(h.ways[nextWay].rate(), h.ways[resumeWay].rate())
}

func (s *Search) learnValues(m *draft, accepted bool) {
	// A rejection is most likely that of a wild value, or of a kind that the reader never accepts.
	wild := slices.ContainsFunc(m.slots, func(v slot) bool { return v.wild })
	untaken := m.kind != nil && m.kind.route == nil
	for i := range m.slots {
		v := &m.slots[i]
		blameless := wild && !v.wild || untaken && s.hasGate() && slices.Contains(s.header, v.place)
		if v.tally != nil && (accepted || !blameless) {
			v.tally.add(accepted)
		}
		if accepted {
			s.habitOf(v).remember(&s.dice, v.answer)
		}
	}
}

func (h *habit) remember(d *dice, a answer) {
	if a.number.Compare(h.greatest) > 0 {
		h.greatest = a.number
	}
	if slices.ContainsFunc(h.known, func(old answer) bool { return old.equals(&a) }) {
		return
	}
	if len(h.known) < mostKnown {
		h.known = append(h.known, a)
	} else {
		h.known[d.below(mostKnown)] = a
	}
}
