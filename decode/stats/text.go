package stats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pktool/pktool/internal/base/terminal"
)

// How many rows of each kind people are shown. The JSON has them all.
const (
	shownFlows  = 10
	shownAdvice = 8
)

// Lines returns the report for people, laid out for some columns. The text is safe on a terminal.
func (r *Report) Lines(width int, colour bool) []string {
	p := &page{Report: r, width: max(width, 40), colour: colour}
	p.summary()
	if r.Messages == 0 {
		return p.lines
	}
	p.fields("Field", r.tree)
	p.fields("Before compression", r.expandedTree)
	p.types()
	p.flows()
	p.wire()
	p.sizes()
	p.chart()
	p.advice()
	p.budgets()
	return p.lines
}

// page is a report that is being laid out.
type page struct {
	*Report
	width  int
	colour bool
	lines  []string
}

func (p *page) paint(style terminal.Style, text string) string { return style.If(p.colour).Paint(text) }

func (p *page) heading(text string) { p.lines = append(p.lines, "", p.paint(terminal.Bold, text)) }

func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	if share > 0 && share < 0.05 {
		return "<0.1%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

func rate(bytesPerSecond float64) string {
	if bytesPerSecond < 10 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", bytesPerSecond), ".0") + " B/s"
	}
	return terminal.Bytes(int64(math.Round(bytesPerSecond))) + "/s"
}

// rate returns the rate of some bits, or nothing if the messages have no times.
func (p *page) rate(bits int64) string {
	if p.Seconds == 0 {
		return ""
	}
	return rate(float64(bits) / 8 / p.Seconds)
}

func seconds(s float64) string { return number(math.Round(s*1000)/1000) + " s" }

func (p *page) summary() {
	text := terminal.Plural(p.Messages, "message") + ", " + terminal.Bytes(p.Bits/8)
	if p.Seconds > 0 {
		peak := terminal.Bytes(p.PeakBytes)
		text += fmt.Sprintf(" in %s: %s, and %s in the busiest second", seconds(p.Seconds), p.rate(p.Bits), peak)
	}
	p.wrap("", text)
}

// wrap adds text as lines that fit, each after an indent.
func (p *page) wrap(indent, text string) {
	line := indent
	for word := range strings.FieldsSeq(terminal.Escape(text)) {
		if line != indent && columns(line)+1+columns(word) > p.width {
			p.lines = append(p.lines, line)
			line = indent
		}
		if line != indent {
			line += " "
		}
		line += word
	}
	p.lines = append(p.lines, line)
}

func columns(text string) int { return utf8.RuneCountInString(text) }

// row is a name, some cells, and a share that is shown as a number and a bar.
type row struct {
	name  string
	cells []string
	part  int64
}

// table lays out rows under a header. It leaves out empty columns, and then the first ones while the rows are too wide.
func (p *page) table(header row, rows []row, whole int64) {
	const shareWidth, narrowestBar, widestBar, narrowestName = 8, 4, 24, 20
	nameWidth := columns(header.name)
	widths := make([]int, len(header.cells))
	for _, r := range rows {
		nameWidth = max(nameWidth, columns(r.name))
		for i, cell := range r.cells {
			if cell != "" {
				widths[i] = max(widths[i], 2+columns(cell), 2+columns(header.cells[i]))
			}
		}
	}
	left := p.width - shareWidth
	for _, width := range widths {
		left -= width
	}
	for i := 0; left < nameWidth && i < len(widths)-1; i++ {
		left += widths[i]
		widths[i] = 0
	}
	nameWidth = min(nameWidth, max(left, narrowestName))
	format := func(r row, share string) string {
		name := []rune(r.name)
		if len(name) > nameWidth {
			r.name = string(name[:nameWidth-1]) + "…"
		}
		line := fmt.Sprintf("%-*s", nameWidth, r.name)
		for i, cell := range r.cells {
			if widths[i] > 0 {
				line += fmt.Sprintf("%*s", widths[i], cell)
			}
		}
		return line + fmt.Sprintf("%*s", shareWidth, share)
	}
	barWidth := min(left-nameWidth-2, widestBar)
	if barWidth < narrowestBar {
		barWidth = 0
	}
	p.heading(format(header, "share"))
	for _, r := range rows {
		line := format(r, percent(r.part, whole))
		drawn := terminal.Bar(float64(r.part)/float64(max(whole, 1)), barWidth)
		if drawn != "" {
			line += "  " + p.paint(terminal.Cyan, drawn)
		}
		p.lines = append(p.lines, line)
	}
}

