package fuzz

import (
	"context"
	"strconv"

	"github.com/pktool/pktool/fuzz/internal/target"
)

func (r *runner) fuzzCommand(ctx context.Context) error {
	err := r.openCommand()
	if err != nil {
		return err
	}
	defer r.target.Close()
	err = r.fuzzTarget(ctx)
	exec, isExec := r.target.(*target.Exec)
	if isExec && exec.SeemsPersistent() {
		r.notef("the reader's only output is the bytes 00 or 01, as a persistent reader's is: if it is one, add --persistent")
	}
	return err
}

// openCommand makes r.Exec the target.
func (r *runner) openCommand() error {
	limit, err := r.memoryLimit(r.Exec)
	if err != nil {
		return err
	}
	if r.Persistent {
		persistent := target.NewPersistent(r.Exec, r.Prelude)
		persistent.MaxMemory, persistent.Env = limit, r.environment()
		r.target, r.reader = persistent, persistentReaderName
		return nil
	}
	exec, err := target.NewExec(r.Exec, r.RejectCode)
	exec.MaxMemory, exec.Env = limit, r.environment()
	r.target, r.reader = exec, execReaderName
	return err
}

// environment tells a reader whose messages it gets, and on which channel. Each is empty if it was not given.
func (r *runner) environment() []string {
	channel := ""
	if r.Channel != nil && *r.Channel >= 0 {
		channel = strconv.Itoa(*r.Channel)
	}
	return []string{"PKTOOL_FROM=" + r.From.String(), "PKTOOL_CHANNEL=" + channel}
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
