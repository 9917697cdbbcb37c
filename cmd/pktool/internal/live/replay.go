package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pktool/pktool/captures"
	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/base/plural"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// Replay describes a run of pktool replay.
type Replay struct {
	Inputs []decode.Input
	Decode decode.Options      // its Schema is never nil; its Where picks among the messages that are sent
	Player relay.PlayerOptions // Run sets Protocol, Rewrite and Dialogs
	From   types.Sender        // the side that is sent
	Loops  int                 // 0 goes on until it is interrupted

	Connect bool     // messages go over a connection of the transport's own
	Sets    []string // each PATH=EXPR
	Expect  bool
	Ignore  []string // paths that Expect leaves out

	Note    func(string) // is told what was assumed
	Problem func(string) // is told of input that cannot be sent as it should be
}

// Result is what a replay did.
type Result struct {
	relay.Summary
	Protocol    captures.Protocol
	Interrupted bool
	// Messages and Replies count what went over connections that pktool made itself.
	Messages, Replies int64
	Comparison        *Comparison // nil unless the replies were compared
}

// replay is the state of a run.
type replay struct {
	Replay
	tempFiles  []*os.File
	transport  string         // the schema's, or else the one that the capture looks like
	canConnect bool           // --connect would make a handshake of that transport
	sent       *schema.Schema // of what is sent, and of the live replies

	player   *relay.Player
	rewriter *rewriter        // nil if packets are sent without being decoded
	peers    *transport.Peers // nil unless they are sent in dialogs
	echoer   *echoer          // nil unless those have an @echo
	expecter *expecter
	replies  replyTally

	dialogs  int   // made so far
	messages int64 // that they have sent

	loop   int // the current pass, from 0
	steps  int // sent so far
	step   relay.Step
	lastAt time.Time    // of the last message of either side
	broken map[int]bool // TCP clients whose stream has a gap

	connections map[int]*recordedConnection // by client, when messages are sent
}

// Run sends the inputs. Once they are read and checked it calls begin, for a context whose end interrupts it.
// The result is nil if the run did not get that far.
func (options Replay) Run(begin func() context.Context) (*Result, error) {
	r := &replay{Replay: options}
	defer func() {
		for _, file := range r.tempFiles {
			outfile.RemoveTemp(file)
		}
	}()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	ctx := begin()
	var err error
	r.player, err = relay.NewPlayer(ctx, r.Player)
	if err != nil {
		return nil, err
	}
	for err == nil && (r.Loops == 0 || r.loop < r.Loops) {
		err = r.pass()
		r.loop++
	}
	if err == nil && r.Expect {
		r.player.Hold(r.lastAt)
	}
	result := &Result{Protocol: r.Player.Protocol}
	var failure error
	result.Summary, failure = r.player.Close()
	if r.Connect {
		result.Messages, result.Replies = r.messages, r.replies.live
	}
	result.Interrupted = ctx.Err() != nil
	if result.Interrupted {
		err = nil
	}
	err = cmp.Or(failure, err)
	if err != nil {
		return result, err
	}
	if !result.Interrupted {
		r.noteFewReplies(result.Received)
	}
	if r.Expect && result.Interrupted {
		return result, errors.New("interrupted before the replies could be compared")
	} else if r.Expect {
		result.Comparison, err = r.expecter.compare()
	}
	return result, err
}

// pass sends the inputs once.
func (r *replay) pass() error {
	if r.loop > 0 && r.peers != nil {
		r.player.Hold(r.lastAt)
	}
	if r.loop > 0 {
		r.player.Rewind()
	}
	r.broken, r.connections = map[int]bool{}, map[int]*recordedConnection{}
	options := r.Decode
	options.Source.Problem = func(p decode.Problem) { r.problem(p.String()) }
	send := r.sendPackets
	if r.rewriter != nil {
		send = r.sendMessages
	}
	source, err := send(options)
	if err != nil || r.loop > 0 {
		return err
	}
	notes := source.Summary().Notes
	if r.steps == 0 {
		return errors.New("nothing to send: " + cmp.Or(strings.Join(notes, "\n"), r.whyNothing()))
	}
	for _, note := range notes {
		r.Note(note)
	}
	if r.rewriter != nil {
		r.rewriter.reportUnused()
	}
	if r.echoer != nil {
		r.echoer.reportUnused()
	}
	return nil
}

func (r *replay) whyNothing() string {
	if r.rewriter != nil && r.rewriter.where != nil {
		return "--where keeps no whole message from the " + r.From.String()
	}
	return "the input has no whole packet from the " + r.From.String()
}

// problem reports once, however many passes there are.
func (r *replay) problem(text string) {
	if r.loop == 0 {
		r.Problem(text)
	}
}

