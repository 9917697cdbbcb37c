package unity

import (
	"math"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
)

// A compressed quaternion has the index of its largest component in its top two bits,
// and below that each of the others as a sign and nine bits of magnitude.
const (
	quaternionEncode float32 = 722.66315
	quaternionDecode float32 = 0.0013837706
	quaternionSign           = 1 << 9
)

type quaternion [4]float32

var quaternionNative = codec.Native{
	Name: "unity.CompressedQuaternion", Parts: []codec.Part{{Name: "smallest"}, {Name: "largest"}}, MinBits: 32, MaxBits: 32,
	Decode: func(r *codec.NativeReader) {
		smallest := r.Bits(0, 30)
		largest := r.Bits(1, 2)
		q := expandQuaternion(uint32(largest<<30 | smallest))
		r.Open(r.Type())
		for axis, f := range r.Type().Shape.Fields {
			r.Child(f, func() { r.SetFloatBits(f.Type, uint64(math.Float32bits(q[axis]))) })
		}
	},
	Encode: func(w *codec.NativeWriter, value codec.Node) {
		var q quaternion
		for axis, f := range w.Type().Shape.Fields {
			q[axis] = float32(w.Field(value, f.Name).Float())
		}
		word, ok := q.compress()
		if !ok {
			w.Reject(bitio.Value, value.String()+" is too far from a unit quaternion to be compressed")
		}
		w.Bits(0, uint64(word&(1<<30-1)), 30)
		w.Bits(1, uint64(word>>30), 2)
	},
}

// expandQuaternion rounds every step to an f32, as C# does.
func expandQuaternion(word uint32) (q quaternion) {
	largest, squares := int(word>>30), float32(0)
	for axis := 3; axis >= 0; axis-- {
		if axis == largest {
			continue
		}
		q[axis] = float32(word&(quaternionSign-1)) * quaternionDecode
		if word&quaternionSign != 0 {
			q[axis] = -q[axis]
		}
		squares += float32(q[axis] * q[axis])
		word >>= 10
	}
	q[largest] = math.Float32frombits(0x7fc00000)
	if squares <= 1 {
		q[largest] = float32(math.Sqrt(float64(1 - squares)))
	}
	return q
}

// compress does as Unity does, except that a quaternion which some word expands to exactly gets that word.
// Unity would change it when it has a -0, or when rounding has made another component the largest.
func (q quaternion) compress() (word uint32, ok bool) {
	largest := 0
	for axis, component := range q {
		if math.Abs(float64(component)) > math.Abs(float64(q[largest])) {
			largest = axis
		}
	}
	for i := range q {
		word, ok := q.without((largest+i)%4, func(c float32) bool { return math.Signbit(float64(c)) })
		if ok && expandQuaternion(word).bits() == q.bits() {
			return word, true
		}
	}
	word, ok = q.without(largest, func(c float32) bool { return (c < 0) != (q[largest] < 0) })
	return word, ok && !math.IsNaN(float64(q[largest]))
}

// without packs the three components other than largest, and reports whether they fit.
func (q quaternion) without(largest int, negative func(float32) bool) (word uint32, ok bool) {
	word = uint32(largest)
	for axis, component := range q {
		if axis == largest {
			continue
		}
		magnitude := math.RoundToEven(math.Abs(float64(float32(component * quaternionEncode))))
		if !(magnitude < quaternionSign) {
			return 0, false
		}
		word = word<<10 | uint32(magnitude)
		if negative(component) {
			word |= quaternionSign
		}
	}
	return word, true
}

func (q quaternion) bits() (bits [4]uint32) {
	for axis, component := range q {
		bits[axis] = math.Float32bits(component)
	}
	return bits
}
