package output

import (
	"strconv"

	"github.com/pktool/pktool/schema/codec"
)

// pathCursor gives the paths of a message's nodes. Each costs little if it comes after the one before.
type pathCursor struct {
	root   codec.Node
	levels []pathLevel
	text   []byte
}

// pathLevel is how far the cursor has come among the items of a node.
type pathLevel struct {
	parent, item codec.Node
	index        int
}

func (c *pathCursor) reset(root codec.Node) {
	c.root = root
	c.levels = c.levels[:0]
}

// to returns what [codec.Node.Path] would, until the next call.
func (c *pathCursor) to(n codec.Node) []byte {
	c.text = c.text[:0]
	for depth, parent := 0, c.root; parent != n; depth++ {
		if depth == len(c.levels) || c.levels[depth].parent != parent || c.levels[depth].item.Index() > n.Index() {
			c.levels = append(c.levels[:depth], pathLevel{parent: parent, item: parent.First()})
		}
		level := &c.levels[depth]
		for level.item.Exists() && level.item.Index()+level.item.Descendants() < n.Index() {
			level.item = parent.After(level.item)
			level.index++
		}
		if !level.item.Exists() || level.item.Index() > n.Index() {
			c.levels = c.levels[:depth]
			return append(c.text[:0], n.Path()...) // it lies in a hidden field
		}
		parent = level.item
		switch {
		case parent.Field().Name == "":
			c.text = append(c.text, '[')
			c.text = strconv.AppendInt(c.text, int64(level.index), 10)
			c.text = append(c.text, ']')
		case depth > 0:
			c.text = append(c.text, '.')
			c.text = append(c.text, parent.Field().Name...)
		default:
			c.text = append(c.text, parent.Field().Name...)
		}
	}
	return c.text
}
