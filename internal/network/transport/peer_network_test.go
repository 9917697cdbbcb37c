package transport_test

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

var epoch = time.Unix(1.7e9, 0)

func peersOf(t testing.TB, spec string) *transport.Peers {
	s, err := schema.Parse("t.pks", "struct F { n u8; body bytes(n) }", schema.Options{Transport: spec})
	require.NoError(t, err)
	peers, err := transport.NewPeers(s.Schema, s.Codec, codec.Limits{})
	require.NoError(t, err)
	return peers
}

// inbox is a sink that keeps messages and losses.
type inbox struct {
	messages []transport.Message
	losses   []string
}

func (i *inbox) Message(m transport.Message) {
	m.Payload = bytes.Clone(m.Payload)
	i.messages = append(i.messages, m)
}

func (i *inbox) Lost(_ bool, reason string) { i.losses = append(i.losses, reason) }
func (i *inbox) Restart()                   { i.losses = append(i.losses, "restart") }
func (*inbox) Control(string)               {}

const client, server = 0, 1

// network joins two peers. It loses, repeats and delays a share of their datagrams.
type network struct {
	t       testing.TB
	ends    [2]transport.Peer
	got     [2]inbox
	now     time.Time
	random  *rand.Rand
	faults  float64
	deaf    [2]bool // nothing reaches that end
	pending []flying
	sent    [2]int // datagrams
}

type flying struct {
	to   int
	due  time.Time
	data []byte
}

func newNetwork(t testing.TB, spec string, options transport.PeerOptions, faults float64) *network {
	n := &network{t: t, now: epoch, random: rand.New(rand.NewPCG(options.Seed, 1)), faults: faults}
	for end := range n.ends {
		var err error
		n.ends[end], err = peersOf(t, spec).New(options)
		require.NoError(t, err)
		n.post(end, n.ends[end].Open(n.now))
		options = transport.PeerOptions{Server: true, Seed: options.Seed}
	}
	return n
}

func connected(t testing.TB, spec string, options transport.PeerOptions, faults float64) *network {
	n := newNetwork(t, spec, options, faults)
	n.runUntil(func() bool { return n.ends[client].Status().Connected && n.ends[server].Status().Connected })
	return n
}

func (n *network) post(from int, datagrams [][]byte) {
	happens := func() bool { return n.random.Float64() < n.faults }
	for _, data := range datagrams {
		n.sent[from]++
		for again := !happens(); again; again = happens() {
			due := n.now
			if happens() {
				due = due.Add(time.Duration(n.random.IntN(200)) * time.Millisecond)
			}
			n.pending = append(n.pending, flying{1 - from, due, bytes.Clone(data)})
		}
	}
}

func (n *network) step() {
	n.now = n.now.Add(transport.TickInterval)
	pending := n.pending
	n.pending = nil
	for _, f := range pending {
		if f.due.After(n.now) {
			n.pending = append(n.pending, f)
		} else if !n.deaf[f.to] {
			n.post(f.to, n.ends[f.to].Receive(n.now, f.data, &n.got[f.to]))
			clear(f.data) // a peer may not keep it
		}
	}
	for end, peer := range n.ends {
		n.post(end, peer.Tick(n.now))
	}
}

func (n *network) run(d time.Duration) {
	for range d / transport.TickInterval {
		n.step()
	}
}

func (n *network) runUntil(done func() bool) {
	n.t.Helper()
	for start := n.now; !done(); n.step() {
		require.Less(n.t, n.now.Sub(start), 10*time.Minute, "%+v %+v", n.ends[client].Status(), n.ends[server].Status())
	}
}

// runUntilQuiet runs until all is acknowledged, and all that was delayed has come.
func (n *network) runUntilQuiet() {
	n.t.Helper()
	n.runUntil(func() bool { return n.ends[client].Status().Unacked+n.ends[server].Status().Unacked == 0 })
	n.run(time.Second)
}

func (n *network) send(from int, m transport.Message) {
	n.t.Helper()
	datagrams, err := n.ends[from].Send(n.now, &m)
	require.NoError(n.t, err)
	n.post(from, datagrams)
}
