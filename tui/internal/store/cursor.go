package store

import (
	"context"
	"runtime"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
)

// yieldEvery is how many messages a background goroutine decodes before it lets the screen have the core.
const yieldEvery = 64

// A long replay leaves checkpoints this far before its goal, so that stepping back from there is quick.
var nearDistances = [...]int{8192, 256}

// Cursor decodes the messages of a capture in any order. It is not safe for concurrent use.
type Cursor struct {
	capture *Capture
	reader  reader
	decoder *decode.Decoder

	tables *codec.Tables // as they are before the message next
	next   int
	near   [len(nearDistances)]checkpoint
	// forward says that the cursor never goes back, and so has no use for near checkpoints.
	forward bool
}

// NewCursor returns a cursor on the capture.
func (c *Capture) NewCursor() *Cursor {
	cursor := &Cursor{capture: c, reader: reader{index: c.Index}, decoder: c.Pipeline.NewDecoder()}
	cursor.restore(checkpoint{})
	return cursor
}

// Original returns a message as the input has it. It is valid until the cursor's next use.
func (c *Cursor) Original(number int) (*decode.Message, error) { return c.reader.read(number) }

// Read returns a message, edited but not decoded. It is valid until the cursor's next use.
func (c *Cursor) Read(number int) (*decode.Message, error) {
	m, err := c.reader.read(number)
	edit, edited := c.capture.edits[number]
	if edited && err == nil {
		m.Payload = edit.Payload
		if m.Record != nil && edit.Variants != nil {
			m.Record.Variants = edit.Variants
		}
	}
	return m, err
}

// Decode returns a message's result, which is valid until the cursor's next use. If the schema has tables,
// it first replays the messages since a checkpoint. The error is the context's or that of reading a file.
func (c *Cursor) Decode(ctx context.Context, number int) (*decode.Result, error) {
	if c.capture.Pipeline.Stateful() {
		if err := c.seek(ctx, number); err != nil {
			return nil, err
		}
	}
	return c.step(number)
}

// step decodes a message against the tables as they are.
func (c *Cursor) step(number int) (*decode.Result, error) {
	m, err := c.Read(number)
	if err != nil {
		return nil, err
	}
	if number%firstInterval == 0 && number > 0 && c.capture.Pipeline.Stateful() {
		c.capture.checkpoints.offer(number, c.tables)
	}
	c.next = number + 1
	return c.decoder.Decode(m, c.tables), nil
}

// seek makes the tables as they are before a message, from the nearest checkpoint or from where the cursor is.
func (c *Cursor) seek(ctx context.Context, number int) error {
	if number == c.next {
		return nil
	}
	best := c.capture.checkpoints.before(number)
	for _, near := range c.near {
		if near.number > best.number && near.number <= number {
			best = near
		}
	}
	// Cloning costs about as much for an entry as decoding does for a message.
	if number < c.next || best.tables != nil && best.number > c.next+best.tables.Len() {
		c.restore(best)
	}
	for from := c.next; c.next < number; {
		for i, distance := range nearDistances {
			if number-c.next == distance && c.next-from >= distance && !c.forward {
				c.near[i] = checkpoint{c.next, c.tables.Clone()}
			}
		}
		if _, err := c.step(c.next); err != nil {
			return err
		}
		if c.next%yieldEvery == 0 {
			runtime.Gosched()
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

func (c *Cursor) restore(p checkpoint) {
	c.next = p.number
	if p.tables == nil {
		c.tables = &codec.Tables{Limit: c.capture.Pipeline.Options().TableSize}
	} else {
		c.tables = p.tables.Clone()
	}
}
