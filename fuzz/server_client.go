package fuzz

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
	"github.com/pktool/pktool/internal/transport"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Client is how a recorded client connected, and on which channel it sent each kind of message. The zero value knows nothing.
type Client struct {
	opening, arguments string
	// channels has, for each start of a message's list of fields, the channel of the first message that starts so.
	channels map[uint64]int
}

// Add takes a message that the client sent.
func (c *Client) Add(r *decode.Result) {
	if c.opening == "" && c.arguments == "" {
		c.opening, c.arguments = r.Opening, r.Arguments
	}
	if r.Value != nil {
		c.addChannel(r.Value, r.Channel)
	}
}

func (c *Client) addChannel(message *codec.Value, channel int) {
	const most = 1 << 16
	if channel < 0 || len(c.channels) >= most {
		return
	}
	if c.channels == nil {
		c.channels = map[uint64]int{}
	}
	for _, start := range startsOf(message) {
		if _, known := c.channels[start]; !known {
			c.channels[start] = channel
		}
	}
}

// channelOf returns the channel of the recorded message whose fields are the same for longest, or -1 if there is none.
func (c *Client) channelOf(message *codec.Value) int {
	for _, start := range slices.Backward(startsOf(message)) {
		if channel, known := c.channels[start]; known {
			return channel
		}
	}
	return -1
}

// startsOf returns a hash of a message's first field, one of its first two, and so on. Before those is one of no field, and after them one of its end.
func startsOf(message *codec.Value) []uint64 {
	const mostNodes, multiplier = 64, 0x9e3779b97f4a7c15
	starts := []uint64{0}
	for i := range min(message.Len(), mostNodes) {
		starts = append(starts, (starts[i]+uint64(message.At(i).Field().ID)+1)*multiplier)
	}
	return append(starts, ^starts[len(starts)-1])
}

// liveClient is the [target.Client] of a run.
type liveClient struct {
	Client
	space *cases.Space
	judge *cases.Judge
}

func (r *runner) newLiveClient() *liveClient {
	return &liveClient{Client: *cmp.Or(r.Recorded, &Client{}), space: r.space, judge: r.space.NewJudge()}
}

func (c *liveClient) Opening() transport.PeerOptions {
	return transport.PeerOptions{Opening: c.opening, Arguments: c.arguments}
}

// Channel gives the one that the cases were made for, if their form depends on that.
func (c *liveClient) Channel(payload []byte) int {
	if c.space.Channel >= 0 || c.space.Root.Has(types.ReadsChannel) || c.channels == nil {
		return c.space.Assumed().Channel
	}
	_, _ = c.judge.Judge(payload) // a broken message still has the fields before the place
	return c.channelOf(&c.judge.Value)
}

// Whole is false where only a message's own form ends it, and it has no such form.
func (c *liveClient) Whole(payload []byte) bool {
	protocol := &c.space.Schema.Protocol
	if !transport.OverTCP(protocol) || protocol.Prefix != nil {
		return true
	}
	_, why := c.judge.Judge(payload)
	return why == nil
}

func (c *liveClient) Echo(payload []byte, replies []target.Reply) []byte {
	return payload
}
