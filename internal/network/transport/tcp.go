package transport

import "github.com/pktool/pktool/internal/base/plural"

// tcpFormat is what the TCP connections of one capture share.
type tcpFormat struct {
	framing
	pool  *pool
	spare *tcpStreams // given back by an idle connection, for the next that needs one
}

// tcp cuts the two streams of a TCP connection at their length prefixes.
type tcp struct {
	format      *tcpFormat
	*tcpStreams         // nil between messages, so that an idle connection takes little memory
	used        [2]bool // the direction has had a packet
}

type tcpStreams struct {
	sides   sides
	streams [2]stream
}

func (f *tcpFormat) takeStreams() *tcpStreams {
	taken := f.spare
	f.spare = nil
	if taken == nil {
		taken = &tcpStreams{sides: newSides(f.pool)}
		for i := range taken.streams {
			taken.streams[i] = stream{framing: &f.framing, side: &taken.sides[i], channel: noChannel}
		}
	}
	return taken
}

func (c *tcp) Packet(packet *Packet, fromServer bool, sink Sink) {
	if packet.Opens && c.used[sideIndex(fromServer)] {
		c.Close(sink)
		sink.Restart()
	}
	if c.tcpStreams == nil {
		c.tcpStreams = c.format.takeStreams()
	}
	from := c.sides.enter(sink, packet.Time, fromServer)
	c.used[from] = true
	s := &c.streams[from]
	s.skip(packet.Missing)
	s.write(packet.Payload)
	if packet.Closes {
		s.close()
	}
	if c.streams[0].isIdle() && c.streams[1].isIdle() {
		c.format.spare = c.tcpStreams
		c.tcpStreams = nil
	}
}

func (c *tcp) Close(sink Sink) {
	c.used = [2]bool{}
	if c.tcpStreams == nil {
		return
	}
	c.sides.use(sink)
	for i := range c.streams {
		c.streams[i].close()
	}
	c.sides.close()
}

// bareTCP takes each piece of a stream for a message.
type bareTCP struct {
	used [2]bool
}

func newBareTCP(*pool) Connection { return &bareTCP{} }

func (c *bareTCP) Packet(packet *Packet, fromServer bool, sink Sink) {
	if packet.Opens && c.used[sideIndex(fromServer)] {
		c.Close(sink)
		sink.Restart()
	}
	c.used[sideIndex(fromServer)] = true
	if packet.Missing > 0 {
		sink.Lost(fromServer, plural.Sprintf("a gap: %d bytes are not in the capture", packet.Missing))
	}
	if len(packet.Payload) > 0 {
		sink.Message(Message{Payload: packet.Payload, FromServer: fromServer, Channel: noChannel})
	}
}

func (c *bareTCP) Close(Sink) { c.used = [2]bool{} }
