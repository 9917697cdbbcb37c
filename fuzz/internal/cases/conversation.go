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

	space        *Space // has the tables that the accepted messages left
	withRejected *Judge // has those that all messages left: a reader may store from a message that it then rejects
	hasTables    bool
	selectors    selectors
	replyRoot    *types.Type
	replies      map[string][]replyValue // by path, without indexes
	newValues    []replyValue            // the values that a search has not taken yet
	decoder      *codec.Decoder
	value        codec.Value
	filler       filler
	builder      *builder
}

// NewConversation returns a conversation that has had no message, not even the prelude.
func (s *Space) NewConversation() *Conversation {
	own, all := *s, *s
	c := &Conversation{
		Judge:        own.NewJudge(),
		space:        &own,
		withRejected: all.NewJudge(),
		selectors:    s.findSelectors(),
		replyRoot:    s.Schema.Protocol.Root(s.replier()),
		replies:      map[string][]replyValue{},
		decoder:      s.Schema.Codec.NewDecoder(s.Limits),
		filler:       s.newFiller(),
		builder:      own.newBuilder(),
	}
	c.hasTables = s.Root.Has(types.UsesTables) || c.replyRoot != nil && c.replyRoot.Has(types.UsesTables)
	c.Begin()
	return c
}

// replier returns the other end of the connection.
func (s *Space) replier() types.Sender {
	if s.From == types.Server {
		return types.Client
	}
	return types.Server
}

// contexts returns the three that keep tables: the judge's, the builder's and withRejected's, which alone gets rejected messages.
func (c *Conversation) contexts() [3]*codec.Context {
	return [...]*codec.Context{&c.space.known, &c.space.assumed, &c.withRejected.space.known}
}

// Begin forgets everything.
func (c *Conversation) Begin() {
	clear(c.replies)
	c.newValues = nil
	for _, ctx := range c.contexts() {
		ctx.Tables = &codec.Tables{}
	}
}

// Context returns what the next message is made with.
func (c *Conversation) Context() codec.Context { return c.space.assumed }

// JudgeNext is Judge, except that a message is unsettled if its verdict depends on what rejected messages stored.
func (c *Conversation) JudgeNext(payload []byte) (Verdict, *bitio.Error) {
	verdict, why := c.Judge.Judge(payload)
	if !c.hasTables || verdict == Unsettled {
		return verdict, why
	}
	other, _ := c.withRejected.Judge(payload)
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

// replyValue is a value in a reply.
type replyValue struct {
	link Link // has no Path
	answer
	json []byte
}

// The most that is kept of replies, which a server may send without end.
const (
	mostValuesInReply = 256
	mostValuesAtPath  = 1024
)

// Received takes a reply, and reports whether it decodes.
func (c *Conversation) Received(payload []byte, channel int) bool {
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
	for i := range min(c.value.Len(), mostValuesInReply) {
		c.keepValue(c.value.At(i))
	}
	return err == nil
}

// keepValue notes a node of a reply if it is a number or a text that the server chose.
func (c *Conversation) keepValue(n codec.Node) {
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
	if len(earlier) < mostValuesAtPath {
		reply := replyValue{link: Link{Reply: path, Nth: len(earlier)}, answer: a, json: n.AppendJSON(nil)}
		c.replies[path] = append(earlier, reply)
		c.newValues = append(c.newValues, reply)
	}
}

// seek gives the conversation the tables that a message finds, if all before it are accepted.
func (c *Conversation) seek(messages []Message, index int) {
	if !c.hasTables {
		return
	}
	for i := range messages[:index+1] {
		c.seekNext(messages, i)
	}
}

// seekNext is seek for a conversation that is already at the message before.
func (c *Conversation) seekNext(messages []Message, index int) {
	if index > 0 && !messages[index].Fresh {
		c.Sent(messages[index-1].Payload, false)
		return
	}
	c.Begin()
	for _, payload := range c.space.Prelude {
		c.Sent(payload, false)
	}
}

// planOf returns a message's plan. The conversation must be at that message.
func (c *Conversation) planOf(m *Message) plan {
	if m.plan != nil {
		return *m.plan
	}
	return c.space.CaseOf(m.Payload).plan
}

// read decodes a message into c.value, and leaves the tables as they are.
func (c *Conversation) read(payload []byte) *bitio.Error {
	return c.decoder.Decode(&c.value, c.space.Root, payload, &c.space.assumed)
}
