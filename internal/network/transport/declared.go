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
	// creditPerByte is how many bytes of layers and messages may be read for each byte of a packet.
	// It keeps compressed layers from expanding without end.
	creditPerByte = 1024
)

// Declared returns the transport that a schema describes with @deliver. It is not safe for concurrent use.
func Declared(s *types.Schema, c *codec.Codec, limits codec.Limits, options Options) *Transport {
	pool := &pool{maxSize: cmp.Or(options.MaxSize, DefaultMaxSize)}
	limits.Size = pool.maxSize
	f := &declaredFormat{
		DeclaredTransport: s.Protocol.Declared,
		pool:              pool,
		decoder:           c.NewDecoder(limits),
		names:             map[*types.Type]string{},
	}
	f.tables.Limit = cmp.Or(options.TableSize, codec.DefaultTableSize) / layerTableShare
	f.credit = f.maxCredit()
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
		return &Transport{Stream: true, Connect: func() Connection { return newDeclaredStream(f) }}
	}
	return &Transport{Connect: func() Connection { return newDeclared(f) }}
}

// declaredFormat is what the connections of one capture share.
type declaredFormat struct {
	*types.DeclaredTransport
	pool        *pool
	decoder     *codec.Decoder
	tables      codec.Tables
	names       map[*types.Type]string  // [Message.Type] by type; the root of both directions has none
	deliveries  []string                // see Row.deliveries
	layers      [maxLayers]decodedLayer // by depth
	connections int
	credit      int // bytes that may still be read
}

// decodedLayer is a decoded layer, and the pieces that it delivers. They are valid until the next layer at that depth.
type decodedLayer struct {
	value codec.Value
	cut   wire.Cut
}

func (f *declaredFormat) maxCredit() int { return 4*f.pool.maxSize + 4*poolBytes }

// declared follows a connection of a transport that a schema declares.
type declared struct {
	*declaredFormat
	sides       sides
	channels    [2]declaredChannels
	lastRestart time.Time // of the last packet with a restart statement
	lastSweep   time.Time // when the channels were last checked for gaps that have timed out
	number      int       // identifies the connection in the tables
	used        bool      // a packet has been read
	handshaking [2]bool   // the side has sent nothing but restarts since the connection began
}

func newDeclared(f *declaredFormat) *declared {
	f.connections++
	return &declared{declaredFormat: f, sides: newSides(f.pool), number: f.connections}
}

// enter begins the work on a packet, and returns the index of its sender.
func (c *declared) enter(packet *Packet, fromServer bool, sink Sink) int {
	c.credit = min(c.credit+creditPerByte*(len(packet.Payload)+1), c.maxCredit())
	from := c.sides.enter(sink, packet.Time, fromServer)
	if c.sides[from].waited(c.lastSweep, maxAckedWait) { // a channel that has gone quiet still gives up on its gaps
		c.lastSweep = packet.Time
		c.eachChannel((*declaredChannel).expireGaps)
	}
	return from
}

// eachChannel visits the channels of both sides, with those of deeper layers that a visit opens.
func (c *declared) eachChannel(visit func(*declaredChannel)) {
	for from := range c.channels {
		for at := 0; at < len(c.channels[from]); at++ { //nolint:intrange // the list grows
			visit(c.channels[from][at])
		}
	}
}

// setFromStart notes whether the capture is known to have the connection's start.
func (c *declared) setFromStart(captured bool) {
	c.sides[0].fromStart, c.sides[1].fromStart = captured, captured
}

func (c *declared) context(from, channel int, arguments []types.Int) codec.Context {
	sender := types.Client
	if c.sides[from].fromServer {
		sender = types.Server
	}
	return codec.Context{From: sender, Channel: channel, Connection: c.number, Tables: &c.tables, Arguments: arguments}
}

func (c *declared) Packet(packet *Packet, fromServer bool, sink Sink) {
	from := c.enter(packet, fromServer, sink)
	if packet.Missing > 0 {
		c.sides[from].malformed(chunk{data: packet.Payload, missing: packet.Missing}, "a datagram is cut short")
		return
	}
	read := func() *wire.Cut { return c.read(from, 0, c.Type, packet.Payload, c.context(from, noChannel, nil)) }
	cut := read()
	if cut != nil && cut.Restarts && !c.repeatsHandshake(from) {
		if c.used {
			c.Close(sink)
			sink.Restart()
			cut = read() // again, into the new connection's tables
		}
		c.setFromStart(true)
		c.handshaking = [2]bool{true, true}
	}
	if cut == nil {
		return
	}
	if cut.Restarts {
		c.lastRestart = packet.Time
	}
	c.used = true
	c.handshaking[from] = cut.Restarts
	c.takeAll(from, 0, cut)
}

