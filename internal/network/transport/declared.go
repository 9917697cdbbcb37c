package transport

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const (
	maxLayers       = 16 // inside each other
	layerTableShare = 4  // the layers' tables may take this part of the limit on tables, beside it
	// A byte of a packet pays for reading this many in layers and messages, so that compressed layers cannot multiply without end.
	creditPerByte = 1024
)

// Declared returns the transport that a schema's protocol says in its own language. It is not safe for concurrent use.
func Declared(s *types.Schema, c *codec.Codec, limits codec.Limits, options Options) *Transport {
	pool := &pool{maxSize: cmp.Or(options.MaxSize, DefaultMaxSize)}
	limits.Size = pool.maxSize
	f := &declaredFormat{DeclaredTransport: s.Protocol.Declared, pool: pool, decoder: c.NewDecoder(limits), names: map[*types.Type]string{}}
	f.tables.Limit, f.credit = cmp.Or(options.TableSize, codec.DefaultTableSize)/layerTableShare, f.mostCredit()
	row := rowOf(&s.Protocol)
	if row != nil {
		f.deliveries = row.deliveries
	}
	for _, t := range f.Messages {
		if t != s.Protocol.Client || t != s.Protocol.Server {
			f.names[t] = s.NameOf(t)
		}
	}
	if f.Stream {
		return &Transport{Stream: true, Connect: func() Connection { return newFramed(f) }}
	}
	return &Transport{Connect: func() Connection { return newDeclared(f) }}
}

// declaredFormat is what the connections of one capture share.
type declaredFormat struct {
	*types.DeclaredTransport
	pool        *pool
	decoder     *codec.Decoder
	tables      codec.Tables
	names       map[*types.Type]string // of the messages' types, but for the root
	deliveries  []string               // by channel, of a built-in transport
	readings    [maxLayers]reading     // by depth
	connections int
	credit      int // bytes that may still be read
}

// reading is a layer that was cut up. Its pieces are valid until the next one at that depth.
type reading struct {
	value codec.Value
	cut   wire.Cut
}

func (f *declaredFormat) mostCredit() int { return 4*f.pool.maxSize + 4*poolBytes }

// declared follows a connection of a transport that a schema declares.
type declared struct {
	*declaredFormat
	sides    sides
	lanes    [2]lanes
	greeted  time.Time // of the last restart
	swept    time.Time
	number   int     // in the tables
	used     bool    // a packet has been read
	greeting [2]bool // the side has sent nothing but restarts since the connection began
}

func newDeclared(f *declaredFormat) *declared {
	f.connections++
	return &declared{declaredFormat: f, sides: newSides(f.pool), number: f.connections}
}

// enter begins the work on a packet, and returns the index of its sender.
func (c *declared) enter(packet *Packet, fromServer bool, sink Sink) int {
	c.credit = min(c.credit+creditPerByte*(len(packet.Payload)+1), c.mostCredit())
	from := c.sides.enter(sink, packet.Time, fromServer)
	if c.sides[from].waited(c.swept, ackedPatience) { // a channel that has gone quiet still gives up on its gaps
		c.swept = packet.Time
		c.eachLane((*lane).stopWaiting)
	}
	return from
}

// eachLane visits the lanes of both sides. What one lets go of may open deeper ones, which come later.
func (c *declared) eachLane(visit func(*lane)) {
	for from := range c.lanes {
		for at := 0; at < len(c.lanes[from]); at++ { //nolint:intrange // the list grows
			visit(c.lanes[from][at])
		}
	}
}

// begins notes whether the capture is known to have the connection's start.
func (c *declared) begins(captured bool) {
	c.sides[0].fromStart, c.sides[1].fromStart = captured, captured
}

func (c *declared) context(from, channel int, arguments []types.Int) codec.Context {
	return codec.Context{From: types.Client + types.Sender(from), Channel: channel, Connection: c.number, Tables: &c.tables, Arguments: arguments}
}

func (c *declared) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.enter(packet, fromServer, sink)
	if packet.Missing > 0 {
		c.sides[from].malformed(chunk{data: packet.Payload, missing: packet.Missing}, "a datagram is cut short")
		return
	}
	cut := c.read(from, 0, c.Type, packet.Payload, c.context(from, noChannel, nil))
	if cut != nil && cut.Restarts && (!c.greeting[from] || c.sides[from].waited(c.greeted, resendPatience)) {
		if c.used {
			c.Close(sink)
			sink.Restart()
			cut = c.read(from, 0, c.Type, packet.Payload, c.context(from, noChannel, nil)) // into the new connection's tables
		}
		c.begins(true)
		c.greeting = [2]bool{true, true}
	}
	if cut != nil && cut.Restarts {
		c.greeted = packet.Time
	}
	if cut != nil {
		c.used, c.greeting[from] = true, cut.Restarts
		c.takeAll(from, 0, cut)
	}
}

