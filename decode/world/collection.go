package world

import (
	"bytes"
	"slices"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// A collection past either bound is unknown.
const (
	mostItems     = 1 << 16
	mostItemBytes = 4 << 20 // of JSON
)

// collection is a list, or a dictionary or a set in the order of its keys. Its items are JSON.
type collection struct {
	known   bool
	items   [][]byte
	operand codec.Node // of the next edit
}

// appendEdited appends the JSON list that the edits inside n make of the one before, and reports whether that is known.
func appendEdited(dst []byte, n codec.Node, before []byte) (_ []byte, known bool) {
	var c collection
	var json jsontext.Scanner
	json.Reset(before)
	c.known = json.Consume('[')
	for more := c.known && json.Peek() != ']'; more; more = json.Consume(',') {
		c.items = append(c.items, json.Value())
	}
	c.applyAll(n)
	list := bytes.Join(c.items, []byte{','})
	dst = append(dst, '[')
	dst = append(dst, list...)
	dst = append(dst, ']')
	return dst, c.known && len(list) <= mostItemBytes
}

func (c *collection) applyAll(n codec.Node) {
	for child := range n.Children() {
		f := child.Field()
		switch {
		case f.Edit == types.EditOperand:
			c.operand = child
		case f.Edit != types.NoEdit:
			c.known = c.apply(f.Edit, child)
			if len(c.items) > mostItems {
				c.known = false
			}
			c.operand = codec.Node{}
		case !f.Let:
			c.applyAll(child)
		}
	}
}

// apply makes one edit, whose last operand is given, and reports whether the result is known.
func (c *collection) apply(edit types.Edit, last codec.Node) bool {
	if edit == types.EditClear || edit == types.EditUnknown || !c.known {
		c.items = nil
		return edit == types.EditClear
	}
	item := last.AppendJSON(nil)
	first := last
	if c.operand.Exists() {
		first = c.operand
	}
	switch edit {
	case types.EditAppend:
		c.items = append(c.items, item)
		return true
	case types.EditPut, types.EditDrop:
		key := first.AppendJSON(nil)
		if c.operand.Exists() {
			item = slices.Concat([]byte(`{"key":`), key, []byte(`,"value":`), item, []byte("}"))
		}
		at, found := slices.BinarySearchFunc(c.items, key, func(held, key []byte) int {
			return compareKeys(keyOf(held), key)
		})
		c.replace(at, found, item, edit == types.EditPut)
		return true
	}
	isNew := edit == types.EditInsert
	highest := len(c.items) - 1
	if isNew {
		highest++
	}
	if !first.Int().Within(types.Int{}, types.Signed(int64(highest))) {
		return false
	}
	c.replace(int(first.Int().Int64()), !isNew, item, edit != types.EditRemove)
	return true
}

// replace takes out the item at a place, puts one in, or both.
func (c *collection) replace(at int, takes bool, item []byte, puts bool) {
	if takes {
		c.items = slices.Delete(c.items, at, at+1)
	}
	if puts {
		c.items = slices.Insert(c.items, at, item)
	}
}

// keyOf returns the key of a dictionary's item. A set's item is its own.
func keyOf(item []byte) []byte {
	members, _ := membersOf(item)
	if len(members) == 2 && members[0].name == "key" && members[1].name == "value" {
		return members[0].value
	}
	return item
}

// compareKeys orders integers by value, and other JSON by its bytes.
func compareKeys(a, b []byte) int {
	if a[0] == '"' && b[0] == '"' {
		return bytes.Compare(a[1:len(a)-1], b[1:len(b)-1])
	}
	return compareIDs(string(a), string(b))
}
