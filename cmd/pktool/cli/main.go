package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
)

// commands lists every command under its heading, in the order of the help. A new command is a file and a line here.
var commands = []struct {
	group string
	make  func(*app) *cobra.Command
}{
	{captureGroup, decodeCommand},
	{captureGroup, tuiCommand},
	{captureGroup, encodeCommand},
	{captureGroup, statsCommand},
	{captureGroup, worldCommand},

	{testGroup, roundtripCommand},
	{testGroup, fuzzCommand},

	{networkGroup, replayCommand},
	{networkGroup, recordCommand},

	{schemaGroup, checkCommand},
	{schemaGroup, fmtCommand},
	{schemaGroup, genCommand},
	{schemaGroup, libCommand},
	{schemaGroup, lspCommand},

	{otherGroup, versionCommand},
}

// The headings of the help. One without commands is left out.
const (
	captureGroup = "Read and edit captures:"
	testGroup    = "Test a protocol:"
	networkGroup = "Use the network:"
	schemaGroup  = "Work with schemas:"
	otherGroup   = "Other commands:"
)

// The exit codes.
const (
	exitOK        = 0
	exitFound     = 1 // the run finished and found something
	exitCannotRun = 2
)

// errFound is returned by a command that finished, and has already reported what it found.
// Any other error is printed, and means that the command could not run.
var errFound = errors.New("found something")

// usageError is a mistake in the command line. Its report points to the command's help.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// app is what every command is given.
type app struct {
	stdin, stdout *os.File
	stderr        *terminal.Progress // keeps what is written clear of the progress bar
	natives       []codec.Native
}

// notef writes a line for the user to standard error.
func (a *app) notef(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// Main runs pktool on the arguments and streams of the process, and returns its exit code.
// Schemas may declare the given natives beside those of the built-in libraries.
func Main(natives ...codec.Native) int {
	limitGarbage()
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: terminal.NewProgress(os.Stderr), natives: natives}
	cmd, err := rootCommand(a).ExecuteC()
	a.stderr.Stop()
	if err != nil && !errors.Is(err, errFound) {
		err = explain(cmd, os.Args[1:], err)
	}
	_, usage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFound):
		return exitFound
	case usage:
		a.notef("%s\nSee '%s --help'.", safeLines(err), cmd.CommandPath())
	default:
		a.notef("%s", safeLines(err))
	}
	return exitCannotRun
}

// safeLines returns an error's text without the control characters that a terminal would obey. Newlines and tabs stay.
func safeLines(err error) string { return escapeLines(strings.TrimRight(err.Error(), "\n")) }

func escapeLines(rest string) string {
	var text strings.Builder
	for {
		end := strings.IndexAny(rest, "\n\t")
		if end < 0 {
			return text.String() + terminal.Escape(rest)
		}
		text.WriteString(terminal.Escape(rest[:end]))
		text.WriteByte(rest[end])
		rest = rest[end+1:]
	}
}

// Command returns the tree of commands, from which man pages and completions are generated.
func Command() *cobra.Command {
	return rootCommand(&app{stdin: os.Stdin, stdout: os.Stdout, stderr: terminal.NewProgress(os.Stderr)})
}

func rootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "pktool",
		Short: "Decode, encode and test bit-packed game protocols",
		Long: `Describe a bit-packed game protocol once, in a schema, then decode, encode and test it.

Exit codes: 0, all is well. 1, the run finished and found something, such as a message that
does not decode. 2, it could not run.`,
		Example: `  pktool decode --demo --limit 3             see it work on the built-in capture
  pktool decode match.pcapng --limit 3       see what a capture holds, as bytes
  pktool decode match.pcapng -s game.pks     see every field`,
		Version:           describeBuild(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetVersionTemplate("pktool {{.Version}}\n")
	root.SetFlagErrorFunc(flagError)
	for _, command := range commands {
		if !root.ContainsGroup(command.group) {
			root.AddGroup(&cobra.Group{ID: command.group, Title: command.group})
		}
		cmd := command.make(a)
		cmd.GroupID = command.group
		cmd.Flags().SortFlags = false
		root.AddCommand(cmd)
	}
	root.SetHelpCommandGroupID(otherGroup)
	root.SetCompletionCommandGroupID(otherGroup)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownTopic
	}
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Args = cobra.ArbitraryArgs
		completion.RunE = func(*cobra.Command, []string) error { return usagef("name a shell: bash, zsh, fish or powershell") }
	}
	refuseRepeats(root)
	return root
}