func (r *replay) problemAt(m *decode.Message, text string) {
	r.problem(placeOf(m.File, m.Frame) + text)
}

func placeOf(file string, frame int) string {
	if file != "" {
		file = terminal.Escape(file) + ": "
	}
	return fmt.Sprintf("%sframe %d: ", file, frame)
}

// noteRecorded counts a recorded message, and reports whether it is of the side that is sent.
func (r *replay) noteRecorded(m *decode.Message) (bool, error) {
	r.lastAt = m.Time
	if m.From == types.UnknownSender && m.Src.IsValid() {
		return false, errors.New(placeOf(m.File, m.Frame) + "its sender is not known: give the server's port with --port")
	}
	ours := m.From == r.From || m.From == types.UnknownSender
	r.countRecorded(m, ours)
	return ours, nil
}

// sendPackets sends datagrams and streams as they were captured, whatever they hold.
func (r *replay) sendPackets(options decode.Options) (*decode.Source, error) {
	source, err := decode.OpenSource(r.rewoundInputs(), options.Source)
	if err != nil {
		return nil, err
	}
	prefixer := newPrefixer(options.Schema)
	return source, source.EachPacket(r.Player.Protocol, func(m *decode.Message, opens, closes bool) error {
		ours, err := r.noteRecorded(m)
		if err != nil || !ours {
			return err
		}
		if m.Record != nil && !m.Record.HasPayload {
			r.problemAt(m, "not sent: the record has no payload; decode --payload and encode -f jsonl write one")
			return nil
		}
		if r.Player.Protocol == captures.UDP {
			return r.sendWhole(m, m.Payload)
		}
		if m.Record == nil && m.Src.IsValid() {
			return r.sendStream(m, opens, closes)
		}
		protocol := &options.Schema.Protocol
		if protocol.Declared != nil && !transport.IsWritten(protocol) {
			return fmt.Errorf("pktool does not write the frames of %s: replay the capture itself", protocol.Transport)
		}
		framed, err := prefixer.frame(m.Payload) // text holds messages, not streams
		if err != nil {
			return fmt.Errorf("%s%w", placeOf(m.File, m.Frame), err)
		}
		return r.sendWhole(m, framed)
	})
}

func (r *replay) sendWhole(m *decode.Message, payload []byte) error {
	if m.Missing > 0 {
		captured := len(m.Payload)
		r.problemAt(m, plural.Sprintf("not sent: only %d of its %d bytes were captured", captured, captured+m.Missing))
		return nil
	}
	return r.send(relay.Step{Client: clientOf(m), Time: m.Time, Payload: payload})
}

func (r *replay) sendStream(m *decode.Message, opens, closes bool) error {
	step := relay.Step{Client: clientOf(m), Time: m.Time, Payload: m.Payload, Opens: opens, Closes: closes}
	if opens {
		delete(r.broken, step.Client)
	}
	switch {
	case r.broken[step.Client]:
		return nil
	case m.Missing > 0:
		gap := terminal.Plural(m.Missing, "byte")
		r.problemAt(m, fmt.Sprintf("the stream from %v ends here: its next %s were not captured", m.Src, gap))
		r.broken[step.Client] = true
		step.Payload, step.Closes = nil, true
	}
	return r.send(step)
}

func (r *replay) send(step relay.Step) error {
	r.steps++
	r.step = step
	return r.player.Send(&r.step)
}

// sendMessages decodes, picks and rewrites.
func (r *replay) sendMessages(options decode.Options) (*decode.Source, error) {
	options.Schema = r.sent
	pipeline, err := decode.Open(r.rewoundInputs(), options)
	if err != nil {
		return nil, err
	}
	r.rewriter.startPass()
	return pipeline.Source(), pipeline.Each(r.sendMessage)
}

// sendMessage is shown every message of both sides.
func (r *replay) sendMessage(result *decode.Result) error {
	m := &result.Message
	ours, err := r.noteRecorded(m)
	if err != nil {
		return err
	}
	client, connection := r.trackConnection(m, ours)
	taken := r.rewriter.accept(result, ours)
	if ours {
		r.replies.offered++
	}
	step := relay.Step{Client: client, Time: m.Time, Opens: !connection.opened}
	switch {
	case taken && m.Missing > 0:
		return r.sendWhole(m, m.Payload)
	case taken:
		r.replies.taken++
		connection.opened = true
		step.Payload = m.Payload
		if step.Payload == nil {
			step.Payload = []byte{} // an empty message is one too
		}
		if r.echoer != nil {
			r.echoer.noteRecordedValues(result)
		}
		return r.send(step)
	case r.Connect && step.Opens && r.rewriter.where == nil && r.From == types.Client:
		connection.opened = true // the server spoke first, so the client was there before its first message
		return r.player.Send(&step)
	}
	return nil
}
