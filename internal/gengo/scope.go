package gengo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// scope is a struct whose fields expressions read.
type scope struct {
	*generator
	owner *record
	self  place
	// decoded says that the fields hold what the wire carries. Otherwise they hold what a user
	// put there, and reading one clamps it, quantizes it or derives it as an encoder would.
	decoded bool
	taken   []branch  // those that the code is inside
	in      *function // nil for a struct inside the receiver
}

// of returns the scope of another value of the same struct.
func (s *scope) of(self place) *scope {
	return &scope{generator: s.generator, owner: s.owner, self: self, decoded: s.decoded}
}

// takes returns the condition under which a branch is taken, once its statement is reached.
func (s *scope) takes(b branch) string {
	condition := "false"
	switch b.stmt.Kind {
	case types.MoreStmt:
		condition = string(s.self.dot(s.owner.tails[b.stmt].name))
	case types.IfStmt:
		condition = s.expr(b.stmt.Expr).code
	default:
		subject, arms := s.expr(b.stmt.Expr), b.stmt.Arms
		isDefault := arms[b.arm].Values == nil
		if !isDefault {
			arms = arms[b.arm:][:1]
		}
		var matches []string
		for _, arm := range arms {
			for _, value := range arm.Values {
				if match := compare(subject, types.Equal, constant(value)); match != "false" {
					matches = append(matches, match)
				}
			}
		}
		if matches != nil {
			condition = strings.Join(matches, " || ")
		}
		if isDefault {
			return not(condition)
		}
		return condition
	}
	if b.arm == 1 {
		return not(condition)
	}
	return condition
}

// reaches returns the condition under which any of the statements is reached.
func (s *scope) reaches(stmts ...*types.Stmt) string {
	some := "false"
	for _, stmt := range stmts {
		all := "true"
		for _, b := range s.owner.branches[stmt] {
			if !slices.Contains(s.taken, b) {
				all = and(all, s.takes(b))
			}
		}
		some = or(some, all)
	}
	return some
}

// reference is a value that an expression names: one at a site, or else one that is computed.
type reference struct {
	site
	computed *term
	guards   []guard
}

func (s *scope) refuseReference(e *types.Expr, format string, args ...any) reference {
	return reference{site: site{t: types.InvalidType}, computed: new(s.refuseExpr(e, format, args...))}
}

func (s *scope) reference(e *types.Expr) reference {
	switch e.Op {
	case types.FieldRef:
		if s.owner == nil || e.Owner != s.owner.Type {
			return s.refuseReference(e, "%s is read inside a type argument", e.Source)
		}
		return s.field(e, e.Fields)
	case types.Lookup:
		entry, guards := s.entry(e)
		get := entry.table + ".Get(" + entry.key + ")"
		unknown := guard{get + " == nil", bitio.State, e.Source + " is unknown: no message stored it, or it has been forgotten", true}
		lost := unknown
		lost.when, lost.absent = entry.table+".Lost("+entry.key+")", false
		return reference{site: site{t: e.Table.Value, place: place("*replicate.Deref(" + get + ")")}, guards: append(guards, lost, unknown)}
	case types.Select:
		return s.selection(e)
	}
	return reference{site: site{t: types.InvalidType}, computed: new(s.expr(e))}
}

// field returns whichever of some fields with one name is there.
func (s *scope) field(e *types.Expr, fields []*types.Field) reference {
	var stmts []*types.Stmt
	for _, f := range fields {
		stmt := s.owner.stmtOf[f]
		if !slices.ContainsFunc(s.owner.branches[stmt], func(b branch) bool { return !slices.Contains(s.taken, b) }) {
			stmts = []*types.Stmt{stmt}
			break
		}
		stmts = append(stmts, stmt)
	}
	f := stmts[0].Field
	for _, other := range stmts[1:] {
		if o := other.Field; o.Type != f.Type || o.Clamp != f.Clamp || o.Value != nil || f.Value != nil {
			return s.refuseReference(e, "%s is read outside its branches, which give it different forms", e.Source)
		}
	}
	ref := reference{site: site{t: f.Type, clamp: f.Clamp}, guards: onlyIf("true", []guard{absentWhen(not(s.reaches(stmts...)), e)})}
	switch {
	case f.Let || !s.decoded && s.owner.computed(f):
		ref.computed = new(s.derived(f))
		ref.computed.guards = nil // its own statement raises them
	case !s.decoded && f.Reserved():
		if ref.computed = new(standIn(e.Class)); f.Type.Kind != types.Bool && (f.Type.Kind != types.Integer || !f.Type.Signed && f.Type.Min != zero) {
			s.refuse("the reserved field %s is read", e.Source)
		}
	default:
		ref.place = s.self.dot(s.owner.memberOf[f].name)
	}
	return ref
}

