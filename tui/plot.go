package tui

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
	"github.com/pktool/pktool/tui/internal/store"
)

// mostBuckets bounds a plot's memory. It is well above the dots across a screen.
const mostBuckets = 4096

// plotPane draws one number over time, through the messages of the list.
type plotPane struct {
	path     path
	typeName string
	title    string // empty until a number is chosen

	capture *store.Capture
	over    *store.List
	scan    *store.Scan
	series  *atomic.Pointer[series]
	axis    axis // as last drawn
}

// series is a number's values. When they get many, each bucket holds the range of several, so that no spike is lost.
type series struct {
	buckets          []bucket
	perBucket, count int
	notFinite        int
	timed            bool // x is seconds, not the frame
}

type bucket struct {
	number       int // of the first message
	x, low, high float64
	count        int
}

func (s *series) add(number int, x, y float64) {
	if math.IsNaN(y) || math.IsInf(y, 0) {
		s.notFinite++
		return
	}
	s.count++
	point := bucket{number, x, y, y, 1}
	last := len(s.buckets) - 1
	if last >= 0 && s.buckets[last].count < s.perBucket {
		s.buckets[last].merge(point)
		return
	}
	if len(s.buckets) == mostBuckets {
		for i := range mostBuckets / 2 {
			s.buckets[i] = s.buckets[2*i]
			s.buckets[i].merge(s.buckets[2*i+1])
		}
		s.buckets, s.perBucket = s.buckets[:mostBuckets/2], 2*s.perBucket
	}
	s.buckets = append(s.buckets, point)
}

func (b *bucket) merge(later bucket) {
	b.low, b.high, b.count = min(b.low, later.low), max(b.high, later.high), b.count+later.count
}

func isNumber(n codec.Node) bool {
	class := n.Type().Class()
	return class == types.IntClass || class == types.FloatClass || class == types.BoolClass || n.Type().Kind == types.List
}

// numberOf returns a number, or the length of a list.
func numberOf(n codec.Node) float64 {
	if n.Type().Kind == types.List {
		return float64(n.Len())
	}
	return n.Float()
}

func numberText(n codec.Node) string {
	if n.Type().Kind == types.List {
		return strconv.Itoa(n.Len())
	}
	return n.String()
}

func (p *plotPane) choose(m *model) {
	row, _ := m.tree.current(m)
	if !isNumber(row.node) {
		m.complain("select a number or a list in the fields pane first")
		return
	}
	p.path, _ = pathTo(m.shown.Root(), row.node)
	p.typeName, p.title, p.capture = m.shown.TypeName, p.path.expression(), nil
	if row.node.Type().Kind == types.List {
		p.title = "len(" + p.title + ")"
	}
	for _, s := range p.path {
		if s.key != "" {
			p.title += " of " + s.key
		}
	}
	m.setView(plotView)
}

func (p *plotPane) sync(m *model) {
	if p.capture == m.capture && p.over == m.rows() {
		return
	}
	p.scan.Stop()
	p.scan, p.series, p.capture = nil, nil, nil
	if m.view != plotView || p.title == "" {
		return
	}
	p.capture, p.over, p.series = m.capture, m.rows(), &atomic.Pointer[series]{}
	way, typeName, published, start := p.path, p.typeName, p.series, m.capture.Start()
	growing := series{perBucket: 1, timed: !start.IsZero()}
	p.scan = m.capture.Scan(p.over, func(number int, r *decode.Result) {
		x := float64(r.Frame)
		if growing.timed {
			x = r.Time.Sub(start).Seconds()
		}
		if r.TypeName == typeName && r.Err == nil && growing.timed != r.Time.IsZero() {
			way.each(r.Root(), func(n codec.Node) {
				if isNumber(n) {
					growing.add(number, x, numberOf(n))
				}
			})
		}
	}, func(bool) {
		snapshot := growing
		snapshot.buckets = slices.Clone(growing.buckets)
		published.Store(&snapshot)
	})
}

func (p *plotPane) current() *series {
	if p.series == nil || p.series.Load() == nil {
		return &series{}
	}
	return p.series.Load()
}

// move selects the message of another point.
func (p *plotPane) move(m *model, points int) {
	buckets := p.current().buckets
	if len(buckets) == 0 {
		return
	}
	selected, _ := m.list.selection(m)
	from := selected
	if points > 0 {
		from++
	}
	at, _ := slices.BinarySearchFunc(buckets, from, func(b bucket, number int) int { return b.number - number })
	if points > 0 {
		at--
	}
	m.list.goTo(m, buckets[clamp(at+points, 0, len(buckets)-1)].number)
}

func (p *plotPane) click(m *model, x, _ int) {
	distance := func(b bucket) int { return max(p.axis.cell(b.x)-x, x-p.axis.cell(b.x)) }
	buckets := p.current().buckets
	if len(buckets) > 0 {
		m.list.goTo(m, slices.MinFunc(buckets, func(a, b bucket) int { return distance(a) - distance(b) }).number)
	}
}

