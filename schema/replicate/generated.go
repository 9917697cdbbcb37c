package replicate

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/schema/bitio"
)

// Begin reports whether a type can be read, and sets its bit order. It is for generated code.
func (r *Reader) Begin(order bitio.Order) bool {
	r.SetOrder(order)
	return r.Failure() == nil
}

// Begin reports whether a type can be written, and sets its bit order. It is for generated code.
func (w *Writer) Begin(order bitio.Order) bool {
	w.SetOrder(order)
	return w.Failure() == nil
}

// Failf records a failure with a formatted message, unless there is one already. It is for generated code.
func (r *Reader) Failf(kind bitio.Kind, bit int, format string, args ...any) {
	r.Fail(kind, bit, plural.Sprintf(format, args...))
}

// Failf records a failure with a formatted message, unless there is one already. It is for generated code.
func (w *Writer) Failf(kind bitio.Kind, bit int, format string, args ...any) {
	w.Fail(kind, bit, plural.Sprintf(format, args...))
}

// Window returns the 57 bits from offset bits ahead, in its low bits, and does not move. Those past the
// end of the message are zero, and those past the region's are not valid: check with Advance. It is for generated code.
func (r *Reader) Window(offset int) uint64 {
	pos := uint(r.Pos() + offset)
	i := pos >> 3
	if i+8 <= uint(len(r.message)) {
		return binary.LittleEndian.Uint64(r.message[i:i+8]) >> (pos & 7)
	}
	return binary.LittleEndian.Uint64(r.last[:]) >> (pos - uint(r.lastAt))
}

// WindowMSB is [Reader.Window] in network order, with the result in the high bits. It is for generated code.
func (r *Reader) WindowMSB(offset int) uint64 {
	pos := uint(r.Pos() + offset)
	i := pos >> 3
	if i+8 <= uint(len(r.message)) {
		return binary.BigEndian.Uint64(r.message[i:i+8]) << (pos & 7)
	}
	return binary.BigEndian.Uint64(r.last[:]) << (pos - uint(r.lastAt))
}

// Run describes fixed-width fields that are read under one bounds check, so that a failure can still name its field.
// It is for generated code.
type Run struct {
	Names  []string
	Widths []int
}

// Cut fails at the first field of a run that the region does not hold. It is for generated code.
func (r *Reader) Cut(run *Run) { r.reach(run, len(run.Names)) }

// Refuse fails at a field of a run that has a bad value, or before it if the region ends first. It is for generated code.
func (r *Reader) Refuse(run *Run, field int, kind bitio.Kind, format string, args ...any) {
	if r.reach(run, field+1) {
		r.Failf(kind, r.Pos()-run.Widths[field], format, args...)
		r.Failed(run.Names[field])
	}
}

func (r *Reader) reach(run *Run, fields int) bool {
	for i, width := range run.Widths[:fields] {
		r.Skip(width)
		if r.Failed(run.Names[i]) {
			return false
		}
	}
	return true
}

// Count returns how many items to make room for and read, given the count that a list claims. If
// the bits cannot hold that many, it is one more than they can, so that the failure names an item.
// It is for generated code.
func (r *Reader) Count(claimed uint64, leastItemBits int) int {
	const few = 1 << 16 // a larger count that is false is refused at once
	if claimed <= few {
		if int(claimed)*leastItemBits > r.Left() {
			claimed = uint64(r.Left()/leastItemBits + 1)
		}
		leastItemBits = 0
	}
	if !r.Items(claimed, leastItemBits) {
		return 0
	}
	return int(claimed)
}

// Span returns the bits in count units, or fails and returns 0 if they are not there. It is for generated code.
func (r *Reader) Span(count uint64, unitBits int) int {
	if !r.NeedItems(count, unitBits) {
		return 0
	}
	return int(count) * unitBits
}

// Rest returns how many whole units there are before the region's last bytes. It is for generated code.
func (r *Reader) Rest(lastBytes uint64, unitBits int) uint64 {
	return uint64((r.Left() - r.Span(lastBytes, 8)) / unitBits)
}

