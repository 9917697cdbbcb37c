package cfamily

import (
	"fmt"
	"regexp"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// hole matches what a template leaves open:
//
//	#1      the first argument; #1. and #1[ go into it, #:1 has exactly its type, and &#1 is passed by reference
//	#?1     the first of the two names in the parentheses that follow if the argument is true, and else the second
//	#T, #E  the type of the result, and that of its items
//	#R      a statement that returns
//	#S      the statements that follow, to the end of the function
//	#C      the registry of the components
//	@       the reader or the writer
var hole = regexp.MustCompile(`(&?)#(:?)([1-9])([.\[]?)|#\?([1-9])\((\w+) (\w+)\)|#[A-Z]|@`)

func (b *body) primitive(t *code.Term) expr {
	switch t.Primitive {
	case code.IsNull:
		return b.isNull(t.Args[0], true)
	case code.Choose:
		return conditional(b.term(t.Args[0]), b.exact(t.Args[1]), b.exact(t.Args[2]))
	}
	template := b.template(b, t)
	if template == "" {
		template = b.primitives[t.Primitive]
	}
	return primary(b.use(b, t, template))
}

// isNull returns the condition that a pointer, a variant or a run of variants is null, or that it is not.
func (b *body) isNull(t *code.Term, is bool) expr {
	var flag string // the member that says that it is set, if it has one
	value := b.term(t)
	switch {
	case t.Form.Kind == code.Variants:
		flag = b.variantsFlag
	case t.Form.Kind == code.Variant || isUse(t, code.GetEntry):
	case t.Op == code.Select:
		value = primary(fmt.Sprintf(b.memberAddress, value))
	case t.Op == code.Variable && b.nullable[t.Var]:
		flag = b.pointerFlag
	default:
		return primary(fmt.Sprint((t.Op == code.Literal) == is))
	}
	switch {
	case flag != "" && is:
		return unary("!", value.dot(flag))
	case flag != "":
		return value.dot(flag)
	case is:
		return binary(value, "==", primary(b.null))
	}
	return binary(value, "!=", primary(b.null))
}

// expand fills in the holes of a primitive's template.
func (b *body) expand(t *code.Term, template string) string {
	return hole.ReplaceAllStringFunc(template, func(found string) string {
		parts := hole.FindStringSubmatch(found)
		switch {
		case parts[3] != "":
			return b.operand(t.Args[parts[3][0]-'1'], parts[1] != "", parts[2] != "", parts[4])
		case parts[5] != "" && t.Args[parts[5][0]-'1'].Min.Uint64() != 0:
			return parts[6]
		case parts[5] != "":
			return parts[7]
		}
		switch found {
		case "#T":
			return b.typeName(t.Form)
		case "#E":
			return b.typeName(t.Form.Elem)
		case "#R":
			return b.returning(nil)
		case "#S":
			rest := b.inner(b.fn)
			rest.statements(b.rest)
			b.rest, b.usesStream = nil, true
			return rest.String()
		case "#C":
			return b.componentRegistry()
		}
		return b.stream()
	})
}

func (b *body) operand(t *code.Term, byReference, exact bool, next string) string {
	switch {
	case byReference && t.Form.Kind == code.Pointer:
		return fmt.Sprintf(b.byReference, b.place(t)) + next
	case byReference:
		return fmt.Sprintf(b.byReference, b.place(&code.Term{Op: code.Address, Args: []*code.Term{t}})) + next
	case next != "":
		return b.exact(t).operand() + next
	case exact:
		return b.exact(t).code
	}
	return b.term(t).code
}

func (p *printer) componentRegistry() string {
	if p.registryName == "" {
		name := p.global(p.functionName("components"))
		p.registryName = p.internal + name
		p.constants = append(p.constants, p.registry(name))
	}
	return p.registryName
}
