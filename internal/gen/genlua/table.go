package genlua

import "github.com/pktool/pktool/schema/types"

var scopeNames = [...]string{types.PerDirection: "direction", types.PerConnection: "connection", types.PerCapture: "capture"}

// tableEntry returns the description of Table[keys].
func (p *printer) tableEntry(e *types.Expr) string {
	t := e.Table
	facts := []string{"id = " + number(t.ID), "name = " + quote(t.Name), "scope = " + quote(scopeNames[t.Scope])}
	facts = append(facts, "keys = "+number(len(t.Keys)))
	if t.Copied {
		facts = append(facts, "first_keys = "+number(t.FirstKeys))
	}
	var keys, sources []string
	for _, key := range e.Args {
		keys = append(keys, p.operand(key))
		sources = append(sources, quote(key.Source))
	}
	table := p.define(braced(facts))
	return p.table("table = "+table, "source = "+quote(e.Source), "keys = "+p.table(keys...), "sources = "+p.table(sources...))
}

func (p *printer) tableStatement(stmt *types.Stmt) string {
	target := p.tableEntry(stmt.Entry)
	switch {
	case stmt.Kind == types.StoreStmt:
		return p.call("tables.store", target, p.operand(stmt.Expr))
	case stmt.Kind == types.DeleteStmt:
		return p.call("tables.delete", target)
	case stmt.Expr != nil:
		return p.call("tables.copy", target, p.tableEntry(stmt.Expr))
	}
	return p.call("tables.copy", target)
}

// unreached returns the statements that make unknown what a body would still have stored or deleted when it failed.
func (p *printer) unreached(body []*types.Stmt) (printed []string) {
	for _, stmt := range body {
		if stmt.Entry != nil {
			forget := p.call("tables.unreached", p.tableEntry(stmt.Entry), truth(stmt.Kind == types.DeleteStmt))
			printed = append(printed, p.call("stmt.if_unreached", number(stmt.Seq), forget))
		}
		var arms []string
		changesTables := false
		for _, arm := range stmt.Arms {
			inner := p.unreached(arm.Body)
			arms = append(arms, p.table(inner...))
			changesTables = changesTables || inner != nil
		}
		if changesTables {
			chooser, fields := p.settledChooser(stmt)
			printed = append(printed, p.call("stmt.any_branch", chooser, p.table(fields...), p.table(arms...)))
		}
	}
	return printed
}

// settledChooser returns the chooser of a statement, if only some fields decide it, and those fields.
func (p *printer) settledChooser(stmt *types.Stmt) (chooser string, fields []string) {
	if stmt.Expr == nil || stmt.Expr.Uses(types.Run, types.Lookup) {
		return null, nil
	}
	stmt.Expr.Walk(func(e *types.Expr) bool {
		if e.Op == types.FieldRef {
			fields = append(fields, p.node(e))
		}
		return true
	})
	return p.chooser(stmt), fields
}
