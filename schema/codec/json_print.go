package codec

import (
	"math"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec/internal/jsonform"
)

// jsonWalk is how far the printing of a struct, a union or a list has come.
// Every item is written after a comma, and the first comma of a value later becomes its opener.
type jsonWalk struct {
	fields []*jsonField
	depth  int
	levels [8]jsonLevel // the values that are open; a deeper one takes a walk of its own
}

type jsonLevel struct {
	start          int   // in the text
	end            int32 // the node after its last
	opener, closer byte
}

const roomSize = len(jsontext.Room{})

// appendPrepared appends a struct, a union or a list in one pass over its nodes.
func (p *Printer) appendPrepared(dst []byte, root Node) []byte {
	v := root.v
	w := jsonWalk{fields: v.codec.jsonFields}
	opener, closer := bracketsOf(root.Type())
	w.levels[0] = jsonLevel{len(dst), root.end(), opener, closer}
	for at := int(root.i) + 1; ; {
		var size int
		size, at = w.putUsual(dst[:cap(dst)], len(dst), v.nodes, at)
		dst = dst[:size]
		switch {
		case w.depth < 0:
			return dst
		case cap(dst)-size < roomSize:
			dst, _ = jsontext.RoomAfter(dst)
			continue
		}
		nodes, first := v.nodes[:w.levels[w.depth].end], at
		size, at = w.putFloats(dst[:cap(dst)], size, nodes, at)
		dst = dst[:size]
		if at == first {
			dst = p.appendItem(dst, Node{v, int32(at)})
			at += 1 + int(nodes[at].descendants())
		}
	}
}

// putUsual writes the nodes from at, to out from size, until the walk ends, room runs out, or a node needs a call.
// It returns how far it got in each. It is the hot loop of JSON, and calls nothing so that it stays in registers.
func (w *jsonWalk) putUsual(out []byte, size int, nodes []node, at int) (int, int) {
	nodes = nodes[:w.levels[w.depth].end]
	for size >= 0 && size <= len(out)-roomSize {
		if uint(at) >= uint(len(nodes)) {
			closed := &w.levels[w.depth]
			size = max(size, closed.start+1)
			out[closed.start], out[size] = closed.opener, closed.closer
			size++
			w.depth--
			if w.depth < 0 {
				break
			}
			nodes = nodes[:w.levels[w.depth].end]
			continue
		}
		n := &nodes[at]
		l := w.fields[n.fieldID()]
		room := (*jsontext.Room)(out[size : size+roomSize : size+roomSize])
		*(*jsonform.Block)(room[:]) = l.key
		value, end := n.bits, l.key.Size()
		if n.meta != l.meta {
			switch {
			case l.Kind == jsonform.Hidden:
				at += 1 + int(n.descendants())
				continue
			case n.meta&^descendantsMask != l.meta:
				return size, at
			}
		}
		switch l.Kind {
		case jsonform.Signed:
			end = jsontext.PutSign(room, end, value)
			value = jsontext.Magnitude(value)
			fallthrough
		case jsonform.Unsigned:
			switch {
			case value < jsontext.Small:
				end = jsontext.PutSmall(room, end, value)
			case value < 1e8:
				end = jsontext.PutSmall(room, end, value/1e4)
				end = jsontext.PutFour(room, end, value%1e4)
			case value < 1e12:
				end = jsontext.PutSmall(room, end, value/1e8)
				end = jsontext.PutEight(room, end, value%1e8)
			default:
				return size, at
			}
		case jsonform.Named:
			if value >= uint64(len(l.Names)) || l.Names[value].Size() == 0 {
				return size, at
			}
			*(*jsonform.Block)(room[end&63:]) = l.Names[value]
			end += l.Names[value].Size()
		case jsonform.Stepped:
			// A decimal of up to 15 digits that reads back to an f64 is its shortest, since no other one that short does.
			magnitude := math.Float64frombits(value &^ (1 << 63))
			whole, steps := int64(magnitude), int64(magnitude*l.PerUnit+0.5)
			if uint64(whole) >= jsontext.Small || float64(steps)/l.PerUnit != magnitude {
				return size, at
			}
			rest := &l.Fractions[steps-whole*int64(len(l.Fractions))]
			end = jsontext.PutSign(room, end, value)
			end = jsontext.PutSmall(room, end, uint64(whole))
			*(*jsonform.Fraction)(room[end&63:]) = *rest
			end += rest.Size()
		case jsonform.Single:
			scale, ok := jsontext.ScaleOfSingle(value)
			if !ok {
				return size, at
			}
			whole, fraction := scale.Split(value)
			end = jsontext.PutSign(room, end, value<<32)
			end = jsontext.PutSmall(room, end, whole)
			end = jsontext.PutPlaces(room, end, jsontext.EightDigits(scale.Shortest(fraction)))
		default:
			if l.Kind != jsonform.Compound || w.depth == len(w.levels)-1 {
				return size, at
			}
			size += end
			at++
			nodes = nodes[:at+int(n.descendants())]
			w.depth++
			w.levels[w.depth] = jsonLevel{size, int32(len(nodes)), l.Opener, l.Closer}
			continue
		}
		size += end
		at++
		parts := n.descendants()
		if parts > 0 { // as a branch, so that the next node need not wait for this one
			at += int(parts)
		}
	}
	return size, at
}

// putFloats is [jsonWalk.putUsual] for a run of floats of any kind.
func (w *jsonWalk) putFloats(out []byte, size int, nodes []node, at int) (int, int) {
	for at < len(nodes) && size <= len(out)-roomSize {
		n := &nodes[at]
		l := w.fields[n.fieldID()]
		if l.Width == 0 || n.meta&^descendantsMask != l.meta {
			break
		}
		room := (*jsontext.Room)(out[size:])
		*(*jsonform.Block)(room[:]) = l.key
		end := jsontext.PutFloat(room, l.key.Size(), n.bits, l.Float)
		if end == 0 {
			break
		}
		size += end
		at += 1 + int(n.descendants())
	}
	return size, at
}
