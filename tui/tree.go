package tui

import (
	"hash/maphash"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

const (
	// A list of more items than manyItems starts closed, and one of more than fewItems starts with its items closed.
	manyItems, fewItems = 1000, 4
)

// treePane shows the fields of a message.
// What is open and where the cursor is are kept by path, so they hold for the next message.
type treePane struct {
	scroller
	message *message
	rows    []treeRow
	seed    maphash.Seed

	opened   map[uint64]bool         // what the user has opened or closed
	openAll  *bool                   // the state of everything else, after + or -
	cursors  map[string]*treeCursor  // for each root type
	previous map[string]*codec.Value // of each root type, the last that was shown
	against  codec.Node              // what changes are marked against
	byKey    bool                    // the cursor stays with its entity, wherever that is in its list
}

// treeCursor is where the user put the cursor. A message that lacks the place shows the nearest.
type treeCursor struct {
	path    path
	failure bool
}

// treeRow is a node or, if it has none, the bits that a failed message left unread.
type treeRow struct {
	node, old codec.Node
	id        uint64 // a hash of the path
	depth     int32
	index     int32 // of a list's item
	open      bool
}

func newTreePane() treePane {
	return treePane{
		seed:     maphash.MakeSeed(),
		opened:   map[uint64]bool{},
		cursors:  map[string]*treeCursor{},
		previous: map[string]*codec.Value{},
	}
}

func (p *treePane) show(msg *message) {
	last := p.message
	if last != nil && last.capture.Pipeline != msg.capture.Pipeline {
		clear(p.previous)
	}
	p.message = msg
	p.against = codec.Node{}
	previous := p.previous[msg.TypeName]
	if previous != nil {
		p.against = previous.Root()
	}
	if msg.Root().Exists() {
		p.previous[msg.TypeName] = msg.Value
	}
	if p.cursors[msg.TypeName] == nil {
		p.cursors[msg.TypeName] = &treeCursor{}
	}
	// The cursor keeps its line on the screen, if the rows above it allow.
	line := p.cursor - p.top
	p.build()
	p.top = p.cursor - line
}

// savedCursor returns where the user put the cursor in messages of the shown type.
func (p *treePane) savedCursor() *treeCursor { return p.cursors[p.message.TypeName] }

// current returns the row under the cursor, if there are rows.
func (p *treePane) current(m *model) (treeRow, bool) {
	if m.shown == nil || p.cursor >= len(p.rows) {
		return treeRow{}, false
	}
	return p.rows[p.cursor], true
}

// build lists the rows, with everything open that leads to the cursor.
func (p *treePane) build() {
	root := p.message.Root()
	saved := p.savedCursor()
	b := treeBuilder{treePane: p, target: saved.path.nearest(root, p.byKey).Index()}
	atFailure := saved.failure && p.message.stopped()
	if atFailure {
		b.target = root.Descendants()
	}
	p.rows = p.rows[:0]
	p.cursor = 0
	id := maphash.String(p.seed, p.message.TypeName)
	switch {
	case root.Type().Kind == types.Struct:
		b.children(root, p.against, id, 0)
	case root.Exists():
		b.add(treeRow{node: root, old: p.against, id: id, index: -1}, 0)
	}
	if p.message.stopped() {
		p.rows = append(p.rows, treeRow{})
		if atFailure {
			p.cursor = len(p.rows) - 1
		}
	}
}

type treeBuilder struct {
	*treePane
	target int // the index of the cursor's node
}

// add appends a row and, if it is open, those inside it. Siblings counts the items of a list that it is in.
func (b *treeBuilder) add(row treeRow, siblings int) {
	n := row.node
	if n.Index() == b.target {
		b.cursor = len(b.rows)
	}
	if n.Descendants() > 0 {
		open, chosen := b.opened[row.id]
		if !chosen {
			open = b.startsOpen(n, siblings)
		}
		row.open = open || n.Index() < b.target && b.target <= n.Index()+n.Descendants()
	}
	b.rows = append(b.rows, row)
	if row.open {
		b.children(n, row.old, row.id, row.depth+1)
	}
}

func (b *treeBuilder) startsOpen(n codec.Node, siblings int) bool {
	kind := n.Type().Kind
	switch {
	case kind == types.List && n.Len() > manyItems:
		return false
	case b.openAll != nil:
		return *b.openAll
	case !isContainer(n), n.Type().Key != nil, siblings > fewItems:
		return false
	}
	// A vector reads best on one line.
	for item := range n.Items() {
		if item.Type().Class() != types.FloatClass {
			return true
		}
	}
	return false
}

// children adds the rows inside a node.
// An entity is compared with its earlier self, and anything else with what was in its place.
func (b *treeBuilder) children(parent, old codec.Node, id uint64, depth int32) {
	siblings := 0
	if parent.Type().Kind == types.List {
		siblings = parent.Len()
		b.rows = slices.Grow(b.rows, siblings+1)
	}
	var before, now counter
	olds := map[step]codec.Node{}
	for child := range old.Children() {
		same, named := identity(before.next(child), child)
		if named {
			olds[same] = child
		}
	}
	oldItem := old.First() // for items without keys, which are compared in order
	for child := range parent.Children() {
		if child.Field().Role == types.Hidden && child.Width() == 0 {
			continue // neither on the wire nor in the value
		}
		s := now.next(child)
		row := treeRow{node: child, id: id*31 + maphash.Comparable(b.seed, s), depth: depth, index: int32(s.index)}
		same, named := identity(s, child)
		if named {
			row.old = olds[same]
		} else {
			row.old = oldItem
			oldItem = old.After(oldItem)
		}
		b.add(row, siblings)
	}
}

// identity returns what finds a child in another message: a field's step, or an item's key. An item without one has none.
func identity(s step, child codec.Node) (_ step, named bool) {
	if !s.isItem() {
		return s, true
	}
	key := keyText(child)
	return step{key: key}, key != ""
}

// changed reports whether a row's value differs from that in the last message of its type that was shown.
func (p *treePane) changed(row treeRow) bool {
	if !p.against.Exists() || !row.node.Exists() || row.open && isContainer(row.node) {
		return false
	}
	return !row.old.Exists() || !row.node.Equal(row.old)
}

// selectNode puts the cursor on a node, or at the failure if the node does not exist.
// What had to be opened to show it closes again when the cursor is put elsewhere this way.
func (p *treePane) selectNode(n codec.Node) {
	p.remember(n)
	p.build()
}

func (p *treePane) remember(n codec.Node) {
	saved := p.savedCursor()
	saved.failure = !n.Exists()
	if n.Exists() {
		saved.path, _ = pathTo(p.message.Root(), n)
	}
}

// parent returns the row that holds a row, or -1.
func (p *treePane) parent(row int) int {
	for above, r := range slices.Backward(p.rows[:row]) {
		if r.depth < p.rows[row].depth {
			return above
		}
	}
	return -1
}

func (p *treePane) move(m *model, rows int) {
	if _, exists := p.current(m); !exists {
		return
	}
	// What is open only for the cursor's sake must not close under it as it leaves.
	from := p.cursor
	if !p.rows[from].node.Exists() && from > 0 {
		from--
	}
	for above := p.parent(from); above >= 0; above = p.parent(above) {
		p.opened[p.rows[above].id] = true
	}
	p.cursor = clamp(p.cursor+rows, 0, len(p.rows)-1)
	p.remember(p.rows[p.cursor].node)
	m.bytes.followTree(m)
}

func (p *treePane) click(m *model, x, y int) {
	row := p.top + y
	if m.shown == nil || row >= len(p.rows) || y >= m.heightOf(p)-len(p.banner(m, m.width)) {
		return
	}
	again := row == p.cursor
	arrow := treeMargin + 2*int(p.rows[row].depth)
	p.move(m, row-p.cursor)
	if again || x == arrow || x == arrow+1 {
		p.toggle(m)
	}
}

func (p *treePane) setOpen(m *model, open bool) {
	p.opened[p.rows[p.cursor].id] = open
	p.move(m, 0)
	p.build()
}

func (p *treePane) toggle(m *model) {
	row, exists := p.current(m)
	if exists && row.node.Descendants() > 0 {
		p.setOpen(m, !row.open)
	}
}

// sideways opens or enters the row under the cursor, or closes or leaves it.
func (p *treePane) sideways(m *model, direction int) {
	row, exists := p.current(m)
	switch {
	case !exists:
	case row.node.Descendants() > 0 && row.open != (direction > 0):
		p.setOpen(m, direction > 0)
	case direction > 0 && row.open:
		p.move(m, 1)
	case direction < 0 && row.depth > 0:
		p.move(m, p.parent(p.cursor)-p.cursor)
	}
}

func (p *treePane) setAllOpen(m *model, open bool) {
	row, exists := p.current(m)
	if !exists {
		return
	}
	for top := p.cursor; !open && top >= 0; top = p.parent(top) {
		row = p.rows[top]
	}
	clear(p.opened)
	p.openAll = &open
	p.selectNode(row.node)
	m.bytes.followTree(m)
}
