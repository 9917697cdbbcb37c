package schema_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const queriedGame = `
protocol { client Up; server Down }
const Low = 5
enum Kind u3 { player, npc, pickup }
enum UpCode u8 { hello, bye }
enum DownCode u8 { welcome, kick, bye }
struct Vec { x f32; y float(0, 10, 0.1) }
struct Item { id u8; count u8 }
struct Entity {
    id u8 @key; kind Kind; moving bool
    if moving { vx i8 }
    health u8
    pos    Vec
    bag    [u8]Item
    owner  optional<u8>
    armour optional<Item>
    shy    optional<bool>
}
union UpBody u8 { join Item; chat string(u8); leave }
union DownBody u8 { ping; chat Item; team Kind }
struct Up { code UpCode; body UpBody }
struct Down {
    code DownCode; body DownBody; id u8; big u64; name string(u8); key bytes(2); size u8
    scores [u8]u8; grid [2][2]u8; entities [u8]Entity; none [u8]Entity; flags [2]bool; kinds [1]Kind
}`

const (
	queriedUp   = `{"code":"bye","body":{"chat":"gg"}}`
	queriedDown = `{"code":"kick","body":{"ping":null},"id":9,"big":18446744073709551615,"name":"Zoë","key":"00ff","size":3,
	"scores":[1,20,3],"grid":[[1,2],[3,4]],"none":[],"flags":[false,true],"kinds":["pickup"],"entities":[
	{"id":1,"kind":"npc","moving":true,"vx":-3,"health":100,"pos":{"x":0.1,"y":5},
	"bag":[{"id":7,"count":2},{"id":8,"count":0}],"owner":null,"armour":null,"shy":false},
	{"id":2,"kind":"pickup","moving":false,"health":4,"pos":{"x":-2.5,"y":9},
	"bag":[],"owner":1,"armour":{"id":3,"count":1},"shy":null}]}`
)

// answer returns what a query gives for a message: each subject that it keeps or, if there are values, those.
func answer(t *testing.T, from types.Sender, query schema.Query) (answers []string, failure *bitio.Error) {
	t.Helper()
	s, err := schema.Parse("game.pks", queriedGame, schema.Options{})
	require.NoError(t, err)
	checked, err := s.Check(query)
	if !assert.NoError(t, err) {
		return nil, nil
	}
	var parsed, decoded codec.Value
	root, json := s.Protocol.Root(from), map[types.Sender]string{types.Client: queriedUp, types.Server: queriedDown}[from]
	require.Nil(t, s.Codec.NewParser(codec.Limits{}).Parse(&parsed, root, []byte(json)))
	payload, failure := s.Codec.NewEncoder(codec.Limits{}).Encode(root, parsed.Root(), nil)
	require.Nil(t, failure)
	at := time.Date(2023, 11, 14, 22, 13, 20, 125e6, time.UTC)
	envelope := &codec.Envelope{
		Frame: 12, Time: at, Start: at.Add(-2 * time.Second), From: from, Channel: -1, Size: 40, Type: root.Name,
		Src: netip.MustParseAddrPort("10.0.0.1:7777"), Dst: netip.MustParseAddrPort("[::1]:50000"),
	}
	matcher, decoder := s.Codec.NewMatcher(checked), s.Codec.NewDecoder(codec.Limits{})
	require.Nil(t, decoder.Decode(&decoded, root, payload, nil))
	subjects := 0
	failure = matcher.Each(decoded.Root(), envelope, func(subject codec.Node) bool {
		subjects++
		if query.Values == nil {
			answers = append(answers, subject.Path())
		}
		for i := range query.Values {
			matcher.Cells(i, func(n codec.Node) bool {
				answers = append(answers, n.String())
				return true
			})
		}
		return true
	})
	// A decoder that keeps only what the query reads must give the same count.
	decoder.Only(checked)
	require.Nil(t, decoder.Decode(&decoded, root, payload, nil))
	assert.Equal(t, failure, matcher.Each(decoded.Root(), envelope, func(codec.Node) bool { subjects--; return true }))
	assert.Zero(t, subjects, "pruned: %+v", query)
	return answers, failure
}