// repeatsHandshake reports whether a restart from a side belongs to the handshake under way, and so begins no new connection.
func (c *declared) repeatsHandshake(from int) bool {
	return c.handshaking[from] && !c.sides[from].waited(c.lastRestart, maxResendWait)
}

// read decodes a layer into its pieces. If that fails, it reports why and returns nil.
func (c *declared) read(from, depth int, t *types.Type, data []byte, ctx codec.Context) *wire.Cut {
	layer := &c.layers[depth]
	layer.cut.Frame, layer.cut.Trusting = false, false
	err := c.decoder.Cut(&layer.value, t, data, &ctx, &layer.cut)
	if err != nil {
		c.sides[from].lost("%s cannot be read: %v", t.Name, err)
		return nil
	}
	return &layer.cut
}

func (c *declared) takeAll(from, depth int, cut *wire.Cut) {
	if len(cut.Pieces) == 0 {
		c.sides[from].sink.Control("control")
	}
	for i := range cut.Pieces {
		c.take(from, depth, &cut.Pieces[i])
	}
	c.setFromStart(c.sides[0].fromStart || c.sides[1].fromStart)
}

// take puts a piece through the steps that its @deliver asks for: once, then join, then those of its channel.
func (c *declared) take(from, depth int, p *wire.Piece) {
	s, whole := &c.sides[from], chunk{data: p.Data, label: p}
	s.piecesTaken++
	if !p.Value(types.StepChannel).Within(types.Int{}, types.Signed(math.MaxInt32)) {
		s.lost("a channel is from 0 to %d, and not %s", math.MaxInt32, p.Value(types.StepChannel))
		return
	}
	if p.Has(types.StepOnce) {
		ch := c.channel(from, depth, p)
		if ch == nil || !ch.isNew(p) {
			return
		}
	}
	if p.Has(types.StepIndex) || p.Has(types.StepOffset) {
		key := fragmentKey{channel: channelOf(p), depth: depth, id: p.Value(types.StepJoin).Int64()}
		var done bool
		whole, done = s.joinPiece(key, whole)
		if !done {
			return
		}
		p = whole.label
	}
	if !p.Has(types.StepOrder) && !p.Has(types.StepNewest) && !p.Has(types.StepUntil) {
		c.deliver(from, depth, whole)
		return
	}
	ch := c.channel(from, depth, p)
	if ch != nil {
		ch.take(whole)
	}
}

func channelOf(p *wire.Piece) int {
	if !p.Has(types.StepChannel) {
		return noChannel
	}
	return int(p.Value(types.StepChannel).Int64())
}

// channel returns the state of a piece's channel. At the limit it reports that and returns nil.
func (c *declared) channel(from, depth int, p *wire.Piece) *declaredChannel {
	key := channelKey{depth, channelOf(p)}
	at, found := slices.BinarySearchFunc(c.channels[from], key, (*declaredChannel).compare)
	if found {
		return c.channels[from][at]
	}
	s := &c.sides[from]
	if c.pool.channels+declaredChannelWeight > maxChannels {
		s.lost("channel %d: all connections together may have %d channels", key.channel, maxChannels/declaredChannelWeight)
		return nil
	}
	c.pool.channels += declaredChannelWeight
	opened := &declaredChannel{channelKey: key, side: s, deliver: func(whole chunk) { c.deliver(from, depth, whole) }}
	c.channels[from] = slices.Insert(c.channels[from], at, opened)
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
	c.eachChannel((*declaredChannel).close)
	c.pool.channels -= declaredChannelWeight * (len(c.channels[0]) + len(c.channels[1]))
	c.sides.close()
	c.connections++
	c.number = c.connections
	c.channels = [2]declaredChannels{}
	c.used, c.handshaking = false, [2]bool{}
	c.setFromStart(false)
}
