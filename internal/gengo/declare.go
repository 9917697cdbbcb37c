package gengo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

const (
	readerParam = "r *replicate.Reader"
	writerParam = "w *replicate.Writer"
)

func (g *generator) declare(rec *record) {
	g.detailed(rec.Type)
	g.where = rec.Name
	g.goType(rec.Type)
	if rec.Kind == types.Enum {
		g.enum(rec)
		return
	}
	if weight := g.weight(rec.Type); weight == endless {
		g.refuse("it contains itself, or a type that does, outside a list (a list with a u1 length has the bits of an optional)")
		return
	} else if weight > heaviest {
		g.refuse("its Go type would pass the limit of %d values outside lists", heaviest)
		return
	}
	g.printf("// %s is the schema's %s.", rec.name, comment(rec.Name))
	if rec.Kind == types.Union {
		g.printf("// Tag says which member it is, and Decode leaves the others zero.")
	}
	g.printf("type %s struct {", rec.name)
	if rec.Kind == types.Union {
		g.printf("Tag %s", rec.tagType)
	}
	for _, m := range rec.members {
		tag := ""
		if m.tag != "" && strconv.CanBackquote(m.tag) {
			tag = "`pks:" + strconv.Quote(m.tag) + "`"
		}
		g.printf("%s %s %s // %s", m.name, m.goType, tag, comment(m.comment))
	}
	g.printf("}\n")
	if rec.Kind == types.Union {
		g.printf("// %s names a member of %s.", rec.tagType, rec.name)
		g.constants(rec, rec.tagType)
	}
	g.methods(rec)
}

func (g *generator) constants(rec *record, typeName string) {
	underlying := intType(rec.Min, rec.Max)
	g.printf("type %s %s\n\n// The members of %s.\nconst (", typeName, underlying, rec.name)
	for i, m := range rec.Members {
		g.printf("%s %s = %s", rec.constants[i], typeName, m.Value)
	}
	g.printf(")\n\n// String returns the member's name in the schema, or its number if it has none.")
	g.printf("func (v %s) String() string {\nswitch v {", typeName)
	for i, m := range rec.Members {
		g.printf("case %s:\nreturn %q", rec.constants[i], m.Name)
	}
	if rec.Min.Negative() {
		g.printf("}\nreturn strconv.FormatInt(int64(v), 10)\n}\n")
	} else {
		g.printf("}\nreturn strconv.FormatUint(uint64(v), 10)\n}\n")
	}
}

func (g *generator) enum(rec *record) {
	g.printf("// %s is the schema's %s.", rec.name, comment(rec.Name))
	g.constants(rec, rec.name)
	g.printf("// Known reports whether v is a member.\nfunc (v %s) Known() bool {", rec.name)
	first, last := rec.Members[0].Value, rec.Members[len(rec.Members)-1].Value
	switch {
	case last.Uint64()-first.Uint64() != uint64(len(rec.Members)-1):
		g.printf("switch v {\ncase %s:\nreturn true\n}\nreturn false", strings.Join(rec.constants, ", "))
	case first == types.Int{} && !rec.Min.Negative():
		g.printf("return v <= %s", rec.constants[len(rec.constants)-1])
	default:
		g.printf("return v >= %s && v <= %s", rec.constants[0], rec.constants[len(rec.constants)-1])
	}
	g.printf("}\n")
	if standsAlone(rec.Type) && !rec.Elem.Has(types.Dynamic) {
		g.printf("// Codec returns the wire form of %s.\nfunc (*%[1]s) Codec() replicate.Codec[%[1]s] {\nreturn %s\n}\n", rec.name, g.codecLiteral(rec.Type, false))
	}
}

// method returns the name of one of t's methods, which is exported unless it needs more than a value.
func method(t *types.Type, name string) string {
	if standsAlone(t) {
		return name
	}
	return strings.ToLower(name[:1]) + name[1:]
}

// context returns the parameters that a type needs beside its value.
func (g *generator) context(t *types.Type) (params []string) {
	if t.Has(types.UsesBaseline) {
		params = append(params, "baseline *"+g.goType(t))
	}
	if t.Has(types.UsesTables) {
		params = append(params, "tables *Tables")
	}
	return params
}

