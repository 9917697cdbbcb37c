package transport

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

const (
	firstWindow = 512 // bytes in which a frame's end is looked for first
	// An unfinished frame is read again for every segment, until that has cost this many times its size, beside freeEffort.
	effortPerByte = 16
	freeEffort    = 1 << 20
)

// framed cuts the two streams of a TCP connection wherever a declared frame ends.
type framed struct {
	*declared
	streams [2]frames
}

// frames is one direction of a stream.
type frames struct {
	used    bool
	held    []byte // the start of a frame
	need    int    // the least that it takes
	effort  int    // bytes that were read in vain for it
	adrift  bool   // where frames start is unknown
	skipped int    // bytes passed since then
	lease   lease
}

func newFramed(f *declaredFormat) *framed { return &framed{declared: newDeclared(f)} }

func (c *framed) Packet(packet *Packet, fromServer bool, sink Sink) {
	if packet.Opens && c.streams[sideIndex(fromServer)].used {
		c.Close(sink)
		sink.Restart()
	}
	from := c.enter(packet, fromServer, sink)
	f := &c.streams[from]
	f.used = true
	if packet.Opens {
		c.begins(true)
	}
	if packet.Missing > 0 {
		c.cutHeld(from)
		c.sides[from].lost("a gap: %d bytes of the stream are not in the capture, and with them the end of a frame", packet.Missing)
		c.lose(f, 0)
	}
	c.write(from, packet.Payload)
	if packet.Closes {
		c.end(from)
	}
}

func (c *framed) write(from int, data []byte) {
	f := &c.streams[from]
	switch {
	case f.adrift:
		f.skipped += len(data)
	case len(f.held) == 0:
		c.hold(from, c.cutAll(from, data))
	default:
		c.hold(from, data)
		if f.effort <= freeEffort+effortPerByte*len(f.held) || len(f.held) > c.pool.maxSize {
			c.cutHeld(from)
		}
	}
}

func (c *framed) hold(from int, data []byte) {
	f := &c.streams[from]
	if len(data) == 0 {
		return
	}
	if f.lease.evict == nil {
		f.lease.evict = func() {
			c.sides[from].evicted += len(f.held)
			f.held, f.adrift = nil, true
		}
	}
	f.held = append(f.held, data...)
	c.pool.grow(&f.lease, len(data))
}

// cutHeld takes the frames that the held bytes complete.
func (c *framed) cutHeld(from int) {
	f := &c.streams[from]
	held := f.held
	if len(held) == 0 || len(held) < f.need {
		return
	}
	f.held = nil
	c.pool.shrink(&f.lease, f.lease.size)
	rest := c.cutAll(from, held)
	if len(rest) == len(held) {
		f.held = held
		c.pool.grow(&f.lease, len(held))
	} else {
		c.hold(from, rest)
	}
}

// cutAll takes each whole frame of data, and returns the start of the next.
func (c *framed) cutAll(from int, data []byte) (rest []byte) {
	f, s := &c.streams[from], &c.sides[from]
	for len(data) > 0 && len(data) >= f.need {
		window := data[:min(len(data), max(firstWindow, 2*f.need), c.pool.maxSize)]
		size, need, err := c.cutOne(from, window)
		switch {
		case size > 0:
			data, f.need, f.effort = data[size:], 0, 0
		case need > c.pool.maxSize:
			s.lost("a frame of %d bytes or more is over the size limit of %d", need, c.pool.maxSize)
			c.lose(f, len(data))
			return nil
		case need > 0:
			f.need, f.effort = need, f.effort+len(window)
		default:
			s.lost("%s cannot be read: %v", c.Type.Name, err)
			c.lose(f, len(data))
			return nil
		}
	}
	return data
}

var errEmptyFrame = &bitio.Error{Kind: bitio.Limit, Message: "it takes no bytes, so the stream would never end"}

// cutOne takes the frame that data begins with, and returns its size. If that is not all there it returns the least that it takes.
func (c *framed) cutOne(from int, data []byte) (size, need int, failure *bitio.Error) {
	r, ctx, delivers := &c.readings[0], c.context(from, noChannel, nil), c.Type.Has(types.Delivers)
	r.cut.Frame, r.cut.Trusting = true, !delivers // a frame that is the message is verified when that is decoded
	if err := c.decoder.Cut(&r.value, c.Type, data, &ctx, &r.cut); err != nil {
		kept := *err
		failure = &kept
	}
	if delivers && failure != nil && r.cut.Size == 0 && r.cut.Need == 0 {
		r.cut.Trusting, ctx.DryRun = true, true
		_ = c.decoder.Cut(&r.value, c.Type, data, &ctx, &r.cut) // only to find where the faulty frame ends
	}
	size = r.cut.Size
	switch {
	case size == 0 && failure == nil:
		return 0, 0, errEmptyFrame
	case size == 0:
		return 0, r.cut.Need, failure
	case !delivers:
		c.sides[from].message(noChannel, chunk{data: data[:size]})
	case failure != nil:
		c.sides[from].lost("%s cannot be read: %v", c.Type.Name, failure)
		for _, l := range c.lanes[from] {
			l.spoiled = l.spoiled || l.run.label != nil
		}
	default:
		c.takeAll(from, 0, &r.cut)
	}
	return size, 0, nil
}

// lose forgets where frames start, and passes over what is held and some bytes more.
func (c *framed) lose(f *frames, more int) {
	f.skipped += len(f.held) + more
	f.held, f.need, f.adrift = nil, 0, true
	c.pool.shrink(&f.lease, f.lease.size)
}

// end reports what is unfinished in a direction.
func (c *framed) end(from int) {
	c.cutHeld(from)
	f, s := &c.streams[from], &c.sides[from]
	if len(f.held) > 0 {
		s.lost("the stream ends after %d bytes of a frame", len(f.held))
	} else if f.skipped > 0 {
		s.lost("%d bytes of the stream were skipped, since no frame is known to start in them", f.skipped)
	}
	c.pool.shrink(&f.lease, f.lease.size)
	*f = frames{used: f.used}
}

func (c *framed) Close(sink Sink) {
	c.sides.use(sink)
	for from := range c.streams {
		c.end(from)
		c.streams[from].used = false
	}
	c.declared.Close(sink)
}
