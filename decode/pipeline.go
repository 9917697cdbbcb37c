package decode

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pktool/pktool/internal/network/transport"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/network/lengthprefix"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Options set up a [Pipeline].
type Options struct {
	// Schema gives the messages their types. If it is nil or declares nothing, they stay bytes.
	Schema *schema.Schema
	// Source says how to read the inputs. The schema supplies the transport and, if there is none here, the port.
	Source SourceOptions
	// Where keeps only the messages that meet a condition. The others still change the tables.
	Where string
	// Each is the path of a list. Its items then are the subjects, which Where tests: see [Result.Subjects].
	Each string
	// Fields are expressions to compute for each subject: see [Result.Cells].
	Fields []string
	// LastFrame ends the run at the first message of a later frame. 0 reads everything.
	LastFrame int
	// CountOnly says that nothing but Where looks at the values, so the rest of them may be left out.
	CountOnly bool
	// Encode reads records, and turns their values into payloads instead of decoding.
	Encode bool

	Limits    codec.Limits
	TableSize int // bytes; 0 means codec.DefaultTableSize
}

// Result is a message and its value. It is reused: to keep the value, clone it.
type Result struct {
	Message
	Type     *types.Type  // nil if the message stays bytes
	TypeName string       // as records give it: see [types.Schema.NameOf]
	Value    *codec.Value // nil if there is none. After an error it holds what was read before
	Err      *bitio.Error
	// Context is what the message was decoded with; its Tables are as the message left them.
	// After encoding, its Variants are the side table that was made.
	Context codec.Context
	// Alone says that the result is taken on the goroutine of the run, after all earlier batches were committed.
	Alone bool

	stage    *stage
	subjects int
}

// Root returns the message's value, which may not exist.
func (r *Result) Root() codec.Node {
	if r.Value == nil {
		return codec.Node{}
	}
	return r.Value.Root()
}

// Failure is a message's error, with its place in the input.
type Failure struct {
	File   string
	Frame  int
	Record bool // so Frame is a line of records
	Err    *bitio.Error
}

