package stats

import (
	"net/netip"
	"slices"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/lru"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// MaxFlows is how many flows are counted one by one. Later ones share a row.
const MaxFlows = 16384

// envelope is what is counted of a message beside its fields.
type envelope struct {
	ends
	kind
	file              string
	frame, connection int
	time              time.Time
	size              int // bytes, captured or not
	failed            bool
}

// ends names a flow.
type ends struct {
	src, dst netip.AddrPort
	from     types.Sender
}

// kind names a message's type and, if that is or directly holds a union, its member.
type kind struct {
	typeName string
	member   *types.Field
}

func (e *envelope) read(r *decode.Result) {
	e.src, e.dst, e.from = r.Src, r.Dst, r.From
	e.typeName = r.TypeName
	e.member = memberOf(r.Root())
	e.file, e.frame, e.connection, e.time = r.File, r.Frame, r.Connection, r.Time
	e.size = len(r.Payload) + r.Missing
	e.failed = r.Err != nil
}

// memberOf returns the member of a message that is a union, or of the first union among its fields, or nil.
func memberOf(root codec.Node) *types.Field {
	union := root
	t := root.Type()
	if t.Kind == types.Struct && slices.ContainsFunc(t.Fields, mayBeUnion) {
		for child := range union.Items() {
			union = child
			if child.Type().Kind == types.Union {
				break
			}
		}
	}
	if union.Type().Kind == types.Union && union.First().Exists() {
		return union.First().Field()
	}
	return nil
}

func mayBeUnion(f *types.Field) bool {
	return f.Type == nil || f.Type.Shape == nil || f.Let || f.Type.Shape.Kind == types.Union
}

// volume counts messages and their bytes.
type volume struct {
	messages, bytes int64
	largest         int
}

func (v *volume) add(size int) {
	v.messages++
	v.bytes += int64(size)
	v.largest = max(v.largest, size)
}

// meter follows bytes over time. Seconds are counted from the first message of the capture.
type meter struct {
	timed       bool
	first, last time.Duration
	second      time.Duration
	bytes, peak int64 // in that second, and in the busiest
}

// add counts a message. One that is a little late counts in the second of those around it.
func (m *meter) add(at time.Duration, size int) {
	second := at / time.Second
	if !m.timed {
		m.timed = true
		m.first, m.last = at, at
		m.second = second
	}
	if second > m.second || second < m.second-1 {
		m.second, m.bytes = second, 0
	}
	m.bytes += int64(size)
	m.first = min(m.first, at)
	m.last = max(m.last, at)
	m.peak = max(m.peak, m.bytes)
}

func (m *meter) seconds() float64 { return m.last.Seconds() - m.first.Seconds() }

type lastKind struct {
	kind
	volume *volume
}

type flow struct {
	volume
	meter
}

// traffic counts messages by flow, type, size and time.
type traffic struct {
	all          flow
	failed       int64
	largestFrame int

	flows  lru.Map[ends, flow]
	recent [256]*lru.Entry[ends, flow] // by a hash of the ports
	other  overflow

	kinds     map[kind]*volume
	lastKinds [3]lastKind // by sender

	small [2048]int64 // messages by size
	large map[int]int64

	file     string
	origin   time.Time     // of the current input's first message
	offset   time.Duration // of the current input: several are laid end to end
	timeline timeline
}

func (t *traffic) add(e *envelope) {
	if t.kinds == nil {
		t.kinds = map[kind]*volume{}
		t.large = map[int]int64{}
	}
	if e.size > t.all.largest || t.all.messages == 0 {
		t.largestFrame = e.frame
	}
	if e.failed {
		t.failed++
	}
	if e.size < len(t.small) {
		t.small[e.size]++
	} else {
		t.large[e.size]++
	}
	f := t.flowOf(&e.ends)
	t.volumeOf(e).add(e.size)
	t.all.volume.add(e.size)
	f.volume.add(e.size)
	if e.time.IsZero() {
		return
	}
	if t.origin.IsZero() || e.file != t.file {
		t.file, t.origin = e.file, e.time
		t.offset = t.all.last
	}
	const longest = 100 * 365 * 24 * time.Hour // keeps sums and differences within a Duration
	at := min(max(t.offset+min(e.time.Sub(t.origin), longest), -longest), longest)
	t.all.meter.add(at, e.size)
	f.meter.add(at, e.size)
	if f == &t.other.all {
		t.other.add(&e.ends, at, e.size)
	}
	t.timeline.add(at, e.size)
}

func (t *traffic) volumeOf(e *envelope) *volume {
	last := &t.lastKinds[int(e.from)%len(t.lastKinds)]
	if last.volume != nil && last.kind == e.kind {
		return last.volume
	}
	*last = lastKind{e.kind, t.kinds[e.kind]}
	if last.volume == nil {
		last.volume = &volume{}
		t.kinds[e.kind] = last.volume
	}
	return last.volume
}

func (t *traffic) flowOf(key *ends) *flow {
	slot := &t.recent[byte(key.src.Port()+31*key.dst.Port())]
	if *slot != nil && (*slot).Key == *key {
		return &(*slot).Value
	}
	entry := t.flows.Find(*key)
	if entry == nil && t.flows.Len() == MaxFlows {
		return &t.other.all
	}
	if entry == nil {
		entry = t.flows.Add(*key)
	}
	*slot = entry
	return &entry.Value
}

// The timeline's steps start as short as shortestStep, and double whenever the capture outgrows them.
const (
	timelineSteps = 256
	shortestStep  = 100 * time.Millisecond
)

// timeline holds the bytes of each step from first to last, in a ring. Step 0 begins at the first message.
type timeline struct {
	bytes       [timelineSteps]int64
	first, last int64
	doublings   int
}

func (t *timeline) at(step int64) *int64 { return &t.bytes[step&(timelineSteps-1)] }

func (t *timeline) add(at time.Duration, size int) {
	step := int64(at/shortestStep) >> t.doublings
	for max(t.last, step)-min(t.first, step) >= timelineSteps {
		wider := timeline{first: t.first >> 1, last: t.last >> 1, doublings: t.doublings + 1}
		for old := t.first; old <= t.last; old++ {
			*wider.at(old >> 1) += *t.at(old)
		}
		*t = wider
		step >>= 1
	}
	t.first, t.last = min(t.first, step), max(t.last, step)
	*t.at(step) += int64(size)
}
