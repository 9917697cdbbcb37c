package output

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// plainCell prints one column by following its path alone.
func (p *printer) plainCell(c column) {
	n, steps := p.subject, c.steps
	for ; len(steps) > 0 && steps[0] != ""; steps = steps[1:] {
		n = n.Child(steps[0])
	}
	switch {
	case len(steps) == 0:
		p.csvShown(c, n)
	case n.Type().Kind == types.List:
		p.csvText(string(c.appendThrough(nil, n, steps)))
	default:
		p.write(",")
	}
}

// appendThrough appends as JSON what lies at some steps from n.
func (c column) appendThrough(dst []byte, n codec.Node, steps []string) []byte {
	switch {
	case len(steps) == 0:
		value, member := c.shows(n)
		if member != nil {
			return strconv.AppendQuote(dst, member.Name)
		}
		return value.AppendJSON(dst)
	case steps[0] != "":
		return c.appendThrough(dst, n.Child(steps[0]), steps[1:])
	case n.Type().Kind != types.List:
		return append(dst, null...)
	}
	separator := ""
	dst = append(dst, '[')
	for item := range n.Items() {
		dst = c.appendThrough(append(dst, separator...), item, steps[1:])
		separator = ","
	}
	return append(dst, ']')
}

func TestOneWalkGivesTheCellsOfEachPath(t *testing.T) {
	for seed := range uint64(100) {
		source := randomschema.New(seed, randomschema.Options{})
		s, err := schema.Parse("random.pks", source.Source, schema.Options{})
		require.NoError(t, err)
		random, decoder := rand.New(rand.NewPCG(seed, 0)), s.Codec.NewDecoder(codec.Limits{})
		for _, name := range source.Types {
			root := s.Named[name]
			columns := columnsOf([]*types.Type{root})
			walked, plain := &printer{cells: newCSVRow(columns)}, &printer{}
			for _, m := range randomvalue.Messages(s.Codec, root, random, 6) {
				if m.Payload != nil && random.IntN(3) == 0 {
					m.Payload = randomvalue.Damage(random, m.Payload)
				}
				var v codec.Value
				_ = decoder.Decode(&v, root, m.Payload, &m.Context) // what was read before an error is printed too
				walked.subject, plain.subject = v.Root(), v.Root()
				walked.csvCells()
				for _, c := range columns {
					plain.plainCell(c)
				}
				require.Equal(t, string(plain.buffer), string(walked.buffer), "seed %d, %s", seed, name)
			}
		}
	}
}
