package fuzz

import (
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/types"
)

// How many messages of a capture become seeds.
const (
	mostSeeds     = 256
	seedsPerShape = 3
)

// How much of a capture becomes sessions.
const (
	mostSessions      = 64
	mostSessionLength = 4096
)

// PickSeeds returns some of a sender's messages: the first few with each set of fields,
// so that a rare kind is not lost among the common ones.
func PickSeeds(p *decode.Pipeline, from types.Sender) (seeds [][]byte, err error) {
	o := Options{From: from}
	err = o.ReadCapture(p)
	return o.Seeds, err
}

// ReadCapture adds to Seeds what [PickSeeds] returns and, if the options are for sessions, keeps the sender's messages
// on each of the first connections as a session to start from.
// A run against To then connects as that client did, and uses its channels.
func (o *Options) ReadCapture(p *decode.Pipeline) error {
	seeds := seedPicker{shapes: map[uint64]int{}, seen: make([]int, len(p.Options().Schema.Fields))}
	sessions := sessionPicker{indexes: map[int]int{}}
	wantsSessions := o.Session > 0 || o.To != nil
	err := p.Each(func(r *decode.Result) error {
		if r.Value == nil || r.From != types.UnknownSender && o.From != types.UnknownSender && r.From != o.From {
			return nil
		}
		seeds.add(r)
		o.recorded.add(r)
		if wantsSessions {
			sessions.add(r)
		}
		if len(seeds.picked) == mostSeeds && (!wantsSessions || sessions.size >= historySize) {
			return decode.ErrStop
		}
		return nil
	})
	o.Seeds = append(o.Seeds, seeds.picked...)
	o.captured = append(o.captured, sessions.picked...)
	return err
}

// seedPicker keeps the first few messages with each set of fields.
type seedPicker struct {
	picked   [][]byte
	shapes   map[uint64]int
	seen     []int // by field ID: the last message that had it
	messages int
}

func (p *seedPicker) add(r *decode.Result) {
	if len(p.picked) == mostSeeds {
		return
	}
	p.messages++
	var shape uint64
	for i := range r.Value.Len() {
		id := r.Value.At(i).Field().ID
		if p.seen[id] != p.messages {
			p.seen[id] = p.messages
			shape = hashField(shape, id)
		}
	}
	p.shapes[shape]++
	if p.shapes[shape] <= seedsPerShape {
		p.picked = append(p.picked, slices.Clone(r.Payload))
	}
}

// hashField adds a field's ID to the hash of a list of fields.
func hashField(hash uint64, id int) uint64 { return (hash + uint64(id) + 1) * 0x9e3779b97f4a7c15 }

// sessionPicker keeps the messages of each of the first connections.
type sessionPicker struct {
	picked  [][][]byte
	indexes map[int]int // by connection
	size    int
}

func (p *sessionPicker) add(r *decode.Result) {
	at, known := p.indexes[r.Connection]
	if p.size >= historySize || !known && len(p.picked) == mostSessions || known && len(p.picked[at]) == mostSessionLength {
		return
	}
	if !known {
		at = len(p.picked)
		p.indexes[r.Connection] = at
		p.picked = append(p.picked, nil)
	}
	p.picked[at] = append(p.picked[at], slices.Clone(r.Payload))
	p.size += len(r.Payload) + planOverhead
}
