package cli

import (
	"context"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/captures/relay"
)

func recordCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record --listen HOST:PORT --to HOST:PORT -w FILE",
		Short: "Capture through a UDP proxy, without root",
		Long: `Pass datagrams between clients and a server, and save them as pcapng, until Ctrl-C.
Point the clients at --listen. The capture shows them talking straight to the server.`,
		Example: `  pktool record --listen 127.0.0.1:7000 --to 127.0.0.1:7777 -w match.pcapng
  pktool record --listen 127.0.0.1:7000 --to 127.0.0.1:7777 -w - | pktool decode -s game.pks -f line -
  pktool record --listen 127.0.0.1:7000 --to 127.0.0.1:7777 -w lossy.pcapng --loss 5% --delay 80ms`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("record takes no argument: name its output with -w %s", args[0])
			}
			return nil
		},
		DisableFlagsInUseLine: true,
	}
	options := relay.ProxyOptions{MaxClients: 1024, Idle: time.Minute}
	var listen string
	var limit time.Duration
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", "", "the `HOST:PORT` that clients send to; port 0 picks a free one")
	network := addNetworkFlags(a, cmd)
	flags.Var(durationFlag{&limit}, "time", "stop after this long")
	addNumber(cmd, &options.MaxClients, "max-clients", "the most clients at once", 1, math.MaxUint16)
	flags.Var(durationFlag{&options.Idle}, "idle", "forget a client after this long without traffic")
	network.addImpairments(cmd)

	cmd.RunE = func(*cobra.Command, []string) (err error) {
		options.Listen, err = resolveAddress("--listen", listen, network.allowRemote)
		if err != nil {
			return err
		}
		options.To, err = resolveAddress("--to", network.to, network.allowRemote)
		if err != nil {
			return err
		}
		if network.output == "" {
			return usagef("name the capture with -w FILE, or -w - for standard output")
		}
		options.Observe, err = network.startCapture(nil)
		if err != nil {
			return err
		}
		ctx := untilInterrupted()
		if limit > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, limit)
			defer cancel()
		}
		options.Impairments = network.impairments
		proxy, err := relay.Listen(ctx, options)
		if err != nil {
			return err
		}
		a.notef("listening on %v for %v; Ctrl-C stops", proxy.Addr(), options.To)
		summary, err := proxy.Run()
		return network.finish(summary, "datagram", err)
	}
	return cmd
}
