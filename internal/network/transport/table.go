package transport

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/types"
)

// Row is all that is known of a built-in transport. Help, completion, the checker and the guesser read these.
type Row struct {
	Name    string
	Options []string // what may stand between its parentheses, one or several
	Stream  bool     // it runs over TCP
	// Declared is the type, in the library of this name, that says the transport in the schema language. Such a row has no reader.
	Declared string
	// Caveat says why a server will not accept a recorded connection that is sent again as it is.
	Caveat string

	reader func(p *pool, options []string) (connect func() Connection, err error)
	// candidates makes what a [Guesser] needs to know the transport and its variants.
	candidates func() []candidate
	// peer makes the transport's part of a [Peer], on a link whose reader is this row's.
	peer func(*link, PeerOptions) (dialect, error)
	// deliveries are those of a declared transport's channels.
	deliveries []string
}

const needsAcks = " server expects acknowledgements of its own reliable packets, which a recording does not give"

var rows = []Row{
	{Name: "udp", reader: plain(func(*pool) Connection { return udp{} })},
	{Name: "tcp", Stream: true, reader: plain(newBareTCP)},
	{
		Name: "enet", Options: []string{"crc32", "range", "zlib", "zstd", "csharp", "crc64"}, reader: enetReader, candidates: enetCandidates,
		peer:   newENetPeer,
		Caveat: "an ENet server assigns a peer id and a session to each connection, and ignores recorded datagrams that carry others",
	},
	{
		Name: "litenetlib", Options: []string{"crc32c"}, reader: liteReader, candidates: liteCandidates, peer: newLitePeer,
		Caveat: "a LiteNetLib server expects answers to its own pings and reliable packets, which a recording does not give",
	},
	{
		Name: "utp", reader: plain(func(p *pool) Connection { return newUTP(p) }), candidates: knownBy(utpEvidence), peer: newUTPPeer,
		Caveat: "a Unity Transport server expects acknowledgements of its own reliable packets, and Netcode assigns client and object ids anew",
	},
	{Name: "kcp", Declared: "Datagram", candidates: kcpCandidates, Caveat: "a KCP" + needsAcks},
	{
		Name: "kcp2k", Declared: "Datagram", candidates: knownBy(kcp2kEvidence), peer: newKCP2KPeer, deliveries: kcp2kDeliveries,
		Caveat: "a kcp2k server chooses a cookie for each connection, and ignores recorded datagrams that carry another",
	},
	{Name: "raknet", Declared: "Datagram", candidates: knownBy(rakNetEvidence), Caveat: "a RakNet" + needsAcks},
	{Name: "photon", Declared: "Datagram", candidates: knownBy(photonEvidence), Caveat: "a Photon" + needsAcks},
	{Name: "websocket", Declared: "Frame", Stream: true, candidates: knownBy(webSocketEvidence)},
}

// plain is the reader of a transport that takes no options.
func plain(connect func(*pool) Connection) func(*pool, []string) (func() Connection, error) {
	return func(p *pool, _ []string) (func() Connection, error) {
		return func() Connection { return connect(p) }, nil
	}
}

// Forms lists the transports as a user writes them. Any integer type may stand for the u16, and any type for Frame.
func Forms() (forms []string) {
	for _, row := range rows {
		forms = append(forms, row.Name)
		for _, option := range row.Options {
			forms = append(forms, row.Name+"("+option+")")
		}
		if row.Name == "tcp" {
			forms = append(forms, "tcp(u16)", "stream(Frame)")
		}
	}
	return forms
}

// Split returns a spec's name in lower case, and the text between its parentheses: "tcp" and "u16" for "TCP( u16 )".
func Split(spec string) (name, argument string) {
	name, rest, _ := strings.Cut(strings.TrimSpace(spec), "(")
	return strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(strings.TrimSuffix(rest, ")"))
}

// specOf writes a transport with those of the options that are not empty.
func specOf(name string, options ...string) string {
	options = slices.DeleteFunc(options, func(option string) bool { return option == "" })
	if len(options) == 0 {
		return name
	}
	return name + "(" + strings.Join(options, ",") + ")"
}

// Find returns the row that a spec names, in any letter case and spacing, or nil.
func Find(spec string) *Row {
	name, _ := Split(spec)
	at := slices.IndexFunc(rows, func(row Row) bool { return row.Name == name })
	if at >= 0 {
		return &rows[at]
	}
	return nil
}

// rowOf returns the row of a protocol's transport, or nil for a game's own, which may have a row's name.
func rowOf(p *types.Protocol) *Row {
	if p.Declared != nil && p.Declared.Type.Name == p.Transport {
		return nil
	}
	return Find(p.Transport)
}

// IsPlain reports whether a spec makes each UDP datagram a message.
func IsPlain(spec string) bool {
	spec = strings.TrimSpace(spec)
	return spec == "" || strings.EqualFold(spec, "udp")
}

// OverTCP reports whether a protocol's transport reads streams.
func OverTCP(p *types.Protocol) bool {
	if p.Declared != nil {
		return p.Declared.Stream
	}
	row := Find(p.Transport)
	return row != nil && row.Stream
}

// IsWritten reports whether a protocol's messages can be sent as they are, or after a length prefix.
func IsWritten(p *types.Protocol) bool {
	if p.Declared != nil {
		return p.Declared.Stream && !p.Declared.Type.Has(types.Delivers)
	}
	return IsPlain(p.Transport) || OverTCP(p)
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

// New returns the transport that spec names, in any letter case and spacing. It is not safe for concurrent use.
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
		return nil, fmt.Errorf("the transport %s is written in the schema language, so it needs a schema that was loaded with it", row.Name)
	}
	connect, err := row.reader(pool, chosen)
	return &Transport{Stream: row.Stream, Connect: connect}, err
}

// Parse returns the row of a built-in transport, and the options that a spec gives it, in lower case.
func Parse(spec string) (row *Row, options []string, err error) {
	name, argument := Split(spec)
	row = Find(spec)
	switch {
	case strings.Count(spec, "(") != strings.Count(spec, ")"):
		return nil, nil, fmt.Errorf("transport %q has unbalanced parentheses", spec)
	case row == nil:
		return nil, nil, fmt.Errorf("unknown transport %s%s; the transports are %s, or a type that has a @deliver",
			name, spelling.Suggest(name, Forms()), strings.Join(Forms(), ", "))
	case argument == "":
		return row, nil, nil
	case name == "tcp":
		return nil, nil, fmt.Errorf("transport %q needs the type of its length prefix, as in tcp(u16)", spec)
	case row.Options == nil:
		return nil, nil, fmt.Errorf("transport %s takes no options, but has %q", name, argument)
	}
	for option := range strings.SplitSeq(strings.ToLower(argument), ",") {
		option = strings.TrimSpace(option)
		if !slices.Contains(row.Options, option) {
			return nil, nil, fmt.Errorf("transport %s has no option %q%s; its options are %s",
				name, option, spelling.Suggest(option, row.Options), strings.Join(row.Options, ", "))
		}
		options = append(options, option)
	}
	if row.reader != nil {
		_, err = row.reader(&pool{}, options)
	}
	return row, options, err
}

// udp takes each datagram for a message.
type udp struct{}

func (udp) Packet(packet *Packet, fromServer bool, sink Sink) {
	sink.Message(Message{Payload: packet.Payload, FromServer: fromServer, Channel: noChannel, Missing: packet.Missing})
}

func (udp) Close(Sink) {}
