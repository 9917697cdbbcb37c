package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// tokenServer answers the message 00 with 00 and a random u32. It keeps each message of 01, that token and
// some text, and answers it with 01. In the mode renewing it answers with a new token instead.
type tokenServer struct {
	*loopbackServer
	peers *transport.Peers

	peersMu sync.Mutex
	clients map[string]*tokenClient
}

// tokenClient is one connection of a tokenServer, and the sink of its peer.
type tokenClient struct {
	peer  transport.Peer
	write func([]byte)
	token uint32
	heard []transport.Message
}

func (c *tokenClient) Message(m transport.Message) {
	m.Payload = append([]byte{}, m.Payload...)
	c.heard = append(c.heard, m)
}

func (*tokenClient) Lost(bool, string) {}
func (*tokenClient) Control(string)    {}
func (*tokenClient) Restart()          {}

func (c *tokenClient) send(packets [][]byte) {
	for _, packet := range packets {
		c.write(packet)
	}
}

func startTokenServer(spec, mode string) (*loopbackServer, error) {
	loaded, err := schema.Parse("", "", schema.Options{Transport: spec})
	if err != nil {
		return nil, err
	}
	s := &tokenServer{
		loopbackServer: &loopbackServer{mode: mode, byClient: map[string][]string{}},
		clients:        map[string]*tokenClient{},
	}
	s.peers, err = transport.NewPeers(loaded.Schema, loaded.Codec, codec.Limits{})
	if err != nil {
		return nil, err
	}
	if s.peers.Stream {
		return s.loopbackServer, s.listenTCP()
	}
	return s.loopbackServer, s.listenUDP()
}

func (s *tokenServer) listenUDP() error {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	stopped := make(chan struct{})
	s.addr, s.stop = conn.LocalAddr(), conn.Close
	go s.tick(stopped)
	go func() {
		defer close(stopped)
		buf := make([]byte, 65535)
		for {
			n, from, err := conn.ReadFrom(buf)
			if err != nil {
				return
			}
			s.receive(from, buf[:n], func(packet []byte) { _, _ = conn.WriteTo(packet, from) })
		}
	}()
	return nil
}

func (s *tokenServer) listenTCP() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.addr, s.stop = listener.Addr(), listener.Close
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.readStream(conn)
		}
	}()
	return nil
}

func (s *tokenServer) readStream(conn net.Conn) {
	defer conn.Close()
	buf := make([]byte, 4096)
	for {
		n, err := conn.Read(buf)
		if err != nil {
			return
		}
		s.receive(conn.RemoteAddr(), buf[:n], func(packet []byte) { _, _ = conn.Write(packet) })
	}
}

func (s *tokenServer) tick(stopped <-chan struct{}) {
	for {
		select {
		case <-stopped:
			return
		case <-time.After(transport.TickInterval):
		}
		s.peersMu.Lock()
		for _, c := range s.clients {
			c.send(c.peer.Tick(time.Now()))
		}
		s.peersMu.Unlock()
	}
}

func (s *tokenServer) receive(from net.Addr, packet []byte, write func([]byte)) {
	s.peersMu.Lock()
	defer s.peersMu.Unlock()
	c := s.clients[from.String()]
	if c == nil {
		peer, err := s.peers.New(transport.PeerOptions{Server: true, Seed: rand.Uint64()})
		if err != nil {
			return
		}
		c = &tokenClient{peer: peer, write: write}
		s.clients[from.String()] = c
		peer.Open(time.Now())
	}
	c.heard = nil
	c.send(c.peer.Receive(time.Now(), packet, c))
	for _, m := range c.heard {
		reply := s.answer(from, c, &m)
		if reply != nil {
			packets, _ := c.peer.Send(time.Now(), &transport.Message{Payload: reply, Channel: -1})
			c.send(packets)
		}
	}
}

func (s *tokenServer) answer(from net.Addr, c *tokenClient, m *transport.Message) []byte {
	isHello := string(m.Payload) == "\x00"
	if !isHello {
		if len(m.Payload) < 5 || binary.LittleEndian.Uint32(m.Payload[1:]) != c.token {
			return nil
		}
		text := string(m.Payload[5:])
		if len(text) > 20 {
			text = fmt.Sprintf("%d bytes", len(text))
		}
		s.keepText(from, strings.TrimSuffix(fmt.Sprintf("%s@%d/%s", text, m.Channel, m.Delivery), "/"))
	}
	if !isHello && s.mode != "renewing" {
		return []byte{1}
	}
	c.token = rand.Uint32()
	return binary.LittleEndian.AppendUint32([]byte{0}, c.token)
}
