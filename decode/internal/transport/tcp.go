package transport

import "github.com/pktool/pktool/captures"

// tcp cuts the two streams of a TCP connection at their length prefixes.
type tcp struct {
	sides   sides
	streams [2]stream
	used    [2]bool // the direction has had a packet
}

func newTCP(p *pool, prefix func([]byte) (uint64, int, error)) *tcp {
	c := &tcp{sides: newSides(p)}
	for i := range c.streams {
		c.streams[i] = stream{framing: framing{prefix: prefix}, side: &c.sides[i], channel: noChannel}
	}
	return c
}

func (c *tcp) Packet(packet *captures.Packet, fromServer bool, sink Sink) {
	from := c.sides.enter(sink, packet.Time, fromServer)
	if packet.Opens && c.used[from] {
		c.Close(sink)
		sink.Restart()
	}
	c.used[from] = true
	s := &c.streams[from]
	s.skip(packet.Missing)
	s.write(packet.Payload)
	if packet.Closes {
		s.close()
	}
}

func (c *tcp) Close(sink Sink) {
	c.sides.use(sink)
	for i := range c.streams {
		c.streams[i].close()
	}
	c.sides.close()
	c.used = [2]bool{}
}
