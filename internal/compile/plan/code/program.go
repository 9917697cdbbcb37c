// Package code makes of a schema's plan the program that a generator prints: records, which are types in memory, and
// functions of plain statements and terms. It belongs to no language. A printer names what it is given, and has a line
// for each [Kind], [Op], [Action] and [Primitive].
//
// Everything else is decided here: which fields share a member and which may be absent, the form in which each
// operation is computed, the guards of an expression with their errors, the condition under which a field is there, the
// parameters of a function, and what cannot be generated.
//
// All names and texts in a program come from the schema as they are, so a printer must make them safe.
//
// Some words, beside those of package plan:
//
//	form     a type in memory ([Form]); a wire form is called that in full
//	term     an expression of the generated code; a plan.Expr is one of the schema
//	place    a term that has an address. The bit positions of a plan.Place are kept in an extent
//	given    as a user put it in memory, before clamping, rounding and deriving; decoded is as a reader left it
//	refuse   to reject a schema while generating; fail, forbid and raise emit code that fails at run time
//
// The files, in the order in which to read them:
//
//   - What a printer is given: program.go ([Build]), form.go, record.go, bare.go, stmt.go, term.go and primitive.go.
//   - What is known of the whole schema beforehand: survey.go.
//   - A type's functions: declare.go starts each, function.go collects its statements, and body.go walks a struct's plan.
//     context.go and param.go give it its parameters.
//   - A value, for each job: read*.go, write*.go, compare.go and change.go, with list.go, text.go, union.go, layer.go,
//     let.go, layout.go (sizes, padding and hashes) and table.go for both directions.
//   - An expression: expr.go, with arithmetic.go and logic.go. scope.go, reference.go, select.go and unwrap.go find
//     the field that it names, and guard.go holds the conditions under which it has no value.
//   - zero.go spells out a type's zero value, describe.go a member's comment, and component.go the components of entities.
package code

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// Program is all that is generated for some types.
type Program struct {
	// Wanted is the types that were asked for. Their names should not give way to any that a printer makes up.
	Wanted []Declaration
	// Declarations is those and all that they need.
	Declarations []Declaration
	Tables       []*Table
	Components   []Component
	HasEntities  bool // so the components are read and written through a registry of the program's own
}

// Declaration is a record, or else a name for a type that has no record of its own.
type Declaration struct {
	Record *Record
	Alias  *Alias
}

// Codec returns the wire form of what is declared, or nil if that needs arguments.
func (d Declaration) Codec() *Codec {
	if d.Alias != nil {
		return d.Alias.Codec
	}
	return d.Record.Codec
}

// Alias is a name for the form and the codec of a type.
type Alias struct {
	Name  string
	Codec *Codec
}

// Refusal is something in a schema that cannot be generated.
type Refusal struct {
	Where  string // a type, or a field of one
	Reason string
}

// Refusals is the error that names all of them.
type Refusals []Refusal

func (r Refusals) Error() string { return r[0].Where + ": " + r[0].Reason }

// What bounds the work on a hostile schema. Lets and derived fields are written out where they are read from
// outside their struct, and each guard repeats a part of its expression.
const (
	largestTerm    = 1 << 12
	mostSteps      = 1 << 12 // for one expression
	largestProgram = 1 << 21 // in terms and statements, whether they are kept or not
	mostRounds     = 12
)

// builder is one attempt at a program.
type builder struct {
	*Program
	*survey
	records  map[*types.Type]*Record
	queue    []*Record
	envelope *Record
	tables   map[*types.Table]*Table
	codecs   map[codecKey]*Codec
	zeros    map[*types.Type]*Term
	stale    bool // a parameter has turned out to take more than was assumed, so Build makes another attempt

	where    location
	refusals Refusals
	refused  map[Refusal]bool

	depth, steps int // of the expression that is being lowered
	work         int // spent of largestProgram
}

// location is the type and the field that are being generated, which a refusal names.
type location struct{ owner, field string }

