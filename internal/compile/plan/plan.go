// Package plan lowers checked types, once for each job, to statements and expressions that belong to no language.
// The codec assembles its bytecode from a plan, and package code makes of it the program that a generator prints.
//
// A plan decides what each of them would otherwise have to work out: which fields are read as one run, what waits
// for later fields, which places have to be noted, what a change consists of, and what an expression's value can be.
// The plain interpreter does not use it, so that their agreement is a test of both.
//
// [Planner.Routine] lowers a struct or a union for one [Job], to statements whose fields hold lowered values.
// No message passes through here: a plan is made before any is read.
//
// Some words, here and in package code:
//
//	change    what a delta sends after its changed bit; the plain form is a value sent whole
//	derived   a field `name T = expr`: a writer computes it, and a reader verifies it
//	reserved  a hidden field that nothing computes: it is written as zero, and not checked
//	late      a derived field that needs later ones: a writer leaves a placeholder, and patches it
//	run       adjacent numbers under one bounds check ([Run]); in an expression, the fields a..b (types.Run)
//	seq       a statement's number in its struct, in source order through all branches
//
// The files:
//
//	plan.go       jobs, routines and the planner
//	stmt.go       the statements of a routine
//	structure.go  lowers a struct's body to those: fuses runs, and postpones what waits for later fields
//	value.go      the ways in which a value lies on the wire, and the lowering of a type to one
//	expr.go       expressions, each with its range, which range.go works out
//	place.go      the fields whose position an expression measures
//	outline.go    which branches of a struct lie around each field
//	parts.go      the graph of which types hold which, for recursion
package plan

import (
	"math"

	"github.com/pktool/pktool/schema/types"
)

// Job is what a routine does with a value.
type Job uint8

// The jobs.
const (
	Read       Job = iota
	ReadChange     // of a struct that a delta sends field by field
	Write
	WriteChange // of a struct that a delta sends field by field. Nothing waits in it, and no place is noted
	Compare     // of two values, as the wire would carry them. It has only branches and the fields that a writer is given
)

// Reads reports whether the job takes its value from the wire. The others are given theirs.
func (j Job) Reads() bool { return j == Read || j == ReadChange }

// Changes reports whether the job is on a change.
func (j Job) Changes() bool { return j == ReadChange || j == WriteChange }

// Routine is one job on a struct or a union.
type Routine struct {
	Type   *types.Type
	Job    Job
	Params []Param // nil if they may be anything

	Body   []Stmt   // of a struct
	Places []*Place // the fields whose bit positions Body has to note
	Waits  []*Wait  // the waits in Body that are not Certain, each of which needs a flag

	// ByWriting says that Compare has no Body: writing may change what is given, so both values have to be written.
	ByWriting bool

	Tag     Value   // of a union that has its own
	GivenBy *Expr   // the tag of one that has not
	Members []Value // in step with the type's Fields
	Other   Value   // the payload of the default member, without the struct that holds it and its tag
}

// Param is what is known of the arguments for one of a type's parameters.
type Param struct {
	Range       // of an integer
	MayBeAbsent bool
}

// Planner lowers types as they are asked for, and keeps the results. The zero Planner is ready for use.
// It is not safe for concurrent use.
type Planner struct {
	routines map[routineKey]*Routine
	inlined  map[*Call]*Routine
}

type routineKey struct {
	t   *types.Type
	job Job
}

// Routine returns a job on a struct or a union, for any arguments.
func (p *Planner) Routine(t *types.Type, job Job) *Routine {
	key := routineKey{t, job}
	if p.routines == nil {
		p.routines = map[routineKey]*Routine{}
	}
	if p.routines[key] == nil {
		p.routines[key] = Lower(t, job, nil)
	}
	return p.routines[key]
}

// Inline returns the routine of a call, specialized to the ranges of its arguments.
func (p *Planner) Inline(call *Call) *Routine {
	if len(call.Args) == 0 {
		return p.Routine(call.Callee, call.Job)
	}
	if p.inlined == nil {
		p.inlined = map[*Call]*Routine{}
	}
	if p.inlined[call] == nil {
		var params []Param
		for _, arg := range call.Args {
			params = append(params, Param{arg.Range, arg.MayBeAbsent})
		}
		p.inlined[call] = Lower(call.Callee, call.Job, params)
	}
	return p.inlined[call]
}

// Lower returns a job on a struct or a union, for some arguments or, if params is nil, for any.
func Lower(t *types.Type, job Job, params []Param) *Routine {
	l := newLowering(&Routine{Type: t, Job: job, Params: params})
	if t.Kind == types.Union {
		l.union()
	} else {
		l.structure()
	}
	return l.Routine
}

// LowerValue returns a job on a value of any type, such as a message's root or a table's entry.
func LowerValue(t *types.Type, job Job) Value {
	l := newLowering(&Routine{Job: job})
	if job.Changes() {
		return l.change(t)
	}
	return l.value(t)
}

// LowerExpr lowers an expression that is read from outside its struct, where no field is sure to be there and none has a place.
func LowerExpr(e *types.Expr) *Expr { return newLowering(&Routine{Job: Compare}).expr(e) }

// LowerAtEnd lowers an expression on the fields of a struct, for when all of that has been read.
func LowerAtEnd(t *types.Type, e *types.Expr) *Expr {
	l := newLowering(&Routine{Type: t, Job: Read})
	l.seq = math.MaxInt
	return l.expr(e)
}

// lowering is a routine that is being made.
type lowering struct {
	*Routine
	outline *Outline
	taken   Branches               // those around the current statement
	seq     int                    // of the first statement that has not run
	places  map[int]*Place         // by placeKey
	lets    map[*types.Field]*Expr // the values of those that have run without waiting
	fields  []*Field               // given their places at the end, since a later statement may measure them
}

func newLowering(r *Routine) *lowering {
	return &lowering{Routine: r, outline: OutlineOf(r.Type), places: map[int]*Place{}, lets: map[*types.Field]*Expr{}}
}