// Within calls read in a region of the next bits, which it must fill: exactly, or else but for the spare bits of a byte.
// It is for generated code.
func (r *Reader) Within(bits int, exact bool, read func()) {
	outer, wasExact := r.Enter(bits), r.exact
	r.exact = exact
	if r.Failure() == nil {
		read()
	}
	if exact && r.Left() > 0 && r.Failure() == nil {
		r.Failf(bitio.Trailing, r.Pos(), "%d bits are left over", r.Left())
	}
	_ = r.Finish() // the failure stays in r
	r.Leave(outer)
	r.exact = wasExact
}

// More reports whether another item of a list that runs to the bit end follows, and counts it. It is for generated code.
func (r *Reader) More(end, leastItemBits int) bool {
	left := end - r.Pos()
	return left > 0 && (left >= 8 || r.exact || left >= leastItemBits) && r.Items(1, 0)
}

// Took fails unless the item that began at a bit has taken some bits, and no more than those up to end.
// It is for generated code.
func (r *Reader) Took(begin, end int) {
	if r.Pos() == begin {
		r.Fail(bitio.Limit, begin, "the item takes no bits, so the list would never end")
	} else if r.Pos() > end {
		r.Failf(bitio.Truncated, begin, "need %d bits, have %d", r.Pos()-begin, end-begin)
	}
}

// CString reads text up to a zero byte into v. It allocates only if that differs from what v holds.
// It is for generated code.
func (r *Reader) CString(v *string) {
	probe, size := r.Reader, uint64(0)
	for probe.Bits(8) != 0 {
		size++
	}
	if probe.Failure() != nil {
		r.Failf(bitio.Truncated, r.Pos(), "no zero byte ends the string within the %d bytes that are left", r.Left()/8)
	}
	r.Text(v, size)
	r.Skip(8)
}

// Extent is where a field lies in a message, in bits. Its length prefix, if it has one, lies from Begin to Start.
// It is for generated code.
type Extent struct{ Begin, Start, End int }

// CRC continues a checksum over the whole bytes from bit start to bit end, and reads the bits of own as zeros.
// It is for generated code.
func (r *Reader) CRC(sum uint32, table *crc32.Table, start, end int, own Extent) uint32 {
	return r.crc(sum, table, r.message, r.Order(), start, end, own)
}

// CRC is [Reader.CRC] over what has been written. It is for generated code.
func (w *Writer) CRC(sum uint32, table *crc32.Table, start, end int, own Extent) uint32 {
	return w.crc(sum, table, w.Bytes(), w.Order(), start, end, own)
}

func (s *state) crc(sum uint32, table *crc32.Table, message []byte, order bitio.Order, start, end int, own Extent) uint32 {
	var r bitio.Reader
	r.Reset(message)
	r.SetOrder(order)
	r.Skip(start)
	s.text = r.AppendBits(s.text[:0], end-start)
	for bit := max(own.Start-start, 0); bit < min(own.End-start, 8*len(s.text)); bit++ {
		if order == bitio.MSBFirst {
			s.text[bit/8] &^= 0x80 >> (bit % 8)
		} else {
			s.text[bit/8] &^= 1 << (bit % 8)
		}
	}
	return crc32.Update(sum, table, s.text)
}

// CRCNumber continues a checksum over the low bytes of a number, least significant first. It is for generated code.
func (s *state) CRCNumber(sum uint32, table *crc32.Table, number uint64, bytes int) uint32 {
	s.text = binary.LittleEndian.AppendUint64(s.text[:0], number)
	return crc32.Update(sum, table, s.text[:bytes])
}

// CRCText continues a checksum over some text. It is for generated code.
func (s *state) CRCText(sum uint32, table *crc32.Table, text string) uint32 {
	s.text = append(s.text[:0], text...)
	return crc32.Update(sum, table, s.text)
}

// Patch fills in a field whose value depends on later ones: what write writes replaces the zeros that stood for it.
// It is for generated code.
func (w *Writer) Patch(field Extent, write func(*Writer)) {
	if w.Failure() != nil {
		return
	}
	w.Aside(write)
	if w.Failure() != nil {
		w.Failure().Bit = field.Begin
		return
	}
	w.Replace(field.Begin, field.End-field.Begin, &w.inner.Writer)
}

// Flag writes one bit and returns it, unless the write has failed. It is for generated code.
func (w *Writer) Flag(set bool) bool {
	w.Bool(set)
	return set && w.Failure() == nil
}
