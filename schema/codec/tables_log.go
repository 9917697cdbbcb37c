package codec

import (
	"slices"

	"github.com/pktool/pktool/internal/pipeline/ahead"
	"github.com/pktool/pktool/schema/codec/internal/rowtree"
	"github.com/pktool/pktool/schema/codec/internal/tableindex"
)

// The pipeline reaches these through package ahead, which keeps them out of the exported API.
func init() {
	ahead.NewLog = func() ahead.Log { return &messageLog{} }
	ahead.Limited = func(v ahead.Value) bool { return v.(*Value).limited }
}

// messageLog implements [ahead.Log]. It keeps the values of a batch of messages and their changes to the tables,
// which it replays on a snapshot for a consumer that runs behind the decoder.
type messageLog struct {
	size int

	// The values that are kept, and the memory of their slices.
	values  []Value
	nodes   []node
	bytes   []byte
	regions [][2]int

	loan     *loan // nil unless there is a snapshot
	snapshot Tables
	messages []loggedMessage // those still to replay are messages[replayed:]
	replayed int
	changes  []keyedChange
	keys     tableindex.Key
	evicted  int // the tables' count of evictions at the last Record
}

// loggedMessage is what a message did to the tables.
type loggedMessage struct {
	limit   int
	evicted int // entries, before its changes
	changes []keyedChange
}

func (l *messageLog) Reset() {
	if l.loan != nil {
		l.endLoan()
	}
	clear(l.values)
	l.size = 0
	l.values = l.values[:0]
	l.nodes = l.nodes[:0]
	l.bytes = l.bytes[:0]
	l.regions = l.regions[:0]
}

// endLoan lets go of all that the snapshot has from the tables.
func (l *messageLog) endLoan() {
	l.snapshot.begin()
	l.snapshot.index.Release()
	l.snapshot.rowUses = rowtree.Uses[Value]{}
	l.snapshot.evicted.Release()
	l.loan.returned.Store(true)
	l.loan = nil

	clear(l.changes)
	clear(l.keys)
	l.replayed = 0
	l.messages = l.messages[:0]
	l.changes = l.changes[:0]
	l.keys = l.keys[:0]
}

func (l *messageLog) Size() int { return l.size }

// appendCopy adds items to a store, and returns the copy. One that was returned before stays valid if the store moves.
func appendCopy[T node | byte | [2]int](store *[]T, items []T) []T {
	first := len(*store)
	*store = append(*store, items...)
	return slices.Clip((*store)[first:])
}

func (l *messageLog) Keep(value ahead.Value) ahead.Value {
	l.values = append(l.values, *value.(*Value))
	v := &l.values[len(l.values)-1]
	v.nodes = appendCopy(&l.nodes, v.nodes)
	v.arena = appendCopy(&l.bytes, v.arena)
	v.expanded = appendCopy(&l.bytes, v.expanded)
	v.regions = appendCopy(&l.regions, v.regions)
	l.size += tableindex.KeySize + nodeSize*len(v.nodes) + len(v.arena) + len(v.expanded)
	for _, s := range v.sources {
		l.size += 4 * len(s.starts)
	}
	return v
}

func (l *messageLog) Snapshot(tables ahead.Tables, most int) bool {
	t := tables.(*Tables)
	if t.cloneSize() > most {
		return false
	}
	l.loan = t.lend()
	t.copyTo(&l.snapshot)
	l.snapshot.memory.cloned = false
	l.snapshot.memory.borrowed = l.loan
	l.evicted = t.evictedCount
	return true
}

func (l *messageLog) Record(tables ahead.Tables) {
	t := tables.(*Tables)
	// A snapshot keeps entries alive after they are evicted, and a value keeps the rows of its `store $world`.
	if len(t.journal) > 0 && (l.loan != nil || t.rowUses.Len() > 0) {
		l.size += t.lastStored
	}
	if l.loan == nil {
		return
	}
	first := len(l.changes)
	for _, c := range t.journal {
		firstPart := len(l.keys)
		l.keys = t.index.AppendKey(l.keys, c.entry)
		l.changes = append(l.changes, keyedChange{l.keys[firstPart:], c.to, c.row})
		l.size += tableindex.KeySize
	}
	l.messages = append(l.messages, loggedMessage{t.Limit, t.evictedCount - l.evicted, l.changes[first:]})
	l.evicted = t.evictedCount
}

func (l *messageLog) Undo(tables ahead.Tables) { tables.(*Tables).undo(0) }

func (l *messageLog) Replay() {
	if l.loan == nil {
		return
	}
	t, m := &l.snapshot, l.messages[l.replayed]
	l.replayed++
	t.Limit = m.limit
	t.begin()
	for range m.evicted {
		t.evict(t.index.Oldest())
	}
	t.redo(m.changes)
}

func (l *messageLog) Replayed() ahead.Tables {
	if l.loan == nil {
		return nil
	}
	return &l.snapshot
}
