package mirror_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
	"github.com/pktool/pktool/schema/types"
)

const arena = "../../../captures/samples/mirror.pks"

func TestValues(t *testing.T) {
	for _, c := range [][4]string{
		{"961100", "VarUInt", "f0", "240"},
		{"961100", "VarUInt", "f101", "241"},
		{"961100", "VarUInt", "f8ff", "2287"},
		{"961100", "VarUInt", "f90000", "2288"},
		{"961100", "VarUInt", "f9ffff", "67823"},
		{"961100", "VarUInt", "faf00801", "67824"},
		{"961100", "VarUInt", "fb00000001", "16777216"},
		{"961100", "Int", "f101", "-121"},
		{"961100", "Long", "ffffffffffffffffff", "-9223372036854775808"},
		{"961100", "String", "0000", "null"},
		{"961100", "String", "0300c3a9", `"é"`},
		{"961100", "Bytes", "01", `""`},
		{"961100", "List<u8>", "030708", "[7,8]"},
		{"961100", "Nullable<i32>", "01feffffff", "-2"},
		{"961100", "NetworkIdentity", "00000000", "null"},
		{"961100", "NetworkBehaviour", "00000000", "null"},
		{"961100", "NetworkBehaviour", "0200000001", `{"netId":2,"componentIndex":1}`},
		{"961100", "Guid", "ec3307c21b892ec7aaf5bd76e201a3fb", `"c20733ec-891b-c72e-aaf5-bd76e201a3fb"`},
		{
			"961100",
			"CompressedQuaternion",
			"363c47b2",
			`{"code":2991012918,"x":0.40435737,"y":-0.0670473,"z":0.657266,"w":-0.6324564}`,
		},
		{"961100", "CompressedQuaternion", "00000000", `{"code":0,"x":0,"y":0,"z":0,"w":1}`},
		{"961002", "TimeSnapshotMessage", "", "{}"},
		{"941200", "ChangeOwnerMessage", "050100", `{"netId":5,"isOwner":true,"isLocalPlayer":false,"spawnFlags":1}`},
		{"900001", "Int", "feffffff", "-2"},
		{"900000", "List<u8>", "0200000007", "[7]"},
		{"891402", "List<u8>", "0100000007", "[7]"},
		{"891402", "List<u8>", "ffffffff", "null"},
		{"940400", "DictionaryChange<u8, u8>(0)", "030102", `{"op":"set","key":1,"value":2}`},
		{"890500", "SetChange<u8>(0)", "0207", `{"op":"remove","value":7}`},
		{"890400", "ListChange<u8>(0)", "01", `{"op":"clear"}`},
	} {
		t.Run(strings.Join(c[:3], " "), func(t *testing.T) {
			root, payload, value := "mirror."+c[1], c[2], c[3]
			if strings.Contains(root, "Change<") {
				root, value = "[1]"+root, "["+value+"]"
			}
			r := libtest.Of(t, "mirror", "Case", "type Case = "+root, "const mirror.Version = "+c[0])
			r.Context.Tables = new(codec.Tables)
			r.Both(payload, value)
		})
	}
}

// match is one connection of the sample game.
type match struct {
	*world.World
	t      *testing.T
	schema *schema.Schema
	tables codec.Tables
	time   int
}

func newMatch(t *testing.T, version string) *match {
	s, err := schema.Load(arena, schema.Options{Defines: map[string]string{"mirror.Version": version}})
	require.NoError(t, err)
	return &match{World: world.New(s.Schema), t: t, schema: s}
}

// try applies a batch of one message, at a time later than the last, and returns its JSON.
func (m *match) try(from types.Sender, message string) (string, *bitio.Error) {
	m.time++
	body := fixture.Unhex(m.t, strings.ReplaceAll(message, " ", ""))
	batch := append([]byte{0, 0, 0, 0, 0, 0, byte(m.time), 0x40, byte(len(body))}, body...)
	var v codec.Value
	root := m.schema.Protocol.Server
	err := m.schema.Codec.NewDecoder(codec.Limits{}).Decode(&v, root, batch, &codec.Context{From: from, Tables: &m.tables})
	m.Apply(root, &v, from, err)
	return v.Root().String(), err
}

