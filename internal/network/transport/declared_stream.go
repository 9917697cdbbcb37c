package transport

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

const (
	firstWindow = 512 // bytes in which a frame's end is looked for first
	// An unfinished frame is decoded again after every segment, which would take quadratic time. So that pauses
	// once the failed tries have read freeEffort bytes, and effortPerByte more for each byte that is held.
	effortPerByte = 16
	freeEffort    = 1 << 20
)

// declaredStream cuts the two streams of a TCP connection wherever a declared frame ends.
type declaredStream struct {
	*declared
	streams [2]frameBuffer
}

// frameBuffer is the unfinished frame of one direction of a stream.
type frameBuffer struct {
	used     bool   // the direction has had a packet
	held     []byte // the start of a frame
	need     int    // the least size that the frame can have
	effort   int    // bytes that failed tries at it have read
	desynced bool   // where frames start is unknown
	skipped  int    // bytes passed since then
	lease    lease
}

func newDeclaredStream(f *declaredFormat) *declaredStream {
	return &declaredStream{declared: newDeclared(f)}
}

func (c *declaredStream) Packet(packet *Packet, fromServer bool, sink Sink) {
	if packet.Opens && c.streams[sideIndex(fromServer)].used {
		c.Close(sink)
		sink.Restart()
	}
	from := c.enter(packet, fromServer, sink)
	f := &c.streams[from]
	f.used = true
	if packet.Opens {
		c.setFromStart(true)
	}
	if packet.Missing > 0 {
		c.cutHeld(from)
		s := &c.sides[from]
		s.lost("a gap: %d bytes of the stream are not in the capture, and with them the end of a frame", packet.Missing)
		c.desync(f, 0)
	}
	c.write(from, packet.Payload)
	if packet.Closes {
		c.end(from)
	}
}

func (c *declaredStream) write(from int, data []byte) {
	f := &c.streams[from]
	switch {
	case f.desynced:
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

func (c *declaredStream) hold(from int, data []byte) {
	f := &c.streams[from]
	if len(data) == 0 {
		return
	}
	if f.lease.evict == nil {
		f.lease.evict = func() {
			c.sides[from].evicted += len(f.held)
			f.held, f.desynced = nil, true
		}
	}
	f.held = append(f.held, data...)
	c.pool.grow(&f.lease, len(data))
}

// cutHeld takes the frames that the held bytes complete.
func (c *declaredStream) cutHeld(from int) {
	f := &c.streams[from]
	held := f.held
	if len(held) == 0 || len(held) < f.need {
		return
	}
	f.held = nil
	c.pool.release(&f.lease)
	rest := c.cutAll(from, held)
	if len(rest) == len(held) {
		f.held = held
		c.pool.grow(&f.lease, len(held))
	} else {
		c.hold(from, rest)
	}
}

// cutAll takes each whole frame of data, and returns the start of the next.
func (c *declaredStream) cutAll(from int, data []byte) (rest []byte) {
	f, s := &c.streams[from], &c.sides[from]
	for len(data) > 0 && len(data) >= f.need {
		window := data[:min(len(data), max(firstWindow, 2*f.need), c.pool.maxSize)]
		size, need, err := c.cutOne(from, window)
		switch {
		case size > 0:
			data = data[size:]
			f.need, f.effort = 0, 0
		case need > c.pool.maxSize:
			s.lost("a frame of %d bytes or more is over the size limit of %d", need, c.pool.maxSize)
			c.desync(f, len(data))
			return nil
		case need > 0:
			f.need = need
			f.effort += len(window)
		default:
			s.lost("%s cannot be read: %v", c.Type.Name, err)
			c.desync(f, len(data))
			return nil
		}
	}
	return data
}

var errEmptyFrame = &bitio.Error{Kind: bitio.Limit, Message: "it takes no bytes, so the stream would never end"}

// cutOne takes the frame that data begins with, and returns its size.
// If the frame is not all there, size is 0 and need is the least size that it can have.
func (c *declaredStream) cutOne(from int, data []byte) (size, need int, failure *bitio.Error) {
	layer := &c.layers[0]
	ctx := c.context(from, noChannel, nil)
	delivers := c.Type.Has(types.Delivers)
	layer.cut.Frame = true
	layer.cut.Trusting = !delivers // a frame that is the message is verified when that is decoded
	err := c.decoder.Cut(&layer.value, c.Type, data, &ctx, &layer.cut)
	if err != nil {
		kept := *err
		failure = &kept
	}
	if delivers && failure != nil && layer.cut.Size == 0 && layer.cut.Need == 0 {
		layer.cut.Trusting, ctx.DryRun = true, true
		_ = c.decoder.Cut(&layer.value, c.Type, data, &ctx, &layer.cut) // only to find where the faulty frame ends
	}
	size = layer.cut.Size
	switch {
	case size == 0 && failure == nil:
		return 0, 0, errEmptyFrame
	case size == 0:
		return 0, layer.cut.Need, failure
	case !delivers:
		c.sides[from].message(noChannel, chunk{data: data[:size]})
	case failure != nil:
		c.sides[from].lost("%s cannot be read: %v", c.Type.Name, failure)
		for _, ch := range c.channels[from] {
			ch.damaged = ch.damaged || ch.run.label != nil
		}
	default:
		c.takeAll(from, 0, &layer.cut)
	}
	return size, 0, nil
}

// desync forgets where frames start, and passes over what is held and some bytes more.
func (c *declaredStream) desync(f *frameBuffer, more int) {
	f.skipped += len(f.held) + more
	f.held, f.need, f.desynced = nil, 0, true
	c.pool.release(&f.lease)
}

// end reports what is unfinished in a direction.
func (c *declaredStream) end(from int) {
	c.cutHeld(from)
	f, s := &c.streams[from], &c.sides[from]
	if len(f.held) > 0 {
		s.lost("the stream ends after %d bytes of a frame", len(f.held))
	} else if f.skipped > 0 {
		s.lost("%d bytes of the stream were skipped, since no frame is known to start in them", f.skipped)
	}
	c.pool.release(&f.lease)
	*f = frameBuffer{used: f.used}
}

func (c *declaredStream) Close(sink Sink) {
	c.sides.use(sink)
	for from := range c.streams {
		c.end(from)
		c.streams[from].used = false
	}
	c.declared.Close(sink)
}
