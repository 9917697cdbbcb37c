package fuzz

import (
	"context"
	"errors"
	"fmt"

	"github.com/pktool/pktool/internal/transport"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/terminal"
)

// fuzzServer sends cases to a live server until it dies. That cannot be undone, so there is one finding at most, and it is not shrunk.
func (r *runner) fuzzServer(ctx context.Context) error {
	if spec := r.Schema.Protocol.Transport; !transport.IsPlain(spec) {
		return fmt.Errorf("--udp sends each case as a plain datagram, and the schema's transport is %s: use --exec, or --transport udp", spec)
	}
	all, err := r.loadSaved()
	if err != nil {
		return err
	}
	server, err := target.DialUDP(*r.UDP, r.Rate)
	if err != nil {
		return err
	}
	defer server.Close()
	r.target, r.reader = server, serverReaderName
	valid := r.space.Samples(16)
	if len(valid) == 0 {
		valid = [][]byte{{}}
	}
	err = server.Greet(ctx, r.Prelude, r.Probe, valid, r.Timeout)
	if died, ok := errors.AsType[*target.Died](err); ok {
		_, err = r.add(failure{observation: serverDied, messages: died.After})
		return err
	} else if err != nil {
		return err
	}
	probing := server.Probing()
	for _, s := range all {
		o, err := r.replay(ctx, s.messages, Crash, r.Timeout)
		if err != nil {
			return err
		}
		if o.kind == "" && server.Linger(valid[0]).Failed() {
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
	if err == nil && !r.stop && r.report.Cases > 0 && server.Linger(valid[0]).Failed() {
		return r.addServerFailure(serverDied, "", false)
	}
	switch {
	case server.Probing():
	case probing:
		r.notef("warning: the server stopped replying to a message that it first replied to, and may have hung; with --probe that is a finding")
	default:
		r.notef("the server replies to no valid message, so a hang goes unnoticed; --probe names a message that it always replies to")
	}
	return err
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
	_, err := r.add(f)
	return err
}