func (m *match) send(from types.Sender, message string) string {
	m.t.Helper()
	value, err := m.try(from, message)
	require.Nil(m.t, err)
	return value
}

func (m *match) has(component, part string) {
	m.t.Helper()
	entity, _ := m.Entity("1")
	require.Contains(m.t, string(entity.Components[component]), part)
}

func (m *match) lacks(unknown ...string) {
	m.t.Helper()
	entity, _ := m.Entity("1")
	require.Equal(m.t, unknown, entity.Unknown)
}

const (
	server, client = types.Server, types.Client

	transform = "mirror.NetworkTransformReliable"
	zero, one = "00000000", "0000803f"
	at123     = one + "00000040 00004040"
	at555     = "0000a040 0000a040 0000a040"
	unturned  = zero + zero + zero + one

	player, monster, clock = "00 fb01e01ca1", "00 fa701101", "ff4b0cc100cdab3412 00" // sceneId and assetId
	noObjects              = zero + zero
)

func size(data string) int { return len(strings.ReplaceAll(data, " ", "")) / 2 }

func payload(data string) string { return fmt.Sprintf("%02x%s", size(data)+1, data) }

func only(index int, data string) string {
	return payload(fmt.Sprintf("%02x%02x%s", 1<<index, size(data), data))
}

// These are all about netId 1, which spawns at (1, 2, 3).
func spawn(prefab string, index int, data string) string {
	return "6488 01 01" + prefab + at123 + unturned + one + one + one + only(index, data)
}

func update(index int, data string) string { return "3330 01" + only(index, data) }

func TestCollectionsSkipWhatTheSpawnAlreadyHeld(t *testing.T) {
	m := newMatch(t, "961100")
	m.send(server, spawn(player, 2, noObjects+noObjects+"01000000 0700 02000000"+"05"))
	m.send(server, update(2, "04000000"+zero+"01000000 02"+"00"))
	m.send(server, update(2, "04000000"+zero+"02000000 000900 000300"+"01 06"))
	m.has("Inventory", `"items":[],"stats":[],"badges":[3,7],"gold":6`)
}

func TestACollectionWithoutItsWholeStateIsUnknown(t *testing.T) {
	m := newMatch(t, "961100")
	m.send(server, spawn(player, 0, at123+zero))
	m.send(server, update(2, "04000000"+zero+"01000000 000900"+"00"))
	m.lacks("Inventory.badges")
}

func TestASyncVarCanBecomeNull(t *testing.T) {
	m := newMatch(t, "961100")
	m.send(server, spawn(monster, 0, "0500 02 020061"))
	m.send(server, update(0, noObjects+"04 04 0000"))
	m.has("Monster", `"level":5,"mood":1,"story":null`)
}

func TestOnlyDeltasThatTheReceiverTakesReachTheWorld(t *testing.T) {
	m := newMatch(t, "961100")
	delta := func(tick, round string) string { return "f935" + tick + "01" + only(0, noObjects+"02"+round) }
	m.send(client, "bcaa")
	require.Contains(t, m.send(server, delta("00", "09")),
		`"ignored":true,"payload":{"mask":1,"Clock":{"objects":0,"dirty":2,"round":9}}`)
	require.Zero(t, m.Len())
	m.send(server, spawn(clock, 0, noObjects+"00"))
	m.send(server, "6347 07 01"+only(0, noObjects+"01"))
	m.send(server, delta("07", "02"))
	m.time--
	require.Contains(t, m.send(server, delta("07", "03")), `"ignored":true`)
	require.Contains(t, m.send(server, delta("06", "04")), `"round":4`)
	m.has("Clock", `"round":2`)
	m.send(server, "61ad 01")
	m.send(server, delta("00", "05"))
	require.Zero(t, m.Len())
}

