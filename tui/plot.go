package tui

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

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
		s.buckets = s.buckets[:mostBuckets/2]
		s.perBucket *= 2
	}
	s.buckets = append(s.buckets, point)
}

func (b *bucket) merge(later bucket) {
	b.low = min(b.low, later.low)
	b.high = max(b.high, later.high)
	b.count += later.count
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

// choose plots the number that the tree has selected.
func (p *plotPane) choose(m *model) {
	row, _ := m.tree.current(m)
	if !isNumber(row.node) {
		m.showError("select a number or a list in the fields pane first")
		return
	}
	p.path, _ = pathTo(m.shown.Root(), row.node)
	p.typeName = m.shown.TypeName
	p.title = p.path.expression()
	p.capture = nil // so that sync starts a new scan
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
	p.capture, p.over = m.capture, m.rows()
	p.series = &atomic.Pointer[series]{}

	// The scan's goroutine must not read the pane.
	fieldPath, typeName, published := p.path, p.typeName, p.series
	start := m.capture.Start()
	growing := series{perBucket: 1, timed: !start.IsZero()}
	visit := func(number int, r *decode.Result) {
		hasTime := !r.Time.IsZero()
		if r.TypeName != typeName || r.Err != nil || hasTime != growing.timed {
			return
		}
		x := growing.xOf(&r.Message, start)
		fieldPath.each(r.Root(), func(n codec.Node) {
			if isNumber(n) {
				growing.add(number, x, numberOf(n))
			}
		})
	}
	publish := func(bool) {
		snapshot := growing
		snapshot.buckets = slices.Clone(growing.buckets)
		published.Store(&snapshot)
	}
	p.scan = m.capture.Scan(p.over, visit, publish)
}

// xOf returns where a message lies across the plot: its seconds from start, or its frame.
func (s *series) xOf(m *decode.Message, start time.Time) float64 {
	if s.timed {
		return m.Time.Sub(start).Seconds()
	}
	return float64(m.Frame)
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

// cell returns the column of a value on the x axis.
func (a axis) cell(v float64) int { return a.margin + a.dot(v)/2 }

// row returns the row, from the top, of a value on the y axis.
func (a axis) row(v float64) int { return (a.dots - 1 - a.dot(v)) / 4 }

func label(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e12 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 6, 64)
}

func (p *plotPane) draw(m *model, width, height int) content {
	t := m.theme
	s := p.current()
	c := content{title: styled("", "Plot").add(t.faint, " "+p.title), aside: m.progressOf(p.scan)}
	switch {
	case p.title == "":
		c.title = c.title[:1]
		c.rows = m.placeholder("Select a number in the fields (1) and press p.", width)
		return c
	case len(s.buckets) == 0 && !p.scan.Busy():
		c.rows = m.placeholder("No listed message has a finite value here.", width)
		return c
	case len(s.buckets) == 0 || height < 3:
		return c
	}
	c.aside = c.aside.add(t.faint, terminal.Plural(s.count, "value"))
	if s.notFinite > 0 {
		c.aside = c.aside.add(t.failure, " · "+terminal.Count(s.notFinite)+" not finite")
	}
	x, y := s.axes(width, height)
	p.axis = x
	labels := map[int]string{y.row(y.high): label(y.high), y.row(y.low): label(y.low)}

	marker := -1 // the column of the shown message
	if m.shown != nil {
		marker = x.dot(s.xOf(&m.shown.Message, m.capture.Start())) / 2
		values := p.valuesIn(m.shown, width/4)
		if values != nil {
			c.title = c.title.add(t.changed, " = "+strings.Join(values, ", "))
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
			l = l.add(t.number, string(cells[:marker]))
			l = l.add(t.changed, string(cells[marker]))
			l = l.add(t.number, string(cells[marker+1:]))
		}
		c.rows = append(c.rows, l)
	}
	left, right := "frame "+label(x.low), "frame "+label(x.high)
	if s.timed {
		left = strconv.FormatFloat(x.low, 'f', 3, 64) + " s"
		right = strconv.FormatFloat(x.high, 'f', 3, 64) + " s"
	}
	rule := line(nil).pad(x.margin-1).add(t.border, "└"+strings.Repeat("─", x.dots/2))
	ends := spread(line(nil).pad(x.margin).add(t.faint, left), styled(t.faint, right), width-1)
	c.rows = append(c.rows, rule, ends)
	return c
}

// valuesIn returns the first few values of the plotted number in a message.
func (p *plotPane) valuesIn(msg *message, most int) (values []string) {
	if msg.TypeName != p.typeName {
		return nil
	}
	p.path.each(msg.Root(), func(n codec.Node) {
		if isNumber(n) && len(values) < most {
			values = append(values, numberText(n))
		}
	})
	return values
}

// axes fits the series to a pane, less the labels at the left and two rows at the bottom.
func (s *series) axes(width, height int) (x, y axis) {
	x = axis{low: math.Inf(1), high: math.Inf(-1)}
	y = x
	for _, b := range s.buckets {
		x.low, x.high = min(x.low, b.x), max(x.high, b.x)
		y.low, y.high = min(y.low, b.low), max(y.high, b.high)
	}
	x.margin = max(len(label(y.low)), len(label(y.high))) + 3
	x.dots = 2 * (width - x.margin - 1)
	y.dots = 4 * (height - 2)
	return x, y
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
