package fuzz

import (
	"context"
	"errors"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

// fuzzLive fuzzes the server at r.To, over the schema's transport.
func (r *runner) fuzzLive(ctx context.Context) error {
	if err := r.clientFromFindings(); err != nil {
		return err
	}
	r.client = r.newLiveClient()
	options, err := r.serverOptions(r.To, r.client)
	if err != nil {
		return err
	}
	options.Start = r.Start
	options.Prelude = r.Prelude
	options.Echoes = r.space.Root.Has(types.Echoes)
	options.MaxMemory, err = r.memoryLimit(r.Start)
	if err != nil {
		return err
	}
	server, err := target.NewServer(options)
	if err != nil {
		return err
	}
	defer server.Close()
	r.target = server
	r.reader = liveReaderName
	r.cannotRestart = r.Start == ""
	if err := server.Open(ctx); err != nil {
		return err
	}
	alive, err := r.findProbe(ctx, server)
	if !alive {
		return err
	}
	if !server.Confirms() {
		r.notef("nothing shows when the server has dealt with a message, so the run is slow and a hang may go unnoticed; " +
			"--probe names a message that it always replies to")
	}
	defer r.noteTally(&server.Tally)
	err = r.fuzzTarget(ctx)
	if err != nil || !r.cannotRestart || r.stop || r.report.Cases == 0 {
		return err
	}
	result, err := server.Linger(ctx)
	if err != nil || !result.Failed() {
		return err
	}
	return r.investigateSession(ctx, failureOf(result), session{})
}

func (r *runner) serverOptions(address *relay.Address, client *liveClient) (target.ServerOptions, error) {
	peers, err := transport.NewPeers(r.Schema.Schema, r.Schema.Codec, r.Limits)
	valid := r.space.Samples(16)
	if len(valid) == 0 {
		valid = [][]byte{{}}
	}
	return target.ServerOptions{
		Address: address.AddrPort(), Peers: peers, Client: client,
		Timeout: r.Timeout, Rate: r.Rate, Probe: r.Probe, Valid: valid,
	}, err
}

// findProbe reports whether the run can go on. A server that dies of the valid messages that are tried is a finding.
func (r *runner) findProbe(ctx context.Context, server *target.Server) (alive bool, err error) {
	err = server.FindProbe(ctx)
	died, isDeath := errors.AsType[*target.Died](err)
	if !isDeath {
		return err == nil, err
	}
	_, err = r.addFailure(failure{observation: serverDied, messages: died.After})
	return false, err
}

func (r *runner) noteTally(t *target.Tally) {
	if t.Unsent > 0 {
		r.notef("warning: the transport cannot carry %s, so the server did not get those; the first: %v",
			terminal.Plural(t.Unsent, "message"), t.WhyUnsent)
	}
	if t.Unread > 0 {
		r.notef("warning: the transport could not read what the server sent, %s; the first: %s",
			terminal.Plural(t.Unread, "time"), t.WhyUnread)
	}
	if t.Dropped > 0 {
		r.notef("the server rejected %s by ending the connection", terminal.Plural(t.Dropped, "message"))
	}
	if t.Refusals > 0 {
		r.notef("the server refused new connections %s, and was started anew", terminal.Plural(t.Refusals, "time"))
	}
}
