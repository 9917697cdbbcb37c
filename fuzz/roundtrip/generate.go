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

// Generate tests a schema itself: each value that it allows must encode, decode to the same value,
// and encode to the same bits again.
func Generate(s *schema.Schema, options GenerateOptions) (*Report, error) {
	report := newReport()
	senders := []types.Sender{options.From}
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
		count := options.Count
		if i < len(senders)-1 {
			count -= options.Count / 2 // which the other sender makes
		}
		if err := generate(space, options.Seed, count, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// generate checks values until the report counts some messages.
func generate(space *cases.Space, seed uint64, count int, report *Report) error {
	const patience = 10_000 // values in a row that cannot be encoded
	c, root := space.Schema.Codec, space.Root
	misses := 0
	encoder := c.NewEncoder(space.Limits)
	decoder := c.NewDecoder(space.Limits)
	checker := reencode.NewChecker(c, space.Limits)
	var decoded codec.Value
	why := "none encodes"
	for value, corrected := range space.Values(seed) {
		if report.Messages >= count || misses == patience {
			break
		}
		ctx := space.Assumed()
		payload, refusal := encoder.Encode(root, value.Root(), &ctx)
		if refusal != nil {
			// Mostly it breaks a check. But a plain field that holds a region's size is right only in the corrected message.
			payload = corrected
			why = refusal.Error()
		} else {
			ctx.Variants = encoder.Variants()
		}
		err := decoder.Decode(&decoded, root, payload, &ctx)
		misses++
		if err != nil && (refusal != nil || err.Kind == bitio.Limit) {
			continue
		}
		d := Difference{Frame: report.Messages + 1, Payload: hex.EncodeToString(payload), generated: true}
		at, message := reencode.Compare(value.Root(), decoded.Root(), isLossy)
		misses = 0
		switch {
		case err != nil:
			d.Outcome, d.Path, d.Bit, d.Message = Undecodable, err.Path, err.Bit, err.Message
			report.add(d)
		case message != "" && !lossy(root, 0) && (refusal == nil || takesTheRest(at.Field())):
			d.Outcome = Mismatched
			d.Path = at.Path()
			d.Bit = at.Offset()
			d.Message = message
			report.add(d)
		default:
			report.count(checker.Check(root, &decoded, ctx), d)
		}
	}
	if report.Messages < count {
		return fmt.Errorf("cannot generate values of %s: it allows too few of those tried. The last was refused: %s",
			space.Schema.NameOf(root), why)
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

// takesTheRest reports whether a text reads to the end of its region.
// The encoder refuses a value after one, but the fault is the schema's.
func takesTheRest(f *types.Field) bool {
	return f.Type != nil && f.Type.Kind != types.List && f.Type.Length.Kind == types.ToEnd
}
