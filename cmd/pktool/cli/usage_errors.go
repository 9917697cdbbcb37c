package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/base/terminal"
)

// flagsElsewhere gives, for a flag that a command lacks, those that do the same job in other commands.
var flagsElsewhere = map[string][]string{
	"o": {"write", "out"}, "output": {"write", "out"},
	"w": {"output", "out"}, "write": {"output", "out"},
	"out": {"write", "output"},
	"to":  {"udp"}, "udp": {"to"},
}

// flagError makes a usage error of a flag's, and says which flag an unknown one may stand for.
func flagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError{err}
	}
	if !cmd.HasParent() {
		return usagef("%w. A command comes before its flags, as in: pktool decode --demo", err)
	}
	name := unknown.GetSpecifiedName()
	for _, other := range flagsElsewhere[name] {
		if cmd.Flags().Lookup(other) != nil && len(unknown.GetSpecifiedShortnames()) <= 1 {
			return usagef("%w (did you mean --%s?)", err, other)
		}
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	format := cmd.Flags().Lookup("format")
	if format != nil {
		if formats, ok := valueOf(format).(choice); ok {
			for _, word := range formats.allowed {
				if word == name || word == name+"l" { // --json may stand for jsonl
					return usagef("%w (did you mean -f %s?)", err, word)
				}
			}
		}
	}
	return usagef("%w%s", err, strings.Replace(spelling.Suggest(name, known), "mean ", "mean --", 1))
}

// explain adds to the error of a command what its arguments show the cause to be.
func explain(cmd *cobra.Command, args []string, err error) error {
	if !cmd.HasParent() && len(args) > 0 {
		info, statErr := os.Stat(args[0])
		if statErr == nil && !info.IsDir() {
			verb := "decode"
			if isSchemaFile(args[0]) {
				verb = "check"
			}
			return usagef("a command comes before the file, as in: pktool %s %s", verb, terminal.ShellWord(args[0]))
		}
		return usageError{err}
	}
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(name, "-") && cmd.Flags().Lookup(name[1:]) != nil {
			return usagef("%w\n%s is read as one-letter flags: write -%[2]s", err, name)
		}
	}
	hasSchema := slices.ContainsFunc([]string{"schema", "demo", "type"}, cmd.Flags().Changed)
	if !hasSchema && isUnknownNameInFlag(err) {
		return fmt.Errorf("%s\nwithout a schema, messages have no fields: name one with -s FILE", strings.TrimSpace(err.Error()))
	}
	return err
}

// isUnknownNameInFlag reports whether an expression in a flag, such as --where, uses a name that does not exist.
// The checker's errors have no exported kind, so this goes by their text.
func isUnknownNameInFlag(err error) bool {
	text := err.Error()
	return strings.HasPrefix(text, "--") && strings.Contains(text, ": unknown name ")
}

func isSchemaFile(name string) bool { return strings.HasSuffix(strings.ToLower(name), ".pks") }

// knownTopic refuses help on a command that does not exist.
func knownTopic(help *cobra.Command, args []string) error {
	if _, _, err := help.Root().Find(args); err != nil {
		return fmt.Errorf("%s\n'pktool help' lists the commands", strings.TrimSpace(err.Error()))
	}
	return nil
}

// oneSchema checks the arguments of a command that takes a schema with or without -s.
func oneSchema(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) <= 1:
		return nil
	case cmd.Flags().Lookup("against") != nil:
		return usagef("name one schema; to compare it with an older one, add --against FILE")
	}
	return usagef("name one schema; the output's name goes after -o")
}