// axis maps numbers to dots.
type axis struct {
	low, high    float64
	dots, margin int
}

func (a axis) dot(v float64) int {
	if a.high == a.low {
		return a.dots / 2
	}
	// Halves keep the span of the largest floats finite.
	return clamp(int(math.Round((v/2-a.low/2)/(a.high/2-a.low/2)*float64(a.dots-1))), 0, a.dots-1)
}

func (a axis) cell(v float64) int { return a.margin + a.dot(v)/2 }

func label(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e12 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func (p *plotPane) draw(m *model, width, height int) content {
	t, s := m.theme, p.current()
	c := content{title: styled("", "Plot").add(t.faint, " "+p.title), aside: m.progressOf(p.scan)}
	switch {
	case p.title == "":
		c.title, c.rows = c.title[:1], m.remark("Select a number in the fields (1) and press p.", width)
		return c
	case len(s.buckets) == 0 && !p.scan.Busy():
		c.rows = m.remark("No listed message has a finite value here.", width)
		return c
	case len(s.buckets) == 0 || height < 3:
		return c
	}
	c.aside = c.aside.add(t.faint, terminal.Plural(s.count, "value"))
	if s.notFinite > 0 {
		c.aside = c.aside.add(t.failure, " · "+terminal.Count(s.notFinite)+" not finite")
	}
	x, y := axis{low: math.Inf(1), high: math.Inf(-1)}, axis{low: math.Inf(1), high: math.Inf(-1), dots: 4 * (height - 2)}
	for _, b := range s.buckets {
		x.low, x.high, y.low, y.high = min(x.low, b.x), max(x.high, b.x), min(y.low, b.low), max(y.high, b.high)
	}
	labels := map[int]string{(y.dots - 1 - y.dot(y.high)) / 4: label(y.high), (y.dots - 1 - y.dot(y.low)) / 4: label(y.low)}
	x.margin = max(len(label(y.low)), len(label(y.high))) + 3
	x.dots = 2 * (width - x.margin - 1)
	p.axis = x

	marker := -1
	msg := m.shown
	if msg != nil {
		at := float64(msg.Frame)
		if s.timed {
			at = msg.Time.Sub(m.capture.Start()).Seconds()
		}
		marker = x.dot(at) / 2
		if msg.TypeName == p.typeName {
			var values []string
			p.path.each(msg.Root(), func(n codec.Node) {
				if isNumber(n) && len(values) < width/4 {
					values = append(values, numberText(n))
				}
			})
			if values != nil {
				c.title = c.title.add(t.changed, " = "+strings.Join(values, ", "))
			}
		}
	}
	for row, cells := range s.paint(x, y) {
		tick := " │"
		if labels[row] != "" {
			tick = " ┤"
		}
		l := line(nil).right(t.faint, labels[row], x.margin-2).add(t.border, tick)
		if marker < 0 {
			l = l.add(t.number, string(cells))
		} else {
			if cells[marker] == ' ' {
				cells[marker] = '┊'
			}
			l = l.add(t.number, string(cells[:marker])).add(t.changed, string(cells[marker])).add(t.number, string(cells[marker+1:]))
		}
		c.rows = append(c.rows, l)
	}
	ends := [2]string{"frame " + label(x.low), "frame " + label(x.high)}
	if s.timed {
		ends = [2]string{strconv.FormatFloat(x.low, 'f', 3, 64) + " s", strconv.FormatFloat(x.high, 'f', 3, 64) + " s"}
	}
	c.rows = append(c.rows, line(nil).pad(x.margin-1).add(t.border, "└"+strings.Repeat("─", x.dots/2)),
		spread(line(nil).pad(x.margin).add(t.faint, ends[0]), styled(t.faint, ends[1]), width-1))
	return c
}

// paint returns rows of Braille characters, each of which is two dots wide and four high.
func (s *series) paint(x, y axis) [][]rune {
	const blank = 0x2800
	dots := [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}
	rows := make([][]rune, y.dots/4)
	for i := range rows {
		rows[i] = []rune(strings.Repeat(" ", x.dots/2))
	}
	for _, b := range s.buckets {
		across := x.dot(b.x)
		for down := y.dots - 1 - y.dot(b.high); down <= y.dots-1-y.dot(b.low); down++ {
			cell := &rows[down/4][across/2]
			*cell = max(*cell, blank) | dots[down%4][across%2]
		}
	}
	return rows
}

// progressOf returns how far a scan of the list has come, while it runs.
func (m *model) progressOf(scan *store.Scan) line {
	done, busy := scan.Progress()
	if busy && !m.live() {
		return styled(m.theme.changed, percent(done, m.rows().Len())+" ")
	}
	return nil
}
