package types

// Role says what a field is for.
type Role uint8

// The roles of a field.
const (
	Visible Role = iota // in JSON: a field, a union member, a list item
	Hidden              // a value that JSON leaves out: _name
	Prefix              // a length or a count
	Part                // other bits of the wire form: a tag, a presence bit, padding
)

// Field is a field of a struct, a member of a union, the item of a list, or a part of a wire form.
type Field struct {
	ID   int
	Name string // empty for a list's item and for the root
	Role Role
	Type *Type

	Slot int // index into the struct's Slots, or the union's Members; -1 for padding
	Seq  int // the place of its statement in the struct

	Value *Expr // of a constant, a derived field or a let
	Write *Expr // what an encoder writes; a decoder does not check it
	Echo  *Expr // what it is given on a live connection
	From  *Expr // the baseline of the deltas in it

	Deliver *Delivery

	// Omitted is the part that holds the bits of a field whose type Omits it.
	Omitted *Field

	Let, Clamp, Local, Recover bool
	// Given marks a let or a derived field that carries a value which no other field in JSON does, so that an encoder reads it.
	Given bool
	// Written marks a let that a @write names, and Typed one that declares its type.
	Written, Typed bool
	// World marks the hidden let of `store $world = Table[keys]`.
	World bool
	// Despawn marks the hidden let of `delete $world[key]`.
	Despawn bool
	// Edit marks a hidden let of an edit statement.
	Edit Edit
	// In a world, a Collection field is what the edits inside it make, and a Transient field is left out.
	Collection, Transient bool
	// Restart marks the hidden let of a restart statement.
	Restart bool
	// Shared says that another branch has a field of this name with another shape.
	Shared bool
	// Read says that an expression reads the field, and Opened that one reads inside it or stores it.
	Read, Opened bool
}

// Constant reports whether the field always has one value.
func (f *Field) Constant() bool { return f.Value != nil && f.Value.Op == Const }

// Reserved reports whether the field is written as zero and not checked.
func (f *Field) Reserved() bool { return f.Role != Visible && f.Value == nil && f.Write == nil }

// Computed reports whether an encoder works the field out, and ignores its input.
func (f *Field) Computed() bool { return f.Value != nil && !f.Given || f.Write != nil }

// Expands reports whether the field is a part that holds the bits of compressed or coded data, whose values follow it.
func (f *Field) Expands() bool { return f == CompressedPart || f == CodedPart }

// The fields that every schema has: the root, and the parts of built-in wire forms.
var (
	RootField       = part("", Visible)
	LengthPart      = part("length", Prefix)
	TagPart         = part("tag", Part)
	PresentPart     = part("present", Part)
	TerminatorPart  = part("terminator", Part)
	CompressedPart  = part("compressed", Part)
	IndexPart       = part("index", Part)
	CountPart       = part("count", Part)
	ChangedPart     = part("changed", Part)
	EditPart        = part("edit", Part)
	OrderPart       = part("order", Part)
	ComponentLength = part("length", Part)
	SparePart       = part("spare", Part) // the unused bits of a region's last byte
	TaggingPart     = part("tagging", Part)
	NativePart      = part("", Part) // holds what a native wrote
	CodedPart       = part("coded", Part)
)

func part(name string, role Role) *Field {
	f := &Field{ID: len(builtinFields), Name: name, Role: role, Slot: -1, Seq: -1}
	builtinFields = append(builtinFields, f)
	return f
}

// StmtKind says which statement a [Stmt] is.
type StmtKind uint8

// The statements of a struct.
const (
	FieldStmt  StmtKind = iota // Field; also let, pad and `delete $world`
	AlignStmt                  // Field
	IfStmt                     // Expr; Arms are then and else
	MoreStmt                   // Arms are then and else
	SwitchStmt                 // Expr, Arms
	CheckStmt                  // Expr
	StoreStmt                  // Entry = Expr
	DeleteStmt                 // Entry
	CopyStmt                   // all under the first keys Entry = all under Expr, or nothing if that is nil
)

// Stmt is a statement of a struct.
type Stmt struct {
	Kind  StmtKind
	Seq   int // counts a struct's statements in source order, through branches
	Field *Field
	Expr  *Expr
	Entry *Expr // a Lookup
	Arms  []Arm

	// Ready is the last statement that must have been written before this one can be
	// computed. A statement whose Ready is not before its Seq is late: the encoder comes
	// back to it, in order of Rank.
	Ready, Rank int
	// Ahead says that a derived field names a later one, so the decoder checks it at the struct's end.
	Ahead bool
}

// Late reports whether the encoder has to come back to the statement.
func (s *Stmt) Late() bool { return s.Ready >= s.Seq }

// Arm is a branch of an if or a switch.
type Arm struct {
	Values []*Expr // the constants of a case; none for default
	Body   []*Stmt
}

// Walk calls visit for every statement of a body, through branches, in source order.
func Walk(body []*Stmt, visit func(*Stmt)) {
	for _, s := range body {
		visit(s)
		for _, arm := range s.Arms {
			Walk(arm.Body, visit)
		}
	}
}
