package cases

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/fuzz/internal/reencode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 6, "how many random schemas to fuzz")
	caseCount   = flag.Int("cases", 400, "how many cases to make of each type")
)

// survive reads cases as pktool's own reader does, and returns how many decode.
// Each of those must keep its value when it is encoded again.
func survive(t *testing.T, where string, space *Space, count int) (accepted int) {
	t.Helper()
	c := space.Schema.Codec
	decoder, checker, ctx := c.NewDecoder(codec.Limits{}), reencode.NewChecker(c, codec.Limits{}), space.Assumed()
	var value codec.Value
	for made := range space.Cases(1) {
		if count == 0 {
			break
		}
		count--
		ctx.Variants = made.Variants
		if decoder.Decode(&value, space.Root, made.Payload, &ctx) != nil {
			continue
		}
		accepted++
		found := checker.Check(space.Root, &value, ctx)
		if found != nil && !found.SameValue {
			t.Errorf("%s, %s %.200x: %s: %s", where, space.Root.Name, made.Payload, found.Path, found.Message)
			break
		}
	}
	return accepted
}

func TestCasesOfComputedFormsKeepTheirValues(t *testing.T) {
	const count = 20_000
	accepted := survive(t, "planted", spaceOf(t, plantedSchema+byteCodes(), func(c *Config) { c.MaxSize = 2000 }), count)
	require.Greater(t, accepted, count/4)
}

func TestCasesOfRandomSchemasKeepTheirValues(t *testing.T) {
	accepted := 0
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made := randomschema.New(seed, randomschema.Options{})
		s, err := schema.Parse("random.pks", made.Source, schema.Options{})
		require.NoError(t, err, "seed %d", seed)
		for _, name := range made.Types {
			// A quaternion whose index does not name its largest component is rounded again, and some types have no message.
			if slices.ContainsFunc(wire.Reach(s.Named[name]), isQuaternion) {
				continue
			}
			if space, err := New(Config{Schema: s, Root: s.Named[name], Channel: -1, MaxSize: 200}); err == nil {
				accepted += survive(t, fmt.Sprint("seed ", seed), space, *caseCount)
			}
		}
	}
	require.Greater(t, accepted, *caseCount*int(*schemaCount))
}

// The last named node of a message is a path that --only must take, and every case must then have that field.
func TestRandomSchemasCanBeNarrowedToAFieldThatTheyHave(t *testing.T) {
	narrowed := 0
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made := randomschema.New(seed, randomschema.Options{})
		s, err := schema.Parse("random.pks", made.Source, schema.Options{})
		require.NoError(t, err, "seed %d", seed)
		for _, name := range made.Types[:min(len(made.Types), 2)] {
			config := Config{Schema: s, Root: s.Named[name], Channel: -1, MaxSize: 200}
			config.Dictionary = texts("", "ab", "\xff\x00\x01\x02")
			whole, err := New(config)
			if err != nil {
				continue
			}
			b := whole.newBuilder()
			b.generate(whole.bases[len(whole.bases)-1].spec)
			config.Only = lastPath(&b.value)
			if config.Only == nil {
				continue
			}
			space, err := New(config)
			require.NoError(t, err, "seed %d, %s", seed, name)
			narrowed++
			left := *caseCount / 4
			for c := range space.Cases(1) {
				require.True(t, b.reachesFocus(c.plan.spec, space.only.focus), "seed %d, %s, %s", seed, name, config.Only)
				left--
				if left == 0 {
					break
				}
			}
		}
	}
	require.Greater(t, narrowed, int(*schemaCount)/2)
}

func isQuaternion(t *types.Type) bool { return t.Kind == types.Quat }

func lastPath(v *codec.Value) (path []string) {
	for i := 0; i < v.Len(); i++ {
		n := v.At(i)
		f := n.Field()
		if f.Let || f.Role > types.Hidden {
			i += n.Descendants()
		} else if f.Name != "" {
			path = []string{n.Path()}
		}
		if n.Field().Type != nil && slices.ContainsFunc(slices.Collect(wrappers(n.Field().Type)), isQuaternion) {
			return path // its components cannot be changed one by one
		}
	}
	return path
}
