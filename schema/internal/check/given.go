package check

import (
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// carrier is something that a value passes through: a field, a table, a parameter, or the condition of a branch.
type carrier struct {
	field     *types.Field
	table     *types.Table
	parameter parameterOf
	branch    *types.Stmt
}

// flows holds, for each carrier, those whose values depend on it.
type flows map[carrier][]carrier

// markGiven finds the lets and derived fields that show a hidden field which nothing computes. An encoder
// writes that field as zero, so it has to compare them with what it was given. So it does those that a @write names.
func markGiven(all []*types.Type) {
	f := flows{}
	var queue []carrier
	for _, t := range all {
		if t.Kind == types.Call {
			for slot, arg := range t.Args {
				f.read(arg, carrier{parameter: parameterOf{t.Elem, slot}})
			}
		}
		f.body(t.Body, nil)
		for _, field := range t.Fields {
			if wire.WrittenAsZero(field) {
				queue = append(queue, carrier{field: field})
			}
		}
	}
	reached := map[carrier]bool{}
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
			given[field.Slot] = given[field.Slot] || field.Written || reached[carrier{field: field}]
		}
		for _, field := range t.Fields {
			field.Given = given[field.Slot] && field.Role == types.Visible && field.Value != nil && (field.Let || !field.Constant())
		}
	}
}

// body notes the flows in some statements, which lie in a branch unless that is nil.
func (f flows) body(body []*types.Stmt, branch *types.Stmt) {
	for _, stmt := range body {
		var into carrier
		switch {
		case stmt.Arms != nil:
			into = carrier{branch: stmt}
			f.read(stmt.Expr, into)
		case stmt.Kind == types.StoreStmt:
			into = carrier{table: stmt.Entry.Table}
			f.read(stmt.Expr, into)
			f.read(stmt.Entry, into)
		case stmt.Kind == types.CopyStmt:
			into = carrier{table: stmt.Entry.Table}
			f.read(stmt.Expr, into)
		case stmt.Field != nil && stmt.Field.Value != nil:
			into = carrier{field: stmt.Field}
			f.read(stmt.Field.Value, into)
		default:
			continue
		}
		if branch != nil {
			f[carrier{branch: branch}] = append(f[carrier{branch: branch}], into)
		}
		for _, arm := range stmt.Arms {
			f.body(arm.Body, stmt)
		}
	}
}

// read notes that the values in an expression flow into a carrier. Sizes and hashes follow whatever is written.
func (f flows) read(e *types.Expr, into carrier) {
	e.Walk(func(x *types.Expr) bool {
		var sources []carrier
		switch x.Op {
		case types.Size, types.Bits, types.Offset, types.Hash:
			return false
		case types.Param:
			sources = append(sources, carrier{parameter: parameterOf{x.Owner, x.Slot}})
		case types.Lookup:
			sources = append(sources, carrier{table: x.Table})
		}
		for _, field := range x.Fields {
			sources = append(sources, carrier{field: field})
		}
		for _, source := range sources {
			f[source] = append(f[source], into)
		}
		return true
	})
}
