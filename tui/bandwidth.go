package tui

import (
	"fmt"
	"sync/atomic"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/stats"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/tui/internal/store"
)

// bandwidthPane shows where the bits of the listed messages go, as pktool stats counts them.
type bandwidthPane struct {
	table
	capture *store.Capture
	over    *store.List
	scan    *store.Scan
	report  *atomic.Pointer[stats.Report]
}

func (p *bandwidthPane) sync(m *model) {
	if p.capture == m.capture && p.over == m.rows() {
		return
	}
	p.scan.Stop()
	p.scan, p.report, p.capture = nil, nil, nil
	if m.view != bandwidthView {
		return
	}
	collector := stats.New(m.capture.Schema().Schema)
	report := &atomic.Pointer[stats.Report]{}
	p.capture, p.over, p.report = m.capture, m.rows(), report
	visit := func(_ int, r *decode.Result) { collector.Add(r) }
	publish := func(bool) { report.Store(collector.Report()) }
	p.scan = m.capture.Scan(p.over, visit, publish)
}

func (p *bandwidthPane) draw(m *model, width, height int) content {
	t := m.theme
	c := content{title: styled("", "Bandwidth"), aside: m.progressOf(p.scan)}
	if p.report == nil || p.report.Load() == nil {
		return c
	}
	r := p.report.Load()
	c.aside = c.aside.add(t.faint, terminal.Plural(r.Messages, "message")+" · "+terminal.Bytes(r.Bits/8))
	if r.BytesPerSecond > 0 {
		c.aside = c.aside.add(t.faint, " · "+terminal.Bytes(int64(r.BytesPerSecond))+"/s")
	}
	if r.Bits == 0 {
		c.rows = m.placeholder("The listed messages have no bits.", width)
		return c
	}

	const share, total, count, each = 7, 10, 11, 11 // the widths of the columns
	names := len("field")
	for _, f := range r.Fields {
		names = max(names, len(f.Path))
	}
	names = min(names, max(width-share-total-count-each-14, width/2))
	cells := clamp(width-names-share-total-count-each-4, 0, 50)
	header := styled("", " ").left(t.faint, "field", names).right(t.faint, "share", share).pad(cells+2).
		right(t.faint, "total", total).right(t.faint, "count", count).right(t.faint, "bits each", each)

	var advice []line
	if len(r.Advice) > 0 {
		advice = []line{nil, styled(t.strong, " Advice")}
	}
	for _, a := range r.Advice {
		name := styled("", " ").left(t.name, tail(a.Path, names), names)
		advice = append(advice, name.add(t.good, " saves "+terminal.Bytes(a.SavedBytes)))
		for _, l := range wrapped(t.faint, a.Message, width-4) {
			advice = append(advice, append(styled("", "   "), l...))
		}
	}
	c.rows = p.rows(m, p, []line{header}, len(r.Fields)+len(advice), width, height, func(i int) line {
		if i >= len(r.Fields) {
			return advice[i-len(r.Fields)]
		}
		f := r.Fields[i]
		return styled("", " ").left(t.name, tail(f.Path, names), names).
			right("", fmt.Sprintf("%.1f%%", 100*float64(f.Bits)/float64(r.Bits)), share).pad(2).
			left(t.number, terminal.Bar(float64(f.Bits)/float64(r.Fields[0].Bits), cells), cells).
			right("", terminal.Bytes((f.Bits+7)/8), total).right(t.faint, terminal.Count(f.Count), count).
			right(t.faint, fmt.Sprintf("%.1f", float64(f.Bits)/float64(max(f.Count, 1))), each)
	})
	return c
}

// tail shortens a path from its start, as its end says the most.
func tail(path string, width int) string {
	runes := []rune(path)
	if len(runes) > width {
		return "…" + string(runes[len(runes)-width+1:])
	}
	return path
}
