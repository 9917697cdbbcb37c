package game

import (
	"log"
	"net"

	"github.com/pktool/pktool/schema/replicate"
)

const mostMatches = 256

// Server runs a match of its own for each client address.
type Server struct {
	Seed uint64
	// NoDeltas ignores acknowledgements, so that every update carries the whole world.
	NoDeltas bool

	matches map[string]*match
}

type match struct {
	*simulation
	sender *replicate.Sender[World]
}

// Serve answers inputs until a client leaves, and returns that client's world. Call it again to go on.
func (s *Server) Serve(conn net.PacketConn) (*World, error) {
	var w replicate.Writer
	var input Input
	buffer := make([]byte, 1<<16)
	for {
		n, from, err := conn.ReadFrom(buffer)
		if err != nil {
			return nil, err
		}
		if err := input.Codec().Unmarshal(replicate.Packet{Bytes: buffer[:n]}, &input); err != nil {
			log.Printf("%s: %v", from, err)
			continue
		}
		m, err := s.match(from.String())
		switch {
		case err != nil:
			return nil, err
		case m == nil:
			log.Printf("%s: the server is full", from)
			continue
		case input.Leave:
			delete(s.matches, from.String())
			return &m.World, nil
		}
		if input.Ack.Present && !s.NoDeltas {
			m.sender.Ack(input.Ack.Value)
		}
		for m.Tick < input.Tick {
			m.step(input.Steer)
		}
		w.Reset()
		m.sender.Write(&w, &m.World)
		if w.Err() != nil {
			return nil, w.Err()
		}
		if _, err := conn.WriteTo(w.Bytes(), from); err != nil {
			log.Printf("%s: %v", from, err)
		}
	}
}

// match returns a client's match, which it starts if there is room.
func (s *Server) match(client string) (*match, error) {
	if s.matches[client] == nil && len(s.matches) < mostMatches {
		sender, err := replicate.NewSender(new(World).Codec())
		if err != nil {
			return nil, err
		}
		if s.matches == nil {
			s.matches = map[string]*match{}
		}
		s.matches[client] = &match{newSimulation(s.Seed), sender}
	}
	return s.matches[client], nil
}
