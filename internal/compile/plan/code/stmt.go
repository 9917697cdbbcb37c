package code

import (
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/bitio"
)

// Action says what a [Stmt] does. The comments name the fields that each uses.
type Action uint8

// The actions.
const (
	Declare Action = iota // Vars, as Terms[0] or else zero. Only Aside gives two, and one of those may be nil
	Assign                // Terms[0] = Terms[1], which share any storage
	Copy                  // Terms[0] becomes a deep copy of Terms[1]; bytes may be copied from a string
	Clear                 // Terms[0] becomes zero, and may keep its storage
	Do                    // Terms[0], for its effect
	Discard               // Terms[0], whose value nothing needs
	If                    // Terms[0], Body, Else
	Switch                // Terms[0], Cases
	Each                  // Body, with Vars[0] as each index of the list Terms[0], or each number below the count Terms[0]
	While                 // Body, with Vars[0] counting from 0, as long as Terms[0] holds
	Break                 // out of the loop; it is never in a switch
	Return                // with Terms[0], or else with the function's Result as it is

	// Fail records a failure of a Kind at the bit Terms[0], unless there is one already. Text is a format for the
	// other Terms, with %d and %#x for integers, %q for text and %v for any of those, a float or a bool.
	Fail
	// FailInRun is Fail for the field Terms[1] of the run Terms[0], or for an earlier one that is not all there.
	FailInRun
	// Leave returns if anything has failed, and puts Text before the failure's path, with Terms in its empty brackets.
	Leave
)

// Stmt is a statement.
type Stmt struct {
	Action     Action
	Vars       []*Var
	Terms      []*Term
	Body, Else []*Stmt
	Cases      []Case
	Kind       bitio.Kind
	Text       string
}

// Case is an arm of a switch. The default has no Values.
type Case struct {
	Values []*Term
	Body   []*Stmt
}

// Function is a job on a value, or a lambda or a block inside one. One that reads or writes has a reader or a writer too.
type Function struct {
	Job    plan.Job
	Params []*Var // of a job: the value first, unless that is the Result
	Result *Var   // it has no name unless statements assign to it
	Body   []*Stmt

	size int // of its terms
}

// prune takes out of a function the variables that nothing reads, which some languages do not allow.
func prune(fn *Function) {
	p := pruner{read: map[*Var]bool{fn.Result: true}}
	for _, s := range fn.Body {
		if s.Action == Do && s.Terms[0].Op == Use && s.Terms[0].Primitive == OnFailure { // it runs last
			p.term(s.Terms[0])
		}
	}
	fn.Body = p.body(fn.Body)
}

// pruner goes backwards, so that it has seen every use of a variable when it comes to what sets it.
// No loop carries a variable from one round to the next but by a statement that also reads it.
type pruner struct{ read map[*Var]bool }

func (p pruner) body(body []*Stmt) (kept []*Stmt) {
	for _, s := range slices.Backward(body) {
		if p.stmt(s) {
			kept = append(kept, s)
		}
	}
	slices.Reverse(kept)
	return kept
}

// stmt reports whether a statement is still needed.
func (p pruner) stmt(s *Stmt) bool {
	s.Body, s.Else = p.body(s.Body), p.body(s.Else)
	for i := range s.Cases {
		s.Cases[i].Body = p.body(s.Cases[i].Body)
	}
	unread := func(v *Var) bool { return !p.read[v] || v == nil }
	switch {
	case s.Action == If && s.Body == nil && s.Else == nil,
		s.Action == Declare && unread(s.Vars[0]) && unread(s.Vars[len(s.Vars)-1]),
		s.Action == Assign && s.Terms[0].Op == Variable && unread(s.Terms[0].Var):
		if len(s.Terms) == 0 || !s.Terms[len(s.Terms)-1].Acts {
			return false
		}
		*s = Stmt{Action: Discard, Terms: s.Terms[len(s.Terms)-1:]}
	case s.Action == Declare && unread(s.Vars[0]):
		s.Vars[0] = nil
	case s.Action == Declare && unread(s.Vars[len(s.Vars)-1]):
		s.Vars[1] = nil
	case s.Action == Each && unread(s.Vars[0]):
		s.Vars[0] = nil
	}
	for _, t := range s.Terms {
		p.term(t)
	}
	return true
}

func (p pruner) term(t *Term) {
	if t.Op == Variable {
		p.read[t.Var] = true
	}
	if t.Function != nil {
		t.Function.Body = p.body(t.Function.Body)
	}
	for _, arg := range t.Args {
		p.term(arg)
	}
}
