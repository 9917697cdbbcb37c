package cases

import (
	"encoding/json"
	"errors"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// savedPlan is a plan in a saved finding. Numbers are text, since they take all 64 bits.
type savedPlan struct {
	Pins    []savedAnswer `json:"pins,omitempty"`
	Rules   []savedAnswer `json:"rules,omitempty"`
	Tampers []savedTamper `json:"tampers,omitempty"`
}

type savedAnswer struct {
	At     uint64   `json:"at,string"` // a pin's place, or a rule's site
	Times  int      `json:"times,omitempty"`
	Number savedInt `json:"number"`
	Text   []byte   `json:"text,omitempty"`
	Whole  bool     `json:"whole,omitempty"`
}

type savedTamper struct {
	Kind   codec.TamperKind `json:"kind"`
	Node   int              `json:"node"`
	Skip   int              `json:"skip,omitempty"`
	Drop   int              `json:"drop,omitempty"`
	Bits   []byte           `json:"bits,omitempty"`
	Width  int              `json:"width,omitempty"`
	Number savedInt         `json:"number"`
}

type savedInt struct{ types.Int }

func (n savedInt) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

func (n *savedInt) UnmarshalText(text []byte) error {
	var signed int64
	if json.Unmarshal(text, &signed) == nil {
		n.Int = types.Signed(signed)
		return nil
	}
	var unsigned uint64
	err := json.Unmarshal(text, &unsigned)
	n.Int = types.Unsigned(unsigned)
	return err
}

// SavePlan returns how a message is made, if Fill needs that: its @echo fields are in bytes that do not decode to themselves,
// so that only making it again gives the right checksum. Otherwise it returns nil.
func (c *Conversation) SavePlan(m *Message) json.RawMessage {
	if !m.Echo || m.plan == nil || m.plan.raw != nil {
		return nil
	}
	f, root, ctx := &c.filler, c.space.Root, &c.space.assumed
	decodes := f.decoder.Decode(&f.message, root, m.Payload, ctx) == nil
	if decodes && f.keepsBytes(root, ctx) {
		return nil
	}
	if !c.builder.buildRecorded(m.plan.spec) {
		return nil
	}
	var saved savedPlan
	spec := c.builder.pinnedSpec()
	for _, p := range spec.pins {
		saved.Pins = append(saved.Pins, savedAnswer{p.place, 0, savedInt{p.number}, p.text, p.whole})
	}
	for _, r := range spec.rules {
		saved.Rules = append(saved.Rules, savedAnswer{r.site, r.times, savedInt{r.number}, r.text, r.whole})
	}
	for _, t := range m.plan.tampers {
		saved.Tampers = append(saved.Tampers, savedTamper{
			Kind: t.Kind, Node: t.Node, Skip: t.Skip, Drop: t.Drop,
			Bits: t.Bits[:(t.Width+7)/8], Width: t.Width, Number: savedInt{t.Number},
		})
	}
	text, _ := json.Marshal(saved) // nothing in it can fail
	return text
}

// LoadPlan gives a message what SavePlan returned.
func (m *Message) LoadPlan(text json.RawMessage) error {
	var saved savedPlan
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	p := &plan{}
	for _, a := range saved.Pins {
		p.spec.pins = append(p.spec.pins, pin{place: a.At, answer: answer{a.Number.Int, a.Text, a.Whole}})
	}
	for _, a := range saved.Rules {
		p.spec.rules = append(p.spec.rules, rule{a.At, a.Times, answer{a.Number.Int, a.Text, a.Whole}})
	}
	for _, t := range saved.Tampers {
		if min(t.Node, t.Skip, t.Drop, t.Width) < 0 || t.Width > 8*len(t.Bits) || t.Kind > codec.Lie {
			return errors.New("a change to its bits is out of range")
		}
		p.tampers = append(p.tampers, codec.Tamper{
			Kind: t.Kind, Node: t.Node, Skip: t.Skip, Drop: t.Drop, Bits: t.Bits, Width: t.Width, Number: t.Number.Int,
		})
	}
	m.plan = p
	return nil
}
