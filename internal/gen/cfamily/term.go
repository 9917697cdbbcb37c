package cfamily

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

var (
	boolForm   = &code.Form{Kind: code.Bool}
	countForm  = &code.Form{Kind: code.Count, Bits: 32, Signed: true}
	int64Form  = &code.Form{Kind: code.Integer, Bits: 64, Signed: true}
	uint64Form = &code.Form{Kind: code.Integer, Bits: 64}
	stringForm = &code.Form{Kind: code.String}
	bytesForm  = &code.Form{Kind: code.Bytes}
	// unitForm is that of an item of UTF-16 text, which both languages have a type of their own for.
	unitForm = &code.Form{Kind: code.Integer, Bits: 16}
)

// term returns a term, in its own type or in one that the language widens to that by itself.
// A pointer is what it points at, but for a variable or a member, which is itself.
func (b *body) term(t *code.Term) expr {
	//exhaustive:enforce
	switch t.Op {
	case code.Literal:
		return b.literal(t, false)
	case code.Variable:
		return primary(b.name(t.Var))
	case code.Select:
		return b.term(t.Args[0]).dot(b.members[t.Member])
	case code.Deref:
		return b.place(t.Args[0])
	case code.Address:
		return b.place(t)
	case code.Convert:
		if widens(t.Args[0].Form, t.Form) {
			return b.term(t.Args[0])
		}
		return b.exact(t)
	case code.Operate:
		return b.operate(t)
	case code.Use:
		return b.primitive(t)
	case code.Call:
		return b.call(t)
	case code.Block, code.Lambda:
		return primary(b.closure(b, t.Function))
	case code.Shared:
		return primary(b.shared(t))
	case code.TableOf:
		return b.term(t.Args[0]).dot(b.tablePath(t.Table))
	case code.Key:
		return primary(b.key(b, t))
	case code.Compose, code.CodecOf: // fill and the dialect's editor take these apart
	}
	return primary("")
}

// exact returns a term in its own type.
func (b *body) exact(t *code.Term) expr {
	switch t.Op {
	case code.Literal:
		return b.literal(t, true)
	case code.Convert:
		from := t.Args[0]
		if t.Form.Kind == code.Wide {
			return b.cast(b.exact(from), from.Form, t.Form)
		}
		if from.Op == code.Convert && widens(from.Args[0].Form, from.Form) {
			from = from.Args[0]
		}
		return b.cast(b.term(from), from.Form, t.Form)
	}
	return b.term(t)
}

func (b *body) terms(terms []*code.Term) string {
	codes := make([]string, len(terms))
	for i, t := range terms {
		codes[i] = b.term(t).code
	}
	return strings.Join(codes, ", ")
}

func isPlainInteger(f *code.Form) bool { return f.Kind == code.Integer || f.Kind == code.Count }

func bounds(f *code.Form) (r plan.Range) {
	r.Min, r.Max = types.WidthRange(f.Bits, f.Signed)
	return r
}

// widens reports whether both languages convert a number without being asked.
func widens(from, to *code.Form) bool {
	return isPlainInteger(from) && isPlainInteger(to) && bounds(from).Inside(bounds(to))
}

func converted(t *code.Term, to *code.Form) *code.Term {
	if t.Form.Is(to) {
		return t
	}
	return &code.Term{Op: code.Convert, Form: to, Args: []*code.Term{t}}
}

// uncast returns what a conversion converts, or any other term as it is.
func uncast(t *code.Term) *code.Term {
	if t.Op == code.Convert {
		return t.Args[0]
	}
	return t
}

// place returns what a pointer points at.
func (b *body) place(pointer *code.Term) expr {
	switch {
	case pointer.Op == code.Literal:
		return primary(fmt.Sprintf(b.zeroPlace, b.typeName(pointer.Form.Elem)))
	case pointer.Op == code.Address && pointer.Args[0].Op == code.Literal:
		return primary(fmt.Sprintf(b.zeroPlace, b.typeName(pointer.Args[0].Form)))
	case pointer.Op == code.Address:
		return b.term(pointer.Args[0])
	case pointer.Op == code.Select:
		return primary(fmt.Sprintf(b.memberValue, b.term(pointer)))
	case pointer.Op == code.Variable && b.nullable[pointer.Var], isUse(pointer, code.GetEntry):
		return prefixed(fmt.Sprintf(b.pointee, b.term(pointer)))
	}
	return b.term(pointer)
}

