package cli

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/cmd/pktool/internal/live"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

type replayFlags struct {
	live.Replay
	network    *networkFlags
	input      *inputFlags
	allowExtra bool
}

func replayCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay [FILE...] --to HOST:PORT",
		Short: "Send a capture to a server",
		Long: `Send what the clients of a capture sent, at the recorded pace, from an ordinary socket for each.
It needs no schema. With one, it can pick messages, rewrite fields and check the replies.

With --connect it makes a new ENet, LiteNetLib, Unity Transport, kcp2k or TCP connection, as the recorded
client did, and sends the messages over it. A field with @echo returns what the server chose, such as a token.`,
		Example: `  pktool replay match.pcapng --to 127.0.0.1:7777
  pktool replay match.pcapng --to 127.0.0.1:7777 -s game.pks --expect --ignore body.snapshot.tick
  pktool replay match.pcapng --to 127.0.0.1:7777 -s game.pks --clients 50 --set 'player=player + 100 * $copy'
  pktool replay match.pcapng --to 127.0.0.1:7777 -s game.pks --connect --set 'body.join.name="bot" + text($copy)'
  pktool replay match.pcapng --to 127.0.0.1:7777 --speed 4 --loop 10 --loss 5% -w run.pcapng`,
	}
	f := &replayFlags{network: addNetworkFlags(a, cmd)}
	f.Loops = 1
	f.Player = relay.PlayerOptions{Copies: 1, Linger: 500 * time.Millisecond}
	flags, pace := cmd.Flags(), &f.Player.Pace
	flags.Var(positiveFlag{&pace.Speed}, "speed", "send at X times the recorded pace")
	flags.Var(positiveFlag{&pace.Rate}, "rate", "send `N` packets a second, over all clients")
	flags.BoolVar(&pace.Fast, "fast", false, "send as fast as possible")
	addNumber(cmd, &f.Loops, "loop", "send everything N times; 0 goes on until Ctrl-C", 0, math.MaxInt32)
	addNumber(cmd, &f.Player.Copies, "clients", "send N copies of each client", 1, math.MaxInt)
	flags.Var(durationFlag{&f.Player.Linger}, "wait", "wait this long for the last replies")
	flags.BoolVar(&f.Connect, "connect", false, "make a real connection of the transport, and send the messages over it")
	flags.StringArrayVar(&f.Sets, "set", nil, "rewrite a field, as `PATH=EXPR`; $copy and $loop count from 0")
	flags.BoolVar(&f.Expect, "expect", false, "compare the replies with the recorded ones, and exit 1 on a difference")
	flags.StringSliceVar(&f.Ignore, "ignore", nil, "leave a `PATH` out of --expect")
	flags.BoolVar(&f.allowExtra, "allow-extra", false, "let --expect pass when more replies come after the last recorded one")
	f.network.addImpairments(cmd)
	f.input = addInputFlags(a, cmd)
	flags.Lookup("from").Usage = "the `SIDE` to send: client (the default) or server"
	flags.Lookup("where").Usage = "send only the messages for which `EXPR` holds"
	flags.Lookup("port").Usage = "the server's port in the capture, in place of the protocol's or the busiest"

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if err := f.prepare(files); err != nil {
			return err
		}
		problems, notes := &run{app: a}, &run{app: a} // only to count them, and to show the first of each
		f.Note, f.Problem = notes.problem, problems.problem
		result, err := f.Run(untilInterrupted)
		problems.noteHiddenProblems()
		if result == nil || err != nil && result.Clients == 0 {
			return err
		}
		unit := "datagram"
		if result.Protocol == captures.TCP {
			unit = "TCP write"
		}
		if result.Messages > 0 {
			messages, connections := terminal.Plural(result.Messages, "message"), terminal.Plural(result.Clients, "connection")
			a.notef("sent %s over %s; received %s", messages, connections, terminal.Count(result.Replies))
		}
		err = f.network.finish(result.Summary, unit, err)
		differs := false
		if result.Comparison != nil {
			differs = f.report(result.Comparison)
		}
		if err == nil && (differs || problems.problems > 0) {
			return errFound
		}
		return err
	}
	return cmd
}

// prepare checks the flags against each other, and fills in the rest of the replay.
func (f *replayFlags) prepare(files []string) (err error) {
	pace := f.Player.Pace
	switch {
	case pace.Speed > 0 && pace.Rate > 0, pace.Fast && pace.Speed+pace.Rate > 0:
		return usagef("choose one of --speed, --rate and --fast")
	case !f.Expect && (len(f.Ignore) > 0 || f.allowExtra):
		return usagef("--ignore and --allow-extra go with --expect")
	case f.Connect && f.input.sender() == types.Server:
		return usagef("--connect connects as a client, so it cannot go with --from server")
	case f.Expect && f.Loops == 0:
		return usagef("--expect compares when the run ends, so it cannot go with --loop 0")
	case f.Expect && f.network.output == "-":
		return usagef("--expect prints its differences on standard output, so -w needs a file")
	}
	f.Player.To, err = resolveAddress("--to", f.network.to, f.network.allowRemote)
	if err != nil {
		return err
	}
	f.Inputs, err = f.input.inputs(files)
	if err != nil {
		return err
	}
	f.Decode, err = f.input.options()
	if err != nil {
		return err
	}
	f.From = cmp.Or(f.input.sender(), types.Client)
	f.Player.Impairments = f.network.impairments
	f.Player.Observe, err = f.network.startCapture(filesRead(f.Decode.Schema, f.Inputs))
	return err
}

// report prints what --expect found, and reports whether that fails the run.
func (f *replayFlags) report(c *live.Comparison) bool {
	a := f.network.app
	for _, line := range c.Lines {
		fmt.Fprintln(a.stdout, line)
	}
	a.notef("replies: %s as recorded, %s different, %s missing, %s extra",
		terminal.Count(c.Compared-c.Different), terminal.Count(c.Different), terminal.Count(c.Missing), terminal.Count(c.Extra))
	fields := c.Fields()
	if fields != "" {
		a.notef("the differences are in %s; --ignore PATH leaves a field out", fields)
	}
	if c.Extra > 0 && !f.allowExtra {
		a.notef("if the server is meant to go on sending after the recording ends, add --allow-extra")
		return true
	}
	return c.Different+c.Missing > 0
}
