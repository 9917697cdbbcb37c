package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// fieldSet finds the values at one path of a message.
type fieldSet struct {
	matcher *codec.Matcher
	query   *types.Query
}

var fieldPath = regexp.MustCompile(`^(\w|\$root)[\w.\[\]]*$`)

// newFieldSet checks a path in messages of root. It may be written with [] for every item, as stats prints it.
func newFieldSet(s *schema.Schema, root *types.Type, flag, path string) (*fieldSet, error) {
	path = strings.ReplaceAll(strings.TrimSpace(path), "[]", "")
	if !fieldPath.MatchString(path) {
		return nil, fmt.Errorf("%s: %q is not the path of a field, such as body.join.name", flag, path)
	}
	return newValueSet(s, root, flag, path)
}

// newValueSet is newFieldSet for any expression.
func newValueSet(s *schema.Schema, root *types.Type, flag, expression string) (*fieldSet, error) {
	if root == nil {
		return nil, fmt.Errorf("%s needs a schema with a type for those messages: name one with -s", flag)
	}
	query, err := s.Check(schema.Query{Values: []string{expression}, Roots: []*types.Type{root}})
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "--fields:", flag+":"))
	}
	return &fieldSet{matcher: s.Codec.NewMatcher(query), query: query}, nil
}

// each yields the values in a message. One that was computed is valid only during the call.
func (f *fieldSet) each(root codec.Node, envelope *codec.Envelope, yield func(codec.Node)) *bitio.Error {
	return f.matcher.Each(root, envelope, func(codec.Node) bool {
		f.matcher.Values(0, func(n codec.Node) bool {
			yield(n)
			return true
		})
		return false
	})
}

// assignment is one --set.
type assignment struct {
	text    string
	targets *fieldSet
	values  *fieldSet // nil for a literal
	literal []byte    // JSON
	used    bool
}

func newAssignment(s *schema.Schema, root *types.Type, text string) (*assignment, error) {
	path, value, _ := strings.Cut(text, "=")
	value = strings.TrimSpace(value)
	if value == "" {
		return nil, fmt.Errorf("--set takes PATH=EXPR, and %q has no expression", text)
	}
	a := &assignment{text: text}
	var err error
	a.targets, err = newFieldSet(s, root, "--set", path)
	if err != nil {
		return nil, err
	}
	switch {
	case json.Valid([]byte(value)):
		a.literal = []byte(value)
	case namesMember(a.targets.query.Values[0], value):
		a.literal = strconv.AppendQuote(nil, value)
	default:
		a.values, err = newValueSet(s, root, "--set", value)
	}
	return a, err
}

// namesMember reports whether a word is a member of the enum that a path leads to.
func namesMember(path *types.Expr, word string) bool {
	for path.Op == types.Each {
		path = path.Y
	}
	return slices.ContainsFunc(path.Types, func(t *types.Type) bool {
		return t.Kind == types.Enum && slices.ContainsFunc(t.Members, func(m types.Member) bool { return m.Name == word })
	})
}

// apply adds the new JSON of each target to replacements. Every expression sees the message as it was recorded.
func (a *assignment) apply(root codec.Node, envelope *codec.Envelope, replacements map[codec.Node][]byte) error {
	var targets []codec.Node
	perItem := a.values != nil && a.values.query.Values[0].Op == types.Each
	if err := a.targets.each(root, envelope, func(n codec.Node) {
		if perItem && n.Type().Kind == types.List {
			targets = slices.AppendSeq(targets, n.Items())
		} else {
			targets = append(targets, n)
		}
	}); err != nil {
		return errors.New(err.Message)
	}
	if len(targets) == 0 {
		return nil
	}
	values := [][]byte{a.literal}
	if a.values != nil {
		values = nil
		if err := a.values.each(root, envelope, func(n codec.Node) { values = append(values, n.AppendJSON(nil)) }); err != nil {
			return errors.New(err.Message)
		}
	}
	if len(values) == 0 || perItem && len(values) != len(targets) {
		return fmt.Errorf("the expression gives %s for %s", terminal.Plural(len(values), "value"), terminal.Plural(len(targets), "field"))
	}
	for i, target := range targets {
		field := target.Field()
		if field.Computed() || field.Role != types.Visible {
			return fmt.Errorf("the schema computes %s, so it cannot be set", target.Path())
		}
		replacements[target] = values[min(i, len(values)-1)]
	}
	a.used = true
	return nil
}

// rewriter applies --where and --set to one message at a time.
type rewriter struct {
	replay      *replay
	where       *codec.Matcher
	assignments []*assignment
	prefixer    *prefixer

	decoder *codec.Decoder
	encoder *codec.Encoder
	// tables are those of the conversations as they are sent: each copy of a client is a connection of its own.
	tables *codec.Tables

	current      *decode.Result
	envelope     codec.Envelope
	start        time.Time
	replacements map[codec.Node][]byte
	value        codec.Value
}

