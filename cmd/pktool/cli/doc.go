// Package cli is the pktool command line: a file for each command, which turns flags into one call.
//
// A game with natives of its own makes its own pktool in a few lines:
//
//	func main() { os.Exit(cli.Main(game.Natives()...)) }
//
// # The source
//
// A command that reads messages has the input flags, which load the schema and open a run. That is a pipeline of package
// decode which also reports to the user. The command hands it to a consumer, and run.finish turns what it met into the
// command's error, which [Main] turns into the exit code.
//
//	main.go            the list of commands, and the exit codes
//	NAME.go, NAME_*.go the command NAME
//	flags.go           kinds of flag: a choice, a number, a size, a time
//	flags_*.go         the flags that commands share, and the rule for one that is repeated
//	auto*.go           -s auto, which finds the library from a capture
//	run.go             a pipeline's progress, problems and summary
//	output.go          writing reports and files
//	usage_errors.go    advice on a mistaken command line
//	signals.go         Ctrl-C and hangups
//	memory.go          the garbage collector's limit
package cli
