package fuzz

import (
	"slices"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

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

// openCommand makes r.Exec the target.
func (r *runner) openCommand() error {
	limit, err := r.memoryLimit(r.Exec)
	if err != nil {
		return err
	}
	if r.Persistent {
		persistent := target.NewPersistent(r.Exec, r.Prelude)
		persistent.MaxMemory = limit
		r.target, r.reader = persistent, persistentReaderName
		return nil
	}
	exec, err := target.NewExec(r.Exec, r.RejectCode)
	exec.MaxMemory = limit
	r.target, r.reader = exec, execReaderName
	return err
}

// memoryLimit returns r.MaxMemory as the limit of a command.
func (r *runner) memoryLimit(command string) (target.MemoryLimit, error) {
	limit, err := target.NewMemoryLimit(r.MaxMemory, command)
	if err == nil && limit.EachOnly {
		r.notef("the command replaces ASAN_OPTIONS, so --max-memory limits each allocation but not their sum: " +
			"start its value with $ASAN_OPTIONS:")
	}
	return limit, err
}
