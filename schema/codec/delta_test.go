package codec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/codec"
)

func TestDeltaLayout(t *testing.T) {
	const item = "struct I { id u4 @key; v u4 }\n"
	for _, c := range []struct{ name, schema, old, now, hex string }{
		{"unchanged", "d delta<u8>", `{"d":5}`, `{"d":5}`, "00"},
		{"changed", "d delta<u8>", `{"d":5}`, `{"d":6}`, "0d00"},
		{"a bool flips", "d delta<bool>", `{"d":true}`, `{"d":false}`, "01"},
		{
			"one bit for each field", "struct S { a u8; b u4; c u8 }\nstruct M { d delta<S> }", `{"d":{"a":1,"b":2,"c":3}}`,
			`{"d":{"a":1,"b":15,"c":3}}`, "7d",
		},
		{
			"another branch", "struct S { f bool; if f { x u4 } }\nstruct M { d delta<S> }", `{"d":{"f":false}}`,
			`{"d":{"f":true,"x":9}}`, "27",
		},
		{"optional appears", "d delta<optional<u4>>", `{"d":null}`, `{"d":3}`, "0f"},
		{"list grows", "d delta<[u8]u4>", `{"d":[1]}`, `{"d":[1,2]}`, "2501"},
		{
			"key removed", item + "struct M { d delta<[u8]I> }", `{"d":[{"id":1,"v":0},{"id":2,"v":0}]}`,
			`{"d":[{"id":2,"v":0}]}`, "57",
		},
		{
			"keys swapped", item + "struct M { d delta<[u8]I> }", `{"d":[{"id":1,"v":0},{"id":2,"v":0}]}`,
			`{"d":[{"id":2,"v":0},{"id":1,"v":0}]}`, "bd0e",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.schema)
			r.ctx.Baseline = r.parse(c.old)
			r.both(c.hex, c.now)
		})
	}
}

func TestDeltaComparesWhatTheWireCarries(t *testing.T) {
	r := newRig(t, "d delta<scaled<u8>(0.5)>")
	r.ctx.Baseline = r.parse(`{"d":1.1}`)
	got, err := r.encode(`{"d":0.9}`)
	require.Nil(t, err)
	require.Equal(t, "00", got)
}

const update = `
struct Item { id u16 @key; x u16; y u16 }
struct World { items [u8]Item }
table Sent [u16]World
struct M {
    seq   u16
    base  optional<u16>
    world delta<World> from Sent[base]
    store Sent[seq] = world
}`

func world(seq int, base string, count int, edit func(id int) string) string {
	var items []string
	for id := range count {
		item := edit(id)
		if item != "" {
			items = append(items, item)
		}
	}
	return fmt.Sprintf(`{"seq":%d,"base":%s,"world":{"items":[%s]}}`, seq, base, strings.Join(items, ","))
}

func plainItem(id int) string { return fmt.Sprintf(`{"id":%d,"x":100,"y":%d}`, id, id) }

// send encodes a value with a sender's tables, and requires the receiver to get it.
func send(t *testing.T, sender, receiver *rig, value string) string {
	payload, err := sender.encode(value)
	require.Nil(t, err)
	got, err := receiver.decode(payload)
	require.Nil(t, err)
	require.Equal(t, value, got)
	return payload
}

func peers(t *testing.T, source string) (sender, receiver *rig) {
	sender, receiver = newRig(t, source), newRig(t, source)
	sender.ctx.Tables, receiver.ctx.Tables = &codec.Tables{}, &codec.Tables{}
	return sender, receiver
}

func TestOneRemovalAndOneChangeAreSmall(t *testing.T) {
	sender, receiver := peers(t, update)
	send(t, sender, receiver, world(1, "null", 50, plainItem))
	payload := send(t, sender, receiver, world(2, "1", 50, func(id int) string {
		switch id {
		case 20:
			return ""
		case 40:
			return `{"id":40,"x":101,"y":40}`
		}
		return plainItem(id)
	}))
	require.LessOrEqual(t, len(payload)/2, 16)
}

func TestBaselineThatWasNeverSeen(t *testing.T) {
	const unknown = "state: world: bit 33: the baseline Sent[1] is unknown: "
	sender, receiver := peers(t, update)
	first := send(t, sender, receiver, world(1, "null", 1, plainItem))
	second := send(t, sender, receiver, world(2, "1", 2, plainItem))

	receiver.ctx.Connection++
	_, err := receiver.decode(second)
	require.Equal(t, unknown+"no message that was read stored it, or it has been forgotten", failure(err), "after a reconnect")

	for _, damaged := range []string{first + "00", first[:8]} {
		_, err = receiver.decode(first)
		require.Nil(t, err)
		_, err = receiver.decode(damaged)
		require.NotNil(t, err)
		_, err = receiver.decode(second)
		require.Equal(t, unknown+"the last message that was to change it failed", failure(err))
	}
}

