package store

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// Edit is what replaces a message.
type Edit struct {
	Payload  []byte
	Variants []byte // a record's new side table, as a JSON list; nil keeps the old one
}

// Capture is the messages of an index as one schema reads them, with the user's edits.
// It never changes: an edit or another schema makes a new Capture.
type Capture struct {
	*Index
	Pipeline *decode.Pipeline // it only decodes, and is never run

	edits       map[int]Edit
	checkpoints *checkpoints
}

// NewCapture reads an index with the schema that it was opened with.
func NewCapture(index *Index) *Capture {
	return &Capture{Index: index, Pipeline: index.pipeline, checkpoints: newCheckpoints()}
}

// Schema returns the schema, which may declare nothing.
func (c *Capture) Schema() *schema.Schema { return c.Pipeline.Options().Schema }

// WithPipeline returns the same messages and edits under another pipeline's schema.
func (c *Capture) WithPipeline(p *decode.Pipeline) *Capture {
	return &Capture{Index: c.Index, Pipeline: p, edits: c.edits, checkpoints: newCheckpoints()}
}

// WithEdit returns the capture with one message replaced or, if edit is nil, restored.
func (c *Capture) WithEdit(number int, edit *Edit) *Capture {
	edits := make(map[int]Edit, len(c.edits)+1)
	maps.Copy(edits, c.edits)
	if edit == nil {
		delete(edits, number)
	} else {
		if edit.Variants == nil {
			edit = &Edit{edit.Payload, edits[number].Variants}
		}
		edits[number] = *edit
	}
	return &Capture{Index: c.Index, Pipeline: c.Pipeline, edits: edits, checkpoints: c.checkpoints.upTo(number)}
}

// Edits returns the number of edited messages.
func (c *Capture) Edits() int { return len(c.edits) }

// Edited reports whether a message has been replaced.
func (c *Capture) Edited(number int) bool {
	_, edited := c.edits[number]
	return edited
}

// Query checks a condition in the language of --where.
func (c *Capture) Query(where string) (*codec.Matcher, error) {
	query := schema.Query{Where: where}
	if c.Schema().Protocol.Roots() == nil {
		query.Roots = c.Pipeline.Roots()
	}
	checked, err := c.Schema().Check(query)
	if err != nil {
		return nil, err
	}
	return c.Schema().Codec.NewMatcher(checked), nil
}

// Reencode returns a message with the value of one node, given by its index, replaced by some JSON.
// Lengths and checksums follow, and deltas are written against the tables as they were before the message.
func (c *Capture) Reencode(ctx context.Context, number, node int, json []byte) (*Edit, error) {
	r, err := c.NewCursor().Decode(ctx, number)
	if err != nil {
		return nil, err
	}
	edit := &Edit{}
	encoder := c.Schema().Codec.NewEncoder(c.Pipeline.Options().Limits)
	replacements := map[codec.Node][]byte{r.Value.At(node): json}
	r.Context.Tables.Before(func() {
		payload, failure := encoder.Edit(r.Type, r.Value, replacements, &r.Context)
		edit.Payload = slices.Clone(payload)
		if failure != nil {
			err = errorAt(failure.Path, failure.Message)
		}
	})
	variants := encoder.Variants()
	if len(variants) > 0 {
		edit.Variants = slices.Concat([]byte("["), bytes.Join(variants, []byte(",")), []byte("]"))
	}
	return edit, err
}

func errorAt(path, message string) error {
	if path == "" {
		return errors.New(message)
	}
	return errors.New(path + ": " + message)
}
