package cases

import (
	"bytes"
	"compress/flate"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

const plantedSchema = integerForms + `
struct Row { last bool; n u7 }
struct Inner { level int(0, 200); name bytes(Count) }
struct Numbers { signed VarInt; small Small; count Count }
struct Steps { base u16; same Changed(base); next Added(base) }
struct Scrambled { key bytes(2); inner via<[u8]Masked(key), Inner> }
struct Framed { size Count = size(inner); inner sized<Inner>(size) }
union Body Count {
    numbers Numbers; steps Steps; text Text; scrambled Scrambled; framed Framed
    coded via<[until Symbol = 256]Symbol, Inner>
    packed deflate<Inner>
    name padded(4)
    rows [until last]Row
    far Inner = 3000
    other u8 = default
}
struct M { sum u8 = u8(bytesum(padded)); padded sized<Body>(u16) }
`

// plantedReader reads plantedSchema without the codec. Where a careless reader would go wrong, it notes a fault and stops.
type plantedReader struct {
	bitio.Reader
	found   map[string]bool
	stopped bool
}

func (r *plantedReader) ok() bool { return !r.stopped && r.Failure() == nil }

func (r *plantedReader) fault(name string, happens bool) {
	if happens && r.ok() {
		r.found[name], r.stopped = true, true
	}
}

func (r *plantedReader) inside(data []byte) *plantedReader {
	inner := &plantedReader{found: r.found, stopped: !r.ok()}
	inner.Reset(data)
	return inner
}

func (r *plantedReader) bytes(what string, size uint64) []byte {
	r.fault(what+" is negative as an int32", size > math.MaxInt32 && size <= math.MaxUint32)
	r.fault(what+" is one too many", size == uint64(r.Left()/8)+1)
	r.stopped = r.stopped || size > uint64(r.Left()/8)
	if !r.ok() {
		return nil
	}
	return r.AppendBits(nil, 8*int(size))
}

func (r *plantedReader) count(what string) uint64 {
	first := r.Bits(8)
	switch {
	case first <= 240:
		return first
	case first <= 248:
		return 240 + 256*(first-241) + r.Bits(8)
	case first == 249:
		return 2288 + bitio.SwapBytes(r.Bits(16), 16)
	default:
		n := r.Bits(8 * int(first-247))
		r.fault(what+" is overlong", n <= 240)
		return n
	}
}

func (r *plantedReader) inner(where string) {
	r.fault(where+": level is past its range", r.Bits(8) == 201)
	r.bytes(where+": the name's length", r.count("a name's length"))
}

func (r *plantedReader) numbers() {
	signed := r.Varint()
	r.fault("VarInt is the least", signed == 1<<31)
	r.fault("VarInt has more than 32 bits", signed > math.MaxUint32)
	if r.Bits(1) == 1 {
		r.fault("Small is the last short one", r.Bits(8) == 255)
	} else {
		small := r.Bits(32)
		r.fault("Small is overlong", small < 256)
		r.fault("Small is the first long one", small == 256)
	}
	count := r.count("Count")
	r.fault("Count ends its second form", count == 2287)
	r.fault("Count ends its third form", count == 67823)
	r.fault("Count begins its fourth form", count == 67824)
	r.fault("Count is the greatest", count == math.MaxUint64)
}

func (r *plantedReader) steps() {
	base := r.Bits(16)
	if r.Bits(1) == 1 {
		r.fault("Changed repeats its old value", r.Bits(16) == base)
	} else {
		r.fault("Changed keeps the greatest value", base == math.MaxUint16)
	}
	zigzag := r.Varint()
	sum := int64(base) + (int64(zigzag>>1) ^ -int64(zigzag&1))
	r.fault("Added is the least", sum == math.MinInt32)
	r.fault("Added overflows", sum > math.MaxInt32)
}

func (r *plantedReader) scrambled() {
	key := r.bytes("the key", 2)
	data := r.bytes("the layer's length", r.Bits(8))
	for i := range data {
		data[i] ^= key[i%2]
	}
	r.inside(data).inner("masked")
}

func (r *plantedReader) coded() {
	var data []byte
	for r.ok() {
		r.fault("the end symbol is missing", r.Left() == 0 && len(data) > 0)
		r.fault("the bits are no code", r.Bits(1) == 1)
		if r.Bits(1) == 1 {
			if r.Bits(1) == 0 {
				break
			}
			r.fault("a symbol is past 255", r.Bits(1) == 0)
			return
		}
		r.fault("a code is cut", r.Left() < 8)
		var symbol uint64
		for range 8 {
			symbol = symbol<<1 | r.Bits(1)
		}
		data = append(data, byte(symbol))
	}
	r.inside(data).inner("coded")
}

func (r *plantedReader) body() {
	tag := r.count("the tag")
	switch tag {
	case 0:
		r.numbers()
	case 1:
		r.steps()
	case 2:
		size := r.Bits(16)
		r.fault("Text is null", size == 0)
		r.bytes("Text's length", size-1)
	case 3:
		r.scrambled()
	case 4:
		r.inside(r.bytes("the size", r.count("the size"))).inner("framed")
	case 5:
		r.coded()
	case 6:
		if data, err := io.ReadAll(flate.NewReader(bytes.NewReader(r.AppendBits(nil, r.Left())))); err == nil {
			r.inside(data).inner("deflated")
		}
	case 7:
		name := r.AppendBits(nil, 32)
		r.fault("the buffer has no zero", !slices.Contains(name, 0))
		r.fault("the buffer has junk after its zero", bytes.Contains(bytes.TrimRight(name, "\x00"), []byte{0}))
	case 8:
		for r.ok() && r.Bits(8)&1 == 0 {
			r.fault("the last mark is missing", r.Left() == 0)
		}
	case 3000:
		r.inner("far")
	default:
		r.Bits(8)
		r.fault("another tag is next to a member's", tag == 2999)
		r.fault("another tag is the greatest", tag == math.MaxUint64)
	}
}

func (r *plantedReader) message(payload []byte) {
	if len(payload) < 3 || int(payload[1])|int(payload[2])<<8 != len(payload)-3 {
		return
	}
	var sum byte
	for _, b := range payload[3:] {
		sum += b
	}
	if sum == payload[0] {
		r.inside(payload[3:]).body()
	}
}

// Every fault lies behind a size and a checksum, and the sweep's first cases must find it.
func TestPlantedFaultsAreFound(t *testing.T) {
	const patience = 3000
	reader, sent := &plantedReader{found: map[string]bool{}}, 0
	for c := range spaceOf(t, plantedSchema+byteCodes()).Cases(1) {
		reader.message(c.Payload)
		sent++
		if sent == patience {
			break
		}
	}
	faults := []string{
		"VarInt is the least", "VarInt has more than 32 bits",
		"Small is the last short one", "Small is the first long one", "Small is overlong",
		"Count ends its second form", "Count ends its third form", "Count begins its fourth form", "Count is the greatest",
		"Count is overlong", "Changed repeats its old value", "Changed keeps the greatest value",
		"Added is the least", "Added overflows", "Text is null", "Text's length is one too many",
		"the layer's length is one too many",
		"the size is one too many", "the size is negative as an int32", "the size is overlong",
		"the end symbol is missing", "the bits are no code", "a symbol is past 255", "a code is cut",
		"the buffer has no zero", "the buffer has junk after its zero", "the last mark is missing",
		"a name's length is overlong", "the tag is overlong", "another tag is next to a member's", "another tag is the greatest",
	}
	for _, where := range []string{"masked", "coded", "deflated", "framed", "far"} {
		faults = append(faults, where+": level is past its range", where+": the name's length is one too many",
			where+": the name's length is negative as an int32")
	}
	require.Empty(t, slices.DeleteFunc(faults, func(name string) bool { return reader.found[name] }), "these were not found")
}
