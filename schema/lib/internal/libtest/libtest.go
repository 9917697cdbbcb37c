// Package libtest runs a library's types against bytes that its engine wrote.
package libtest

import (
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
)

// Rig decodes and encodes the messages of one schema.
type Rig struct {
	Context codec.Context
	Encoder *codec.Encoder

	t      testing.TB
	schema *schema.Schema
}

// New returns a rig for the root of a schema's protocol.
func New(t testing.TB, source string) *Rig {
	t.Helper()
	s, err := schema.Parse("test.pks", source, schema.Options{})
	require.NoError(t, err)
	return &Rig{Context: codec.Context{Channel: -1}, Encoder: s.Codec.NewEncoder(codec.Limits{}), t: t, schema: s}
}

// Of returns a rig for one type, which may name the declarations that follow it.
func Of(t testing.TB, library, root string, declarations ...string) *Rig {
	t.Helper()
	return New(t, "import "+library+"\nprotocol { root "+root+" }\n"+strings.Join(declarations, "\n"))
}

// Parse reads a value of the root type.
func (r *Rig) Parse(json string) codec.Node {
	r.t.Helper()
	var v codec.Value
	require.Nil(r.t, r.schema.Codec.NewParser(codec.Limits{}).Parse(&v, r.schema.Protocol.Server, []byte(json)))
	return v.Root()
}

// Decode returns the JSON of a payload in hex.
func (r *Rig) Decode(payload string) (string, *bitio.Error) {
	r.t.Helper()
	raw, err := hex.DecodeString(strings.ReplaceAll(payload, " ", ""))
	require.NoError(r.t, err)
	var v codec.Value
	failure := r.schema.Codec.NewDecoder(codec.Limits{}).Decode(&v, r.schema.Protocol.Server, raw, &r.Context)
	return v.Root().String(), failure
}

// Encode returns the payload of a value, in hex.
func (r *Rig) Encode(json string) (string, *bitio.Error) {
	r.t.Helper()
	payload, err := r.Encoder.Encode(r.schema.Protocol.Server, r.Parse(json), &r.Context)
	return hex.EncodeToString(payload), err
}

// Both requires that a payload and a value give each other.
func (r *Rig) Both(payload, json string) {
	r.t.Helper()
	decoded, err := r.Decode(payload)
	require.Nil(r.t, err)
	require.JSONEq(r.t, json, decoded)
	encoded, err := r.Encode(json)
	require.Nil(r.t, err)
	require.Equal(r.t, strings.ReplaceAll(payload, " ", ""), encoded)
}

// Edge is a literal case of one type. Each field but the first two may be empty.
type Edge struct {
	Type, Payload string
	Reads         string     // the JSON that the payload decodes to
	WrittenFor    string     // JSON that encodes to the payload
	Fails         bitio.Kind // how decoding the payload fails
}

// Edges checks cases of a library's types, which they name without the library.
func Edges(t *testing.T, library string, edges []Edge) {
	for _, edge := range edges {
		t.Run(edge.Type+" "+edge.Payload, func(t *testing.T) {
			r := Of(t, library, library+"."+edge.Type)
			decoded, err := r.Decode(edge.Payload)
			if edge.Fails != "" {
				require.NotNil(t, err)
				require.Equal(t, edge.Fails, err.Kind)
				return
			}
			require.Nil(t, err)
			if edge.Reads != "" {
				require.Equal(t, edge.Reads, decoded)
			}
			if edge.WrittenFor != "" {
				encoded, err := r.Encode(edge.WrittenFor)
				require.Nil(t, err)
				require.Equal(t, edge.Payload, encoded)
			}
		})
	}
}

type vector struct {
	Name, Hex, Declare, Error string
	Fields                    [][2]string
	Value, Input, Baseline    json.RawMessage
	DecodeOnly                bool `json:"decode_only"`
}

// Vectors checks a file of vectors: fields, their bytes, and the value that the engine's reader returns.
func Vectors(t *testing.T, library, path string) {
	for _, v := range fixture.Lines[vector](t, path) {
		t.Run(v.Name, func(t *testing.T) { v.check(t, library) })
	}
}

func (v vector) check(t *testing.T, library string) {
	var body strings.Builder
	for _, field := range v.Fields {
		body.WriteString(field[0] + " " + field[1] + "\n")
	}
	r := Of(t, library, "Case", v.Declare, "struct Case {\n"+body.String()+"}")
	if v.Baseline != nil {
		r.Context.Baseline = r.Parse(string(v.Baseline))
	}
	decoded, err := r.Decode(v.Hex)
	if v.Error != "" {
		require.NotNil(t, err)
		return
	}
	if err != nil {
		require.True(t, v.DecodeOnly && err.Kind == bitio.Trailing, err.Error())
	}
	// Both sides pass through the parser, which reads each number at its own width.
	require.JSONEq(t, r.Parse(string(v.Value)).String(), r.Parse(decoded).String())
	if v.Input == nil && !v.DecodeOnly {
		v.Input = v.Value
	}
	if v.Input != nil {
		encoded, err := r.Encode(string(v.Input))
		require.Nil(t, err)
		require.Equal(t, v.Hex, encoded)
	}
}
