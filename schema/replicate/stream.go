package replicate

import (
	"fmt"
	"math"

	"github.com/pktool/pktool/schema/bitio"
)

// Serializer is a type that serializes itself: one method both reads and writes it.
type Serializer interface {
	Serialize(s Stream)
}

// Stream is a [Reader] or a [Writer] behind calls that take pointers, so that they work both ways.
// Writing never changes the value.
type Stream struct {
	r *Reader
	w *Writer
}

// Stream returns the stream that reads from r.
func (r *Reader) Stream() Stream { return Stream{r: r} }

// Stream returns the stream that writes to w.
func (w *Writer) Stream() Stream { return Stream{w: w} }

// Reader returns the reader, or nil if s writes.
func (s Stream) Reader() *Reader { return s.r }

// Writer returns the writer, or nil if s reads.
func (s Stream) Writer() *Writer { return s.w }

// Reject reports that the value is invalid, and fails the stream.
func (s Stream) Reject(format string, args ...any) {
	if s.r != nil {
		s.r.Reject(format, args...)
	} else {
		s.w.Reject(format, args...)
	}
}

// Present carries a presence bit and returns it. A writer sends the argument, and a reader ignores it.
func (s Stream) Present(present bool) bool {
	s.Bool(&present)
	return present
}

// Bool carries one bit.
func (s Stream) Bool(v *bool) {
	if s.r != nil {
		*v = s.r.Bool()
	} else {
		s.w.Bool(*v)
	}
}

// Float32 carries an IEEE 754 single.
func (s Stream) Float32(v *float32) {
	if s.r != nil {
		*v = s.r.Float32()
	} else {
		s.w.Float32(*v)
	}
}

// Float64 carries an IEEE 754 double.
func (s Stream) Float64(v *float64) {
	if s.r != nil {
		*v = s.r.Float64()
	} else {
		s.w.Float64(*v)
	}
}

// Quantized carries the nearest code of q, as the schema type float(min, max, resolution) does.
func (s Stream) Quantized(v *float32, q bitio.Quantizer) {
	switch {
	case s.r != nil:
		*v = q.Value(uint32(s.r.Ranged(0, int64(q.Steps))))
	case math.IsNaN(float64(*v)):
		s.w.Reject("NaN cannot be quantized")
	default:
		s.w.Bits(uint64(q.Code(*v)), q.Width())
	}
}

// Bytes carries a varint length of at most limit, then the bytes.
func (s Stream) Bytes(v *[]byte, limit int) {
	n := s.length(len(*v), limit, "bytes")
	if s.r != nil {
		*v = s.r.AppendBytes((*v)[:0], uint64(n))
	} else {
		s.w.PutBytes(*v)
	}
}

// String carries a varint length of at most limit bytes, then the text as it is, valid UTF-8 or not.
func (s Stream) String(v *string, limit int) {
	n := s.length(len(*v), limit, "bytes")
	if s.r != nil {
		s.r.Text(v, uint64(n))
	} else {
		s.w.PutBytes([]byte(*v))
	}
}

// Text reads n bytes into v. It allocates only if they differ from what v holds.
func (r *Reader) Text(v *string, n uint64) {
	r.text = r.AppendBytes(r.text[:0], n)
	if string(r.text) != *v {
		*v = string(r.text)
	}
}

func (s Stream) length(have, limit int, unit string) int {
	n := uint64(have)
	if s.r != nil {
		n = s.r.Varint()
	}
	if n > uint64(max(limit, 0)) {
		s.Reject("%d %s are more than the limit of %d", n, unit, limit)
		return 0
	}
	if s.w != nil {
		s.w.Varint(n)
	}
	return int(n)
}

// Variant carries a value in the side table.
func (s Stream) Variant(v *Variant) {
	if s.r != nil {
		*v = s.r.Variant()
	} else {
		s.w.Variant(*v)
	}
}

