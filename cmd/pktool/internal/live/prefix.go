package live

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/internal/network/lengthprefix"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// prefixer puts a TCP transport's length before a message.
type prefixer struct {
	prefix *lengthprefix.Codec // nil for UDP
	framed []byte
}

func newPrefixer(s *schema.Schema) *prefixer {
	if s.Protocol.Prefix == nil {
		return &prefixer{}
	}
	return &prefixer{prefix: lengthprefix.New(s.Codec, s.Protocol.Prefix)}
}

func (p *prefixer) frame(message []byte) ([]byte, error) {
	if p.prefix == nil {
		return message, nil
	}
	var err error
	p.framed, err = p.prefix.AppendFrame(p.framed[:0], message)
	return p.framed, err
}

// hasUnwrittenField reports whether a type has bits that an encoder writes as zero, whatever they were.
func hasUnwrittenField(t *types.Type) (found bool) {
	types.Walk(t.Body, func(stmt *types.Stmt) {
		found = found || stmt.Kind == types.FieldStmt && stmt.Field.Reserved() && !stmt.Field.Local
	})
	return found
}

// verifyPrefixes refuses a stream whose prefixes hold more than a length, which framing its messages again would lose.
func (r *replay) verifyPrefixes() error {
	s, options := r.sent, r.Decode.Source
	if !slices.ContainsFunc(wire.Reach(s.Protocol.Prefix), hasUnwrittenField) {
		return nil
	}
	var loss error
	prefix := lengthprefix.New(s.Codec, s.Protocol.Prefix)
	options.Transport = s.Protocol.Transport
	options.Problem, options.Idle = nil, nil
	options.Prefix = func(stream []byte) (uint64, int, error) {
		length, size, err := prefix.Read(stream)
		if size > 0 && loss == nil {
			again, _ := prefix.Write(length)
			if !bytes.Equal(again, stream[:size]) {
				loss = fmt.Errorf("--where and --set write each length prefix again, and %x would not be sent as it was: "+
					"%s has a hidden or reserved field that nothing computes", stream[:size], s.Protocol.Prefix.Name)
			}
		}
		return length, size, err
	}
	source, err := decode.OpenSource(r.rewoundInputs(), options)
	if err != nil {
		return err
	}
	err = source.Each(func(*decode.Message) error { return loss })
	return cmp.Or(err, loss)
}