const recursiveMark = " (recursive)"

func (p *page) fields(title string, tree *branch) {
	var rows []row
	var marked bool
	var add func(b *branch, indent string)
	add = func(b *branch, indent string) {
		name, count, children, recursive := b.name, b.count, b.children, b.recursive
		// A list and its items share a row.
		for item := b.byName["[]"]; item != nil && item.all > 0 && item.own == 0; item = item.byName["[]"] {
			name += "[]"
			count = item.count
			recursive = recursive || item.recursive
			children = slices.DeleteFunc(slices.Clone(children), func(c *branch) bool { return c == item })
			children = append(children, item.children...)
		}
		if recursive {
			name += recursiveMark
			marked = true
		}
		each := ""
		if count > 0 {
			each = strings.TrimSuffix(fmt.Sprintf("%.1f", float64(b.all)/float64(count)), ".0")
		}
		cells := []string{terminal.Count(count), each, p.rate(b.all), terminal.Count(b.all)}
		rows = append(rows, row{indent + terminal.Escape(name), cells, b.all})
		costliestFirst := func(x, y *branch) int { return cmp.Compare(y.all, x.all) }
		for _, child := range slices.SortedStableFunc(slices.Values(children), costliestFirst) {
			add(child, indent+"  ")
		}
	}
	for _, b := range tree.children {
		add(b, "")
	}
	if rows != nil {
		p.table(row{name: title, cells: []string{"count", "each", "rate", "bits"}}, rows, tree.all)
	}
	if marked {
		p.wrap("", recursiveMark+" counts every depth of a recursive type. A query on that path finds only the first depth.")
	}
}

func (p *page) types() {
	var rows []row
	for _, t := range p.Types {
		cells := []string{terminal.Count(t.Messages), terminal.Bytes(t.Largest), p.rate(t.Bits), terminal.Bytes(t.Bits / 8)}
		rows = append(rows, row{terminal.Escape(t.Name), cells, t.Bits})
	}
	p.table(row{name: "Type", cells: []string{"messages", "largest", "rate", "size"}}, rows, p.Bits)
}

func (f *Flow) name() string {
	switch {
	case f.Other:
		return "(other)"
	case f.Src != "" || f.Dst != "":
		return terminal.Escape(cmp.Or(f.Src, "?") + " → " + cmp.Or(f.Dst, "?"))
	}
	return cmp.Or(f.From, "(no addresses)")
}

func (p *page) flows() {
	if len(p.Flows) == 1 && p.Flows[0].Src == "" {
		return
	}
	var rows []row
	var rest Flow
	for i, f := range p.Flows {
		if i >= shownFlows && len(p.Flows) > shownFlows+1 {
			rest.Messages += f.Messages
			rest.Bits += f.Bits
			continue
		}
		cells := []string{terminal.Count(f.Messages), "", "", terminal.Bytes(f.Bits / 8)}
		if p.Seconds > 0 {
			cells[1], cells[2] = rate(float64(f.PeakBytes)), rate(f.BytesPerSecond)
		}
		rows = append(rows, row{f.name(), cells, f.Bits})
	}
	if rest.Messages > 0 {
		name := terminal.Count(len(p.Flows)-shownFlows) + " more"
		rows = append(rows, row{name, []string{terminal.Count(rest.Messages), "", "", terminal.Bytes(rest.Bits / 8)}, rest.Bits})
	}
	p.table(row{name: "Flow", cells: []string{"messages", "peak", "rate", "size"}}, rows, p.Bits)
}

