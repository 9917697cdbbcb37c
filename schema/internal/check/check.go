package check

import (
	"fmt"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// Limits on a schema.
const (
	MaxSource    = 4 << 20 // bytes in all files
	maxInstances = 16384   // of generics
	maxChain     = 256     // generics, aliases, constants or funcs that lead to each other; also bounds loops over cyclic types
	maxCost      = 4096    // operations in one expression
	maxBytes     = 1 << 25 // of padding, or in a component's bytespan
	maxListDepth = 8       // lists inside lists that a path goes through
	maxIDs       = 1 << 20 // what a value's node has room for
	maxName      = 200     // bytes in a type's name, beyond which it is cut
	maxSteps     = 1 << 25 // of work in all; a step is about one comparison
	stepsPerItem = 128     // for a statement, a member, a type or an operation, which also take memory
)

// Config is what the checker is handed.
type Config struct {
	Main      *syntax.Source
	Prefix    string                            // "unity." when Main is that library
	ReadFile  func(path string) (string, error) // for quoted imports
	Libraries map[string]string                 // the source of each, by name
	Natives   map[string]Native
	Defines   map[string]string // -D
	Root      string            // -t
	Transport string            // --transport
}

// Checker holds a checked schema, and the names that queries may use.
type Checker struct {
	Schema *types.Schema

	config     Config
	errors     *syntax.Errors
	main       *file
	files      []*file // imports before their importers
	byPath     map[string]*file
	sourceSize int
	overrides  map[string]override // by the constant's full name

	interned   map[string]*types.Type // anonymous types, so that equal ones are identical
	origins    map[*types.Type]place  // where each type is written, for the errors that finish finds
	fieldNames map[*types.Field]int   // the offset of the name of each field of a struct
	waiting    map[*types.Type]func() // bodies that are not checked yet
	queue      []*types.Type          // every type that has been in waiting, in order
	later      []func()               // checks that need sizes and traits
	lengthOnly map[parameterOf]bool   // the answers of scheduler.onlyLength
	tables     int                    // the next table's ID
	sealed     bool                   // the schema is in use, so a query must not change its fields

	// What the limits count.
	instances int
	steps     int
	latest    place // of the last statement or type that was checked
	funcDepth int   // of the funcs being inlined
	calls     int   // all that the outermost of those has led to
	depth     int   // of aliases and constants being resolved
}

// file is a parsed file, with its declarations and imports by name.
type file struct {
	*syntax.File
	prefix  string // of its names elsewhere: "" or "unity."
	order   bitio.Order
	decls   map[string]*decl
	ordered []*decl
	imports map[string]*file
	loading bool // its imports are being loaded, so to meet it again is a cycle
	private bool // a library that only the transport uses
}

// decl is a declaration, with what it has been checked as so far.
type decl struct {
	*syntax.Decl
	file       *file
	name       string // with the file's prefix
	resolving  bool   // it is being checked, so to meet it again is a cycle
	constant   *types.Expr
	terminates *bool                   // whether a func never calls itself, once that is known
	instances  map[string]*types.Type  // by a key made of their arguments
	tables     map[string]*types.Table // likewise
}

type place struct {
	source *syntax.Source
	offset int
}

// Schema checks a schema and what it imports. The error lists every fault found.
func Schema(config Config) (*Checker, error) {
	c := &Checker{
		Schema:     types.NewSchema(),
		config:     config,
		errors:     &syntax.Errors{},
		byPath:     map[string]*file{},
		overrides:  map[string]override{},
		interned:   map[string]*types.Type{},
		origins:    map[*types.Type]place{},
		fieldNames: map[*types.Field]int{},
		waiting:    map[*types.Type]func(){},
		lengthOnly: map[parameterOf]bool{},
	}
	c.latest.source = config.Main
	c.main = c.load(config.Main, config.Prefix)
	if !c.errors.Any() {
		c.gatherOverrides()
		c.numberComponents()
		c.protocol()
		c.declarations()
		c.finish()
	}
	if err := c.errors.Err(); err != nil {
		return nil, err
	}
	c.sealed = true
	return c, nil
}

// spend counts work, and reports whether checking may go on. A query is too short to need counting.
func (c *Checker) spend(steps int) bool {
	if c.sealed {
		return true
	}
	c.steps += steps
	if c.steps > maxSteps {
		message := fmt.Sprintf("the schema passes the limit of %d steps of checking", maxSteps)
		c.errors.Stop(c.latest.source, c.latest.offset, message)
	}
	return !c.errors.Full()
}

// spendOnItem spends the steps of one declaration or statement, and notes its place for the error at the limit.
func (c *Checker) spendOnItem(s *scope, at syntax.Span) bool {
	if !c.sealed {
		c.latest = place{s.source, at.Start}
	}
	return c.spend(stepsPerItem)
}
