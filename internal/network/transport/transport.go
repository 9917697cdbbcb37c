package transport

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"
)

// Packet is a UDP datagram, or the next piece of one direction of a TCP stream.
type Packet struct {
	Stream   bool
	Time     time.Time
	Src, Dst netip.AddrPort
	Payload  []byte
	// Missing counts bytes that were sent but not captured. They follow a datagram's payload, and come before a stream's.
	Missing       int
	Opens, Closes bool // it is the first or the last of its direction of a stream
}

// Message is one whole message of the game.
type Message struct {
	Payload    []byte // valid only during the call that receives it
	FromServer bool
	Channel    int    // -1 for a transport without channels
	Missing    int    // bytes of the message that were sent but not captured
	Type       string // the name of its type, where a declared transport has several
	Arguments  string // as a JSON list: those of that type, or the data of ENet's connect command
	// Delivery and Opening are what a [Peer] needs to send the message as it was sent.
	Delivery string // "" for reliable, "unreliable" or "unsequenced"
	Opening  string // how its client connected: a transport's tag and the client's request, or "" if that is unknown
}

// The deliveries of a [Message] beside "", which is reliable.
const (
	unreliable  = "unreliable"
	unsequenced = "unsequenced" // ENet's: unreliable, and in no order
)

// Sink receives what a connection yields.
type Sink interface {
	// Message receives the messages in the order in which the receiving program got them, as far as the capture shows that.
	// Repeats are dropped where the transport numbers its packets.
	Message(Message)
	// Lost reports data that cannot be delivered: a gap, a malformed packet, an expired fragment.
	Lost(fromServer bool, reason string)
	// Control counts something that holds no message, such as an "ack", a "ping" or a "resend".
	Control(kind string)
	// Restart says that a new connection begins between the same addresses.
	Restart()
}

// Connection holds the state of both directions between two addresses.
type Connection interface {
	// Packet takes the next packet. It keeps no reference to the packet or its payload.
	Packet(packet *Packet, fromServer bool, sink Sink)
	// Close delivers what was waiting behind a gap, reports what is incomplete, and frees what is held.
	Close(sink Sink)
}

// Transport makes the connections of one capture, which share one bounded pool of memory.
type Transport struct {
	Stream bool // it takes TCP, and not UDP
	// Connect returns the state of a connection whose start may or may not be in the capture.
	Connect func() Connection
}

// DefaultMaxSize is the largest message, in bytes, unless [Options] say otherwise. It is ENet's own limit.
const DefaultMaxSize = 32 << 20

// Options hold what a transport needs beside its name.
type Options struct {
	// Prefix reads the length prefix of tcp(T) from the start of its argument.
	// It returns the message's length and the prefix's own size, which is 0 when more bytes are needed.
	Prefix func([]byte) (length uint64, size int, err error)
	// MaxSize is the largest message in bytes; 0 means [DefaultMaxSize].
	MaxSize int
	// TableSize is the limit on the tables of the schema, for a transport that it declares; 0 means the default.
	TableSize int
}

// New returns the transport that spec names, in any letter case and spacing, if its reader is in Go. For the others there is
// [Declared]. The result is not safe for concurrent use.
func New(spec string, options Options) (*Transport, error) {
	pool := &pool{maxSize: cmp.Or(options.MaxSize, DefaultMaxSize)}
	name, argument := Split(spec)
	if name == "tcp" && argument != "" && options.Prefix != nil {
		format := &tcpFormat{framing: framing{prefix: options.Prefix}, pool: pool}
		return &Transport{Stream: true, Connect: func() Connection { return &tcp{format: format} }}, nil
	}
	row, chosen, err := Parse(spec)
	if err != nil {
		return nil, err
	}
	if row.reader == nil {
		const reason = "is written in the schema language, so it needs a schema that was loaded with it"
		return nil, fmt.Errorf("the transport %s %s", row.Name, reason)
	}
	connect, err := row.reader(pool, chosen)
	return &Transport{Stream: row.Stream, Connect: connect}, err
}

// discard is a sink that keeps nothing.
type discard struct{}

func (discard) Message(Message) {}

func (discard) Lost(bool, string) {}

func (discard) Control(string) {}

func (discard) Restart() {}
