package store

import (
	"context"
	"runtime"
	"slices"

	"github.com/pktool/pktool/decode/world"
)

const (
	mostHistories = 16 // connections whose worlds are kept
	mostSnapshots = 16 // of each
	// nearSnapshot is how many messages before its goal a long replay leaves a snapshot, for stepping back.
	nearSnapshot = 1024
)

// Worlds gives the world of a message's connection as that message leaves it. It is not safe for concurrent use.
type Worlds struct {
	capture   *Capture
	cursor    *Cursor
	empty     *world.World
	histories map[int]*history
}

// snapshot is a world before a message.
type snapshot struct {
	number int
	world  *world.World
}

// history is one connection's world as far as it has been replayed, and earlier copies of it to go back to.
type history struct {
	now, near snapshot
	snapshots []snapshot
	interval  int
}

// NewWorlds returns the worlds of the capture's connections.
func (c *Capture) NewWorlds() *Worlds {
	return &Worlds{capture: c, cursor: c.NewCursor(), empty: world.New(c.Schema().Schema), histories: map[int]*history{}}
}

// At returns the world after a message, and tells watch of that message's changes. The world is valid until
// the next call. If the context ends, the next call goes on from where this one stopped.
func (w *Worlds) At(ctx context.Context, number int, watch func(world.Change)) (*world.World, error) {
	if !w.empty.Possible() {
		return w.empty, nil
	}
	connection := w.capture.Connection(number)
	h := w.histories[connection]
	if h == nil {
		if len(w.histories) == mostHistories {
			clear(w.histories)
		}
		h = &history{now: snapshot{0, w.empty.Empty()}, snapshots: []snapshot{{0, w.empty}}, interval: nearSnapshot}
		w.histories[connection] = h
	}
	h.rewind(number)
	for from := h.now.number; h.now.number <= number; h.now.number++ {
		at := h.now.number
		if at%yieldEvery == 0 {
			runtime.Gosched()
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		h.snapshotIfDue()
		if at == number-nearSnapshot && at > from {
			h.near = snapshot{at, h.now.world.Clone()}
		}
		if w.capture.Connection(at) != connection {
			continue
		}
		r, err := w.cursor.Decode(ctx, at)
		if err != nil {
			return nil, err
		}
		if at == number {
			h.now.world.Watch = watch
		}
		h.now.world.Apply(r.Type, r.Value, r.From, r.Err)
		h.now.world.Watch = nil
	}
	return h.now.world, nil
}

// rewind starts from the latest world that does not yet have a message.
func (h *history) rewind(number int) {
	best := h.snapshots[0]
	for _, s := range append(slices.Clip(h.snapshots), h.near) {
		if s.number > best.number && s.number <= number {
			best = s
		}
	}
	if h.now.number > number || best.number > h.now.number {
		h.now = snapshot{best.number, best.world.Clone()}
	}
}

// snapshotIfDue takes a snapshot if one is due, and keeps every other one when there are too many.
func (h *history) snapshotIfDue() {
	if h.now.number%h.interval != 0 || h.now.number <= h.snapshots[len(h.snapshots)-1].number {
		return
	}
	h.snapshots = append(h.snapshots, snapshot{h.now.number, h.now.world.Clone()})
	if len(h.snapshots) > mostSnapshots {
		h.interval *= 2
		h.snapshots = slices.DeleteFunc(h.snapshots, func(s snapshot) bool { return s.number%h.interval != 0 })
	}
}
