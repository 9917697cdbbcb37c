package captures

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"time"

	"github.com/pktool/pktool/internal/base/plural"
)

// ErrNotCapture is wrapped by the error of [NewReader] for input that is neither pcap nor pcapng.
var ErrNotCapture = errors.New("not a pcap or pcapng capture")

// Damage is a part of a capture that could not be read. Reading goes on after it.
type Damage struct {
	Frame    int            // 0 when it concerns the file and no one frame
	Protocol Protocol       // meaningful only when Src and Dst are known
	Src, Dst netip.AddrPort // zero unless both addresses and both ports are known
	Message  string
}

// Error returns the message, after the frame if there is one.
func (d *Damage) Error() string {
	if d.Frame == 0 {
		return d.Message
	}
	return fmt.Sprintf("frame %d: %s", d.Frame, d.Message)
}

// Reader yields the UDP datagrams of a capture, and the TCP streams chosen by [Reader.Reassemble].
type Reader struct {
	in        *input
	readFrame func() bool // fills frame and the span of ip; false if the record held none
	ended     bool        // no more frames can be read
	frame     frame
	ip        ipPacket // what is left of the frame, as its headers are read
	keptPort  uint16

	pool      pool
	fragments fragments
	streams   streams
	tally     tally

	// pending holds results that are due before another frame is read.
	pending []result
	taken   int
}

// frame is one link-layer frame of the file.
type frame struct {
	number int
	time   time.Time
	link   uint32
}

// span is a run of bytes that were sent, of which data is the captured start.
type span struct {
	data   []byte
	size   int   // bytes sent; never less than len(data)
	offset int64 // of data in the file; negative if it is not there
}

// advance drops the first n bytes, which must have been captured.
func (s *span) advance(n int) {
	s.data = s.data[n:]
	s.size -= n
	s.offset += int64(n)
}

// resize sets the size to what a header declares, which drops any padding or trailer.
func (s *span) resize(n int) {
	s.data = s.data[:min(n, len(s.data))]
	s.size = n
}

// noOffset is an offset that stays negative however far a span advances.
const noOffset = -1 << 62

// result is what one call of Next returns: the damage, or else the packet.
type result struct {
	packet Packet
	damage *Damage
}

// NewReader reads pcap or pcapng, plain or compressed with gzip, zstd or lz4, known by its first bytes.
// Empty input is a capture of no packets. The Reader does its own buffering.
func NewReader(source io.Reader) (*Reader, error) {
	in := openInput(source)
	r := &Reader{in: in}
	magic := in.peek(4)
	if err := in.source.err; err != nil {
		in.release()
		return nil, err
	}
	switch {
	case len(magic) == 0, len(magic) < 4 && in.fault() != "":
		r.endOfFile()
	case isPcap(magic):
		r.readFrame = (&pcapFile{r: r}).readFrame
	case matchesMagic(magic, pcapngMagic):
		r.readFrame = (&pcapngFile{r: r}).readFrame
	default:
		in.release()
		return nil, fmt.Errorf("%w: %s", ErrNotCapture, in.describe())
	}
	return r, nil
}

// Reassemble turns on TCP for each direction of a connection that want accepts. Call it before Next.
// It asks want once for each segment. Such a stream arrives in order and without repeats, and bytes that
// were never captured are counted in [Packet.Missing], if need be of a packet that has no payload.
func (r *Reader) Reassemble(want func(src, dst netip.AddrPort) bool) {
	r.streams.want = want
}

// WatchTCP shows watch the captured bytes of each TCP segment that has any, as it comes and whether or not
// its stream is reassembled. The payload is valid only during the call.
func (r *Reader) WatchTCP(watch func(src, dst netip.AddrPort, payload []byte)) {
	r.streams.watch = watch
}

// Next fills p with the next packet, whose payload is valid until the next call. It returns [io.EOF] at
// the end, and a [*Damage] for what cannot be read, after which it may be called again. Any other error
// is a failure of the underlying reader. It never waits for more bytes than the next packet needs.
func (r *Reader) Next(p *Packet) error {
	for {
		switch {
		case r.taken < len(r.pending):
			return r.takePending(p)
		case !r.ended:
			if !r.readFrame() {
				continue
			}
			if r.readFastPath(p) || r.dissect(p) {
				return nil
			}
		case r.in.source.err != nil:
			return r.in.source.err
		case r.pool.used > 0:
			r.pool.oldest().giveUp("the capture ends")
		default:
			return io.EOF
		}
	}
}

// Close releases the decompressor, if there is one. It does not close the underlying reader.
func (r *Reader) Close() error {
	r.ended = true
	r.in.release()
	return nil
}

func (r *Reader) takePending(p *Packet) error {
	next := r.pending[r.taken]
	r.pending[r.taken] = result{}
	r.taken++
	if r.taken == len(r.pending) {
		r.pending, r.taken = r.pending[:0], 0
	}
	if next.damage != nil {
		return next.damage
	}
	*p = next.packet
	return nil
}

// dissect takes the current frame apart, and reports whether it filled p. Other results go to pending.
func (r *Reader) dissect(p *Packet) bool {
	r.expireStale()
	ip := &r.ip
	if !r.readLink(ip) || !r.openTunnels(ip) {
		return false
	}
	if ip.protocol == protocolTCP {
		r.readTCP(ip)
		return false
	}
	if !r.readUDP(ip, p) {
		return false
	}
	if len(r.pending) > 0 {
		r.emit(*p)
		return false
	}
	return true
}

func (r *Reader) emit(p Packet) { r.pending = append(r.pending, result{packet: p}) }

func (r *Reader) report(d *Damage) { r.pending = append(r.pending, result{damage: d}) }

// reject reports the current frame as unreadable. It returns false, for its caller to return.
func (r *Reader) reject(format string, args ...any) bool {
	r.report(&Damage{Frame: r.frame.number, Message: plural.Sprintf(format, args...)})
	return r.skip(namedReason("damaged"))
}

// stopReading reports damage to the file's framing, past which no record can be found. It returns false.
func (r *Reader) stopReading(frame int, format string, args ...any) bool {
	r.ended = true
	if r.in.source.err == nil {
		r.report(&Damage{Frame: frame, Message: plural.Sprintf(format, args...)})
	}
	return false
}

// cutShort reports that the input ran out inside part of the file. It returns false.
func (r *Reader) cutShort(frame int, part string, need int) bool {
	fault := r.in.fault()
	if fault != "" {
		return r.stopReading(frame, "%s", fault)
	}
	return r.stopReading(frame, "the capture is cut short in %s: need %d bytes, have %d", part, need, r.in.buffered())
}

// endOfFile handles input that ran out between records. It returns false.
func (r *Reader) endOfFile() bool {
	fault := r.in.fault()
	if fault != "" {
		return r.stopReading(r.frame.number+1, "%s", fault)
	}
	if r.tally.unknownLinks > 0 && r.tally.unknownLinks == r.frame.number {
		const advice = "capture on an Ethernet, loopback or raw IP interface"
		return r.stopReading(0, "link type %d is not supported; %s", r.frame.link, advice)
	}
	r.ended = true
	return false
}
