package replicate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

type info = replicate.ComponentInfo

type sound struct {
	Volume uint8
	Clip   replicate.Variant
}

func registry(names ...string) *replicate.Registry {
	reg := &replicate.Registry{}
	for _, name := range names {
		var err error
		switch name {
		case "I":
			err = replicate.RegisterComponent(reg, info{Name: name, ByteSpan: replicate.Some(3)},
				must(replicate.VariableCodec[Item](reg)))
		case "L":
			err = replicate.RegisterComponent(reg, info{Name: name}, must(replicate.VariableCodec[string](reg)))
		case "M":
			err = replicate.RegisterVariantComponent[string](reg, info{Name: name})
		case "S":
			err = replicate.RegisterComponent(reg, info{Name: name}, replicate.Streamed(func(v *sound, s replicate.Stream) {
				replicate.Bits(s, &v.Volume, 8)
				s.Variant(&v.Clip)
			}))
		}
		must(reg, err)
	}
	return reg
}

func crate() *Object {
	return &Object{7, 42, Parts{"I": &Item{1, 2}, "L": new("hi"), "Unregistered": new(5)}}
}

func blank() *Object { return &Object{Parts: Parts{"I": &Item{}, "L": new("")}} }

func written(
	t *testing.T, reg *replicate.Registry, e replicate.Entity, tagging replicate.Tagging, only ...string,
) replicate.Packet {
	var w replicate.Writer
	reg.WriteEntity(&w, e, tagging, only...)
	require.NoError(t, w.Err())
	return w.Packet()
}

func TestByNumberDropsTheLengthOfABytespan(t *testing.T) {
	require.Equal(t, packet("01 07 2a 02  03 010002  04 03 026869"), written(t, registry("I", "L"), crate(), replicate.ByNumber))
}

func TestByNameAlwaysSendsALength(t *testing.T) {
	require.Equal(t, packet("02 07 2a 02  0149 03 010002  014c 03 026869"),
		written(t, registry("I", "L"), crate(), replicate.ByName))
}

func TestUnregisteredComponentsAndAMissingIdentifierAddNothing(t *testing.T) {
	e := &Object{7, 0, Parts{"Unregistered": new(5), "I": (*Item)(nil)}}
	require.Equal(t, packet("01 07 00 00"), written(t, registry("I", "L"), e, replicate.ByNumber))
}

func TestOnlyTheGivenComponents(t *testing.T) {
	reg := registry("I", "L")
	require.Equal(t, packet("01 07 2a 01  04 03 026869"), written(t, reg, crate(), replicate.ByNumber, "L"))
	require.Equal(t, replicate.EntityPacket{StaticID: 7, ID: 42,
		Components: []replicate.NamedComponent{{Name: "L", Value: new("hi")}}}, reg.Capture(crate(), "L"))
}

func TestVariantsRideInTheSideTable(t *testing.T) {
	reg, e := registry("M", "S"), &Object{1, 2, Parts{"M": new("oak"), "S": &sound{9, 1.5}}}
	p := written(t, reg, e, replicate.ByNumber)
	require.Equal(t, packet("01 01 02 02  02 01 01  04 02 0902", "oak", 1.5), p)
	replica := &Object{1, 2, Parts{"M": new(""), "S": &sound{}}}
	require.NoError(t, reg.Apply(replica, p, replicate.ByNumber))
	require.Equal(t, e, replica)

	p.Variants = p.Variants[:1]
	requireKind(t, bitio.State, reg.Apply(replica, p, replicate.ByNumber))
	p.Variants = []replicate.Variant{1, 2}
	require.ErrorContains(t, reg.Apply(replica, p, replicate.ByNumber), "the variant is a int, not a string")
}

func TestNamesSurviveAdditionsAndReordering(t *testing.T) {
	e := crate()
	e.Parts["M"] = new("oak")
	replica := blank()
	require.NoError(t,
		registry("L", "I").Apply(replica, written(t, registry("M", "I", "L"), e, replicate.ByName), replicate.ByName))
	require.Equal(t, Parts{"I": &Item{1, 2}, "L": new("hi")}, replica.Parts)
}

func TestReaderInTheWrongModeGetsAnError(t *testing.T) {
	reg := registry("I", "L")
	requireKind(t, bitio.Constant, reg.Apply(blank(), written(t, reg, crate(), replicate.ByName), replicate.ByNumber))
	requireKind(t, bitio.Constant, reg.Apply(blank(), written(t, reg, crate(), replicate.ByNumber), replicate.ByName))
}

func TestApplyIgnoresComponentsThatTheEntityLacks(t *testing.T) {
	replica := &Object{Parts: Parts{"I": &Item{}}}
	require.NoError(t, registry("I", "L").Apply(replica, packet("01 07 2a 02  03 010002  04 01 ff"), replicate.ByNumber))
	require.Equal(t, Parts{"I": &Item{1, 2}}, replica.Parts)
}

