package agree

import (
	"math/rand/v2"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

type choiceKey struct {
	field *types.Field
	nth   int
}

// chooser mostly repeats its earlier answers, so that one value is a small change of the last.
type chooser struct {
	random  *rand.Rand
	earlier map[choiceKey]types.Int
	counts  map[*types.Field]int
	churn   int // percent
}

func (c *chooser) choose(choice codec.Choice) types.Int {
	key := choiceKey{choice.Field, c.counts[choice.Field]}
	c.counts[choice.Field]++
	if choice.Depth > 6 || key.nth > 40 {
		return choice.Zero
	}
	last, asked := c.earlier[key]
	if asked && c.random.IntN(100) >= c.churn && (choice.Field.Name != "base" || c.random.IntN(2) == 0) {
		return last
	}
	offset, span := c.random.Uint64(), choice.Max.Uint64()-choice.Min.Uint64()
	edge := c.random.IntN(8)
	switch {
	case choice.Kind == codec.ChooseLength:
		offset = choice.Zero.Uint64() - choice.Min.Uint64() + offset%6
	case choice.Kind == codec.ChooseUnit && edge > 1:
		offset %= 128
	case edge == 0:
		offset = 0
	case edge == 1:
		offset = span
	case span+1 != 0:
		offset %= span + 1
	}
	answer, _ := types.Add.OnInts(choice.Min, types.Unsigned(min(offset, span)))
	c.earlier[key] = answer
	return answer
}
