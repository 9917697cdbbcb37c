package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

func (f *fuzzFlags) checkUsage() error {
	o, given := &f.fuzzing, f.cmd.Flags().Changed
	readers := slices.DeleteFunc([]string{"exec", "udp", "to", "go"}, func(name string) bool { return !given(name) })
	for _, rule := range []struct{ flag, needs string }{
		{"persistent", "exec"},
		{"reject-code", "exec"},
		{"strict", "exec"},
		{"go-target", "go"},
		{"reset", "persistent"},
	} {
		if rule.flag == "strict" && len(readers) == 0 {
			continue // pktool's own reader takes it too
		}
		if given(rule.flag) && !given(rule.needs) {
			return usagef("--%s needs --%s", rule.flag, rule.needs)
		}
	}
	info, err := os.Stat(o.Out)
	if err == nil && !info.IsDir() {
		return usagef("--out names a folder for the findings, but %s is a file", o.Out)
	}
	switch {
	case !f.hasSchema():
		return errNoSchema
	case len(readers) > 1:
		return usagef("--%s and --%s each name the reader: give one", readers[0], readers[1])
	case len(readers) == 1 && strings.TrimSpace(f.cmd.Flags().Lookup(readers[0]).Value.String()) == "":
		return usagef("--%s is empty", readers[0])
	case o.Persistent && strings.Contains(o.Exec, "@@"):
		return usagef("with --persistent the messages come on standard input, so there is no file for @@")
	case f.prelude != "" && (o.Go != "" || o.Exec != "" && !o.Persistent):
		return usagef("--prelude needs a reader that remembers messages: use --persistent, --udp or --to")
	case o.Timeout <= 0 || given("time") && o.Time <= 0:
		return usagef("--time and --timeout must be more than zero")
	case o.Rerun != nil && (o.Time > 0 || given("cases") && o.Cases > 0):
		return usagef("--rerun runs no other cases, so it cannot go with --cases or --time")
	}
	return cmp.Or(f.checkSessionUsage(), f.checkOutputUsage(), f.checkServerUsage(), f.checkCaseUsage())
}

func (f *fuzzFlags) checkSessionUsage() error {
	o := &f.fuzzing
	switch {
	case o.Reset && o.Session == 0 && o.Rerun == nil && o.Cases > 0:
		return usagef("--reset comes between sessions, so it needs --session")
	case o.Session == 0:
	case o.Exec != "" && !o.Persistent:
		return usagef("--session needs a reader that remembers messages, and --exec starts a process for each: add --persistent")
	case f.server.udp != "":
		return usagef("--session needs a new connection for each session: use --to in place of --udp")
	case o.Go != "":
		return usagef("--session cannot go with --go, whose target takes one message: use --exec with --persistent")
	}
	return nil
}

func (f *fuzzFlags) checkOutputUsage() error {
	o, given := &f.fuzzing, f.cmd.Flags().Changed
	corpus, err := os.Stat(o.Corpus)
	switch {
	case err == nil && !corpus.IsDir():
		return usagef("--corpus names a folder for the cases, but %s is a file", o.Corpus)
	case given("corpus") && o.Corpus == "":
		return usagef("--corpus is empty")
	case given("junit") && (f.junit == "" || f.junit == "-"):
		return usagef("--junit names a file; for standard output, use -f junit")
	case o.RequireAccepted && o.Go != "":
		return usagef("--require-accepted cannot go with --go, whose target does not say what it accepts")
	case o.RequireAccepted && f.server.udp != "":
		return usagef("--require-accepted needs the server's replies, which --udp does not count: use --to")
	case o.RequireAccepted && (o.Cases == 0 || o.Rerun != nil):
		return usagef("--require-accepted needs new cases, so it cannot go with --rerun or --cases 0")
	}
	return nil
}
