package fuzz

import (
	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/types"
)

// liveClient is the [target.Client] of a run.
type liveClient struct {
	recordedClient
	space *cases.Space
	judge *cases.Judge
}

func (r *runner) newLiveClient() *liveClient {
	return &liveClient{recordedClient: r.recorded, space: r.space, judge: r.space.NewJudge()}
}

func (c *liveClient) Opening() transport.PeerOptions {
	return transport.PeerOptions{Opening: string(c.handshake.Opening), Arguments: c.Connect}
}

// Channel returns the channel of the most similar recorded message.
// If a channel was given, the schema reads it or none was recorded, it is the one that the cases were made for.
func (c *liveClient) Channel(payload []byte) int {
	if c.space.Channel >= 0 || c.space.Root.Has(types.ReadsChannel) || c.channels == nil {
		return c.space.Assumed().Channel
	}
	_, _ = c.judge.Judge(payload) // a broken message still has the fields before its error
	return c.channelOf(&c.judge.Value)
}

// Whole is false for a message that does not decode on a TCP stream with no length prefix: the server cannot find its end.
func (c *liveClient) Whole(payload []byte) bool {
	protocol := &c.space.Schema.Protocol
	if !transport.OverTCP(protocol) || protocol.Prefix != nil {
		return true
	}
	_, why := c.judge.Judge(payload)
	return why == nil
}

func (c *liveClient) Echo(payload []byte, replies []target.Reply) []byte {
	if !c.space.Root.Has(types.Echoes) {
		return payload
	}
	conversation := c.space.NewConversation()
	for _, reply := range replies {
		conversation.Received(reply.Payload, reply.Channel)
	}
	return conversation.Fill(&cases.Message{Payload: payload, Echo: true})
}

// describe gives a line of a saved finding its channel, and the last one the handshake. The client may be nil.
func (c *liveClient) describe(line *savedLine, message []byte, last bool) {
	if c == nil {
		return
	}
	channel := c.Channel(message)
	if channel >= 0 {
		line.Channel = &channel
	}
	if last {
		line.handshake = c.handshake
	}
}
