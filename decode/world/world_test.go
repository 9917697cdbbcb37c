package world

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode/internal/engine"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

var _ engine.World = (*mutator)(nil)

// game sends values through a schema to a world, and keeps the changes as text.
type game struct {
	t              *testing.T
	schema         *schema.Schema
	world          *World
	sent, received *codec.Tables
	changes        []string
}

func newGame(t *testing.T, source string) *game {
	s, err := schema.Parse("game.pks", source, schema.Options{Root: "Root"})
	require.NoError(t, err)
	g := &game{t: t, schema: s, world: New(s.Schema), sent: &codec.Tables{}, received: &codec.Tables{}}
	g.world.Watch = func(c Change) { g.changes = append(g.changes, c.Entity+" "+c.String()) }
	return g
}

func (g *game) encode(json string) []byte {
	var v codec.Value
	root := g.schema.Protocol.Server
	require.Nil(g.t, g.schema.Codec.NewParser(codec.Limits{}).Parse(&v, root, []byte(json)))
	context := &codec.Context{From: types.Server, Tables: g.sent}
	payload, err := g.schema.Codec.NewEncoder(codec.Limits{}).Encode(root, v.Root(), context)
	require.Nil(g.t, err)
	return slices.Clone(payload)
}

// receive returns the changes that a message makes.
func (g *game) receive(payload []byte) []string {
	var v codec.Value
	root := g.schema.Protocol.Server
	context := &codec.Context{From: types.Server, Tables: g.received}
	err := g.schema.Codec.NewDecoder(codec.Limits{}).Decode(&v, root, payload, context)
	g.changes = nil
	g.world.Apply(root, &v, types.Server, err)
	return g.changes
}

func (g *game) send(json string) []string { return g.receive(g.encode(json)) }

func (g *game) state() string { return string(g.world.AppendJSON(nil)) }

const unit = "struct Unit { id u8 @key; hp u8 }\n"

func TestAPlainListMergesAndDeleteDespawns(t *testing.T) {
	g := newGame(t, unit+"struct Gone { id u8; delete $world[id] }\nstruct Root { units [u8]Unit; gone [u8]Gone }")
	assert.Equal(t, []string{"10 spawn", "10 set Unit  id=10 hp=5", "9 spawn", "9 set Unit  id=9 hp=1"},
		g.send(`{"units":[{"id":10,"hp":5},{"id":9,"hp":1}],"gone":[]}`))
	assert.Empty(t, g.send(`{"units":[{"id":10,"hp":5}],"gone":[{"id":77}]}`))
	assert.Equal(t, []string{" 9  Unit  id=9 hp=1", "10  Unit  id=10 hp=5"}, g.world.Lines(false))
	before := g.world.Clone()
	assert.Equal(t, []string{"10 set Unit  hp 5 → 4", "9 despawn"}, g.send(`{"units":[{"id":10,"hp":4}],"gone":[{"id":9}]}`))
	assert.Equal(t, `{"10":{"components":{"Unit":{"id":10,"hp":4}},"tags":[],"pairs":[]}}`, g.state())
	assert.Equal(t, []string{" 9  Unit  id=9 hp=1", "10  Unit  id=10 hp=5"}, before.Lines(false))
}

func TestAMessageThatFailsChangesNothing(t *testing.T) {
	g := newGame(t, unit+"struct Root { units [u8]Unit }")
	assert.Empty(t, g.receive([]byte{2, 1, 5, 2}))
	assert.Equal(t, Counts{Messages: 1, Skipped: 1}, g.world.Counts())
}

func TestWhatFollowsARecoveredErrorIsApplied(t *testing.T) {
	g := newGame(t, unit+"struct Root { first sized<Unit>(u8) @recover; second Unit }")
	assert.Equal(t, []string{"2 spawn", "2 set Unit  id=2 hp=7"}, g.receive([]byte{1, 1, 2, 7}))
}

func TestKeyedStructsInsideAnEntityAreItsValue(t *testing.T) {
	g := newGame(t, "struct Item { slot u8 @key }\nstruct Root { name cstring @key; bag [u8]Item }")
	g.send(`{"name":"a\u001b","bag":[{"slot":1}]}`)
	assert.Equal(t, []string{`a\x1b  Root  name="a\u001b" bag=[{"slot":1}]`}, g.world.Lines(false))
}

func TestADeltaRemovesKeysAndALostBaselineMakesThemUnknown(t *testing.T) {
	for _, form := range [][3]string{
		{"struct State { units [u8]Unit }", `{"units":%s}`},
		{"type State = [u8]Unit", `%s`},
	} {
		g := newGame(t, unit+form[0]+`
			table Sent [u8]State
			struct Root { seq u8; base optional<u8>; state delta<State> from Sent[base]; store Sent[seq] = state }`)
		update := func(seq int, base, units string) []byte {
			return g.encode(fmt.Sprintf(`{"seq":%d,"base":%s,"state":`+form[1]+`}`, seq, base, units))
		}
		g.receive(update(1, "null", `[{"id":1,"hp":1},{"id":2,"hp":2}]`))
		assert.Equal(t, []string{"1 despawn"}, g.receive(update(2, "1", `[{"id":2,"hp":2}]`)))
		update(3, "2", `[{"id":2,"hp":3}]`) // the capture misses it
		assert.Equal(t, []string{"2 unknown Unit"}, g.receive(update(4, "3", `[{"id":2,"hp":4}]`)))
		assert.Equal(t, `{"2":{"components":{},"tags":[],"pairs":[],"unknown":["Unit"]}}`, g.state())
		assert.Equal(t, []string{"2 set Unit  id=2 hp=5"}, g.receive(update(5, "2", `[{"id":2,"hp":5}]`)))
	}
}

