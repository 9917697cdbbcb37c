// Package randomvalue makes seeded random messages of a type, for property tests.
package randomvalue

import (
	"math/rand/v2"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Chooser answers a [codec.Generator] with short lengths, and with small numbers and the ends of ranges as often as others.
func Chooser(random *rand.Rand) func(codec.Choice) types.Int {
	return func(c codec.Choice) types.Int {
		span := c.Max.Uint64() - c.Min.Uint64()
		offset := random.Uint64()
		roll := random.IntN(8)
		switch {
		case c.Depth > 6 || c.Node > 300:
			return c.Zero
		case c.Kind == codec.ChooseLength:
			offset = c.Zero.Uint64() - c.Min.Uint64() + offset%4
		case c.Kind == codec.ChooseNumber && roll < 3 && span > 8:
			return types.Signed(random.Int64N(6) - 2)
		case c.Kind == codec.ChooseNumber && roll == 3:
			offset = offset % 2 * span // one end of the range or the other
		case c.Kind == codec.ChooseUnit && roll > 1:
			offset %= 128
		case span+1 != 0:
			offset %= span + 1
		}
		answer, _ := types.Add.OnInts(c.Min, types.Unsigned(min(offset, span)))
		return answer
	}
}

// Message is a value that was made, and what it encodes to.
type Message struct {
	Value   codec.Node
	Payload []byte // nil if the value was refused, as one that fails a check is
	// Context is what it was encoded with: a sender, a channel, its variants, and the tables as they were before it.
	// It leaves those tables as they are.
	Context codec.Context
}

// Messages returns a conversation, in which each message may read the tables that those before it filled.
func Messages(c *codec.Codec, t *types.Type, random *rand.Rand, count int) (messages []Message) {
	generator, encoder := c.NewGenerator(codec.Limits{}), c.NewEncoder(codec.Limits{})
	tables := &codec.Tables{}
	for range count {
		from := types.Client
		if random.IntN(4) == 3 {
			from = types.Server
		}
		ctx := codec.Context{From: from, Channel: random.IntN(2), Tables: tables}
		var value codec.Value
		if generator.Generate(&value, t, Chooser(random), &ctx) != nil {
			continue
		}
		m := Message{Value: value.Root(), Context: ctx}
		m.Context.Tables, m.Context.DryRun = tables.Clone(), true
		if payload, err := encoder.Encode(t, m.Value, &ctx); err == nil {
			m.Payload = append([]byte{}, payload...)
			for _, variant := range encoder.Variants() {
				m.Context.Variants = append(m.Context.Variants, slices.Clone(variant))
			}
		} else {
			tables = m.Context.Tables.Clone() // no reader sees this message
		}
		messages = append(messages, m)
	}
	return messages
}

// Damage returns a copy of a payload with a bit flipped, a byte replaced or added, or its end cut off.
func Damage(random *rand.Rand, payload []byte) []byte {
	payload = slices.Clone(payload)
	choice := random.IntN(6)
	switch {
	case len(payload) == 0 || choice == 0:
		return append(payload, byte(random.Uint32()))
	case choice == 1:
		return payload[:random.IntN(len(payload))]
	case choice == 2:
		payload[random.IntN(len(payload))] = byte(random.Uint32())
	default:
		payload[random.IntN(len(payload))] ^= 1 << random.IntN(8)
	}
	return payload
}
