package replicate_test

import (
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/replicate"
)

// marking returns a codec that writes one byte, which tells the test which codec was chosen.
func marking[T any](mark uint64) replicate.Codec[T] {
	return replicate.Codec[T]{
		Write:     func(_ *T, w *replicate.Writer) { w.Bits(mark, 8) },
		Read:      func(_ *T, r *replicate.Reader) { r.Bits(8) },
		Duplicate: replicate.Assign[T],
	}
}

func forms[T any](reg *replicate.Registry, v T) [2]string {
	return [2]string{marshal(must(replicate.CallCodec[T](reg)), v), marshal(must(replicate.VariableCodec[T](reg)), v)}
}

func TestRegistryTakesATypeThatTheUserDoesNotOwn(t *testing.T) {
	var reg replicate.Registry
	_, err := replicate.CallCodec[image.Point](&reg)
	require.ErrorContains(t, err, "image.Point has no codec")
	require.NoError(t, replicate.RegisterCall(&reg, replicate.Streamed(func(p *image.Point, s replicate.Stream) {
		replicate.Varint(s, &p.X)
		replicate.Varint(s, &p.Y)
	})))
	require.Equal(t, "0203", marshal(must(replicate.CallCodec[image.Point](&reg)), image.Pt(1, -2)))
}

func TestRegistryOverridesABuiltIn(t *testing.T) {
	var reg replicate.Registry
	require.Equal(t, [2]string{"feffffff", "feffffff"}, forms(&reg, int32(-2)))
	require.Equal(t, [2]string{"026869", "026869"}, forms(&reg, "hi"))
	require.Equal(t, [2]string{"0107", "0107"}, forms(&reg, []byte{7}))
	require.Equal(t, [2]string{"0000803f", "0000803f"}, forms(&reg, float32(1)))
	require.NoError(t, replicate.RegisterVariable(&reg, marking[int32](0xbb)))
	require.Equal(t, [2]string{"bb", "bb"}, forms(&reg, int32(-2)))
}

func TestCodecsNeedTheirFunctions(t *testing.T) {
	var reg replicate.Registry
	c := marking[Health](1)
	c.Duplicate = nil
	require.EqualError(t, replicate.RegisterVariable(&reg, c), "the variable codec of replicate_test.Health needs Duplicate")
	require.NoError(t, replicate.RegisterCall(&reg, c))
	require.ErrorContains(t, replicate.RegisterCall(&reg, c), "already has a call codec")
	c.Read = nil
	require.ErrorContains(t, replicate.RegisterCall(&replicate.Registry{}, c), "needs both Write and Read")
}

func TestCallsFallBackToTheVariableCodecAndPreferTheirOwn(t *testing.T) {
	var reg replicate.Registry
	require.NoError(t, replicate.RegisterVariable(&reg, marking[Health](0xbb)))
	require.Equal(t, [2]string{"bb", "bb"}, forms(&reg, Health{}))
	require.NoError(t, replicate.RegisterCall(&reg, marking[Health](0xcc)))
	require.Equal(t, [2]string{"cc", "bb"}, forms(&reg, Health{}))
}

func TestVariablesNeverUseACallCodec(t *testing.T) {
	var reg replicate.Registry
	require.NoError(t, replicate.RegisterCall(&reg, marking[Health](0xcc)))
	_, err := replicate.NewVariable[Health](&reg)
	require.ErrorContains(t, err, "has only a call codec")
}

func TestSelfSerializingTypeIsNotOverriddenByAVariableCodec(t *testing.T) {
	var reg replicate.Registry
	require.ErrorContains(t, replicate.RegisterVariable(&reg, marking[Item](0xbb)), "has a form of its own")
	require.Equal(t, [2]string{"010002", "010002"}, forms(&reg, Item{1, 2}))
	require.NoError(t, replicate.RegisterCall(&reg, marking[Item](0xcc)))
	require.Equal(t, [2]string{"cc", "010002"}, forms(&reg, Item{1, 2}))
}

func TestPlainLayoutIsNotOverriddenByAVariableCodec(t *testing.T) {
	type cell struct {
		replicate.Plain
		Kind uint8
		At   [2]int16
	}
	var reg replicate.Registry
	require.ErrorContains(t, replicate.RegisterVariable(&reg, marking[cell](0xbb)), "has a form of its own")
	want, got := cell{Kind: 1, At: [2]int16{2, -1}}, cell{}
	require.Equal(t, [2]string{"010200ffff", "010200ffff"}, forms(&reg, want))
	require.NoError(t, must(replicate.CallCodec[cell](&reg)).Unmarshal(packet("010200ffff"), &got))
	require.Equal(t, want, got)
}

func TestPlainLayoutNeedsExportedFieldsOfFixedSize(t *testing.T) {
	_, err := replicate.CallCodec[struct {
		replicate.Plain
		Name string
	}](&replicate.Registry{})
	require.ErrorContains(t, err, "has no plain layout")
	_, err = replicate.CallCodec[struct {
		replicate.Plain
		Inner [1]struct{ hidden uint8 }
	}](&replicate.Registry{})
	require.ErrorContains(t, err, "has no plain layout")
}