func TestAnEntityWhoseOwnBaselineIsMissingIsUnknown(t *testing.T) {
	g := newGame(t, `table Last [u8]u8
		struct Unit { id u8 @key; fresh u8; if fresh == 1 { hp u8 } else { hp delta<u8> from Last[id] }; store Last[id] = hp }
		struct Root { units [u8]Unit }`)
	changes := g.receive([]byte{2, 1, 1, 9, 2, 0, 0})
	assert.Equal(t, []string{"1 spawn", "1 set Unit  id=1 fresh=1 hp=9", "2 spawn", "2 unknown Unit"}, changes)
}

func TestEntityPacketsMergeComponents(t *testing.T) {
	g := newGame(t, "component Health u8\ncomponent Stunned {}\nstruct Root { spawned [u8]entity(names) }")
	g.send(`{"spawned":[{"static":1,"id":42,"components":{"Health":9}},{"static":1,"id":0,"components":{}}]}`)
	g.send(`{"spawned":[{"static":1,"id":42,"components":{"Stunned":{}},"unknown":[{"name":"Mana","hex":"01"}]}]}`)
	assert.Equal(t, `{"42":{"components":{"Health":9},"tags":["Stunned"],"pairs":[],"unknown":["Mana"]}}`, g.state())
	assert.Equal(t, 1, g.world.Counts().Anonymous)
}

func TestDespawnRemovesThePairsThatTargetIt(t *testing.T) {
	g := newGame(t, "struct Root {}")
	assert.False(t, g.world.Possible())
	w := (*mutator)(g.world)
	w.Spawn("2")
	w.SetPair("1", "Owes", "2", []byte("5"))
	w.SetPair("1", "Likes", "3", nil)
	assert.Equal(t, []string{"1"}, w.Sources("Owes", "2"))
	assert.Equal(t, []string{"3"}, w.Targets("1", "Likes"))
	assert.Contains(t, g.state(), `"pairs":[{"relation":"Likes","target":"3"},{"relation":"Owes","target":"2","value":5}]`)
	w.Despawn("2")
	assert.Equal(t, `{"1":{"components":{},"tags":[],"pairs":[{"relation":"Likes","target":"3"}]}}`, g.state())
	w.Despawn("1")
	assert.Empty(t, g.world.sources)
}

func TestIDsSortAsNumbers(t *testing.T) {
	want := []string{"-10", "-9", "-1", "0", "9", "10", "a", "global:1"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, compareIDs)
	assert.Equal(t, want, got)
}

func TestAnEntityGoesWithWhateverHeldIt(t *testing.T) {
	const units = "struct Unit { id u8 @key }\nstruct Zone { units [u8]Unit }\nunion Slot u2 { unit Unit; zone Zone; empty }\n"
	for state, values := range map[string][2]string{
		"[u8]Zone":           {`[{"units":[{"id":1}]}]`, `[]`},
		"optional<[u8]Unit>": {`[{"id":1}]`, `null`},
		"optional<Zone>":     {`{"units":[{"id":1}]}`, `null`},
		"[u8]optional<Unit>": {`[{"id":1}]`, `[null]`},
		"[u8][u8]Unit":       {`[[{"id":1}]]`, `[]`},
		"[u8]Slot":           {`[{"unit":{"id":1}}]`, `[{"empty":null}]`},
		"Slot":               {`{"zone":{"units":[{"id":1}]}}`, `{"empty":null}`},
	} {
		for _, form := range [][2]string{{"delta<" + state + ">", "%s"}, {"delta<Holder>", `{"held":%s}`}} {
			g := newGame(t, units+"struct Holder { held "+state+" }\ntable Sent [u8]"+form[0][6:len(form[0])-1]+
				"\nstruct Root { base optional<u8>; state "+form[0]+" from Sent[base] }")
			send := func(value string) []string {
				return g.receive(g.encode(`{"base":null,"state":` + fmt.Sprintf(form[1], value) + `}`))
			}
			send(values[0])
			require.Equal(t, []string{"1"}, g.world.IDs(), form[0], state)
			require.Equal(t, []string{"1 despawn"}, send(values[1]), form[0], state)
		}
	}
}

func TestADeltaThatIsNotSentOrIsOneEntitysRemovesNothing(t *testing.T) {
	g := newGame(t, `struct Unit { id u8 @key }; struct One { unit Unit }; table All [u8][u8]Unit; table Each [u8]One
		struct Root { base optional<u8>; all optional<delta<[u8]Unit>> from All[base]; one delta<One> from Each[base] }`)
	g.receive(g.encode(`{"base":null,"all":[{"id":1}],"one":{"unit":{"id":2}}}`))
	g.receive(g.encode(`{"base":null,"all":null,"one":{"unit":{"id":3}}}`))
	require.Equal(t, []string{"1", "2", "3"}, g.world.IDs())
}

func TestDeleteWorksWhereverItStands(t *testing.T) {
	for gone, value := range map[string]string{
		"Id": `3`, "[u8]Id": `[3]`, "bytes(Id)": `"000000"`, "sized<Id>(u8)": `3`, "Nothing(3)": `null`,
	} {
		g := newGame(t, `struct Unit { id u8 @key }; struct Id = id { id u8; delete $world[id] }
			struct Nothing(id) = v @omit { if false { v u8 }; delete $world[id] }
			struct Gone { gone `+gone+` }; union Root u8 { set Unit; gone Gone }`)
		g.receive(g.encode(`{"set":{"id":3}}`))
		require.Equal(t, []string{"3 despawn"}, g.receive(g.encode(`{"gone":{"gone":`+value+`}}`)), gone)
	}
}
