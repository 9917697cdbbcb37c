package captures

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/google/gopacket/layers"

	"github.com/pktool/pktool/internal/base/plural"
)

const maxIPPayload = 65535

// fragments joins IPv4 and IPv6 fragments.
type fragments struct {
	partial map[datagramKey]*datagram
	// joined holds fingerprints of fragments that lately went into a whole datagram. A second
	// copy of one, as a capture on two interfaces has, is no sign that another datagram was lost.
	joined *[4096]uint64
	buf    []byte
}

type datagramKey struct {
	src, dst netip.Addr
	id       uint32
	protocol layers.IPProtocol
}

// datagram is an IP packet of which some fragments have arrived.
type datagram struct {
	claim
	key        datagramKey
	pieces     []*fragment // by start; they do not overlap
	have       int         // the sum of their sizes
	size       int         // -1 until the last fragment arrives
	overhead   int
	firstFrame int
	onlyCopies bool // each piece repeats one of a datagram that was joined, so nothing is lost with it
}

type fragment struct {
	start, end  int
	data        []byte // shorter than end-start if a snapshot length cut it
	fingerprint uint64
}

// joinFragment adds ip to its datagram. If that is then whole, it replaces ip and the result is true.
func (r *Reader) joinFragment(ip *ipPacket, id uint32, start int, more bool) bool {
	f := &r.fragments
	if start+ip.size > maxIPPayload || ip.size == 0 && more {
		return r.reject("no IP datagram has a fragment of %d bytes at offset %d", ip.size, start)
	}
	if f.partial == nil {
		f.partial, f.joined = map[datagramKey]*datagram{}, new([4096]uint64)
	}
	key := datagramKey{ip.src, ip.dst, id, ip.protocol}
	fingerprint := xxhash.Sum64(ip.data) + uint64(id)<<16 + uint64(start)
	piece := &fragment{start: start, end: start + ip.size, data: slices.Clone(ip.data), fingerprint: fingerprint}
	d := f.partial[key]
	if d != nil && d.repeats(piece) {
		return false
	}
	if d != nil && !d.fits(piece, more) {
		r.loseDatagram(d, fmt.Sprintf("frame %d contradicts them", r.frame.number))
		d = nil
	}
	if d == nil {
		d = &datagram{key: key, size: -1, firstFrame: r.frame.number, onlyCopies: true}
		d.giveUp = func(why string) { r.loseDatagram(d, why) }
		f.partial[key] = d
	}
	d.pieces = slices.Insert(d.pieces, d.search(start), piece)
	d.have += ip.size
	d.overhead += ip.overhead
	d.onlyCopies = d.onlyCopies && *f.slot(piece) == piece.fingerprint
	r.pool.charge(&d.claim, len(piece.data), r.frame.time)
	if !more {
		d.size = piece.end
	}
	if d.have != d.size {
		return false
	}
	ip.overhead = d.overhead
	ip.span = span{data: f.join(d), size: d.size, offset: noOffset}
	r.forgetDatagram(d)
	return true
}

func (f *fragments) slot(piece *fragment) *uint64 {
	return &f.joined[piece.fingerprint%uint64(len(f.joined))]
}

// join returns a whole datagram's bytes, up to the first that was not captured.
func (f *fragments) join(d *datagram) []byte {
	f.buf = f.buf[:0]
	for _, piece := range d.pieces {
		*f.slot(piece) = piece.fingerprint
		if len(f.buf) == piece.start {
			f.buf = append(f.buf, piece.data...)
		}
	}
	return f.buf
}

// search returns the index of the first piece that starts at or after start.
func (d *datagram) search(start int) int {
	i, _ := slices.BinarySearchFunc(d.pieces, start, func(p *fragment, start int) int { return p.start - start })
	return i
}

func (d *datagram) repeats(piece *fragment) bool {
	i := d.search(piece.start)
	return i < len(d.pieces) && d.pieces[i].start == piece.start && d.pieces[i].end == piece.end &&
		bytes.Equal(d.pieces[i].data, piece.data)
}

// fits reports whether piece overlaps no other, and agrees with them on where the datagram ends.
func (d *datagram) fits(piece *fragment, more bool) bool {
	i := d.search(piece.start)
	if i > 0 && d.pieces[i-1].end > piece.start {
		return false
	}
	if i == len(d.pieces) {
		return d.size < 0
	}
	return more && piece.end <= d.pieces[i].start
}

func (r *Reader) forgetDatagram(d *datagram) {
	for _, piece := range d.pieces {
		r.pool.refund(&d.claim, len(piece.data))
	}
	delete(r.fragments.partial, d.key)
}

func (r *Reader) loseDatagram(d *datagram, why string) {
	r.forgetDatagram(d)
	if d.onlyCopies {
		return
	}
	ip := ipPacket{src: d.key.src, dst: d.key.dst, protocol: d.key.protocol}
	if d.pieces[0].start == 0 {
		ip.data = d.pieces[0].data
	}
	amount := plural.Sprintf("%d of its %d bytes", d.have, d.size)
	if d.size < 0 {
		amount = plural.Sprintf("%d bytes but not its end", d.have)
	}
	r.report(r.damage(&ip, d.firstFrame, fmt.Sprintf("a datagram from %v to %v is lost: its IP fragments hold %s when %s",
		ip.src, ip.dst, amount, why)))
	r.skip(namedReason("incomplete IP fragments"))
}
