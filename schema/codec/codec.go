package codec

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Limits bound the work on one message. A zero field means its default.
type Limits struct {
	Depth  int // structs and unions inside each other
	Values int // values in a message
	Size   int // bytes of a message, and of all that expands from it
}

// The default limits, and the most that they can be raised to.
const (
	DefaultDepth  = 128
	DefaultValues = 1 << 20
	DefaultSize   = 32 << 20

	MostDepth  = 1 << 17
	MostValues = 1 << 23
	MostSize   = 128 << 20
)

func (l Limits) orDefault() Limits {
	return Limits{
		Depth:  min(cmp.Or(max(l.Depth, 0), DefaultDepth), MostDepth),
		Values: min(cmp.Or(max(l.Values, 0), DefaultValues), MostValues),
		Size:   min(cmp.Or(max(l.Size, 0), DefaultSize), MostSize),
	}
}

// Context is what a message's bits do not say. A nil *Context is an unknown sender with no channel and no history.
type Context struct {
	From       types.Sender
	Channel    int         // -1 when there is none
	Connection int         // which connection's entries in Tables to use
	Baseline   Node        // what deltas are relative to, unless they name another with from
	Variants   [][]byte    // the side table, as JSON texts; only decoding reads it
	Tables     *Tables     // nil forgets everything after each message
	Arguments  []types.Int // of a type that a declared transport delivers with parameters
	DryRun     bool        // leave Tables as they were
}

// Codec is a compiled schema.
type Codec struct {
	schema  *types.Schema
	types   []*types.Type
	fields  []*types.Field
	natives []*Native                 // by type ID
	codes   []func() *wire.Code       // by type ID: prefix codes, built on first use
	names   []map[string]*types.Field // by type ID, the fields by name; nil for a type with few fields

	jsonKeys    []string              // by field ID: `,"name":`, or "," for an item; "" if JSON leaves the field out
	jsonFields  []*jsonField          // by field ID
	jsonMembers func() [][]jsonMember // by type ID

	copying   copyRules
	readsKeys bool // some list is indexed by its items' keys
	twoOrders bool // it has types of both bit orders
	sharedPrograms
	zeroMakers sync.Pool // of decoders, since a new one costs as much as the schema has types
}

// Compile prepares a checked schema. The natives must include all that it declares.
func Compile(schema *types.Schema, natives []Native) *Codec {
	c := &Codec{
		schema:   schema,
		types:    schema.Types,
		fields:   schema.Fields,
		natives:  make([]*Native, len(schema.Types)),
		codes:    make([]func() *wire.Code, len(schema.Types)),
		jsonKeys: make([]string, len(schema.Fields)),
		names:    make([]map[string]*types.Field, len(schema.Types)),
	}
	c.copying = copyRulesOf(schema)
	c.readsKeys = slices.ContainsFunc(c.types, isReadByKey)
	byName := map[string]*Native{}
	for i := range natives {
		byName[natives[i].Name] = &natives[i]
	}
	for id, t := range c.types {
		c.natives[id] = byName[t.Native]
		if t.Kind == types.Coded {
			c.codes[id] = sync.OnceValue(func() *wire.Code { return wire.NewCode(t.Codes, t.Order) })
		}
		if len(t.Fields) > 8 {
			c.names[id] = map[string]*types.Field{}
			for _, f := range t.Fields {
				c.names[id][f.Name] = cmp.Or(c.names[id][f.Name], f)
			}
		}
	}
	c.twoOrders = hasTwoOrders(c.types)
	c.prepareSharedPrograms()
	for id, f := range c.fields {
		c.jsonKeys[id] = jsonKey(f)
	}
	c.jsonFields = c.prepareFields()
	c.jsonMembers = sync.OnceValue(c.prepareMembers)
	return c
}

// hasTwoOrders looks only at the schema's own types, which follow ErrorKindType, the last built-in one.
func hasTwoOrders(all []*types.Type) bool {
	has := func(order bitio.Order) bool {
		return slices.ContainsFunc(all[types.ErrorKindType.ID+1:], func(t *types.Type) bool { return t.Order == order })
	}
	return has(bitio.LSBFirst) && has(bitio.MSBFirst)
}

// fieldNamed is [types.Type.Field] for a name that is still in its input.
func (c *Codec) fieldNamed(t *types.Type, name []byte) *types.Field {
	names := c.names[t.ID]
	if names != nil {
		return names[string(name)]
	}
	for _, f := range t.Fields {
		if f.Name == string(name) {
			return f
		}
	}
	return nil
}
