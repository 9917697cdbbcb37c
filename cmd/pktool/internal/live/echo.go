package live

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// How long a message waits for what it echoes, unless --wait is longer.
const (
	entryTimeout   = 5 * time.Second // for an entry that has not come
	renewalTimeout = time.Second     // for a new value in one that has, which the server may have no cause to send
)

// echoer gives @echo fields what the live server chose.
type echoer struct {
	replay *replay

	// These are of the recording, and of the replay's own goroutine.
	encoder      *codec.Encoder
	recorded     map[codec.Node][]byte // what each echo of the current message gave then
	waitingSince time.Time             // zero until a copy of the current message has to wait
	fields       []*types.Field        // that were met, in order
	known        map[*types.Field]bool // whether the recording ever gave one a value
	reported     map[expiredWait]bool

	// These are of the live connections, and under the player's lock.
	tables  codec.Tables
	decoder *codec.Decoder
	value   codec.Value
}

// expiredWait identifies a kind of wait that has timed out, so that each is reported once.
type expiredWait struct {
	field   *types.Field
	renewal bool
}

func newEchoer(r *replay) *echoer {
	c, limits := r.sent.Codec, r.Decode.Limits
	return &echoer{
		replay: r, encoder: c.NewEncoder(limits), decoder: c.NewDecoder(limits), tables: codec.Tables{Limit: r.Decode.TableSize},
		recorded: map[codec.Node][]byte{}, known: map[*types.Field]bool{}, reported: map[expiredWait]bool{},
	}
}

// noteRecordedValues is shown each message before it is sent, and notes which entries the recording had by then.
func (e *echoer) noteRecordedValues(r *decode.Result) {
	clear(e.recorded)
	e.waitingSince = time.Time{}
	if r.Err != nil || r.Type == nil {
		return
	}
	var echoes []codec.Echo
	r.Context.Tables.Before(func() {
		echoes, _ = e.encoder.Echoes(r.Type, r.Value, nil, r.Context) // a failure is met again when the message is encoded
	})
	for _, echo := range echoes {
		f := echo.Field.Field()
		known, met := e.known[f]
		if !met {
			e.fields = append(e.fields, f)
		}
		e.known[f] = known || echo.JSON != nil
		e.recorded[echo.Field] = echo.JSON
	}
}

// reportUnused tells of the echoes that did nothing.
func (e *echoer) reportUnused() {
	for _, f := range e.fields {
		if !e.known[f] {
			e.replay.Note(fmt.Sprintf("warning: %s kept its recorded values, since %s never had one in the recording. "+
				"That needs the other side's messages, and a table with @connection", f.Name, terminal.Escape(echoText(f))))
		}
	}
}

func echoText(f *types.Field) string { return "@echo(" + f.Echo.Source + ")" }

// connectionEchoes is the state of the echoes on one live connection.
type connectionEchoes struct {
	*echoer
	number    int
	arguments []types.Int // for $connect
	last      map[*types.Field]lastEcho
	// timedOut marks the fields that are not waited for again until the server gives them a new value.
	// The key nil stands for the table entries that the message needs to be encoded at all.
	timedOut   map[*types.Field]bool
	unreadable *bitio.Error // of the first reply that did not decode
}

// lastEcho is what a field's expression gave in the last message, in the recording and live.
type lastEcho struct{ recorded, live []byte }

func (e *echoer) connect(number int, first *decode.Result) *connectionEchoes {
	return &connectionEchoes{
		echoer: e, number: number, arguments: slices.Clone(first.Context.Arguments),
		last: map[*types.Field]lastEcho{}, timedOut: map[*types.Field]bool{},
	}
}

// storeReply decodes a reply, for what it stores.
func (c *connectionEchoes) storeReply(m *transport.Message, from types.Sender) {
	root := c.replay.sent.Protocol.Root(from)
	if root == nil {
		return
	}
	context := codec.Context{From: from, Channel: m.Channel, Connection: c.number, Tables: &c.tables, Arguments: c.arguments}
	err := c.decoder.Decode(&c.value, root, m.Payload, &context)
	if err != nil && c.unreadable == nil {
		kept := *err
		c.unreadable = &kept
	}
}