func (g *generator) methods(rec *record) {
	emit := func(name, doc, first, result string, mode mode, body func(*function)) {
		g.where = rec.Name
		f := g.newFunction(rec, mode)
		body(f)
		params := append([]string{first}, g.context(rec.Type)...)
		for slot := range rec.Params {
			params = append(params, g.param(rec.Type, slot).code+" "+g.param(rec.Type, slot).goType)
		}
		name = method(rec.Type, name)
		g.printf("// %s %s\nfunc (v *%s) %[1]s(%[4]s) %s {\n%s}\n", name, doc, rec.name, strings.Join(params, ", "), result, f)
	}
	self := "*" + rec.name
	emit("Encode", "writes v. A value that the schema forbids fails w.", writerParam, "", writing, (*function).encode)
	emit("Decode", "overwrites v, and reuses its slices. After a failure of r, v is incomplete.", readerParam, "", reading, (*function).decode)
	if compares(rec.Type) {
		emit("Equal", "reports whether two values are the same on the wire.", "other "+self, "bool", comparing, (*function).equal)
	}
	if hasChange(rec.Type) {
		emit("WriteChange", "writes how v differs from a baseline.", writerParam+", baseline "+self, "", writing, (*function).encodeChange)
		emit("ReadChange", "applies a change to v, which holds the baseline as Decode or Reset left it.", readerParam, "", reading, (*function).decodeChange)
	}
	g.where = rec.Name
	f := g.newFunction(rec, comparing)
	f.copyMembers()
	g.printf("// CopyFrom makes v a deep copy of src, and reuses v's slices.\nfunc (v %s) CopyFrom(src %[1]s) {\n%s}\n", self, f)
	if len(rec.Params) > 0 {
		return
	}
	if standsAlone(rec.Type) {
		if zero, err := g.zero(rec.Type); err == nil {
			g.printf("// Reset makes v the schema's zero value, the baseline of a first delta.\nfunc (v %s) Reset() {\nv.CopyFrom(&%s)\n}\n", self, zero)
		}
	}
	g.printf("// Codec returns the wire form of %s.%s", rec.name, contextDoc(rec.Type))
	g.printf("func (%s) Codec(%s) replicate.Codec[%s] {\nreturn %s\n}\n", self, strings.Join(g.context(rec.Type), ", "), rec.name, g.codecLiteral(rec.Type, false))
}

func contextDoc(t *types.Type) (doc string) {
	if t.Has(types.UsesBaseline) {
		doc += "\n// Its deltas are against the baseline, and fail if that is nil."
	}
	if t.Has(types.UsesTables) {
		doc += "\n// It reads and writes whole messages. One that fails leaves nothing of its own in the tables."
	}
	return doc
}

// alias declares a name for a type that is not a struct, a union or an enum of its own.
func (g *generator) alias(name string, d types.Declared) {
	g.where = d.Name
	g.printf("// %s is the schema's %s.\ntype %[1]s = %[3]s\n", name, comment(d.Name), g.goType(d.Type))
	codec := g.names.claim(name + "Codec")
	g.printf("// %s returns the wire form of %s, which is %s.%s", codec, name, comment(d.Type.Name), contextDoc(d.Type))
	g.printf("func %s(%s) replicate.Codec[%s] {\nreturn %s\n}\n", codec, strings.Join(g.context(d.Type), ", "), name, g.codecLiteral(d.Type, false))
}

// codec returns an expression for the codec of a type that stands alone.
func (g *generator) codec(t *types.Type, clamp bool) string {
	if isNamed(t) {
		return "new(" + g.goType(t) + ").Codec()"
	}
	key := site{t: t, clamp: clamp}
	if g.codecs[key] == "" {
		name := g.names.claim(unexported(g.where) + "Codec")
		g.codecs[key] = name + "()"
		decl := fmt.Sprintf("// %s returns the wire form of %s.\nfunc %[1]s() replicate.Codec[%[3]s] {\nreturn %s\n}\n", name, comment(t.Name), g.goType(t), g.codecLiteral(t, clamp))
		g.codecDecls = append(g.codecDecls, decl)
	}
	return g.codecs[key]
}

func (g *generator) codecLiteral(t *types.Type, clamp bool) string {
	name, hasMethods := g.goType(t), t.Kind == types.Struct || t.Kind == types.Union
	v := site{t: t, place: "*v", clamp: clamp, baseline: "baseline"}
	code := "replicate.Codec[" + name + "]{\n"
	add := func(field, methodName, signature string, mode mode, body func(*function)) {
		if hasMethods && standsAlone(t) {
			code += fmt.Sprintf("%s: (*%s).%s,\n", field, name, methodName)
			return
		}
		f := g.newFunction(nil, mode)
		body(f)
		code += fmt.Sprintf("%s: func%s {\n%s},\n", field, strings.ReplaceAll(signature, "*T", "*"+name), f)
	}
	whole := func(f *function, body func(site)) {
		if t.Has(types.UsesTables) {
			f.line("defer func() { tables.settle(%s) }()", map[mode]string{reading: "r.Finish() != nil", writing: "w.Failure() != nil"}[f.mode])
		}
		if !hasMethods {
			f.begin()
		}
		body(v)
	}
	add("Write", "Encode", "(v *T, "+writerParam+")", writing, func(f *function) { whole(f, f.write) })
	add("Read", "Decode", "(v *T, "+readerParam+")", reading, func(f *function) { whole(f, f.read) })
	if hasMethods || g.hasStorage(t) {
		add("Duplicate", "CopyFrom", "(v, src *T)", comparing, func(f *function) { f.copy(t, "*v", "*src") })
	} else {
		code += "Duplicate: replicate.Assign[" + name + "],\n"
	}
	if compares(t) {
		add("Equal", "Equal", "(v, other *T) bool", comparing, func(f *function) { f.line("return %s", f.same(v, "*other")) })
	}
	if hasChange(t) {
		add("WriteChange", "WriteChange", "(v *T, "+writerParam+", baseline *T)", writing, func(f *function) { f.writeChange(v, "*baseline") })
		add("ReadChange", "ReadChange", "(v *T, "+readerParam+")", reading, func(f *function) { f.readChange(v) })
	}
	return code + "}"
}
