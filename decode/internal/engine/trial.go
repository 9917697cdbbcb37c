package engine

import (
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// trial decodes messages with a library, to see whether they are its own.
type trial struct {
	schema  *schema.Schema
	decoder *codec.Decoder
	value   codec.Value
}

// newTrial takes the source of a schema. One that does not load reads nothing.
func newTrial(source string, options schema.Options) *trial {
	s, err := schema.Parse("trial.pks", source, options)
	if err != nil {
		return &trial{}
	}
	return &trial{schema: s, decoder: s.Codec.NewDecoder(codec.Limits{Values: 1 << 14})}
}

// read returns a payload as a value of a named type, which does not exist if there is an error.
func (t *trial) read(name string, payload []byte) codec.Node {
	if t.schema == nil || t.decoder.Decode(&t.value, t.schema.Named[name], payload, nil) != nil {
		return codec.Node{}
	}
	return t.value.Root()
}

// openTransport returns a built-in transport, whether its reader is in Go or in a library.
func openTransport(spec string) (*transport.Transport, error) {
	row := transport.Find(spec)
	if row == nil || row.Declared == "" {
		return transport.New(spec, transport.Options{})
	}
	s, err := schema.Parse("", "", schema.Options{Transport: spec})
	if err != nil {
		return nil, err
	}
	return transport.Declared(s.Schema, s.Codec, codec.Limits{}, transport.Options{}), nil
}

// fits reports whether a message is one of the root type, for all that can be told without those before it.
func (t *trial) fits(m transport.Message) bool {
	if t.schema == nil {
		return false
	}
	ctx := codec.Context{From: types.Client, Channel: m.Channel}
	if m.FromServer {
		ctx.From = types.Server
	}
	err := t.decoder.Decode(&t.value, t.schema.Protocol.Root(ctx.From), m.Payload, &ctx)
	return err == nil || err.Kind == bitio.State
}
