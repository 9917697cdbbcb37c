package replicate

import "github.com/pktool/pktool/schema/bitio"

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
		return
	}
	v.codec.Write(&v.Value, w)
	if w.Failure() == nil {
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
