package compat_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/facts/compat"
	"github.com/pktool/pktool/internal/testkit/randomschema"
	"github.com/pktool/pktool/internal/testkit/randomvalue"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var (
	firstSeed   = flag.Uint64("seed", 1, "the seed of the first random schema")
	schemaCount = flag.Uint64("schemas", 20, "how many random schemas to edit")
)

func parse(source string) *schema.Schema {
	s, _ := schema.Parse("random.pks", source, schema.Options{}) // many edits give no schema
	return s
}

// counterpart returns the child of a new value that holds what an old field did, looking inside the groups that edits make.
func counterpart(parent codec.Node, name string) codec.Node {
	for _, candidate := range []string{name, name + renamed, "_" + name} {
		child := parent.Child(candidate)
		if child.Exists() && child.Field().Role == types.Visible {
			return child
		}
	}
	for child := range parent.Items() {
		if strings.HasPrefix(child.Field().Name, group) {
			found := counterpart(child, name)
			if found.Exists() {
				return found
			}
		}
	}
	return codec.Node{}
}

// newlyNamed returns the children of a new value whose names an edit took from elsewhere in the schema, which renames a field.
func newlyNamed(old *types.Type, value codec.Node) (children []codec.Node) {
	for child := range value.Items() {
		name := child.Field().Name
		isOld := old.Field(name) != nil || old.Field(strings.TrimSuffix(name, renamed)) != nil
		if strings.HasPrefix(name, group) {
			children = append(children, newlyNamed(old, child)...)
		} else if !isOld && !strings.HasPrefix(name, "added") {
			children = append(children, child)
		}
	}
	return children
}

// difference says where a new value does not have what an old one has.
// It knows the names that edits give, and nothing of compat.
func difference(was, is codec.Node) string {
	differ := fmt.Sprintf("%s was %.200s and is now %.200s", was.Path(), was, is)
	kind := was.Type().Kind
	switch {
	case kind == types.List:
		if is.Type().Kind != kind || was.Len() != is.Len() {
			return differ
		}
		other := is.First()
		for item := range was.Items() {
			found := difference(item, other)
			if found != "" {
				return found
			}
			other = is.After(other)
		}
	case kind == types.Struct || kind == types.Union:
		if is.Child(tail).Exists() {
			return differ
		}
		newcomers := newlyNamed(was.Type(), is)
		for child := range was.Items() {
			f, other := child.Field(), counterpart(is, child.Field().Name)
			if !other.Exists() && is.Type().Field(f.Name) == nil && len(newcomers) > 0 && f.Let == newcomers[0].Field().Let {
				other, newcomers = newcomers[0], newcomers[1:]
			}
			switch {
			case other.Exists():
				found := difference(child, other)
				if found != "" {
					return found
				}
			case f.Role == types.Visible && f.Value == nil: // what is computed may go
				return differ
			}
		}
	case was.Type().Class() == types.IntClass && is.Type().Class() == types.IntClass:
		bothNamed := strings.HasPrefix(was.String(), `"`) && strings.HasPrefix(is.String(), `"`)
		if was.Int() != is.Int() || bothNamed && was.String() != strings.ReplaceAll(is.String(), renamed, "") {
			return differ
		}
	case was.String() != is.String():
		return differ
	}
	return ""
}

// misread sends a conversation of each old type to a reader of each version, and says how the new one first fails or differs.
func misread(old, current *schema.Schema, names []string, seed uint64) string {
	var roots [][2]*types.Type
	for _, from := range []types.Sender{types.Client, types.Server} {
		roots = append(roots, [2]*types.Type{old.Protocol.Root(from), current.Protocol.Root(from)})
	}
	if old.Protocol.Roots() == nil {
		roots = nil
		for _, name := range names {
			successor := current.Named[name]
			if old.Named[name] != nil && successor != nil {
				roots = append(roots, [2]*types.Type{old.Named[name], successor})
			}
		}
	}
	oldDecoder, newDecoder := old.Codec.NewDecoder(codec.Limits{}), current.Codec.NewDecoder(codec.Limits{})
	for _, root := range roots {
		var oldTables, newTables codec.Tables
		for _, m := range randomvalue.Messages(old.Codec, root[0], rand.New(rand.NewPCG(seed, 0)), 12) {
			if m.Payload == nil {
				continue
			}
			var was, is codec.Value
			ctx := m.Context
			ctx.Tables, ctx.DryRun = &oldTables, false
			if oldDecoder.Decode(&was, root[0], m.Payload, &ctx) != nil {
				break
			}
			ctx.Tables = &newTables
			if err := newDecoder.Decode(&is, root[1], m.Payload, &ctx); err != nil {
				return fmt.Sprintf("%s %x is refused: %v", root[0].Name, m.Payload, err)
			}
			found := difference(was.Root(), is.Root())
			if found != "" {
				return fmt.Sprintf("%s %x is misread: %s", root[0].Name, m.Payload, found)
			}
		}
	}
	return ""
}

// source returns a random schema, in most cases without its protocol, so that each of its types is a message.
func source(seed uint64) randomschema.Schema {
	made := randomschema.New(seed, randomschema.Options{})
	if seed%4 != 0 {
		made.Source = protocolLine.ReplaceAllString(made.Source, "")
	}
	return made
}

func changedLines(before, after string) []byte {
	return diff.Diff("old", []byte(before), "new", []byte(after))
}

func TestWhatIsCalledSafeReadsOldMessagesAsBefore(t *testing.T) {
	tried, safe, harmful := map[string]int{}, 0, 0
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made, random := source(seed), rand.New(rand.NewPCG(seed, 1))
		old := parse(made.Source)
		require.NotNil(t, old, "seed %d", seed)
		for _, e := range edits {
			edited := e.apply(random, made.Source)
			if random.IntN(4) == 0 { // a second edit, so that the rules for safe changes meet the others
				edited = safeEdits[random.IntN(len(safeEdits))].apply(random, edited)
			}
			current := parse(edited)
			if current == nil || edited == made.Source {
				continue
			}
			tried[e.name]++
			if compat.Compare(old.Schema, current.Schema).Breaking == 0 {
				safe++
				found := misread(old, current, made.Types, seed)
				if found != "" {
					t.Errorf("seed %d: %q is called safe, but %s\n%s", seed, e.name, found, changedLines(made.Source, edited))
				}
			} else if harmful < int(*schemaCount) && misread(old, current, made.Types, seed) != "" {
				harmful++
			}
		}
	}
	t.Log(safe, "edits were called safe; tried:", tried)
	require.Greater(t, safe, 5*int(*schemaCount))
	require.Equal(t, int(*schemaCount), harmful, "reading old messages must be able to show a break")
	for _, e := range edits {
		require.Positive(t, tried[e.name], e.name)
	}
}

func TestSafeEditsAreCalledSafe(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*schemaCount; seed++ {
		made, random := source(seed), rand.New(rand.NewPCG(seed, 2))
		old := parse(made.Source)
		require.NotNil(t, old, "seed %d", seed)
		require.Empty(t, compat.Compare(old.Schema, parse(made.Source).Schema).Changes, "seed %d", seed)
		for _, e := range safeEdits {
			edited := e.apply(random, made.Source)
			current := parse(edited)
			if current != nil {
				report := compat.Compare(old.Schema, current.Schema)
				if report.Breaking > 0 {
					t.Errorf("seed %d: %q is called a break: %v\n%s",
						seed, e.name, report.Changes[0], changedLines(made.Source, edited))
				}
			}
		}
	}
}
