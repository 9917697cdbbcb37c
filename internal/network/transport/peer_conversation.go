package transport

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxSegment is the most of a stream that one IPv4 packet holds.
const maxSegment = 65535 - 20 - 20

// Sent is a datagram of a [Conversation], or the next piece of its stream. An empty piece only acknowledges.
type Sent struct {
	FromServer    bool
	Payload       []byte
	Opens, Closes bool
}

// Conversation runs the two ends of one connection against each other, over a network without faults or delay.
type Conversation struct {
	peers    *Peers
	ends     [2]Peer    // the client's, then the server's
	verifier Connection // reads what they send, as it will be read from a capture
	broken   error      // why no more messages can be sent, or nil
}

// Converse connects a client to a server, and returns their handshake.
func (p *Peers) Converse(now time.Time, options PeerOptions) (*Conversation, []Sent, error) {
	c := &Conversation{peers: p, verifier: p.verifiers.Connect()}
	for i := range c.ends {
		options.Server = i == 1
		end, err := p.New(options)
		if err != nil {
			return nil, nil, err
		}
		c.ends[i] = end
	}
	c.ends[1].Open(now)
	handshake := c.exchange(now, false, c.ends[0].Open(now))
	if p.Stream {
		handshake = []Sent{{Opens: true}, {FromServer: true, Opens: true}, {}}
	}
	c.read(now, handshake, discard{})
	return c, handshake, nil
}

// Say returns the packets that carry a message and acknowledge it. It refuses one that would not be read back as it is.
func (c *Conversation) Say(now time.Time, m *Message) ([]Sent, error) {
	if c.broken != nil {
		return nil, c.broken
	}
	first, err := c.ends[sideIndex(m.FromServer)].Send(now, m)
	if err != nil {
		return nil, err
	}
	var sent []Sent
	if c.peers.Stream {
		for piece := range slices.Chunk(slices.Concat(first...), maxSegment) {
			sent = append(sent, Sent{FromServer: m.FromServer, Payload: piece})
		}
		sent = append(sent, Sent{FromServer: !m.FromServer})
	} else {
		sent = c.exchange(now, m.FromServer, first)
	}
	check := readBack{want: m.Payload}
	c.read(now, sent, &check)
	if check.isExact() {
		return sent, nil
	}
	c.verifier.Close(&check)
	if !c.peers.Stream { // both ends count on packets that are not written
		c.broken = errors.New("an earlier message of this connection could not be written")
	}
	return nil, check.fault()
}

// End returns the packets with which the client leaves, and frees what is held.
func (c *Conversation) End(now time.Time) []Sent {
	sent := c.exchange(now, false, c.ends[0].Close(now))
	c.ends[1].Close(now)
	c.verifier.Close(discard{})
	if c.peers.Stream {
		return []Sent{{Closes: true}, {FromServer: true, Closes: true}}
	}
	return sent
}

// exchange delivers some datagrams, and the answers to them, until both ends are quiet.
func (c *Conversation) exchange(now time.Time, fromServer bool, datagrams [][]byte) (sent []Sent) {
	post := func(fromServer bool, datagrams [][]byte) {
		for _, datagram := range datagrams {
			sent = append(sent, Sent{FromServer: fromServer, Payload: bytes.Clone(datagram)})
		}
	}
	post(fromServer, datagrams)
	for next := 0; next < len(sent); next++ { //nolint:intrange // the list grows
		toServer := !sent[next].FromServer
		post(toServer, c.ends[sideIndex(toServer)].Receive(now, sent[next].Payload, discard{}))
	}
	return sent
}

func (c *Conversation) read(now time.Time, sent []Sent, sink Sink) {
	for _, s := range sent {
		c.verifier.Packet(&Packet{Stream: c.peers.Stream, Time: now, Payload: s.Payload, Opens: s.Opens}, s.FromServer, sink)
	}
}

// readBack is a sink that expects one message.
type readBack struct {
	discard
	want   []byte
	count  int
	equal  bool
	reason string // of the first loss
}

func (r *readBack) Message(m Message) {
	r.count++
	r.equal = bytes.Equal(m.Payload, r.want)
}

func (r *readBack) Lost(_ bool, reason string) {
	if r.reason == "" {
		r.reason = reason
	}
}

func (r *readBack) isExact() bool { return r.count == 1 && r.equal && r.reason == "" }

func (r *readBack) fault() error {
	switch {
	case r.reason != "":
		return fmt.Errorf("the transport would not read this message back: %s", r.reason)
	case r.count == 1:
		return errors.New("the transport would read this message back with other bytes")
	}
	return fmt.Errorf("the transport would read this message back as %d messages", r.count)
}
