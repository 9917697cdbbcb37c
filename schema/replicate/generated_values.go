package replicate

import (
	"math"

	"github.com/pktool/pktool/schema/bitio"
)

// Scale is the schema type scaled<T>(step, offset) for an integer T of Min..Max. It is for generated code.
type Scale[T Integer] struct {
	Step, Offset float64
	Min, Max     T
	Clamp        bool
	Decimal      bitio.Decimal // Step and Offset exactly, if its Unit is not zero
}

// Value returns the number that a raw integer stands for.
func (s *Scale[T]) Value(raw T) float64 {
	switch {
	case s.Decimal.Unit == 0:
		return float64(float64(raw)*s.Step) + s.Offset
	case raw < 0:
		return s.Decimal.Signed(int64(raw))
	}
	return s.Decimal.Unsigned(uint64(raw))
}

// Nearest returns the raw integer nearest to v, and whether the type can carry v.
func (s *Scale[T]) Nearest(v float64) (raw T, ok bool) {
	steps := math.Round((v - s.Offset) / s.Step)
	if math.Abs(steps)+math.Abs(s.Offset/s.Step) > 1<<48 {
		if raw, found := s.search(v, steps); found {
			return raw, true
		}
	}
	switch {
	case math.IsNaN(v):
		return s.Min, false
	case steps >= float64(s.Max):
		raw = s.Max
	case steps <= float64(s.Min):
		raw = s.Min
	default:
		return T(steps), true
	}
	return raw, s.Clamp || steps == float64(raw) || s.Value(raw) == v
}

// search returns a raw integer whose number is v, where there are so many steps that dividing can miss it.
func (s *Scale[T]) search(v, steps float64) (raw T, found bool) {
	if steps > float64(s.Min) && steps < float64(s.Max) && s.Value(T(steps)) == v {
		return T(steps), true
	}
	low, high := s.Min, s.Max
	for low < high {
		middle := low&high + (low^high)>>1 // the mean, without overflow
		there := s.Value(middle)
		below, rising := there < v, s.Step > 0
		if there != v && below == rising {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, s.Value(low) == v
}

// Raw returns the raw integer to write for v, and fails if there is none.
func (s *Scale[T]) Raw(w *Writer, v float64) T {
	raw, ok := s.Nearest(v)
	first, last := s.Value(s.Min), s.Value(s.Max)
	if !ok {
		w.Reject("%v is outside %v to %v", v, min(first, last), max(first, last))
	}
	return raw
}

// Round returns v as a reader would get it.
func (s *Scale[T]) Round(v float64) float64 {
	raw, _ := s.Nearest(v)
	return s.Value(raw)
}

// Same reports whether two numbers can both be written, and as the same bits.
func (s *Scale[T]) Same(a, b float64) bool {
	first, ok := s.Nearest(a)
	second, alsoOK := s.Nearest(b)
	return ok && alsoOK && first == second
}

// SameCode reports whether two numbers can both be quantized, and to the same code. It is for generated code.
func SameCode(q bitio.Quantizer, a, b float32) bool {
	return !math.IsNaN(float64(a)) && !math.IsNaN(float64(b)) && q.Code(a) == q.Code(b)
}

// Half returns the bits of the nearest f16 to v. A NaN that was read from an f16 keeps its bits.
// It is for generated code.
func Half(v float32) uint16 {
	bits := math.Float32bits(v)
	if math.IsNaN(float64(v)) && bits>>13&0x3ff != 0 {
		return uint16(bits>>31<<15 | 0x7c00 | bits>>13&0x3ff)
	}
	return bitio.FloatToHalf(float64(v))
}

// Quaternion is a rotation, of the schema type quat(bits). Generated code declares fields of this type.
type Quaternion[F float32 | float64] struct{ X, Y, Z, W F }

func (q *Quaternion[F]) pack(width int) (largest int, codes [3]uint64, finite bool) {
	parts := [4]float64{float64(q.X), float64(q.Y), float64(q.Z), float64(q.W)}
	for _, part := range parts {
		if math.IsNaN(part) || math.IsInf(part, 0) {
			return 0, codes, false
		}
	}
	largest, codes = bitio.PackQuaternion(parts, width)
	return largest, codes, true
}

// Write writes the three smallest components in width bits each.
func (q *Quaternion[F]) Write(w *Writer, width int) {
	largest, codes, finite := q.pack(width)
	if !finite {
		w.Reject("%v is not a rotation", *q)
	}
	w.Bits(uint64(largest), 2)
	for _, code := range codes {
		w.Bits(code, width)
	}
}

// Read reads what [Quaternion.Write] wrote.
func (q *Quaternion[F]) Read(r *Reader, width int) {
	at := r.Pos()
	largest := int(r.Bits(2))
	codes := [3]uint64{r.Bits(width), r.Bits(width), r.Bits(width)}
	parts, ok := bitio.UnpackQuaternion(largest, codes, width)
	if !ok {
		r.Fail(bitio.Range, at, "no unit quaternion has these three components")
	}
	*q = Quaternion[F]{F(parts[0]), F(parts[1]), F(parts[2]), F(parts[3])}
}

// Same reports whether two rotations can both be written, and as the same bits.
func (q *Quaternion[F]) Same(other *Quaternion[F], width int) bool {
	largest, codes, finite := q.pack(width)
	otherLargest, otherCodes, otherFinite := other.pack(width)
	return finite && otherFinite && largest == otherLargest && codes == otherCodes
}

// Bitstring is a value of the schema type bitstring(L): the first Bits bits of Bytes. The rest are zero.
// Generated code declares fields of this type.
type Bitstring struct {
	Bits  int
	Bytes []byte
}

// If returns a when the condition holds, and else b. It is for generated code.
func If[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}

// Deref returns p, or a pointer to a zero value if p is nil. It is for generated code.
func Deref[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// Overflows reports whether an operation on two finite numbers gave an infinite result. It is for generated code.
func Overflows(result, a, b float64) bool {
	return math.IsInf(result, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0)
}
