package fuzz

import (
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
)

// handshake is what a client connected with, as a saved finding has it.
type handshake struct {
	Opening []byte `json:"opening,omitempty"`
	Connect string `json:"connect,omitempty"` // the arguments of its messages
}

func (h *handshake) isDefault() bool { return len(h.Opening) == 0 && h.Connect == "" }

// recordedClient is how a client connected, and on which channel it sent each kind of message.
type recordedClient struct {
	handshake
	// channels maps each prefix of a message's list of fields, as startsOf hashes it, to the first channel it was seen on.
	channels map[uint64]int
}

// add takes a message that the client sent.
func (c *recordedClient) add(r *decode.Result) {
	if c.isDefault() {
		c.handshake = handshake{[]byte(r.Opening), r.Arguments}
	}
	c.addChannel(r.Value, r.Channel)
}

func (c *recordedClient) addChannel(message *codec.Value, channel int) {
	const most = 1 << 16
	if channel < 0 || len(c.channels) >= most {
		return
	}
	if c.channels == nil {
		c.channels = map[uint64]int{}
	}
	for _, start := range startsOf(message) {
		_, known := c.channels[start]
		if !known {
			c.channels[start] = channel
		}
	}
}

// channelOf returns the channel of the recorded message whose fields are the same for longest, or -1 if there is none.
func (c *recordedClient) channelOf(message *codec.Value) int {
	for _, start := range slices.Backward(startsOf(message)) {
		channel, known := c.channels[start]
		if known {
			return channel
		}
	}
	return -1
}

// startsOf returns hashes of none of a message's fields, of the first, of the first two and so on, and then one of its end.
func startsOf(message *codec.Value) []uint64 {
	const mostNodes = 64
	starts := []uint64{0}
	for i := range min(message.Len(), mostNodes) {
		starts = append(starts, hashField(starts[i], message.At(i).Field().ID))
	}
	return append(starts, ^starts[len(starts)-1])
}

// clientFromFindings takes the client from the saved findings, unless a capture gave one, so that a finding needs only its file.
func (r *runner) clientFromFindings() error {
	c := &r.recorded
	if !c.isDefault() || c.channels != nil {
		return nil
	}
	files, err := r.savedFiles()
	if err != nil {
		return err
	}
	for _, file := range files {
		s, err := readSaved(file)
		if err != nil {
			return err
		}
		if c.isDefault() {
			c.handshake = s.last.handshake
		}
		for i, message := range s.messages {
			_, _ = r.judge.Judge(message) // a broken message still has the fields before its error
			c.addChannel(&r.judge.Value, s.channels[i])
		}
	}
	if r.Cases > 0 && (!c.isDefault() || c.channels != nil && r.Channel == nil) {
		r.notef("there is no capture, so the run connects as the saved findings did, and uses their channels")
	}
	return nil
}
