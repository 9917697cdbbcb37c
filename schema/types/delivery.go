package types

// Step is an option of @deliver.
type Step uint8

// The options of @deliver, but for its type.
const (
	StepChannel Step = iota
	StepOnce
	StepJoin
	StepIndex
	StepCount
	StepOffset
	StepTotal
	StepLast
	StepOrder
	StepFirst
	StepNewest
	StepUntil
)

// Delivery is a field's @deliver: how a declared transport passes its bytes on.
type Delivery struct {
	// Cut is the field's type with bytes inside its wrappers. Rest says that it has none, and takes the rest of its region.
	Cut  *Type
	Rest bool
	// As is what the bytes are read as, or nil for the protocol's root.
	// If there are Args, it takes their values from its context.
	As   *Type
	Args []*Expr

	Steps [StepUntil + 1]*Expr // nil for an option that is left out
	Wraps [StepUntil + 1]int   // the bits of the numbers that wrap
}

// DeclaredTransport is a transport that a schema says in its own language.
type DeclaredTransport struct {
	Type   *Type // a datagram, or a frame of a stream
	Stream bool
	// Messages are the types that it delivers messages as. There are none if one type was chosen for all.
	Messages []*Type
}
