package live

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/network/serverport"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

type sizedReader interface {
	io.ReaderAt
	Size() int64
}

// keepInputs makes every input readable more than once, by copying pipes to scratch files.
func (r *replay) keepInputs() error {
	r.Inputs = slices.Clone(r.Inputs)
	for i, input := range r.Inputs {
		if _, ok := input.Reader.(sizedReader); ok {
			continue
		}
		if input.Reader == nil {
			info, err := os.Stat(input.Name)
			if err != nil || info.Mode().IsRegular() || info.IsDir() {
				continue // the source words the error
			}
			pipe, err := os.Open(input.Name)
			if err != nil {
				return err
			}
			defer pipe.Close()
			input.Reader = pipe
		}
		kept, err := r.scratch()
		if err != nil {
			return err
		}
		size, err := io.Copy(kept, input.Reader)
		if err != nil {
			return err
		}
		r.Inputs[i].Reader = io.NewSectionReader(kept, 0, size)
	}
	return nil
}

// scratch returns a temporary file that lasts until the run ends.
func (r *replay) scratch() (*os.File, error) {
	file, err := outfile.CreateTemp("pktool-")
	if err == nil {
		r.scratches = append(r.scratches, file)
	}
	return file, err
}

// rewound returns the inputs, each at its start.
func (r *replay) rewound() []decode.Input {
	inputs := slices.Clone(r.Inputs)
	for i, input := range inputs {
		if kept, ok := input.Reader.(sizedReader); ok {
			inputs[i].Reader = io.NewSectionReader(kept, 0, kept.Size())
		}
	}
	return inputs
}

// surveyedPackets is how far into the input its port and its transport are looked for.
const surveyedPackets = 20000

// survey settles what the flags and the schema leave open: the port, UDP or TCP, and the transport.
func (r *replay) survey() error {
	source, protocol := &r.Decode.Source, &r.Decode.Schema.Protocol
	source.Port, source.From = cmp.Or(source.Port, protocol.Port), types.UnknownSender
	format := cmp.Or(source.Format, decode.FormatOf(r.Inputs[0].Name))
	if format != decode.Capture && format != decode.Records {
		source.From = r.From
	}
	if transport.OverTCP(protocol) {
		r.Player.Protocol = captures.TCP
	}
	seen, err := r.sample()
	if err == nil && protocol.Transport == "" && len(seen.servers) == 0 && seen.contents.TCP > 0 &&
		(source.Port == 0 || seen.contents.TCPPorts[source.Port] > 0) {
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
	source, err := decode.OpenSource(r.rewound(), decode.SourceOptions{Format: options.Format, Port: options.Port})
	if err != nil {
		return seen, err
	}
	err = source.EachPacket(r.Player.Protocol, func(m *decode.Message, _, _ bool) error {
		if m.Src.IsValid() && m.Dst.IsValid() {
			ports.Add(m.Src.Port(), m.Dst.Port())
		}
		if source.Summary().Messages == surveyedPackets {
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

// endsOf returns the addresses of a message's client and server.
func endsOf(m *decode.Message) (client, server netip.AddrPort) {
	if m.From == types.Server {
		return m.Dst, m.Src
	}
	return m.Src, m.Dst
}

// clientOf numbers a message's recorded client by its file and addresses, so that every pass over the input agrees.
func clientOf(m *decode.Message) int {
	client, server := endsOf(m)
	var room [64]byte
	key, _ := client.AppendBinary(room[:0])
	key, _ = server.AppendBinary(key)
	return int(xxhash.Sum64(append(key, m.File...)))
}
