package gengo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// decode writes the body of Decode.
func (f *function) decode() {
	f.begin()
	if f.owner.Kind == types.Union {
		f.decodeUnion()
		return
	}
	f.declareExtents()
	f.statements(f.owner.Body, func(body []*types.Stmt) int {
		length := 0
		for length < len(body) && f.fuses(body[length]) {
			length++
		}
		if length < 2 {
			f.decodeStmt(body[0], f.read)
			return 1
		}
		f.decodeRun(body[:length])
		return length
	})
	f.settle()
}

// decodeStmt writes a statement without branches. The value of a field is left to read.
func (f *function) decodeStmt(stmt *types.Stmt, read func(site)) {
	field := stmt.Field
	switch {
	case stmt.Kind == types.AlignStmt:
		f.named("", "", func() { f.line("r.Align()") })
	case field == nil || field.Let:
		f.effect(stmt)
	case field.Local:
		f.clear(field.Type, f.siteOf(field).place)
	default:
		f.plainField(field)
		f.onField(field, func() { f.decodeField(stmt, read) })
	}
}

func (f *function) decodeField(stmt *types.Stmt, read func(site)) {
	field, s := stmt.Field, f.siteOf(stmt.Field)
	if field.Type.Kind == types.Pad && field.Slot < 0 {
		f.line("r.Skip(%s)", f.padding(field.Type))
		return
	}
	if t := field.Type; wire.SkippedAsBits(field) {
		f.line("r.Skip(%s)", f.reservedBits(t))
		return
	}
	if s.place == "" { // it has no name
		s.place = place(f.locals.claim("unnamed"))
		f.prelude = append(f.prelude, fmt.Sprintf("var %s %s\n_ = %[1]s", s.place, f.goType(s.t)))
	}
	if field.Value != nil {
		f.extent(field)
	}
	s.baseline = f.baselineFor(field)
	f.measured(field, func() { read(s) })
	if field.Value == nil {
		return
	}
	verify := func() {
		differs, p := f.mismatch(field, f.scalar(reference{site: s}, field.Value))
		f.failIf(differs, f.extent(field)+".Begin", p)
	}
	if stmt.Ahead {
		f.postpone(stmt, stmt.Seq, func() { f.onField(field, verify) })
	} else {
		verify()
	}
}

// windowBits is how many bits one load gives at any offset in a byte.
const windowBits = 57

// fixedWidth returns the width of a scalar that always has the same, or 0.
func fixedWidth(t *types.Type) int {
	if number, ok := wire.ScalarOf(t); ok && number.Coding == wire.Fixed {
		return number.Width
	}
	return 0
}

// fuses reports whether a field can be part of a run that is read under one bounds check.
func (f *function) fuses(stmt *types.Stmt) bool {
	field := stmt.Field
	if stmt.Kind != types.FieldStmt || field.Let || field.Local || field.Value != nil && !field.Constant() {
		return false
	}
	if field.Slot < 0 && (field.Value != nil || field.Type.Kind != types.Bool && !isFull(field.Type)) {
		return false
	}
	// A struct with tables claims a key as soon as it has been read.
	width := fixedWidth(field.Type)
	return width > 0 && width <= windowBits && f.extents[extentKey(field)] == "" && !f.owner.Has(types.UsesTables)
}

// decodeRun cuts fields out of 64-bit loads, and checks the bounds once, after them.
func (f *function) decodeRun(stmts []*types.Stmt) {
	var names, widths []string
	for _, stmt := range stmts {
		name := stmt.Field.Name
		if stmt.Field.Slot >= 0 && stmt.Field.Slot == f.owner.Inline {
			name = ""
		}
		names, widths = append(names, strconv.Quote(name)), append(widths, strconv.Itoa(fixedWidth(stmt.Field.Type)))
	}
	run := f.variable("Run", "replicate.Run{\nNames: []string{"+strings.Join(names, ", ")+"},\nWidths: []int{"+strings.Join(widths, ", ")+"},\n}")
	window, windowAt, offset := "", 0, 0
	for i, stmt := range stmts {
		f.enter(stmt)
		field, width := stmt.Field, fixedWidth(stmt.Field.Type)
		if offset += width; field.Slot < 0 {
			continue
		}
		if window == "" || offset-windowAt > windowBits {
			windowAt = offset - width
			window = f.local("bits", fmt.Sprintf("r.%s(%d)", map[bitio.Order]string{bitio.LSBFirst: "Window", bitio.MSBFirst: "WindowMSB"}[f.order], windowAt))
		}
		raw, shift := window, offset-width-windowAt
		if f.order == bitio.MSBFirst {
			shift = 64 - shift - width
		}
		if shift > 0 {
			raw += " >> " + strconv.Itoa(shift)
		}
		from := source{raw: fmt.Sprintf("%s & %#x", raw, uint64(1)<<width-1), refuse: func(condition string, p problem) {
			f.when(condition, func() { f.line("r.Refuse(&%s, %d, %s, %s)\nreturn", run, i, kindNames[p.kind], p.message()) })
		}}
		if f.readScalar(f.siteOf(field), from); field.Value != nil {
			from.refuse(f.mismatch(field, f.scalar(reference{site: f.siteOf(field)}, field.Value)))
		}
	}
	f.line("if !r.Advance(%d) {\nr.Cut(&%s)\nreturn\n}", offset, run)
}

func (f *function) decodeUnion() {
	rec, at := f.owner, f.local("at", "r.Pos()")
	var tag term
	if rec.Elem == nil {
		tag = f.expr(rec.Args[0])
	} else {
		tag = f.hold("tag", f.readInt(rec.Elem, f.direct(rec.Elem)))
		f.check()
	}
	if tag.enum = nil; tag.constant() {
		tag.code = tag.typed(wide(tag))
	}
	f.line("switch %s {", tag.code)
	for i, field := range rec.Fields {
		if f.where = rec.Name + "." + field.Name; !rec.Members[i].Value.Within(tag.lo, tag.hi) {
			continue
		}
		f.line("case %s:\nif v.Tag != %s {\nv.CopyFrom(&%s{Tag: %[2]s})\n}", rec.Members[i].Value, rec.constants[i], rec.name)
		if m := rec.memberOf[field]; m != nil {
			f.named(field.Name, "", func() { f.read(site{t: field.Type, place: f.self.dot(m.name)}) })
		}
	}
	f.line("default:")
	f.failIf("true", at, problem{bitio.Range, "%d is not a tag of " + literally(rec.Name), []string{tag.code}})
	f.line("}")
}
