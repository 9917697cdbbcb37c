package code

import (
	"math"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Op says what a [Term] is. The comments name the fields that each uses.
type Op uint8

// The kinds of term.
const (
	Literal  Op = iota // Min for an integer or a bool, Float, or Text; of any other form, its zero
	Variable           // Var
	Select             // Member of Args[0]
	Deref              // what the pointer Args[0] points at
	Address            // of Args[0], which is a place, or a compound value that lives as long as the pointer
	Convert            // Args[0] in another form; an integer wraps around
	Operate            // Operator on one or two Args of one form, but that a shift's count is unsigned. An integer wraps around
	Use                // Primitive with Args
	Call               // the function of Record for Job: Args are its value and then the rest of its Params
	Compose            // a record of which Members are Args, and the others zero
	Block              // the Body of Function, for a primitive to run. A return ends only that
	Lambda             // Function as a value
	Shared             // Data, which is made once for the whole program
	TableOf            // Table, among the tables Args[0]
	Key                // of Table, from Args
	CodecOf            // Codec
)

// Term is an expression. Unless it Acts, it has no effect and is safe to evaluate whatever its operands hold.
type Term struct {
	Op   Op
	Form *Form
	Args []*Term
	// Range bounds an integer, as long as nothing has failed and no guard of the term holds.
	plan.Range
	Acts bool // it reads or writes, so it has to run just once

	Float     float64
	Text      string
	Operator  types.Op
	Primitive Primitive
	Var       *Var
	Member    *Member
	Members   []*Member
	Record    *Record
	Job       plan.Job
	Function  *Function
	Data      *Data
	Table     *Table
	Codec     *Codec

	size int // the terms in it, counting each as often as it is printed
}

// Var is a parameter or a local variable. Its name is any text, and need not differ from others.
type Var struct {
	Name string
	Form *Form
}

// Data is a constant that is too large to repeat. One of its fields is set, beside Near.
type Data struct {
	Near string // the field that needs it, for its name

	Quantizer, Scale, Code *types.Type
	Clamps                 bool    // the scale does
	Run                    *Run    // its names and widths
	Items                  []*Term // a constant list
	Zero                   *Term   // the schema's zero value of a type
	Hash                   *types.Expr
}

// Run describes fields that are read under one check of the bounds, so that a failure can still name its field.
type Run struct {
	Names  []string
	Widths []int
}

// made completes a term.
func made(t Term) *Term {
	t.size = 1
	if t.Function != nil {
		t.size += t.Function.size
	}
	for _, arg := range t.Args {
		t.size = min(t.size+arg.size, math.MaxInt32/2)
		t.Acts = t.Acts || arg.Acts
	}
	if t.Op != Literal {
		t.Range = t.Form.bounds()
	}
	return &t
}

// within returns the term with what else is known of its value.
func (t *Term) within(r plan.Range) *Term {
	if t.Op == Literal || !t.Form.IsInteger() {
		return t
	}
	narrowed := *t
	narrowed.Range = plan.Range{Min: r.Min.Clamp(t.Min, t.Max), Max: r.Max.Clamp(t.Min, t.Max)}
	return &narrowed
}

func integer(n types.Int) *Term {
	r := plan.Range{Min: n, Max: n}
	return made(Term{Form: holding(r), Range: r})
}

func number(n int) *Term { return convert(integer(types.Signed(int64(n))), countForm) }

func truth(v bool) *Term {
	return made(Term{Form: boolForm, Range: plan.Range{Min: types.Truth(v), Max: types.Truth(v)}})
}

var always, never = truth(true), truth(false)

func float(v float64) *Term { return made(Term{Form: float64Form, Float: v}) }

func text(v string) *Term { return made(Term{Form: stringForm, Text: v}) }

func zeroOf(f *Form) *Term { return made(Term{Form: f}) }

func (t *Term) isTrue() bool { return t.Op == Literal && t.Min != types.Int{} }

func (t *Term) isFalse() bool { return t.Op == Literal && t.Min == types.Int{} }

func (v *Var) term() *Term { return made(Term{Op: Variable, Form: v.Form, Var: v}) }

func (t *Term) dot(m *Member) *Term {
	if m.whole {
		return t
	}
	return made(Term{Op: Select, Form: m.Form, Member: m, Args: []*Term{t}})
}

func (t *Term) deref() *Term {
	if t.Op == Address {
		return t.Args[0]
	}
	return made(Term{Op: Deref, Form: t.Form.Elem, Args: []*Term{t}})
}

func (t *Term) address() *Term {
	if t.Op == Deref {
		return t.Args[0]
	}
	return made(Term{Op: Address, Form: pointerTo(t.Form), Args: []*Term{t}})
}

// isPlace reports whether the term has an address.
func (t *Term) isPlace() bool {
	switch t.Op {
	case Variable, Deref, Shared:
		return true
	case Select:
		return t.Args[0].isPlace()
	}
	return t.Op == Use && (t.Primitive == Item || t.Primitive == Held && t.Args[0].isPlace())
}

func (t *Term) present() *Term { return use(Present, boolForm, t) }

func (t *Term) held() *Term { return use(Held, t.Form.Elem, t) }

func (t *Term) item(index *Term) *Term {
	if t.Form.Kind == Units {
		return use(Item, unsigned(16), t, index)
	}
	if t.Form.Kind == Bytes {
		return use(Item, unsigned(8), t, index)
	}
	return use(Item, t.Form.Elem, t, index)
}

func (t *Term) length() *Term {
	switch {
	case t.Op == Literal:
		return number(len(t.Text))
	case t.Form.Kind == Bitstring:
		return use(BitCount, countForm, t)
	}
	return counted(Length, t)
}

// use returns a primitive that has no effect.
func use(p Primitive, result *Form, args ...*Term) *Term {
	return made(Term{Op: Use, Form: result, Primitive: p, Args: args})
}

// act returns a primitive that has an effect.
func act(p Primitive, result *Form, args ...*Term) *Term {
	return made(Term{Op: Use, Form: result, Primitive: p, Args: args, Acts: true})
}

// counted is use for a primitive that counts something in a message.
func counted(p Primitive, args ...*Term) *Term { return use(p, countForm, args...).within(counts) }

func shared(form *Form, data Data) *Term { return made(Term{Op: Shared, Form: form, Data: &data}) }

// noteField says which field the constants in a term are for, unless they are known to be for another.
func (t *Term) noteField(name string) {
	if t.Data != nil && t.Data.Near == "" {
		t.Data.Near = name
	}
	for _, arg := range t.Args {
		arg.noteField(name)
	}
}

// same reports whether two terms are written alike.
func (t *Term) same(other *Term) bool {
	if t == other {
		return true
	}
	alike := t.Op == other.Op && t.size == other.size && t.Operator == other.Operator && t.Primitive == other.Primitive &&
		t.Var == other.Var && t.Member == other.Member && t.Table == other.Table && t.Op <= Use && t.Form.Is(other.Form)
	if alike && t.Op == Literal {
		return t.Min == other.Min && math.Float64bits(t.Float) == math.Float64bits(other.Float) && t.Text == other.Text
	}
	return alike && slices.EqualFunc(t.Args, other.Args, (*Term).same)
}

// convert returns a number or text in another form.
func convert(t *Term, to *Form) *Term {
	from := t.Form
	switch {
	case from.Is(to) || !from.isScalar() || !to.isScalar(): // a form is no scalar only after a refusal
		return t
	case t.Op == Literal && to.isNumber():
		return convertLiteral(t, to)
	case t.Op == Convert && t.keepsValue() && (to.Kind == Float) == (t.Args[0].Form.Kind == Float) && !t.leavesWide(to):
		return convert(t.Args[0].within(t.Range), to)
	case t.Op == Use && t.Primitive == Choose && from.Kind == Float && to.Bits == 32:
		// A float32 is not widened on the way.
		return choose(t.Args[0], convert(t.Args[1], to), convert(t.Args[2], to))
	case from.Kind == Wide && to.IsInteger() && !to.Is(uint64Form):
		return converted(converted(t, uint64Form), to).within(t.rangeIn(to))
	case to.Kind == Wide && !from.Is(int64Form) && !from.Is(uint64Form):
		return converted(convert(t, holding(t.Range)), to)
	}
	return converted(t, to)
}

func converted(t *Term, to *Form) *Term {
	return made(Term{Op: Convert, Form: to, Args: []*Term{t}}).within(t.rangeIn(to))
}

// rangeIn returns the range of a term once it has been converted.
func (t *Term) rangeIn(to *Form) plan.Range {
	if t.Form.IsInteger() && t.Inside(to.bounds()) {
		return t.Range
	}
	return to.bounds()
}

// leavesWide reports whether t is the step through 64 bits that a wide integer takes to a form.
func (t *Term) leavesWide(to *Form) bool { return t.Args[0].Form.Kind == Wide && to.Kind != Wide }

// keepsValue reports whether a conversion loses nothing.
func (t *Term) keepsValue() bool {
	from := t.Args[0]
	if t.Form.IsInteger() {
		return from.Form.IsInteger() && from.Inside(t.Form.bounds())
	}
	return t.Form.Kind != Float || from.Form.Kind == Float && from.Form.Bits < t.Form.Bits
}

func convertLiteral(t *Term, to *Form) *Term {
	if to.Kind == Float {
		v := t.Float
		if t.Form.IsInteger() {
			v = t.Min.Float64()
		}
		if to.Bits == 32 {
			v = float64(float32(v))
		}
		return made(Term{Form: to, Float: v})
	}
	n := t.Min
	if to.IsInteger() && !t.Inside(to.bounds()) {
		n = wrapped(n, to.Bits, to.Signed)
	}
	return made(Term{Form: to, Range: plan.Range{Min: n, Max: n}})
}

// wrapped returns the low bits of a number.
func wrapped(n types.Int, bits int, signed bool) types.Int {
	unused := 64 - bits
	if signed {
		return types.Signed(n.Int64() << unused >> unused)
	}
	return types.Unsigned(n.Uint64() << unused >> unused)
}

// unwidened undoes the widening of a float32, or the copying of bytes to a string.
func unwidened(t *Term) *Term {
	if t.Op == Convert && !t.Form.IsInteger() && t.keepsValue() {
		return t.Args[0]
	}
	return t
}
