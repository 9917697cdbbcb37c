package replecs

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// group is the variants of the group that is being read or written. The server numbers
// them as it writes, which is against the order of reading: each run ends where the last one began.
type group struct {
	known  bool     // the values are at hand, not only their indexes
	values [][]byte // the array when decoding; when encoding, what has been met, last first
	raw    bool     // a run has been shown as a rawRun
	left   int      // the values that no run has taken
	arrays [][]byte // when encoding, the finished groups' arrays
	run    [][]byte // scratch space for gather
	text   []byte   // scratch space for share
}

func decodeGroups(r *codec.NativeReader) {
	g, table, list := codec.Scratch[group](r), r.SideTable(), r.Type().Shape
	count := r.Part(0).Len()
	if len(table) > 0 && len(table) != count {
		r.Reject(bitio.State, fmt.Sprintf("the packet has %d groups, but its variants have %d arrays", count, len(table)))
	}
	r.Open(list)
	for i := 0; i < count && !r.Failed(); i++ {
		g.known, g.values = len(table) > 0, g.values[:0]
		if g.known {
			var ok bool
			g.values, ok = appendItems(g.values, table[count-1-i])
			if !ok {
				shown := jsontext.AppendCompact(nil, table[count-1-i])
				r.Reject(bitio.State, fmt.Sprintf("variants must hold an array for each group, not %.40s", shown))
			}
		}
		g.left, g.raw = len(g.values), false
		r.Child(list.Fields[0], func() {
			// Even a server that misnumbers a group uses all its values.
			r.Decode(list.Fields[0].Type)
			if g.raw && g.left > 0 {
				r.Reject(bitio.State, fmt.Sprintf("the variants are not this packet's: "+
					"the group has indexes out of turn, and none for %d of its values", g.left))
			}
		})
	}
	g.known, g.values, g.left = false, g.values[:0], 0
}

func encodeGroups(w *codec.NativeWriter, value codec.Node) {
	g, item := codec.Scratch[group](w), w.Type().Shape.Fields[0]
	w.Part(0, w.Int(types.Signed(int64(value.Len()))))
	g.known, g.arrays = true, g.arrays[:0]
	for each := range value.Items() {
		w.Child(item, func() {
			// The first index depends on how many variants follow, so a group that has any is written twice.
			g.values, g.left = g.values[:0], 0
			w.Try(func() bool {
				w.Encode(item.Type, each)
				return len(g.values) == 0
			})
			if len(g.values) > 0 {
				g.left = len(g.values)
				g.values = g.values[:0]
				w.Encode(item.Type, each)
			}
		})
		slices.Reverse(g.values)
		g.arrays = append(g.arrays, appendArray(nil, g.values))
	}
	if g.known {
		for _, array := range slices.Backward(g.arrays) {
			w.AppendSideTable(array)
		}
	}
	g.values, g.left = g.values[:0], 0
}

// appendItems appends the items of a JSON array, and reports whether it is one.
func appendItems(items [][]byte, array []byte) ([][]byte, bool) {
	var s jsontext.Scanner
	s.Reset(array)
	if !s.Consume('[') {
		return items, false
	}
	for more := s.Peek() != ']'; more; more = s.Consume(',') {
		items = append(items, s.Value())
	}
	return items, s.Expect(']')
}

func appendArray(dst []byte, items [][]byte) []byte {
	dst = append(dst, '[')
	for i, item := range items {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, item...)
	}
	return append(dst, ']')
}
