package bytecode

// Op is an operation. One that has a Target jumps there as its comment says. A node is given by its index.
type Op uint8

// Control.
const (
	GiveUp Op = iota
	Return
	Jump
	JumpIfWithin // if X&Mask lies from Y to Y+Span
	JumpIfLess   // if X < Y, unsigned
	JumpIfEqual  // if X == Y
	JumpIfFloats // if the comparison Expr holds of X and Y
	Switch       // to Table[X] or Sparse[X], and else to Target
	Repeat       // counts To down, and jumps unless that leaves zero

	// Arithmetic: To = X op Y, which the ranges have shown not to overflow.

	Move
	Here // To = the position
	Add
	Subtract
	Multiply
	Divide    // unsigned; gives up on zero
	Remainder // unsigned; gives up on zero
	And
	Or
	Xor
	ShiftLeft
	ShiftRight
	ShiftRightSigned
	Checked    // the operation of Expr on any integers; gives up unless the result is in Range
	OnFloats   // the operation of Expr
	ToFloat    // of the integer X, which is in XRange
	Widen      // the f64 of the node bits X of a Type
	Narrow     // the node bits of a Type that are nearest to the f64 X
	Apply      // Function of X
	HashPieces // Hash

	// Values in nodes. These jump if there is no value.

	Child    // To = the child of node X that Expr selects, whose field's ID is usually Meta
	Inspect  // To = the number in node X or, as Expr asks, its length, tag or presence. That is its bits if its shape is Meta
	Evaluate // To = Expr, by the interpreter
	Arm      // To = the arm that the switch Stmt takes, by the interpreter

	// Numbers on the wire. A reader puts the number in To, and adds a node for it if there is a Meta.

	SetOrder // to that of Type
	Fixed    // Run
	Fused    // Layout, which takes the place of a reader's runs
	Varint   // When says that it is signed
	Number   // Lane: any other that no run can read
	Sizable  // of X bits
	Bounded  // from X to Y
	Symbol
	Align

	// Other values on the wire, which are those of node X.

	Text       // of Y units
	Skip       // Y units of Mask bits, which have no node
	Quaternion // has a node only if When is set

	// Lengths, lists and regions.

	Rest        // To = the units of Mask bits that are left, less X bytes
	BeginItems  // To = X, the count; jumps if that is zero
	MoreItems   // To = the position; jumps unless an item of at least Mask bits begins before the position X
	AtMark      // jumps if the next bits of Lane are Mask
	NextItem    // counts To up, and jumps; the item began at X, and must end by Y
	IsLast      // jumps if node X is the last item of the list Type
	Rewind      // to the position X
	BeginList   // for $index and $previous
	PassItem    // node X
	EndList     //
	EnterRegion // of X units
	LeaveRegion //

	// Nodes.

	Leaf       // adds one of no bits, with the value X
	Set        // gives node X the shape Meta and the bits Y
	SetInteger // gives node X the integer Y, which is in YRange, as a Type
	MapInteger // makes the integer in node X an enum or a scaled number
	Seal       // gives node X the nodes that follow it
	Close      // seals node X, and ends it here
	Omit       // jumps if node X turns out to be an absent Field
	CountNodes // To = how many there are, plus X
	SkipStore  // counts a store that is not made
	Drop       // the nodes from X on

	// Changes. An old node is one of the baseline's.

	BeginDelta // makes the baseline, as a Type, the old nodes from 0 on
	FindOld    // moves To along the children of old node Y to that of Field; jumps if there is none
	Changes    // the numbers of Run, each as a changed bit and a change of the next child of old node Y from To on
	Patches    // is Changes without parts: it copies a child for each lane, and then changes those that have changed
	CopyOld    // gives node X the value of old node Y
	OldBits    // To = the bits of old node Y
	IsOldNull  // jumps if old node Y is null
	Edits      // of old node Y into node X; To holds the old item for the code at Change, unless Run patches that

	// Writing. A writer's Number and Sizable (of Y bits) write X, and put it in To as a reader would get it.
	// Its Align counts from the position X, or from the region that the program is in if When is set.
	// Its Text writes that of node X, and a zero after it if When is set. Its Close leaves node X.

	Expect // To = the bits of node X, which must have the shape Meta
	IsNull // jumps if node X is null
	Patch  // writes X as a Lane over the zeros at the position Y

	// What the interpreter needs to have in scope.

	EnterFrame // of the struct Type
	Bind       // its Field is node X; an inline one began at the position Y, with the node in To
	NoteStart  // of Stmt
	LeaveFrame
	PushArguments // of the call Type
	PopArguments
	SaveBaseline
	UseBaseline // that of Field; When says that it is inline
	EndBaseline // after Field
	DropBaseline

	// What the interpreter does, with node X.

	Fill     // as a Type
	Change   // of old node Y
	Recover  // the region of a @recover Field
	Deliver  // Field, as a transport's piece
	Reserved // Field, as bits
	ZeroValue
	Let
	LateLet
	Verify
	Effect // the Stmt on a table
)
