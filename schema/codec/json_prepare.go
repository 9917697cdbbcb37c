package codec

import (
	"math"
	"strings"

	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/codec/internal/jsonform"
	"github.com/pktool/pktool/schema/types"
)

// The fast paths of JSON work from what is prepared here: a jsonField to print each field, and a jsonMember to scan it.

// jsonField is how a field is printed when its node has the field's own shape.
type jsonField struct {
	key  jsonform.Block // as [jsonKey] gives it
	meta uint64         // of such a node, without descendants
	jsonform.Form
}

// These match no node: one is for a field that has no fast path, and the other for one that JSON leaves out.
var (
	slowField   = &jsonField{meta: math.MaxUint64}
	hiddenField = &jsonField{meta: math.MaxUint64, Form: jsonform.Form{Kind: jsonform.Hidden}}
)

// mostPrepared bounds the fields of a huge schema that JSON is prepared for.
const mostPrepared = 1 << 14

// prepareFields returns a jsonField for each field, by its ID.
func (c *Codec) prepareFields() []*jsonField {
	fields := make([]*jsonField, len(c.fields))
	forms := map[*types.Type]jsonform.Form{}
	for id, f := range c.fields {
		switch {
		case c.jsonKeys[id] == "":
			fields[id] = hiddenField
		case id >= mostPrepared || f.Type == nil || f.Type.Shape == nil || len(c.jsonKeys[id]) >= len(jsonform.Block{}):
			fields[id] = slowField
		default:
			shape := f.Type.Shape
			if _, ok := forms[shape]; !ok {
				forms[shape] = jsonform.Of(shape)
			}
			fields[id] = &jsonField{jsonform.BlockOf(c.jsonKeys[id]), bytecode.Meta(f, shape), forms[shape]}
		}
	}
	return fields
}

// jsonMember is how a field of a struct, a member of a union or the item of a list is found and read in compact JSON.
type jsonMember struct {
	jsonform.Prefix
	form    *jsonform.Form // of kind jsonform.Other where only the reference parser reads it
	meta    uint64         // of its node
	slotBit uint64         // marks its slot if other fields have that too, so that a key could come twice in order
	ignored bool           // a let, whose value the encoder works out
	key     string
	field   *types.Field
}

// mostMembers bounds the keys that are tried for one object.
const mostMembers = 256

// prepareMembers returns the members that JSON shows of each type, by its ID. It leaves out those of a huge type or schema.
func (c *Codec) prepareMembers() [][]jsonMember {
	all := make([][]jsonMember, len(c.types))
	left := mostPrepared
	for id, t := range c.types {
		if !wire.IsContainer(t.Kind) || len(t.Fields) > min(mostMembers, left) {
			continue
		}
		left -= len(t.Fields)
		all[id] = c.membersOf(t)
	}
	return all
}

func (c *Codec) membersOf(t *types.Type) []jsonMember {
	members := make([]jsonMember, 0, len(t.Fields))
	fieldsInSlot := map[int]int{}
	for _, f := range t.Fields {
		fieldsInSlot[f.Slot]++
	}
	for _, f := range t.Fields {
		if f.Role != types.Visible {
			continue
		}
		m := jsonMember{field: f, form: &slowField.Form}
		m.key = strings.TrimPrefix(c.jsonKeys[f.ID], ",")
		m.Prefix = jsonform.PrefixOf(m.key)
		m.ignored = t.Kind == types.Struct && f.Let && !f.Shared && !f.Given
		if t.Kind == types.Struct && fieldsInSlot[f.Slot] > 1 {
			m.slotBit = 1 << (f.Slot % 64)
		}
		l := c.jsonFields[f.ID]
		if !m.ignored && !isUntyped(f, f.Type) {
			m.form, m.meta = &l.Form, l.meta
		}
		members = append(members, m)
	}
	return members
}
