package live

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// prepare checks the run, and chooses how to send it: as the recorded packets, as rewritten messages, or in dialogs.
func (r *replay) prepare() error {
	if err := r.keepInputs(); err != nil {
		return err
	}
	if err := r.detect(); err != nil {
		return err
	}
	r.Player.Copies = max(r.Player.Copies, 1)
	where := r.Decode.Where
	r.Decode.Where = ""
	withTransport, err := r.transportSchema()
	if err != nil {
		return err
	}
	r.sent = asSent(r.Decode.Schema)
	edits := where != "" || len(r.Sets) > 0
	if err := r.checkSending(edits); err != nil {
		return err
	}
	echoes := r.checkEchoes()
	if edits || echoes || r.Connect {
		err = r.prepareMessages(where, echoes)
	} else {
		err = r.preparePackets(withTransport)
	}
	if err == nil && r.Expect {
		r.expecter, err = newExpecter(r)
	}
	return err
}

// transportSchema returns a schema that has the capture's transport: the user's, unless that names none.
// With --connect and no schema of the user's, it also becomes the replay's schema.
func (r *replay) transportSchema() (withTransport *schema.Schema, err error) {
	withTransport = r.Decode.Schema
	if withTransport.Protocol.Transport != r.transport {
		withTransport, err = schema.Parse("", "", schema.Options{Transport: r.transport})
		if err != nil {
			return nil, err
		}
	}
	protocol := &withTransport.Protocol
	r.canConnect = transport.HasPeers(protocol) && !transport.IsWritten(protocol) && r.From == types.Client
	if !r.Connect || withTransport == r.Decode.Schema {
		return withTransport, nil
	}
	if r.Decode.Schema.Protocol.Roots() != nil {
		return nil, fmt.Errorf("the capture looks like %s, but the schema names no transport: "+
			"add --transport '%[1]s', or --transport udp", r.transport)
	}
	r.Note("connecting with " + r.transport + ", which the capture looks like; name another with --transport")
	r.Decode.Schema = withTransport
	return withTransport, nil
}

// asSent returns the schema of what a replay sends. For a game's own transport over UDP, that is its datagrams.
// The result decodes, but checks no query.
func asSent(s *schema.Schema) *schema.Schema {
	own := s.Protocol.Declared
	if own == nil || own.Stream || own.Type.Name != s.Protocol.Transport {
		return s
	}
	datagrams := *s.Schema
	datagrams.Protocol = types.Protocol{Port: s.Protocol.Port, Client: own.Type, Server: own.Type}
	return &schema.Schema{Schema: &datagrams, Codec: s.Codec}
}

func (r *replay) checkSending(edits bool) error {
	protocol := &r.sent.Protocol
	isBareStream := protocol.Prefix == nil && protocol.Declared == nil && r.Player.Protocol == captures.TCP
	switch {
	case isBareStream && (edits || r.Expect):
		return errors.New("--where, --set and --expect need the messages of a TCP stream: " +
			"name its length prefix, as in --transport 'tcp(u16)'")
	case !edits || r.Connect || transport.IsWritten(protocol):
		return nil
	case r.canConnect:
		const reason = "its recorded headers would no longer fit"
		return fmt.Errorf("--where and --set need --connect over %s, since %s", protocol.Transport, reason)
	}
	return fmt.Errorf("--where and --set cannot be used here: pktool does not write the headers of %s", protocol.Transport)
}

// checkEchoes reports whether the messages that are sent have an @echo. It warns of one that cannot be applied.
func (r *replay) checkEchoes() bool {
	has := func(t *types.Type) bool { return t != nil && t.Has(types.Echoes) }
	protocol, transportName := &r.sent.Protocol, terminal.Escape(r.Decode.Schema.Protocol.Transport)
	inRoot := has(protocol.Root(r.From))
	switch {
	case inRoot && (r.Connect || transport.IsWritten(protocol)):
		return true
	case inRoot && r.canConnect:
		r.Note("warning: over " + transportName + ", @echo needs --connect")
	case inRoot:
		r.Note("warning: @echo is not applied, since pktool does not write the headers of " + transportName)
	case r.sent != r.Decode.Schema && slices.ContainsFunc(r.Decode.Schema.Protocol.Messages(), has):
		r.Note("warning: @echo is not applied, since " + transportName +
			" is sent as datagrams, and holds its messages only as bytes")
	}
	return false
}

func (r *replay) prepareMessages(where string, echoes bool) (err error) {
	if r.Connect || echoes {
		r.peers, err = r.newPeers()
		if err != nil {
			return err
		}
		r.Player.Dialogs = r.newDialog
	}
	if echoes {
		r.echoer = newEchoer(r)
	}
	if err := r.verifyPrefixes(); err != nil {
		return err
	}
	r.rewriter, err = newRewriter(r, where)
	if err == nil && r.peers == nil {
		r.Player.Rewrite = r.rewriter.rewrite
	}
	return err
}

func (r *replay) newPeers() (*transport.Peers, error) {
	if r.Player.Protocol == captures.TCP && r.sent.Protocol.Transport == "" {
		pieces := *r.sent.Schema
		pieces.Protocol.Transport = "tcp"
		r.sent = &schema.Schema{Schema: &pieces, Codec: r.sent.Codec}
	}
	peers, err := transport.NewPeers(r.sent.Schema, r.sent.Codec, r.Decode.Limits)
	if err != nil {
		return nil, fmt.Errorf("%w: without --connect, its packets are sent as they were recorded", err)
	}
	return peers, nil
}

func (r *replay) preparePackets(withTransport *schema.Schema) error {
	caveat := decode.ReplayCaveat(r.transport)
	if caveat != "" {
		if r.canConnect {
			caveat += "; --connect makes a new connection"
		}
		r.Note("warning: a recorded " + terminal.Escape(r.transport) + " connection may not replay as it is: " + caveat)
	}
	if r.Player.Protocol == captures.TCP || transport.IsPlain(r.transport) {
		return nil
	}
	return r.countInTransport(withTransport)
}

// observe adds an observer of the run's traffic.
func (r *replay) observe(observer func(*relay.Traffic) error) {
	other := r.Player.Observe
	r.Player.Observe = func(t *relay.Traffic) error {
		err := observer(t)
		if err != nil || other == nil {
			return err
		}
		return other(t)
	}
}

// replier is the side that is not sent.
func (r *replay) replier() types.Sender {
	if r.From == types.Server {
		return types.Client
	}
	return types.Server
}

// isFromGameServer reports whether the game's server sent a packet, in a replay that plays sender.
// To the relay, the server is always the remote end.
func isFromGameServer(t *relay.Traffic, sender types.Sender) bool {
	if sender == types.Server {
		return !t.FromServer
	}
	return t.FromServer
}
