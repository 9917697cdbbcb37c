package store

import (
	"cmp"
	"context"
	"math"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/types"
)

const (
	chunkEntries = 1 << 12
	// firstBatch fills a screen. Later batches are batchEntries long, or batchBytes large.
	firstBatch   = 128
	batchEntries = 1 << 12
	batchBytes   = 2 << 20
	// mostOpenFiles are read in place. The messages of further inputs go to the spool.
	mostOpenFiles = 64
	// KeptProblems is how many problems of the input are kept in full.
	KeptProblems = 1000

	noTime = math.MinInt64
)

// entry is all that stays in memory for a message: 32 bytes.
type entry struct {
	nanos  int64 // since 1970, or noTime
	offset int64
	frame  int64
	size   uint32 // of what lies at offset
	route  uint32
}

// route is what many messages have in common.
type route struct {
	file                *os.File // nil for the spool
	name                string
	src, dst            netip.AddrPort
	from                types.Sender
	channel, connection int
	opening             string
}

// Index knows where each message of some inputs lies: in its file or, if it is not there in one piece, in a
// temporary spool. It is built in the background, and is safe for concurrent use.
type Index struct {
	// All lists the messages that can be read so far. It is closed at the end of the input.
	All *List

	pipeline *decode.Pipeline
	notify   func()
	cancel   context.CancelFunc
	files    map[string]*os.File // by the name that their messages carry
	spool    spool

	mu     sync.Mutex
	chunks []*[chunkEntries]entry
	routes []route
	start  time.Time
	report Report

	// Only the indexing goroutine uses these.
	routeIDs  map[route]uint32
	lastRoute uint32
	count     int // messages added
	published int // messages that readers can see
	pending   int // the bytes of those that they cannot
}

// Report is what reading the inputs has met so far.
type Report struct {
	Problems     []decode.Problem // the first KeptProblems
	ProblemCount int
	Summary      decode.Summary // empty until the end
	Err          error          // what ended reading early
}

// Open starts to index some inputs. Notify is called, on any goroutine, whenever
// the index or a scan over it has more to show. It must not block.
func Open(inputs []decode.Input, options decode.Options, notify func()) (*Index, error) {
	x := &Index{All: &List{}, notify: notify, files: map[string]*os.File{}, routeIDs: map[route]uint32{}}
	options.Source.Problem = x.problem
	options.Source.Idle = x.publish
	var err error
	x.pipeline, err = decode.Open(inputs, options)
	if err != nil {
		return nil, err
	}
	for _, input := range inputs {
		name := input.Name
		if len(inputs) == 1 {
			name = ""
		}
		// A file that does not open is reported by the source, when its turn comes.
		if IsFile(input) && len(x.files) < mostOpenFiles && x.files[name] == nil {
			if file, err := os.Open(input.Name); err == nil {
				x.files[name] = file
			}
		}
	}
	var ctx context.Context
	ctx, x.cancel = context.WithCancel(context.Background())
	go x.build(ctx)
	return x, nil
}

// IsFile reports whether an input is a regular file, which can be read again.
func IsFile(input decode.Input) bool {
	info, err := os.Stat(input.Name)
	return input.Reader == nil && err == nil && info.Mode().IsRegular()
}

func (x *Index) build(ctx context.Context) {
	err := x.pipeline.Messages(func(m *decode.Message) error {
		if err := x.add(m); err != nil {
			return err
		}
		if x.count == firstBatch || x.count-x.published >= batchEntries || x.pending >= batchBytes {
			if err := x.publish(); err != nil {
				return err
			}
			runtime.Gosched()
			return ctx.Err()
		}
		return nil
	})
	err = cmp.Or(err, x.publish())
	x.mu.Lock()
	x.report.Summary = x.pipeline.Source().Summary()
	x.report.Err = err
	x.mu.Unlock()
	x.All.change(func() { x.All.closed = true })
	x.notify()
}

func (x *Index) add(m *decode.Message) (err error) {
	e := entry{nanos: noTime, offset: m.FileOffset, frame: int64(m.Frame), size: uint32(len(m.Payload))}
	exactTime := true
	if !m.Time.IsZero() {
		e.nanos = m.Time.UnixNano()
		exactTime = time.Unix(0, e.nanos).Equal(m.Time)
	}
	r := route{
		name: m.File, src: m.Src, dst: m.Dst, from: m.From,
		channel: m.Channel, connection: m.Connection, opening: m.Opening,
	}
	if m.FileOffset >= 0 && m.Missing == 0 && m.Record == nil && exactTime {
		r.file = x.files[m.File]
	}
	if r.file == nil {
		e.offset, e.size, err = x.spool.add(m)
		if err != nil {
			return err
		}
	}

	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.routes) == 0 || x.routes[x.lastRoute] != r {
		id, known := x.routeIDs[r]
		if !known {
			id = uint32(len(x.routes))
			x.routes = append(x.routes, r)
			x.routeIDs[r] = id
		}
		x.lastRoute = id
	}
	if x.count%chunkEntries == 0 {
		x.chunks = append(x.chunks, new([chunkEntries]entry))
	}
	if x.start.IsZero() {
		x.start = m.Time
	}
	e.route = x.lastRoute
	x.chunks[x.count/chunkEntries][x.count%chunkEntries] = e
	x.count++
	x.pending += len(m.Payload)
	return nil
}

// publish lets readers see what has been added.
func (x *Index) publish() error {
	if x.count == x.published {
		return nil
	}
	if err := x.spool.flush(); err != nil {
		return err
	}
	x.published = x.count
	x.pending = 0
	x.All.change(func() { x.All.length = x.count })
	x.notify()
	return nil
}

func (x *Index) problem(p decode.Problem) {
	x.mu.Lock()
	x.report.ProblemCount++
	if len(x.report.Problems) < KeptProblems {
		x.report.Problems = append(x.report.Problems, p)
	}
	x.mu.Unlock()
	x.notify()
}

func (x *Index) locate(number int) (entry, route) {
	x.mu.Lock()
	defer x.mu.Unlock()
	e := x.chunks[number/chunkEntries][number%chunkEntries]
	return e, x.routes[e.route]
}

// Place returns the input and the frame of a message. The name is empty if there is only one input.
func (x *Index) Place(number int) (name string, frame int) {
	e, r := x.locate(number)
	return r.name, int(e.frame)
}

// Start returns the time of the first message that has one.
func (x *Index) Start() time.Time {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.start
}

// Report returns what reading has met so far.
func (x *Index) Report() Report {
	x.mu.Lock()
	defer x.mu.Unlock()
	report := x.report
	report.Problems = slices.Clip(report.Problems)
	return report
}

// Progress returns the bytes of input read so far, and their total, which is 0 for a pipe.
func (x *Index) Progress() (done, total int64) { return x.pipeline.Source().Progress() }

// Close stops indexing and releases the files. It does not wait for a pipe that is silent.
func (x *Index) Close() {
	x.cancel()
	x.spool.close()
	for _, file := range x.files {
		file.Close()
	}
}

// Connection returns the number of a message's connection.
func (x *Index) Connection(number int) int {
	_, r := x.locate(number)
	return r.connection
}