func TestEmptyPacketSucceeds(t *testing.T) {
	for _, text := range []string{"", "01 00 00 00"} {
		e := crate()
		require.NoError(t, registry("I", "L").Apply(e, packet(text), replicate.ByNumber))
		require.Equal(t, crate(), e)
	}
}

func TestFailureLeavesTheEntityAsItWas(t *testing.T) {
	for text, want := range map[string]string{
		"01 07 2a 02  03 090009  04 02 0568": "components.L: bit 88: need 40 bits, have 8",
		"01 07 2a 02  03 090009  04 02 0000": "components.L: bit 88: 1 byte is left over",
		"01 07 2a 02  03 090009  03 090009":  "components: bit 72: component 1 is repeated",
		"01 07 2a 03  03 090009  1200 1200":  "components: bit 88: component 9 is repeated",
		"01 07 2a 02  03 090009  12 7f":      "components: bit 80: unknown component 9 cannot be skipped: need 1016 bits, have 0",
		"01 07 2a 01  13 0100": "components: bit 32: component 9 is unknown, and cannot be skipped: " +
			"its bytespan leaves out its length",
		"01 07 2a 01  05 00":            "components: bit 32: only one of the packet and the registry gives L a bytespan",
		"01 07 2a 01  03 090009  00":    "bit 64: 1 byte is left over",
		"02 07 2a 01  0149 04 09000900": "components.I: bit 48: the component has 4 bytes, and its bytespan is 3",
	} {
		e, p := crate(), packet(text)
		require.EqualError(t, registry("I", "L").Apply(e, p, replicate.Tagging(p.Bytes[0])), want)
		require.Equal(t, crate(), e)
	}
	wrong := &Object{Parts: Parts{"I": &Item{}, "L": new(5)}}
	require.ErrorContains(t, registry("I", "L").Apply(wrong, packet("01 07 2a 02  03 010002  04 03 026869"), replicate.ByNumber),
		"is *int in the entity")
	require.Equal(t, &Item{}, wrong.Parts["I"])
}

func TestUnknownComponentsEncodeBack(t *testing.T) {
	reg, message := registry("I"), packet("02 07 2a 02  0149 03 010002  014c 03 026869")
	var p replicate.EntityPacket
	reg.ReadPacket(replicate.NewReader(message), &p, replicate.ByName)
	require.Equal(t, []replicate.UnknownComponent{{Name: "L", Bytes: []byte("\x02hi")}}, p.Unknown)
	var w replicate.Writer
	reg.WritePacket(&w, &p, replicate.ByName)
	require.Equal(t, message, w.Packet())
}

func TestPacketsThatCannotBeWritten(t *testing.T) {
	item := replicate.NamedComponent{Name: "I", Value: &Item{}}
	for want, p := range map[string]replicate.EntityPacket{
		"the component is repeated":       {Components: []replicate.NamedComponent{item, item}},
		"the component is not registered": {Components: []replicate.NamedComponent{{Name: "X", Value: &Item{}}}},
		"must be a *replicate_test.Item":  {Components: []replicate.NamedComponent{{Name: "I", Value: Item{}}}},
		"1 is registered or repeated":     {Unknown: []replicate.UnknownComponent{{Number: 1}}},
	} {
		var w replicate.Writer
		registry("I").WritePacket(&w, &p, replicate.ByNumber)
		requireKind(t, bitio.Value, w.Err())
		require.ErrorContains(t, w.Err(), want)
	}
}

func TestValueOfAnotherSizeThanItsBytespanSendsNothing(t *testing.T) {
	var reg replicate.Registry
	require.NoError(t, replicate.RegisterComponent(&reg, info{Name: "L", ByteSpan: replicate.Some(2)},
		must(replicate.VariableCodec[string](&reg))))
	packets, err := reg.Split(slices.Values([]replicate.Entity{crate()}), replicate.ByNumber, replicate.Budget{})
	require.EqualError(t, err,
		"entity 42 (static id 7, at index 0): components.L: bit 40: the value takes 3 bytes, and its bytespan is 2")
	require.Empty(t, packets)
}

func TestComponentNamesAndNumbersAreUnique(t *testing.T) {
	reg := registry("I")
	require.ErrorContains(t, replicate.RegisterVariantComponent[int](reg, info{Name: "I"}), "already registered")
	require.ErrorContains(t, replicate.RegisterVariantComponent[int](reg, info{Name: "X", Number: 1}),
		"the number 1 is already I's")
	require.ErrorContains(t, replicate.RegisterVariantComponent[int](reg, info{}), "needs a name")
}

