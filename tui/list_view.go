package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

// newListRow returns what the list keeps of a result.
func (t *theme) newListRow(r *decode.Result) *listRow {
	row := &listRow{Message: r.Message, size: len(r.Payload), failed: r.Err != nil}
	row.Payload, row.Record = nil, nil
	switch {
	case r.Err != nil:
		row.summary = styled(t.failure, r.Err.Error()).cut(summaryCells)
	case r.Root().Exists():
		row.summary = t.summary(r.Root())
	default:
		row.summary = styled(t.text, fmt.Sprintf("% x", r.Payload[:min(len(r.Payload), summaryCells/3)]))
	}
	return row
}

// column is a column of the list. One without any text is left out.
type column struct {
	title      string
	minWidth   int // of the pane
	alignRight bool
	cell       func(t *theme, row *listRow, start time.Time) (style, string)
}

var columns = []column{
	{"file", 100, false, func(t *theme, row *listRow, _ time.Time) (style, string) { return t.faint, row.File }},
	{"frame", 0, true, func(_ *theme, row *listRow, _ time.Time) (style, string) { return "", strconv.Itoa(row.Frame) }},
	{"time", 60, true, func(t *theme, row *listRow, start time.Time) (style, string) {
		if row.Time.IsZero() {
			return "", ""
		}
		return t.faint, strconv.FormatFloat(row.Time.Sub(start).Seconds(), 'f', 3, 64)
	}},
	{"from", 0, false, func(t *theme, row *listRow, _ time.Time) (style, string) {
		if row.From == types.Client {
			return t.client, row.From.String()
		}
		return t.server, row.From.String()
	}},
	{"source → destination", 120, false, func(t *theme, row *listRow, _ time.Time) (style, string) {
		return t.faint, row.route()
	}},
	{"ch", 0, true, func(t *theme, row *listRow, _ time.Time) (style, string) {
		if row.Channel < 0 {
			return "", ""
		}
		return t.faint, strconv.Itoa(row.Channel)
	}},
	{"bytes", 0, true, func(_ *theme, row *listRow, _ time.Time) (style, string) { return "", strconv.Itoa(row.size) }},
}

func (row *listRow) route() string {
	if !row.Src.IsValid() || !row.Dst.IsValid() {
		return ""
	}
	return row.Src.String() + " → " + row.Dst.String()
}

func (p *listPane) draw(m *model, width, _ int) content {
	c := content{title: styled("", "Messages")}
	numbers := p.visible(m)
	if len(numbers) == 0 {
		c.rows = m.placeholder(m.whyEmpty(), width)
		return c
	}
	c.aside = styled(m.theme.faint, terminal.Count(p.cursor+1)+" of "+terminal.Count(m.rows().Len()))
	c.rows = make([]line, 1+len(numbers))
	c.rows[0] = styled("", "  ")
	listed := make([]*listRow, len(numbers))
	for i, number := range numbers {
		mark := styled("", "  ")
		listed[i] = m.loader.listRows[number]
		if listed[i] == nil {
			name, frame := m.capture.Place(number)
			known := decode.Message{File: name, Frame: frame, Channel: -1}
			listed[i] = &listRow{Message: known, summary: styled(m.theme.faint, "…")}
		} else if listed[i].failed {
			mark = styled(m.theme.failure, " ✗")
		} else if m.capture.Edited(number) {
			mark = styled(m.theme.changed, " *")
		}
		c.rows[1+i] = mark
	}
	for _, col := range columns {
		if width >= col.minWidth {
			col.appendTo(c.rows, m, listed, width/3)
		}
	}
	c.rows[0] = c.rows[0].add(m.theme.faint, "value")
	for i, row := range listed {
		c.rows[1+i] = append(c.rows[1+i], row.summary...)
		if p.top+i == p.cursor {
			c.rows[1+i] = m.selected(p, c.rows[1+i], width)
		}
	}
	return c
}

// appendTo adds the column to the header and to a line for each listed message.
func (col column) appendTo(lines []line, m *model, listed []*listRow, widest int) {
	cells := []line{styled(m.theme.faint, col.title)}
	start := m.capture.Start()
	width := 0
	for _, row := range listed {
		cells = append(cells, styled(col.cell(m.theme, row, start)))
		width = max(width, cells[len(cells)-1].width())
	}
	if width == 0 {
		return
	}
	width = min(max(width, cells[0].width()), widest)
	for i, cell := range cells {
		if col.alignRight {
			cell = append(line(nil).pad(width-cell.width()), cell...)
		}
		lines[i] = append(lines[i], cell.fit(width)...).pad(2)
	}
}

func (m *model) whyEmpty() string {
	report := m.capture.Report()
	switch {
	case m.filter != nil && m.filter.scan.Busy():
		return "No message matches so far. Esc clears the filter."
	case m.filter != nil && m.capture.All.Len() > 0:
		return "No message matches. / changes the filter, and Esc clears it."
	case report.Err != nil:
		return report.Err.Error()
	case m.live() || m.indexing():
		return "Waiting for the first message…"
	default:
		return strings.Join(append([]string{"The input has no messages"}, report.Summary.Notes...), "; ") + "."
	}
}
