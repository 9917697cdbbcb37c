package replicate_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

// pair returns two variables that are in step.
func pair[T any](reg *replicate.Registry, v T) (owner, replica *replicate.Variable[T]) {
	owner, replica = must(replicate.NewVariable[T](reg)), must(replicate.NewVariable[T](reg))
	var w replicate.Writer
	owner.Value = v
	owner.Write(&w)
	replica.Read(replicate.NewReader(w.Packet()))
	return owner, replica
}

// flush sends a change, if there is one, and returns its size in bits.
func flush[T any](t *testing.T, owner, replica *replicate.Variable[T]) int {
	var w replicate.Writer
	if owner.WriteChange(&w) {
		r := replicate.NewReader(w.Packet())
		replica.ReadChange(r)
		require.NoError(t, r.Finish())
	}
	require.NoError(t, w.Err())
	return w.Pos()
}

func TestVariableSendsNothingWhenUnchanged(t *testing.T) {
	owner, replica := pair(&replicate.Registry{}, Pawn{Health: 300})
	require.Zero(t, flush(t, owner, replica))
	owner.Value.Health = 400
	require.Zero(t, flush(t, owner, replica), "both clamp to 255")
	owner.Value.Health = 9
	require.Equal(t, 10, flush(t, owner, replica))
	require.Equal(t, 9, replica.Value.Health)
	require.Zero(t, flush(t, owner, replica))
}

func TestVariableSeesAChangeInsideASlice(t *testing.T) {
	owner, replica := pair(&replicate.Registry{}, []byte{1, 2})
	owner.Value[1] = 3
	require.Equal(t, 25, flush(t, owner, replica))
	require.Equal(t, []byte{1, 3}, replica.Value)
}

func TestWriteChangeAndReadChangeCountOnlyAsAPair(t *testing.T) {
	writeOnly, readOnly := healthCodec, healthCodec
	writeOnly.ReadChange, readOnly.WriteChange = nil, nil
	for i, c := range []replicate.Codec[Health]{healthCodec, writeOnly, readOnly} {
		var reg replicate.Registry
		require.NoError(t, replicate.RegisterVariable(&reg, c))
		owner, replica := pair(&reg, Health{100, 100})
		owner.Value.CurrentHealth = -1
		require.Equal(t, []int{34, 65, 65}[i], flush(t, owner, replica))
		require.Equal(t, Health{100, -1}, replica.Value)
	}
}

func TestLateJoinerFollowsTheSameChanges(t *testing.T) {
	var reg replicate.Registry
	require.NoError(t, replicate.RegisterVariable(&reg, inventoryCodec()))
	owner, _ := pair(&reg, []Item{{1, 1}})
	owner.Value = append(owner.Value, Item{2, 2})
	var w replicate.Writer
	owner.Write(&w)
	late := must(replicate.NewVariable[[]Item](&reg))
	late.Read(replicate.NewReader(w.Packet()))
	flush(t, owner, late)
	require.Equal(t, owner.Value, late.Value)
}

func TestVariableChangeWithoutABaselineIsAStateError(t *testing.T) {
	change := func(v *replicate.Variable[uint8], text string) error {
		r := replicate.NewReader(packet(text))
		v.ReadChange(r)
		return r.Err()
	}
	fresh := must(replicate.NewVariable[uint8](&replicate.Registry{}))
	requireKind(t, bitio.State, change(fresh, "0300"))
	var w replicate.Writer
	require.False(t, fresh.WriteChange(&w))
	requireKind(t, bitio.State, w.Err())

	_, reconnected := pair(&replicate.Registry{}, uint8(100))
	reconnected.Reset()
	requireKind(t, bitio.State, change(reconnected, "0300"))

	_, damaged := pair(&replicate.Registry{}, uint8(100))
	requireKind(t, bitio.Truncated, change(damaged, "03"))
	requireKind(t, bitio.State, change(damaged, "0300"))
	require.EqualValues(t, 100, damaged.Value)
}

