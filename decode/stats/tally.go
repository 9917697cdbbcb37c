package stats

import (
	"math"
	"math/bits"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// maxPlaces bounds the places of a tally. Past it, the bits of a new place stay with the one that holds it.
const maxPlaces = 16384

// place counts the nodes of one field and shape under one parent. Its own bits, those that
// no child takes, are worked out once at the end from the sums.
type place struct {
	key    uint64 // the parent's prefix | the nodes' Brief.Kind
	prefix uint64 // of its children's keys
	count  int64
	width  int64
	// The values seen lie between low and high, in the order that rank gives. Messages that failed
	// are left out, and so may be the values that come once [place.usesFullWidth] holds.
	low, high int64
	order
	patterns []pattern

	parent *place
	// home is the place that holds its children: itself or, where a type recurs, the ancestor of the same shape.
	home     *place
	field    *types.Field
	shape    *types.Type
	expanded bool
	merged   *place // its counterpart in the collector's tally
	history  history
}

// order says how the bits of a place's nodes compare. The zero order makes all values equal.
type order struct {
	scale uint64 // moves the sign to the top
	flip  int64  // reverses the negative floats
}

func orderOf(shape *types.Type) order {
	switch shape.Class() {
	case types.FloatClass:
		return order{1 << (64 - shape.FloatWidth()), math.MaxInt64}
	case types.BoolClass, types.IntClass:
		return order{scale: 1}
	}
	return order{}
}

// rank maps a node's bits to an integer that orders as the value does. A u64 above 2^63 ranks below zero.
func (o *order) rank(bits uint64) int64 {
	// This has no branch on the kind of number, since the hot loop calls it for every node.
	n := int64(bits * o.scale)
	return n ^ (n >> 63 & o.flip)
}

// widen makes the place's range include a value.
func (p *place) widen(rank int64) {
	p.low = min(p.low, rank)
	p.high = max(p.high, rank)
}

// leftover counts bits that belong to no node.
type leftover struct{ count, bits int64 }

func (r *leftover) add(bits int) {
	if bits > 0 {
		r.count++
		r.bits += int64(bits)
	}
}

// The kinds of leftover, and their rows.
const (
	spareBits = iota
	unreadBits
	untypedBits
	missingBits
)

var leftoverNames = [...]string{"(padding)", "(unread)", "(undecoded)", "(not captured)"}

// tally counts bits by place.
type tally struct {
	top          *place   // the parent of the roots
	places       []*place // each after its parent
	table        []*place // by the hash of the key, with linear probing; at most a quarter full
	leftovers    [len(leftoverNames)]leftover
	patternNodes int // of all patterns
}

func newTally() *tally {
	t := &tally{top: &place{shape: types.InvalidType, field: types.RootField}, table: make([]*place, 256)}
	t.top.home = t.top
	return t
}

// golden spreads keys over a table.
const golden = 0x9e3779b97f4a7c15

func slotOf(key uint64) int { return int(key * golden >> 40) }

func (t *tally) add(r *decode.Result) {
	left := 8 * len(r.Payload)
	t.leftovers[missingBits].add(8 * r.Missing)
	switch {
	case r.Value == nil:
		t.leftovers[untypedBits].add(left)
	case r.Err != nil && !r.Value.Recovered():
		v := r.Value.Shared()
		t.leftovers[unreadBits].add(left - t.addPartial(t.top, v, v.Root()))
	default:
		t.leftovers[spareBits].add(left - t.addValue(r.Value.Shared()))
	}
}

// addValue counts a message that decoded, and returns its bits.
func (t *tally) addValue(v *codec.Value) int {
	if t.placeOf(t.top, v, 0) == nil {
		return 0
	}
	t.addNodes(t.top, v, 0, v.Len())
	return v.Root().Width()
}

// addNodes counts the nodes from start to end, which are what lies inside one node. It is the hot loop of stats,
// so it tries the last node's place and then the key's first slot, before the full search of placeOf.
func (t *tally) addNodes(parent *place, v *codec.Value, start, end int) {
	nodes := v.Briefs()[:end]
	var p *place
	for i, next := start, 0; i < len(nodes); i = next {
		n := &nodes[i]
		next = i + 1 + n.Descendants()
		key := parent.prefix | n.Kind()
		if p == nil || p.key != key {
			p = t.table[slotOf(key)&(len(t.table)-1)]
			if p == nil || p.key != key {
				p = t.placeOf(parent, v, i)
				if p == nil {
					continue
				}
			}
		}
		p.count++
		p.width += int64(n.Width())
		p.widen(p.rank(n.Bits()))
		if next == i+1 {
			continue
		}
		var known *pattern
		for j := range p.patterns {
			if p.patterns[j].form == n.Form() && p.patterns[j].width == n.Width() {
				known = &p.patterns[j]
				break
			}
		}
		if known == nil {
			t.addNodes(p, v, i+1, next)
			t.learn(p, nodes[i:next])
			continue
		}
		counted := known.add(nodes[i+1 : next])
		if !counted {
			t.addNodes(p, v, i+1, next)
		}
	}
}

// addPartial counts what was read of a message that failed, and returns those bits.
// The bits of the field that failed, which its parent's width includes, are left out.
func (t *tally) addPartial(parent *place, v *codec.Value, n codec.Node) (width int) {
	p := t.placeOf(parent, v, n.Index())
	if p == nil {
		return n.Width()
	}
	compressed := false
	for child := range n.Children() {
		childWidth := t.addPartial(p, v, child)
		if !compressed || !child.Expanded() {
			width += childWidth
		}
		compressed = compressed || child.Field() == types.CompressedPart
	}
	if !wire.IsContainer(p.shape.Kind) {
		width = n.Width()
	}
	p.count++
	p.width += int64(width)
	return width
}

// placeOf returns the place of a value's node under a parent, or nil if there is no room for it or no such node.
func (t *tally) placeOf(parent *place, v *codec.Value, index int) *place {
	if index >= v.Len() {
		return nil
	}
	kind := v.Briefs()[index].Kind()
	p := t.find(parent.prefix | kind)
	if p != nil || len(t.places) >= maxPlaces {
		return p
	}
	n := v.At(index)
	return t.insert(parent, kind, n.Field(), n.Type(), n.Expanded())
}

// find returns the place with a key, or nil.
func (t *tally) find(key uint64) *place {
	for i := slotOf(key); ; i++ {
		p := t.table[i&(len(t.table)-1)]
		if p == nil || p.key == key {
			return p
		}
	}
}

// insert adds a place under a parent.
func (t *tally) insert(parent *place, kind uint64, field *types.Field, shape *types.Type, expanded bool) *place {
	p := &place{
		key:      parent.prefix | kind,
		prefix:   uint64(len(t.places)+1) << codec.BriefKindBits,
		low:      math.MaxInt64,
		high:     math.MinInt64,
		order:    orderOf(shape),
		parent:   parent.home,
		field:    field,
		shape:    shape,
		expanded: expanded,
	}
	p.home = p
	mayRecur := shape.Kind == types.Struct || shape.Kind == types.Union
	for above := p.parent; mayRecur && above != t.top; above = above.parent {
		if above.shape == shape && above.expanded == expanded {
			p.home, p.prefix = above, above.prefix
		}
	}
	t.places = append(t.places, p)
	// A small table is kept sparse, so that nearly every key is found at its first slot.
	size := 1 << bits.Len(uint(max(4*len(t.places), min(32*len(t.places), 4096))))
	if size <= len(t.table) {
		t.index(p)
		return p
	}
	t.table = make([]*place, size)
	for _, each := range t.places {
		t.index(each)
	}
	return p
}

// index puts a place in the first free slot for its key.
func (t *tally) index(p *place) {
	mask := len(t.table) - 1
	i := slotOf(p.key)
	for t.table[i&mask] != nil {
		i++
	}
	t.table[i&mask] = p
}

// merge moves another tally's counts into t.
func (t *tally) merge(other *tally) {
	other.flushPatterns()
	other.top.merged = t.top
	for _, p := range other.places {
		if p.count == 0 {
			continue
		}
		parent := p.parent.merged
		kind := p.key & (1<<codec.BriefKindBits - 1)
		if p.merged == nil {
			p.merged = t.find(parent.prefix | kind)
			if p.merged == nil {
				p.merged = t.insert(parent, kind, p.field, p.shape, p.expanded)
			}
		}
		sum := p.merged
		sum.count += p.count
		sum.width += p.width
		sum.low = min(sum.low, p.low)
		sum.high = max(sum.high, p.high)
		p.count, p.width = 0, 0
	}
	for i, r := range other.leftovers {
		t.leftovers[i].count += r.count
		t.leftovers[i].bits += r.bits
		other.leftovers[i] = leftover{}
	}
}

// ownBits returns the bits of each home that none of its children in the same buffer take.
func (t *tally) ownBits() map[*place]int64 {
	t.flushPatterns()
	own := make(map[*place]int64, len(t.places))
	for _, p := range t.places {
		own[p.home] += p.width
		if p.expanded == p.parent.expanded {
			own[p.parent] -= p.width
		}
	}
	for p, bits := range own {
		// Compression inside decompressed data: its children lie in yet another buffer.
		if p.expanded && bits < 0 {
			own[p] = 0
		}
	}
	return own
}
