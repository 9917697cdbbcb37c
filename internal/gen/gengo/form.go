package gengo

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/compile/plan/code"
)

// This file is about values in memory: their Go types, and copying and clearing them.

func (p *printer) goType(f *code.Form) string {
	//exhaustive:enforce
	switch f.Kind {
	case code.Bool:
		return "bool"
	case code.Integer:
		return integerType(f)
	case code.Count:
		return "int"
	case code.Wide:
		return p.need("wideInt")
	case code.Enum, code.Compound:
		return p.named(f.Record).name
	case code.Tag:
		return p.detailed(f.Record).tag
	case code.Float:
		return "float" + strconv.Itoa(f.Bits)
	case code.String:
		return "string"
	case code.Bytes:
		return "[]byte"
	case code.Units:
		return "[]uint16"
	case code.List:
		return "[]" + p.goType(f.Elem)
	case code.Pointer:
		return "*" + p.goType(f.Elem)
	case code.Tables:
		return "Tables"
	case code.Bitstring:
		return p.runtime("Bitstring")
	case code.Quaternion:
		return p.runtime("Quaternion[" + p.goType(f.Elem) + "]")
	case code.Optional:
		return p.runtime("Optional[" + p.goType(f.Elem) + "]")
	case code.Entity:
		return p.runtime("EntityPacket")
	case code.Variant:
		return p.runtime("Variant")
	case code.Variants:
		return "[]" + p.runtime("Variant")
	case code.Extent:
		return p.runtime("Extent")
	case code.Opaque: // no variable of it is declared without a value
	}
	return "struct{}"
}

func (p *printer) runtime(name string) string { return p.need("replicate") + "." + name }

func integerType(f *code.Form) string {
	if f.Signed {
		return "int" + strconv.Itoa(f.Bits)
	}
	return "uint" + strconv.Itoa(f.Bits)
}

func isSlice(f *code.Form) bool {
	return f.Kind == code.Bytes || f.Kind == code.Units || f.Kind == code.List || f.Kind == code.Variants
}

func isNilable(f *code.Form) bool {
	return isSlice(f) || f.Kind == code.Pointer || f.Kind == code.Variant
}

// zero returns Go's zero value of a form.
func (p *printer) zero(f *code.Form) string {
	switch {
	case f.Kind == code.Bool:
		return "false"
	case f.Kind == code.String:
		return `""`
	case isNilable(f):
		return "nil"
	case f.Kind == code.Float || f.IsInteger() && f.Kind != code.Wide:
		return "0"
	}
	return p.goType(f) + "{}"
}

// hasStorage reports whether a value has slices, which a copy must not share and a decoder can reuse.
func (p *printer) hasStorage(f *code.Form) bool {
	switch f.Kind {
	case code.Optional:
		return p.hasStorage(f.Elem)
	case code.Compound:
		if _, ok := p.storage[f.Record]; !ok {
			p.storage[f.Record] = slices.ContainsFunc(f.Record.Members, func(m *code.Member) bool { return p.hasStorage(m.Form) })
		}
		return p.storage[f.Record]
	}
	return isSlice(f) || f.Kind == code.Bitstring || f.Kind == code.Entity || f.Kind == code.Pointer
}

var bytesForm = &code.Form{Kind: code.Bytes}

// copy prints a deep copy that reuses the slices at dst.
func (b *body) copy(f *code.Form, dst, src expr) {
	switch {
	case !b.hasStorage(f):
		b.line("%s = %s", dst, src)
	case f.Kind == code.Compound:
		b.line("%s(%s)", dst.dot("CopyFrom"), src.address())
	case f.Kind == code.Pointer:
		b.line("if %s == nil {\n%s = nil\n} else {", src, dst)
		b.line("%s = %s(%[1]s)\n%[1]s.CopyFrom(%[3]s)\n}", dst, b.runtime("Deref"), src)
	case f.Kind == code.Entity:
		b.line("%s.CopyPacket(%s, %s)", b.need("components"), dst.address(), src.address())
	case f.Kind == code.Variants:
		b.line("%s = %s.Clone(%s)", dst, b.need("slices"), src)
	case f.Kind == code.Optional:
		b.line("%s = %s", dst.dot("Present"), src.dot("Present"))
		b.copy(f.Elem, dst.dot("Value"), src.dot("Value"))
	case f.Kind == code.Bitstring:
		b.line("%s = %s", dst.dot("Bits"), src.dot("Bits"))
		b.copy(bytesForm, dst.dot("Bytes"), src.dot("Bytes"))
	case f.Kind == code.List && b.hasStorage(f.Elem):
		i := b.local(b.taken, "i")
		b.line("%s = %s(%[1]s, len(%[3]s))", dst, b.runtime("Resize"), src)
		b.line("for %s := range %s {", i, src)
		b.copy(f.Elem, dst.index(i), src.index(i))
		b.line("}")
	default:
		b.line("%s = append(%s, %s...)", dst, dst.index(":0"), src)
	}
}

// clear makes a value zero, and keeps its slices for reuse.
func (b *body) clear(f *code.Form, at expr) {
	switch {
	case f.Kind == code.Variants || f.Kind == code.Pointer || !b.hasStorage(f):
		b.line("%s = %s", at, b.zero(f))
	case f.Kind == code.Compound || f.Kind == code.Entity:
		b.copy(f, at, primary(b.zero(f)))
	case f.Kind == code.Optional:
		b.line("%s = false", at.dot("Present"))
		b.clear(f.Elem, at.dot("Value"))
	case f.Kind == code.Bitstring:
		b.line("%s, %s = 0, %s", at.dot("Bits"), at.dot("Bytes"), at.dot("Bytes").index(":0"))
	default:
		b.line("%s = %s", at, at.index(":0"))
	}
}

// copyFrom returns the body of a record's CopyFrom.
func (p *printer) copyFrom(rec *code.Record) string {
	b, v, src := p.newBody(), pointedAt(primary("v")), pointedAt(primary("src"))
	if !p.hasStorage(rec.Form) {
		return fmt.Sprintf("%s = %s\n", v, src)
	}
	for _, m := range rec.Members {
		b.copy(m.Form, v.dot(p.member(rec, m)), src.dot(p.member(rec, m)))
	}
	return b.String()
}
