package decode

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/pktool/pktool/internal/network/lengthprefix"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema"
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

// sourceOptions completes the user's options from the schema.
// It wraps their callbacks, so that each is called only after the messages before it are committed.
func (p *Pipeline) sourceOptions() SourceOptions {
	user := p.options.Source
	loaded := p.options.Schema
	protocol := &loaded.Protocol

	options := user
	options.Port = cmp.Or(user.Port, protocol.Port)
	options.Transport = cmp.Or(protocol.Transport, user.Transport)
	options.MaxSize = cmp.Or(user.MaxSize, p.options.Limits.Size)
	if protocol.Declared != nil {
		sizes := transport.Options{MaxSize: options.MaxSize, TableSize: p.options.TableSize}
		options.declared = transport.Declared(loaded.Schema, loaded.Codec, p.options.Limits, sizes)
	}
	if protocol.Prefix != nil {
		options.Prefix = lengthprefix.New(loaded.Codec, protocol.Prefix).Read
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

// Run gives every kept message to a consumer. It works on every core, with a few consumers that newConsumer
// makes on the caller's goroutine. Input that pauses ends a batch, so live output keeps up.
func (p *Pipeline) Run(newConsumer func() Consumer) error { return p.run(newConsumer, true) }

// RunAlone is Run with one consumer, on the caller's goroutine. It reads no further than that asks.
func (p *Pipeline) RunAlone(consumer Consumer) error {
	return p.run(func() Consumer { return consumer }, false)
}

// Each calls yield with every kept message, in order, on the caller's goroutine. It stops at yield's first error.
func (p *Pipeline) Each(yield func(*Result) error) error { return p.RunAlone(&yielder{yield: yield}) }

// yielder is the consumer behind [Pipeline.Each].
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
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

// valuesOnlyConsumer is a consumer that can tell whether it reads nothing of the nodes but their values.
type valuesOnlyConsumer interface{ ValuesOnly() bool }

// leaveOutParts lets the decoders skip offsets, widths and the nodes of the wire form, if the consumer reads none.
func (p *Pipeline) leaveOutParts(consumer Consumer) {
	reader, ok := consumer.(valuesOnlyConsumer)
	if !ok || !reader.ValuesOnly() || p.asked != nil {
		return
	}
	asked := *cmp.Or(p.query, &types.Query{})
	wholeValue := &types.Expr{Op: types.Item}
	asked.Values = append(slices.Clip(asked.Values), wholeValue)
	p.asked = &asked
	p.own.decoder.Only(p.asked)
}

// lacksPayload reports whether a message is a record that has nothing to decode.
func (p *Pipeline) lacksPayload(m *Message) bool {
	return m.Record != nil && !m.Record.HasPayload && !p.options.Encode
}

func (p *Pipeline) reportNoPayload(m *Message) {
	const message = "the record has no payload; decode --payload and encode -f jsonl write one"
	p.source.report(Problem{Line: m.Frame, Message: message})
}

// add passes the source's next message to the scheduler.
func (p *Pipeline) add(m *Message) error {
	last := p.options.LastFrame
	if last > 0 && m.Frame > last {
		return ErrStop
	}
	if p.lacksPayload(m) {
		p.reportNoPayload(m)
		return nil
	}
	if p.options.Encode && !p.Typed() && m.Record.isEncoded() {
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

// roomForTables returns the limit of the tables, less what the connections take:
// both at their most would pass the memory bound.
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
