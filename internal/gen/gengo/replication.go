package gengo

import (
	"fmt"
	"go/token"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

// This file is about tables and components.

// sharing is a scope of tables that several directions have in common.
type sharing struct {
	scope      types.Scope
	field, doc string
}

var sharings = []sharing{
	{types.PerConnection, "Connection", "both directions of a connection"},
	{types.PerCapture, "Capture", "all connections"},
}

// tablePath returns the fields that lead from a Tables to one table.
func (p *printer) tablePath(t *code.Table) string {
	if p.tableNames == nil {
		p.nameTables()
	}
	if t.Scope == types.PerDirection {
		return p.tableNames[t]
	}
	return p.sharedNames[t.Scope] + "." + p.tableNames[t]
}

func (p *printer) nameTables() {
	p.tableNames, p.sharedNames = map[*code.Table]string{}, map[types.Scope]string{}
	taken := gen.Namespace{}
	for _, t := range p.Tables {
		p.tableNames[t] = taken.Claim(exported(t.Name))
	}
	for _, s := range p.sharings() {
		p.sharedNames[s.scope] = taken.Claim(s.field)
	}
}

// sharings returns those that the program has tables in.
func (p *printer) sharings() []sharing {
	return slices.DeleteFunc(slices.Clone(sharings), func(s sharing) bool {
		return !slices.ContainsFunc(p.Tables, func(t *code.Table) bool { return t.Scope == s.scope })
	})
}

func (p *printer) keyType(t *code.Table) string {
	if len(t.Keys) == 1 {
		return p.goType(t.Keys[0])
	}
	var fields []string
	for i, key := range t.Keys {
		fields = append(fields, fmt.Sprint("Key", i+1, " ", p.goType(key)))
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

// keyName is keyType for inside a function, where a struct of several keys goes by a name.
func (p *printer) keyName(t *code.Table) string {
	if len(t.Keys) < 2 {
		return p.keyType(t)
	}
	if p.keyNames[t] == "" {
		p.keyNames[t] = p.global(unexported(t.Name) + "Key")
		p.typeDecls = append(p.typeDecls, fmt.Sprintf("type %s = %s\n", p.keyNames[t], p.keyType(t)))
	}
	return p.keyNames[t]
}

// key returns a table's key or, for some first keys, a function that says whether a key begins with those.
func (b *body) key(t *code.Term) expr {
	switch {
	case len(t.Args) == 1 && !t.IsPartialKey():
		return b.term(t.Args[0])
	case !t.IsPartialKey():
		return primary(b.keyName(t.Table) + "{" + b.terms(t.Args) + "}")
	}
	key, matches := primary(b.local(b.taken, "key")), primary("true")
	for i, arg := range t.Args {
		same := binary(key.dot(fmt.Sprint("Key", i+1)), token.EQL, b.term(arg))
		if i > 0 {
			same = binary(matches, token.LAND, same)
		}
		matches = same
	}
	return primary(fmt.Sprintf("func(%s %s) bool { return %s }", key, b.keyName(t.Table), matches))
}

// beginMessage returns the template of code.BeginMessage.
func (b *body) beginMessage() string {
	b.needsTables = true
	template := "defer func() {\nw.EndRegion(false)\n#1.settle(w.Failure() != nil)\n}()"
	if b.job.Reads() {
		template = "defer func() { #1.settle(r.Finish() != nil) }()"
	}
	if len(b.sharings()) > 0 {
		return "#1.complete()\n" + template
	}
	return template
}

func (p *printer) tables() {
	if p.Tables == nil && !p.needsTables {
		return
	}
	p.nameTables()
	p.printf("// Tables holds what the schema's tables remember. Each direction of each connection needs its own.")
	p.printf("type Tables struct {")
	p.tableFields(types.PerDirection)
	goTypes := map[types.Scope]string{}
	for _, s := range p.sharings() {
		goTypes[s.scope] = p.global(s.field + "Tables")
		p.printf("%s *%s // give %s the same; nil becomes one that is not shared",
			p.sharedNames[s.scope], goTypes[s.scope], s.doc)
	}
	p.printf("}\n")
	var complete string
	for _, s := range p.sharings() {
		p.printf("// %s holds the tables that %s share, one message at a time.\ntype %[1]s struct {", goTypes[s.scope], s.doc)
		p.tableFields(s.scope)
		p.printf("}\n")
		complete += fmt.Sprintf("if t.%s == nil {\nt.%[1]s = &%s{}\n}\n", p.sharedNames[s.scope], goTypes[s.scope])
	}
	if complete != "" {
		p.printf("func (t *Tables) complete() {\n%s}\n", complete)
	}
	p.printf("func (t *Tables) settle(failed bool) {")
	for _, t := range p.Tables {
		p.printf("t.%s.Settle(failed)", p.tablePath(t))
	}
	p.printf("}\n")
}

func (p *printer) tableFields(scope types.Scope) {
	for _, t := range p.Tables {
		generic := p.runtime("Table")
		if t.Searched {
			generic = p.need("searchedTable")
		}
		if t.Scope == scope {
			p.printf("%s %s[%s, %s]", p.tableNames[t], generic, p.keyType(t), p.goType(t.Value))
		}
	}
}

// registry declares the schema's components.
func (p *printer) registry() {
	if p.Components == nil && !p.HasEntities {
		return
	}
	var calls strings.Builder
	for _, c := range p.Components {
		p.where = c.Name
		info := fmt.Sprintf("replicate.ComponentInfo{Name: %q, Number: %d", c.Name, c.Number)
		if c.ByteSpan >= 0 {
			info += fmt.Sprintf(", ByteSpan: replicate.Some(%d)", c.ByteSpan)
		}
		call := fmt.Sprintf("RegisterVariantComponent[replicate.Variant](registry, %s})", info)
		if c.Codec != nil {
			call = fmt.Sprintf("RegisterComponent(registry, %s, Serializer: %q}, %s)", info, c.Serializer, p.codec(c.Codec))
		}
		fmt.Fprintf(&calls, "if err := replicate.%s; err != nil {\nreturn err\n}\n", call)
	}
	p.printf("// RegisterComponents adds the schema's components to a registry, under their names and numbers.")
	p.printf("func RegisterComponents(registry *%s) error {\n%sreturn nil\n}\n", p.runtime("Registry"), &calls)
	if p.needed["components"] {
		p.printf("// components reads and writes the schema's entity packets.\nvar components replicate.Registry\n")
		p.printf("func init() {\nif err := RegisterComponents(&components); err != nil {\npanic(err)\n}\n}\n")
	}
}
