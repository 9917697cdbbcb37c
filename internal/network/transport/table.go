package transport

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// Row is all that is known of a built-in transport. Help, completion, the checker and the guesser read these.
type Row struct {
	Name    string   // in lower case
	Options []string // what may stand between its parentheses, one or several
	Stream  bool     // it runs over TCP
	// Declared is the outermost layer's type, in the library of schema/lib that is called Name. Such a row has no reader.
	Declared string
	// Caveat says why a server will not accept a recorded connection that is sent again as it is.
	Caveat string

	// reader checks the options, and returns what makes connections. [Parse] calls it too, only for its error.
	reader func(p *pool, options []string) (connect func() Connection, err error)
	// candidates makes what a [Guesser] needs to know the transport and its variants. With nil it is never guessed.
	candidates func() []candidate
	// peer makes the transport's part of a [Peer], on a link whose reader is a connection of this transport.
	// A link runs over UDP only. With nil the transport is only read, unless [IsWritten] holds.
	peer func(*link, PeerOptions) (dialect, error)
	// deliveries gives a declared transport's [Message.Delivery], by channel number.
	deliveries []string
}

const needsAcks = " server expects acknowledgements of its own reliable packets, which a recording does not give"

var rows = []Row{
	{Name: "udp", reader: noOptions(newUDP)},
	{Name: "tcp", Stream: true, reader: noOptions(newBareTCP)},
	{
		Name: "enet", Options: []string{"crc32", "range", "zlib", "zstd", "csharp", "crc64"},
		reader: enetReader, candidates: enetCandidates, peer: newENetPeer,
		Caveat: "an ENet server assigns a peer id and a session to each connection, " +
			"and ignores recorded datagrams that carry others",
	},
	{
		Name: "litenetlib", Options: []string{"crc32c"},
		reader: liteReader, candidates: liteCandidates, peer: newLitePeer,
		Caveat: "a LiteNetLib server expects answers to its own pings and reliable packets, which a recording does not give",
	},
	{
		Name:   "utp",
		reader: noOptions(newUTP), candidates: onlyCandidate(utpEvidence), peer: newUTPPeer,
		Caveat: "a Unity Transport server expects acknowledgements of its own reliable packets, " +
			"and Netcode assigns client and object ids anew",
	},
	{Name: "kcp", Declared: "Datagram", candidates: kcpCandidates, Caveat: "a KCP" + needsAcks},
	{
		Name: "kcp2k", Declared: "Datagram", deliveries: kcp2kDeliveries,
		candidates: onlyCandidate(kcp2kEvidence), peer: newKCP2KPeer,
		Caveat: "a kcp2k server chooses a cookie for each connection, and ignores recorded datagrams that carry another",
	},
	{Name: "raknet", Declared: "Datagram", candidates: onlyCandidate(rakNetEvidence), Caveat: "a RakNet" + needsAcks},
	{Name: "photon", Declared: "Datagram", candidates: onlyCandidate(photonEvidence), Caveat: "a Photon" + needsAcks},
	{Name: "websocket", Declared: "Frame", Stream: true, candidates: onlyCandidate(webSocketEvidence)},
}

// noOptions is the reader of a transport that takes no options.
func noOptions(connect func(*pool) Connection) func(*pool, []string) (func() Connection, error) {
	return func(p *pool, _ []string) (func() Connection, error) {
		return func() Connection { return connect(p) }, nil
	}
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

// IsWritten reports whether a protocol's messages can be sent as they are, or after a length prefix, with no other header.
// It takes that to be so of every Stream row whose reader is in Go.
func IsWritten(p *types.Protocol) bool {
	if p.Declared != nil {
		return p.Declared.Stream && !p.Declared.Type.Has(types.Delivers)
	}
	return IsPlain(p.Transport) || OverTCP(p)
}
