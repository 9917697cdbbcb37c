package codec

import (
	"fmt"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// verifyGiven refuses a struct whose bits would show a let or a derived field as other than it was given.
func (e *Encoder) verifyGiven(s *writing) {
	for _, f := range s.t.Fields {
		if !f.Given {
			continue
		}
		written, given := e.slots[s.firstSlot+f.Slot], e.inputs[s.firstSlot+f.Slot]
		rounds := f.Written && f.Type.Shape != nil && f.Type.Shape.Class() == types.FloatClass
		if written.node == 0 || int(written.seq) != f.Seq || !given.Exists() || rounds {
			continue
		}
		mark, shown := e.temp.mark(), Node{e.out, written.node - 1}
		if !e.shows(shown, given) {
			e.refuse(fmt.Sprintf("is %.60s, but would be read as %.60s: %s", given, shown, whyNotGiven(f)))
		}
		e.temp.truncate(mark)
		if e.failed() {
			if f.Slot != s.t.Inline {
				e.within(f.Name)
			}
			return
		}
	}
}

func whyNotGiven(f *types.Field) string {
	if f.Written {
		return "the bits that @write gives do not hold it"
	}
	return "it depends on a hidden field that nothing computes (give that a @write)"
}

// shows reports whether a value that was written is the one that was given.
func (e *Encoder) shows(written, given Node) bool {
	if written.Null() || isNull(given) {
		return written.Null() && isNull(given)
	}
	if given.Type().Kind == types.JSON {
		given = e.reparse(written.Type(), given)
	}
	shape := written.Type()
	switch {
	case e.failed():
		return e.w.Failure().Kind == bitio.Limit
	case shape.Class() == types.TextClass:
		return string(written.Bytes()) == string(given.Bytes())
	case shape.Class() == types.FloatClass && given.Type().FloatWidth() != shape.FloatWidth():
		return written.raw().bits == wire.FloatBits(given.Float(), shape.FloatWidth())
	}
	return written.Equal(given)
}
