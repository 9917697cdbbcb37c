package codec

import "math/bits"

// spares keep the values that left the tables, so that a later store can use their memory.
type spares struct {
	byClass [][]*Value
	size    int // bytes

	// A value is the tables' alone if it has their era. A clone shares all that there are, and so starts a new one.
	era     uint64
	eraUsed bool
}

// spareShare is the fraction of the tables' limit that spares may take.
const spareShare = 32

// sizeClass rounds a count of nodes up by at most an eighth, and numbers the results.
func sizeClass(nodes int) (class, rounded int) {
	shift := max(bits.Len(uint(nodes-1))-4, 0)
	steps := (nodes-1)>>shift + 1
	return 8*shift + steps, steps << shift
}

func spareSize(v *Value) int { return keySize + cap(v.nodes)*nodeSize + cap(v.arena) }

// take returns an empty value for an entry, with room for some nodes and bytes of text, and little more.
func (s *spares) take(c *Codec, nodes, text int) *Value {
	class, rounded := sizeClass(nodes)
	v := s.pop(class)
	if v == nil {
		v = &Value{nodes: make([]node, 0, rounded)}
	}
	if cap(v.arena) < text || cap(v.arena) > text+text/4+64 {
		v.arena = make([]byte, 0, (text+15)&^15)
	}
	v.reset(c)
	v.stored = true
	v.era = s.era
	s.eraUsed = true
	return v
}

func (s *spares) pop(class int) *Value {
	if class >= len(s.byClass) || len(s.byClass[class]) == 0 {
		return nil
	}
	list := s.byClass[class]
	last := len(list) - 1
	v := list[last]
	list[last] = nil
	s.byClass[class] = list[:last]
	s.size -= spareSize(v)
	return v
}

// keep makes a value spare if it is the tables' alone, and holds no more than most bytes.
func (s *spares) keep(v *Value, most int) {
	if v == nil || !v.stored || v.era != s.era || spareSize(v) > most {
		return
	}
	if s.size+spareSize(v) > most {
		// The sizes that are here are not those that are asked for.
		clear(s.byClass)
		s.size = 0
	}
	class, _ := sizeClass(cap(v.nodes))
	for len(s.byClass) <= class {
		s.byClass = append(s.byClass, nil)
	}
	v.keyed = nil
	s.byClass[class] = append(s.byClass[class], v)
	s.size += spareSize(v)
}

// share gives up the values that were taken so far, and returns the spares of a clone.
func (s *spares) share() spares {
	if s.eraUsed { // a snapshot is only read, so it may be cloned by several goroutines
		s.era++
		s.eraUsed = false
	}
	return spares{era: s.era}
}