// derived returns the value of a derived field or a let, as the wire carries it.
func (s *scope) derived(f *types.Field) term {
	inside := *s
	inside.taken = slices.Concat(s.taken, s.owner.branches[s.owner.stmtOf[f]])
	t := inside.expr(f.Value)
	switch {
	case f.Let:
	case t.class == types.FloatClass:
		t.code, t.goType = s.rounded(site{t: f.Type, place: place(narrowed(t, s.goType(f.Type))), clamp: f.Clamp}), "float64"
	case t.class == types.IntClass && f.Clamp:
		t = clamped(t, f.Type.Min, f.Type.Max)
	}
	return t
}

// narrowed converts a float to its field's Go type at run time, where overflow is not a compile error.
func narrowed(t term, goType string) string {
	if t.constant() && goType == "float32" {
		return "float32(" + floatLiteral(float64(float32(t.float)), 32) + ")"
	}
	return t.typed(goType)
}

func (s *scope) selection(e *types.Expr) reference {
	outer := s.unwrap(s.reference(e.X), e.X)
	if outer.computed != nil || outer.t.Kind != types.Struct && outer.t.Kind != types.Union {
		return s.refuseReference(e, "%s has no form in generated code", e.Source)
	}
	rec, ref := s.detailed(outer.t), reference{}
	fields := slices.DeleteFunc(slices.Clone(e.Fields), func(f *types.Field) bool { return !slices.Contains(rec.Fields, f) })
	switch {
	case len(fields) == 0:
		return s.refuseReference(e, "%s has no form in generated code", e.Source)
	case rec.Kind == types.Struct:
		ref = (&scope{generator: s.generator, owner: rec, self: outer.place, decoded: s.decoded}).field(e, fields)
	default:
		ref.t, ref.guards = fields[0].Type, []guard{absentWhen(string(outer.place.dot("Tag"))+" != "+rec.constants[fields[0].Slot], e)}
		if m := rec.memberOf[fields[0]]; m != nil {
			ref.place = outer.place.dot(m.name)
		}
	}
	ref.guards = slices.Concat(outer.guards, ref.guards)
	return ref
}

// unwrap goes through optionals, regions and structs that stand for one field, to the value in them.
func (s *scope) unwrap(ref reference, e *types.Expr) reference {
	for range mostSteps {
		switch t := ref.t; {
		case ref.computed != nil:
			return ref
		case t.Kind == types.Optional:
			ref.guards = append(slices.Clip(ref.guards), absentWhen(not(string(ref.place.dot("Present"))), e))
			ref.site = ref.inner(t.Elem, ref.place.dot("Value"))
		case t.Kind == types.Sized || t.Kind == types.Call || t.Kind == types.Delta:
			ref.t = t.Elem
		case t.Kind == types.Struct && t.Inline >= 0 && t.Field(t.Slots[t.Inline]) != nil:
			fields := slices.DeleteFunc(slices.Clone(t.Fields), func(f *types.Field) bool { return f.Slot != t.Inline })
			inner := (&scope{generator: s.generator, owner: s.detailed(t), self: ref.place, decoded: s.decoded}).field(e, fields)
			inner.guards = slices.Concat(ref.guards, inner.guards)
			ref = inner
		default:
			return ref
		}
	}
	return s.refuseReference(e, "%s never comes to a value", e.Source)
}

func (s *scope) valueOf(e *types.Expr) term {
	ref := s.unwrap(s.reference(e), e)
	t := s.scalar(ref, e)
	if guards := slices.Concat(ref.guards, t.guards); t.class == types.IntClass && e.Class == types.FloatClass {
		t = toFloat(t)
		t.guards = guards
	} else {
		t.guards = guards
	}
	return t
}