// read cuts up a layer. If that fails, it reports why and returns nil.
func (c *declared) read(from, depth int, t *types.Type, data []byte, ctx codec.Context) *wire.Cut {
	r := &c.readings[depth]
	r.cut.Frame, r.cut.Trusting = false, false
	if err := c.decoder.Cut(&r.value, t, data, &ctx, &r.cut); err != nil {
		c.sides[from].lost("%s cannot be read: %v", t.Name, err)
		return nil
	}
	return &r.cut
}

func (c *declared) takeAll(from, depth int, cut *wire.Cut) {
	if len(cut.Pieces) == 0 {
		c.sides[from].sink.Control("control")
	}
	for i := range cut.Pieces {
		c.take(from, depth, &cut.Pieces[i])
	}
	c.begins(c.sides[0].fromStart || c.sides[1].fromStart)
}

// take puts a piece through the steps that its options ask for.
func (c *declared) take(from, depth int, p *wire.Piece) {
	s, whole := &c.sides[from], chunk{data: p.Data, label: p}
	s.pieces++
	if !p.Value(types.StepChannel).Within(types.Int{}, types.Signed(math.MaxInt32)) {
		s.lost("a channel is from 0 to %d, and not %s", math.MaxInt32, p.Value(types.StepChannel))
		return
	}
	if p.Has(types.StepOnce) {
		l := c.lane(from, depth, p)
		if l == nil || !l.isNew(p) {
			return
		}
	}
	if p.Has(types.StepIndex) || p.Has(types.StepOffset) {
		var done bool
		whole, done = s.joinPiece(fragmentKey{channel: channelOf(p), depth: depth, id: p.Value(types.StepJoin).Int64()}, whole)
		if !done {
			return
		}
		p = whole.label
	}
	if !p.Has(types.StepOrder) && !p.Has(types.StepNewest) && !p.Has(types.StepUntil) {
		c.deliver(from, depth, whole)
	} else if l := c.lane(from, depth, p); l != nil {
		l.take(whole)
	}
}

func channelOf(p *wire.Piece) int {
	if !p.Has(types.StepChannel) {
		return noChannel
	}
	return int(p.Value(types.StepChannel).Int64())
}

// lane returns the state of a piece's channel. At the limit it reports that and returns nil.
func (c *declared) lane(from, depth int, p *wire.Piece) *lane {
	key := laneKey{depth, channelOf(p)}
	at, found := slices.BinarySearchFunc(c.lanes[from], key, (*lane).compare)
	if found {
		return c.lanes[from][at]
	}
	s := &c.sides[from]
	if c.pool.channels+laneWeight > maxChannels {
		s.lost("channel %d: all connections together may have %d channels", key.channel, maxChannels/laneWeight)
		return nil
	}
	c.pool.channels += laneWeight
	opened := &lane{laneKey: key, side: s, deliver: func(whole chunk) { c.deliver(from, depth, whole) }}
	c.lanes[from] = slices.Insert(c.lanes[from], at, opened)
	return opened
}

// deliver passes on bytes whose turn has come, as a message or as another layer.
func (c *declared) deliver(from, depth int, whole chunk) {
	s, p := &c.sides[from], whole.label
	cost := len(whole.data) + entryOverhead
	switch {
	case cost > c.credit:
		s.lost("the layers expand to more than the limit of %d times their packets", creditPerByte)
	case len(whole.data) > c.pool.maxSize:
		s.tooLarge(uint64(len(whole.data)))
	case p.As == nil || !p.As.Has(types.Delivers):
		c.credit -= cost
		m := Message{Payload: whole.data, FromServer: s.fromServer, Channel: channelOf(p)}
		m.Type = c.names[p.As]
		if m.Type != "" {
			m.Arguments = listOf(p.Arguments)
		}
		if m.Channel >= 0 && m.Channel < len(c.deliveries) {
			m.Delivery = c.deliveries[m.Channel]
		}
		s.sink.Message(m)
	case depth+1 == maxLayers:
		s.lost("layers are nested deeper than the limit of %d", maxLayers)
	default:
		c.credit -= cost
		cut := c.read(from, depth+1, p.As, whole.data, c.context(from, channelOf(p), p.Arguments))
		if cut != nil && cut.Restarts {
			s.lost("%s has a restart, which works only in the outermost layer", p.As.Name)
		}
		if cut != nil {
			c.takeAll(from, depth+1, cut)
		}
	}
}

// listOf returns some numbers as JSON, or "" if there are none.
func listOf(numbers []types.Int) string {
	if len(numbers) == 0 {
		return ""
	}
	texts := make([]string, len(numbers))
	for i, n := range numbers {
		texts[i] = n.String()
	}
	return "[" + strings.Join(texts, ",") + "]"
}

func (c *declared) Close(sink Sink) {
	c.sides.use(sink)
	c.eachLane((*lane).close)
	c.pool.channels -= laneWeight * (len(c.lanes[0]) + len(c.lanes[1]))
	c.sides.close()
	c.connections++
	c.lanes, c.number, c.used, c.greeting = [2]lanes{}, c.connections, false, [2]bool{}
	c.begins(false)
}