func (p *page) wire() {
	w := p.Wire
	if w == nil {
		return
	}
	layer := func(name string, bits int64) row {
		sign, size := "", bits
		if bits < 0 {
			sign, size = "-", -bits
		}
		cells := []string{"", sign + terminal.Bytes(size/8)}
		if p.Seconds > 0 {
			cells[0] = sign + p.rate(size)
		}
		return row{name, cells, bits}
	}
	rows := []row{
		layer("messages", w.MessageBits),
		layer("transport", w.TransportBits),
		layer("IP and UDP or TCP headers", w.HeaderBits),
	}
	p.table(row{name: "On the wire, in " + terminal.Plural(w.Packets, "packet"), cells: []string{"rate", "size"}}, rows, w.Bits)
	var control []string
	for _, kind := range slices.Sorted(maps.Keys(w.Control)) {
		control = append(control, kind+" "+terminal.Count(w.Control[kind]))
	}
	if control != nil {
		p.wrap("", "The transport's own: "+strings.Join(control, ", "))
	}
}

func (p *page) sizes() {
	s := &p.Sizes
	var rows []row
	for _, r := range s.Histogram {
		if r.Max >= s.Smallest {
			name := terminal.Count(r.Min) + " to " + terminal.Count(r.Max)
			rows = append(rows, row{name, []string{terminal.Count(r.Messages)}, r.Messages})
		}
	}
	p.table(row{name: "Size in bytes", cells: []string{"messages"}}, rows, p.Messages)
	text := fmt.Sprintf("Median %s, 99th percentile %s, largest %s (frame %d).",
		terminal.Count(s.Median), terminal.Count(s.P99), terminal.Count(s.Largest), s.LargestFrame)
	if s.OverMTU > 0 {
		text += fmt.Sprintf(" Over the MTU of %s: %s.", terminal.Count(s.MTU), terminal.Plural(s.OverMTU, "message"))
	} else if s.MTU > 0 {
		text += fmt.Sprintf(" All fit the MTU of %s.", terminal.Count(s.MTU))
	}
	p.wrap("", text)
}

func (p *page) chart() {
	const height, margin = 4, 14
	if p.Timeline == nil || len(p.Timeline.Bytes) < 2 {
		return
	}
	steps := (len(p.Timeline.Bytes)-1)/(p.width-margin) + 1
	var sums []int64
	for chunk := range slices.Chunk(p.Timeline.Bytes, steps) {
		sums = append(sums, 0)
		for _, bytes := range chunk {
			sums[len(sums)-1] += bytes
		}
	}
	span := float64(steps) * p.Timeline.StepSeconds
	top := max(slices.Max(sums), 1)
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	p.heading("Bandwidth, " + seconds(span) + " to a column")
	for level := height - 1; level >= 0; level-- {
		var drawn []rune
		for _, sum := range sums {
			eighths := int(math.Ceil(8*height*float64(sum)/float64(top))) - 8*level
			drawn = append(drawn, blocks[min(max(eighths, 0), 8)])
		}
		var label string
		switch level {
		case height - 1:
			label = rate(float64(top) / span)
		case 0:
			label = "0"
		}
		bars := p.paint(terminal.Cyan, strings.TrimRight(string(drawn), " "))
		p.lines = append(p.lines, fmt.Sprintf("%*s │%s", margin-2, label, bars))
	}
}

func (p *page) advice() {
	if len(p.Advice) == 0 {
		return
	}
	p.heading("Advice, from this capture only")
	for _, a := range p.Advice[:min(len(p.Advice), shownAdvice)] {
		saved := cmp.Or(p.rate(8*a.SavedBytes), terminal.Bytes(a.SavedBytes))
		field := p.paint(terminal.Blue, terminal.Escape(a.Field))
		p.lines = append(p.lines, fmt.Sprintf("%s: save %s (%s)", field, saved, percent(8*a.SavedBytes, p.Bits)))
		p.wrap("  ", "It "+a.Message)
	}
	more := len(p.Advice) - shownAdvice
	if more > 0 {
		p.wrap("", fmt.Sprintf("and %d more, which stats -f json lists", more))
	}
}

func (p *page) budgets() {
	if len(p.Budgets) > 0 {
		p.heading("Budgets")
	}
	for _, v := range p.Budgets {
		style := terminal.Green
		if v.Exceeded {
			style = terminal.Red
		}
		p.lines = append(p.lines, p.paint(style, v.String()))
	}
}
