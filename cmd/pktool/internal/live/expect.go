package live

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// expecter compares each copy's replies with its client's recorded ones, in order. Both wait in
// temporary files until the run is over, so that comparing neither delays a send nor grows in memory.
type expecter struct {
	replay  *replay
	replier types.Sender
	ignored []*fieldSet
	skip    map[codec.Node]bool
	json    []byte

	recorded replyLog
	clients  map[replyQueue]*recordedClient
	order    []replyQueue // of the clients, by their first reply

	live *trafficLog
}

// replyQueue names replies that come in a fixed order: a client's, and with --connect only those of one channel.
type replyQueue struct{ client, channel int }

func (e *expecter) queueOf(client int, r *decode.Result) replyQueue {
	if e.replay.Connect {
		return replyQueue{client, r.Channel}
	}
	return replyQueue{client: client}
}

func newExpecter(r *replay) (*expecter, error) {
	e := &expecter{replay: r, replier: r.replier(), skip: map[codec.Node]bool{}, clients: map[replyQueue]*recordedClient{}}
	for _, path := range r.Ignore {
		set, err := newFieldSet(r.Decode.Schema, r.Decode.Schema.Protocol.Root(e.replier), "--ignore", path)
		if err != nil {
			return nil, err
		}
		e.ignored = append(e.ignored, set)
	}
	var err error
	e.recorded.file, err = r.tempFile()
	if err != nil {
		return nil, err
	}
	liveFile, err := r.tempFile()
	if err != nil {
		return nil, err
	}
	e.live = newTrafficLog(liveFile, r.From)
	if err := e.readRecorded(); err != nil {
		return nil, err
	}
	if len(e.order) == 0 {
		return nil, errors.New("--expect has nothing to compare: the input has no message from the " + e.replier.String())
	}
	r.observe(e.live.add)
	return e, nil
}

func (e *expecter) readRecorded() error {
	pipeline, err := decode.Open(e.replay.rewoundInputs(), e.replay.Decode)
	if err != nil {
		return err
	}
	return pipeline.Each(func(r *decode.Result) error {
		if r.From != e.replier {
			return nil
		}
		if r.Err != nil {
			failure := decode.Failure{File: r.File, Frame: r.Frame, Err: r.Err}
			e.replay.Note(failure.String() + "; this reply is compared as bytes")
		}
		key := e.queueOf(clientOf(&r.Message), r)
		c := e.clients[key]
		if c == nil {
			client, _ := endsOf(&r.Message)
			c = &recordedClient{addr: client, file: r.File, first: e.recorded.size, last: e.recorded.size}
			e.clients[key] = c
			e.order = append(e.order, key)
		}
		c.count++
		return e.recorded.add(c, r.Frame, e.comparedForm(r))
	})
}

// comparedForm returns a message's value as JSON, with null for what is ignored and for lengths and checksums,
// which only follow from the rest. A message without a value gives its bytes, in a form that no value has.
func (e *expecter) comparedForm(r *decode.Result) []byte {
	if r.Err != nil || r.Type == nil {
		e.json = hex.AppendEncode(append(e.json[:0], bytesMark), r.Payload)
		return e.json
	}
	clear(e.skip)
	envelope := envelopeOf(r)
	for _, set := range e.ignored {
		_ = set.each(r.Root(), &envelope, func(n codec.Node) { e.skip[n] = true }) // an index past the end ignores nothing
	}
	printer := codec.Printer{Replace: func(n codec.Node) []byte {
		field := n.Field()
		if field.Value != nil && !field.Let || e.skip[n] {
			return null
		}
		return nil
	}}
	e.json = printer.Append(e.json[:0], r.Root())
	return e.json
}

var null = []byte("null")

// compare decodes the live replies, and checks each against the next recorded one of its client.
func (e *expecter) compare() (*Comparison, error) {
	result := &Comparison{fields: map[string]int{}}
	pipeline, err := e.live.open(e.replay.Decode, func(p decode.Problem) {
		e.replay.Problem("in the live traffic: " + terminal.Escape(p.Message))
	})
	if err != nil {
		return nil, err
	}
	if err := pipeline.Each(func(r *decode.Result) error { return e.compareReply(r, result) }); err != nil {
		return nil, err
	}
	for _, key := range e.order {
		if err := e.countMissing(e.clients[key], result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (e *expecter) cursor(c *recordedClient, copyNumber int) *cursor {
	if c.cursors == nil {
		c.cursors = slices.Repeat([]cursor{{next: c.first}}, e.replay.Player.Copies)
	}
	return &c.cursors[copyNumber]
}

func (e *expecter) compareReply(r *decode.Result, result *Comparison) error {
	if r.From != e.replier {
		return nil
	}
	client, copyNumber := loggedClientOf(&r.Message)
	c := e.clients[e.queueOf(client, r)]
	if c == nil || e.cursor(c, copyNumber).seen == c.count*e.replay.Loops {
		result.Extra++
		return nil
	}
	at := e.cursor(c, copyNumber)
	frame, want, err := e.recorded.read(at)
	if err != nil {
		return err
	}
	result.Compared++
	got := e.comparedForm(r)
	if !bytes.Equal(want, got) {
		result.differ(e.place(c, frame, copyNumber), want, got, r.Err)
	}
	return nil
}

func (e *expecter) countMissing(c *recordedClient, result *Comparison) error {
	for copyNumber := range e.replay.Player.Copies {
		at := e.cursor(c, copyNumber)
		missing := c.count*e.replay.Loops - at.seen
		if missing > 0 {
			frame, _, err := e.recorded.read(at)
			if err != nil {
				return err
			}
			result.miss(e.place(c, frame, copyNumber), missing, c.addr)
		}
	}
	return nil
}

func (e *expecter) place(c *recordedClient, frame, copyNumber int) string {
	if e.replay.Player.Copies > 1 {
		return placeOf(c.file, frame) + "copy " + terminal.Count(copyNumber) + ": "
	}
	return placeOf(c.file, frame)
}