func expectWhere(t *testing.T, from types.Sender, want bool, conditions string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(conditions)) {
		for where := range strings.SplitSeq(strings.TrimSpace(line), " ; ") {
			answers, failure := answer(t, from, schema.Query{Where: where})
			assert.Nil(t, failure, where)
			assert.Equal(t, want, answers != nil, where)
		}
	}
}

func TestConditionsThatHold(t *testing.T) {
	expectWhere(t, types.Server, true, `
		id == 9 ; 9 == id ; id > Low ; id == 0x9 ; id & 1 == 1 ; id % 2 == 1
		id / 2 == 4 ; id / 2.0 == 4.5 ; id < 9.5 ; id > -1 ; id < 1000 ; size == 3
		big == 18446744073709551615 ; big > 1 << 63 ; big != -1
		name == "Zoë" ; contains(name, "oë") ; name > "A" ; len(name) == 4 ; name != ""
		key == "00ff" ; key == "00FF" ; key == hex"00ff" ; contains(key, hex"ff") ; contains(key, "ff")
		entities.health < 5 ; 5 > entities.health ; entities.kind == npc ; npc == entities.kind
		entities.kind == "npc" ; entities.kind == Kind.npc ; entities.kind == 1
		entities.kind == pickup && entities.moving ; entities.moving ; entities.moving == false ; entities.kind != npc
		any(entities, kind == pickup && !moving) ; all(entities, health > 3) ; all(none, health > 3) ; !any(none, health > 3)
		entities.vx < 0 ; -entities.vx == 3 ; entities.health + entities.id == 6
		!(entities.vx > 0) ; any(entities, (vx ?? 0) == 0)
		entities.bag.count == 0 ; any(entities.bag, id == 8 && count == 0)
		any(entities, any(bag, count == 2) && kind == npc) ; any(entities, len(bag) == 0)
		any(entities, any(bag, id == 7 && health == 100)) ; any(entities, id == 1 && $root.id == 9) ; all(entities.bag, id > 6)
		entities[1].health == 4 ; entities[0].bag[1].id == 8 ; entities[len(entities) - 1].id == 2
		!present(entities[2]) ; len(entities) == 2 ; len(entities.bag) == 0
		entities[].health < 5 ; entities[].bag[].id == 8 ; any(entities[], health < 5) ; scores[] == 20 ; grid[][] == 4
		scores == 20 ; any(scores, it > 10) ; all(scores, it > 0) ; grid == 4
		grid[1][0] == 3 ; any(grid, it[0] == 3) ; flags ; kinds == pickup
		entities.pos.x == 0.1 ; entities.pos.x <= 0.1 ; entities.pos.y == 5
		entities.pos.x == -2.5 ; entities.pos.y == 9 ; min(entities.health, 50) == 4
		entities.owner == 1 ; entities.owner == null ; entities.owner != null ; entities.armour.id == 3
		entities.armour ; any(entities, !armour) ; present(entities.vx) ; entities.shy == false
		body == ping ; body.ping ; present(body.ping) ; tag(body) == ping
		body != join ; body == "ping" ; !body.chat ; ping == body
		code == kick ; code == DownCode.kick ; code != bye ; code == 1
		$frame == 12 ; $size == 40 ; $from == server ; $from == "server" ; $from != client
		$type == "Down" ; $type == Down ; !$error ; $error == null ; !present($channel)
		$time > 1700000000 ; $time == "2023-11-14T22:13:20.125Z" ; $time < "2023-11-14T23:13:21+01:00" ; $elapsed == 2
		$src == "10.0.0.1:7777" ; $src.ip == "10.0.0.1" ; $src.port == 7777 ; $dst == "[::1]:50000"
		contains($dst, ":50000") ; $src == "10.0.0.1" ; $dst == "::1" ; $dst == 50000 ; $dst == "[0::0001]:50000"
		size(entities) > 10 ; bits(entities.pos) == 39 ; offset(id) == 2 ; true`)
	expectWhere(t, types.Client, true,
		`code == bye ; code != kick ; body == chat ; body.chat == "gg"
		contains(body.chat, "g") ; body.chat ; $from == client ; !(id == 9)`)
}

