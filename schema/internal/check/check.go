// Package check turns parsed schema files into checked types. It resolves names,
// folds constants, instantiates generics, and orders each struct's derived fields.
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
	maxInstances = 16384
	maxChain     = 256 // generics that instantiate each other
	maxCost      = 4096
	maxIDs       = 1 << 20 // what a value's node has room for
	maxName      = 200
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

// Native is what the checker needs to know of a native's Go side.
type Native struct {
	Parts            [][2]string // name and type
	MinBits, MaxBits int64
	Traits           types.Traits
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
	overrides  map[string]override

	interned         map[string]*types.Type
	origins          map[*types.Type]place
	fieldNames       map[*types.Field]int   // the offset of the name of each field of a struct
	waiting          map[*types.Type]func() // bodies that are not checked yet
	queue            []*types.Type
	lengthOnly       map[parameterOf]bool
	later            []func() // checks that need sizes and traits
	instances        int
	steps            int
	latest           place // of the last statement or type that was checked
	tables           int
	sealed           bool // the schema is in use, so a query must not change its fields
	funcDepth, calls int  // of the funcs being written out, and all that the outermost has called
	depth            int  // of aliases and constants being resolved
}

type file struct {
	*syntax.File
	prefix  string // of its names elsewhere: "" or "unity."
	order   bitio.Order
	decls   map[string]*decl
	ordered []*decl
	imports map[string]*file
	loading bool
	private bool // a library that only the transport uses
}

type decl struct {
	*syntax.Decl
	file      *file
	name      string // with the file's prefix
	resolving bool
	constant  *types.Expr
	ends      *bool // whether a func never calls itself, once that is known
	instances map[string]*types.Type
	tables    map[string]*types.Table
}

type place struct {
	source *syntax.Source
	offset int
}

// scope says what names mean at a place.
type scope struct {
	file     *file
	source   *syntax.Source
	typeArgs map[string]typeArg
	values   map[string]*types.Expr // parameters
	body     *body                  // of the enclosing struct
	query    *query
	chain    *link
}

// link is a step in a chain of generics that instantiate each other.
type link struct {
	decl   *decl
	args   []*types.Expr
	outer  *link
	length int
}

func (f *file) scope() *scope { return &scope{file: f, source: f.Source} }

// Schema checks a schema and what it imports. The error lists every fault found.
func Schema(config Config) (*Checker, error) {
	c := &Checker{
		Schema: types.NewSchema(), config: config, errors: &syntax.Errors{},
		byPath: map[string]*file{}, overrides: map[string]override{},
		interned: map[string]*types.Type{}, origins: map[*types.Type]place{}, waiting: map[*types.Type]func(){},
		lengthOnly: map[parameterOf]bool{}, fieldNames: map[*types.Field]int{},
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

// declarations checks everything that takes no parameters.
func (c *Checker) declarations() {
	for _, f := range c.files {
		for _, d := range f.ordered {
			switch {
			case f.private:
			case !c.count(f.scope(), d.Span):
				return
			case d.Keyword == "const":
				c.constant(d)
			case d.Keyword == "func":
				c.endsItself(d)
			case len(d.TypeParams)+len(d.Params) > 0:
			case d.Keyword == "table":
				c.table(f.scope(), d, nil, d.Span)
			default:
				t := c.instantiate(f.scope(), d, nil, nil, d.Span)
				c.Schema.Named[d.name] = t
				if f == c.main {
					c.Schema.Named[d.Text] = t
					c.Schema.Declared = append(c.Schema.Declared, types.Declared{Name: d.Text, Type: t})
				}
			}
		}
	}
	for next := 0; next < len(c.queue) && !c.errors.Full(); next++ {
		c.force(c.queue[next])
	}
}

func (c *Checker) fail(s *scope, at syntax.Span, message string) {
	c.errors.Add(s.source, at.Start, message)
}

// spend counts work, and reports whether checking may go on. A query is too short to need counting.
func (c *Checker) spend(steps int) bool {
	if c.sealed {
		return true
	}
	c.steps += steps
	if c.steps > maxSteps {
		c.errors.Stop(c.latest.source, c.latest.offset, fmt.Sprintf("the schema passes the limit of %d steps of checking", maxSteps))
	}
	return !c.errors.Full()
}

// count is spend for one item of the schema's text.
func (c *Checker) count(s *scope, at syntax.Span) bool {
	if !c.sealed {
		c.latest = place{s.source, at.Start}
	}
	return c.spend(stepsPerItem)
}

func (c *Checker) failType(s *scope, at syntax.Span, message string) *types.Type {
	c.fail(s, at, message)
	return types.InvalidType
}

// register gives a new type its ID.
func (c *Checker) register(s *scope, at syntax.Span, t *types.Type) *types.Type {
	if len(c.Schema.Types) >= maxIDs || len(c.Schema.Fields) >= maxIDs-1024 {
		return c.failType(s, at, fmt.Sprintf("the schema passes the limit of %d types or fields", maxIDs))
	}
	if len(t.Name) > maxName {
		t.Name = string([]rune(t.Name[:maxName])) + "…"
	}
	c.spend(stepsPerItem)
	t.ID, t.Order, t.Inline = len(c.Schema.Types), s.file.order, -1
	if c.sealed {
		return t // a query's conversion, which no value has as its shape
	}
	c.Schema.Types = append(c.Schema.Types, t)
	c.origins[t] = place{s.source, at.Start}
	return t
}

func (c *Checker) newField(f *types.Field) *types.Field {
	f.ID = len(c.Schema.Fields)
	c.Schema.Fields = append(c.Schema.Fields, f)
	return f
}

// postpone leaves a type's body until something looks inside it, so that types may mention each other.
func (c *Checker) postpone(t *types.Type, check func()) {
	if t.Kind != types.Invalid {
		c.waiting[t] = check
		c.queue = append(c.queue, t)
	}
}

func (c *Checker) force(t *types.Type) {
	check := c.waiting[t]
	if check != nil {
		delete(c.waiting, t)
		check()
	}
}
