package gengo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

func (p *printer) record(rec *code.Record) {
	p.where = rec.Name
	switch {
	case rec.Bare:
		p.functions(rec)
	case rec.Form.Kind == code.Enum:
		p.enum(rec)
	case rec.Type == nil && rec.Internal:
		p.printf("// %s is what an item of a list leaves for the next to read.", p.named(rec).name)
		p.structure(rec)
	case rec.Type == nil:
		p.printf("// %s is what the transport knows of a message. Reading a part that is absent fails.", p.named(rec).name)
		p.structure(rec)
	default:
		p.printf("// %s is the schema's %s.%s", p.named(rec).name, gen.Comment(rec.Type.Name), unionDoc(rec))
		p.structure(rec)
		p.functions(rec)
		p.methods(rec)
	}
}

func unionDoc(rec *code.Record) (doc string) {
	if rec.Tag != nil {
		doc = "\n// Tag says which member it is, and Decode leaves the others zero."
	}
	if rec.Type.Default != nil {
		doc += "\n// A tag that has no name is that of " + gen.Comment(rec.Type.Default.Name) + "."
	}
	return doc
}

func (p *printer) structure(rec *code.Record) {
	names := p.detailed(rec)
	p.printf("type %s struct {", names.name)
	for _, m := range rec.Members {
		line := p.member(rec, m) + " " + p.goType(m.Form)
		if rec.Type != nil && m.Fields != nil && strconv.CanBackquote(m.Name) {
			line += " `pks:" + strconv.Quote(m.Name) + "`"
		}
		if rec.Type != nil && m != rec.Tag {
			line += " // " + gen.Comment(m.Description(rec))
		}
		p.printf("%s", line)
	}
	p.printf("}\n")
	if rec.Tag != nil {
		p.printf("// %s names a member of %s.", names.tag, names.name)
		p.constants(rec, rec.Tag.Form)
	}
}

func (p *printer) constants(rec *code.Record, form *code.Form) {
	names, goType := p.detailed(rec), p.goType(form)
	var declared, cases strings.Builder
	for i, m := range rec.Type.Members {
		if names.constants[i] != "" {
			fmt.Fprintf(&declared, "%s %s = %s\n", names.constants[i], goType, m.Value)
			fmt.Fprintf(&cases, "case %s:\nreturn %q\n", names.constants[i], m.Name)
		}
	}
	number := "FormatUint(uint64(v), 10)"
	if form.Signed {
		number = "FormatInt(int64(v), 10)"
	}
	p.printf("type %s %s\n\n// The members of %s.\nconst (\n%s)\n", goType, integerType(form), names.name, &declared)
	p.printf("// String returns the member's name in the schema, or its number if it has none.")
	p.printf("func (v %s) String() string {\nswitch v {\n%s}\nreturn %s.%s\n}\n", goType, &cases, p.need("strconv"), number)
}

func (p *printer) enum(rec *code.Record) {
	names, members := p.detailed(rec), rec.Type.Members
	p.printf("// %s is the schema's %s.", names.name, gen.Comment(rec.Name))
	p.constants(rec, rec.Form)
	p.printf("// Known reports whether v is a member.\nfunc (v %s) Known() bool {", names.name)
	first, last := members[0].Value, members[len(members)-1].Value
	switch {
	case last.Uint64()-first.Uint64() != uint64(len(members)-1):
		p.printf("switch v {\ncase %s:\nreturn true\n}\nreturn false", list(names.constants...))
	case first == types.Int{} && !rec.Form.Signed:
		p.printf("return v <= %s", names.constants[len(members)-1])
	default:
		p.printf("return v >= %s && v <= %s", names.constants[0], names.constants[len(members)-1])
	}
	p.printf("}\n")
	p.codecMethod(rec)
}

var jobDocs = map[plan.Job]string{
	plan.Write:       "writes v. A value that the schema forbids fails w.",
	plan.Read:        "overwrites v, and reuses its slices. After a failure of r, v is incomplete.",
	plan.Compare:     "reports whether two values are the same on the wire.",
	plan.WriteChange: "writes how v differs from a baseline.",
	plan.ReadChange:  "applies a change to v, which holds the baseline as Decode or Reset left it.",
}

var bareDocs = map[plan.Job]string{plan.Write: "writes v as", plan.Read: "reads", plan.Compare: "compares two values as"}

