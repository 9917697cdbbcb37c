package codec_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// A compiled filter on a pruned value must give what the evaluator gives on the whole one, even of a message that fails.
func TestCompiledFiltersAgreeWithTheEvaluator(t *testing.T) {
	r := newRig(t, `
struct Point { x i3; y scaled<u3>(0.5) }
struct Item { a u2; on bool; if on { b int(-2, 3) }; p Point; o optional<u2> }
struct Tree { a u2; kids [u1]Tree }
struct Plain { a i3; on bool; if on { b int(-2, 3) } }
struct M { n u2; plain [u3]Plain; more [u2]Plain; same [u2]Plain; items [u3]Item; trees [u2]Tree; raw [u2]i2 }`)
	m, c, matched := &schemaMaker{Rand: rand.New(rand.NewPCG(5, 6))}, r.schema.Codec, 0
	test := func(paths ...string) string {
		return fmt.Sprint(m.pick(paths...), m.pick(" == ", " != ", " < ", " <= ", " > ", " >= "), m.IntN(7)-2)
	}
	condition := func() string {
		return m.pick("", "", "!") + "(" + m.pick("items.on", "plain.on", test("plain.a", "plain.b", "more.a", "same.b"), test("plain[1].a", "len(plain)"),
			test("n", "raw", "trees.a", "trees.kids.a"), test("items.a", "items.b", "items.o", "items.p.x", "items.p.y"),
			m.pick("any", "all")+"(items, "+test("a", "b", "p.x", "p.y")+m.pick("", " && on", " || "+test("o", "n"))+")") + ")"
	}
	for range 1000 {
		where := condition() + m.pick("", " && "+condition(), " || "+condition())
		query, err := r.schema.Check(schema.Query{Where: where})
		require.NoError(t, err, where)
		compiled, evaluator, pruned := c.NewMatcher(query), c.NewMatcher(query), c.NewDecoder(codec.Limits{})
		evaluator.UseEvaluator()
		pruned.Only(query)
		for range 20 {
			var whole, part codec.Value
			require.Nil(t, c.NewGenerator(codec.Limits{}).Generate(&whole, r.root, chooseWith(m.Rand), nil))
			payload, _ := r.encoder.Encode(r.root, whole.Root(), nil)
			payload = payload[:len(payload)-m.IntN(5)/4]
			require.Equal(t, r.decoder.Decode(&whole, r.root, payload, nil), pruned.Decode(&part, r.root, payload, nil))
			want, _ := evaluator.Match(whole.Root(), &codec.Envelope{})
			for _, v := range []*codec.Value{&whole, &part} {
				got, _ := compiled.Match(v.Root(), &codec.Envelope{})
				require.Equal(t, want, got, "%s of %s", where, whole.Root())
			}
			if want {
				matched++
			}
		}
	}
	require.InDelta(t, 10000, matched, 5000)
}
