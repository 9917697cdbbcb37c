package stats

import (
	"math"
	"math/bits"

	"github.com/pktool/pktool/decode"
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
	// are left out, and so may be the values that come once [place.needsItsBits].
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
	n := int64(bits * o.scale)
	return n ^ n>>63&o.flip
}

func (p *place) widen(rank int64) { p.low, p.high = min(p.low, rank), max(p.high, rank) }

// rest counts bits that belong to no node.
type rest struct{ count, bits int64 }

func (r *rest) add(bits int) {
	if bits > 0 {
		r.count, r.bits = r.count+1, r.bits+int64(bits)
	}
}

// The kinds of rest, and their rows.
const (
	spareBits = iota
	unreadBits
	untypedBits
	missingBits
)

var restNames = [...]string{"(padding)", "(unread)", "(undecoded)", "(not captured)"}

// tally counts bits by place.
type tally struct {
	top    *place   // the parent of the roots
	places []*place // each after its parent
	table  []*place // by the hash of the key, with linear probing; at most a quarter full
	rests  [len(restNames)]rest
	lanes  int // of all patterns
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
	t.rests[missingBits].add(8 * r.Missing)
	switch {
	case r.Value == nil:
		t.rests[untypedBits].add(left)
	case r.Err != nil && !r.Value.Recovered():
		v := r.Value.Shared()
		t.rests[unreadBits].add(left - t.addPartial(t.top, v, v.Root()))
	default:
		t.rests[spareBits].add(left - t.addValue(r.Value.Shared()))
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

// addNodes counts the nodes from start to end, which are what lies inside one node. It is the hot loop of stats.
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
		var like *pattern
		for j := range p.patterns {
			if p.patterns[j].form == n.Form() && p.patterns[j].width == n.Width() {
				like = &p.patterns[j]
				break
			}
		}
		if like == nil {
			t.addNodes(p, v, i+1, next)
			t.learn(p, nodes[i:next])
		} else if !like.add(nodes[i+1 : next]) {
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
	if !isContainer(p.shape) {
		width = n.Width()
	}
	p.count, p.width = p.count+1, p.width+int64(width)
	return width
}

func isContainer(shape *types.Type) bool {
	return shape.Kind == types.Struct || shape.Kind == types.List || shape.Kind == types.Union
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

func (t *tally) find(key uint64) *place {
	for i := slotOf(key); ; i++ {
		p := t.table[i&(len(t.table)-1)]
		if p == nil || p.key == key {
			return p
		}
	}
}

func (t *tally) insert(parent *place, kind uint64, field *types.Field, shape *types.Type, expanded bool) *place {
	p := &place{
		key: parent.prefix | kind, prefix: uint64(len(t.places)+1) << codec.BriefKindBits, low: math.MaxInt64, high: math.MinInt64,
		parent: parent.home, field: field, shape: shape, expanded: expanded, order: orderOf(shape),
	}
	p.home = p
	for above := p.parent; above != t.top && (shape.Kind == types.Struct || shape.Kind == types.Union); above = above.parent {
		if above.shape == shape && above.expanded == expanded {
			p.home, p.prefix = above, above.prefix
		}
	}
	t.places = append(t.places, p)
	fresh := t.places[len(t.places)-1:]
	// A small table is kept sparse, so that nearly every key is found at its first slot.
	size := 1 << bits.Len(uint(max(4*len(t.places), min(32*len(t.places), 4096))))
	if size > len(t.table) {
		t.table, fresh = make([]*place, size), t.places
	}
	for _, p := range fresh {
		i := slotOf(p.key)
		for t.table[i&(len(t.table)-1)] != nil {
			i++
		}
		t.table[i&(len(t.table)-1)] = p
	}
	return p
}

// take moves another tally's counts into t.
func (t *tally) take(other *tally) {
	other.settle()
	other.top.merged = t.top
	for _, p := range other.places {
		if p.count == 0 {
			continue
		}
		parent, kind := p.parent.merged, p.key&(1<<codec.BriefKindBits-1)
		if p.merged == nil {
			p.merged = t.find(parent.prefix | kind)
			if p.merged == nil {
				p.merged = t.insert(parent, kind, p.field, p.shape, p.expanded)
			}
		}
		sum := p.merged
		sum.count, sum.width, sum.low, sum.high = sum.count+p.count, sum.width+p.width, min(sum.low, p.low), max(sum.high, p.high)
		p.count, p.width = 0, 0
	}
	for i, r := range other.rests {
		t.rests[i], other.rests[i] = rest{t.rests[i].count + r.count, t.rests[i].bits + r.bits}, rest{}
	}
}

// ownBits returns the bits of each home that none of its children in the same buffer take.
func (t *tally) ownBits() map[*place]int64 {
	t.settle()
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
