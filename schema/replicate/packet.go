package replicate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
)

// Limits on one message, so that a packet cannot claim more work or memory than it carries.
const (
	MaxDepth = 128     // levels of a recursive type
	MaxItems = 1 << 20 // items in all its lists together
)

// Variant is a value that is not serialized. It rides beside the bytes, in a side table.
type Variant any

// Packet is a message's bytes and its side table.
type Packet struct {
	Bytes    []byte
	Variants []Variant
}

// Writer writes one message at a time. The zero Writer is ready for use, and reusing one saves allocation.
type Writer struct {
	bitio.Writer
	variants []Variant
	endings  []ending
	state
	inner *Writer
}

// Reset empties w and keeps its buffers.
func (w *Writer) Reset() {
	w.Writer.Reset()
	clear(w.variants)
	w.variants, w.endings = w.variants[:0], w.endings[:0]
	w.reset()
}

// Packet returns what was written. It is valid until the next write or Reset.
func (w *Writer) Packet() Packet { return Packet{w.Bytes(), w.variants} }

// Reject fails the write at this bit, for a value that the codec cannot carry.
func (w *Writer) Reject(format string, args ...any) {
	w.Fail(bitio.Value, w.Pos(), plural.Sprintf(format, args...))
}

// Failed is [Reader.Failed] for a write.
func (w *Writer) Failed(path string, indexes ...int) bool {
	return w.Failure() != nil && w.within(path, indexes)
}

// Descend enters a recursive type, and fails past [MaxDepth]. If it succeeds, call Ascend on leaving.
func (w *Writer) Descend() bool {
	if !w.descend() {
		w.Fail(bitio.Limit, w.Pos(), tooDeep)
	}
	return w.Failure() == nil
}

// Items counts a list's items against [MaxItems], so that nothing is sent that a reader would refuse.
func (w *Writer) Items(count int) bool {
	if !w.spend(uint64(count)) {
		w.Fail(bitio.Limit, w.Pos(), tooMany)
	}
	return w.Failure() == nil
}

// Variant appends v to the side table and writes its index, or 0 for nil.
func (w *Writer) Variant(v Variant) {
	if v == nil {
		w.Varint(0)
		return
	}
	w.variants = append(w.variants, v)
	w.Varint(uint64(len(w.variants)))
}

// Variants appends a run of values to the side table and writes its place. A nil run is null.
func (w *Writer) Variants(run []Variant) {
	if run == nil {
		w.Varint(0)
		return
	}
	w.Varint(uint64(len(w.variants) + 1))
	w.Varint(uint64(len(run)))
	w.variants = append(w.variants, run...)
}

// Aside calls write with an empty writer, for a region whose size has to go before it. The two share their side table,
// limits and failure. It returns the region, for the caller to write, and its size in bits. They are valid until the next Aside.
func (w *Writer) Aside(write func(*Writer)) (region []byte, bits int) {
	if w.Failure() != nil {
		return nil, 0
	}
	if w.inner == nil {
		w.inner = &Writer{}
	}
	inner := w.inner
	inner.Writer.Reset()
	inner.SetOrder(w.Order())
	inner.variants, inner.state = w.variants, w.state
	write(inner)
	inner.EndRegion(false)
	w.variants, w.state = inner.variants, inner.state
	if err := inner.Failure(); err != nil {
		w.Fail(err.Kind, w.Pos()+err.Bit, err.Message)
		w.Failure().Path = err.Path
	}
	return inner.Bytes(), inner.Pos()
}

// Reader reads one message at a time. Reusing one saves allocation.
type Reader struct {
	bitio.Reader
	message  []byte
	last     [8]byte // the message's last bytes, then zeros, so that a word can be loaded near its end
	lastAt   int     // the bit at which last begins
	exact    bool    // the region is measured in bits, so it has no spare ones
	variants []Variant
	state
}

// NewReader returns a reader of p.
func NewReader(p Packet) *Reader {
	r := &Reader{}
	r.Reset(p)
	return r
}

// Reset makes r a new reader of p.
func (r *Reader) Reset(p Packet) {
	r.Reader.Reset(p.Bytes)
	r.message, r.variants, r.exact = p.Bytes, p.Variants, false
	from := len(p.Bytes) - 8
	if from >= 0 {
		r.last, r.lastAt = [8]byte(p.Bytes[from:]), 8*from
	} else {
		r.last, r.lastAt = [8]byte{}, 0
		copy(r.last[:], p.Bytes)
	}
	r.reset()
}

