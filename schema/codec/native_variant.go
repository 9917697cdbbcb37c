package codec

import (
	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/types"
)

// Variant is a `variant` or `variants` field whose place on the wire a native decides.
type Variant struct {
	Run  bool   // it is a `variants`
	JSON []byte // its value, when encoding

	shape *types.Type
	node  int32
}

// Detach runs f, in which variants take no bits, and returns those that it met. When decoding they
// are null until [NativeReader.SetVariant]. The result is valid until the next call.
func (c *nativeCall) Detach(f func()) []Variant {
	m, outer, first := c.m, c.m.detaching, len(c.m.detached)
	m.detaching = true
	f()
	met := m.detached[first:]
	m.detaching, m.detached = outer, m.detached[:first]
	if m.failed() {
		return nil
	}
	return met
}

// SideTable returns the message's variants as JSON texts, for a native that places them itself.
func (r *NativeReader) SideTable() [][]byte { return r.d.ctx.Variants }

// SetVariant gives a detached variant its value, which must be valid JSON.
func (r *NativeReader) SetVariant(v Variant, json []byte) {
	out := r.d.out
	start := len(out.arena)
	if !r.Failed() && string(json) != "null" {
		out.arena = jsontext.AppendCompact(out.arena, json)
		out.setArena(v.node, v.shape, start)
		r.d.steps -= len(json) / 32
		r.d.checkBudgets()
	}
}

// AppendSideTable adds a copy of a JSON text to the message's side table.
func (w *NativeWriter) AppendSideTable(json []byte) {
	out := w.e.out
	start := len(out.arena)
	out.arena = append(out.arena, json...)
	w.e.variants = append(w.e.variants, out.arena[start:len(out.arena):len(out.arena)])
}