// pointer returns a pointer as one that may be null.
func (b *body) pointer(t *code.Term) string {
	switch {
	case t.Op == code.Literal:
		return strings.ReplaceAll(b.nullPointer, "%s", b.typeName(t.Form.Elem))
	case t.Op == code.Variable && b.nullable[t.Var]:
		return b.name(t.Var)
	case t.Op == code.Select:
		return fmt.Sprintf(b.memberPointer, b.term(t))
	case isUse(t, code.GetEntry):
		return fmt.Sprintf(b.entryPointer, b.term(t))
	}
	return fmt.Sprintf(b.pointerTo, b.place(t))
}

func (b *body) literal(t *code.Term, exact bool) expr {
	f := t.Form
	switch {
	case f.Kind == code.Bool:
		return primary(strconv.FormatBool(t.Min != types.Int{}))
	case f.Kind == code.String:
		return primary(b.quote(t.Text) + b.stringSuffix)
	case f.Kind == code.Float:
		return prefixed(b.float(t.Float, f.Bits))
	case f.Kind == code.Wide:
		narrow := &code.Form{Kind: code.Integer, Bits: 64, Signed: t.Min.Negative()}
		return b.cast(prefixed(b.integer(t.Min, narrow, true)), narrow, f)
	case f.Kind == code.Enum || f.Kind == code.Tag:
		at := f.Record.Type.Member(t.Min)
		if at >= 0 && b.enumerals[f.Record][at] != "" {
			return primary(b.typeName(f) + b.separator + b.enumerals[f.Record][at])
		}
		return b.cast(prefixed(b.integer(t.Min, underlying(f), false)), underlying(f), f)
	case f.IsInteger():
		return prefixed(b.integer(t.Min, f, exact))
	}
	return primary(fmt.Sprintf(b.zero, b.typeName(f)))
}

// prefixed returns code that is primary, but that it may begin with a sign, a star or a cast.
func prefixed(code string) expr {
	if strings.ContainsAny(code[:1], "-*(") {
		return expr{code, prefix}
	}
	return primary(code)
}

// underlying returns the integer of an enum or a tag.
func underlying(f *code.Form) *code.Form {
	return &code.Form{Kind: code.Integer, Bits: f.Bits, Signed: f.Signed}
}

// float returns code for exactly v, as a float of 32 or 64 bits.
func (p *printer) float(v float64, size int) string {
	if math.IsNaN(v) || math.IsInf(v, 0) || v == 0 && math.Signbit(v) {
		bits, ofBits := math.Float64bits(v), code.Float64OfBits
		if size == 32 {
			bits, ofBits = uint64(math.Float32bits(float32(v))), code.Float32OfBits
		}
		raw := &code.Term{Form: &code.Form{Kind: code.Integer, Bits: size}, Range: plan.Range{Min: types.Unsigned(bits)}}
		return p.newBody().term(&code.Term{Op: code.Use, Primitive: ofBits, Args: []*code.Term{raw}}).code
	}
	text := strconv.FormatFloat(v, 'g', -1, size)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	if size == 32 {
		return text + "f"
	}
	return text
}

func (b *body) call(t *code.Term) expr {
	var callee *function
	if t.Codec != nil {
		callee = b.codecFunction(t.Codec, t.Job)
	} else {
		callee = b.byCode[jobIn(t.Record.Functions, t.Job)]
	}
	b.callees = append(b.callees, callee)
	var args []string
	if t.Job != plan.Compare {
		args = append(args, b.stream())
	}
	for i, arg := range t.Args {
		args = append(args, b.argument(callee.params[i].Form, arg))
	}
	return primary(b.referTo(callee) + "(" + list(args...) + ")")
}

func (b *body) argument(param *code.Form, t *code.Term) string {
	switch {
	case param.MayBeNull:
		return b.pointer(t)
	case param.Kind == code.Pointer && !isTables(param):
		return fmt.Sprintf(b.byReference, b.place(t))
	}
	return b.term(t).code
}
