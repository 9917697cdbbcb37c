package world

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/types"
)

// Connection is the traffic between two addresses, with its world. Text without addresses is one connection.
type Connection struct {
	*World
	Number int // as in [decode.Message]
	File   string
	// Ends are the client's address and the server's, or else the first message's source and destination.
	Ends  [2]netip.AddrPort
	Bytes int64
	// Forgotten counts the worlds with entities that had been dropped, to bound memory, when this one began.
	// It may be the rest of one of them.
	Forgotten int
}

// maxWorlds bounds the worlds that are kept. At the limit, the quieter half is forgotten.
const maxWorlds = 2048

// Connections keeps a world for each connection. One that restarts begins a new world.
type Connections struct {
	// Watch, if it is set, is told of each change, and of the message that makes it.
	Watch func(*decode.Result, Change)

	empty     *World
	byNumber  map[int]*Connection
	byEnds    map[endsKey]*Connection
	forgotten int
	current   *decode.Result
}

type endsKey struct {
	file      string
	low, high netip.AddrPort
}

func (c *Connection) key() endsKey {
	if c.Ends[0].Compare(c.Ends[1]) > 0 {
		return endsKey{c.File, c.Ends[1], c.Ends[0]}
	}
	return endsKey{c.File, c.Ends[0], c.Ends[1]}
}

// NewConnections returns an empty set for the messages of a schema.
func NewConnections(schema *types.Schema) *Connections {
	return &Connections{empty: New(schema), byNumber: map[int]*Connection{}, byEnds: map[endsKey]*Connection{}}
}

// Add applies the next message to its connection's world.
func (s *Connections) Add(r *decode.Result) {
	c := s.byNumber[r.Connection]
	if c == nil {
		c = s.open(r)
	}
	c.Bytes += int64(len(r.Payload))
	s.current = r
	if r.Value != nil {
		c.Apply(r.Type, r.Value, r.From, r.Err)
	} else {
		c.counts.Messages++
	}
}

func (s *Connections) open(r *decode.Result) *Connection {
	if len(s.byNumber) >= maxWorlds {
		s.forgetQuietest()
	}
	c := &Connection{World: s.empty.Empty(), Number: r.Connection, File: r.File, Forgotten: s.forgotten}
	if s.Watch != nil {
		c.Watch = func(change Change) { s.Watch(s.current, change) }
	}
	if r.Src.IsValid() && r.Dst.IsValid() {
		c.Ends = [2]netip.AddrPort{r.Src, r.Dst}
		if r.From == types.Server {
			c.Ends = [2]netip.AddrPort{r.Dst, r.Src}
		}
	}
	former := s.byEnds[c.key()]
	if former != nil {
		delete(s.byNumber, former.Number)
	}
	s.byNumber[c.Number] = c
	s.byEnds[c.key()] = c
	return c
}

// forgetQuietest forgets the quieter connections, and first those that have no entity.
func (s *Connections) forgetQuietest() {
	var occupied, empty []*Connection
	for _, c := range s.List() {
		if c.Len() > 0 {
			occupied = append(occupied, c)
		} else {
			empty = append(empty, c)
		}
	}
	for _, c := range slices.Concat(occupied, empty)[maxWorlds/2:] {
		if c.Len() > 0 {
			s.forgotten++
		}
		delete(s.byNumber, c.Number)
		delete(s.byEnds, c.key())
	}
}

// List returns the connections, those with the most messages first, and among equals those with the most bytes.
func (s *Connections) List() []*Connection {
	return slices.SortedFunc(maps.Values(s.byNumber), func(a, b *Connection) int {
		return cmp.Or(
			cmp.Compare(b.counts.Messages, a.counts.Messages),
			cmp.Compare(b.Bytes, a.Bytes),
			cmp.Compare(a.Number, b.Number),
		)
	})
}
