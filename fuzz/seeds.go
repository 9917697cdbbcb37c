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

// PickSeeds returns some of a sender's messages: the first few with each set of fields, so that a rare kind is not lost among the common ones.
func PickSeeds(p *decode.Pipeline, from types.Sender) (seeds [][]byte, err error) {
	shapes, seen := map[uint64]int{}, make([]int, len(p.Options().Schema.Fields))
	message := 0
	err = p.Each(func(r *decode.Result) error {
		if r.Value == nil || r.From != types.UnknownSender && from != types.UnknownSender && r.From != from {
			return nil
		}
		message++
		var shape uint64
		for i := range r.Value.Len() {
			if id := r.Value.At(i).Field().ID; seen[id] != message {
				seen[id], shape = message, (shape+uint64(id)+1)*0x9e3779b97f4a7c15
			}
		}
		if shapes[shape]++; shapes[shape] <= seedsPerShape {
			seeds = append(seeds, slices.Clone(r.Payload))
		}
		if len(seeds) == mostSeeds {
			return decode.ErrStop
		}
		return nil
	})
	return seeds, err
}
