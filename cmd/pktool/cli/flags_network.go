package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/cmd/pktool/internal/live"
	"github.com/pktool/pktool/internal/base/terminal"
)

// resolveAddress reads the HOST:PORT of a flag that has no default, and refuses any but loopback without --allow-remote.
func resolveAddress(flag, text string, allowRemote bool) (relay.Address, error) {
	if text == "" {
		example := "127.0.0.1:7777"
		if flag == "--listen" {
			example = "127.0.0.1:7000" // not the server's own port
		}
		return relay.Address{}, usagef("%s HOST:PORT is needed, such as %[1]s %s; there is no default", flag, example)
	}
	address, err := relay.Resolve(context.Background(), text, allowRemote)
	if errors.Is(err, relay.ErrNotLoopback) {
		return address, usagef("%s: %w; if you mean to use the network beyond this machine, add --allow-remote", flag, err)
	} else if err != nil {
		return address, usagef("%s: %w", flag, err)
	}
	return address, nil
}

// networkFlags are what replay and record share.
type networkFlags struct {
	app         *app
	to, output  string
	allowRemote bool
	impairments relay.Impairments
	capture     *live.CaptureFile // nil without -w
}

func addNetworkFlags(a *app, cmd *cobra.Command) *networkFlags {
	f := &networkFlags{app: a}
	flags := cmd.Flags()
	flags.StringVar(&f.to, "to", "", "the server's `HOST:PORT`")
	flags.BoolVar(&f.allowRemote, "allow-remote", false, "allow addresses that are not loopback")
	flags.StringVarP(&f.output, "write", "w", "", "save both directions as pcapng in `FILE`, or - for standard output")
	return f
}

func (f *networkFlags) addImpairments(cmd *cobra.Command) {
	flags, i := cmd.Flags(), &f.impairments
	flags.Var(chanceFlag{&i.Loss}, "loss", "drop this share of the datagrams, such as 5% or 0.05")
	flags.Var(chanceFlag{&i.Duplicate}, "duplicate", "send this share twice")
	flags.Var(chanceFlag{&i.Reorder}, "reorder", "swap this share with the next datagram")
	flags.Var(durationFlag{&i.Delay}, "delay", "delay every datagram, as in 80ms")
	flags.Var(durationFlag{&i.Jitter}, "jitter", "add a random delay of up to this")
	flags.Uint64Var(&i.Seed, "seed", 1, "the seed `N` of those choices")
}

// startCapture starts the capture of -w, and returns its observer, which is nil without that flag.
func (f *networkFlags) startCapture(reads []string) (observe func(*relay.Traffic) error, err error) {
	if f.output == "" {
		return nil, nil
	}
	if f.output == "-" && terminal.IsTerminal(f.app.stdout) {
		return nil, usagef("-w - would write a capture to the terminal: pipe it to another command, or name a file")
	}
	surviveClosedPipe()
	f.capture, err = live.NewCaptureFile(f.output, reads)
	if err != nil {
		return nil, err
	}
	return f.capture.Add, nil
}

// printSummary tells the user what was sent and received. The unit is what a packet is called.
func (f *networkFlags) printSummary(s relay.Summary, unit string) {
	a := f.app
	sent := fmt.Sprintf("%s (%s)", terminal.Plural(s.Sent.Packets, unit), terminal.Bytes(s.Sent.Bytes))
	received := fmt.Sprintf("%s (%s)", terminal.Count(s.Received.Packets), terminal.Bytes(s.Received.Bytes))
	elapsed := s.Elapsed.Round(time.Millisecond)
	a.notef("sent %s from %s in %v; received %s", sent, terminal.Plural(s.Clients, "client"), elapsed, received)
	late := s.Lateness
	if late.Max > 0 {
		a.notef("lateness: median %s, 99%% within %s, worst %s",
			milliseconds(late.Median), milliseconds(late.P99), milliseconds(late.Max))
	}
	i := f.impairments
	if i.Loss+i.Duplicate+i.Reorder > 0 {
		a.notef("with seed %d: lost %s, duplicated %s, reordered %s",
			i.Seed, terminal.Count(s.Lost), terminal.Count(s.Duplicated), terminal.Count(s.Reordered))
	}
	if s.Expired > 0 {
		a.notef("%s went silent for longer than --idle", terminal.Plural(s.Expired, "client"))
	}
	if s.Errors > 0 {
		a.notef("%s could not be sent; the first: %v", terminal.Plural(s.Errors, unit), s.FirstError)
	}
}

// finish prints the summary, closes the capture, and returns the command's error.
func (f *networkFlags) finish(s relay.Summary, unit string, err error) error {
	a := f.app
	f.printSummary(s, unit)
	if f.capture != nil {
		saved, writeErr := f.capture.Close()
		if f.output != "-" {
			a.notef("saved %s in %s", terminal.Plural(saved, "packet"), terminal.Escape(f.output))
		}
		if isClosedPipe(writeErr) && f.output == "-" {
			err = nil
		} else if writeErr != nil && !errors.Is(err, writeErr) {
			return errors.Join(err, writeErr)
		}
	}
	if errors.Is(err, relay.ErrStopped) {
		a.notef("%v", err)
		return errFound
	}
	if err == nil && s.Errors > 0 {
		return errFound
	}
	return err
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