// Integer is any integer type.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func signed[T Integer]() bool { return ^T(0) < 0 }

// narrow stores a number that was read, and fails if T cannot hold it.
func narrow[T Integer, Wide int64 | uint64](r *Reader, v *T, wide Wide) {
	*v = T(wide)
	if Wide(*v) != wide {
		r.Reject("%d does not fit in %T", wide, *v)
	}
}

// Bits carries an integer in width bits, in two's complement if T is signed. A value that does not fit fails.
func Bits[T Integer](s Stream, v *T, width int) {
	switch {
	case s.r != nil && signed[T]():
		narrow(s.r, v, s.r.Signed(width))
	case s.r != nil:
		narrow(s.r, v, s.r.Bits(width))
	case signed[T]():
		s.w.Signed(int64(*v), width)
	default:
		s.w.Bits(uint64(*v), width)
	}
}

// Varint carries an integer as LEB128, zigzagged if T is signed.
func Varint[T Integer](s Stream, v *T) {
	switch {
	case s.r != nil && signed[T]():
		narrow(s.r, v, s.r.Svarint())
	case s.r != nil:
		narrow(s.r, v, s.r.Varint())
	case signed[T]():
		s.w.Svarint(int64(*v))
	default:
		s.w.Varint(uint64(*v))
	}
}

// Ranged carries an integer of lo..hi in the fewest bits, as the schema type int(lo, hi) does. Any other fails.
func Ranged[T Integer](s Stream, v *T, lo, hi T) {
	span := uint64(hi) - uint64(lo)
	switch {
	case lo > hi:
		s.Reject("int(%d, %d) is empty", lo, hi)
	case s.r != nil:
		at := s.r.Pos()
		raw := s.r.Bits(bitio.RangeWidth(span))
		if raw > span {
			s.r.Fail(bitio.Range, at, fmt.Sprintf("%d + %d is outside int(%d, %d)", lo, raw, lo, hi))
			raw = 0
		}
		*v = lo + T(raw)
	case *v < lo || *v > hi:
		s.w.Reject("%d is outside int(%d, %d)", *v, lo, hi)
	default:
		s.w.Bits(uint64(*v)-uint64(lo), bitio.RangeWidth(span))
	}
}

// Clamped is [Ranged], except that a writer sends the nearest number of lo..hi.
func Clamped[T Integer](s Stream, v *T, lo, hi T) {
	if s.w != nil {
		clamped := min(max(*v, lo), hi)
		Ranged(s, &clamped, lo, hi)
	} else {
		Ranged(s, v, lo, hi)
	}
}

// Slice carries a varint count of at most limit, then each item. It may recurse up to [MaxDepth].
func Slice[T any](s Stream, v *[]T, limit int, item func(*T, Stream)) {
	count := s.length(len(*v), limit, "items")
	if s.r != nil {
		readItems(s.r, v, 0, uint64(count), func(v *T, r *Reader) { item(v, r.Stream()) })
	} else {
		writeItems(s.w, *v, func(v *T, w *Writer) { item(v, w.Stream()) })
	}
}

// readItems reads count items after the first kept. The list grows as they arrive, so a false count costs nothing.
func readItems[T any](r *Reader, v *[]T, kept int, count uint64, read func(*T, *Reader)) {
	*v = (*v)[:kept]
	if !r.Items(count, 0) || !r.Descend() {
		return
	}
	defer r.Ascend()
	for i := kept; i < kept+int(count); i++ {
		*v = Resize(*v, i+1)
		read(&(*v)[i], r)
		if r.Failed("[]", i) {
			return
		}
	}
}

func writeItems[T any](w *Writer, items []T, write func(*T, *Writer)) {
	if !w.Items(len(items)) || !w.Descend() {
		return
	}
	defer w.Ascend()
	for i := range items {
		write(&items[i], w)
		if w.Failed("[]", i) {
			return
		}
	}
}
