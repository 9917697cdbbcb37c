// Package cfamily prints a schema's program, which package code makes of its plan, as C++ or C#. docs/gen-cpp-csharp.md
// describes the result.
//
// The two share their statements and expressions, and differ in a [dialect]. A primitive is a call of the language's
// runtime, which lies in the folders cpp and csharp. The declarations of it that a file uses are copied into that file.
//
// [Language.Print] names the types (names.go, tables.go) and the functions (function.go), prints each function's statements
// (stmt.go, assign.go, failure.go) and terms (term.go, operate.go, primitive.go), and has the dialect put the file together
// (cpp_*.go, csharp_*.go).
//
// Nothing of the schema's text becomes code: names pass through [words], strings through the dialect's quote,
// and comments through [gen.Comment].
package cfamily

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// Language is a language of the family.
type Language struct {
	Name       string
	syntax     *syntax
	newDialect func(*printer) dialect
}

// The languages.
var (
	Cpp    = Language{"C++", &cppSyntax, func(p *printer) dialect { return cpp{p} }}
	CSharp = Language{"C#", &csharpSyntax, newCSharp}
)

// dialect is what a language says in its own way, where a template will not do.
type dialect interface {
	typeName(*code.Form) string
	quote(text string) string
	integer(n types.Int, f *code.Form, exact bool) string
	cast(x expr, from, to *code.Form) expr
	// operation is for what the language's own operator would get wrong. It reports false for the rest.
	operation(b *body, t *code.Term) (expr, bool)
	// template is for the primitives whose template depends on their arguments. It is empty for the rest.
	template(b *body, t *code.Term) string
	// closure returns a block or a lambda as the argument of a template.
	closure(b *body, fn *code.Function) string
	// use returns a primitive, given its template.
	use(b *body, t *code.Term, template string) string
	key(b *body, t *code.Term) string

	copy(b *body, f *code.Form, to expr, from *code.Term)
	clear(b *body, f *code.Form, at expr)

	// These return the declaration of a constant.
	data(name string, t *code.Term) string
	editor(name string, t *code.Term) string
	registry(name string) string

	file(options gen.Options, harness []root) string
}

// syntax is what a language says in its own way, as text. In a format, %s stands for what its comment lists.
type syntax struct {
	primitives map[code.Primitive]string
	reserved   []string // keywords, and the variables that templates declare
	separator  string   // between a namespace, or an enum, and a name in it
	runtime    string   // the namespace of the runtime, with a separator
	internal   string   // before the name of a constant or a function that is no part of the interface
	ownTypes   []string // names that no type can have

	memberName, localName, functionName func(string) string

	numbers      string // before the runtime's functions on numbers
	stringSuffix string // after a literal that is a value, and no part of a message

	failed                  string // the stream
	failedAt, failedAtItems string // the stream, and a step with at most one index, or with more
	inQuotes, inHex         string // a part of an error's message
	asideBytes, asideBits   string // what a writer has set aside

	zero, zeroPlace string // a type
	variable        string // a type, and a name that begins as zero
	reference       string // a type, a name and a place
	discard         string // a value
	byReference     string // a place, as an argument
	sharedTable     string // shared tables, and one of them

	// A pointer that may be null is a variable, a member that holds its own type again, or an entry of a table.

	pointerType, nullPointer               string // the type that a variable points at
	pointerTo, memberPointer, entryPointer string // a place, a member and an entry, for a variable to point at
	pointee, memberValue                   string // a variable or an entry; a member that has been made
	makeMember                             string // a member that may be null, and its type
	memberAddress, null                    string // a member, as what is compared with null
	pointerFlag, variantsFlag              string // what says that a variable or a run of variants is set, unless null does
}

// File is generated code.
type File struct {
	Text string
	*printer
}

type printer struct {
	*code.Program
	*syntax
	dialect
	naming
	comments map[string]string

	component *code.Record // any one component of an entity packet
	records   []*code.Record
	functions []*function // those that have a name, in the order in which they get it
	byCode    map[*code.Function]*function

	where     string            // the declaration that is being printed, after which its constants are named
	constants []string          // their declarations, each after those that it needs
	byValue   map[string]string // their names
	byData    map[*code.Data]string

	registryName, codecClassName string
}

// Generate returns one self-contained file. The error names each thing in the schema that cannot be generated.
func (l Language) Generate(s *schema.Schema, options gen.Options) ([]byte, error) {
	file, err := l.Print(s, options)
	if err != nil {
		return nil, err
	}
	return []byte(file.Text), nil
}

// Print is Generate with the names that it gave.
func (l Language) Print(s *schema.Schema, options gen.Options) (*File, error) {
	if !l.syntax.isNamespace(options.Package) {
		return nil, fmt.Errorf("%q is not a name for a %s namespace", options.Package, l.Name)
	}
	names := slices.Clip(options.Types)
	if options.Harness && s.Protocol.Roots() == nil {
		return nil, errors.New("a harness needs the type of the messages: give the protocol a root, or name a type with -t")
	}
	for _, t := range s.Protocol.Roots() {
		if options.Harness && names != nil {
			names = append(names, s.NameOf(t))
		}
	}
	program, err := gen.Build(s, names, l.Name)
	if err != nil {
		return nil, err
	}
	p := &printer{Program: program, syntax: l.syntax, comments: s.Comments(), byCode: map[*code.Function]*function{}}
	p.byValue, p.byData = map[string]string{}, map[*code.Data]string{}
	p.gatherRecords()
	p.dialect = l.newDialect(p)
	p.nameTypes()
	p.nameFunctions()
	for next := 0; next < len(p.functions); next++ { //nolint:intrange // printing one may name more
		p.print(p.functions[next])
	}
	var harness []root
	if options.Harness {
		harness = p.roots(s.Protocol)
	}
	return &File{p.file(options, harness), p}, nil
}

// gatherRecords lists the records that are types in memory.
func (p *printer) gatherRecords() {
	for _, d := range p.Declarations {
		if d.Record != nil && !d.Record.Bare {
			p.records = append(p.records, d.Record)
		}
	}
	if p.HasEntities {
		p.component = componentRecord(p.Components)
		p.records = append(p.records, p.component)
	}
}

// The methods of File give the names in it, for code that is generated beside it.

// Records returns the structs and enums.
func (f *File) Records() []*code.Record { return f.records }

// Component returns the record of an entity's components, or nil. Its first member says which of the others it is.
func (f *File) Component() *code.Record { return f.component }

// Type returns the name of a form.
func (f *File) Type(form *code.Form) string { return f.typeName(form) }

// CodecClass returns the name of the C# class that has the functions.
func (f *File) CodecClass() string { return f.codecClassName }

// Member returns the name of a member.
func (f *File) Member(m *code.Member) string { return f.members[m] }

// Function returns the name of a codec's function.
func (f *File) Function(c *code.Codec, job plan.Job) string { return f.codecFunction(c, job).name }
