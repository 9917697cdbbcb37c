package cases

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema/bitio"
)

const shopSchema = `
enum Op u8 { add, sub, mul, div, rem, shl, shr, and, or, xor, min, max }
struct Calc { op Op; amount i32; scale f32; note string(u8) }
struct Cell { x u16; y u16 }
struct Move { from Cell; to Cell }
struct Trade { seller u32; item u16; buyer u32; price u32 }
struct Slot { id u32; count u16 }
struct Span8 { offset u8; length u8 }
struct Span16 { offset u16; flags u8; length u16 }
struct Write { offset u32; data bytes(u8) }
struct Span64 { offset u64; length u64 }
struct Array { count u32; size u32 }
struct Image { width i32; height i32 }
struct Chat { text string(u8); tag bytes(4); name string(8) }
union Body u8 {
    calc Calc; move Move; trade Trade; slots [u8]Slot
    span8 Span8; span16 Span16; write Write; span64 Span64; array Array; image Image; chat Chat
}
struct M { body Body }`

// shopReader reads shopSchema without the codec, and notes where a careless reader would go wrong.
type shopReader struct {
	bitio.Reader
	faults []string
}

func (r *shopReader) fault(name string, happens bool) {
	if happens {
		r.faults = append(r.faults, name)
	}
}

func (r *shopReader) text(size uint64) string { return string(r.AppendBits(nil, 8*int(size))) }

func (r *shopReader) calc() {
	const rem, shl, xor, negativeInfinity = 4, 5, 9, 0xff800000
	op, amount, scale, note := r.Bits(8), int32(r.Bits(32)), r.Bits(32), r.text(r.Bits(8))
	r.fault("rem by -1", op == rem && amount == -1)
	r.fault("shl with an infinite scale", op == shl && scale == negativeInfinity)
	r.fault("xor with the longest note", op == xor && len(note) == 255)
}

func (r *shopReader) slots() {
	var ids, counts []uint64
	for range r.Bits(8) {
		ids, counts = append(ids, r.Bits(32)), append(counts, r.Bits(16))
	}
	r.fault("an item comes again after another",
		len(ids) == 3 && ids[0] == ids[2] && counts[0] == counts[2] && ids[0] != ids[1] && min(ids[0], counts[0]) > 1)
}

func (r *shopReader) chat() {
	text := r.text(r.Bits(8))
	r.text(4)
	name := r.text(8)
	for _, mark := range []string{"%", `\`, `"`, "&", "^", "["} {
		r.fault("text ends in a lone "+mark, strings.HasSuffix(text, "a"+mark))
	}
	r.fault("the name ends in a lone $", strings.HasSuffix(name, "a$"))
}

// span is a fault that shows only if both numbers are plausible, and their sum wraps to 0.
func (r *shopReader) span(width int, offset, length uint64) {
	r.fault(fmt.Sprintf("a sum wraps at %d bits", width), length == 16 && (offset+length)&mask(width) == 0)
}

func (r *shopReader) read(payload []byte) []string {
	r.Reset(payload)
	r.faults = nil
	switch r.Bits(8) {
	case 0:
		r.calc()
	case 1:
		x, y, toX, toY := r.Bits(16), r.Bits(16), r.Bits(16), r.Bits(16)
		r.fault("a move to the same cell", x == toX && y == toY && x != y && min(x, y) > 1)
	case 2:
		seller, item, buyer, price := r.Bits(32), r.Bits(16), r.Bits(32), r.Bits(32)
		r.fault("a trade with oneself",
			seller == buyer && seller > 1 && seller < 100 && item != seller && price != seller && price > 1)
	case 3:
		r.slots()
	case 4:
		r.span(8, r.Bits(8), r.Bits(8))
	case 5:
		offset := r.Bits(16)
		r.Bits(8)
		r.span(16, offset, r.Bits(16))
	case 6:
		r.span(32, r.Bits(32), uint64(len(r.text(r.Bits(8)))))
	case 7:
		r.span(64, r.Bits(64), r.Bits(64))
	case 8:
		count, size := r.Bits(32), r.Bits(32)
		r.fault("a product wraps at 32 bits", max(count, size) < 100_000 && count*size > 1<<32 && uint32(count*size) <= 1<<16)
	case 9:
		width, height := int64(int32(r.Bits(32))), int64(int32(r.Bits(32)))
		r.fault("a signed product wraps", min(width, height) > 0 && max(width, height) < 100_000 && width*height == 1<<31)
	case 10:
		r.chat()
	}
	if r.Failure() != nil || r.Left() > 0 {
		return nil
	}
	return r.faults
}

func TestFaultsThatNeedTwoFieldsOrAnEndingAreFound(t *testing.T) {
	for seed := range uint64(2) {
		missing := []string{
			"rem by -1", "shl with an infinite scale", "xor with the longest note",
			"a move to the same cell", "a trade with oneself", "an item comes again after another",
			"a sum wraps at 8 bits", "a sum wraps at 16 bits", "a sum wraps at 32 bits", "a sum wraps at 64 bits",
			"a product wraps at 32 bits", "a signed product wraps",
			"text ends in a lone %", `text ends in a lone \`, `text ends in a lone "`,
			"text ends in a lone &", "text ends in a lone ^", "text ends in a lone [", "the name ends in a lone $",
		}
		var reader shopReader
		left := 4000
		for c := range spaceOf(t, shopSchema).Cases(seed) {
			found := reader.read(c.Payload)
			missing = slices.DeleteFunc(missing, func(name string) bool { return slices.Contains(found, name) })
			left--
			if left == 0 {
				break
			}
		}
		require.Empty(t, missing, "seed %d", seed)
	}
}

func TestPairsGrowInStepWithTheSchema(t *testing.T) {
	count := func(fields int) (cases int) {
		source := "enum E u8 { a, b, c }\nstruct M {\n"
		for i := range fields {
			source += fmt.Sprintf("e%d E; n%[1]d u16\n", i)
		}
		for range spaceOf(t, source+"}").sweep(map[uint64]bool{}, (*sweeper).pairs) {
			cases++
		}
		return cases
	}
	few, many := count(20), count(40)
	require.Greater(t, many, few)
	require.Less(t, many, few*5/2, "all pairs would be four times as many")
}