func TestFingerprintNamesEachMismatch(t *testing.T) {
	here := registry("I", "L", "M").Fingerprint()
	c := replicate.Streamed((*replicate.Fingerprint).Serialize)
	var received replicate.Fingerprint
	require.NoError(t, c.Unmarshal(packet(marshal(c, here)), &received))
	require.NoError(t, here.Mismatch(received))
	require.Equal(t, uint64(0xaf63bd4c8601b7df), replicate.Fingerprint{}.Sum(), "FNV-1a of one zero byte")

	for want, change := range map[string]func(f replicate.Fingerprint){
		`component "L" is number 2 here and 9 at the peer`: func(f replicate.Fingerprint) {
			f[1].Number = 9
		},
		`component "L" is serialized as "string" here and as "variant" at the peer`: func(f replicate.Fingerprint) {
			f[1].Serializer = f[2].Serializer
		},
		`component "I" has a bytespan of 3 here and no bytespan at the peer`: func(f replicate.Fingerprint) {
			f[0].ByteSpan = f[1].ByteSpan
		},
		"the components are registered in another order at the peer": slices.Reverse[replicate.Fingerprint],
		"component \"M\" is not registered at the peer\n" +
			"component \"N\" is registered only at the peer": func(f replicate.Fingerprint) {
			f[2].Name = "N"
		},
	} {
		peer := slices.Clone(here)
		change(peer)
		require.EqualError(t, here.Mismatch(peer), want)
		require.NotEqual(t, here.Sum(), peer.Sum())
	}
}

func TestSplitPacketsFitTheBudgetAndDecodeAlone(t *testing.T) {
	reg := registry("L", "M")
	var world []replicate.Entity
	var want []replicate.EntityPacket
	for id := range 300 {
		world = append(world,
			&Object{1, uint64(id), Parts{"L": new(strings.Repeat("x", id%9)), "M": new(strings.Repeat("y", id%5))}})
		want = append(want, reg.Capture(world[id]))
	}
	size := func(v replicate.Variant) int { return len(v.(string)) }
	for limit := 30; limit < 4000; limit += 97 {
		var got []replicate.EntityPacket
		for _, p := range must(reg.Split(slices.Values(world), replicate.ByNumber,
			replicate.Budget{Bytes: limit, VariantSize: size})) {
			total := len(p.Bytes)
			for _, v := range p.Variants {
				total += size(v)
			}
			got = append(got, must(reg.ReadPackets(p, replicate.ByNumber))...)
			require.LessOrEqual(t, total, limit)
			require.True(t, total > limit-30 || len(got) == len(want), "only the last packet has room for another entity")
		}
		require.Equal(t, want, got)
	}
	_, err := reg.Split(slices.Values(world), replicate.ByNumber, replicate.Budget{})
	require.ErrorContains(t, err, "the budget has no VariantSize")
}

func TestEntityTooLargeForAPacketIsNamed(t *testing.T) {
	split := func(size int) ([]replicate.Packet, error) {
		world := []replicate.Entity{crate(), &Object{3, 99, Parts{"L": new(strings.Repeat("x", size))}}}
		return registry("L").Split(slices.Values(world), replicate.ByNumber, replicate.Budget{})
	}
	require.Len(t, must(split(990))[1].Bytes, 1000)
	_, err := split(991)
	requireKind(t, bitio.Limit, err)
	require.EqualError(t, err,
		"entity 99 (static id 3, at index 1): bit 0: it needs a packet of 1001 bytes, and the budget is 1000")
}

// FuzzEntityPacket checks that a refused packet changes nothing, and that an accepted one survives being written again.
func FuzzEntityPacket(f *testing.F) {
	for _, text := range []string{
		"01072a02 01010002 0203026869",
		"02072a02 014903010002 015803026869",
		"01010202 030101 04020902",
		"01072a02 01090009 02020568",
	} {
		f.Add(packet(text).Bytes, text[1] == '2')
	}
	reg := registry("I", "L", "M", "S")
	f.Fuzz(func(t *testing.T, data []byte, byName bool) {
		tagging, message := replicate.ByNumber, replicate.Packet{Bytes: data, Variants: []replicate.Variant{"a", "b"}}
		if byName {
			tagging = replicate.ByName
		}
		e := crate()
		if reg.Apply(e, message, tagging) != nil {
			require.Equal(t, crate(), e)
		}
		var first, second replicate.EntityPacket
		r := replicate.NewReader(message)
		reg.ReadPacket(r, &first, tagging)
		if r.Finish() != nil {
			return
		}
		var w replicate.Writer
		reg.WritePacket(&w, &first, tagging)
		if w.Err() != nil {
			t.Fatal(w.Err())
		}
		r.Reset(w.Packet())
		reg.ReadPacket(r, &second, tagging)
		require.NoError(t, r.Finish())
		require.Equal(t, first, second)
	})
}