func TestTicksWrap(t *testing.T) {
	sender, receiver := peers(t, update)
	base := "null"
	for count, seq := range []int{65534, 65535, 0, 1, 40000} {
		send(t, sender, receiver, world(seq, base, count+1, plainItem))
		base = fmt.Sprint(seq)
	}
}

func TestRepeatedKey(t *testing.T) {
	_, err := newRig(t, update).encode(world(1, "null", 2, func(int) string { return plainItem(7) }))
	require.Equal(t, "value: world.items[1]: bit 19: the key 7 is repeated", failure(err))
}

func TestOldestEntriesGo(t *testing.T) {
	sender, receiver := peers(t, update)
	receiver.ctx.Tables.Limit = 16 << 10
	for seq := range 40 {
		send(t, sender, receiver, world(seq, "null", 10, plainItem))
	}
	require.Less(t, receiver.ctx.Tables.Len(), 20)
	send(t, sender, receiver, world(40, "39", 10, plainItem))
	payload, _ := sender.encode(world(41, "0", 10, plainItem))
	_, err := receiver.decode(payload)
	require.Contains(t, failure(err), "state: world: bit 33: the baseline Sent[0] is unknown")
}

func TestTableScopesAndDelete(t *testing.T) {
	r := newRig(t, `
table Names [u8, u8]u8 @connection
struct M {
    op u8; a u8; b u8
    switch op {
    case 0: store Names[a, b] = a + b
    case 1: delete Names[a]
    default:
    }
    let known = Names[a, b] ?? 0
}`)
	r.ctx.Tables = &codec.Tables{}
	r.both("000102", `{"op":0,"a":1,"b":2,"known":3}`)
	r.ctx.From = 2
	r.both("020102", `{"op":2,"a":1,"b":2,"known":3}`)
	snapshot := r.ctx.Tables.Clone()
	r.both("010109", `{"op":1,"a":1,"b":9,"known":0}`)
	r.ctx.Tables.Before(func() { r.both("020102", `{"op":2,"a":1,"b":2,"known":3}`) })
	r.both("020102", `{"op":2,"a":1,"b":2,"known":0}`)
	r.ctx.Tables = snapshot
	r.both("020102", `{"op":2,"a":1,"b":2,"known":3}`)
}

func TestVariants(t *testing.T) {
	r := newRig(t, "a variant; b variants; c variant")
	r.ctx.Variants = [][]byte{[]byte(`{"k": 1}`), []byte(`"x"`), []byte(`2`)}
	r.both("01 0202 00", `{"a":{"k":1},"b":["x",2],"c":null}`)
	require.Equal(t, [][]byte{[]byte(`{"k":1}`), []byte(`"x"`), []byte(`2`)}, r.encoder.Variants())
	_, err := r.decode("040000")
	require.Equal(t, "state: a: bit 0: variant 4 is unknown: the side table has 3", failure(err))
	_, err = newRig(t, "a sized<variant>(u8)").decode("0104")
	require.Equal(t, "state: a: bit 8: variant 4 is unknown: the side table has 0", failure(err))
}

func TestDeltaGivesOnlyLengthsThatThePrefixCanCarry(t *testing.T) {
	r := newRig(t, "enum Size u2 { none, two = 2 }\nstruct M { d delta<[Size]u4> }")
	r.ctx.Baseline = r.parse(`{"d":[]}`)
	_, err := r.decode("0b00")
	require.Equal(t, "range: d: bit 1: the delta gives 1 item, which [Size]u4 cannot hold", failure(err))
}

func TestZeroValueHasItsConstants(t *testing.T) {
	sender, receiver := peers(t, `
struct Body { magic bytes(2) = "pk"; n u8; check n > 0 }
table Sent [u8]Body
struct M { base optional<u8>; body delta<Body> from Sent[base] }`)
	require.Equal(t, "1a00", send(t, sender, receiver, `{"base":null,"body":{"magic":"706b","n":1}}`))
}

func TestZeroThatFailsACheckStillHasItsDerivedFields(t *testing.T) {
	sender, receiver := peers(t, `
struct Body { size u8 = len(text) + 2; text string(size - 2); n u8; check n > 0; let _share = 9 / n }
table Sent [u8]Body
struct M { base optional<u8>; body delta<Body> from Sent[base] }`)
	send(t, sender, receiver, `{"base":null,"body":{"size":2,"text":"","n":1}}`)
	zero, err := sender.schema.Codec.Zero(sender.schema.Named["Body"])
	require.Nil(t, err)
	require.Equal(t, `{"size":2,"text":"","n":0}`, string(zero.AppendJSON(nil)))
}

func TestDeltaLeavesOutAConstantWithoutAName(t *testing.T) {
	r := newRig(t, "struct S { _ u4 = 9; a u4 }\nstruct M { d delta<S> }")
	r.ctx.Baseline = r.parse(`{"d":{"a":1}}`)
	r.both("0b", `{"d":{"a":2}}`)
}
