package gengo

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// This file is about expressions that depend on where fields lie: size, bits, offset and the checksums.

var layoutOps = []types.Op{types.Size, types.Bits, types.Offset, types.Hash}

// postponed is code that runs at the end of a struct, if its statement was reached.
type postponed struct {
	stmt  *types.Stmt
	rank  int
	write func()
}

func (f *function) postpone(stmt *types.Stmt, rank int, write func()) {
	f.later = append(f.later, postponed{stmt, rank, write})
}

func (f *function) settle() {
	slices.SortStableFunc(f.later, func(a, b postponed) int { return cmp.Compare(a.rank, b.rank) })
	f.settling = true
	for _, p := range f.later {
		f.enter(p.stmt)
		f.when(f.reaches(p.stmt), func() {
			f.taken = f.owner.branches[p.stmt]
			p.write()
			f.taken = nil
		})
	}
}

// eachExpr visits every expression of a struct, and those in its fields' types.
func eachExpr(t *types.Type, visit func(*types.Expr)) {
	walk := func(exprs ...*types.Expr) {
		for _, e := range exprs {
			e.Walk(func(x *types.Expr) bool { visit(x); return true })
		}
	}
	var inType func(t *types.Type)
	inType = func(t *types.Type) {
		if t != nil && t.Declaration == "" && t.Has(types.Dynamic) {
			walk(append(slices.Clip(t.Args), t.Length.Count)...)
			inType(t.Length.Prefix)
			if inType(t.Elem); t.Kind == types.List {
				inType(t.Fields[0].Type)
			}
		}
	}
	types.Walk(t.Body, func(s *types.Stmt) {
		if walk(s.Expr, s.Entry); s.Field != nil {
			walk(s.Field.Value, s.Field.From)
			inType(s.Field.Type)
		}
	})
}

// declareExtents gives a variable to each field whose place is asked for.
func (f *function) declareExtents() {
	f.extents = map[int]string{}
	want := func(e *types.Expr) {
		switch {
		case e.Owner != f.owner.Type:
		case e.Op == types.FieldRef:
			f.extent(e.Fields[0])
		case e.Op == types.Run:
			for _, field := range f.owner.Fields {
				if field.Seq == e.Slot || field.Seq == e.Last {
					f.extent(field)
				}
			}
		}
	}
	eachExpr(f.owner.Type, func(e *types.Expr) {
		if e.Op == types.Hash {
			for _, arg := range e.Args {
				want(arg)
			}
		} else if slices.Contains(layoutOps, e.Op) {
			want(e.X)
		}
	})
	types.Walk(f.owner.Body, func(s *types.Stmt) {
		if field := s.Field; field != nil && field.Type.Kind == types.Pad && len(field.Type.Args) == 2 {
			want(field.Type.Args[1])
		} else if field != nil && field.Value != nil && field.Value.Uses(types.Hash) && !field.Let {
			f.extent(field)
		}
	})
}

func extentKey(field *types.Field) int {
	if field.Slot < 0 {
		return -1 - field.Seq
	}
	return field.Slot
}

// extent returns the variable that records where a field lies. Ask before the field's own code is written.
func (f *function) extent(field *types.Field) string {
	key := extentKey(field)
	if f.extents[key] == "" {
		f.extents[key] = f.locals.claim(unexported(field.Name) + "At")
		f.prelude = append(f.prelude, "var "+f.extents[key]+" replicate.Extent")
	}
	return f.extents[key]
}

// measured writes a field's code, and records where it lies if that is wanted.
func (f *function) measured(field *types.Field, body func()) {
	at := f.extents[extentKey(field)]
	if at != "" {
		f.line("%s.Begin, %[1]s.Start = %[2]s, %[2]s", at, f.pos())
	}
	if body(); at != "" {
		f.line("%s.End = %s", at, f.pos())
	}
}

// afterPrefix notes that a field's length prefix ends here.
func (f *function) afterPrefix(s site) {
	if s.field != nil && f.extents[extentKey(s.field)] != "" {
		f.line("%s.Start = %s", f.extents[extentKey(s.field)], f.pos())
	}
}

// isLate reports whether an encoder can compute e only after the rest of the struct.
func (f *function) isLate(e *types.Expr) bool {
	if f.stmt == nil {
		return false
	}
	late, seen := false, map[*types.Field]bool{}
	var visit func(*types.Expr) bool
	visit = func(x *types.Expr) bool {
		switch {
		case x.Op == types.Hash:
			late = true
		case slices.Contains(layoutOps, x.Op):
			late = late || x.X.Op == types.Run && x.X.Last >= f.stmt.Seq ||
				slices.ContainsFunc(x.X.Fields, func(field *types.Field) bool { return field.Seq >= f.stmt.Seq })
			return false
		case x.Op == types.FieldRef:
			for _, field := range x.Fields {
				if !seen[field] {
					seen[field] = true
					field.Value.Walk(visit)
				}
			}
		}
		return !late
	}
	e.Walk(visit)
	return late
}

