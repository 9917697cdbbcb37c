package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/lru"
)

// Report is what a collector has counted, in the form that `stats -f json` prints.
// Sizes and rates count messages alone, without the transport and headers. A rate is 0 when messages have no times.
type Report struct {
	Messages       int64   `json:"messages"`
	Undecodable    int64   `json:"undecodable"`
	Bits           int64   `json:"bits"`
	Seconds        float64 `json:"seconds"`
	BytesPerSecond float64 `json:"bytes_per_second"`
	PeakBytes      int64   `json:"peak_bytes_per_second"` // in the busiest second

	// Fields are the leaves, the costliest first. Their bits add up to Bits.
	Fields []Field `json:"fields"`
	// Expanded are the leaves inside compressed regions, by their bits before compression. They are no part of Bits.
	Expanded []Field   `json:"expanded,omitempty"`
	Types    []Type    `json:"types"`
	Flows    []Flow    `json:"flows"`
	Sizes    Sizes     `json:"sizes"`
	Timeline *Timeline `json:"timeline,omitempty"`
	Wire     *Wire     `json:"wire,omitempty"`
	Advice   []Advice  `json:"advice"`
	Budgets  []Verdict `json:"budgets,omitempty"`

	tree, expandedTree *branch
	overflow           overflowPeaks
}

// Field is a leaf of the schema, or a part of the wire form, whose name is in parentheses.
type Field struct {
	Path  string `json:"path"`
	Count int64  `json:"count"`
	Bits  int64  `json:"bits"`
	// Recursive says that the field lies in a type that recurs, and that the counts are those of every depth.
	// As a query, Path finds only the first.
	Recursive bool `json:"recursive,omitempty"`

	steps []string
}

// Type counts the messages of one root type and, if it has a union at its top, of one member.
type Type struct {
	Name     string `json:"name"`
	Messages int64  `json:"messages"`
	Bits     int64  `json:"bits"`
	Largest  int    `json:"largest"` // bytes
}

// Flow counts the messages from one address to another. Text input may have neither.
type Flow struct {
	Src            string  `json:"src,omitempty"`
	Dst            string  `json:"dst,omitempty"`
	From           string  `json:"from,omitempty"`
	Other          bool    `json:"other,omitempty"` // the row of all flows past MaxFlows
	Messages       int64   `json:"messages"`
	Bits           int64   `json:"bits"`
	Largest        int     `json:"largest"`          // bytes
	BytesPerSecond float64 `json:"bytes_per_second"` // over the flow's own life
	PeakBytes      int64   `json:"peak_bytes_per_second"`
}

// Sizes describe the sizes of messages, in bytes.
type Sizes struct {
	Smallest     int     `json:"smallest"`
	Mean         float64 `json:"mean"`
	Median       int     `json:"median"`
	P99          int     `json:"p99"`
	Largest      int     `json:"largest"`
	LargestFrame int     `json:"largest_frame"`
	MTU          int     `json:"mtu,omitempty"`
	OverMTU      int64   `json:"over_mtu"`
	Histogram    []Range `json:"histogram"`
}

// Range counts the messages of Min to Max bytes.
type Range struct {
	Min      int   `json:"min"`
	Max      int   `json:"max"`
	Messages int64 `json:"messages"`
}

// Timeline holds the bytes sent in each step of time.
type Timeline struct {
	StepSeconds float64 `json:"step_seconds"`
	Bytes       []int64 `json:"bytes"`
}

// Wire splits the bits of the packets that carried the messages. Link-layer headers are left out.
type Wire struct {
	Packets     int   `json:"packets"`
	Bits        int64 `json:"bits"`
	MessageBits int64 `json:"message_bits"`
	// TransportBits are the transport's headers, acks and resends, less what its compression saves.
	TransportBits int64          `json:"transport_bits"`
	HeaderBits    int64          `json:"header_bits"` // IP, and UDP or TCP
	Control       map[string]int `json:"control,omitempty"`
}

// Report returns the report of the messages so far.
func (c *Collector) Report() *Report {
	t := &c.traffic
	r := &Report{
		Messages:    t.all.messages,
		Undecodable: t.failed,
		Bits:        8 * t.all.volume.bytes,
		Seconds:     math.Round(t.all.seconds()*1e6) / 1e6,
		PeakBytes:   t.all.peak,
		Types:       t.typeRows(),
		Sizes:       t.sizes(c.MTU),
		overflow:    t.other.peaks,
	}
	r.BytesPerSecond = perSecond(float64(r.Bits)/8, r.Seconds)
	r.Flows = t.flowRows(r.Seconds)

	own := c.fields.ownBits()
	r.tree, r.expandedTree = c.fields.trees(own, c.Expand)
	r.Fields = r.tree.leaves()
	r.Expanded = r.expandedTree.leaves()
	r.Advice = c.advise(own, r.Seconds)
	if r.Seconds > 0 {
		r.Timeline = &Timeline{StepSeconds: math.Ldexp(shortestStep.Seconds(), t.timeline.doublings)}
		for step := t.timeline.first; step <= t.timeline.last; step++ {
			r.Timeline.Bytes = append(r.Timeline.Bytes, *t.timeline.at(step))
		}
	}
	return r
}

