// Package types holds the checked form of a schema: types, the statements of
// structs, and expressions. Generics are already instantiated and constants
// folded. Nothing here changes once a schema has loaded, and callers must not change it.
//
// A [Schema] (protocol.go) leads to every [Type] (type.go). A struct's body is a list of [Stmt], most of which
// declare a [Field] (field.go). Lengths, conditions and computed values are an [Expr] (expr.go), whose integers are
// an [Int] (int.go). The options of @deliver are in delivery.go, and those of the edit statement in edit.go.
package types

import (
	"math"

	"github.com/pktool/pktool/schema/bitio"
)

// Kind says what a type is. The comments name the fields of [Type] that each kind uses.
type Kind uint8

// The kinds of type.
const (
	Invalid Kind = iota

	Bool
	Integer   // Width, Signed, Swapped, Min, Max. Unless Signed, the wire holds the value less Min
	Sizable   // uint(n) or sint(n) with a width known at run time: Args[0], Signed
	Bounded   // int(min, max) with bounds known at run time: Args
	Varint    // Signed
	Enum      // Elem, Members, Open
	Float     // Width, Swapped
	Quantized // Quantizer
	Scaled    // Elem, Step, Offset, Decimal
	Quat      // Width of each code; Elem is its shape
	Bytes     // Length
	Bitstring // Length
	String    // Length, Encoding
	CString   // Encoding
	Pad       // Args[0] bytes, counted from the field Args[1] if there is one

	List   // Length, Fields[0]
	Struct // Body, Fields, Slots, Params, Inline
	Union  // Fields and Members in step; the tag is Elem, or else Args[0]; Default

	Optional   // Elem
	Sized      // Elem, Length in units of Width bits; Reversed
	Terminated // Elem, Width set bits
	Compressed // Elem, Length, Algorithm
	Call       // Elem given the run-time arguments Args
	Native     // Native, TypeArgs, Args, Parts; Elem is its shape
	Delta      // Elem
	Entity     // ByName; Elem is its shape
	Variant
	Variants

	Null   // no value: an empty optional, a union member without a payload
	Opaque // bytes that could not be read as their type, such as invalid text
	JSON   // JSON text whose type is known only while encoding

	Peek   // Elem, which is read and not consumed
	Coded  // Codes; Elem is its shape
	Via    // Elem in the bytes that Layer gives
	Padded // Length, Encoding; Elem is its shape
)

// Encoding is the encoding of a string on the wire.
type Encoding uint8

// The encodings.
const (
	UTF8 Encoding = iota
	UTF16
	Latin1
	Charset // the one that Type.Charset names
)

// Unbounded is the MaxBits of a type that has no largest size.
const Unbounded = math.MaxInt64

// Type describes how a value lies on the wire.
type Type struct {
	ID    int
	Kind  Kind
	Name  string // as a schema would write it, shortened if it is very long
	Order bitio.Order

	// Shape is the type of the value once wrappers such as optional, sized and delta are
	// taken off. It is nil when that depends on a branch. A value's nodes have shapes as their types.
	Shape    *Type
	Nullable bool
	// MinBits and MaxBits bound the size on the wire.
	MinBits, MaxBits int64
	Traits           Traits

	Width           int
	Signed, Swapped bool
	Reversed        bool // the region is read from its last byte to its first
	Min, Max        Int  // of every kind of integer
	Quantizer       bitio.Quantizer
	Step, Offset    float64
	Decimal         bitio.Decimal // Step and Offset exactly, if its Unit is not zero
	Encoding        Encoding
	Charset         string // an IANA name
	Algorithm       string
	Codes           []string // the bits of each symbol, in the order of reading; "" for one that is never sent
	Layer           *Type
	Length          Length
	Elem            *Type
	Args            []*Expr

	Members []Member // sorted by value
	Open    bool
	// Default is the member of a union that takes every other tag.
	// Its type is a struct of tag and value, and its Member has a number that no other has.
	Default               *Field
	Fields                []*Field
	Body                  []*Stmt
	Slots                 []string // the distinct names of a struct's fields
	Params                []*Expr  // the parameters whose values are known only at run time
	Inline                int      // the slot that `struct Name = field` stands for, or -1
	Omits                 bool     // @omit: a field of this type is absent, not null, where its Inline field is
	Merges                bool     // @merge: in a world, what a value lacks is kept from the one before
	Collection, Transient bool     // the attributes, which pass to the fields of this type
	Writes                bool     // a field of the struct has a Write
	Key                   *Field   // a struct's @key field

	// Declaration is the declared name without arguments, such as "unity.List", and TypeArgs its type arguments.
	Declaration string
	TypeArgs    []*Type
	Native      string   // the name that the Go code is registered under
	Parts       []*Field // what a native reads and writes through
	ByName      bool
}

// Traits are facts about a type and everything in it.
type Traits uint16

// The traits.
const (
	UsesBaseline Traits = 1 << iota // has a delta that reads the message's baseline
	UsesTables                      // reads or changes a table
	HasDelta                        // has a delta, pktool's or an engine's
	Greedy                          // reads to the end of the enclosing region
	Aligns                          // its bits depend on its position in a byte
	Pads                            // its bits depend on its position in the region
	Dynamic                         // it mentions a value of an enclosing struct
	Atomic                          // a struct that a delta sends whole; see docs/wire-formats.md
	LooksBack                       // reads $previous or $index
	HasVariants                     // has a variant or a run of them
	ReadsChannel                    // reads $channel
	Delivers                        // has a field with @deliver
	Restarts                        // has a restart statement
	ReadsSender                     // reads $from
	ReadsConnect                    // reads $connect, which is the first of its context's arguments
	Echoes                          // has a field with @echo
)

