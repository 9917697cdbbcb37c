package transport

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pktool/pktool/captures"
)

// Known lists the transports, for help texts and errors.
const Known = "udp, tcp(u16) with any integer type as the length prefix, enet, enet(crc32), enet(zlib), enet(zstd), litenetlib, utp"

// DefaultMaxSize is the largest message, in bytes, unless [Options] say otherwise. It is ENet's own limit.
const DefaultMaxSize = 32 << 20

// Options hold what a transport needs beside its name.
type Options struct {
	// Prefix reads the length prefix of tcp(T) from the start of its argument.
	// It returns the message's length and the prefix's own size, which is 0 when more bytes are needed.
	Prefix func([]byte) (length uint64, size int, err error)
	// MaxSize is the largest message in bytes; 0 means [DefaultMaxSize].
	MaxSize int
}

// Split returns a spec's name in lower case, and the text between its parentheses: "tcp" and "u16" for "TCP( u16 )".
func Split(spec string) (name, argument string) {
	name, rest, _ := strings.Cut(strings.TrimSpace(spec), "(")
	return strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(strings.TrimSuffix(rest, ")"))
}

// New returns the transport that spec names, in any letter case and spacing. It is not safe for concurrent use.
func New(spec string, options Options) (Transport, error) {
	if strings.Count(spec, "(") != strings.Count(spec, ")") {
		return nil, fmt.Errorf("transport %q has unbalanced parentheses", spec)
	}
	pool := &pool{maxSize: cmp.Or(options.MaxSize, DefaultMaxSize)}
	name, argument := Split(spec)
	var connect func() Connection
	switch name {
	case "tcp":
		if argument == "" || options.Prefix == nil {
			return nil, fmt.Errorf("transport %q needs the type of its length prefix, as in tcp(u16)", spec)
		}
		format := &tcpFormat{framing: framing{prefix: options.Prefix}, pool: pool}
		return factory{captures.TCP, func() Connection { return &tcp{format: format} }}, nil
	case "enet":
		format, err := parseENetFormat(argument)
		if err != nil {
			return nil, err
		}
		return factory{captures.UDP, func() Connection { return newENet(pool, format) }}, nil
	case "udp":
		connect = func() Connection { return udp{} }
	case "litenetlib":
		connect = func() Connection { return newLiteNet(pool) }
	case "utp":
		connect = func() Connection { return newUTP(pool) }
	default:
		return nil, fmt.Errorf("unknown transport %q; the transports are %s", spec, Known)
	}
	if argument != "" {
		return nil, fmt.Errorf("transport %s takes no options, but has %q", name, argument)
	}
	return factory{captures.UDP, connect}, nil
}

// ReplayCaveat says why a server will not accept a recorded connection that is sent again as it is, or returns "".
func ReplayCaveat(spec string) string {
	switch name, _ := Split(spec); name {
	case "enet":
		return "an ENet server assigns a peer id and a session to each connection, and ignores recorded datagrams that carry others"
	case "litenetlib":
		return "a LiteNetLib server expects answers to its own pings and reliable packets, which a recording does not give"
	case "utp":
		return "a Unity Transport server expects acknowledgements of its own reliable packets, and Netcode assigns client and object ids anew"
	}
	return ""
}

type factory struct {
	protocol captures.Protocol
	connect  func() Connection
}

func (f factory) Protocol() captures.Protocol { return f.protocol }
func (f factory) Connect() Connection         { return f.connect() }

// udp takes each datagram for a message.
type udp struct{}

func (udp) Packet(packet *captures.Packet, fromServer bool, sink Sink) {
	sink.Message(Message{Payload: packet.Payload, FromServer: fromServer, Channel: noChannel, Missing: packet.Missing})
}

func (udp) Close(Sink) {}
