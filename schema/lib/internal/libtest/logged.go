package libtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Differs says where a node lacks something that the JSON has, or returns "". Numbers are compared at the node's own width.
// A field of the JSON may lie in the node's field called through, which the engine's log has no level for.
func Differs(got codec.Node, want json.RawMessage, through string) string {
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	kind := got.Type().Kind
	switch {
	case kind == types.Struct && json.Unmarshal(want, &fields) == nil && fields != nil:
		for name, value := range fields {
			child := got.Child(name)
			if !child.Exists() {
				child = got.Child(through).Child(name)
			}
			why := Differs(child, value, through)
			if why != "" {
				return "." + name + why
			}
		}
		return ""
	case kind == types.List && json.Unmarshal(want, &items) == nil && items != nil && len(items) == got.Len():
		for i, item := 0, got.First(); i < len(items); i, item = i+1, got.After(item) {
			why := Differs(item, items[i], through)
			if why != "" {
				return fmt.Sprintf("[%d]%s", i, why)
			}
		}
		return ""
	case kind == types.Float:
		v, err := strconv.ParseFloat(string(want), got.Type().Width)
		if err == nil && v == got.Float() {
			return ""
		}
	case kind == types.String || kind == types.CString:
		var text string
		if json.Unmarshal(want, &text) == nil && text == string(got.Bytes()) {
			return ""
		}
	}
	if got.String() == string(want) {
		return ""
	}
	return fmt.Sprintf(" is %s, not %s", got, want)
}

// Wire is one connection of a schema's root type.
type Wire struct {
	Context codec.Context

	schema  *schema.Schema
	decoder *codec.Decoder
	encoder *codec.Encoder
}

// NewWire returns a connection on which nothing has been said.
func NewWire(s *schema.Schema) *Wire {
	return &Wire{
		Context: codec.Context{Channel: -1, Tables: new(codec.Tables)},
		schema:  s, decoder: s.Codec.NewDecoder(codec.Limits{}), encoder: s.Codec.NewEncoder(codec.Limits{}),
	}
}

// Decode reads the next message.
func (w *Wire) Decode(payload []byte) (codec.Node, *bitio.Error) {
	value := new(codec.Value)
	err := w.decoder.Decode(value, w.schema.Protocol.Client, payload, &w.Context)
	return value.Root(), err
}

// Parse reads JSON as a value of the root type.
func (w *Wire) Parse(t testing.TB, text []byte) codec.Node {
	value := new(codec.Value)
	require.Nil(t, w.schema.Codec.NewParser(codec.Limits{}).Parse(value, w.schema.Protocol.Client, text), "%s", text)
	return value.Root()
}

// Encode writes the next message.
func (w *Wire) Encode(value codec.Node) ([]byte, *bitio.Error) {
	payload, err := w.encoder.Encode(w.schema.Protocol.Client, value, &w.Context)
	return bytes.Clone(payload), err
}

// RoundTrip requires that the JSON of the last message encodes to bytes with the same value, and returns those.
func (w *Wire) RoundTrip(t testing.TB, value codec.Node) (payload []byte) {
	var again codec.Node
	var err *bitio.Error
	input := w.Parse(t, value.AppendJSON(nil))
	w.Context.Tables.Before(func() {
		payload, err = w.Encode(input)
		if err == nil {
			again, err = w.Decode(payload)
		}
	})
	require.Nil(t, err, "%s", value)
	withoutPadding := codec.Printer{Replace: func(n codec.Node) []byte {
		if n.Type().Kind == types.Pad {
			return []byte(`""`)
		}
		return nil
	}}
	require.Equal(t, string(withoutPadding.Append(nil, value)), string(withoutPadding.Append(nil, again)))
	return payload
}