func newRewriter(r *replay, where string) (*rewriter, error) {
	s, limits := r.Decode.Schema, r.Decode.Limits
	w := &rewriter{replay: r, prefixer: newPrefixer(r.sent), replacements: map[codec.Node][]byte{},
		decoder: s.Codec.NewDecoder(limits), encoder: s.Codec.NewEncoder(limits)}
	root := r.sent.Protocol.Root(r.From)
	if where != "" {
		query := schema.Query{Where: where}
		if root != nil {
			query.Roots = []*types.Type{root}
		}
		checked, err := s.Check(query)
		if err != nil {
			return nil, err
		}
		w.where = s.Codec.NewMatcher(checked)
	}
	for _, text := range r.Sets {
		a, err := newAssignment(s, root, text)
		if err != nil {
			return nil, err
		}
		w.assignments = append(w.assignments, a)
	}
	return w, nil
}

func (w *rewriter) startPass() {
	w.tables, w.start = &codec.Tables{Limit: w.replay.Decode.TableSize}, time.Time{}
}

func (w *rewriter) context(copyNumber int) *codec.Context {
	context := w.current.Context
	context.Tables, context.Connection = w.tables, context.Connection*w.replay.Player.Copies+copyNumber
	return &context
}

func (w *rewriter) stateful() bool {
	return len(w.assignments) > 0 && w.current.Type != nil && w.current.Type.Has(types.UsesTables)
}

// take is shown every message of both sides, and reports whether to send it.
func (w *rewriter) take(r *decode.Result, ours bool) bool {
	w.current = r
	if w.start.IsZero() {
		w.start = r.Time
	}
	if !ours {
		for copyNumber := 0; w.stateful() && w.replay.echoer == nil && copyNumber < w.replay.Player.Copies; copyNumber++ {
			_ = w.decoder.Decode(&w.value, r.Type, r.Payload, w.context(copyNumber)) // only for what it stores
		}
		return false
	}
	w.envelope = envelopeOf(r)
	w.envelope.Start, w.envelope.Loop = w.start, w.replay.loop
	if w.where != nil {
		matched, err := w.where.Match(r.Root(), &w.envelope)
		if err != nil {
			w.replay.problemAt(&r.Message, "not sent: --where failed: "+terminal.Escape(err.Message))
		}
		if !matched || err != nil {
			return false
		}
	}
	if r.Err != nil && r.Missing == 0 && (w.where != nil || len(w.assignments) > 0 || w.replay.echoer != nil) {
		w.replay.problem(decode.Failure{File: r.File, Frame: r.Frame, Err: r.Err}.String() + "; it is sent as it was recorded")
	}
	return true
}

func envelopeOf(r *decode.Result) codec.Envelope {
	return codec.Envelope{File: r.File, Frame: r.Frame, Time: r.Time, Src: r.Src, Dst: r.Dst,
		From: r.From, Channel: r.Channel, Size: len(r.Payload), Type: r.TypeName, Error: r.Err}
}

// rewrite is the player's callback, for the message that take last accepted.
func (w *rewriter) rewrite(copyNumber int, _ []byte) ([]byte, error) {
	payload, err := w.encode(copyNumber)
	if err == nil {
		payload, err = w.prefixer.frame(payload)
	}
	if err != nil {
		return nil, fmt.Errorf("%s%w", placeOf(w.current.File, w.current.Frame), err)
	}
	return payload, nil
}

// encode returns the current message as a copy sends it.
func (w *rewriter) encode(copyNumber int) ([]byte, error) {
	r := w.current
	if r.Err != nil || r.Type == nil {
		return r.Payload, nil
	}
	if err := w.assign(copyNumber); err != nil {
		return nil, err
	}
	// A message that uses tables may be a delta from one that was changed.
	if len(w.replacements) == 0 && !w.stateful() {
		return r.Payload, nil
	}
	return w.edit(copyNumber, w.context(copyNumber))
}

// assign makes the replacements those of --set, for a copy.
func (w *rewriter) assign(copyNumber int) error {
	w.envelope.Copy = copyNumber
	clear(w.replacements)
	for _, a := range w.assignments {
		if err := a.apply(w.current.Root(), &w.envelope, w.replacements); err != nil {
			return fmt.Errorf("--set %s: %w", a.text, err)
		}
	}
	return nil
}

// edit encodes the current message with the replacements.
func (w *rewriter) edit(copyNumber int, context *codec.Context) ([]byte, error) {
	payload, err := w.encoder.Edit(w.current.Type, w.current.Value, w.replacements, context)
	if err == nil {
		return payload, nil
	}
	change := "--set"
	if len(w.assignments) == 0 {
		change = "@echo"
	}
	return nil, fmt.Errorf("after %s, copy %d does not encode: %s", change, copyNumber, strings.TrimPrefix(err.Path+": "+err.Message, ": "))
}

func (w *rewriter) reportUnused() {
	for _, a := range w.assignments {
		if !a.used {
			w.replay.problem("--set " + terminal.Escape(a.text) + " changed nothing: no message that was sent has that field")
		}
	}
}