func TestWhatATransformsDifferencesAreAddedTo(t *testing.T) {
	const (
		teleport, turnAndTeleport = "2e9d 01 00 a3ae 0d" + at555, "2e9d 01 00 2bfc 1d" + at555 + unturned
		command                   = "d498 01 00 d03a 1d" + at555 + unturned
		step                      = "c8 00 00" + zero // a metre along x
	)
	for _, c := range []struct {
		name, version, call string
		from                types.Sender
		want                string
	}{
		{"the initial state", "961100", "", server, `{"x":6,"y":5,"z":5}`},
		{"the spawn, for an owner", "961100", "", client, `{"x":2,"y":2,"z":3}`},
		{"zero, for an old owner", "960912", "", client, `{"x":1,"y":0,"z":0}`},
		{"a teleport with a rotation", "961100", turnAndTeleport, client, `{"x":6,"y":5,"z":5}`},
		{"not a teleport without", "961100", teleport, client, `{"x":2,"y":2,"z":3}`},
		{"zero after an old teleport", "960700", teleport, server, `{"x":1,"y":0,"z":0}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newMatch(t, c.version)
			m.send(server, spawn(player, 0, at555+zero))
			if c.call != "" {
				require.Contains(t, m.send(server, c.call), "RpcTeleport")
			}
			m.send(c.from, update(0, step))
			m.has(transform, c.want)
		})
	}
	t.Run("a command, but not its echo", func(t *testing.T) {
		m := newMatch(t, "961100")
		m.send(server, spawn(player, 0, at123+zero))
		m.send(client, command)
		m.send(client, update(0, step))
		m.send(server, turnAndTeleport)
		m.send(client, update(0, step))
		m.has(transform, `{"x":7,"y":5,"z":5}`)
	})
	t.Run("nothing known after a reset", func(t *testing.T) {
		m := newMatch(t, "961100")
		m.send(server, spawn(player, 0, at123+zero))
		m.send(server, "2e9d 01 00 6518 01")
		require.Contains(t, m.send(server, update(0, step)), `"positionDelta":[100,0,0],"rotation"`)
		m.lacks(transform)
	})
	t.Run("the last scale after a teleport, which is said", func(t *testing.T) {
		m := newMatch(t, "961100")
		m.send(server, spawn(monster, 1, at123+unturned+at123))
		m.send(server, "2e9d 01 01 2bfc 1d"+at555+unturned)
		require.Contains(t, m.send(server, update(1, "000000"+unturned+"c80000")),
			`"scale":{"x":2,"y":2,"z":3},"scaleAssumed":true`)
	})
}

func TestUnreliableTransformCallsMergeByAxis(t *testing.T) {
	m := newMatch(t, "961100")
	m.send(server, spawn(player, 0, at123+zero))
	m.send(server, "2e9d 01 03 68e0"+payload("07"+at123))
	m.send(client, "d498 01 03 015b"+payload("22"+zero+one))
	m.has("mirror.SyncData", `"position":{"x":1,"y":0,"z":3},"eulerAngles":{"y":1}`)
}

func TestAnObjectWithoutItsSpawnIsUnknown(t *testing.T) {
	m := newMatch(t, "961100")
	value, err := m.try(server, update(0, "c80000"+zero))
	require.NotNil(t, err)
	require.Equal(t, bitio.State, err.Kind)
	require.Contains(t, value, `"payload":{"hex":"0107c8000000000000"}`)
	require.JSONEq(t, `{"1":{"components":{},"tags":[],"pairs":[],"unknown":["mirror.Spawn"]}}`, string(m.AppendJSON(nil)))

	m.send(server, spawn(player, 0, at123+zero))
	m.lacks()
}
