package tui

import (
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// path leads from a root to a node, in a form that holds from one message to the next.
type path []step

// step chooses a child: the index-th of those that have a name and a role.
type step struct {
	name  string // empty for a list's item
	role  types.Role
	index int
	key   string // the @key of an item, as JSON; empty if it has none
}

func (s step) isItem() bool { return s.name == "" && s.role == types.Visible }

// counter numbers the children of a node, as steps without keys.
type counter struct{ seen []step }

func (c *counter) next(child codec.Node) step {
	f := child.Field()
	for i := range c.seen {
		s := &c.seen[i]
		if s.name == f.Name && s.role == f.Role {
			s.index++
			return *s
		}
	}
	c.seen = append(c.seen, step{name: f.Name, role: f.Role})
	return c.seen[len(c.seen)-1]
}

// keyOf returns the field that identifies a struct, if it has one.
func keyOf(n codec.Node) codec.Node {
	key := n.Type().Key
	if key != nil {
		return n.Child(key.Name)
	}
	return codec.Node{}
}

func keyText(n codec.Node) string {
	key := keyOf(n)
	if key.Exists() {
		return key.String()
	}
	return ""
}

// pathTo returns the path of a node, and the nodes on it from the root to that node.
func pathTo(root, target codec.Node) (p path, nodes []codec.Node) {
	nodes = []codec.Node{root}
	for parent := root; parent.Index() < target.Index(); {
		var c counter
		for child := range parent.Children() {
			s := c.next(child)
			if target.Index() <= child.Index()+child.Descendants() {
				s.key = keyText(child)
				p = append(p, s)
				nodes = append(nodes, child)
				parent = child
				break
			}
		}
	}
	return p, nodes
}

// in returns the child that a step chooses. With byKey, an item that has a key is found by that.
func (s step) in(parent codec.Node, byKey bool) codec.Node {
	useKey := byKey && s.key != "" && s.isItem()
	index := 0
	for child := range parent.Children() {
		f := child.Field()
		if f.Name != s.name || f.Role != s.role {
			continue
		}
		if useKey && keyText(child) == s.key || !useKey && index == s.index {
			return child
		}
		index++
	}
	return codec.Node{}
}

// nearest returns the node at the path or, if the message lacks it, the deepest that it has.
func (p path) nearest(root codec.Node, byKey bool) codec.Node {
	for _, s := range p {
		child := s.in(root, byKey)
		if !child.Exists() {
			break
		}
		root = child
	}
	return root
}

// each yields the values that a path stands for over time. It keeps to one entity, and to one
// place in a list of a constant length, but takes every item of any other list.
func (p path) each(n codec.Node, yield func(codec.Node)) {
	switch {
	case !n.Exists():
	case len(p) == 0:
		yield(n)
	case p[0].isItem() && p[0].key == "" && !isArray(n.Type()):
		for item := range n.Items() {
			p[1:].each(item, yield)
		}
	default:
		child := p[0].in(n, true)
		if p[0].key == "" || keyText(child) == p[0].key {
			p[1:].each(child, yield)
		}
	}
}

func isArray(t *types.Type) bool {
	return t.Kind == types.List && t.Length.Kind == types.Counted && t.Length.Count.Op == types.Const
}

// expression returns the path as a query writes it, which goes through every item of a list.
func (p path) expression() string {
	var names []string
	for _, s := range p {
		if s.name != "" {
			names = append(names, s.name)
		}
	}
	if len(names) == 0 {
		return "it"
	}
	return strings.Join(names, ".")
}

// condition returns the query that holds for messages with the same value at the path.
func (p path) condition(n codec.Node) string {
	subject := p.expression()
	name, named := memberName(n)
	kind := n.Type().Kind
	switch {
	case named:
		return subject + " == " + name
	case kind == types.Union:
		return subject + " == " + n.First().Field().Name
	case kind == types.List:
		return "len(" + subject + ") == " + strconv.Itoa(n.Len())
	case kind == types.Struct || n.Null() && len(p) > 0 && !n.Field().Type.Nullable:
		return "present(" + subject + ")"
	case isBytes(n):
		return subject + ` == hex"` + hex.EncodeToString(n.Bytes()) + `"`
	case n.Type().Class() == types.TextClass:
		return subject + " == " + strconv.Quote(string(n.Bytes()))
	}
	return subject + " == " + n.String()
}
