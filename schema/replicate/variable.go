package replicate

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
)

// Variable is a value that is kept in step over a reliable, ordered channel. Each end has one.
// Over any other channel use a [Sender] and a [Receiver].
type Variable[T any] struct {
	// Value is the owner's to change, and the other end's to read.
	Value T

	codec    Codec[T]
	shared   T // what both ends last agreed on
	incoming T
	known    bool
}

// NewVariable returns a variable that uses T's [VariableCodec].
func NewVariable[T any](reg *Registry) (*Variable[T], error) {
	c, err := VariableCodec[T](reg)
	if err == nil {
		err = c.check(true)
	}
	if err != nil {
		return nil, err
	}
	return &Variable[T]{codec: c}, nil
}

// Write writes the whole value, for a peer that has none yet. After the first call that is the value as of the
// last change sent, so that a peer who joins late can follow the same changes as the others.
func (v *Variable[T]) Write(w *Writer) {
	if v.known {
		v.codec.Write(&v.shared, w)
	} else if v.codec.Write(&v.Value, w); w.Failure() == nil {
		v.codec.Duplicate(&v.shared, &v.Value)
		v.known = true
	}
}

// WriteChange compares the value with its duplicate from the last write. If they are the same it writes nothing
// and returns false. Otherwise it writes a delta, which must reach every peer.
func (v *Variable[T]) WriteChange(w *Writer) bool {
	if !v.known {
		w.Fail(bitio.State, w.Pos(), "the baseline is unknown: write the whole variable first")
	}
	if w.Failure() != nil || v.codec.Same(&v.Value, &v.shared) {
		return false
	}
	w.Bool(true)
	v.codec.writeChange(&v.Value, w, &v.shared)
	if w.Failure() != nil {
		return false
	}
	v.codec.Duplicate(&v.shared, &v.Value)
	return true
}

// Read reads what [Variable.Write] wrote. A failure leaves the value as it was.
func (v *Variable[T]) Read(r *Reader) {
	v.codec.Read(&v.incoming, r)
	v.accept(r)
}

// ReadChange reads what [Variable.WriteChange] wrote. A failure leaves the value as it was, and
// makes later changes fail until the next Read, since their baseline was missed.
func (v *Variable[T]) ReadChange(r *Reader) {
	if !v.known {
		r.Fail(bitio.State, r.Pos(), "the baseline is unknown: the whole variable has not been read")
		return
	}
	v.codec.Duplicate(&v.incoming, &v.shared)
	v.codec.ReadDelta(&v.incoming, r)
	v.accept(r)
}

func (v *Variable[T]) accept(r *Reader) {
	v.known = r.Failure() == nil
	if v.known {
		v.shared, v.incoming = v.incoming, v.shared
		v.codec.Duplicate(&v.Value, &v.shared)
	}
}

// Reset forgets the baseline, as a new connection must.
func (v *Variable[T]) Reset() { v.known = false }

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
	seq, baseline := uint16(r.Bits(16)), &rc.zero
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
