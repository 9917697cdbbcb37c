package code

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// zero returns the schema's zero value of a type. The interpreter works the value out, so the two cannot differ.
func (b *builder) zero(t *types.Type) (*Term, *bitio.Error) {
	if b.zeros[t] != nil || b.exhausted() {
		return cmp.Or(b.zeros[t], zeroOf(b.formOf(t))), nil
	}
	node, err := b.schema.Codec.Zero(t)
	b.spend(node.Descendants() / 8)
	if err != nil {
		return nil, err
	}
	z := b.literalOf(t, b.formOf(t), node)
	b.spend(z.size)
	if z.Op != Literal || z.Form.Kind != Compound {
		z = shared(z.Form, Data{Zero: z})
	}
	b.zeros[t] = z
	return z, nil
}

func (b *builder) needZero(t *types.Type) *Term {
	z, err := b.zero(t)
	if err != nil {
		b.refuse("%s has no zero value: %s", t.Name, err.Message)
		return zeroOf(b.formOf(t))
	}
	return z
}

// isZero reports whether a term is what memory holds before anything is put there.
func (t *Term) isZero() bool { return t.same(zeroOf(t.Form)) }

// literalOf returns a term of a form for a zero value of a type.
func (b *builder) literalOf(t *types.Type, form *Form, n codec.Node) *Term {
	t = inMemory(t)
	switch {
	case n.Null() && form.Kind != Compound && form.Kind != Pointer || b.exhausted():
	case form.Kind == Pointer:
		return b.literalOf(t, form.Elem, n).address()
	case form.Kind == Optional:
		if t.Kind == types.Optional {
			t = t.Elem
		} else if b.bare[t] {
			t = b.record(t).inner
		}
		return use(Some, form, b.literalOf(t, form.Elem, n))
	case form.Kind == Bool:
		return truth(n.Bool())
	case form.IsInteger():
		return convert(integer(n.Int()), form)
	case form.Kind == Float:
		return convert(float(n.Float()), form)
	case form.Kind == Quaternion:
		return use(Identity, form)
	case form.Kind >= String && form.Kind <= Bitstring:
		return textLiteral(form, n)
	case form.Kind == List && n.Len() > 0: // whose items are all alike
		return use(Repeated, form, b.literalOf(t.Shape.Fields[0].Type, form.Elem, n.First()), number(n.Len()))
	case form.Kind == Compound:
		return b.recordLiteral(b.detailed(form.Record.Type), n)
	}
	return zeroOf(form)
}

func textLiteral(form *Form, n codec.Node) *Term {
	switch {
	case n.Len() == 0:
		return zeroOf(form)
	case strings.Trim(string(n.Bytes()), "\x00") != "" && form.isScalar():
		return convert(text(string(n.Bytes())), form)
	}
	return use(ZeroText, form, number(n.Len()))
}

func (b *builder) recordLiteral(rec *Record, n codec.Node) *Term {
	whole := Term{Op: Compose, Form: rec.Form}
	set := func(m *Member, t *Term) {
		if !t.isZero() {
			whole.Members, whole.Args = append(whole.Members, m), append(whole.Args, t)
		}
	}
	add := func(f *types.Field, t *types.Type, value codec.Node) {
		m := rec.memberOf[f]
		switch {
		case m == nil:
		case m.optional:
			set(m, use(Some, m.Form, b.literalOf(t, m.Form.Elem, value)))
		default:
			set(m, b.literalOf(t, m.Form, value))
		}
	}
	t := rec.Type
	switch {
	case t.Default != nil && n.First().Field() == t.Default:
		other := slices.Collect(n.First().Items())
		set(rec.Tag, convert(integer(other[0].Int()), rec.Tag.Form))
		add(t.Default, t.Default.Type.Fields[1].Type, other[1])
	case rec.Tag != nil:
		set(rec.Tag, convert(integer(n.Int()), rec.Tag.Form))
		fallthrough
	default:
		for child := range n.Children() {
			if rec.memberOf[child.Field()] != nil {
				add(child.Field(), heldType(child.Field()), child)
			}
		}
	}
	fields := inlineFields(t)
	at := slices.IndexFunc(fields, func(f *types.Field) bool { return f.Type.Shape == n.Type() || len(fields) == 1 })
	if at >= 0 && !n.Null() {
		add(fields[at], heldType(fields[at]), n)
	}
	if whole.Args == nil {
		return zeroOf(rec.Form)
	}
	return made(whole)
}
