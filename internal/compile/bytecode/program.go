package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Program is the code for one type.
type Program struct {
	Entry *Instruction
	// Order is the bit order that it expects, unless it SetsOrder as it goes.
	Order     bitio.Order
	SetsOrder bool
	Depth     int // of the structs and unions in it
	Cost      Cost
}

// Cost bounds what the interpreter would have charged a message for some code, outside its loops and calls.
type Cost struct {
	Steps   int
	Skipped int // nodes that the code leaves out
}

// Register holds 64 bits. An integer is unsigned if its range has no negative number, and a float is an f64.
type Register uint8

// Registers are those of one run of a program.
type Registers [256]uint64

// The registers that every program has.
const (
	Spare Register = iota // takes what nothing reads
	Zero
	Root      // the node of the program's value
	PrefixEnd // a writer's position after the length prefix of that value
	firstFree
)

// Operand is a register plus a constant.
type Operand struct {
	Register Register
	Plus     uint64
}

// In returns the operand's value.
func (o *Operand) In(regs *Registers) uint64 { return regs[o.Register] + o.Plus }

func constant(k uint64) Operand { return Operand{Zero, k} }

// Instruction is an operation with its operands. The comments on the operations say which it uses.
type Instruction struct {
	Op     Op
	To     Register
	When   bool  // a test jumps if its result is this
	target int32 // as an index, until the program is linked

	Next, Target *Instruction

	X, Y   Operand
	Mask   uint64
	Span   uint64
	Meta   uint64 // of a node that it adds, or 0 for none; or the shape that it gives one
	Run    *Run
	Layout *Layout
	*Site
}

// Jumps reports whether a JumpIfWithin does.
func (in *Instruction) Jumps(regs *Registers) bool { return in.X.In(regs)&in.Mask-in.Y.Plus <= in.Span }

// Site is what the less usual instructions need to know of the schema.
type Site struct {
	Type  *types.Type
	Field *types.Field
	Stmt  *types.Stmt
	Expr  *types.Expr
	Depth int // the structs and unions around it, in its program

	Range, XRange, YRange plan.Range // of a result and of the operands
	Function              wire.Function
	Hash                  *Hash
	Lane                  Lane
	Cost                  Cost // of one item

	Table  []*Instruction // of a switch
	Sparse map[uint64]*Instruction
	cases  map[uint64]int32
	starts []int32 // of the arms

	Change, Plain *Instruction // where the code of a list's item begins
	change, plain int32
}

// Hash is a hash of some pieces. The bits from OwnStart to OwnEnd count as zeros.
type Hash struct {
	Hasher           wire.Hasher
	Pieces           []Piece
	OwnStart, OwnEnd Operand
}

// Piece is an argument of a hash: constant text, the number in Start, or the bits from Start to End.
type Piece struct {
	Expr       *types.Expr
	Start, End Operand
}

// How a node's meta word holds its field, its shape and the number of its descendants.
const (
	FieldShift = 44
	ShapeShift = 24
)

// Meta returns the meta word of a node without descendants.
func Meta(f *types.Field, shape *types.Type) uint64 {
	return uint64(f.ID)<<FieldShift | shapeMeta(shape)
}

func shapeMeta(shape *types.Type) uint64 { return uint64(shape.ID) << ShapeShift }

func withShape(meta, shape uint64) uint64 { return meta&^(1<<FieldShift-1<<ShapeShift) | shape }

// Off keeps codecs from assembling programs. A test of something else that is made from the plan sets it before it
// starts, so that it compares with the interpreter alone.
var Off bool
