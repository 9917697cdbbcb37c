package replicate_test

import (
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

type everything struct {
	Flag    bool
	Small   int8
	Offset  int16
	Huge    uint64
	Step    int
	Speed   float32
	Name    string
	Numbers []uint8
}

func (e *everything) Serialize(s replicate.Stream) {
	s.Bool(&e.Flag)
	replicate.Bits(s, &e.Small, 3)
	replicate.Ranged(s, &e.Offset, -5, 10)
	replicate.Ranged(s, &e.Huge, math.MaxUint64-255, math.MaxUint64)
	replicate.Varint(s, &e.Step)
	s.Quantized(&e.Speed, bitio.NewQuantizer(0, 128, 1))
	s.String(&e.Name, 16)
	replicate.Slice(s, &e.Numbers, 3, func(n *uint8, s replicate.Stream) { replicate.Bits(s, n, 8) })
}

func TestOneSerializeFunctionReadsAndWrites(t *testing.T) {
	c := replicate.Streamed((*everything).Serialize)
	want := everything{true, -1, -3, math.MaxUint64, -2, 64, "hi", []uint8{7, 8}}
	require.Equal(t, "2fff0340026869020708", marshal(c, want))
	whole := packet("2fff0340026869020708")
	var got everything
	require.NoError(t, c.Unmarshal(whole, &got))
	require.Equal(t, want, got)
	for cut := range whole.Bytes {
		requireKind(t, bitio.Truncated, c.Unmarshal(replicate.Packet{Bytes: whole.Bytes[:cut]}, &got))
	}
	requireKind(t, bitio.Trailing, c.Unmarshal(packet("2fff034002686902070800"), &got))
}

func TestSerializerReportsFailure(t *testing.T) {
	c := replicate.Streamed(func(v *uint8, s replicate.Stream) {
		replicate.Bits(s, v, 8)
		if *v%2 == 1 {
			s.Reject("%d is odd", *v)
		}
	})
	_, err := c.Marshal(replicate.Packet{}, new(uint8(3)))
	requireKind(t, bitio.Value, err)
	err = c.Unmarshal(packet("03"), new(uint8))
	requireKind(t, bitio.Range, err)
	require.EqualError(t, err, "bit 8: 3 is odd")
}

func TestValuesOutsideTheirFormFail(t *testing.T) {
	c := replicate.Streamed((*everything).Serialize)
	for want, spoil := range map[string]func(*everything){
		"4 is outside i3":                      func(e *everything) { e.Small = 4 },
		"11 is outside int(-5, 10)":            func(e *everything) { e.Offset = 11 },
		"NaN cannot be quantized":              func(e *everything) { e.Speed = float32(math.NaN()) },
		"4 items are more than the limit of 3": func(e *everything) { e.Numbers = make([]uint8, 4) },
	} {
		e := everything{Huge: math.MaxUint64}
		spoil(&e)
		_, err := c.Marshal(replicate.Packet{}, &e)
		require.ErrorContains(t, err, want)
	}
	require.EqualError(t, replicate.Streamed(replicateVarint).Unmarshal(packet("8002"), new(uint8)),
		"bit 16: 256 does not fit in uint8")
	ranged := replicate.Streamed(func(v *int8, s replicate.Stream) { replicate.Ranged(s, v, -100, 100) })
	requireKind(t, bitio.Range, ranged.Unmarshal(packet("c9"), new(int8)))
}

func replicateVarint(v *uint8, s replicate.Stream) { replicate.Varint(s, v) }

func TestClampingLeavesTheSendersValueAlone(t *testing.T) {
	pawn := Pawn{Health: -7}
	p := must(replicate.Streamed((*Pawn).Serialize).Marshal(replicate.Packet{}, &pawn))
	require.Equal(t, []byte{0, 0}, p.Bytes)
	require.Equal(t, -7, pawn.Health)
}

func TestTextLimitsCountBytes(t *testing.T) {
	type named struct {
		name  string
		after uint8
	}
	c := replicate.Streamed(func(n *named, s replicate.Stream) {
		s.String(&n.name, 16)
		replicate.Bits(s, &n.after, 8)
	})
	_, err := c.Marshal(replicate.Packet{}, &named{name: strings.Repeat("日", 16)})
	require.EqualError(t, err, "bit 0: 48 bytes are more than the limit of 16")
	for _, name := range []string{"😀", "\xc3\x28", "a\x00b"} {
		var got named
		require.NoError(t, c.Unmarshal(packet(marshal(c, named{name, 9})), &got))
		require.Equal(t, named{name, 9}, got)
	}
}

func TestFalseCountsCostNoMemory(t *testing.T) {
	empty := replicate.List[struct{}]{Item: replicate.Streamed(func(*struct{}, replicate.Stream) {})}.Codec()
	nested := replicate.List[[]struct{}]{Item: empty}.Codec()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	requireKind(t, bitio.Truncated, inventoryCodec().Unmarshal(packet("ffff3f"), new([]Item)))
	requireKind(t, bitio.Limit, inventoryCodec().Unmarshal(packet("ffffffff07"), new([]Item)))
	requireKind(t, bitio.Limit, empty.Unmarshal(packet("ffffffff0f"), new([]struct{})))
	requireKind(t, bitio.Limit, nested.Unmarshal(packet("03 ffff1f ffff1f ffff1f"), new([][]struct{})))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

type tree []tree

func (t *tree) Serialize(s replicate.Stream) { replicate.Slice(s, (*[]tree)(t), 9, (*tree).Serialize) }

func TestNestingIsLimited(t *testing.T) {
	c := replicate.Streamed((*tree).Serialize)
	require.NoError(t, c.Unmarshal(packet(strings.Repeat("01", 127)+"00"), new(tree)))
	requireKind(t, bitio.Limit, c.Unmarshal(packet(strings.Repeat("01", 128)+"00"), new(tree)))
	cycle := make(tree, 1)
	cycle[0] = cycle
	_, err := c.Marshal(replicate.Packet{}, &cycle)
	requireKind(t, bitio.Limit, err)
}

func TestRunsOfVariants(t *testing.T) {
	var w replicate.Writer
	w.Variant("a")
	w.Variant(nil)
	w.Variants([]replicate.Variant{2, nil})
	w.Variants(nil)
	w.Variants([]replicate.Variant{})
	require.Equal(t, packet("01 00 0202 00 0400", "a", 2, nil), w.Packet())

	r := replicate.NewReader(w.Packet())
	require.Equal(t, []any{"a", nil, []replicate.Variant{2, nil}, []replicate.Variant(nil), []replicate.Variant{}},
		[]any{r.Variant(), r.Variant(), r.Variants(), r.Variants(), r.Variants()})
	require.NoError(t, r.Finish())

	r = replicate.NewReader(packet("01 ffffffffffffffffff01", "a"))
	r.Variants()
	requireKind(t, bitio.State, r.Err())
}
