package live

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"net/netip"
	"os"
	"slices"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// expecter compares each copy's replies with its client's recorded ones, in order. Both wait in
// scratch files until the run is over, so that comparing neither delays a send nor grows in memory.
type expecter struct {
	replay  *replay
	replier types.Sender
	ignored []*fieldSet
	skip    map[codec.Node]bool
	json    []byte

	recorded replyLog
	clients  map[queue]*recordedClient
	order    []queue // of the clients, by their first reply

	live       *os.File // a capture of the run
	liveWriter *captures.Writer
}

// queue names replies that come in a fixed order: a client's, and with --connect only those of one channel.
type queue struct{ client, channel int }

func (e *expecter) queueOf(client int, r *decode.Result) queue {
	if e.replay.Connect {
		return queue{client, r.Channel}
	}
	return queue{client: client}
}

// recordedClient is one chain of the log, and how far each copy has come along it.
type recordedClient struct {
	addr        netip.AddrPort
	file        string
	first, last int64
	count       int
	cursors     []cursor
}

type cursor struct {
	next int64
	seen int
}

func newExpecter(r *replay) (*expecter, error) {
	e := &expecter{replay: r, replier: r.replier(), skip: map[codec.Node]bool{}, clients: map[queue]*recordedClient{}}
	for _, path := range r.Ignore {
		set, err := newFieldSet(r.Decode.Schema, r.Decode.Schema.Protocol.Root(e.replier), "--ignore", path)
		if err != nil {
			return nil, err
		}
		e.ignored = append(e.ignored, set)
	}
	var err error
	e.recorded.file, err = r.scratch()
	if err != nil {
		return nil, err
	}
	e.live, err = r.scratch()
	if err != nil {
		return nil, err
	}
	e.liveWriter = captures.NewWriter(e.live)
	if err := e.readRecorded(); err != nil {
		return nil, err
	}
	if len(e.order) == 0 {
		return nil, errors.New("--expect has nothing to compare: the input has no message from the " + e.replier.String())
	}
	r.observe(e.observe)
	return e, nil
}

func (e *expecter) readRecorded() error {
	pipeline, err := decode.Open(e.replay.rewound(), e.replay.Decode)
	if err != nil {
		return err
	}
	return pipeline.Each(func(r *decode.Result) error {
		if r.From != e.replier {
			return nil
		}
		if r.Err != nil {
			e.replay.Note(decode.Failure{File: r.File, Frame: r.Frame, Err: r.Err}.String() + "; this reply is compared as bytes")
		}
		number := e.queueOf(clientOf(&r.Message), r)
		c := e.clients[number]
		if c == nil {
			c = &recordedClient{addr: r.Dst, file: r.File, first: e.recorded.size, last: e.recorded.size}
			e.clients[number], e.order = c, append(e.order, number)
			if e.replier == types.Client {
				c.addr = r.Src
			}
		}
		c.count++
		return e.recorded.add(c, r.Frame, e.essence(r))
	})
}

// essence returns a message's value as JSON, with null for what is ignored and for lengths and checksums,
// which only follow from the rest. A message without a value gives its bytes, in a form that no value has.
func (e *expecter) essence(r *decode.Result) []byte {
	if r.Err != nil || r.Type == nil {
		e.json = hex.AppendEncode(append(e.json[:0], bytesMark), r.Payload)
		return e.json
	}
	clear(e.skip)
	envelope := envelopeOf(r)
	for _, set := range e.ignored {
		_ = set.each(r.Root(), &envelope, func(n codec.Node) { e.skip[n] = true }) // an index past the end ignores nothing
	}
	printer := codec.Printer{Replace: func(n codec.Node) []byte {
		field := n.Field()
		if field.Value != nil && !field.Let || e.skip[n] {
			return null
		}
		return nil
	}}
	e.json = printer.Append(e.json[:0], r.Root())
	return e.json
}

var null = []byte("null")

// In the capture of the run, a client's address holds its number and its copy's. Real ports may be used twice.
var liveServer = netip.AddrPortFrom(netip.IPv6Loopback(), 1)

func liveClient(client, copyNumber int) netip.AddrPort {
	ip := [16]byte{0xfd}
	binary.BigEndian.PutUint32(ip[4:], uint32(copyNumber))
	binary.BigEndian.PutUint64(ip[8:], uint64(client))
	return netip.AddrPortFrom(netip.AddrFrom16(ip), 50000)
}

func parseLiveClient(a netip.AddrPort) (client, copyNumber int) {
	ip := a.Addr().As16()
	return int(binary.BigEndian.Uint64(ip[8:])), int(binary.BigEndian.Uint32(ip[4:]))
}

