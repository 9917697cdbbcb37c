package roundtrip

import (
	"encoding/hex"
	"fmt"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/reencode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// GenerateOptions say which values [Generate] makes.
type GenerateOptions struct {
	Count   int
	Seed    uint64
	From    types.Sender // if it is unknown and the schema has two roots, each sender gets half
	Channel *int
	Limits  codec.Limits
}

// Generate tests a schema itself: each value that it allows must encode, decode to the same value, and encode to the same bits again.
func Generate(s *schema.Schema, options GenerateOptions) (*Report, error) {
	report, senders := newReport(), []types.Sender{options.From}
	if options.From == types.UnknownSender && len(s.Protocol.Roots()) == 2 {
		senders = []types.Sender{types.Client, types.Server}
	}
	for i, from := range senders {
		root, err := cases.RootOf(s, from)
		if err != nil {
			return nil, err
		}
		config := cases.Config{Schema: s, Root: root, From: from, Channel: -1, MaxSize: 1 << 20, Limits: options.Limits}
		if options.Channel != nil {
			config.Channel = *options.Channel
		}
		space, err := cases.New(config)
		if err != nil {
			return nil, err
		}
		if err := generate(space, options.Seed, options.Count-options.Count/2*(len(senders)-1-i), report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// generate checks values until the report counts some messages.
func generate(space *cases.Space, seed uint64, count int, report *Report) error {
	const patience = 10_000 // values in a row that cannot be encoded
	c, root, misses := space.Schema.Codec, space.Root, 0
	encoder, decoder, checker := c.NewEncoder(space.Limits), c.NewDecoder(space.Limits), reencode.NewChecker(c, space.Limits)
	var decoded codec.Value
	for value, corrected := range space.Values(seed) {
		if report.Messages >= count || misses == patience {
			break
		}
		ctx, want := space.Assumed(), value.Root()
		payload, err := encoder.Encode(root, want, &ctx)
		if err != nil {
			// A plain field that holds a region's size is right only in the corrected message.
			payload, want = corrected, codec.Node{}
		} else {
			ctx.Variants = encoder.Variants()
		}
		err = decoder.Decode(&decoded, root, payload, &ctx)
		if misses++; err != nil && (!want.Exists() || err.Kind == bitio.Limit) {
			continue
		}
		d := Difference{Frame: report.Messages + 1, Payload: hex.EncodeToString(payload), generated: true}
		if misses = 0; err != nil {
			d.Outcome, d.Path, d.Bit, d.Message = Undecodable, err.Path, err.Bit, err.Message
			report.add(d)
		} else if at, message := reencode.Compare(want, decoded.Root(), isLossy); want.Exists() && message != "" && !lossy(root, 0) {
			d.Outcome, d.Path, d.Bit, d.Message = Mismatched, at.Path(), at.Offset(), message
			report.add(d)
		} else {
			report.count(checker.Check(root, &decoded, ctx), d)
		}
	}
	if report.Messages < count {
		return fmt.Errorf("cannot generate values of %s: its checks or its tables allow too few of those tried", space.Schema.NameOf(root))
	}
	return nil
}

// isLossy reports whether the wire may hold less of a field's value than a generator makes.
func isLossy(f *types.Field) bool { return lossy(f.Type, 0) }

func lossy(t *types.Type, depth int) bool {
	switch {
	case t == nil || depth > 32:
		return false
	case t.Kind == types.Native, t.Kind == types.Quat, t.Kind == types.Pad:
		return true
	}
	for _, f := range t.Fields {
		if t.Kind == types.Struct && t.Inline >= 0 && f.Slot == t.Inline && (f.Value != nil || lossy(f.Type, depth+1)) {
			return true
		}
	}
	return lossy(t.Elem, depth+1)
}
