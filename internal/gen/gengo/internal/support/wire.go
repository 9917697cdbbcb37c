//nolint:unused // generated code does
package support

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

// unitsInBuffer returns how many code units of the next size bits come before a zero.
func unitsInBuffer(r *replicate.Reader, zeroBits, unitBits, size int) uint64 {
	probe := r.Reader
	for taken := 0; taken+zeroBits <= size; taken += zeroBits {
		if probe.Bits(zeroBits) == 0 {
			return uint64(taken / unitBits)
		}
	}
	return uint64(size / unitBits)
}

// unitsToZero is unitsInBuffer for the rest of the region, and fails if no zero comes.
func unitsToZero(r *replicate.Reader, zeroBits, unitBits int) uint64 {
	count := unitsInBuffer(r, zeroBits, unitBits, r.Left())
	if int(count)*unitBits+zeroBits > r.Left() {
		r.Failf(bitio.Truncated, r.Pos(), "no zero ends the string within the %d bytes that are left", r.Left()/8)
	}
	return count
}

// bitsBeforeMarks returns how many bits lie before the last so many set ones of the region.
func bitsBeforeMarks(r *replicate.Reader, marks int) int {
	probe, size := r.Reader, r.Left()
	for found := 0; found < marks && r.Failure() == nil; {
		if size == 0 {
			r.Failf(bitio.Truncated, r.Pos(), "need %d terminating bits, have %d", marks, found)
			break
		}
		size--
		probe.Seek(r.Pos() + size)
		found += int(probe.Bits(1))
	}
	return size
}

// rewindTo takes back what was read, unless that failed.
func rewindTo(r *replicate.Reader, before bitio.Reader) {
	if r.Failure() == nil {
		r.Reader = before
	}
}

// endsList reports whether an until list ends with what was read as its mark, and takes that back if not.
// A long form that is cut short is no mark, as long as a short one would fit.
func endsList(r *replicate.Reader, before bitio.Reader, isMark bool, leastBits int) bool {
	ends, err := isMark, r.Failure()
	if err != nil {
		ends = err.Kind == bitio.Limit || err.Kind == bitio.Truncated && before.Left() < max(leastBits, 1)
	}
	if !ends {
		r.Reader = before
	}
	return ends
}

// readInstead calls read with other bytes as r's region, which it must fill. It returns its failure, and leaves r as it was.
func readInstead(r *replicate.Reader, data []byte, read func()) *bitio.Error {
	if r.Failure() != nil {
		return nil
	}
	outer := r.Reader
	r.Reader.Reset(data)
	r.SetOrder(outer.Order())
	r.Within(8*len(data), false, read)
	err := r.Failure()
	r.Reader = outer
	return err
}

// readLayer calls read on the bytes of a layer that began at a bit.
func readLayer(r *replicate.Reader, data []byte, at int, read func()) {
	err := readInstead(r, data, read)
	if err == nil {
		return
	}
	if !strings.Contains(err.Message, " (at bit ") { // only the innermost place is named
		err.Message = fmt.Sprintf("%s (at bit %d of the layer's bytes)", err.Message, err.Bit)
	}
	r.Fail(err.Kind, at, err.Message)
	r.Failure().Path = err.Path
}

// readReversed calls read on the next size bits, last byte first.
func readReversed(r *replicate.Reader, size int, read func()) {
	start, data := r.Pos(), borrowEmpty(&spareBytes)
	defer spareBytes.giveBack(data)
	if start%8 != 0 {
		r.Fail(bitio.Check, start, "a reversed region must begin on a byte boundary")
	}
	*data = r.AppendBits(*data, size)
	slices.Reverse(*data)
	if err := readInstead(r, *data, read); err != nil {
		r.Fail(err.Kind, start+max(size-8-err.Bit&^7+err.Bit&7, 0), err.Message)
		r.Failure().Path = err.Path
	}
}

var spareReaders recycler[replicate.Reader]

func giveBackReader(r *replicate.Reader) {
	r.Reset(replicate.Packet{})
	spareReaders.giveBack(r)
}

// firstMark returns the first item of an until list that a reader would take for its mark, or -1.
func firstMark(w *replicate.Writer, starts []int, isMark func(*replicate.Reader) bool) int {
	r := spareReaders.borrowOne()
	defer giveBackReader(r)
	for i, start := range starts {
		r.Reset(replicate.Packet{Bytes: w.Bytes()})
		r.SetOrder(w.Order())
		r.Enter(w.Pos())
		r.Skip(start)
		if isMark(r) && r.Failure() == nil {
			return i
		}
	}
	return -1
}

// readNothing calls read on no bits, for a value that takes none, and gives w its failure.
func readNothing(w *replicate.Writer, read func(*replicate.Reader)) {
	r := spareReaders.borrowOne()
	defer giveBackReader(r)
	read(r)
	err := r.Failure()
	if err != nil && w.Failure() == nil {
		w.Fail(replicate.If(err.Kind == bitio.Range, bitio.Value, err.Kind), w.Pos(), err.Message)
		w.Failure().Path = err.Path
	}
}

// shiftExtent moves a field if it lies after the end of one that has grown.
func shiftExtent(field *replicate.Extent, end, by int) {
	if field.Begin >= end {
		*field = replicate.Extent{Begin: field.Begin + by, Start: field.Start + by, End: field.End + by}
	}
}

var spareWriters recycler[replicate.Writer]

func giveBackWriter(w *replicate.Writer) {
	w.Reset()
	spareWriters.giveBack(w)
}

// sameOnTheWire writes two values, and reports whether both can be written, and as the same bits and variants.
func sameOnTheWire(writeOne, writeOther func(*replicate.Writer)) bool {
	one, other := spareWriters.borrowOne(), spareWriters.borrowOne()
	defer giveBackWriter(one)
	defer giveBackWriter(other)
	writeOne(one)
	writeOther(other)
	a, b := one.Packet(), other.Packet()
	sameBits := one.Failure() == nil && other.Failure() == nil && one.Pos() == other.Pos() && string(a.Bytes) == string(b.Bytes)
	sameVariant := func(x, y replicate.Variant) bool { return reflect.DeepEqual(x, y) }
	return sameBits && slices.EqualFunc(a.Variants, b.Variants, sameVariant)
}