// Has reports whether t has any of the traits.
func (t *Type) Has(traits Traits) bool { return t.Traits&traits != 0 }

// LengthKind says how a length is found.
type LengthKind uint8

// The kinds of length.
const (
	Prefixed   LengthKind = iota // an integer of type Prefix comes first
	Counted                      // Count gives it
	ToEnd                        // the rest of the region, less Count bytes if there is a Count
	Until                        // items until a Prefix that equals Count
	UntilLast                    // items up to and with the first whose field Last is true
	SelfEnding                   // compressed data that ends where its own stream does
)

// Length is the length of a list, a string, some bytes or a region.
type Length struct {
	Kind   LengthKind
	Prefix *Type
	Count  *Expr
	Last   string
}

// Member is a named number of an enum, or the tag of a union's member.
type Member struct {
	Name  string
	Value Int
}

// Class returns the class that a value of type t has in expressions.
func (t *Type) Class() Class {
	switch t.Kind {
	case Bool:
		return BoolClass
	case Integer, Sizable, Bounded, Varint, Enum:
		return IntClass
	case Float, Quantized, Scaled:
		return FloatClass
	case Bytes, String, CString, Pad, Opaque:
		return TextClass
	}
	return NodeClass
}

// FloatWidth returns the width of the float that holds a number of type t, or 0 if t is not a float.
func (t *Type) FloatWidth() int {
	switch t.Kind {
	case Float:
		return t.Width
	case Quantized:
		return 32
	case Scaled:
		return 64
	}
	return 0
}

// UnitBits returns the bits in what the length of a string, some bytes or a region counts.
func (t *Type) UnitBits() int {
	switch {
	case t.Kind == Sized:
		return t.Width
	case t.Kind == Bitstring:
		return 1
	case t.Encoding == UTF16:
		return 16
	}
	return 8
}

// Member returns the index of the member with that value, or -1.
func (t *Type) Member(value Int) int {
	// Most enums count from 0, so that a value is its own index.
	if value.hi == 0 && value.lo < uint64(len(t.Members)) && t.Members[value.lo].Value == value {
		return int(value.lo)
	}
	low, high := 0, len(t.Members)
	for low < high {
		middle := (low + high) / 2
		switch t.Members[middle].Value.Compare(value) {
		case 0:
			return middle
		case -1:
			low = middle + 1
		default:
			high = middle
		}
	}
	return -1
}

// Field returns the first field or union member with that name, or nil.
func (t *Type) Field(name string) *Field {
	for _, f := range t.Fields {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Types that every schema has, under the first IDs. Values whose own type cannot hold them,
// such as JSON input that is out of range, and the results of expressions, have these types.
var (
	InvalidType = builtin(&Type{Kind: Invalid, Name: "invalid"})
	NullType    = builtin(&Type{Kind: Null, Name: "null"})
	OpaqueType  = builtin(&Type{Kind: Opaque, Name: "bytes"})
	JSONType    = builtin(&Type{Kind: JSON, Name: "JSON"})
	BoolType    = builtin(&Type{Kind: Bool, Name: "bool", MinBits: 1, MaxBits: 1})
	IntType     = builtin(&Type{Kind: Integer, Name: "i64", Width: 64, Signed: true, Min: MinInt, Max: Signed(math.MaxInt64)})
	UintType    = builtin(&Type{Kind: Integer, Name: "u64", Width: 64, Max: MaxInt})
	FloatType   = builtin(&Type{Kind: Float, Name: "f64", Width: 64})
	TextType    = builtin(&Type{Kind: String, Name: "string"})
	BytesType   = builtin(&Type{Kind: Bytes, Name: "bytes"})
	VariantType = builtin(&Type{Kind: Variant, Name: "variant"})
	SenderType  = builtin(&Type{Kind: Enum, Name: "$from", Members: []Member{
		{"client", Signed(int64(Client))}, {"server", Signed(int64(Server))},
	}})
	ErrorKindType = builtin(enumOf("$error",
		bitio.Truncated, bitio.Range, bitio.Constant, bitio.Checksum, bitio.Check,
		bitio.Trailing, bitio.Limit, bitio.State, bitio.Value))
)

func enumOf(name string, kinds ...bitio.Kind) *Type {
	t := &Type{Kind: Enum, Name: name, Declaration: name}
	for i, kind := range kinds {
		t.Members = append(t.Members, Member{string(kind), Signed(int64(i))})
	}
	return t
}

var (
	builtinTypes  []*Type
	builtinFields []*Field
)

func builtin(t *Type) *Type {
	t.ID, t.Shape, t.Inline = len(builtinTypes), t, -1
	builtinTypes = append(builtinTypes, t)
	return t
}

// NewSchema returns a schema that holds only the types and fields that every schema has.
func NewSchema() *Schema {
	return &Schema{
		Named:  map[string]*Type{},
		Types:  append([]*Type(nil), builtinTypes...),
		Fields: append([]*Field(nil), builtinFields...),
	}
}
