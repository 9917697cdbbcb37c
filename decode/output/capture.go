package output

import (
	"cmp"
	"errors"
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
// It leaves out those that did not encode, and calls refused with those that no datagram can hold, or that a reader could not decode from one.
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

func writeMessages(writer *capturewriter.Writer, pipeline *decode.Pipeline, refused func(decode.Failure)) (written int, err error) {
	file := &captureFile{writer: writer, refused: refused}
	options := pipeline.Options()
	err = pipeline.Run(func() decode.Consumer {
		return &datagrams{
			file: file, encoding: options.Encode, port: cmp.Or(pipeline.Port(), defaultServerPort),
			carried:    carried{options.Source.Channel, writer.KeepsChannels(), writer.KeepsConnections()},
			onlyServer: options.Schema.Protocol.Client == nil && options.Schema.Protocol.Server != nil,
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

// datagrams holds a batch until it can be written in order.
type datagrams struct {
	file       *captureFile
	encoding   bool
	port       uint16
	carried    carried
	onlyServer bool // the protocol has no client messages

	messages []datagram
	bytes    []byte
}

type datagram struct {
	decode.Message
	refusal error // why it is not written
}

// carried is what a reader learns beside a message's bytes.
type carried struct {
	channel               *int // that it is told, if any
	channels, connections bool // the transport shows them
}

// neededBesides names what else a reader needs for a message, or returns "".
func neededBesides(r *decode.Result, has carried) string {
	switch {
	case len(r.Context.Variants) > 0:
		return "variants"
	case len(r.Context.Arguments) > 0 && !r.Type.Has(types.ReadsConnect):
		return "arguments"
	case r.Type == nil:
	case r.Type.Has(types.ReadsChannel) && r.Channel >= 0 && !has.channels && (has.channel == nil || *has.channel != r.Channel):
		return "channel"
	case r.Type.Has(types.UsesTables) && r.Reconnects > 0 && !has.connections:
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
	m, start := datagram{Message: r.Message}, len(d.bytes)
	besides := neededBesides(r, d.carried)
	if besides != "" {
		m.refusal = errors.New("a capture has no place for the " + besides + " that this message needs: write records, with -f jsonl")
	}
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
	file := d.file
	for i := range d.messages {
		m := &d.messages[i]
		refusal := m.refusal
		if refusal == nil {
			refusal = file.writer.Write(&m.Message)
		}
		if refusal == nil {
			file.written++
		} else if err := file.writer.Flush(); err != nil {
			return err
		} else {
			file.refused(decode.Failure{File: m.File, Frame: m.Frame, Record: m.Record != nil, Err: &bitio.Error{Kind: bitio.Value, Message: refusal.Error()}})
		}
	}
	d.messages, d.bytes = d.messages[:0], d.bytes[:0]
	return file.writer.Flush()
}
