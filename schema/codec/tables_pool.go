package codec

import (
	"math/bits"
	"slices"
)

// pool is the memory of entries. Their nodes lie one after another in slabs, and since entries mostly
// go in the order in which they came, whole slabs fall empty and are filled again, whatever the entries' sizes.
type pool struct {
	filling *slab
	spare   []*slab
	values  []*Value // spare

	// In nodes.
	held      int // the room of the slabs that have entries
	live      int // what those entries take
	spareRoom int
}

type slab struct {
	pool  *pool
	nodes []node
	live  int // nodes of entries
	users int // values that are entries, or that were and may still be read
}

const (
	slabNodes       = 1 << 13 // at least
	mostPooledNodes = 1 << 12 // a larger value has memory of its own
	mostSpareValues = 1 << 11
	mostSpareText   = 512 // bytes of a spare value's arena
)

// open returns an empty value with room for some nodes. It is filled, and then closed before the next is opened.
func (p *pool) open(nodes int) *Value {
	if p.filling == nil || cap(p.filling.nodes)-len(p.filling.nodes) < nodes {
		p.nextSlab(nodes)
	}
	var v *Value
	last := len(p.values) - 1
	if last >= 0 {
		v = p.values[last]
		p.values = slices.Delete(p.values, last, last+1)
	} else {
		v = &Value{}
	}
	s := p.filling
	v.slab = s
	v.nodes = s.nodes[len(s.nodes):]
	return v
}

// close gives a value only the room that it has used.
func (p *pool) close(v *Value) {
	s := v.slab
	v.nodes = slices.Clip(v.nodes)
	s.nodes = s.nodes[:len(s.nodes)+len(v.nodes)]
	if s.live == 0 {
		p.held += cap(s.nodes)
	}
	s.live += len(v.nodes)
	p.live += len(v.nodes)
	s.users++
	if cap(v.arena) > len(v.arena)+len(v.arena)/4+64 {
		v.arena = append([]byte(nil), v.arena...)
	}
}

// nextSlab starts a slab that is large enough for several values of a size, so that little is left over at its end.
func (p *pool) nextSlab(nodes int) {
	room := max(slabNodes, 8<<bits.Len(uint(nodes-1)))
	p.filling = nil
	if len(p.spare) > 0 {
		last := len(p.spare) - 1
		s := p.spare[last]
		p.spare = slices.Delete(p.spare, last, last+1)
		p.spareRoom -= cap(s.nodes)
		if cap(s.nodes) >= room {
			p.filling = s
		}
	}
	if p.filling == nil {
		p.filling = &slab{pool: p, nodes: make([]node, 0, room)}
	}
}

// owns reports whether what an entry holds lies in the pool, which may be nil.
func (p *pool) owns(v *Value) bool { return v != nil && v.slab != nil && v.slab.pool == p }

// retire notes that a value is no longer an entry.
func (p *pool) retire(v *Value) {
	s := v.slab
	s.live -= len(v.nodes)
	p.live -= len(v.nodes)
	if s.live == 0 {
		p.held -= cap(s.nodes)
	}
}

// free reuses a retired value that nothing reads any more. Spare slabs take no more than most bytes.
func (p *pool) free(v *Value, most int) {
	s := v.slab
	if &v.nodes[len(v.nodes)-1] == &s.nodes[len(s.nodes)-1] {
		// The last in its slab leaves no hole, so neither does a store that is undone.
		s.nodes = s.nodes[:len(s.nodes)-len(v.nodes)]
	}
	if len(p.values) < mostSpareValues && cap(v.arena) <= mostSpareText {
		*v = Value{arena: v.arena}
		p.values = append(p.values, v)
	}
	s.users--
	if s.users > 0 {
		return
	}
	s.nodes = s.nodes[:0]
	if s != p.filling && p.spareRoom*nodeSize <= most {
		p.spare = append(p.spare, s)
		p.spareRoom += cap(s.nodes)
	}
}

// wasteful reports whether entries that outlive their neighbours hold on to too much.
// That is not so once the slabs that are sparse have been emptied.
func (p *pool) wasteful() bool {
	return p != nil && p.filling != nil && p.held-p.live > p.held/5+cap(p.filling.nodes)+4*slabNodes
}

func (s *slab) sparse() bool { return s != s.pool.filling && s.live < cap(s.nodes)-cap(s.nodes)/6 }