// span returns the bits of a field or a run.
func (s *scope) span(e *types.Expr) (start, end string) {
	f := s.in
	switch {
	case e.Op == types.Absent:
		return "0", "0"
	case e.Op != types.FieldRef && e.Op != types.Run || e.Owner != s.owner.Type:
		s.refuse("%s is measured from outside its struct", e.Source)
		return "0", "0"
	case e.Op == types.FieldRef:
		return f.extent(e.Fields[0]) + ".Start", f.extent(e.Fields[0]) + ".End"
	}
	start, end = "0", f.pos()
	if ends := len(e.Fields); ends == 0 || ends == 1 && e.Last != math.MaxInt32 {
		s.refuse("the run %s begins or ends in a branch that constants rule out", e.Source)
	}
	if e.Last == math.MaxInt32 && !f.settling {
		s.refuse("%s is needed before the struct's end", e.Source)
	}
	for _, field := range s.owner.Fields {
		if field.Seq != e.Slot && field.Seq != e.Last {
			continue
		}
		if len(s.owner.branches[s.owner.stmtOf[field]]) > 0 || field.Let {
			s.refuse("the run %s begins or ends in a branch, or at a let", e.Source)
		}
		if field.Seq == e.Slot {
			start = f.extent(field) + ".Begin"
		}
		if field.Seq == e.Last {
			end = f.extent(field) + ".End"
		}
	}
	return start, end
}

func (s *scope) layout(e *types.Expr) term {
	if s.in == nil || s.in.extents == nil {
		return s.refuseExpr(e, "%s is needed outside the encoding of its own struct", e.Source)
	}
	if e.Op == types.Hash {
		return s.checksum(e)
	}
	start, end := s.span(e.X)
	if start == "0" && end == "0" && e.Op != types.Offset {
		return intConstant(zero)
	}
	switch e.Op {
	case types.Bits:
		return countTerm(end + " - " + start)
	case types.Size:
		return countTerm("(" + end + " - " + start + " + 7) / 8")
	}
	if e.X.Op != types.FieldRef || e.X.Owner != s.owner.Type {
		return s.refuseExpr(e, "%s has no form in generated code", e.Source)
	}
	if origin := "origin := " + s.in.io + ".RegionStart()\n_ = origin"; !slices.Contains(s.in.prelude, origin) {
		s.in.prelude = append(s.in.prelude, origin)
	}
	t := countTerm("(" + s.in.extent(e.X.Fields[0]) + ".Begin - origin) / 8")
	t.guards = s.presence(e.X)
	return t
}

// presence returns the guard of a field of this struct that may be in a branch.
func (s *scope) presence(e *types.Expr) []guard {
	var stmts []*types.Stmt
	for _, field := range e.Fields {
		stmts = append(stmts, s.owner.stmtOf[field])
	}
	return onlyIf("true", []guard{absentWhen(not(s.reaches(stmts...)), e)})
}

func (s *scope) checksum(e *types.Expr) term {
	f, table := s.in, "crc32.IEEETable"
	switch {
	case e.Text == "crc32c":
		table = s.variable("Table", "crc32.MakeTable(crc32.Castagnoli)")
	case e.Text != "crc32":
		return s.refuseExpr(e, "%s is not in Go's standard library", e.Text)
	}
	if f.mode == writing && !f.settling {
		return s.refuseExpr(e, "%s decides what is written", e.Source)
	}
	own := "replicate.Extent{}"
	for _, field := range s.owner.Fields {
		field.Value.Walk(func(x *types.Expr) bool {
			if x == e && !field.Let {
				own = f.extent(field)
			}
			return true
		})
	}
	t := intTerm("0", "uint32", zero, types.Unsigned(math.MaxUint32))
	for _, arg := range e.Args {
		var name, rest string
		switch {
		case arg.Op == types.Convert:
			n, form := s.expr(arg), arg.Types[0]
			if rest = n.typed("uint64"); form.Swapped == (form.Order == bitio.LSBFirst) {
				rest = fmt.Sprintf("bitio.SwapBytes(%s, %d)", rest, form.Width)
			}
			name, rest, t.guards = "CRCNumber", fmt.Sprint(rest, ", ", form.Width/8), append(t.guards, n.guards...)
		case arg.Op == types.Const || arg.Op == types.Param || arg.Op == types.Default || arg.Op == types.FieldRef && arg.Fields[0].Let:
			text := s.expr(arg)
			if name, rest, t.guards = "CRCText", text.code, append(t.guards, text.guards...); text.class != types.TextClass {
				s.refuse("%s is hashed, and is not text", arg.Source)
			}
		default:
			start, end := s.span(arg)
			name, rest = "CRC", start+", "+end+", "+own
			t.guards = append(t.guards, guard{when: "(" + end + " - " + start + ") % 8 != 0", kind: bitio.Check, message: "cannot hash " + arg.Source + ": it ends inside a byte"})
		}
		t.code = fmt.Sprintf("%s.%s(%s, %s, %s)", f.io, name, t.code, table, rest)
	}
	if own == "replicate.Extent{}" { // a composite literal cannot stand bare in an if
		t.code = "(" + t.code + ")"
	}
	return t
}

// padding returns the bits that a pad takes here.
func (f *function) padding(t *types.Type) string {
	size, from := f.guarded(f.expr(t.Args[0])), f.io+".RegionStart()"
	f.failIf(outside(size, types.Signed(1), types.Signed(bitio.DefaultLimit)), f.pos(), problem{f.forbidden(), "cannot pad to a multiple of %d bytes", []string{size.code}})
	if len(t.Args) == 2 && t.Args[1].Op == types.FieldRef && f.extents != nil {
		f.guarded(term{guards: f.presence(t.Args[1])})
		from = f.extent(t.Args[1].Fields[0]) + ".Begin"
	} else if len(t.Args) == 2 {
		f.refuse("%s counts from a field that is never there", t.Name)
	}
	return f.io + ".Padding(" + size.as("int") + ", " + from + ")"
}
