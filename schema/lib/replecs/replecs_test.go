package replecs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/lib/internal/libtest"
)

func game(t *testing.T) *libtest.Rig {
	source, err := os.ReadFile("../../../captures/samples/replecs.pks")
	require.NoError(t, err)
	return libtest.New(t, string(source))
}

func withVariants(t *testing.T, r *libtest.Rig, table string) {
	var arrays []json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(table), &arrays))
	r.Context.Variants = nil
	for _, array := range arrays {
		r.Context.Variants = append(r.Context.Variants, array)
	}
}

func written(r *libtest.Rig) string {
	var arrays []string
	for _, array := range r.Encoder.Variants() {
		arrays = append(arrays, string(array))
	}
	return "[" + strings.Join(arrays, ",") + "]"
}

func identical(t *testing.T, path string) {
	type packet struct {
		Name, Payload string
		Variants      json.RawMessage
	}
	r := game(t)
	for _, p := range fixture.Lines[packet](t, path) {
		if p.Name == "q5-global-zero/01-full" { // the client refuses it too
			continue
		}
		for _, table := range []string{"[]", string(p.Variants)} {
			withVariants(t, r, table)
			value, err := r.Decode(p.Payload)
			require.Nil(t, err, p.Name)
			r.Both(p.Payload, value)
		}
		require.JSONEq(t, string(p.Variants), written(r), p.Name)
	}
}

func TestPacketsAreIdenticalWithAndWithoutTheirVariants(t *testing.T) {
	identical(t, "testdata/packets.jsonl")
}

func TestReferencePackets(t *testing.T) {
	identical(t, fixture.Reference(t, "formats/replecs/packets.jsonl"))
	identical(t, fixture.Reference(t, "formats/replecs/quirks.jsonl"))
}

func TestVlq(t *testing.T) {
	r := libtest.Of(t, "replecs", "reversed<replecs.Vlq>(...)")
	for payload, value := range map[string]string{
		"80": "0", "ff": "127", "8100": "128", "822c": "300", "810000": "16384", "ff7f7f7f": "268435455",
	} {
		r.Both(payload, value)
	}
	_, err := r.Decode("8000000000")
	require.ErrorContains(t, err, "0 is outside int(128, 255)")
}

func TestVariantRuns(t *testing.T) {
	const data, inventory = "0000c03f 84 02", "05 04"
	for _, c := range []struct{ value, variants, want string }{
		{"81 03", `[[false]]`, `{"Health":false}`},
		{"80 03", `[[]]`, `{"Health":null}`},
		{"81 03", `[]`, `{"Health":{"$variant":1,"count":1}}`},
		{"85 03", `[[7]]`, `{"Health":{"$variant":5,"count":1,"read":null,"sent":[7]}}`},
		{"81 03", `[[{"$variant":9}]]`, `{"Health":{"$variant":1,"count":1,"read":{"$variant":9},"sent":[{"$variant":9}]}}`},
		{"81 81" + data, `[["a"]]`, `{"Data":{"can_serialize":1.5,"cannot_serialize":"a"}}`},
		{"80 81" + data, `[[]]`, `{"Data":{"can_serialize":1.5,"cannot_serialize":null}}`},
		{"80" + data, `[[]]`, `{"Data":{"can_serialize":1.5,"cannot_serialize":{"$variant":0,"count":0,"read":null,"sent":[]}}}`},
		{
			"82 81" + data,
			`[[1,2]]`,
			`{"Data":{"can_serialize":1.5,"cannot_serialize":{"$variant":1,"count":2,"read":1,"sent":[1,2]}}}`,
		},
		{"82 81" + inventory, `[[1,2]]`, `{"Inventory":{"slots":5,"items":[1,2]}}`},
		{"80 81" + inventory, `[[]]`, `{"Inventory":{"slots":5,"items":[]}}`},
		{"80" + inventory, `[[]]`, `{"Inventory":{"slots":5,"items":null}}`},
	} {
		r := game(t)
		withVariants(t, r, c.variants)
		r.Both(c.value+"81 0b 81 81 04", `{"unreliable":[[{"entity":{"global":1},"components":[`+c.want+`]}]]}`)
		require.Equal(t, c.variants, written(r))
	}
}

func TestTwoValuesMayNameOneVariant(t *testing.T) {
	r := game(t)
	withVariants(t, r, `[[7]]`)
	r.Both("81 0e 81 03 82 0b 81 81 04", `{"unreliable":[[{"entity":{"global":1},"components":[
		{"Health":7},{"mood":{"$variant":1,"count":1,"read":7,"sent":[]}}]}]]}`)
	require.Equal(t, `[[7]]`, written(r))
}

func TestVariantsOfAnotherPacketAreRefused(t *testing.T) {
	r := game(t)
	for table, want := range map[string]string{
		`[[],[]]`: "the packet has 1 groups, but its variants have 2 arrays",
		`[7]`:     "must hold an array for each group, not 7",
	} {
		withVariants(t, r, table)
		_, err := r.Decode("80 81 01")
		require.ErrorContains(t, err, want)
	}
	withVariants(t, r, `[[1,2]]`)
	_, err := r.Decode("81 03 81 0b 81 81 04")
	require.ErrorContains(t, err, "out of turn, and none for 1 of its values")
}

func TestFrom256NamesAnIdTakesTwoBytesExceptInAReference(t *testing.T) {
	var tags []string
	for i := range 255 {
		tags = append(tags, fmt.Sprintf("component T%03d {}", i+1))
	}
	r := libtest.Of(t, "replecs", "replecs.Packet", tags...)
	r.Both("0001 0200 82 01 07 04 81 02", `{"entity":[{"entity":{"shared":"T007"},"tags":["T002","jecs.ChildOf"]}]}`)
}

func TestASerdesForOnePair(t *testing.T) {
	r := libtest.Of(t, "replecs", "replecs.PacketWith<Pairs>", "component A variant; component B {}", `
		struct Pairs(relation, target) = value {
			if relation == A && target == B { value replecs.FixedSerdes<u16>(2) } else { value replecs.NoSerdes }
		}`)
	r.Both("80 81 0c 01  0500 82 02 04 01  82 08 0b 81 02", `{"entity":[{"entity":{"global":1},"pair_values":[
		{"relation":"A","target":{"shared":"B"},"value":5},{"relation":"A","target":{"global":2},"value":null}]}]}`)
}

func TestNumbersAtTheirEdges(t *testing.T) {
	libtest.Edges(t, "replecs", []libtest.Edge{
		{Type: "Vlq", Payload: "010080", Reads: "1"},
		{Type: "Vlq", Payload: "7f7f7fff", Reads: "268435455", WrittenFor: "268435455"},
		{Type: "Vlq", Payload: "0000007f80", Fails: bitio.Range},
	})
}
