package check

import (
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// native checks a type that Go code reads and writes.
func (c *Checker) native(s *scope, d *decl, t *types.Type) {
	t.Native = d.name
	t.Elem = c.typ(s, d.Type)
	native, found := c.config.Natives[d.name]
	if !found {
		c.fail(s, d.Span, "no Go code is registered for the native "+d.name)
		return
	}
	t.MinBits, t.MaxBits, t.Traits = native.MinBits, native.MaxBits, native.Traits
	for _, parameter := range d.Params {
		t.Args = append(t.Args, s.values[parameter.Text])
	}
	for _, part := range native.Parts {
		field := c.newField(&types.Field{Name: part.Name, Role: types.Part, Slot: -1, Seq: -1})
		t.Parts = append(t.Parts, field)
		if part.Type == "" {
			continue
		}
		partScope := *s
		partScope.source = &syntax.Source{Name: "part " + part.Name + " of " + d.name, Text: part.Type}
		written := syntax.ParseType(partScope.source, c.errors)
		if written != nil {
			field.Type = c.typ(&partScope, written)
		}
	}
}

// Native is what the checker needs to know of a native's Go side.
type Native struct {
	Parts            []Part
	MinBits, MaxBits int64
	Traits           types.Traits
}

// Part is a piece of a native's wire form. Its Type is written as in a schema, and may be empty.
type Part struct{ Name, Type string }