func TestConditionsThatDoNotHold(t *testing.T) {
	expectWhere(t, types.Server, false, `
		id == 8 ; id > 1000 ; id < -1 ; id == 9.5 ; entities.health < 4 ; entities.kind == player ; name == "zoë" ; key == "ff00"
		any(entities, kind == pickup && moving) ; any(entities, id == 1 && health < 5)
		all(entities, moving) ; any(none, true) ; none.health >= 0
		entities.health + entities.id == 102 ; entities.health < entities.id ; !entities.moving
		any(entities, !moving && vx == 0) ; any(entities, !moving && vx != 0)
		all(entities, vx < 0) ; entities[5].id != 1 ; entities[-1].id == 2
		entities.owner == 0 ; entities.owner != 1 ; entities.shy ; entities.pos.x > 0.1 ; any(entities.bag, id == 8 && count == 2)
		body == join ; body == chat ; tag(body) == join ; body.chat ; body.team == npc
		body.chat == "gg" ; body.chat != "gg" ; code == bye ; code == UpCode.bye
		$channel == 0 ; $channel != 0 ; $error ; $error == truncated ; $error.kind != range
		$from == client ; $src == "10.0.0.2" ; $src != "10.0.0.1" ; $src == 50000 ; false`)
	expectWhere(t, types.Client, false,
		`code == kick ; body == team ; body.chat.id == 2 ; id == 9 ; id != 9 ; entities.health < 5 ; all(entities, health > 0)`)
}

func TestEachAndValues(t *testing.T) {
	for _, c := range []struct{ each, where, values, want string }{
		{"entities", "", "", "entities[0] entities[1]"},
		{"entities[]", "vx < 0", "", "entities[0]"},
		{"entities", "id == 2 && $root.id == 9 && $frame == 12", "", "entities[1]"},
		{"entities", "name == \"Zoë\" && bag.count == 0", "", "entities[0]"},
		{"entities.bag", "count == 0", "", "entities[0].bag[1]"},
		{"entities.bag", "kind == npc", "id health", "7 100 8 100"},
		{"entities.pos", "x < 0", "", "entities[1].pos"},
		{"entities.armour", "it", "", "entities[1].armour"},
		{"entities.vx", "", "it", "-3"},
		{"scores", "it > 2", "it*2", "40 6"},
		{"grid", "", "it", "[1,2] [3,4]"},
		{"none", "", "", ""},
		{"entities", "", "id vx kind pos.x", `1 -3 "npc" 0.1 2 null "pickup" -2.5`},
		{"entities", "", "kind==npc vx??0", "true -3 false 0"},
		{"", "", "entities.vx entities.bag.id", "-3 null 7 8"},
		{
			"",
			"",
			"$frame $from $src $channel $error len(scores) body code",
			`12 "server" "10.0.0.1:7777" null null 3 {"ping":null} "kick"`,
		},
		{"", "", "$time $elapsed", "1700000000.125 2"},
	} {
		query := schema.Query{Each: c.each, Where: c.where}
		if c.values != "" {
			query.Values = strings.Fields(c.values)
		}
		answers, failure := answer(t, types.Server, query)
		assert.Nil(t, failure)
		assert.Equal(t, c.want, strings.Join(answers, " "), "%+v", c)
	}
}

func TestAFailingExpressionIsAnError(t *testing.T) {
	for where, want := range map[string]string{"id / (id - 9) == 1": "division by zero", "!(big * big > 0)": "overflow"} {
		answers, failure := answer(t, types.Server, schema.Query{Where: where})
		assert.Empty(t, answers)
		require.NotNil(t, failure, where)
		assert.Contains(t, failure.Message, want)
	}
}

