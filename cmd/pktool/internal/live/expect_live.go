package live

import (
	"encoding/binary"
	"io"
	"net/netip"
	"os"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/types"
)

// trafficLog keeps the packets of a run in a temporary pcapng file, so that the live replies pass through the same
// pipeline as the recorded ones, with its transports, tables and limits.
//
// The pipeline tells connections apart by their addresses alone, and the system may give a new socket the port of
// a closed one. So the log has made-up addresses: one for the server, and for each client one that holds its numbers.
type trafficLog struct {
	file   *os.File
	writer *captures.Writer
	sender types.Sender // the side that the replay plays
}

func newTrafficLog(file *os.File, sender types.Sender) *trafficLog {
	return &trafficLog{file: file, writer: captures.NewWriter(file), sender: sender}
}

// add is an observer for the relay.
func (l *trafficLog) add(t *relay.Traffic) error {
	p := t.Packet
	p.Src, p.Dst = loggedClient(t.Client, t.Copy), loggedServer
	if isFromGameServer(t, l.sender) {
		p.Src, p.Dst = p.Dst, p.Src
	}
	return l.writer.Write(&p)
}

// open returns a pipeline over all that was added. It decodes as options say, and tells problem of damage.
func (l *trafficLog) open(options decode.Options, problem func(decode.Problem)) (*decode.Pipeline, error) {
	if err := l.writer.Flush(); err != nil {
		return nil, err
	}
	if _, err := l.file.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	options.Source = decode.SourceOptions{
		Format: decode.Capture, Port: loggedServer.Port(), Channel: options.Source.Channel, Problem: problem,
	}
	return decode.Open([]decode.Input{{Name: "the live traffic", Reader: l.file}}, options)
}

var loggedServer = netip.AddrPortFrom(netip.IPv6Loopback(), 1)

// The places of a client's numbers in its made-up IPv6 address.
const (
	copyAt   = 4
	clientAt = 8
)

func loggedClient(client, copyNumber int) netip.AddrPort {
	ip := [16]byte{0xfd}
	binary.BigEndian.PutUint32(ip[copyAt:], uint32(copyNumber))
	binary.BigEndian.PutUint64(ip[clientAt:], uint64(client))
	return netip.AddrPortFrom(netip.AddrFrom16(ip), 50000)
}

// loggedClientOf returns the numbers of the client that a message of the log is from or for.
func loggedClientOf(m *decode.Message) (client, copyNumber int) {
	addr, _ := endsOf(m)
	ip := addr.Addr().As16()
	return int(binary.BigEndian.Uint64(ip[clientAt:])), int(binary.BigEndian.Uint32(ip[copyAt:]))
}
