package bitio

import "math"

// PackQuaternion compresses x, y, z, w as the schema type quat(width) does. It returns the
// index of the largest component and a code for each of the others, in order. The zero
// quaternion packs as the identity; any other is normalized first. The components must be finite.
//
// Packing what was unpacked gives the same codes, which a delta's baseline relies on.
func PackQuaternion(q [4]float64, width int) (largest int, codes [3]uint64) {
	largest = largestOf(q)
	// Scaling by a power of two is exact, and keeps the squares from overflowing or vanishing.
	_, exponent := math.Frexp(q[largest])
	var squares float64
	for i := 3; i >= 0; i-- {
		q[i] = math.Ldexp(q[i], -exponent)
		squares += float64(q[i] * q[i])
	}
	scale, middle := 0.0, quaternionMiddle(width)
	if squares > 0 {
		scale = math.Copysign(math.Sqrt2*middle/math.Sqrt(squares), q[largest])
	}
	next := 0
	for i, component := range q {
		if i != largest {
			codes[next] = uint64(min(max(math.Round(component*scale), -middle), middle) + middle)
			next++
		}
	}
	// Rounding can make another component the largest. That one then takes a step towards zero.
	for range 6 {
		rival := unpackedLargest(largest, codes, width)
		if rival == largest {
			break
		}
		if rival > largest {
			rival-- // codes leaves the largest out
		}
		if float64(codes[rival]) > middle {
			codes[rival]--
		} else {
			codes[rival]++
		}
	}
	return largest, codes
}

// UnpackQuaternion undoes [PackQuaternion]. It reports false for codes that no unit quaternion has.
func UnpackQuaternion(largest int, codes [3]uint64, width int) (q [4]float64, ok bool) {
	middle, next := quaternionMiddle(width), 0
	var squares float64
	for i := range q {
		if i != largest&3 {
			if float64(codes[next]) > 2*middle {
				return q, false
			}
			q[i] = (float64(codes[next]) - middle) / (math.Sqrt2 * middle)
			squares += float64(q[i] * q[i])
			next++
		}
	}
	q[largest&3] = math.Sqrt(max(1-squares, 0))
	return q, squares <= 1.001
}

// largestOf returns the index of the largest component, the last of several that are equal but for rounding.
func largestOf(q [4]float64) int {
	largest := 3
	for i := 2; i >= 0; i-- {
		if math.Abs(q[i])*(1-1e-12) > math.Abs(q[largest]) {
			largest = i
		}
	}
	return largest
}

// unpackedLargest is largestOf for what a reader gets, which up to 20 bits is in float32.
func unpackedLargest(largest int, codes [3]uint64, width int) int {
	q, _ := UnpackQuaternion(largest, codes, width)
	exact := largestOf(q)
	if exact != largest || width > 20 {
		return exact
	}
	for i := range q {
		q[i] = float64(float32(q[i]))
	}
	return largestOf(q)
}

// quaternionMiddle is the code of zero. The top code goes unused so that zero has one.
func quaternionMiddle(width int) float64 { return float64(mask(width - 1)) }