func TestAValueThatMayBeAbsentIsNoConditionWithoutPresent(t *testing.T) {
	s, err := schema.Parse("q.pks", `protocol { root P }
		union M u8 { text cstring; ping u8; list [u8]u8; flag bool; ratio f32 }
		struct P { one M; msgs [...]M; owner optional<u8>; id u8 }`, schema.Options{})
	require.NoError(t, err)
	for where, want := range map[string]string{
		"one.text":        "one.text is text, not a bool (did you mean present(one.text)?)",
		"one.ping":        "one.ping is an integer, not a bool (did you mean present(one.ping)?)",
		"msgs.list":       "msgs.list is a list, not a bool (did you mean present(msgs.list)?)",
		"!one.ratio":      "(did you mean present(one.ratio)?)",
		"any(msgs, ping)": "(did you mean present(ping)?)",
		"id > 1 && owner": "(did you mean present(owner)?)",
		"id":              "(did you mean id != 0?)",
		"one.ping + 1":    "(did you mean one.ping + 1 != 0?)",
	} {
		_, err := s.Check(schema.Query{Where: where})
		assert.ErrorContains(t, err, want, where)
	}
	for _, where := range []string{"one.flag", "present(one.text)", "present(msgs.list)", "any(msgs, present(ping))"} {
		_, err := s.Check(schema.Query{Where: where})
		assert.NoError(t, err, where)
	}
}

func TestMistakesInAQueryAreExplained(t *testing.T) {
	s, err := schema.Parse("game.pks", queriedGame, schema.Options{})
	require.NoError(t, err)
	for where, want := range map[string]string{
		"entities.helth < 5":               "entities has no field helth (did you mean health?)",
		"health < 5":                       "unknown name health (did you mean entities.health?)",
		"vx < 5":                           "unknown name vx (did you mean entities.vx?)",
		"any(entities, helth < 5)":         "did you mean health?",
		"entities.kind == npcs":            "did you mean npc?",
		`entities.kind == "npcs"`:          "did you mean npc?",
		"entities.kind == kick":            "Kind has player, npc, pickup",
		"body == pong":                     "body has no member pong (did you mean ping?)",
		"code < kick":                      "no order",
		"frame == 3":                       "did you mean $frame?",
		"$fram == 3":                       "did you mean $frame?",
		"value.id == 9":                    "leave out value.",
		".id == 9":                         "leave out the dot",
		"id = 9":                           "did you mean ==?",
		"id == 9 and size == 3":            "did you mean &&?",
		"id == 9 or size == 3":             "did you mean ||?",
		"not entities.moving":              "did you mean !?",
		"id":                               "did you mean id != 0?",
		`id == "9"`:                        "not an integer",
		"name == Zoe":                      `did you mean "Zoe"?`,
		"1 < id < 10":                      "&&",
		"any(id, it > 1)":                  "id is not a list",
		"any(entities)":                    "two arguments",
		"lem(scores) > 1":                  "unknown function",
		"name == 'Zoe'":                    "double quotes",
		`$time > "yesterday"`:              "write a time as",
		`$src == "localhost"`:              "write an address as",
		"$src == 10.0.0.1":                 "quotes",
		`$type == "Dwon"`:                  "did you mean Down?",
		"$from == srever":                  "did you mean server?",
		"$error == trunc":                  "truncated",
		"id ==":                            "--where:1:",
		"entities.kind == DownCode.kick":   "cannot compare",
		"Entity.health < 5":                "did you mean entities.health?",
		strings.Repeat("(", 100000) + "id": "limit",
	} {
		_, err := s.Check(schema.Query{Where: where})
		assert.ErrorContains(t, err, want, "%.60s", where)
	}
	for each, want := range map[string]string{
		"entitys": "did you mean entities?",
		"bag":     "did you mean entities.bag?",
		"id + 1":  "path of a list",
		"$frame":  "path of a list",
	} {
		_, err := s.Check(schema.Query{Each: each})
		assert.ErrorContains(t, err, want, each)
	}
	_, err = s.Check(schema.Query{Each: "entities", Where: "id == 1", Values: []string{""}})
	assert.ErrorContains(t, err, "--fields")
}
