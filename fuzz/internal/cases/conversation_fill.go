package cases

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Link gives a field a value from the session's replies, which may be another each time.
type Link struct {
	Path   string `json:"path"`
	Reply  string `json:"reply"`            // a path without indexes
	Nth    int    `json:"nth,omitempty"`    // of the values there, from 0; the last if there are fewer
	Offset int    `json:"offset,omitempty"` // is added to a number
}

var indexes = regexp.MustCompile(`\[\d+\]`)

func withoutIndexes(path string) string { return indexes.ReplaceAllString(path, "") }

// filler puts other values into a message.
type filler struct {
	decoder       *codec.Decoder
	encoder       *codec.Encoder
	parser        *codec.Parser
	message, part codec.Value
}

func (s *Space) newFiller() filler {
	c := s.Schema.Codec
	f := filler{decoder: c.NewDecoder(s.Limits), encoder: c.NewEncoder(s.Limits), parser: c.NewParser(s.Limits)}
	f.decoder.Trust()
	f.encoder.Tamper(codec.Tampering{Lenient: true})
	return f
}

// Fill returns the bytes to send for a message: with what the server chose, in the fields that take that.
// A field keeps its value if the server has given none that fits.
func (c *Conversation) Fill(m *Message) []byte {
	if len(m.Links) == 0 && !m.Echo {
		return m.Payload
	}
	f, root, ctx := &c.filler, c.space.Root, &c.space.assumed
	payload := m.Payload
	if m.Echo && m.plan != nil && m.plan.raw == nil && c.builder.build(*m.plan) {
		payload = slices.Clone(c.builder.payload) // which has the right checksum, even if it does not decode
	}
	decodes := f.decoder.Decode(&f.message, root, payload, ctx) == nil
	changes := c.changes(m)
	if len(changes) == 0 {
		return payload
	}
	if decodes && f.keepsBytes(root, ctx) {
		if edited, err := f.encoder.Edit(root, &f.message, changes, ctx); err == nil {
			return slices.Clone(edited)
		}
	}
	payload = slices.Clone(payload)
	for n, json := range changes {
		f.overwrite(payload, n, json)
	}
	return payload
}

// changes returns new JSON for the nodes of the filler's message.
func (c *Conversation) changes(m *Message) map[codec.Node][]byte {
	changes := map[codec.Node][]byte{}
	for _, link := range m.Links {
		n := nodeAt(&c.filler.message, link.Path)
		values := c.replies[link.Reply]
		if !n.Exists() || len(values) == 0 {
			continue
		}
		reply := values[min(max(link.Nth, 0), len(values)-1)]
		changes[n] = reply.json
		if !reply.whole {
			changes[n] = []byte(plus(reply.number, number(link.Offset)).String())
		}
	}
	if !m.Echo || !c.filler.message.Root().Exists() {
		return changes
	}
	// A message that is broken on purpose fails here too, and still gives the fields before its error.
	echoes, _ := c.filler.encoder.Echoes(c.space.Root, &c.filler.message, nil, c.space.assumed)
	for _, echo := range echoes {
		if echo.JSON != nil {
			changes[echo.Field] = echo.JSON
		}
	}
	return changes
}

func nodeAt(v *codec.Value, path string) codec.Node {
	for i := range min(v.Len(), mostPins) {
		n := v.At(i)
		if n.Field().Role == types.Visible && n.Path() == path {
			return n
		}
	}
	return codec.Node{}
}

// keepsBytes reports whether editing the message would change nothing else, such as a length that lies.
func (f *filler) keepsBytes(root *types.Type, ctx *codec.Context) bool {
	same, err := f.encoder.Edit(root, &f.message, nil, ctx)
	return err == nil && bytes.Equal(same, f.message.Payload())
}

// overwrite changes a node's bits where they are, if its new value takes as many. That repairs no checksum.
func (f *filler) overwrite(payload []byte, n codec.Node, json []byte) {
	t := n.Field().Type
	if n.Expanded() || n.Offset()+n.Width() > 8*len(payload) {
		return
	}
	if err := f.parser.Parse(&f.part, t, json); err != nil {
		return
	}
	bits, err := f.encoder.Encode(t, f.part.Root(), nil)
	if err != nil || f.encoder.Bits() != n.Width() {
		return
	}
	maskOf := func(bit int) byte {
		if n.Order() == bitio.MSBFirst {
			return 0x80 >> (bit % 8)
		}
		return 1 << (bit % 8)
	}
	for bit := range n.Width() {
		at := n.Offset() + bit
		payload[at/8] &^= maskOf(at)
		if bits[bit/8]&maskOf(bit) != 0 {
			payload[at/8] |= maskOf(at)
		}
	}
}
