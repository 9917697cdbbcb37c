package fuzz

import (
	"cmp"
	"errors"
	"slices"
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
	Limits  codec.Limits // a message that passes these is neither valid nor invalid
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

func (o *Options) setDefaults() {
	o.MaxSize = cmp.Or(o.MaxSize, DefaultMaxSize)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	o.RejectCode = cmp.Or(o.RejectCode, DefaultRejectCode)
	o.Rate = cmp.Or(o.Rate, DefaultRate)
	if o.To != nil {
		o.Session = cmp.Or(o.Session, defaultSession)
	}
}

// check refuses options that do not suit the kind of reader.
func (o *Options) check() error {
	switch {
	case o.Session > 0 && (o.Go != "" || o.UDP != nil || o.Exec != "" && !o.Persistent):
		return errors.New("sessions need a reader that remembers messages and can start anew: Persistent, To or pktool's own")
	case o.MaxMemory != 0 && o.Exec == "" && o.Start == "":
		return errors.New("MaxMemory needs a command to limit: Exec or Start")
	case o.RequireAccepted && (o.Go != "" || o.UDP != nil):
		return errors.New("RequireAccepted needs a reader that shows what it accepts: Exec, To or pktool's own")
	}
	return nil
}

// caseConfig says which messages to make.
func (o *Options) caseConfig(root *types.Type) cases.Config {
	config := cases.Config{
		Schema: o.Schema, Root: root, From: o.From, Channel: -1, MaxSize: o.MaxSize, Limits: o.Limits,
		Seeds: o.Seeds, Prelude: o.Prelude, Dictionary: o.wordsThatFit(), Only: o.Only,
	}
	if o.Channel != nil {
		config.Channel = *o.Channel
	}
	return config
}

// wordsThatFit returns the dictionary without the words that are longer than a case, and tells of those.
func (o *Options) wordsThatFit() [][]byte {
	words := slices.DeleteFunc(slices.Clone(o.Dictionary), func(word []byte) bool { return len(word) > o.MaxSize })
	long := len(o.Dictionary) - len(words)
	if long > 0 && o.Note != nil {
		size := terminal.Plural(o.MaxSize, "byte")
		o.Note(terminal.Plural(long, "word") + " of the dictionary cannot fit in a case of " + size)
	}
	return words
}
