package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/fuzz"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
)

// fuzzServerFlags are the flags for a live server.
type fuzzServerFlags struct {
	to, udp, probe string
	allowRemote    bool
}

func (f *fuzzFlags) addServerFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.server.to, "to", "", "the reader is the server at `HOST:PORT`, over the schema's transport")
	flags.StringVar(&f.fuzzing.Start, "start", "", "run and restart that server with the shell command `CMD`")
	flags.StringVar(&f.server.udp, "udp", "",
		"the reader is the server at `HOST:PORT`, which gets plain datagrams from one socket")
	flags.StringVar(&f.server.probe, "probe", "", "a message, in `HEX`, that the server always replies to")
	addNumber(cmd, &f.fuzzing.Rate, "rate", "messages a second to a server that gives no replies", 1, 1_000_000)
	flags.BoolVar(&f.server.allowRemote, "allow-remote", false, "let --to or --udp name an address that is not loopback")
}

func (f *fuzzFlags) checkServerUsage() error {
	given := f.cmd.Flags().Changed
	for _, name := range []string{"probe", "rate"} {
		if given(name) && !given("udp") && !given("to") {
			return usagef("--%s needs --to or --udp", name)
		}
	}
	switch {
	case given("start") && !given("to"):
		return usagef("--start needs --to, with the address that the server listens on")
	case given("start") && strings.TrimSpace(f.fuzzing.Start) == "":
		return usagef("--start is empty")
	case given("to") && f.from == "server":
		return usagef("--to plays the client, so it cannot go with --from server")
	}
	return nil
}

// chooseServerMessages makes the cases a client's messages or, where pktool has no peer for a declared transport, its datagrams.
func (f *fuzzFlags) chooseServerMessages() error {
	if f.server.to == "" {
		return nil
	}
	f.from = "client"
	loaded, err := f.load()
	if err != nil {
		return err
	}
	declared := loaded.Protocol.Declared
	if declared == nil || declared.Stream || transport.HasPeers(&loaded.Protocol) {
		return nil
	}
	datagram := loaded.NameOf(declared.Type)
	if cmp.Or(f.root, datagram) != datagram {
		return usagef("over the transport %s the cases are whole datagrams, so --type cannot name another type", datagram)
	}
	f.app.notef("fuzzing the datagrams of the transport, as with --transport udp -t %s", terminal.ShellWord(datagram))
	f.transport, f.root = "udp", datagram
	return nil
}

// prepareServer completes the options, once they have the schema.
func (f *fuzzFlags) prepareServer() error {
	flag, text := "--to", f.server.to
	if f.server.udp != "" {
		flag, text = "--udp", f.server.udp
	}
	if text == "" {
		return nil
	}
	address, err := resolveAddress(flag, text, f.server.allowRemote)
	if err != nil {
		return err
	}
	o := &f.fuzzing
	if f.server.udp != "" {
		o.UDP = &address
	} else {
		o.To = &address
	}
	return cmp.Or(f.fitMaxSize(), f.parseProbe())
}

// fitMaxSize keeps the cases to what the transport can carry.
func (f *fuzzFlags) fitMaxSize() error {
	o := &f.fuzzing
	protocol := &o.Schema.Protocol
	if (o.UDP != nil || transport.IsPlain(protocol.Transport)) && o.MaxSize > fuzz.DefaultMaxSize {
		return usagef("a UDP datagram holds at most %s bytes: lower --max-size", terminal.Count(fuzz.DefaultMaxSize))
	}
	if protocol.Prefix != nil && protocol.Prefix.Max.Uint64() > 0 {
		o.MaxSize = int(min(uint64(o.MaxSize), protocol.Prefix.Max.Uint64()))
	}
	return nil
}

func (f *fuzzFlags) parseProbe() error {
	if !f.cmd.Flags().Changed("probe") {
		return nil
	}
	probe, err := decode.ParseHex(f.server.probe)
	if err != nil {
		return usagef("--probe: %w", err)
	}
	f.fuzzing.Probe = append([]byte{}, probe...) // an empty one is not nil
	return nil
}