// scalar returns the number, bool or text at a reference, without the reference's guards.
func (s *scope) scalar(ref reference, e *types.Expr) term {
	switch t := ref.t; {
	case ref.computed != nil:
		return *ref.computed
	case t.Kind == types.Bool:
		return boolTerm(string(ref.place))
	case t.Class() == types.IntClass:
		n := s.integer(ref.site)
		if ref.clamp && !s.decoded {
			return clamped(n, t.Min, t.Max)
		}
		// Any other value fails where the field itself is written.
		n.lo, n.hi = t.Min, t.Max
		return n
	case t.Class() == types.FloatClass && s.decoded:
		return floatTerm(term{code: string(ref.place), goType: s.goType(t)}.as("float64"))
	case t.Class() == types.FloatClass:
		return floatTerm(s.rounded(ref.site))
	case t.Class() == types.TextClass && t.Encoding == types.UTF8:
		return textTerm(term{code: string(ref.place), goType: s.goType(t)}.as("string"))
	}
	return s.refuseExpr(e, "%s is not a number, a bool or UTF-8 text", e.Source)
}

// integer returns what the Go variable of an integer type may hold.
func (g *generator) integer(s site) term {
	lo, hi := rangeOf(intType(s.t.Min, s.t.Max))
	n := intTerm(string(s.place), g.goType(s.t), lo, hi)
	if s.t.Kind == types.Enum {
		n.enum = g.detailed(s.t)
	}
	if s.clamp && (s.t.Kind == types.Sizable || s.t.Kind == types.Bounded) {
		g.refuse("@clamp is on %s, whose range is known only at run time", s.t.Name)
	}
	return n
}

// rounded returns a float as a reader would get it, as a float64.
func (g *generator) rounded(s site) string {
	switch code := string(s.place); {
	case s.t.Kind == types.Scaled:
		return g.scale(s) + ".Round(" + code + ")"
	case s.t.Kind == types.Quantized:
		return "float64(" + g.quantizer(s.t) + ".Value(" + g.quantizer(s.t) + ".Code(" + code + ")))"
	case s.t.Width == 16:
		return "float64(bitio.HalfToFloat(replicate.Half(" + code + ")))"
	case s.t.Width == 32:
		return "float64(" + code + ")"
	default:
		return code
	}
}

// inspect returns len, tag or present.
func (s *scope) inspect(e *types.Expr) (t term) {
	ref := s.unwrap(s.reference(e.X), e.X)
	if ref.computed != nil {
		ref.guards = slices.Concat(ref.guards, ref.computed.guards)
	}
	switch kind := ref.t.Kind; {
	case e.Op == types.Present:
		absent, failures := absence(ref.guards)
		if kind == types.Variant || kind == types.Variants {
			absent = or(absent, string(ref.place)+" == nil")
		}
		return boolTerm(not(absent), failures...)
	case e.Op == types.Len && ref.computed != nil && ref.computed.class == types.TextClass:
		t = countTerm("len([]byte(" + ref.computed.code + "))")
	case ref.computed != nil:
		if t = intConstant(zero); e.X.Op != types.Absent {
			s.refuse("%s has no form in generated code", e.Source)
		}
	case e.Op == types.Tag && kind == types.Union:
		rec := s.detailed(ref.t)
		t = intTerm(string(ref.place.dot("Tag")), rec.tagType, rec.Members[0].Value, rec.Members[len(rec.Members)-1].Value)
		t.enum = rec
	case kind == types.Bitstring:
		t = countTerm(string(ref.place.dot("Bits")))
	default:
		t = countTerm("len(" + string(ref.place) + ")")
	}
	t.guards = ref.guards
	return t
}

func (g *generator) quantizer(t *types.Type) string {
	q := t.Quantizer
	return g.variable("Quantizer", "bitio.Quantizer{Min: "+floatLiteral(float64(q.Min), 32)+
		", Span: "+floatLiteral(float64(q.Span), 32)+", Steps: "+strconv.Itoa(int(q.Steps))+"}")
}

func (g *generator) scale(s site) string {
	raw := s.t.Elem
	if raw.Kind != types.Integer && raw.Kind != types.Varint {
		g.refuse("%s scales something other than a plain integer", s.t.Name)
	}
	code := "replicate.Scale[" + intType(raw.Min, raw.Max) + "]{Step: " + floatLiteral(s.t.Step, 64) +
		", Offset: " + floatLiteral(s.t.Offset, 64) + ", Min: " + raw.Min.String() + ", Max: " + raw.Max.String()
	if d := s.t.Decimal; d.Unit != 0 {
		code += ", Decimal: bitio.Decimal{Step: " + floatLiteral(d.Step, 64) + ", Offset: " + floatLiteral(d.Offset, 64) +
			", Unit: " + floatLiteral(d.Unit, 64) + "}"
	}
	if s.clamp {
		code += ", Clamp: true"
	}
	return g.variable("Scale", code+"}")
}