// Reject fails the read at this bit, for a value that the codec forbids.
func (r *Reader) Reject(format string, args ...any) {
	r.Fail(bitio.Range, r.Pos(), plural.Sprintf(format, args...))
}

// Failed reports whether the read has failed, and if so puts path in front of the failure's own.
// The indexes go into the path's empty brackets, as in Failed("items[]", i).
func (r *Reader) Failed(path string, indexes ...int) bool {
	return r.Failure() != nil && r.within(path, indexes)
}

// Descend enters a recursive type, and fails past [MaxDepth]. If it succeeds, call Ascend on leaving.
func (r *Reader) Descend() bool {
	if !r.descend() {
		r.Fail(bitio.Limit, r.Pos(), tooDeep)
	}
	return r.Failure() == nil
}

// Items checks a count from the wire against the bits that are left and against [MaxItems].
// Call it before allocating.
func (r *Reader) Items(count uint64, leastItemBits int) bool {
	if r.NeedItems(count, leastItemBits) && !r.spend(count) {
		r.Fail(bitio.Limit, r.Pos(), tooMany)
	}
	return r.Failure() == nil
}

// Variant reads an index and returns that value of the side table, or nil for 0.
func (r *Reader) Variant() Variant {
	at := r.Pos()
	first := r.Varint()
	if first != 0 && r.hasVariants(at, first, 1) {
		return r.variants[first-1]
	}
	return nil
}

// Variants reads what [Writer.Variants] wrote. The run is part of the packet's side table.
func (r *Reader) Variants() []Variant {
	at := r.Pos()
	first := r.Varint()
	if first == 0 {
		return nil
	}
	count := r.Varint()
	if !r.hasVariants(at, first, count) || count == 0 {
		return []Variant{}
	}
	return slices.Clip(r.variants[first-1:][:count])
}

func (r *Reader) hasVariants(at int, first, count uint64) bool {
	have := uint64(len(r.variants))
	if first-1 > have || count > have-(first-1) {
		r.Fail(bitio.State, at, fmt.Sprintf("variant %d is not in the side table, which has %d", max(first, have+1), have))
	}
	return r.Failure() == nil
}

var (
	tooDeep = fmt.Sprintf("the value is nested deeper than the limit of %d", MaxDepth)
	tooMany = fmt.Sprintf("the message has more than the limit of %d items", MaxItems)
)

// state is what a Reader and a Writer keep for the length of a message.
type state struct {
	depth, items int
	indexes      []int32 // a stack of scratch space for list deltas
	text         []byte  // scratch space for one call
}

func (s *state) reset() { s.depth, s.items, s.indexes = 0, 0, s.indexes[:0] }

func (s *state) descend() bool {
	s.depth++
	return s.depth <= MaxDepth
}

// Ascend leaves what Descend entered.
func (s *state) Ascend() { s.depth-- }

func (s *state) spend(items uint64) bool {
	if items > uint64(MaxItems-s.items) {
		return false
	}
	s.items += int(items)
	return true
}

// borrow returns n zeros, which are the caller's until it calls release with the stack's earlier length.
func (s *state) borrow(n int) []int32 {
	start := len(s.indexes)
	s.indexes = slices.Grow(s.indexes, n)[:start+n]
	clear(s.indexes[start:])
	return s.indexes[start:]
}

func (s *state) release(length int) { s.indexes = s.indexes[:length] }

// These two are kept out of line so that Failed is small enough to be inlined.

//go:noinline
func (r *Reader) within(path string, indexes []int) bool { return within(r.Failure(), path, indexes) }

//go:noinline
func (w *Writer) within(path string, indexes []int) bool { return within(w.Failure(), path, indexes) }

func within(err *bitio.Error, path string, indexes []int) bool {
	for _, index := range indexes {
		path = strings.Replace(path, "[]", "["+strconv.Itoa(index)+"]", 1)
	}
	err.Within(path)
	return true
}

// Optional is a value that may be absent. The zero Optional is absent.
type Optional[T any] struct {
	Value   T
	Present bool
}

// Some returns an Optional that holds v.
func Some[T any](v T) Optional[T] { return Optional[T]{v, true} }

// Resize returns s with n items. It reuses s's storage, and leaves old items there so that they can reuse theirs.
func Resize[S ~[]T, T any](s S, n int) S {
	if n > cap(s) {
		s = slices.Grow(s[:cap(s)], n-cap(s))
	}
	return s[:n]
}