// AddWire adds the overhead of the packets that a source read.
// The report must count all the messages of those packets, and no others.
func (r *Report) AddWire(summary decode.Summary) {
	r.Wire = &Wire{
		Packets: summary.Packets, Bits: 8 * (summary.PacketBytes + summary.HeaderBytes), MessageBits: r.Bits,
		TransportBits: 8*summary.PacketBytes - r.Bits, HeaderBits: 8 * summary.HeaderBytes, Control: summary.Control,
	}
}

func perSecond(bytes, seconds float64) float64 {
	if seconds <= 0 {
		return 0
	}
	return math.Round(100*bytes/seconds) / 100
}

func (t *traffic) typeRows() []Type {
	byName := map[string]Type{}
	for k, v := range t.kinds {
		name := cmp.Or(k.typeName, leftoverNames[untypedBits])
		if k.member != nil {
			name += "." + k.member.Name
		}
		row := byName[name]
		byName[name] = Type{name, row.Messages + v.messages, row.Bits + 8*v.bytes, max(row.Largest, v.largest)}
	}
	rows := slices.AppendSeq([]Type{}, maps.Values(byName))
	slices.SortFunc(rows, func(a, b Type) int { return cmp.Or(cmp.Compare(b.Bits, a.Bits), strings.Compare(a.Name, b.Name)) })
	return rows
}

func (t *traffic) flowRows(seconds float64) []Flow {
	flows := slices.SortedFunc(t.flows.All(), func(a, b *lru.Entry[ends, flow]) int {
		return cmp.Or(cmp.Compare(b.Value.volume.bytes, a.Value.volume.bytes),
			a.Key.src.Compare(b.Key.src), a.Key.dst.Compare(b.Key.dst), cmp.Compare(a.Key.from, b.Key.from))
	})
	rows := make([]Flow, 0, len(flows)+1)
	for _, f := range flows {
		rows = append(rows, f.Value.row(f.Key, seconds))
	}
	if t.other.all.messages > 0 {
		shared := t.other.all.row(ends{}, seconds)
		shared.Other = true
		rows = append(rows, shared)
	}
	return rows
}

func (f *flow) row(e ends, seconds float64) Flow {
	// A burst is spread over a second, so that two messages close together are not a huge rate.
	life := max(f.seconds(), min(seconds, 1))
	row := e.row()
	row.Messages, row.Bits, row.Largest = f.messages, 8*f.volume.bytes, f.largest
	row.BytesPerSecond = perSecond(float64(f.volume.bytes), life)
	row.PeakBytes = f.peak
	return row
}

func (e ends) row() Flow {
	row := Flow{From: e.from.String()}
	if e.src.IsValid() {
		row.Src = e.src.String()
	}
	if e.dst.IsValid() {
		row.Dst = e.dst.String()
	}
	return row
}

// histogramRanges is how many ranges divide the sizes up to the largest that fits the MTU.
const histogramRanges = 8

func (t *traffic) sizes(mtu int) Sizes {
	s := Sizes{Largest: t.all.largest, LargestFrame: t.largestFrame, MTU: mtu, Histogram: []Range{}}
	if t.all.messages == 0 {
		return s
	}
	s.Mean = math.Round(100*float64(t.all.volume.bytes)/float64(t.all.messages)) / 100
	counts := maps.Clone(t.large)
	for size, count := range t.small {
		if count > 0 {
			counts[size] = count
		}
	}
	sizes := slices.Sorted(maps.Keys(counts))
	s.Smallest = sizes[0]
	fits := min(s.Largest, cmp.Or(mtu, s.Largest))
	step := 1
	for step*histogramRanges <= fits {
		step *= 2
	}
	for low := 0; low <= fits; low += step {
		s.Histogram = append(s.Histogram, Range{Min: low, Max: min(low+step-1, cmp.Or(mtu, math.MaxInt))})
	}
	var below int64
	for _, size := range sizes {
		if 2*below < t.all.messages {
			s.Median = size
		}
		if 100*below < 99*t.all.messages {
			s.P99 = size
		}
		below += counts[size]
		if size > fits {
			s.OverMTU += counts[size]
		} else {
			s.Histogram[size/step].Messages += counts[size]
		}
	}
	if s.OverMTU > 0 {
		s.Histogram = append(s.Histogram, Range{mtu + 1, s.Largest, s.OverMTU})
	}
	return s
}
