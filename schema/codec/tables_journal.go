package codec

import (
	"slices"

	"github.com/pktool/pktool/schema/codec/internal/tableindex"
)

// change is a step of the journal. Its entry stays in the index, even if empty, until the next message begins.
type change struct {
	entry    tableindex.ID
	older    tableindex.ID // the entry's neighbour by age while it held from
	from, to *Value
	row      string // the one that changed, in a table that is copied
}

// keyedChange is a change that can be made again after its entry has left the index.
type keyedChange struct {
	key tableindex.Key
	to  *Value
	row string
}

// begin starts a message. The last one can no longer be undone.
func (t *Tables) begin() {
	if len(t.journal)+len(t.vacated)+len(t.dropped) > 0 {
		t.commit()
	}
}

// commit lets go of what was kept for the last message.
func (t *Tables) commit() {
	t.endLoans()
	t.pruneIn(&t.index)
	for _, v := range slices.Backward(t.dropped) {
		t.recycle(v)
	}
	for _, c := range t.journal {
		t.recycle(c.from)
	}
	clear(t.journal)
	clear(t.dropped)
	t.journal = t.journal[:0]
	t.vacated = t.vacated[:0]
	t.dropped = t.dropped[:0]
	if !t.frozen {
		t.index.Shrink()
		t.compact()
	}
}

// pruneIn removes the entries that the last message left empty, from the index or a copy of it.
func (t *Tables) pruneIn(index *tableindex.Index[Value]) {
	for _, c := range t.journal {
		index.Prune(c.entry)
	}
	for _, id := range t.vacated {
		index.Prune(id)
	}
}

// change makes an entry the newest, with a value, or empties it if that is nil.
func (t *Tables) change(id tableindex.ID, v *Value) {
	older := t.index.Older(id)
	t.journal = append(t.journal, change{entry: id, older: older, from: t.index.Value(id), to: v})
	newest := t.index.Newest()
	if newest == id {
		newest = older
	}
	t.write(id, v, newest)
}

// markUnknown makes unknown what was stored or deleted since the journal had a length.
func (t *Tables) markUnknown(since int) {
	for _, c := range t.journal[since:] {
		switch {
		case c.to == deleted:
			t.change(c.entry, c.from)
		case c.row != "":
			t.putRow(t.keyOf(c.entry), c.row, unknown)
		default:
			t.change(c.entry, unknown)
		}
	}
}

// undo takes back what was done since the journal had a length. It leaves no trace, even in the entries' ages.
func (t *Tables) undo(since int) {
	for _, c := range t.journal[since:] {
		if c.to != nil && c.to.stored {
			t.dropped = append(t.dropped, c.to)
		}
	}
	t.rewind(since)
}

// rewind is undo for values that will be stored again.
func (t *Tables) rewind(since int) {
	for _, c := range slices.Backward(t.journal[since:]) {
		t.write(c.entry, c.from, c.older)
		if c.from == nil {
			t.vacated = append(t.vacated, c.entry)
		}
	}
	clear(t.journal[since:])
	t.journal = t.journal[:since]
}

func (t *Tables) redo(changes []keyedChange) {
	for _, c := range changes {
		t.put(c.key, c.to)
		t.journal[len(t.journal)-1].row = c.row
	}
}

// Before calls f with the tables as they were before the last message. Messages inside f leave them so.
func (t *Tables) Before(f func()) {
	if t.frozen {
		f()
		return
	}
	for _, c := range t.journal {
		first := len(t.outerKeys)
		t.outerKeys = t.index.AppendKey(t.outerKeys, c.entry)
		t.outer = append(t.outer, keyedChange{t.outerKeys[first:], c.to, c.row})
	}
	t.rewind(0)
	t.frozen = true
	f()
	t.frozen = false
	t.redo(t.outer)
	clear(t.outer)
	t.outer = t.outer[:0]
	t.outerKeys = t.outerKeys[:0]
}
