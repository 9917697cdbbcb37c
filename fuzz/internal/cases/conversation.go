package cases

import (
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Message is a message of a session.
type Message struct {
	Payload []byte
	Links   []Link // fields whose values a server gives
	Echo    bool   // its @echo fields get their expressions' values
	Fresh   bool   // the reader is reset before it, in the same process

	plan *plan // how it was made, if that is known
}

// Conversation follows one session: the tables that its messages and replies leave, and the values in the replies.
// It is not safe for concurrent use.
type Conversation struct {
	// Judge rules on a message by the tables so far.
	*Judge

	space *Space // has the tables that the accepted messages left
	// strict has the tables that all messages left, since a reader may store from a message that it then rejects.
	strict    *Judge
	hasTables bool
	selectors selectors
	replyRoot *types.Type
	replies   map[string][]heard // by path, without indexes
	news      []heard            // of the last replies
	decoder   *codec.Decoder
	value     codec.Value
	filler    filler
	builder   *builder
}

// NewConversation returns a conversation that has had no message, not even the prelude.
func (s *Space) NewConversation() *Conversation {
	own, all := *s, *s
	c := &Conversation{
		Judge:     own.NewJudge(),
		space:     &own,
		strict:    all.NewJudge(),
		selectors: s.findSelectors(),
		replyRoot: s.Schema.Protocol.Root(s.replier()),
		replies:   map[string][]heard{},
		decoder:   s.Schema.Codec.NewDecoder(s.Limits),
		filler:    s.newFiller(),
		builder:   own.newBuilder(),
	}
	c.hasTables = s.Root.Has(types.UsesTables) || c.replyRoot != nil && c.replyRoot.Has(types.UsesTables)
	c.Begin()
	return c
}

func (s *Space) replier() types.Sender {
	if s.From == types.Server {
		return types.Client
	}
	return types.Server
}

// contexts returns those that have tables. Only the last gets rejected messages.
func (c *Conversation) contexts() [3]*codec.Context {
	return [...]*codec.Context{&c.space.known, &c.space.assumed, &c.strict.space.known}
}

// Begin forgets everything.
func (c *Conversation) Begin() {
	clear(c.replies)
	c.news = nil
	for _, ctx := range c.contexts() {
		ctx.Tables = &codec.Tables{}
	}
}

// Context returns what the next message is made with.
func (c *Conversation) Context() codec.Context { return c.space.assumed }

// Rule is Judge, except that a message is unsettled if its verdict depends on what rejected messages stored.
func (c *Conversation) Rule(payload []byte) (Verdict, *bitio.Error) {
	verdict, why := c.Judge.Judge(payload)
	if !c.hasTables || verdict == Unsettled {
		return verdict, why
	}
	other, _ := c.strict.Judge(payload)
	if other != verdict {
		return Unsettled, why
	}
	return verdict, why
}

// Sent gives the tables a message that the reader has had.
func (c *Conversation) Sent(payload []byte, rejected bool) {
	if !c.hasTables {
		return
	}
	contexts := c.contexts()
	for i, ctx := range contexts {
		if !rejected || i == len(contexts)-1 {
			storing := *ctx
			storing.DryRun = false
			_ = c.decoder.Decode(&c.value, c.space.Root, payload, &storing) // a failure leaves its entries unknown
		}
	}
}

// heard is a value in a reply.
type heard struct {
	link Link // has no Path
	answer
	json []byte
}

// The most that is kept of replies, which a server may send without end.
const (
	mostHeardInReply = 256
	mostHeardAtPath  = 1024
)

// Heard takes a reply, and reports whether it decodes.
func (c *Conversation) Heard(payload []byte, channel int) bool {
	if c.replyRoot == nil {
		return false
	}
	var err *bitio.Error
	for i, ctx := range c.contexts() {
		if i == 0 || c.hasTables {
			storing := codec.Context{From: c.space.replier(), Channel: channel, Tables: ctx.Tables}
			err = c.decoder.Decode(&c.value, c.replyRoot, payload, &storing)
		}
	}
	for i := range min(c.value.Len(), mostHeardInReply) {
		c.keep(c.value.At(i))
	}
	return err == nil
}

// keep notes a node of a reply if it is a number or a text that the server chose.
func (c *Conversation) keep(n codec.Node) {
	var a answer
	f := n.Field()
	t := n.Type()
	switch {
	case f.Role != types.Visible || f.Value != nil || t.Kind == types.Enum:
		return
	case t.Class() == types.IntClass:
		a.number = n.Int()
	case t.Class() == types.TextClass:
		a.text = slices.Clone(n.Bytes())
		a.whole = true
	default:
		return
	}
	path := withoutIndexes(n.Path())
	earlier := c.replies[path]
	if len(earlier) < mostHeardAtPath {
		h := heard{link: Link{Reply: path, Nth: len(earlier)}, answer: a, json: n.AppendJSON(nil)}
		c.replies[path] = append(earlier, h)
		c.news = append(c.news, h)
	}
}
