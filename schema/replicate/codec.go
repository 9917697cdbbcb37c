package replicate

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// Codec is the wire form of T. Write and Read are required; they report failure through the writer or reader.
// The value comes first in each function, so that a method expression such as (*Health).Write fits.
type Codec[T any] struct {
	Write func(v *T, w *Writer)
	// Read overwrites v, which may hold an earlier value whose storage it can reuse.
	Read func(v *T, r *Reader)

	// Duplicate makes dst a deep copy of src. Variables and deltas need it.
	Duplicate func(dst, src *T)
	// Equal reports whether two values are the same on the wire. Without it, both are written and compared.
	Equal func(a, b *T) bool

	// WriteChange writes how v differs from a baseline that it does not equal, and ReadChange applies that
	// to a v that holds the baseline. They count only as a pair: otherwise a change is the whole value.
	WriteChange func(v *T, w *Writer, baseline *T)
	ReadChange  func(v *T, r *Reader)

	// BeforePack and AfterUnpack are the hooks of [Codec.Pack] and [Codec.Unpack]. They may block, and add no bits.
	BeforePack, AfterUnpack func(v *T, ctx context.Context) error
}

// Streamed returns the codec whose Write and Read are both serialize.
func Streamed[T any](serialize func(*T, Stream)) Codec[T] {
	return Codec[T]{
		Write: func(v *T, w *Writer) { serialize(v, w.Stream()) },
		Read:  func(v *T, r *Reader) { serialize(v, r.Stream()) },
	}
}

// Assign is the Duplicate of a type that holds no slices, maps or pointers.
func Assign[T any](dst, src *T) { *dst = *src }

var (
	writers = sync.Pool{New: func() any { return &Writer{} }}
	readers = sync.Pool{New: func() any { return &Reader{} }}
)

func borrowWriter() *Writer { return writers.Get().(*Writer) }

func returnWriter(w *Writer) {
	w.Reset()
	writers.Put(w)
}

// Marshal writes v as a whole message, and appends it to dst's bytes and variants, which are
// usually empty. It runs no hook, and allocates only if dst lacks the capacity.
func (c Codec[T]) Marshal(dst Packet, v *T) (Packet, error) {
	w := borrowWriter()
	defer returnWriter(w)
	w.variants = append(w.variants, dst.Variants...)
	c.Write(v, w)
	w.EndRegion(false)
	if w.Failure() != nil {
		return dst, w.Err()
	}
	return Packet{append(dst.Bytes, w.Bytes()...), append(dst.Variants[:0], w.variants...)}, nil
}

// Unmarshal reads a whole message into v. It runs no hook.
// After a failure v is partly overwritten, and may hold values outside their ranges: do not use it. [Codec.Unpack] returns none.
func (c Codec[T]) Unmarshal(p Packet, v *T) error {
	r := readers.Get().(*Reader)
	r.Reset(p)
	c.Read(v, r)
	err := r.Finish()
	r.Reset(Packet{})
	readers.Put(r)
	return err
}

// Pack runs the BeforePack hook and then writes v as a whole message.
func (c Codec[T]) Pack(ctx context.Context, v *T) (Packet, error) {
	if err := runHook(ctx, c.BeforePack, v); err != nil {
		return Packet{}, fmt.Errorf("before packing %T: %w", *v, err)
	}
	return c.Marshal(Packet{}, v)
}

// Unpack reads a whole message and then runs the AfterUnpack hook.
func (c Codec[T]) Unpack(ctx context.Context, p Packet) (T, error) {
	var v, zero T
	if err := c.Unmarshal(p, &v); err != nil {
		return zero, err
	}
	if err := runHook(ctx, c.AfterUnpack, &v); err != nil {
		return zero, fmt.Errorf("after unpacking %T: %w", v, err)
	}
	return v, nil
}

func runHook[T any](ctx context.Context, hook func(*T, context.Context) error, v *T) error {
	err := ctx.Err()
	if err != nil || hook == nil {
		return err
	}
	return hook(v, ctx)
}

// WriteDelta writes v as the schema type delta<T> does: a bit that says whether it differs from the baseline, then the change.
func (c Codec[T]) WriteDelta(v *T, w *Writer, baseline *T) {
	changed := !c.Same(v, baseline)
	w.Bool(changed)
	if changed {
		c.writeChange(v, w, baseline)
	}
}

// ReadDelta applies what [Codec.WriteDelta] wrote to v, which holds the baseline.
func (c Codec[T]) ReadDelta(v *T, r *Reader) {
	if r.Bool() {
		c.readChange(v, r)
	}
}

func (c Codec[T]) hasChanges() bool { return c.WriteChange != nil && c.ReadChange != nil }

func (c Codec[T]) writeChange(v *T, w *Writer, baseline *T) {
	if c.hasChanges() {
		c.WriteChange(v, w, baseline)
	} else {
		c.Write(v, w)
	}
}

func (c Codec[T]) readChange(v *T, r *Reader) {
	if c.hasChanges() {
		c.ReadChange(v, r)
	} else {
		c.Read(v, r)
	}
}

// Same reports whether two values are the same on the wire, by Equal if c has it. Otherwise
// a value that cannot be written counts as changed, so that writing it reports why.
func (c Codec[T]) Same(a, b *T) bool {
	if c.Equal != nil {
		return c.Equal(a, b)
	}
	first, second := borrowWriter(), borrowWriter()
	defer returnWriter(first)
	defer returnWriter(second)
	c.Write(a, first)
	c.Write(b, second)
	return first.Failure() == nil && second.Failure() == nil && first.Pos() == second.Pos() &&
		bytes.Equal(first.Bytes(), second.Bytes()) && slices.EqualFunc(first.variants, second.variants, sameVariant)
}

func sameVariant(a, b Variant) bool { return reflect.DeepEqual(a, b) }

// check returns an error if c lacks a function that its use needs.
func (c Codec[T]) check(needsDuplicate bool) error {
	switch {
	case c.Write == nil || c.Read == nil:
		return fmt.Errorf("the codec of %v needs both Write and Read", reflect.TypeFor[T]())
	case needsDuplicate && c.Duplicate == nil:
		return fmt.Errorf("the variable codec of %v needs Duplicate", reflect.TypeFor[T]())
	}
	return nil
}
