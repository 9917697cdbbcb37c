package codec

import (
	"fmt"
	"strings"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/rowtree"
	"github.com/pktool/pktool/schema/codec/internal/tableindex"
	"github.com/pktool/pktool/schema/types"
)

func (m *machine) lookup(e *types.Expr) Node {
	key, ok := m.tableKey(e)
	if !ok {
		return Node{}
	}
	value, why := m.tables.getIn(e.Table, key)
	if value == nil {
		m.missing, m.absence = e, why
		return Node{}
	}
	m.missing = nil
	return value.Root()
}

// unknownEntry words the failure to find Table[…].
func (m *machine) unknownEntry(e *types.Expr) string {
	name, why := e.Source, m.absence
	if e.Table != nil && len(e.Args) > 0 {
		var keys []string
		for _, arg := range e.Args {
			keys = append(keys, fmt.Sprintf("%.60s", m.operand(arg)))
		}
		name = e.Table.Name + "[" + strings.Join(keys, ", ") + "]"
	}
	switch why {
	case changeFailed:
		return name + " is unknown: the last message that was to change it failed"
	case evicted:
		return fmt.Sprintf("%s is unknown: it may be among the oldest entries, "+
			"which went when the tables passed their limit of %d bytes", name, m.tables.limit())
	}
	return name + " is unknown: no message that was read stored it, or it has been forgotten"
}

func (m *machine) store(stmt *types.Stmt) {
	mark := m.temp.mark()
	defer m.temp.truncate(mark)
	value := m.operand(stmt.Expr)
	if !value.Exists() {
		m.failMissing()
		return
	}
	key, ok := m.tableKey(stmt.Entry)
	if !ok {
		m.failMissing()
		return
	}
	stored, steps := m.entryOf(value, stmt.Entry.Table)
	m.storedBytes += sizeOf(key.Size(), stored)
	m.changeTable(func() { m.tables.putIn(stmt.Entry.Table, key, stored) })
	m.spend(steps)
}

// entryOf copies a value for a table, and returns the work done.
func (m *machine) entryOf(value Node, table *types.Table) (v *Value, steps int) {
	nodes := 1 + value.Descendants()
	var pool *pool
	if !table.Copied {
		pool = m.tables.memory.poolFor(nodes)
	}
	if pool != nil {
		v = pool.open(nodes)
	} else {
		kept, text := m.copying.measure(value)
		v = &Value{nodes: make([]node, 0, kept), arena: make([]byte, 0, text)}
	}
	v.reset(m.Codec)
	v.stored = true
	v.canonical = value.v.canonical
	steps = v.copyRoot(value, nodes)
	if pool != nil {
		pool.close(v)
	}
	if m.readsKeys {
		v.indexLists()
	}
	return v, steps
}

// changeTable makes a change, and charges the message for the trees of rows that the journal now keeps.
func (m *machine) changeTable(change func()) {
	first := len(m.tables.journal)
	change()
	for _, c := range m.tables.journal[first:] {
		if c.row != "" {
			levels := c.to.rows().Height()
			m.storedBytes += 2*tableindex.KeySize + rowtree.NodeSize/2*levels
			m.steps -= 4 * levels
		}
	}
	if m.storedBytes > m.tables.limit() {
		m.fail(bitio.Limit, fmt.Sprintf("the message stores more than the table limit of %d bytes", m.tables.limit()))
	}
}

// group returns the entries under some first keys, or fails. Those of no keys are there from the start.
func (m *machine) group(e *types.Expr) (*rowtree.Tree[Value], bool) {
	key, ok := m.tableKey(e)
	if !ok {
		m.failMissing()
		return nil, false
	}
	group, why := m.tables.get(key)
	if group == nil && (why != neverStored || len(e.Args) > 0) {
		m.missing, m.absence = e, why
		m.failMissing()
		return nil, false
	}
	return group.rows(), true
}

// copyEntries runs `store Table[keys] = Other[keys]` or `= {}`. If there is nothing to copy, the target becomes unknown.
func (m *machine) copyEntries(stmt *types.Stmt) {
	copied := groupOf(nil)
	if stmt.Expr != nil {
		rows, ok := m.group(stmt.Expr)
		switch {
		case ok:
			copied = groupOf(rows)
		case !m.lenient:
			copied = unknown
		}
	}
	err := m.at.Recover()
	if key, ok := m.tableKey(stmt.Entry); ok {
		m.storedBytes += sizeOf(key.Size(), copied)
		m.changeTable(func() { m.tables.put(key, copied) })
	} else {
		m.failMissing()
	}
	if err != nil {
		_ = m.at.Recover()
		m.restoreFailure(err)
	}
}

// letWorld makes node i stand for the entries that `store $world` names.
func (m *machine) letWorld(source *types.Expr, i int32) {
	rows, ok := m.group(source)
	switch {
	case !ok:
	case rows.HasUnknown():
		m.fail(bitio.State, "an entry of "+source.Source+" is unknown: the last message that was to change it failed")
	default:
		m.out.groups = append(m.out.groups, rows)
		m.out.set(i, types.NullType, uint64(len(m.out.groups)))
	}
}

// markUnreachedUnknown makes unknown what a struct that failed would still have stored or deleted,
// so that no later message uses a stale entry.
func (m *machine) markUnreachedUnknown(body []*types.Stmt) {
	err := m.at.Recover()
	m.eachReachable(body, func(stmt *types.Stmt) bool {
		if stmt.Entry == nil || stmt.Seq < m.reached {
			return true
		}
		key, ok := m.tableKey(stmt.Entry)
		switch {
		case ok && stmt.Kind == types.DeleteStmt:
			m.tables.replaceIn(stmt.Entry.Table, key, unknown)
		case ok:
			m.tables.putIn(stmt.Entry.Table, key, unknown)
		}
		_ = m.at.Recover()
		return true
	})
	m.restoreFailure(err)
}

// tableKey evaluates the keys of Table[…]. The result is valid until the next expression is evaluated.
// Every use of a table begins here, so this is where full tables make room.
func (m *machine) tableKey(e *types.Expr) (tableindex.Key, bool) {
	m.tables.makeRoom()
	var inline [4]Node
	values, mark := inline[:0], m.temp.mark()
	defer m.temp.truncate(mark)
	for _, arg := range e.Args {
		value := m.operand(arg)
		if value.Null() {
			m.missing = arg
		}
		if !value.Exists() || value.Null() {
			return nil, false
		}
		values = append(values, value)
	}
	table, connection := uint64(e.Table.ID)<<8, uint64(0)
	if e.Table.Scope == types.PerDirection {
		table |= uint64(byte(m.ctx.From))
	}
	if e.Table.Scope != types.PerCapture {
		connection = uint64(m.ctx.Connection)
	}
	m.key = append(m.key[:0], tableindex.Part{Number: table}, tableindex.Part{Number: connection})
	for _, value := range values {
		m.key = append(m.key, m.keyPart(value))
	}
	return m.key, true
}

func (m *machine) keyPart(value Node) tableindex.Part {
	if !inArena(value.Type().Kind) {
		return tableindex.Part{Number: value.raw().bits ^ 1<<63}
	}
	m.steps -= value.Len() / 8
	if value.Len() == 0 {
		return tableindex.Part{Text: []byte{}}
	}
	return tableindex.Part{Text: value.Bytes()}
}
