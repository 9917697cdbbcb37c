package codec

import (
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Echo is an @echo field of a message, and the value that its expression gives.
type Echo struct {
	Field Node
	JSON  []byte // nil if the expression has no value, as when the tables lack its entry
}

// Echoes evaluates the @echo of each field that [Encoder.Edit] would write as it is, in their order on the wire.
// It leaves the tables as they were. The result is the caller's to keep, as long as the message.
func (e *Encoder) Echoes(t *types.Type, message *Value, replacements map[Node][]byte, ctx Context) ([]Echo, *bitio.Error) {
	if !t.Has(types.Echoes) {
		return nil, nil
	}
	lenient := e.lenient
	e.lenient = true // a check may well fail on the value that is about to be replaced
	e.echoing = &echoing{origins: map[int32]Node{}}
	defer func() { e.lenient, e.echoing = lenient, nil }()
	ctx.DryRun = true
	_, err := e.Edit(t, message, replacements, &ctx)
	return e.echoing.found, err
}

// echoing is the state of Echoes.
type echoing struct {
	origins map[int32]Node // the message's node for each of the edited value, until its echo is found
	found   []Echo
}

// noteEcho evaluates the @echo of a field whose input is in.
func (e *Encoder) noteEcho(f *types.Field, in Node) {
	origin, kept := e.echoing.origins[in.i]
	if !kept || in.v != &e.editor.edited {
		return
	}
	delete(e.echoing.origins, in.i) // a struct may be written more than once
	echo, mark := Echo{Field: origin}, e.temp.mark()
	value := e.operand(f.Echo)
	if value.Exists() {
		echo.JSON = e.inShape(f.Type.Shape, value).AppendJSON(nil)
	}
	e.tolerate()
	e.temp.truncate(mark)
	e.echoing.found = append(e.echoing.found, echo)
}
