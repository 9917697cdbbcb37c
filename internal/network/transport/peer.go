package transport

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pktool/pktool/internal/network/dialog"
	"github.com/pktool/pktool/internal/network/lengthprefix"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Peer is one end of a connection. It owns no socket and no clock: each call is told the time, and returns
// the datagrams, or the pieces of a stream, to send. They are valid until the next call.
type Peer interface {
	// Open begins the connection. A server's side only begins to listen.
	Open(now time.Time) [][]byte
	// Send takes a message once the peer is connected, for the message's Channel and with its Delivery.
	// Those that the transport does not have are an error; -1 and "" ask for its first reliable channel.
	// Plain UDP and TCP ignore both.
	Send(now time.Time, message *Message) ([][]byte, error)
	// Receive takes what the other end sent, and gives the sink the messages that it completes.
	Receive(now time.Time, packet []byte, sink Sink) [][]byte
	// Ping sends something that holds no message, and that the other end must answer. Until it has, Unacked is above 0.
	// Plain UDP and TCP have no such thing, and send nothing.
	Ping(now time.Time) [][]byte
	// Tick resends and keeps alive. It is due every [TickInterval].
	Tick(now time.Time) [][]byte
	// Close disconnects, and frees what is held.
	Close(now time.Time) [][]byte
	Status() PeerStatus
}

// TickInterval is how often a [Peer] wants its Tick.
const TickInterval = dialog.TickInterval

// PeerStatus is how a connection stands.
type PeerStatus struct {
	Connected bool  // the handshake is done, and the connection has not ended
	Ended     error // why it has: the other end refused it, closed it or fell silent. It is nil after Close
	Unacked   int   // bytes of reliable messages that are not acknowledged yet, whether or not they have gone out
}

// PeerOptions set up one end of a connection.
type PeerOptions struct {
	Server  bool
	Opening string // a recorded client's [Message.Opening], to connect as it did; "" connects with the library's defaults
	// Arguments are those of a recorded [Message]. They give the connect data where there is no Opening.
	Arguments string
	Seed      uint64 // of the ids that the peer chooses
}

// Peers makes the ends of a protocol's connections.
// They share one pool of memory, so calls to them may not run concurrently.
type Peers struct {
	Stream bool // they take TCP, and not UDP
	New    func(PeerOptions) (Peer, error)

	verifiers *Transport // read conversations, with a pool of their own, as a capture has
}

// HasPeers reports whether [NewPeers] takes a protocol's transport.
func HasPeers(p *types.Protocol) bool {
	row := rowOf(p)
	return IsWritten(p) || row != nil && row.peer != nil
}

// NewPeers returns the peers of a schema's transport, or says that it has none.
func NewPeers(s *types.Schema, c *codec.Codec, limits codec.Limits) (*Peers, error) {
	protocol := &s.Protocol
	if !HasPeers(protocol) {
		return nil, fmt.Errorf("pktool reads the transport %s, but cannot connect with it", protocol.Transport)
	}
	options := Options{MaxSize: limits.Size}
	var prefix *lengthprefix.Codec
	if protocol.Prefix != nil {
		prefix = lengthprefix.New(c, protocol.Prefix)
		options.Prefix = prefix.Read
	}
	newReader := func() (*Transport, error) {
		if protocol.Declared != nil {
			return Declared(s, c, limits, options), nil
		}
		return New(cmp.Or(protocol.Transport, "udp"), options)
	}
	reader, err := newReader()
	if err != nil {
		return nil, err
	}
	peers := plainPeers(reader, prefix)
	if !IsWritten(protocol) {
		peers = linkedPeers(reader, rowOf(protocol), cmp.Or(limits.Size, DefaultMaxSize))
	}
	peers.verifiers, err = newReader()
	return peers, err
}