// Build returns the program of the named types or, if names is nil, of all that the main file declares.
// If it has anything that cannot be generated, the error is [Refusals].
func Build(s *schema.Schema, names []string) (*Program, error) {
	wanted, err := wantedTypes(s, names)
	if err != nil {
		return nil, err
	}
	known := surveyOf(s, wanted)
	for round := 1; ; round++ {
		b := &builder{Program: &Program{}, survey: known, refused: map[Refusal]bool{}}
		b.records, b.tables, b.codecs = map[*types.Type]*Record{}, map[*types.Table]*Table{}, map[codecKey]*Codec{}
		b.zeros = map[*types.Type]*Term{}
		known.round = round
		b.build(wanted, names == nil)
		if b.stale && round < mostRounds && !b.exhausted() {
			continue
		}
		if b.stale {
			b.refuse("its arguments pass through too many types")
		}
		if b.refusals != nil {
			return nil, b.refusals
		}
		return b.Program, nil
	}
}

func wantedTypes(s *schema.Schema, names []string) (wanted []types.Declared, err error) {
	if names == nil {
		wanted = slices.Clone(s.Declared)
		for _, root := range s.Protocol.Roots() {
			if !slices.ContainsFunc(wanted, func(d types.Declared) bool { return d.Type == root }) {
				wanted = append(wanted, types.Declared{Name: root.Name, Type: root})
			}
		}
	}
	for i, name := range names {
		t, err := s.Type(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names[:i], name) {
			wanted = append(wanted, types.Declared{Name: name, Type: t})
		}
	}
	if len(wanted) == 0 {
		return nil, errors.New("the schema declares no type to generate")
	}
	return wanted, nil
}

func (b *builder) build(wanted []types.Declared, everything bool) {
	for _, d := range wanted {
		b.where = location{owner: d.Name}
		if b.isNamed(d.Type) && d.Type.Name == d.Name {
			b.Wanted = append(b.Wanted, Declaration{Record: b.record(d.Type)})
		} else {
			b.Wanted = append(b.Wanted, Declaration{Alias: &Alias{Name: d.Name}})
		}
	}
	for i, d := range wanted {
		alias := b.Wanted[i].Alias
		if alias != nil {
			b.where = location{owner: d.Name}
			alias.Codec = b.newCodec(d.Type, false)
			b.Declarations = append(b.Declarations, b.Wanted[i])
		}
		for rec := b.records[d.Type]; rec != nil && !rec.declared; {
			b.declareNext()
		}
	}
	b.drain()
	if b.HasEntities || everything {
		b.components()
		b.drain()
	}
}

func (b *builder) drain() {
	for len(b.queue) > 0 {
		b.declareNext()
	}
}

func (b *builder) declareNext() {
	rec := b.queue[0]
	b.queue, rec.declared = b.queue[1:], true
	b.Declarations = append(b.Declarations, Declaration{Record: rec})
	if rec.Type != nil && !b.exhausted() {
		b.declare(rec)
	}
}

// refuse notes that something at the current location cannot be generated. What is made after that is thrown away.
func (b *builder) refuse(format string, args ...any) {
	// Each function meets the same thing again, so it is named once for its type.
	refusal := Refusal{b.where.owner, fmt.Sprintf(format, args...)}
	if b.refused[refusal] || b.exhausted() {
		return
	}
	b.refused[refusal] = true
	if b.where.field != "" {
		refusal.Where += "." + b.where.field
	}
	b.refusals = append(b.refusals, refusal)
}

// attempt reports whether something can be made, and takes back its refusals if it cannot.
func (b *builder) attempt(try func()) bool {
	refusals, refused := b.refusals, b.refused
	b.refusals, b.refused = nil, map[Refusal]bool{}
	try()
	ok := b.refusals == nil
	if !b.exhausted() {
		b.refusals = nil
	}
	b.refusals, b.refused = append(refusals, b.refusals...), refused
	return ok
}

// spend counts work against the program's budget.
func (b *builder) spend(work int) {
	if b.work <= largestProgram && b.work+work > largestProgram {
		b.refuse("the generated code would be too large")
	}
	b.work = min(b.work+work, largestProgram+1)
}

func (b *builder) exhausted() bool { return b.work > largestProgram }
