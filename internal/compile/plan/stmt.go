package plan

import "github.com/pktool/pktool/schema/types"

// Stmt is a statement of a struct's routine. It is one of the pointer types in this file.
type Stmt interface{ Source() *types.Stmt }

type sourced struct{ stmt *types.Stmt }

// Source returns the statement that was lowered.
func (s sourced) Source() *types.Stmt { return s.stmt }

// The statements that take bits.
type (
	// Field reads or writes one field.
	Field struct {
		sourced
		Field *types.Field
		Value Value
		// Change is set in ReadChange and WriteChange, where the field is a changed bit and, if that is set, Change.
		// It is sent as Value if the baseline took a branch without the field.
		Change Value
		// Always says that the field is in no branch and cannot be omitted, so that every value of the struct has it.
		Always   bool
		Baseline *Expr  // of the deltas in it, if it names one
		Place    *Place // if something measures it
		// Computed is what a writer writes in place of its input. Late says that it is known only at the field's [Patch].
		Computed *Expr
		Late     bool
		// Then runs after the field, unless that turns out to be absent: its [Verify], or the [Postpone] of that or of its Patch.
		Then Stmt
	}

	// Run is two or more numbers of fixed widths that lie together in one bit order, so that one bounds check serves all.
	// None is measured, and none has a Then but the Verify of a constant.
	Run struct {
		sourced
		Fields []*Field
		Bits   int
	}

	// Align goes to the next byte of the region, over bits that are zero.
	Align struct{ sourced }
)

// The statements that choose.
type (
	// If runs Then or Else. With no Condition it is `if more`.
	If struct {
		sourced
		Condition  *Expr
		Then, Else []Stmt
	}

	// Switch runs the case that has the subject's value, or else the default. With neither it fails.
	Switch struct {
		sourced
		Subject *Expr
		Cases   []Case
	}
)

// Case is an arm of a switch. It has only the values that the subject can take, and a default has none.
type Case struct {
	Arm    int
	Values []*types.Expr
	Body   []Stmt
}

// The statements that take no bits.
type (
	// Let gives a field that is not on the wire its value.
	Let struct {
		sourced
		Field *types.Field
		Value *Expr
	}

	// Zero gives a field the zero value of its type: a @local one, or a reserved one in a change.
	Zero struct {
		sourced
		Field *types.Field
	}

	// Check fails unless its condition holds.
	Check struct {
		sourced
		Condition *Expr
	}

	// Verify fails unless a constant or a derived field that was read holds Want. A hash reads the field's Own bits as zeros.
	Verify struct {
		sourced
		Field *types.Field
		Want  *Expr
		Own   *Place
	}

	// Patch writes a late field over its placeholder.
	Patch struct {
		sourced
		Field *Field
	}

	// Table stores, copies or deletes entries, as its source says. Value is nil where that has none.
	Table struct {
		sourced
		Entry, Value *Expr
	}

	// Postpone notes that a statement which has to wait was reached.
	Postpone struct {
		sourced
		Wait *Wait
	}

	// Resume runs a statement that had to wait, if it was reached and has not run yet.
	Resume struct {
		sourced
		Wait *Wait
	}
)

// Wait is a statement that can run only after later ones.
type Wait struct {
	Stmt Stmt
	// Certain says that it is always reached and is resumed in one place, so that nothing needs noting.
	Certain bool

	source *types.Stmt
	taken  Branches
	lower  func() Stmt // makes Stmt at the first Resume, when the fields that it needs are known to be there
}

// Around returns the branches in which the statement stands.
func (w *Wait) Around() Branches { return w.taken }