type link struct {
	sender       *replicate.Sender[[]Item]
	receiver     *replicate.Receiver[[]Item]
	mine, theirs []Item
}

func newLink() *link {
	return &link{sender: must(replicate.NewSender(inventoryCodec())), receiver: must(replicate.NewReceiver(inventoryCodec()))}
}

func (l *link) write() replicate.Packet {
	var w replicate.Writer
	l.sender.Write(&w, &l.mine)
	return w.Packet()
}

func (l *link) deliver(p replicate.Packet) (newest bool, err error) {
	r := replicate.NewReader(p)
	seq, newest := l.receiver.Read(r, &l.theirs)
	if r.Finish() == nil {
		l.sender.Ack(seq)
	}
	return newest, r.Err()
}

func TestAcknowledgedBaselinesSurviveLossAndReordering(t *testing.T) {
	random, l := rand.New(rand.NewPCG(1, 2)), newLink()
	type flight struct {
		packet replicate.Packet
		value  []Item
	}
	var network []flight
	applied := 0
	for range 3000 {
		l.mine = mutate(random, l.mine)
		f := flight{l.write(), slices.Clone(l.mine)}
		for range []int{0, 1, 1, 1, 2}[random.IntN(5)] {
			network = append(network, f)
		}
		for len(network) > random.IntN(12) {
			i := random.IntN(len(network))
			if must(l.deliver(network[i].packet)) {
				require.True(t, slices.Equal(network[i].value, l.theirs))
				applied++
			}
			network = slices.Delete(network, i, i+1)
		}
	}
	require.Greater(t, applied, 1000)
}

func TestDeltaWhoseBaselineWasNeverSeenIsAStateError(t *testing.T) {
	l := newLink()
	l.mine = []Item{{1, 100}}
	must(l.deliver(l.write()))
	l.mine[0].Count++
	delta := l.write()

	_, err := newLink().deliver(delta)
	requireKind(t, bitio.State, err)

	l.receiver.Reset()
	_, err = l.deliver(delta)
	require.EqualError(t, err, "bit 33: the baseline is unknown: update 0 was never read, or is too old")
	require.Equal(t, []Item{{1, 100}}, l.theirs)

	l.sender.Reset()
	l.sender.Ack(0) // a stray from the old connection
	require.True(t, must(l.deliver(l.write())))
	require.Equal(t, []Item{{1, 101}}, l.theirs)
}

func TestSequenceNumbersWrap(t *testing.T) {
	l := newLink()
	l.mine = []Item{{}}
	var w replicate.Writer
	skip := func(updates int) {
		for range updates {
			w.Reset()
			l.sender.Write(&w, &l.mine)
		}
	}
	skip(65534)
	var updates []replicate.Packet
	for range 4 { // 65534, 65535, 0, 1
		l.mine[0].Count++
		updates = append(updates, l.write())
		require.True(t, must(l.deliver(updates[len(updates)-1])))
	}
	require.False(t, must(l.deliver(updates[1])), "65535 is older than 1")
	require.Equal(t, l.mine, l.theirs)

	skip(40000)
	l.mine[0].Count++
	require.True(t, must(l.deliver(l.write())), "an update after a long silence is new")
	require.Equal(t, l.mine, l.theirs)
}

func TestTableDropsTheEntryStoredLongestAgo(t *testing.T) {
	table := replicate.Table[string, int]{Size: 2}
	*table.Put("a"), *table.Put("b") = 1, 2
	*table.Put("a") = 3
	*table.Put("c") = 4
	require.Equal(t, []*int{new(3), nil, new(4)}, []*int{table.Get("a"), table.Get("b"), table.Get("c")})
	table.Delete("c")
	*table.Put("d") = 5
	require.Equal(t, []*int{new(3), nil, new(5)}, []*int{table.Get("a"), table.Get("c"), table.Get("d")})
}
