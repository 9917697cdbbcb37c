package gengo

import (
	"math"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// encode writes the body of Encode.
func (f *function) encode() {
	f.begin()
	if f.owner.Kind == types.Union {
		f.encodeUnion()
		return
	}
	f.declareExtents()
	f.statements(f.owner.Body, single(func(stmt *types.Stmt) {
		switch field := stmt.Field; {
		case stmt.Kind == types.AlignStmt:
			f.named("", "", func() { f.line("w.Align()") })
		case field == nil || field.Let:
			f.effect(stmt)
		case !field.Local:
			f.plainField(field)
			f.onField(field, func() { f.encodeField(stmt) })
		}
	}))
	f.settle()
}

func (f *function) encodeField(stmt *types.Stmt) {
	field, s := stmt.Field, f.siteOf(stmt.Field)
	switch {
	case f.owner.computed(field) && f.isLate(field.Value):
		if field.Type.MinBits != field.Type.MaxBits {
			f.refuse("it is derived from what follows it, and its own size varies (a sized<T>(%s) can carry its own length)", field.Type.Name)
		}
		at := f.extent(field)
		f.measured(field, func() { f.line("w.Zeros(%d)", field.Type.MinBits) })
		f.postpone(stmt, stmt.Rank, func() {
			f.onField(field, func() {
				value := f.guarded(f.expr(field.Value))
				if !value.constant() {
					value.code = f.local("value", value.code)
				}
				f.line("w.Patch(%s, func(w *replicate.Writer) {\n%s\n})", at, f.closure(func() { f.writeValue(site{t: s.t, clamp: s.clamp}, value) }))
			})
		})
	case f.owner.computed(field):
		f.measured(field, func() { f.writeValue(s, f.guarded(f.expr(field.Value))) })
		if field.Given {
			f.verifyGiven(field)
		}
	case field.Reserved() && field.Slot >= 0 && !zeroIsZeroBits(field.Type):
		f.refuse("the hidden field %s is a %s, whose zero value may not be zero bits", field.Name, field.Type.Name)
	case field.Reserved() && field.Slot >= 0 && wire.ForbidsZeroBits(field.Type):
		f.measured(field, func() { f.writeInt(field.Type, intConstant(field.Type.Members[0].Value), false) })
	case field.Reserved():
		f.measured(field, func() { f.line("w.Zeros(%s)", f.reservedBits(field.Type)) })
	default:
		s.baseline = f.baselineFor(field)
		f.measured(field, func() { f.write(s) })
		f.verifyLater(stmt)
	}
}

// verifyLater checks a derived field that is set by hand, once the fields that it asks about have been written.
func (f *function) verifyLater(stmt *types.Stmt) {
	if field := stmt.Field; field.Value != nil {
		f.postpone(stmt, math.MaxInt, func() { f.onField(field, func() { f.verify(field, "w.Pos()") }) })
	}
}

// zeroIsZeroBits reports whether the codec is sure to write zero bits for a hidden field of type t.
func zeroIsZeroBits(t *types.Type) bool {
	if t.Kind != types.List {
		return wire.FamilyOf(t.Kind) != wire.Compound && t.Length.Prefix == nil
	}
	item := t.Fields[0].Type
	return t.Length.Kind == types.Counted && (item.Kind == types.Bool || item.Kind == types.Float || item.Kind == types.Integer && (item.Signed || !item.Min.Negative()))
}

func (f *function) reservedBits(t *types.Type) string {
	switch {
	case t.Kind == types.Pad:
		return f.padding(t)
	case t.MinBits == t.MaxBits && t.MinBits <= 8*bitio.DefaultLimit:
		return types.Signed(t.MinBits).String()
	case t.Kind == types.Sizable:
		return f.width(t)
	case (t.Kind == types.Bytes || t.Kind == types.Bitstring) && t.Length.Kind == types.Counted && !f.isLate(t.Length.Count):
		n := clamped(f.guarded(f.length(t.Length.Count)), zero, types.Signed(math.MaxInt32/8))
		return operand(n.as("int"), 4) + " * " + types.Signed(int64(t.UnitBits())).String()
	}
	f.refuse("the reserved %s has no fixed size", t.Name)
	return "0"
}

// writeValue writes the result of an expression as a value of s's type.
func (f *function) writeValue(s site, value term) {
	switch goType := f.goType(s.t); value.class {
	case types.IntClass:
		f.writeInt(s.t, value, s.clamp)
		return
	case types.FloatClass:
		s.place = place(f.local("value", narrowed(value, goType)))
	case types.TextClass:
		s.place = place(f.local("value", value.as(goType)))
	default:
		s.place = place(value.code)
	}
	f.write(s)
}

func (f *function) encodeUnion() {
	rec := f.owner
	f.line("switch v.Tag {")
	for i, field := range rec.Fields {
		f.where = rec.Name + "." + field.Name
		f.line("case %s:", rec.constants[i])
		f.named("", "", func() {
			tag := intConstant(rec.Members[i].Value)
			if rec.Elem != nil {
				f.writeInt(rec.Elem, tag, false)
				return
			}
			given := f.expr(rec.Args[0])
			f.failIf(compare(given, types.NotEqual, tag), "w.Pos()",
				problem{bitio.Value, literally(field.Name) + " has the tag " + tag.code + ", but the union is given %d", []string{given.typed(wide(given))}})
		})
		if m := rec.memberOf[field]; m != nil {
			f.named(field.Name, "", func() { f.write(site{t: field.Type, place: f.self.dot(m.name)}) })
		}
	}
	f.line("default:")
	f.failIf("true", "w.Pos()", problem{bitio.Value, "%d is not a tag of " + literally(rec.Name), []string{"v.Tag"}})
	f.line("}")
}
