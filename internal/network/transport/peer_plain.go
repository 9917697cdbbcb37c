package transport

import (
	"time"

	"github.com/pktool/pktool/internal/network/lengthprefix"
)

// plainPeer sends each message as it is, or after its length. Whatever handshake there is, the system does.
type plainPeer struct {
	reader Connection
	prefix *lengthprefix.Codec // nil if there is none
	stream bool
	server bool
	closed bool
	framed []byte
}

func plainPeers(reader *Transport, prefix *lengthprefix.Codec) *Peers {
	return &Peers{Stream: reader.Stream, New: func(options PeerOptions) (Peer, error) {
		return &plainPeer{reader: reader.Connect(), prefix: prefix, stream: reader.Stream, server: options.Server}, nil
	}}
}

func (*plainPeer) Open(time.Time) [][]byte { return nil }
func (*plainPeer) Ping(time.Time) [][]byte { return nil }
func (*plainPeer) Tick(time.Time) [][]byte { return nil }
func (p *plainPeer) Status() PeerStatus    { return PeerStatus{Connected: !p.closed} }

func (p *plainPeer) Send(_ time.Time, message *Message) ([][]byte, error) {
	if p.prefix == nil {
		return [][]byte{message.Payload}, nil
	}
	var err error
	p.framed, err = p.prefix.AppendFrame(p.framed[:0], message.Payload)
	if err != nil {
		return nil, err
	}
	return [][]byte{p.framed}, nil
}

func (p *plainPeer) Receive(now time.Time, packet []byte, sink Sink) [][]byte {
	p.reader.Packet(&Packet{Stream: p.stream, Time: now, Payload: packet}, !p.server, sink)
	return nil
}

func (p *plainPeer) Close(time.Time) [][]byte {
	p.reader.Close(discard{})
	p.closed = true
	return nil
}
