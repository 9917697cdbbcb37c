// Package fuzz tests a packet reader with messages made from its schema: does it crash or hang, and does it
// accept what the schema forbids?
package fuzz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// What the options' zero values stand for.
const (
	DefaultMaxSize    = cases.DefaultMaxSize
	DefaultTimeout    = 2 * time.Second
	DefaultRejectCode = 65
	DefaultRate       = 1000
)

// Options set up a run. With none of Exec, UDP, To and Go, the reader is pktool's own.
type Options struct {
	Schema  *schema.Schema
	From    types.Sender // whose messages to make; needed if the schema has two roots
	Channel *int
	Limits  codec.Limits // past which the schema settles nothing
	Seeds   [][]byte     // real messages to start from: see [Options.ReadCapture]
	Prelude [][]byte     // sent before the cases, which are judged against the tables that they leave

	Dictionary [][]byte // words that the reader may look for
	Only       []string // paths of the fields to test; with none, all

	Session int           // the most messages in a session; with 0, each case stands alone
	Cases   int           // the most to run; 0 only reruns the saved findings
	Time    time.Duration // the longest to run, if it is not 0
	Seed    uint64
	MaxSize int           // bytes of a case
	Timeout time.Duration // for a case
	Strict  bool          // rejecting a valid message is a finding
	// RequireAccepted makes a branch of which the reader accepts no case fail the run: see [Report.Failed].
	RequireAccepted bool

	Exec       string // a shell command
	Persistent bool   // one process of Exec serves many cases
	Reset      bool   // that process offers a reset, in place of a new one for each session
	RejectCode int
	MaxMemory  int64          // bytes that a reader may use, if it is not 0
	To         *relay.Address // a live server, which is reached over the schema's transport
	Start      string         // a shell command that runs that server
	UDP        *relay.Address
	Probe      []byte // a message that the server always replies to
	Rate       int    // messages a second to a server that gives no replies
	Go         string // a package with a native fuzz target
	GoTarget   string // its name, if there are several

	Corpus string   // a folder to write each case or session to
	Out    string   // the folder of saved findings; "" saves none
	Rerun  []string // saved findings to run in place of those in Out
	// Reproduce, if it is set, returns the command that reruns a saved finding.
	Reproduce func(file string) string
	// Note, if it is set, is told what a user should know and the report does not hold.
	Note func(string)

	// What ReadCapture found beside the seeds.
	captured [][][]byte // sessions
	recorded recordedClient
}

// Run fuzzes a reader. If ctx ends the run, it returns the report so far with ctx's error. Any other error means that
// the reader could not be tested; the report is then nil unless it has findings. Every process that it started has ended.
func Run(ctx context.Context, options Options) (*Report, error) {
	r, err := newRunner(options)
	if err != nil {
		return nil, err
	}
	switch {
	case options.Go != "":
		err = r.fuzzGo(ctx)
	case options.To != nil:
		err = r.fuzzLive(ctx)
	case options.UDP != nil:
		err = r.fuzzServer(ctx)
	case options.Exec != "":
		err = r.fuzzCommand(ctx)
	default:
		err = r.fuzzOwn(ctx)
	}
	r.noteUnconfirmed()
	unanswered := r.concludeBranches()
	err = cmp.Or(err, unanswered)
	r.report.setCoverage(r.coverage)
	if err != nil && ctx.Err() == nil && (len(r.report.Findings) == 0 || errors.Is(err, errRejectsAll)) {
		return nil, err
	}
	return r.report, err
}

func newRunner(o Options) (*runner, error) {
	o.MaxSize, o.Timeout = cmp.Or(o.MaxSize, DefaultMaxSize), cmp.Or(o.Timeout, DefaultTimeout)
	o.RejectCode, o.Rate = cmp.Or(o.RejectCode, DefaultRejectCode), cmp.Or(o.Rate, DefaultRate)
	if o.To != nil {
		o.Session = cmp.Or(o.Session, defaultSession)
	}
	if o.Session > 0 && (o.Go != "" || o.UDP != nil || o.Exec != "" && !o.Persistent) {
		return nil, errors.New("sessions need a reader that remembers messages and can start anew: Persistent, To or pktool's own")
	}
	if o.MaxMemory != 0 && o.Exec == "" && o.Start == "" {
		return nil, errors.New("MaxMemory needs a command to limit: Exec or Start")
	}
	if o.RequireAccepted && (o.Go != "" || o.UDP != nil) {
		return nil, errors.New("RequireAccepted needs a reader that shows what it accepts: Exec, To or pktool's own")
	}
	root, err := cases.RootOf(o.Schema, o.From)
	if err != nil {
		return nil, err
	}
	space, err := cases.New(o.caseConfig(root))
	if err != nil {
		return nil, err
	}
	r := &runner{
		Options: o, space: space, judge: space.NewJudge(), coverage: space.NewCoverage(), acceptance: space.NewAcceptance(),
		report: &Report{Seed: o.Seed, Findings: []*Finding{}, requiresAccepted: o.RequireAccepted}, talk: space.NewConversation(), hears: o.To != nil,
		groups: map[string]*Finding{}, repeats: map[repeatKey]*repeat{},
	}
	r.takeSamples()
	return r, nil
}

func (r *runner) fuzzCommand(ctx context.Context) error {
	err := r.openCommand()
	if err != nil {
		return err
	}
	defer r.target.Close()
	return r.fuzzTarget(ctx)
}

// fuzzTarget runs the saved findings, and then the cases or the sessions, against r.target. The caller closes that.
func (r *runner) fuzzTarget(ctx context.Context) error {
	if err := r.checkReset(ctx); err != nil {
		return err
	}
	if _, err := r.rerunSaved(ctx); err != nil {
		return err
	}
	run := r.fuzzCases
	if r.Session > 0 {
		run = r.fuzzSessions
	}
	err := run(ctx)
	if r.To != nil {
		return err
	}
	if err != nil && r.report.Accepted+r.report.Rejected+len(r.report.Findings) == 0 {
		return err // the reader never answered, so there is nothing to conclude
	}
	return errors.Join(err, r.concludeValid())
}

func (r *runner) fuzzCases(ctx context.Context) error {
	if err := r.eachCase(ctx, r.test); err != nil {
		return err
	}
	return r.checkExit(ctx)
}

// noteUnconfirmed tells of the failures that are no findings.
func (r *runner) noteUnconfirmed() {
	if r.slow > 0 {
		r.notef("%s gave no answer within %v, but not a second time", terminal.Plural(r.slow, "case"), r.Timeout)
	}
	if r.unsettled > 0 {
		r.notef("the reader disagreed with the schema on %s, but not in a new process; its state may explain that",
			terminal.Plural(r.unsettled, "case"))
	}
}

func (r *runner) notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}
