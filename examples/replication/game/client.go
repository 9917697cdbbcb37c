package game

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"

	"github.com/pktool/pktool/schema/replicate"
)

const (
	patience  = time.Second // for the answer to one input
	mostTries = 200         // to get the last tick's world
)

// Client plays a match through a bad network of its own making.
type Client struct {
	Ticks    uint16
	Interval time.Duration // between ticks
	// Loss and Reorder are the shares of packets, in each direction, that are dropped and that are held back.
	Loss, Reorder float64
	Seed          uint64
}

// Report says how a match went.
type Report struct {
	World               World
	Updates, Bytes      int // that the server sent
	Lost, Late, Refused int // updates that were dropped, that came after a newer one, and that could not be read
}

// Play runs the match and leaves it.
func (c Client) Play(conn net.Conn) (*Report, error) {
	receiver, err := replicate.NewReceiver(new(World).Codec())
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(c.Seed, 1))
	up, down := link{c.Loss, c.Reorder, random, nil}, link{c.Loss, c.Reorder, random, nil}
	var report Report
	var input Input
	for step := 1; !input.Ack.Present || report.World.Tick < c.Ticks; step++ {
		if step > int(c.Ticks)+mostTries {
			return nil, fmt.Errorf("no update for tick %d came in %d tries", c.Ticks, mostTries)
		}
		input.Tick, input.Steer = uint16(min(step, int(c.Ticks))), int8(random.IntN(3)-1)
		packet, err := input.Codec().Marshal(replicate.Packet{}, &input)
		if err != nil {
			return nil, err
		}
		up.send(step, packet.Bytes)
		for _, sent := range up.due(step) {
			update, err := exchange(conn, sent)
			if errors.Is(err, os.ErrDeadlineExceeded) && report.Updates > 0 {
				continue // the real network lost it
			} else if err != nil {
				return nil, err
			}
			report.Updates++
			report.Bytes += len(update)
			if !down.send(step, update) {
				report.Lost++
			}
		}
		for _, update := range down.due(step) {
			r := replicate.NewReader(replicate.Packet{Bytes: update})
			seq, newest := receiver.Read(r, &report.World)
			switch {
			case r.Finish() != nil:
				report.Refused++
			case newest:
				input.Ack = replicate.Some(seq)
			default:
				report.Late++
			}
		}
		time.Sleep(c.Interval)
	}
	input.Leave = true
	packet, err := input.Codec().Marshal(replicate.Packet{}, &input)
	if err == nil {
		_, err = conn.Write(packet.Bytes)
	}
	return &report, err
}

// exchange waits for each answer, which makes a match the same every time.
func exchange(conn net.Conn, input []byte) ([]byte, error) {
	if err := conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return nil, err
	}
	if _, err := conn.Write(input); err != nil {
		return nil, err
	}
	update := make([]byte, 2048)
	n, err := conn.Read(update)
	return update[:n], err
}

// link is one direction of a bad network.
type link struct {
	loss, reorder float64
	random        *rand.Rand
	inFlight      []flight
}

type flight struct {
	arrival int
	packet  []byte
}

// send reports whether the packet will arrive. One that is held back comes two to five steps late.
func (l *link) send(step int, packet []byte) bool {
	if l.random.Float64() < l.loss {
		return false
	}
	if l.random.Float64() < l.reorder {
		step += 2 + l.random.IntN(4)
	}
	l.inFlight = append(l.inFlight, flight{step, packet})
	return true
}

func (l *link) due(step int) (packets [][]byte) {
	l.inFlight = slices.DeleteFunc(l.inFlight, func(f flight) bool {
		if f.arrival <= step {
			packets = append(packets, f.packet)
		}
		return f.arrival <= step
	})
	return packets
}
