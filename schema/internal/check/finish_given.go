package check

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// flowNode is something that a value passes through: a field, a table, a parameter, or the condition of a branch.
type flowNode struct {
	field     *types.Field
	table     *types.Table
	parameter parameterOf
	branch    *types.Stmt
}

// flowGraph holds, for each node, those whose values depend on it.
type flowGraph map[flowNode][]flowNode

// markGiven sets Given on the lets and derived fields that an encoder has to read from its input: those that a @write names,
// and those whose value flows from a hidden field that nothing computes. An encoder writes such a field as zero,
// so it has to compare them with what it was given.
func markGiven(all []*types.Type) {
	f := flowGraph{}
	var queue []flowNode
	for _, t := range all {
		if t.Kind == types.Call {
			for slot, arg := range t.Args {
				f.addExpr(arg, flowNode{parameter: parameterOf{t.Elem, slot}})
			}
		}
		f.addBody(t.Body, nil)
		for _, field := range t.Fields {
			if wire.WrittenAsZero(field) {
				queue = append(queue, flowNode{field: field})
			}
		}
	}
	reached := map[flowNode]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, next := range f[queue[0]] {
			if !reached[next] {
				reached[next] = true
				queue = append(queue, next)
			}
		}
	}
	for _, t := range all {
		given := map[int]bool{} // by slot, since JSON does not say which branch's field a name is
		for _, field := range t.Fields {
			given[field.Slot] = given[field.Slot] || field.Written || reached[flowNode{field: field}]
		}
		for _, field := range t.Fields {
			computed := field.Value != nil && (field.Let || !field.Constant())
			field.Given = given[field.Slot] && field.Role == types.Visible && computed
		}
	}
}

// addBody notes the flows in some statements, which lie in a branch unless that is nil.
func (f flowGraph) addBody(body []*types.Stmt, branch *types.Stmt) {
	for _, stmt := range body {
		var into flowNode
		switch {
		case stmt.Arms != nil:
			into = flowNode{branch: stmt}
			f.addExpr(stmt.Expr, into)
		case stmt.Kind == types.StoreStmt:
			into = flowNode{table: stmt.Entry.Table}
			f.addExpr(stmt.Expr, into)
			f.addExpr(stmt.Entry, into)
		case stmt.Kind == types.CopyStmt:
			into = flowNode{table: stmt.Entry.Table}
			f.addExpr(stmt.Expr, into)
		case stmt.Field != nil && stmt.Field.Value != nil:
			into = flowNode{field: stmt.Field}
			f.addExpr(stmt.Field.Value, into)
		default:
			continue
		}
		if branch != nil {
			f[flowNode{branch: branch}] = append(f[flowNode{branch: branch}], into)
		}
		for _, arm := range stmt.Arms {
			f.addBody(arm.Body, stmt)
		}
	}
}

// addExpr notes that the values in an expression flow into a node. Sizes and hashes follow whatever is written.
func (f flowGraph) addExpr(e *types.Expr, into flowNode) {
	e.Walk(func(x *types.Expr) bool {
		var sources []flowNode
		switch x.Op {
		case types.Size, types.Bits, types.Offset, types.Hash:
			return false
		case types.Param:
			sources = append(sources, flowNode{parameter: parameterOf{x.Owner, x.Slot}})
		case types.Lookup:
			sources = append(sources, flowNode{table: x.Table})
		}
		for _, field := range x.Fields {
			sources = append(sources, flowNode{field: field})
		}
		for _, source := range sources {
			f[source] = append(f[source], into)
		}
		return true
	})
}
