package fuzz

import (
	"context"
	"fmt"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
)

// fuzzUDP sends cases as plain datagrams to the server at r.UDP, until it dies.
// That cannot be undone, so there is one finding at most, and it is not shrunk.
func (r *runner) fuzzUDP(ctx context.Context) error {
	spec := r.Schema.Protocol.Transport
	if !transport.IsPlain(spec) {
		return fmt.Errorf("--udp sends each case as a plain datagram, and the schema's transport is %s: "+
			"use --to, or --transport udp", spec)
	}
	all, err := r.loadSaved()
	if err != nil {
		return err
	}
	options, err := r.serverOptions(r.UDP, r.newLiveClient())
	if err != nil {
		return err
	}
	options.Lenient = true
	server, err := target.NewServer(options)
	if err != nil {
		return err
	}
	defer server.Close()
	r.target = oneConnection{server}
	r.reader = udpReaderName
	if err := r.openDatagrams(ctx, server); err != nil {
		return err
	}
	alive, err := r.findProbe(ctx, server)
	if !alive {
		return err
	}
	for _, s := range all {
		o, err := r.replay(ctx, s.messages, Crash, r.Timeout)
		if err != nil {
			return err
		}
		if o.kind == "" && hasDied(ctx, server) {
			o = serverDied
		}
		r.addSaved(failure{observation: o, messages: s.messages, shrunk: cases.Shrunk{Path: s.last.Path}}, s)
		if o.kind != "" {
			return nil
		}
		r.rememberSent(s.messages...)
	}
	err = r.eachCase(ctx, func(ctx context.Context, c *cases.Case) error {
		o, err := r.observe(ctx, c.Payload, r.Timeout)
		if err != nil {
			return err
		}
		r.count(o)
		r.rememberSent(c.Payload)
		if o.kind == "" {
			return nil
		}
		if server.Probing() {
			return r.addServerFailure(o, r.space.Path(c), true)
		}
		return r.addServerFailure(o, "", false)
	})
	if err == nil && !r.stop && r.report.Cases > 0 && hasDied(ctx, server) {
		return r.addServerFailure(serverDied, "", false)
	}
	switch {
	case server.Probing():
	case server.ProbeLapsed:
		r.notef("warning: the server stopped replying to a message that it first replied to, and may have hung; " +
			"with --probe that is a finding")
	default:
		r.notef("the server replies to no valid message, so a hang goes unnoticed; " +
			"--probe names a message that it always replies to")
	}
	return err
}

// oneConnection is a server that knows a single client, which is never reset.
type oneConnection struct{ target.Target }

func (oneConnection) Reset() {}

// openDatagrams sends the prelude, which a server gets only once.
func (r *runner) openDatagrams(ctx context.Context, server *target.Server) error {
	if err := server.Open(ctx); err != nil {
		return err
	}
	for _, message := range r.Prelude {
		result, err := server.Run(ctx, message, r.Timeout)
		if err != nil {
			return err
		}
		if result.Failed() {
			return server.Absent()
		}
	}
	return nil
}

func hasDied(ctx context.Context, server *target.Server) bool {
	result, err := server.Linger(ctx)
	return err == nil && result.Outcome == target.Crashed
}

var serverDied = observation{Result: target.Result{Outcome: target.Crashed, Message: "the server's port is closed"}, kind: Crash}

// rememberSent adds to a server's history, which keeps the latest messages once it is full.
func (r *runner) rememberSent(messages ...[]byte) {
	for _, message := range messages {
		r.history.dropOldest()
		r.history.add(message, r.report.Cases)
	}
}

func (r *runner) addServerFailure(o observation, path string, probed bool) error {
	r.stop = true
	f := failure{observation: o, messages: r.history.present(), shrunk: cases.Shrunk{Path: path}}
	f.remark = fmt.Sprintf("; the cause is among the last %s, which the file has", terminal.Plural(len(f.messages), "message"))
	if probed {
		f.remark = fmt.Sprintf(" after this message; the file has the last %s", terminal.Count(len(f.messages)))
	}
	_, err := r.addFailure(f)
	return err
}
