package output

import (
	"cmp"
	"fmt"
	"io"
	"net/netip"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/pipeline/capturewriter"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// The ports of a message that has no addresses, unless the server's is known.
const (
	defaultServerPort = 7777
	defaultClientPort = 50000
)

// WriteCapture runs a pipeline and writes its messages to w as the UDP datagrams of a pcapng file.
// It leaves out those that did not encode, and calls refused with those that no datagram can hold,
// or that a reader could not decode from one.
// A message without addresses goes between two loopback ports; one without a time takes the time before it.
func WriteCapture(w io.Writer, pipeline *decode.Pipeline, refused func(decode.Failure)) (written int, err error) {
	return writeMessages(capturewriter.Datagrams(w), pipeline, refused)
}

// WriteConnections is [WriteCapture] for the transport of the pipeline's schema: it puts the messages in connections, with
// their handshakes and acknowledgements. It takes udp, tcp, stream, enet, litenetlib, utp and kcp2k, and fails for any other.
func WriteConnections(w io.Writer, pipeline *decode.Pipeline, refused func(decode.Failure)) (written int, err error) {
	writer, err := capturewriter.New(w, pipeline)
	if err != nil {
		return 0, err
	}
	return writeMessages(writer, pipeline, refused)
}

func writeMessages(writer *capturewriter.Writer, pipeline *decode.Pipeline, refused func(decode.Failure)) (int, error) {
	file := &captureFile{writer: writer, refused: refused}
	options := pipeline.Options()
	protocol := &options.Schema.Protocol
	err := pipeline.Run(func() decode.Consumer {
		return &datagrams{
			file:        file,
			encoding:    options.Encode,
			port:        cmp.Or(pipeline.Port(), defaultServerPort),
			readerKnows: readerKnows{options.Source.Channel, writer.KeepsChannels(), writer.KeepsConnections()},
			onlyServer:  protocol.Client == nil && protocol.Server != nil,
		}
	})
	return file.written, cmp.Or(err, file.writer.Close())
}

// captureFile is what the consumers of a capture share.
type captureFile struct {
	writer  *capturewriter.Writer
	refused func(decode.Failure)
	written int
}

// datagrams is the consumer that holds a batch until it can be written in order.
type datagrams struct {
	file        *captureFile
	encoding    bool
	port        uint16
	readerKnows readerKnows
	onlyServer  bool // the protocol has no client messages

	messages []datagram
	bytes    []byte
}

type datagram struct {
	decode.Message
	refusal error // why it is not written
}

// readerKnows is what a reader learns beside a message's bytes.
type readerKnows struct {
	channel               *int // that it is told, if any
	channels, connections bool // the transport shows them
}

// channelOf reports whether a reader would give a message its own channel.
func (k readerKnows) channelOf(r *decode.Result) bool {
	return k.channels || k.channel != nil && *k.channel == r.Channel
}

// missingContext names what else a reader needs for a message, or returns "".
func missingContext(r *decode.Result, knows readerKnows) string {
	switch {
	case len(r.Context.Variants) > 0:
		return "variants"
	case len(r.Context.Arguments) > 0 && !r.Type.Has(types.ReadsConnect):
		return "arguments"
	case r.Type == nil:
	case r.Type.Has(types.ReadsChannel) && r.Channel >= 0 && !knows.channelOf(r):
		return "channel"
	case r.Type.Has(types.UsesTables) && r.Reconnects > 0 && !knows.connections:
		return "reconnect"
	case r.Type.Has(types.UsesBaseline) && r.Context.Baseline.Exists():
		return "baseline"
	}
	return ""
}

func (*datagrams) IgnoresTables() {}

func (d *datagrams) Take(r *decode.Result) bool {
	if d.encoding && r.Err != nil {
		return false
	}
	m := datagram{Message: r.Message}
	missing := missingContext(r, d.readerKnows)
	if missing != "" {
		m.refusal = fmt.Errorf("a capture has no place for the %s that this message needs: write records, with -f jsonl", missing)
	}
	start := len(d.bytes)
	d.bytes = append(d.bytes, r.Payload...)
	m.Payload = d.bytes[start:]
	if !m.Src.IsValid() || !m.Dst.IsValid() {
		d.address(&m.Message)
	}
	d.messages = append(d.messages, m)
	return len(d.bytes) >= fullSize || len(d.messages) >= 1024
}

// address fills in the addresses that a message lacks.
func (d *datagrams) address(m *decode.Message) {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if m.Src.Addr().Is6() || m.Dst.Addr().Is6() {
		loopback = netip.IPv6Loopback()
	}
	src, dst := netip.AddrPortFrom(loopback, defaultClientPort), netip.AddrPortFrom(loopback, d.port)
	if d.port == defaultClientPort {
		src = netip.AddrPortFrom(loopback, defaultClientPort+1)
	}
	if m.From == types.Server || m.From == types.UnknownSender && (d.onlyServer || m.Src.Port() == d.port) {
		src, dst = dst, src
	}
	m.Src, m.Dst = cmp.Or(m.Src, src), cmp.Or(m.Dst, dst)
}

func (d *datagrams) Commit() error {
	for i := range d.messages {
		if err := d.file.write(&d.messages[i]); err != nil {
			return err
		}
	}
	d.messages = d.messages[:0]
	d.bytes = d.bytes[:0]
	return d.file.writer.Flush()
}

// write adds a message to the file, or tells the caller why it is refused. It fails only if the file does.
func (f *captureFile) write(m *datagram) error {
	refusal := m.refusal
	if refusal == nil {
		refusal = f.writer.Write(&m.Message)
	}
	if refusal == nil {
		f.written++
		return nil
	}
	// What looks like a refusal may be a failure of the file, which a flush then shows.
	if err := f.writer.Flush(); err != nil {
		return err
	}
	reason := &bitio.Error{Kind: bitio.Value, Message: refusal.Error()}
	f.refused(decode.Failure{File: m.File, Frame: m.Frame, Record: m.Record != nil, Err: reason})
	return nil
}
