package codec_test

import (
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// rig decodes and encodes messages of the type M.
type rig struct {
	t       testing.TB
	schema  *schema.Schema
	root    *types.Type
	decoder *codec.Decoder
	encoder *codec.Encoder
	ctx     codec.Context
	value   codec.Value
}

// newRig takes a schema, or just the body of its struct M.
func newRig(t testing.TB, source string, natives ...codec.Native) *rig {
	t.Helper()
	if !strings.Contains(source, " M ") {
		source = "struct M {\n" + source + "\n}"
	}
	s, err := schema.Parse("test.pks", source, schema.Options{Root: "M", Natives: natives})
	require.NoError(t, err)
	return &rig{
		t: t, schema: s, root: s.Protocol.Client, ctx: codec.Context{Channel: -1},
		decoder: s.Codec.NewDecoder(codec.Limits{}), encoder: s.Codec.NewEncoder(codec.Limits{}),
	}
}

func (r *rig) decode(payload string) (string, *bitio.Error) {
	err := r.decoder.Decode(&r.value, r.root, fixture.Unhex(r.t, payload), &r.ctx)
	return r.value.Root().String(), err
}

func (r *rig) parse(json string) codec.Node {
	r.t.Helper()
	var v codec.Value
	require.Nil(r.t, r.schema.Codec.NewParser(codec.Limits{}).Parse(&v, r.root, []byte(json)))
	return v.Root()
}

func (r *rig) encode(json string) (string, *bitio.Error) {
	var v codec.Value
	if err := r.schema.Codec.NewParser(codec.Limits{}).Parse(&v, r.root, []byte(json)); err != nil {
		return "", err
	}
	payload, err := r.encoder.Encode(r.root, v.Root(), &r.ctx)
	return hex.EncodeToString(payload), err
}

// both requires that a payload and a value give each other, and that the leaves' bits add up.
func (r *rig) both(payload, json string) {
	r.t.Helper()
	payload = strings.ReplaceAll(payload, " ", "")
	dryRun := r.ctx.DryRun
	r.ctx.DryRun = true
	encoded, err := r.encode(json)
	require.Nil(r.t, err)
	require.Equal(r.t, payload, encoded)

	r.ctx.DryRun = dryRun
	decoded, err := r.decode(payload)
	require.Nil(r.t, err)
	require.Equal(r.t, json, decoded)

	bits := 0
	for i := range r.value.Len() {
		n := r.value.At(i)
		if !n.Expanded() {
			require.GreaterOrEqual(r.t, n.OwnWidth(), 0, n.Path())
			bits += n.OwnWidth()
		}
	}
	require.Equal(r.t, r.encoder.Bits(), bits)
}

// failure words an error with its kind, for comparing.
func failure(err *bitio.Error) string {
	if err == nil {
		return "no error"
	}
	return string(err.Kind) + ": " + err.Error()
}

// decodeOnly is decode without the JSON, which may be huge.
func (r *rig) decodeOnly(payload string) *bitio.Error {
	return r.decoder.Decode(&r.value, r.root, fixture.Unhex(r.t, payload), &r.ctx)
}
