package codec

import (
	"github.com/pktool/pktool/internal/compile/bytecode"
	"github.com/pktool/pktool/schema/codec/internal/projection"
	"github.com/pktool/pktool/schema/types"
)

// Only lets the decoder leave out of its values what a query does not read, which is faster. That includes the parts
// of wire forms, the places of values and, if the schema reads no table, what it stores.
// Every message is still checked in full. A nil query restores whole values.
func (d *Decoder) Only(query *types.Query) {
	d.selection = nil
	if query != nil {
		d.selection = d.newSelection(projection.ForQuery(d.schema, query))
	}
}

// selection is the programs of a decoder that leaves things out.
type selection struct {
	readers     *readers
	skipsStores bool
}

// newSelection returns nil for nil options, which say that nothing can be left out.
func (c *Codec) newSelection(options *bytecode.Options) *selection {
	if options == nil {
		return nil
	}
	return &selection{c.newReaders(*options), options.SkipsStores}
}
