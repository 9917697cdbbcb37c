package codec

import (
	"encoding/binary"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// textPrefix matches the first 24 bytes of a text, a word at a time.
type textPrefix struct {
	words, masks [3]uint64
	size         int // of the whole text
}

const prefixSize = 24

func prefixOf(text string) textPrefix {
	p := textPrefix{size: len(text)}
	for i := range min(len(text), prefixSize) {
		p.words[i/8] |= uint64(text[i]) << (i % 8 * 8)
		p.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return p
}

func (p *textPrefix) matches(text *[prefixSize]byte) bool {
	return binary.LittleEndian.Uint64(text[:])&p.masks[0] == p.words[0] &&
		binary.LittleEndian.Uint64(text[8:])&p.masks[1] == p.words[1] &&
		binary.LittleEndian.Uint64(text[16:])&p.masks[2] == p.words[2]
}

// jsonMember is how a field of a struct, a member of a union or the item of a list is found and read in compact JSON.
type jsonMember struct {
	textPrefix
	form    *jsonForm // of kind plainForm where only the plain way reads it
	meta    uint64    // of its node
	slotBit uint64    // marks its slot if other fields have that too, so that a key could come twice in order
	ignored bool      // a let, whose value the encoder works out
	key     string
	field   *types.Field
}

// mostMembers bounds the keys that are tried for one object.
const mostMembers = 256

// prepareMembers returns the members that JSON shows of each type, by its ID. It leaves out those of a huge type or schema.
func (c *Codec) prepareMembers() [][]jsonMember {
	all, left := make([][]jsonMember, len(c.types)), mostPrepared
	for id, t := range c.types {
		if t.Kind != types.Struct && t.Kind != types.Union && t.Kind != types.List || len(t.Fields) > min(mostMembers, left) {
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
		m := jsonMember{field: f, form: &plainLeaf.jsonForm}
		m.key = strings.TrimPrefix(c.keys[f.ID], ",")
		m.textPrefix = prefixOf(m.key)
		m.ignored = t.Kind == types.Struct && f.Let && !f.Shared && !f.Given
		if t.Kind == types.Struct && fieldsInSlot[f.Slot] > 1 {
			m.slotBit = 1 << (f.Slot % 64)
		}
		l := c.leaves[f.ID]
		if !m.ignored && !isUnsettled(f, f.Type) {
			m.form, m.meta = &l.jsonForm, l.meta
		}
		members = append(members, m)
	}
	return members
}
