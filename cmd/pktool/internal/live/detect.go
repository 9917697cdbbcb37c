package live

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

// sampledPackets is how far into the input its port and its transport are looked for.
const sampledPackets = 20000

// detect finds what the flags and the schema leave open: the port, UDP or TCP, and the transport.
func (r *replay) detect() error {
	source, protocol := &r.Decode.Source, &r.Decode.Schema.Protocol
	source.Port = cmp.Or(source.Port, protocol.Port)
	source.From = types.UnknownSender
	format := cmp.Or(source.Format, decode.FormatOf(r.Inputs[0].Name))
	if format != decode.Capture && format != decode.Records {
		source.From = r.From
	}
	if transport.OverTCP(protocol) {
		r.Player.Protocol = captures.TCP
	}
	seen, err := r.sample()
	hasTCP := seen.contents.TCP > 0 && (source.Port == 0 || seen.contents.TCPPorts[source.Port] > 0)
	if err == nil && protocol.Transport == "" && len(seen.servers) == 0 && hasTCP {
		r.Player.Protocol = captures.TCP
		seen, err = r.sample()
	}
	if err != nil {
		return err
	}
	if source.Port == 0 && len(seen.servers) > 0 {
		source.Port = seen.servers[0].Port
		r.Note(fmt.Sprintf("taking port %d, the busiest, for the server's; set another with --port", source.Port))
	}
	r.transport = protocol.Transport
	if r.transport == "" && seen.contents.TransportPort == source.Port {
		r.transport = seen.contents.Transport
	}
	return nil
}

// sample is what the start of the inputs holds.
type sample struct {
	contents decode.Contents // of the first capture
	servers  []serverport.Server
}

func (r *replay) sample() (sample, error) {
	var seen sample
	var ports serverport.Tally
	options := r.Decode.Source
	source, err := decode.OpenSource(r.rewoundInputs(), decode.SourceOptions{Format: options.Format, Port: options.Port})
	if err != nil {
		return seen, err
	}
	err = source.EachPacket(r.Player.Protocol, func(m *decode.Message, _, _ bool) error {
		if m.Src.IsValid() && m.Dst.IsValid() {
			ports.Add(m.Src.Port(), m.Dst.Port())
		}
		if source.Summary().Messages == sampledPackets {
			return decode.ErrStop
		}
		return nil
	})
	all := source.Summary().Captures
	if len(all) > 0 {
		seen.contents = all[0]
	}
	if r.Player.Protocol == captures.TCP {
		for port := range seen.contents.TCPServers {
			ports.Accept(port)
		}
	} else if seen.contents.Transport != "" {
		ports.Accept(seen.contents.TransportPort)
	}
	seen.servers = ports.Servers()
	if errors.Is(err, decode.ErrStop) {
		err = nil
	}
	return seen, err
}