// rewrite returns the current message with its --set and its echoes, unless it has to wait for the server.
func (c *connectionEchoes) rewrite(now time.Time, w *rewriter, copyNumber int) (payload []byte, ready bool, err error) {
	r := w.current
	if r.Err != nil || r.Type == nil {
		return r.Payload, true, nil
	}
	if err := w.assign(copyNumber); err != nil {
		return nil, false, err
	}
	context := r.Context
	context.Tables = &c.tables
	context.Connection = c.number
	echoes, _ := c.encoder.Echoes(r.Type, r.Value, w.replacements, context) // a failure is met again when the message is encoded
	for _, echo := range echoes {
		if c.awaits(now, r, echo) {
			return nil, false, nil
		}
		if c.recorded[echo.Field] != nil && echo.JSON != nil {
			w.replacements[echo.Field] = echo.JSON
		}
	}
	if c.awaitsTables(now, w, context) {
		return nil, false, nil
	}
	for _, echo := range echoes {
		f := echo.Field.Field()
		c.timedOut[f] = c.timedOut[f] && bytes.Equal(echo.JSON, c.last[f].live)
		c.last[f] = lastEcho{c.recorded[echo.Field], echo.JSON}
	}
	if len(w.replacements) == 0 && !r.Type.Has(types.UsesTables) {
		return r.Payload, true, nil
	}
	payload, err = w.edit(copyNumber, &context)
	return payload, true, err
}

// awaits reports whether a field must wait: by this point the recording had a value for it, or a new one,
// and the live server has not sent that yet. A wait that times out is reported.
func (c *connectionEchoes) awaits(now time.Time, r *decode.Result, echo codec.Echo) bool {
	f, recorded := echo.Field.Field(), c.recorded[echo.Field]
	last := c.last[f]
	stale := !bytes.Equal(recorded, last.recorded) && bytes.Equal(echo.JSON, last.live)
	if recorded == nil || echo.JSON != nil && !stale {
		return false
	}
	timeout := max(entryTimeout, c.replay.Player.Linger)
	if echo.JSON != nil {
		timeout = max(renewalTimeout, c.replay.Player.Linger)
	}
	if c.waits(now, f, timeout) {
		return true
	}
	kind := expiredWait{field: f, renewal: echo.JSON != nil}
	if !c.reported[kind] {
		c.reported[kind] = true
		c.report(r, echo, timeout)
	}
	return false
}

func (c *connectionEchoes) report(r *decode.Result, echo codec.Echo, timeout time.Duration) {
	place := placeOf(r.File, r.Frame) + terminal.Escape(echo.Field.Path()+": "+echoText(echo.Field.Field()))
	if echo.JSON != nil {
		const format = "%s had a new value by now in the recording, but got none in %v, so it keeps the last"
		c.replay.Note(fmt.Sprintf(format, place, timeout))
		return
	}
	text := fmt.Sprintf("%s got no value from the server in %v, so the recorded one is sent", place, timeout)
	if c.unreadable != nil {
		text += "; a reply did not decode: " + terminal.Escape(c.unreadable.Error())
	}
	c.replay.Problem(text)
}

// awaitsTables reports whether the message still waits for an entry that it needs to be encoded at all.
func (c *connectionEchoes) awaitsTables(now time.Time, w *rewriter, context codec.Context) bool {
	r := w.current
	if !r.Type.Has(types.UsesTables) {
		return false
	}
	context.DryRun = true
	_, err := c.encoder.Edit(r.Type, r.Value, w.replacements, &context)
	if err == nil || err.Kind != bitio.State {
		return false
	}
	return c.waits(now, nil, max(entryTimeout, c.replay.Player.Linger))
}

// waits reports whether there is time left to wait for a field. All copies of a message share that time.
func (c *connectionEchoes) waits(now time.Time, f *types.Field, timeout time.Duration) bool {
	if c.waitingSince.IsZero() {
		c.waitingSince = now
	}
	c.timedOut[f] = c.timedOut[f] || now.Sub(c.waitingSince) >= timeout
	return !c.timedOut[f]
}
