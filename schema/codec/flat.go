package codec

import (
	"math"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// A flat program is the fast path for a struct, a list or a union that needs no evaluator: one of
// numbers, text, optionals, and branches on its own fields. Its nested types are inlined, and fields
// that lie together are read and written as one word. A program reports no errors. On anything
// unusual it gives up, and the plain path, which is the reference, does that value again.
type program struct {
	steps   []step
	order   bitio.Order
	nodes   int // the most that it makes between two items of a list
	depth   int
	density int // the most nodes for every 16 bits
}

type opcode uint8

const (
	opWord   opcode = iota // lanes: whole leaves, from one word
	opNumber               // one number of any width or a varint: a part, or the value of the open node
	opText                 // the bytes of the open node
	opOpen                 // starts a node with children; register holds it
	opShape                // gives the open node its shape and the value in source
	opClose                // ends the node in register
	opTest                 // jumps unless source passes the lane's test
	opSwitch               // jumps by source
	opJump
	opFirst   // jumps if source is zero
	opNext    // counts source down, and jumps unless it reaches zero
	opRecords // does as many of the items that source counts as it can, and jumps if that is all
	opAlign
	opEnd
	opGiveUp
)

// origin says where an encoder finds the number for an opNumber.
type origin uint8

const (
	ownValue origin = iota // the open node is the number
	ownCount               // a list's count or a union's tag
	ownLength
	ownPresence
)

type step struct {
	code             opcode
	register, source uint8
	origin           origin
	varint, stored   bool
	target           int
	// A word's lanes lie in the bits from lead on, and the step passes over advance bits in all.
	lead, advance int
	parts         int
	lanes, checks []lane
	lane          lane // whose value goes to register, or the one number, or a test
	targets       []int
	special       []int // the lanes that are neither plain nor scaled
	record        *record
	ways          []*record // those of record that an encoder can use
}

const (
	registers = 32
	spare     = registers - 1 // takes what nothing reads
	wordBits  = 57            // what one load holds at any bit offset
)

type laneForm uint8

const (
	plainLane laneForm = iota
	scaledLane
	decimalLane // scaled by a step or an offset that no float holds
	quantizedLane
	otherLane // swapped, or an enum with gaps
)

// lane is a number in a word. With biased = raw ^ flip, it is valid if biased - low <= span, and its value is biased + add.
type lane struct {
	shift, word   uint8
	lead          uint16
	form          laneForm
	supplied      bool // an encoder's input may leave it out, and then it is fixed
	offset, width uint32
	mask, flip    uint64
	add           uint64
	meta          uint64
	step, base    float64
	low, span     uint64
	accept, fixed uint64 // the meta of an input node that gives its value; else its raw bits
	inverse       float64
	shape         *types.Type
	integer       *types.Type // what the wire holds, if it is an integer or a float
}

// laneFor describes a type that is one number, if it is one.
func laneFor(t *types.Type) (l lane, varint, ok bool) {
	number, ok := wire.ScalarOf(t)
	if !ok {
		return lane{}, false, false
	}
	varint = number.Coding == wire.LEB128
	l = lane{shape: t, integer: number.Stored, width: uint32(number.Width), mask: 1<<number.Width - 1, span: number.Span()}
	if !varint {
		l.add = number.Min.Uint64()
	}
	if !varint && number.Signed && l.width > 0 {
		l.flip = 1 << (l.width - 1)
	}
	switch first, count := 0, len(t.Members); {
	case t.Kind == types.Quantized:
		l.form = quantizedLane
	case t.Kind == types.Scaled:
		const exact = 1 << 40 // within this, the raw integer can be found by multiplying
		l.form, l.step, l.base, l.inverse = scaledLane, t.Step, t.Offset, 1/t.Step
		if t.Decimal.Unit != 0 {
			l.form = decimalLane
		}
		return l, varint, !number.Swapped && math.Abs(t.Offset/t.Step) < exact && (number.Max.Int64() >= 0 || varint)
	case number.Swapped:
		l.form = otherLane
	case t.Kind != types.Enum || t.Open:
	case t.Members[count-1].Value.Uint64()-t.Members[first].Value.Uint64() == uint64(count-1):
		l.low, l.span = t.Members[first].Value.Uint64()-l.add, uint64(count-1)
	default:
		l.form = otherLane
	}
	return l, varint, true
}

// value turns a lane's raw bits into a node's.
func (l *lane) value(raw uint64) (bits uint64, ok bool) {
	if l.integer.Swapped {
		raw = bitio.SwapBytes(raw, int(l.width))
	}
	biased := raw ^ l.flip
	bits, ok = biased+l.add, biased-l.low <= l.span
	switch l.form {
	case scaledLane:
		return math.Float64bits(float64(float64(int64(bits))*l.step) + l.base), ok && (int64(bits) >= 0 || l.integer.Min.Negative())
	case decimalLane:
		return math.Float64bits(l.shape.Decimal.Signed(int64(bits))), ok && (int64(bits) >= 0 || l.integer.Min.Negative())
	case quantizedLane:
		return uint64(math.Float32bits(l.shape.Quantizer.Value(uint32(raw)))), ok
	}
	return bits, ok && l.named(bits)
}

// named reports whether an enum with gaps has a member for a value. It is true of any other lane.
func (l *lane) named(bits uint64) bool {
	if l.form != otherLane || l.shape.Kind != types.Enum || l.shape.Open {
		return true
	}
	if l.shape.Min.Negative() {
		return l.shape.Member(types.Signed(int64(bits))) >= 0
	}
	return l.shape.Member(types.Unsigned(bits)) >= 0
}

// onStep returns the integer of a scaled number that is exactly on a step, which needs no division.
// Rounding is done by adding a number so large that the sum's last bit is a unit.
func (l *lane) onStep(bits uint64) (steps uint64, exact bool) {
	const rounder = 3 << 51
	sum := (math.Float64frombits(bits)-l.base)*l.inverse + rounder
	steps = math.Float64bits(sum) - math.Float64bits(rounder)
	return steps, math.Float64bits(float64((sum-rounder)*l.step)+l.base) == bits && (steps+1<<40)>>41 == 0 && l.form == scaledLane
}

// raw undoes value.
func (l *lane) raw(bits uint64) (raw uint64, ok bool) {
	switch l.form {
	case scaledLane, decimalLane:
		v := math.Float64frombits(bits)
		steps := math.Round((v - l.base) / l.step)
		if !(math.Abs(steps) < 1<<40) || steps < 0 && !l.integer.Min.Negative() {
			return 0, false
		}
		bits = uint64(int64(steps))
	case quantizedLane:
		v := math.Float32frombits(uint32(bits))
		return uint64(l.shape.Quantizer.Code(v)), !math.IsNaN(float64(v))
	}
	biased := bits - l.add
	if raw = biased ^ l.flip; l.integer.Swapped {
		raw = bitio.SwapBytes(raw, int(l.width))
	}
	return raw, biased-l.low <= l.span && l.named(bits)
}

// programs are compiled when a type is first met.
type programs struct {
	byType []*program
	keep   []bool                     // by field ID, if values that a query does not read are left out
	sieves map[*types.Field]rangeTest // by a list's item, if those that fail the test are left out too
	steps  int                        // compiled so far
}

var notFlat = &program{}

// of returns a type's program, or notFlat.
func (p *programs) of(c *Codec, t *types.Type) *program {
	if p.byType == nil {
		p.byType = make([]*program, len(c.types))
	}
	if p.byType[t.ID] == nil {
		p.byType[t.ID] = p.compile(t)
	}
	return p.byType[t.ID]
}
