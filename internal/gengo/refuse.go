package gengo

import "github.com/pktool/pktool/schema/types"

// refuseStatements names the forms in a struct or a union that only the interpreter has.
func (g *generator) refuseStatements(t *types.Type) {
	if t.Default != nil {
		g.where = t.Name + "." + t.Default.Name
		g.refuse("= default has no form in generated code")
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		g.where = t.Name
		f := stmt.Field
		if f != nil {
			g.where += "." + f.Name
		}
		switch {
		case stmt.Kind == types.CopyStmt:
			g.refuse("a store of all the entries under %s has no form in generated code", stmt.Entry.Source)
		case f == nil:
		case f.Write != nil:
			g.refuse("@write has no form in generated code")
		case f.World:
			g.refuse("store $world has no form in generated code")
		case f.Typed:
			g.refuse("a let with a type has no form in generated code")
		case f.Let && f == t.Key:
			g.refuse("a let that is the @key has no form in generated code")
		}
	})
}
