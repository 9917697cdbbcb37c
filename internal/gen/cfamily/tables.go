package cfamily

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

// scope is the tables that something has of its own.
type scope struct {
	types.Scope
	name, doc string
}

// scopes has the one that leads to the others last.
var scopes = []scope{
	{types.PerConnection, "Connection", "The tables that both directions of a connection share, one message at a time."},
	{types.PerCapture, "Capture", "The tables that all connections share, one message at a time."},
	{types.PerDirection, "", "What the schema's tables remember. Each direction of each connection needs its own."},
}

func (p *printer) tablesIn(s types.Scope) []*code.Table {
	return slices.DeleteFunc(slices.Clone(p.Tables), func(t *code.Table) bool { return t.Scope != s })
}

// sharedScopes returns the scopes beyond a direction that the program has tables in.
func (p *printer) sharedScopes() []scope {
	isLeftOut := func(s scope) bool { return s.Scope == types.PerDirection || len(p.tablesIn(s.Scope)) == 0 }
	return slices.DeleteFunc(slices.Clone(scopes), isLeftOut)
}

// scopesInUse returns the scopes that need a type.
func (p *printer) scopesInUse() []scope {
	takesTables := func(f *function) bool {
		return slices.ContainsFunc(f.params, func(v *code.Var) bool { return isTables(v.Form) })
	}
	if !slices.ContainsFunc(p.functions, takesTables) {
		return nil
	}
	return append(p.sharedScopes(), scopes[len(scopes)-1])
}

func isTables(f *code.Form) bool { return f.Kind == code.Pointer && f.Elem.Kind == code.Tables }

func (p *printer) nameTables() {
	p.tables, p.tableTypes, p.sharedAs = map[*code.Table]string{}, map[types.Scope]string{}, map[types.Scope]string{}
	taken := gen.NewNamespace(append(inherited, p.functionName("end message"))...)
	for _, s := range scopes {
		p.tableTypes[s.Scope] = p.global(s.name + "Tables")
		taken.Claim(p.tableTypes[s.Scope])
	}
	for _, t := range p.Tables {
		p.tables[t] = taken.Claim(p.unreserved(p.memberName(t.Name)))
	}
	for _, s := range p.sharedScopes() {
		p.sharedAs[s.Scope] = taken.Claim(p.memberName(s.name))
	}
}

// tablePath returns the members that lead from a direction's tables to one table.
func (p *printer) tablePath(t *code.Table) string {
	if t.Scope == types.PerDirection {
		return p.tables[t]
	}
	return fmt.Sprintf(p.sharedTable, p.sharedAs[t.Scope], p.tables[t])
}
