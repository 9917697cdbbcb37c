package syntax

import (
	"path/filepath"
	"strings"
)

// File is a parsed schema file.
type File struct {
	Source   *Source
	MSBFirst bool
	Imports  []Import
	Protocol Span      // the protocol block
	Settings []Setting // of that block
	Decls    []*Decl
}

// Name is an identifier. A name from another file keeps its dot: "unity.Bool".
type Name struct {
	Span
	Text string
}

// Import names a built-in library or, when quoted, a file.
type Import struct {
	Name
	Quoted bool
}

// Target returns the name that the import's declarations go by and, if it is quoted, the path of its file.
func (i Import) Target(from *Source) (name, path string) {
	if !i.Quoted {
		return i.Text, ""
	}
	path = filepath.FromSlash(strings.ReplaceAll(i.Text, `\`, "/"))
	name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from.Name), path)
	}
	return name, path
}

// Setting is a line of the protocol block. It has a Type or a Value.
type Setting struct {
	Name
	Type  *Type
	Value *Expr
}

// Decl is a top-level declaration.
type Decl struct {
	Name
	Extent     Span   // from the keyword to the end
	Keyword    string // const, func, enum, type, struct, union, native, component or table
	TypeParams []Name
	Params     []Name
	Type       *Type // an alias's target, an enum's or a union's tag, a native's shape, a table's value
	Value      *Expr // a constant's or a func's value, a component's number
	Keys       []*Type
	Inline     *Name // the field that `struct Name = field` stands for
	Body       []*Stmt
	Members    []Member
	Attributes []Attribute
}

// Member belongs to an enum or a union.
type Member struct {
	Name
	Type  *Type
	Value *Expr
}

// Attribute is an @name, with an argument if it has one.
type Attribute struct {
	Name
	Arg     *Expr
	Options []Option // of @deliver
}

// Option is a `name: value` of an attribute. That of `as` is a type.
type Option struct {
	Name
	Value *Expr
	Type  *Type
}

// Type is a named type with its arguments, or a list.
type Type struct {
	Span
	Name     string // empty for a list
	TypeArgs []*Type
	Args     []*Expr

	Length *Expr // of a list, or the value that ends it
	Until  *Type
	Last   *Name // the field that marks a list's last item
	Item   *Type
}

// StmtKind says which statement a Stmt is.
type StmtKind uint8

// The statements of a struct.
const (
	FieldStmt StmtKind = iota
	IfStmt
	SwitchStmt
	LetStmt
	CheckStmt
	AlignStmt
	PadStmt
	StoreStmt
	DeleteStmt
	RestartStmt
	EditStmt
)

// Stmt is a statement in a struct.
type Stmt struct {
	Span
	Kind       StmtKind
	Name       Name
	Type       *Type // a let may have none
	Value      *Expr // what follows "=", or the subject of if, switch and check
	Target     *Expr // what follows from, store or delete
	Arms       []Arm // of a switch; an if has its then and its else
	Attributes []Attribute
	// AsField is the other reading of a line such as `check Kind`, whose first word is
	// a keyword or a field's name depending on whether its second is a type.
	AsField *Stmt
}

// Arm is a branch of an if or a switch.
type Arm struct {
	Span
	Values []*Expr // none for default, and in an if
	Body   []*Stmt
}

// ExprKind says which expression an Expr is.
type ExprKind uint8

// The expressions.
const (
	Ident    ExprKind = iota // Text; may start with $
	Number                   // Text
	Char                     // Text is the character
	String                   // Text is the value
	Hex                      // Text is the bytes
	Unary                    // Text X
	Binary                   // X Text Y
	Select                   // X.Text
	Call                     // X(Args)
	Index                    // X[Args]
	Run                      // X..Y; Y may be nil
	Rest                     // ... or ... - X
	TypeExpr                 // Type: a type with type arguments, where an expression could stand
	Choice                   // X ? Args[0] : Args[1]
	List                     // [Args]
	Empty                    // {}, which a store gives to some first keys
)

// Expr is an expression. A type without type arguments that stands where an
// expression could, such as the u8 of [u8]T, is parsed as one.
type Expr struct {
	Span
	Kind ExprKind
	Text string
	X, Y *Expr
	Args []*Expr
	Type *Type
}

// Path returns the dotted name that e consists of, or "".
func (e *Expr) Path() string {
	switch {
	case e.Kind == Ident:
		return e.Text
	case e.Kind == Select && e.X.Kind == Ident:
		return e.X.Text + "." + e.Text
	}
	return ""
}

// AsType returns e read as a type, or nil if it does not look like one.
func (e *Expr) AsType() *Type {
	switch {
	case e.Kind == TypeExpr:
		return e.Type
	case e.Kind == Call && e.X.Path() != "":
		return &Type{Span: e.Span, Name: e.X.Path(), Args: e.Args}
	case e.Path() != "":
		return &Type{Span: e.Span, Name: e.Path()}
	}
	return nil
}

// Walk calls visit for e and every expression in it.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	e.X.Walk(visit)
	e.Y.Walk(visit)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}
