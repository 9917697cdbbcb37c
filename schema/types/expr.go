package types

import (
	"cmp"
	"errors"
	"math"
	"time"
)

// Class is the type of an expression.
type Class uint8

// The classes.
const (
	NodeClass Class = iota // a struct, a list or another value that is not a scalar
	BoolClass
	IntClass
	FloatClass
	TextClass // text or bytes
)

var classNames = [...]string{
	NodeClass: "a compound value", BoolClass: "a bool", IntClass: "an integer", FloatClass: "a number", TextClass: "text",
}

// String names the class as errors do, such as "an integer".
func (c Class) String() string { return classNames[c] }

// Op is the operation of an [Expr]. The comments name the fields that each uses.
type Op uint8

// The operations.
const (
	Const    Op = iota // Int (0 or 1 for a bool), Float or Text
	Absent             // a field of a branch that constants rule out
	FieldRef           // Owner, Slot; FromInput
	Param              // Owner, Slot
	Meta               // Text, such as "$channel"
	Item               // a query's subject: Slot 0 is the message, and the others are items of an Any or an All
	Select             // X.Text; X itself if that is Owner, a struct that stands for this field
	Index              // X[Y]; by the key field named Text, if there is one
	Lookup             // Table[Args]
	Default            // X ?? Y
	ToFloat            // X
	Convert            // X as the integer type Types[0]

	Not
	Negate
	Complement
	And
	Or
	Add
	Subtract
	Multiply
	Divide
	Remainder
	ShiftLeft
	ShiftRight
	BitAnd
	BitOr
	BitXor
	BitClear
	Minimum
	Maximum
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	Contains

	Len     // X
	Present // X
	Tag     // X
	Size    // X, a field or a Run
	Bits    // X, a field or a Run
	Offset  // X
	Hash    // Text is the algorithm, and Items its parameters; Args
	Run     // the statements of Owner from Slot to Last; Fields are those at its ends
	Any     // Y for some item of X, which is the Item in Slot
	All     // Y for every item of X
	Each    // the values of Y, for each item of X
	Named   // the name of the member that X, an enum or a union, is

	Choice   // X ? Args[0] : Args[1]
	Function // the one named Text, of X
	Join     // X + Y on text
	ByteAt   // X[Y] on text
	Sum      // of the numbers in the list X, at the path of names in Items
	Pick     // Items[X]
	// Constants is a constant list, Items. It is gone once a schema has loaded.
	Constants
)

// Expr is a checked expression.
type Expr struct {
	Op     Op
	Class  Class
	Source string   // as written
	Types  []*Type  // the shapes that the value may have, where they are known
	Cost   int      // the number of operations in it
	Fields []*Field // those that a reference, a selection or an item may mean

	X, Y  *Expr
	Args  []*Expr
	Items []*Expr // constants, which Walk does not visit

	Int   Int
	Float float64
	Text  string
	Bytes []byte // Text again, for a constant

	Owner      *Type
	Slot, Last int
	// FromInput says that the field comes later, so that an encoder reads it from its input.
	FromInput bool
	// Bitwise says that a comparison of floats is by their bits.
	Bitwise bool
	// OrSelf says that the X of an Any, an All or an Each is a list only in some branches. In the others it is its own one item.
	OrSelf bool
	Table  *Table
}

// Walk calls visit for e and, while visit returns true, for the expressions in it.
func (e *Expr) Walk(visit func(*Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	e.X.Walk(visit)
	e.Y.Walk(visit)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// Uses reports whether e or an expression in it has one of the operations.
func (e *Expr) Uses(ops ...Op) (found bool) {
	e.Walk(func(inner *Expr) bool {
		for _, op := range ops {
			found = found || inner.Op == op
		}
		return !found
	})
	return found
}

// Compares reports whether op is a comparison.
func (op Op) Compares() bool { return op >= Equal && op <= GreaterOrEqual }

// Holds reports whether a comparison is true of two values that [cmp.Compare] orders so.
func (op Op) Holds(order int) bool {
	switch op {
	case Equal:
		return order == 0
	case NotEqual:
		return order != 0
	case Less:
		return order < 0
	case LessOrEqual:
		return order <= 0
	case Greater:
		return order > 0
	}
	return order >= 0
}

// HoldsForFloats reports whether a comparison is true of two floats. NaN differs from everything.
func (op Op) HoldsForFloats(a, b float64) bool {
	if math.IsNaN(a) || math.IsNaN(b) {
		return op == NotEqual
	}
	return op.Holds(cmp.Compare(a, b))
}

var (
	errOverflow = errors.New("overflow")
	errDivision = errors.New("division by zero")
	errShift    = errors.New("a negative shift")
)

// OnFloats applies an arithmetic operation.
func (op Op) OnFloats(a, b float64) (float64, error) {
	var result float64
	switch op {
	case Negate:
		return -a, nil
	case Minimum:
		return min(a, b), nil
	case Maximum:
		return max(a, b), nil
	case Add:
		result = a + b
	case Subtract:
		result = a - b
	case Multiply:
		result = a * b
	default:
		if b == 0 {
			return 0, errDivision
		}
		result = a / b
	}
	if math.IsInf(result, 0) && !math.IsInf(a, 0) && !math.IsInf(b, 0) {
		return 0, errOverflow
	}
	return result, nil
}

// Query is a checked question about the messages of a schema. Each and Values are
// wrapped in an Each for every list that their paths go through.
type Query struct {
	Each   *Expr   // the subjects; nil for the message itself
	Where  *Expr   // nil keeps everything
	Values []*Expr // what to compute for each subject
	Slots  int     // the number of Item slots
}

// Seconds returns a time as the value of $time.
func Seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())/1e9 }
