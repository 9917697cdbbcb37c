package engine

import (
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// mirrorVersions has the library's own, and then the last before each change to the built-in messages.
var mirrorVersions = []string{"", "961099", "941200", "900099", "900000"}

// recognizeMirror finds the newest version under which the most batches decode, since nothing on the wire names one.
func recognizeMirror(s *sample) (defines []string, ok bool) {
	best := 0
	for _, version := range mirrorVersions {
		options, tried := schema.Options{Root: "mirror.Batch"}, []string(nil)
		if version != "" {
			options.Defines, tried = map[string]string{"mirror.Version": version}, []string{"mirror.Version=" + version}
		}
		t, read := newTrial("import mirror", options), 0
		mostly := s.mostly(func(m transport.Message) bool {
			fits := t.fits(m)
			read += int(types.Truth(fits).Int64())
			return fits
		})
		if mostly && read > best {
			best, defines = read, tried
		}
		if best == len(s.messages) {
			break
		}
	}
	return defines, best > 0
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