func (e *expecter) observe(t *relay.Traffic) error {
	p := t.Packet
	p.Src, p.Dst = liveClient(t.Client, t.Copy), liveServer
	if t.FromServer == (e.replier == types.Server) {
		p.Src, p.Dst = p.Dst, p.Src
	}
	return e.liveWriter.Write(&p)
}

func (e *expecter) compare() (*Comparison, error) {
	if err := e.liveWriter.Flush(); err != nil {
		return nil, err
	}
	if _, err := e.live.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	result := &Comparison{fields: map[string]int{}}
	options := e.replay.Decode
	options.Source = decode.SourceOptions{Format: decode.Capture, Port: liveServer.Port(), Channel: options.Source.Channel,
		Problem: func(p decode.Problem) { e.replay.Problem("in the live traffic: " + terminal.Escape(p.Message)) }}
	pipeline, err := decode.Open([]decode.Input{{Name: "the live traffic", Reader: e.live}}, options)
	if err != nil {
		return nil, err
	}
	if err := pipeline.Each(func(r *decode.Result) error { return e.compareReply(r, result) }); err != nil {
		return nil, err
	}
	for _, number := range e.order {
		if err := e.countMissing(e.clients[number], result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (e *expecter) cursor(c *recordedClient, copyNumber int) *cursor {
	if c.cursors == nil {
		c.cursors = slices.Repeat([]cursor{{next: c.first}}, e.replay.Player.Copies)
	}
	return &c.cursors[copyNumber]
}

func (e *expecter) compareReply(r *decode.Result, result *Comparison) error {
	if r.From != e.replier {
		return nil
	}
	addr := r.Dst
	if e.replier == types.Client {
		addr = r.Src
	}
	number, copyNumber := parseLiveClient(addr)
	c := e.clients[e.queueOf(number, r)]
	if c == nil || e.cursor(c, copyNumber).seen == c.count*e.replay.Loops {
		result.Extra++
		return nil
	}
	at := e.cursor(c, copyNumber)
	frame, want, err := e.recorded.read(at)
	if err != nil {
		return err
	}
	result.Compared++
	if !bytes.Equal(want, e.essence(r)) {
		result.differ(e.place(c, frame, copyNumber), want, e.json, r.Err)
	}
	return nil
}

func (e *expecter) countMissing(c *recordedClient, result *Comparison) error {
	for copyNumber := range e.replay.Player.Copies {
		at := e.cursor(c, copyNumber)
		missing := c.count*e.replay.Loops - at.seen
		if missing > 0 {
			frame, _, err := e.recorded.read(at)
			if err != nil {
				return err
			}
			result.miss(e.place(c, frame, copyNumber), missing, c.addr)
		}
	}
	return nil
}

func (e *expecter) place(c *recordedClient, frame, copyNumber int) string {
	if e.replay.Player.Copies > 1 {
		return placeOf(c.file, frame) + "copy " + terminal.Count(copyNumber) + ": "
	}
	return placeOf(c.file, frame)
}

// replyLog is a file of the recorded replies. Each client's form a ring, so that another loop starts again at the first.
// An entry is the offset of the next, the frame and the size, as 64-bit numbers, and then its essence.
type replyLog struct {
	file *os.File
	size int64
	buf  []byte
}

const entryHeader = 24

func (l *replyLog) add(c *recordedClient, frame int, text []byte) error {
	le := binary.LittleEndian
	if _, err := l.file.WriteAt(le.AppendUint64(l.buf[:0], uint64(l.size)), c.last); err != nil {
		return err
	}
	l.buf = append(le.AppendUint64(le.AppendUint64(le.AppendUint64(l.buf[:0], uint64(c.first)), uint64(frame)), uint64(len(text))), text...)
	_, err := l.file.WriteAt(l.buf, l.size)
	c.last, l.size = l.size, l.size+int64(len(l.buf))
	return err
}

// read returns the entry at a cursor, and moves it on. The text is valid until the next call.
func (l *replyLog) read(at *cursor) (frame int, text []byte, err error) {
	var header [entryHeader]byte
	if _, err := l.file.ReadAt(header[:], at.next); err != nil {
		return 0, nil, err
	}
	le := binary.LittleEndian
	size := int(le.Uint64(header[16:]))
	l.buf = slices.Grow(l.buf[:0], size)[:size]
	_, err = l.file.ReadAt(l.buf, at.next+entryHeader)
	at.next, at.seen = int64(le.Uint64(header[:])), at.seen+1
	return int(le.Uint64(header[8:])), l.buf, err
}