// String gives "frame 212: entities[3].health: bit 412: 117 is outside int(0, 100)", safe to show on a terminal.
func (f Failure) String() string {
	unit, bit := "frame", fmt.Sprintf("bit %d", f.Err.Bit)
	if f.Record {
		unit = "line"
	}
	if f.Err.Kind == bitio.Value {
		bit = ""
	}
	parts := []string{f.File, fmt.Sprintf("%s %d", unit, f.Frame), f.Err.Path, bit, f.Err.Message}
	return terminal.Escape(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
}

// keptFailures is how many failures [Failures] holds in full.
const keptFailures = 20

// Failures counts failures, and keeps the first few.
type Failures struct {
	Count int
	First []Failure
}

func (f *Failures) note(m *Message, err *bitio.Error) {
	f.Count++
	if len(f.First) < keptFailures {
		kept := *err
		f.First = append(f.First, Failure{m.File, m.Frame, m.Record != nil, &kept})
	}
}

func (f *Failures) add(later *Failures) {
	f.Count += later.Count
	f.First = append(f.First, later.First[:min(len(later.First), keptFailures-len(f.First))]...)
}

// Totals count the messages of a run.
type Totals struct {
	Messages int
	Kept     int      // by Where
	Failed   Failures // did not decode or encode, whether or not they were kept
	Unjudged Failures // left out because the query failed on them, as by an overflow
}

func (t *Totals) add(later *Totals) {
	t.Messages += later.Messages
	t.Kept += later.Kept
	t.Failed.add(&later.Failed)
	t.Unjudged.add(&later.Unjudged)
}

// ErrStop is what a consumer returns to end a run early without an error.
var ErrStop = errors.New("stop")

// Pipeline takes the messages of some inputs through a schema and a query to a consumer. It runs once.
type Pipeline struct {
	options  Options
	source   *Source
	query    *types.Query // nil keeps every message
	asked    *types.Query // all that is read of the values; nil if that may be anything
	stateful bool         // a message may depend on those before it
	start    time.Time    // of the first message that has a time

	tables    *codec.Tables
	own       *stage // for messages that run alone
	scheduler *scheduler
	totals    Totals
}

// Open checks the options, the query and that the inputs exist. It reads nothing, and holds no file open.
func Open(inputs []Input, options Options) (*Pipeline, error) {
	var err error
	if options.Schema == nil {
		options.Schema, err = schema.Parse("", "", schema.Options{Transport: options.Source.Transport})
		if err != nil {
			return nil, err
		}
	}
	p := &Pipeline{options: options}
	p.source, err = OpenSource(inputs, p.sourceOptions())
	if err != nil {
		return nil, err
	}
	p.source.skimValues = options.Encode
	if err := p.checkRoots(); err != nil {
		return nil, err
	}
	p.stateful = slices.ContainsFunc(p.possibleRoots(), func(t *types.Type) bool { return t.Has(types.UsesTables) })
	if options.Where != "" || options.Each != "" || len(options.Fields) > 0 {
		query := schema.Query{Where: options.Where, Each: options.Each, Values: options.Fields, Roots: p.queriedRoots()}
		p.query, err = options.Schema.Check(query)
		if err != nil {
			return nil, err
		}
	}
	if options.CountOnly {
		p.asked = cmp.Or(p.query, &types.Query{})
	}
	p.own = p.newStage(options.Limits)
	p.tables = &codec.Tables{Limit: options.TableSize}
	return p, nil
}

// sourceOptions completes the user's options, whose callbacks then come after the messages before them.
func (p *Pipeline) sourceOptions() SourceOptions {
	user, protocol := p.options.Source, &p.options.Schema.Protocol
	options := user
	options.Port, options.Transport = cmp.Or(user.Port, protocol.Port), cmp.Or(protocol.Transport, user.Transport)
	options.MaxSize = cmp.Or(user.MaxSize, p.options.Limits.Size)
	loaded := p.options.Schema
	if protocol.Declared != nil {
		options.declared = transport.Declared(loaded.Schema, loaded.Codec, p.options.Limits, transport.Options{MaxSize: options.MaxSize, TableSize: p.options.TableSize})
	}
	if protocol.Prefix != nil {
		options.Prefix = lengthprefix.New(p.options.Schema.Codec, protocol.Prefix).Read
	}
	if p.options.Encode {
		options.Format = Records
	}
	options.Problem = func(problem Problem) {
		p.source.stop(p.scheduler.drain())
		if p.source.err == nil && user.Problem != nil {
			user.Problem(problem)
		}
	}
	options.Idle = func() error {
		err := p.scheduler.drain()
		if err != nil || user.Idle == nil {
			return err
		}
		return user.Idle()
	}
	return options
}

// Typed reports whether there is a schema to decode with.
func (p *Pipeline) Typed() bool {
	s := p.options.Schema
	return len(s.Named) > 0 || len(s.Declared) > 0
}

// checkRoots refuses inputs whose messages could not be given a type. Records may name their own.
func (p *Pipeline) checkRoots() error {
	options, protocol := &p.source.options, &p.options.Schema.Protocol
	for _, input := range p.source.inputs {
		format := p.source.formatOf(input)
		switch {
		case !p.Typed() || format == Records:
		case format == Capture && protocol.Declared != nil && protocol.Declared.Messages != nil:
		case protocol.Roots() == nil:
			return errors.New(p.noRoot())
		case protocol.Root(options.From) != nil || options.From != types.UnknownSender:
		case format != Capture:
			return errors.New("the schema has a type for each sender, and this input does not show the sender: add --from client or --from server")
		case options.Port == 0 && p.source.transport == nil:
			return errors.New("the schema has a type for each sender but no port to tell them apart: give the server's with --port")
		}
	}
	return nil
}

func (p *Pipeline) noRoot() string {
	name := "TYPE"
	declared := p.options.Schema.Declared
	if len(declared) > 0 {
		name = declared[len(declared)-1].Name
	}
	return fmt.Sprintf("the schema does not say which type a message is: name one with --type, such as -t %s, or add `protocol { root %[1]s }`", name)
}

// possibleRoots returns the protocol's roots and, if there are records, every type that one could name.
func (p *Pipeline) possibleRoots() []*types.Type {
	s := p.options.Schema
	roots := s.Protocol.Messages()
	if slices.ContainsFunc(p.source.inputs, func(in Input) bool { return p.source.formatOf(in) == Records }) {
		for _, t := range s.Named {
			roots = append(roots, t)
		}
	}
	slices.SortFunc(roots, func(a, b *types.Type) int { return a.ID - b.ID })
	return slices.Compact(roots)
}

// Run gives every kept message to a consumer. It works on every core, with a few consumers that newConsumer
// makes on the caller's goroutine. Input that pauses ends a batch, so live output keeps up.
func (p *Pipeline) Run(newConsumer func() Consumer) error { return p.run(newConsumer, true) }

// RunAlone is Run with one consumer, on the caller's goroutine. It reads no further than that asks.
func (p *Pipeline) RunAlone(consumer Consumer) error {
	return p.run(func() Consumer { return consumer }, false)
}

// Each calls yield with every kept message, in order, on the caller's goroutine. It stops at yield's first error.
func (p *Pipeline) Each(yield func(*Result) error) error { return p.RunAlone(&yielder{yield: yield}) }

type yielder struct {
	yield func(*Result) error
	err   error
}

func (y *yielder) Take(r *Result) bool {
	y.err = y.yield(r)
	return y.err != nil
}

func (y *yielder) Commit() error { return y.err }

func (p *Pipeline) run(newConsumer func() Consumer, parallel bool) error {
	p.scheduler = newScheduler(p, newConsumer, parallel)
	defer p.scheduler.stop()
	p.leaveOutParts(p.scheduler.own)
	// What was read before an unreadable input is still delivered.
	readErr := p.source.Each(p.add)
	err := cmp.Or(p.scheduler.drain(), readErr)
	if !errors.Is(err, ErrStop) {
		return err
	}
	return nil
}

// leaveOutParts spares the decoders the parts and places of values, if a consumer says that it reads none.
func (p *Pipeline) leaveOutParts(consumer Consumer) {
	reader, says := consumer.(interface{ ValuesOnly() bool })
	if !says || !reader.ValuesOnly() || p.asked != nil {
		return
	}
	asked := *cmp.Or(p.query, &types.Query{})
	asked.Values = append(slices.Clip(asked.Values), &types.Expr{Op: types.Item})
	p.asked = &asked
	p.own.decoder.Only(p.asked)
}

// lacksPayload reports, to the caller and as a problem, a record that has nothing to decode.
func (p *Pipeline) lacksPayload(m *Message) bool {
	lacks := m.Record != nil && !m.Record.HasPayload && !p.options.Encode
	if lacks {
		p.source.report(Problem{Line: m.Frame, Message: "the record has no payload; decode --payload and encode -f jsonl write one"})
	}
	return lacks
}

func (p *Pipeline) add(m *Message) error {
	last := p.options.LastFrame
	if last > 0 && m.Frame > last {
		return ErrStop
	}
	if p.lacksPayload(m) {
		return nil
	}
	if p.options.Encode && !p.Typed() && m.Record.Value != nil && m.Record.Error == nil {
		return errors.New("a record's value can only be encoded with a schema: name one with -s FILE")
	}
	if p.start.IsZero() && !m.Time.IsZero() {
		// The workers read start, so they must be at rest.
		if err := p.scheduler.drain(); err != nil {
			return err
		}
		p.start = m.Time
	}
	return p.scheduler.add(m, p.roomForTables())
}

// leastTableRoom is what connections leave of the tables' limit, however many they are.
const leastTableRoom = 4 << 20

// roomForTables returns the limit of the tables, less what the connections take: both at their most would pass the memory bound.
func (p *Pipeline) roomForTables() int {
	limit := cmp.Or(p.options.TableSize, codec.DefaultTableSize)
	return max(limit-p.source.connections.size(), min(limit, leastTableRoom))
}

// Options returns what the pipeline was opened with. The schema is never nil.
func (p *Pipeline) Options() Options { return p.options }

// Port returns the server's port, from the options or the schema, or 0.
func (p *Pipeline) Port() uint16 { return p.source.options.Port }

// Source returns the pipeline's source, for its progress and summary.
func (p *Pipeline) Source() *Source { return p.source }

// Totals returns the counts of the batches committed so far.
func (p *Pipeline) Totals() Totals { return p.totals }
