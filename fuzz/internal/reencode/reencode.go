// Package reencode encodes a decoded message again, and says how the result differs from it.
package reencode

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Difference is the first place at which a message and its new encoding part.
type Difference struct {
	SameValue bool // the new bits decode to the same value, derived fields aside
	Path      string
	Bit       int
	Message   string
}

// Checker re-encodes messages. It is not safe for concurrent use.
type Checker struct {
	encoder *codec.Encoder
	decoder *codec.Decoder
	again   codec.Value
}

// NewChecker returns a checker with limits.
func NewChecker(c *codec.Codec, limits codec.Limits) *Checker {
	return &Checker{encoder: c.NewEncoder(limits), decoder: c.NewDecoder(limits)}
}

// Identical reports whether a value encodes to the bits that it was decoded from.
func (c *Checker) Identical(t *types.Type, v *codec.Value, ctx *codec.Context) bool {
	payload, err := c.encoder.Encode(t, v.Root(), ctx)
	return err == nil && bytes.Equal(payload, v.Payload())
}

// Check returns nil if a value encodes to the bits that it was decoded from. The context's tables must be as they
// were before the message, and are left so.
func (c *Checker) Check(t *types.Type, v *codec.Value, ctx codec.Context) *Difference {
	ctx.DryRun = true
	payload, err := c.encoder.Encode(t, v.Root(), &ctx)
	if err != nil {
		return &Difference{Path: err.Path, Bit: err.Bit, Message: "its value does not encode: " + err.Message}
	}
	if bytes.Equal(payload, v.Payload()) {
		return nil
	}
	at, bit := firstDifference(v, payload)
	d := &Difference{Path: at.Path(), Bit: bit}
	ctx.Variants = c.encoder.Variants()
	if err := c.decoder.Decode(&c.again, t, payload, &ctx); err != nil {
		d.Message = "the new encoding does not decode: " + err.Error()
		return d
	}
	_, d.Message = Compare(v.Root(), c.again.Root(), nil)
	if d.Message == "" {
		d.SameValue = true
		d.Message = c.explain(v, at, payload)
	}
	return d
}

// firstDifference returns the first bit of a message that another lacks or has otherwise,
// and the innermost node that holds it, if one does.
func firstDifference(v *codec.Value, other []byte) (at codec.Node, bit int) {
	payload := v.Payload()
	same := 0
	for same < min(len(payload), len(other)) && payload[same] == other[same] {
		same++
	}
	bit = 8 * same
	if same < min(len(payload), len(other)) {
		changed := payload[same] ^ other[same]
		if nodeAt(v, bit).Order() == bitio.MSBFirst {
			bit += bits.LeadingZeros8(changed)
		} else {
			bit += bits.TrailingZeros8(changed)
		}
	}
	return nodeAt(v, bit), bit
}

func nodeAt(v *codec.Value, bit int) (found codec.Node) {
	for i := range v.Len() {
		n := v.At(i)
		if n.Width() > 0 && !n.Expanded() && n.Offset() <= bit && bit < n.Offset()+n.Width() {
			found = n
		}
	}
	return found
}

// explain says why a value has other bits, given the node that holds the first of them.
func (c *Checker) explain(v *codec.Value, at codec.Node, payload []byte) string {
	cause, again := c.cause(v)
	switch {
	case !at.Exists() && len(payload) == len(v.Payload()):
		return "the spare bits of the last byte are not zero"
	case !cause.Exists() && len(payload) == len(v.Payload()):
		return "other bits give the same value"
	case !cause.Exists():
		return fmt.Sprintf("the message takes %d bytes, and %d when it is encoded again", len(v.Payload()), len(payload))
	}
	why := "has bits that its value does not keep"
	was, now := otherChoice(cause, again)
	if was.Exists() {
		cause = was
		why = fmt.Sprintf("is %.80s, where @write(%.80s) gives %.80s", was, was.Field().Write.Source, now)
	} else if again.Width() != cause.Width() {
		why = fmt.Sprintf("takes %d bits, and %d when it is encoded again", cause.Width(), again.Width())
	}
	if cause == at {
		return why
	}
	return "differs because " + cause.Path() + " " + why
}

// otherChoice returns a field to which its @write gives another value, and that value: a node itself, or a child of it.
func otherChoice(before, after codec.Node) (was, now codec.Node) {
	oldNodes := slices.AppendSeq([]codec.Node{before}, before.Children())
	newNodes := slices.AppendSeq([]codec.Node{after}, after.Children())
	for i := 0; i < min(len(oldNodes), len(newNodes)) && oldNodes[i].Field() == newNodes[i].Field(); i++ {
		if oldNodes[i].Field().Write != nil && !oldNodes[i].Equal(newNodes[i]) {
			return oldNodes[i], newNodes[i]
		}
	}
	return codec.Node{}, codec.Node{}
}

// cause returns the first node whose own bits changed by themselves, rather than as a length or a checksum of others,
// and what it became.
func (c *Checker) cause(v *codec.Value) (found, became codec.Node) {
	for i, j := 0, 0; i < v.Len(); i, j = i+1, j+1 {
		was, now := v.At(i), c.again.At(j)
		f := was.Field()
		if f != now.Field() || found.Exists() && !was.Expanded() {
			break
		}
		switch {
		case (f.Value != nil || f.Role == types.Prefix) && was.Int() != now.Int(): // so do the fields that it is written with
			i, j = i+was.Descendants(), j+now.Descendants()
		case was.OwnWidth() == now.OwnWidth() && (was.Descendants() > 0 && !was.Packed() || sameBits(was, now)):
		case f.Expands(): // unless what it expands to has a cause of its own
			found, became = was, now
		default:
			return was, now
		}
	}
	return found, became
}

func sameBits(a, b codec.Node) bool {
	return a.Width() == 0 || bytes.Equal(bitsOf(a), bitsOf(b))
}

func bitsOf(n codec.Node) []byte {
	var r bitio.Reader
	r.Reset(n.Buffer())
	r.SetOrder(n.Order())
	r.Skip(n.Offset())
	return r.AppendBits(nil, n.Width())
}

// Compare words the first difference between a value and what it came back as, or returns "", and gives the place in the latter.
// It passes over derived fields, and those for which skip, if it is given, returns true.
func Compare(was, now codec.Node, skip func(*types.Field) bool) (at codec.Node, difference string) {
	// next returns the first item, from one on, that is compared.
	next := func(parent, item codec.Node) codec.Node {
		for item.Exists() && (item.Field().Computed() || skip != nil && skip(item.Field())) {
			item = parent.After(item)
		}
		return item
	}
	kind := was.Type().Kind
	if kind == now.Type().Kind && wire.IsContainer(kind) {
		x, y := next(was, was.First()), next(now, now.First())
		for x.Exists() && y.Exists() && x.Field().Name == y.Field().Name {
			at, difference = Compare(x, y, skip)
			if difference != "" {
				return at, difference
			}
			x, y = next(was, was.After(x)), next(now, now.After(y))
		}
		if !x.Exists() && !y.Exists() {
			return now, ""
		}
	} else if was.Equal(now) || kind == types.Pad && was.Len() != now.Len() { // padding follows the size of what it pads
		return now, ""
	}
	name := was.Path()
	if name == "" {
		name = "the message"
	}
	return now, fmt.Sprintf("%s is %.80s, and comes back as %.80s", name, was, now)
}
