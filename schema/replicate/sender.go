package replicate

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
)

const (
	// Window is how many updates a [Sender] may be ahead of the last acknowledgement and still send a delta against it.
	Window = 64
	// lateness is how far behind the newest update another may be and count as late. Anything
	// further is taken for a new one, after a silence long enough to wrap the sequence number.
	lateness = 1024
)

// Sender sends a value to one peer as deltas against the newest update that the peer has acknowledged, so
// that updates may be lost, repeated and reordered. An update has the form of this schema:
//
//	seq   u16
//	base  optional<u16>
//	value delta<T> from Sent[base]
//	store Sent[seq] = value
//
// Without a baseline it uses Go's zero value, after its Reset method if it has one, as generated types do.
type Sender[T any] struct {
	baselines[T]
	next  uint16
	acked Optional[uint16]
}

// Receiver reads the updates of a [Sender].
type Receiver[T any] struct {
	baselines[T]
	incoming T
	newest   Optional[uint16]
}

type baselines[T any] struct {
	codec Codec[T]
	table Table[uint16, T]
	zero  T
}

func (b *baselines[T]) init(c Codec[T], size int) error {
	b.codec, b.table.Size = c, size
	if v, ok := any(&b.zero).(interface{ Reset() }); ok {
		v.Reset()
	}
	return c.check(true)
}

// NewSender returns a sender. The codec needs Duplicate.
func NewSender[T any](c Codec[T]) (*Sender[T], error) {
	s := &Sender[T]{}
	if err := s.init(c, Window); err != nil {
		return nil, err
	}
	return s, nil
}

// Write writes an update that carries v, and returns its sequence number.
func (s *Sender[T]) Write(w *Writer, v *T) (seq uint16) {
	seq, baseline := s.next, &s.zero
	s.acked.Present = s.acked.Present && s.table.Get(s.acked.Value) != nil
	if s.acked.Present {
		baseline = s.table.Get(s.acked.Value)
	}
	w.Bits(uint64(seq), 16)
	w.Bool(s.acked.Present)
	if s.acked.Present {
		w.Bits(uint64(s.acked.Value), 16)
	}
	s.codec.WriteDelta(v, w, baseline)
	if w.Failure() == nil {
		s.codec.Duplicate(s.table.Put(seq), v)
		s.next++
	}
	return seq
}

// Ack records that the peer has read update seq. Late, repeated and unknown numbers change nothing.
func (s *Sender[T]) Ack(seq uint16) {
	if s.table.Get(seq) != nil && (!s.acked.Present || s.next-seq < s.next-s.acked.Value) {
		s.acked = Some(seq)
	}
}

// Reset forgets every baseline, as a new connection must. Sequence numbers go on, so that
// a stray acknowledgement from the old connection names nothing.
func (s *Sender[T]) Reset() {
	s.table.Clear()
	s.acked.Present = false
}

// NewReceiver returns a receiver. The codec needs Duplicate.
func NewReceiver[T any](c Codec[T]) (*Receiver[T], error) {
	rc := &Receiver[T]{}
	// Twice the window, so that late updates do not push out a baseline that is in use.
	if err := rc.init(c, 2*Window); err != nil {
		return nil, err
	}
	return rc, nil
}

// Read reads an update. If it is the newest so far, Read stores its value in v and reports so. Unless r
// has failed, acknowledge seq to the sender. A baseline that was never read is a [bitio.State] failure.
func (rc *Receiver[T]) Read(r *Reader, v *T) (seq uint16, newest bool) {
	seq = uint16(r.Bits(16))
	baseline := &rc.zero
	if r.Bool() {
		base := uint16(r.Bits(16))
		baseline = rc.table.Get(base)
		if baseline == nil {
			r.Fail(bitio.State, r.Pos(), fmt.Sprintf("the baseline is unknown: update %d was never read, or is too old", base))
		}
	}
	if r.Failure() != nil {
		return seq, false
	}
	rc.codec.Duplicate(&rc.incoming, baseline)
	rc.codec.ReadDelta(&rc.incoming, r)
	if r.Failure() != nil {
		return seq, false
	}
	stored := rc.table.Put(seq)
	*stored, rc.incoming = rc.incoming, *stored
	if rc.newest.Present && rc.newest.Value-seq < lateness {
		return seq, false
	}
	rc.newest = Some(seq)
	rc.codec.Duplicate(v, stored)
	return seq, true
}

// Reset forgets every baseline, as a new connection must.
func (rc *Receiver[T]) Reset() {
	rc.table.Clear()
	rc.newest.Present = false
}