func (p *printer) functions(rec *code.Record) {
	for _, fn := range rec.Functions {
		b, name, params := p.newBody(), p.function(rec, fn.Job), fn.Params
		doc, receiver := jobDocs[fn.Job], ""
		if rec.Bare {
			doc = bareDocs[fn.Job] + " the schema's " + gen.Comment(rec.Type.Name) + "."
		} else {
			receiver, params = "("+b.params(params[:1])+") ", params[1:]
		}
		signature := fmt.Sprintf("%s%s(%s) %s", receiver, name, list(b.streamParam(fn.Job), b.params(params)), b.result(fn))
		p.printf("// %s %s\nfunc %s {\n%s}\n", name, doc, signature, b.inner(fn))
	}
}

func (p *printer) methods(rec *code.Record) {
	self := "*" + p.named(rec).name
	p.printf("// CopyFrom makes v a deep copy of src, and reuses v's slices.")
	p.printf("func (v %s) CopyFrom(src %[1]s) {\n%s}\n", self, p.copyFrom(rec))
	if rec.Zero != nil {
		p.printf("// Reset makes v the schema's zero value, the baseline of a first delta.")
		p.printf("func (v %s) Reset() {\nv.CopyFrom(&%s)\n}\n", self, p.newBody().term(rec.Zero))
	}
	p.codecMethod(rec)
}

func (p *printer) codecMethod(rec *code.Record) {
	if rec.Codec != nil {
		name := p.named(rec).name
		p.printf("// Codec returns the wire form of %s.%s", name, contextDoc(rec.Type))
		p.printf("%s", p.codecFunction("(*"+name+") Codec", name, rec.Codec))
	}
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
func (p *printer) alias(a *code.Alias) {
	name, t := p.aliases[a], a.Codec.Type
	p.where = a.Name
	p.printf("// %s is the schema's %s.\ntype %[1]s = %[3]s\n", name, gen.Comment(a.Name), p.goType(a.Codec.Form))
	function, which := p.global(name+"Codec"), ", which is "+gen.Comment(t.Name)
	if t.Name == a.Name {
		which = ""
	}
	p.printf("// %s returns the wire form of %s%s.%s", function, name, which, contextDoc(t))
	p.printf("%s", p.codecFunction(function, name, a.Codec))
}

// codec returns an expression for the codec of a type that stands alone.
func (p *printer) codec(c *code.Codec) string {
	if c.Of != nil {
		return "new(" + p.goType(c.Form) + ").Codec()"
	}
	if p.codecs[c] == "" {
		p.codecs[c] = p.global(unexported(p.where) + "Codec")
		doc := fmt.Sprintf("// %s returns the wire form of %s.\n", p.codecs[c], gen.Comment(c.Type.Name))
		decl := doc + p.codecFunction(p.codecs[c], p.goType(c.Form), c)
		p.codecDecls = append(p.codecDecls, decl)
	}
	return p.codecs[c] + "()"
}

var codecFields = map[plan.Job]string{
	plan.Write: "Write", plan.Read: "Read", plan.Compare: "Equal", plan.WriteChange: "WriteChange", plan.ReadChange: "ReadChange",
}

// codecFunction returns the declaration of a function that gives a codec.
func (p *printer) codecFunction(name, result string, c *code.Codec) string {
	outer, goType := p.newBody(), p.goType(c.Form)
	params := outer.params(c.Params)
	var fields []string
	for _, fn := range c.Functions {
		b := p.newBody()
		b.params(c.Params)
		fields = append(fields, codecFields[fn.Job]+": "+b.lambda(fn)+",\n")
	}
	if c.Of != nil {
		for _, fn := range c.Of.Functions {
			fields = append(fields, fmt.Sprintf("%s: (*%s).%s,\n", codecFields[fn.Job], goType, p.function(c.Of, fn.Job)))
		}
	}
	fields = slices.Insert(fields, 2, "Duplicate: "+p.duplicate(c.Form)+",\n")
	return fmt.Sprintf("func %s(%s) %s[%s] {\nreturn %[3]s[%[5]s]{\n%s}\n}\n",
		name, params, p.runtime("Codec"), result, goType, strings.Join(fields, ""))
}

func (p *printer) duplicate(f *code.Form) string {
	switch {
	case f.Kind == code.Compound:
		return "(*" + p.goType(f) + ").CopyFrom"
	case !p.hasStorage(f):
		return p.runtime("Assign[" + p.goType(f) + "]")
	}
	b := p.newBody()
	b.copy(f, pointedAt(primary("v")), pointedAt(primary("src")))
	return fmt.Sprintf("func(v, src *%s) {\n%s}", p.goType(f), b)
}
