// Package game is a small game that replicates 100 moving entities over UDP, with code generated from game.pks.
//
// The server keeps no clock: it answers each input with one update, so the same
// inputs always give the same updates, and a recorded match can be replayed.
package game

//go:generate go run github.com/pktool/pktool/cmd/pktool gen go -s game.pks -o game.gen.go

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
)

const (
	population = 100
	extent     = 500 // entities turn back here, inside the schema's Extent
	topSpeed   = 15
	player     = 1 // the id of the entity that the client steers
	mostIDs    = 1 << 12
)

// simulation moves a world. Positions are sixteenths, which the wire carries exactly.
type simulation struct {
	World
	random *rand.Rand
	lastID uint16
}

func newSimulation(seed uint64) *simulation {
	s := &simulation{random: rand.New(rand.NewPCG(seed, 0))}
	for range population {
		s.spawn()
	}
	s.Entities[0].Kind = KindPlayer
	return s
}

func (s *simulation) spawn() {
	place := func() float64 { return float64(s.random.IntN(2*extent) - extent) }
	speed := func() int8 { return int8(1+s.random.IntN(topSpeed)) * int8(1-2*s.random.IntN(2)) }
	for s.lastID == 0 || slices.ContainsFunc(s.Entities, func(e Entity) bool { return e.ID == s.lastID }) {
		s.lastID = (s.lastID + 1) % mostIDs
	}
	e := Entity{ID: s.lastID, Kind: KindNpc, X: place(), Y: place(), Vx: speed(), Vy: speed(), Health: 100}
	if s.random.IntN(4) == 0 { // vehicles keep to a road
		e.Kind, e.Vy = KindVehicle, 0
	}
	s.Entities = append(s.Entities, e)
}

// step runs one tick: everything moves, and one entity is hurt. If it dies another takes its place.
func (s *simulation) step(steer int8) {
	s.Tick++
	for i := range s.Entities {
		e := &s.Entities[i]
		if e.ID == player {
			e.Vx = min(max(e.Vx+steer, -topSpeed), topSpeed)
		}
		move(&e.X, &e.Vx)
		move(&e.Y, &e.Vy)
	}
	victim := 1 + s.random.IntN(len(s.Entities)-1)
	s.Entities[victim].Health -= 25
	if s.Entities[victim].Health == 0 {
		s.Entities = slices.Delete(s.Entities, victim, victim+1)
		s.spawn()
	}
}

func move(position *float64, speed *int8) {
	next := *position + float64(*speed)/16
	if next < -extent || next > extent {
		*speed = -*speed
	}
	*position += float64(*speed) / 16
}

// Print writes the tick and a line for each entity.
func (v *World) Print(out io.Writer) error {
	text := fmt.Appendf(nil, "tick %d\n", v.Tick)
	for _, e := range v.Entities {
		text = fmt.Appendf(text, "%d %s at %g,%g speed %d,%d health %d\n", e.ID, e.Kind, e.X, e.Y, e.Vx, e.Vy, e.Health)
	}
	_, err := out.Write(text)
	return err
}
