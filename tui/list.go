package tui

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/types"
)

// toEnd is a move that reaches the end of any pane.
const toEnd = math.MaxInt32 / 2

// listPane has a row for each message that the filter keeps.
type listPane struct {
	scroller
	// goal moves the cursor to a place that the background may not have reached, until it reports that it is done.
	goal      func() (done bool)
	following bool // the goal is the last message
	// anchor is the message that the cursor is on its way to, or -1. It outlasts filters that match nothing.
	anchor int
}

// selection returns the number of the selected message.
func (p *listPane) selection(m *model) (number int, exists bool) {
	rows := m.rows()
	if p.cursor < rows.Len() {
		return rows.At(p.cursor), true
	}
	return 0, false
}

// visible returns the numbers of the messages on the screen.
func (p *listPane) visible(m *model) (numbers []int) {
	rows := m.rows()
	first, end := p.window(rows.Len(), max(m.heightOf(p)-1, 1))
	for row := first; row < end; row++ {
		numbers = append(numbers, rows.At(row))
	}
	return numbers
}

func (p *listPane) sync(m *model) {
	if p.goal != nil && p.goal() {
		p.goal, p.following = nil, false
	}
	number, exists := p.selection(m)
	if exists && p.goal == nil {
		p.anchor = number
	}
}

func (p *listPane) pursue(goal func() bool) { p.goal, p.following = goal, false }

func (p *listPane) move(m *model, rows int) {
	p.pursue(nil)
	if rows == toEnd {
		p.follow(m)
		return
	}
	p.cursor = clamp(p.cursor+rows, 0, m.rows().Len()-1)
}

func (p *listPane) click(m *model, _, y int) {
	row := p.top + y - 1
	if y > 0 && row < m.rows().Len() {
		p.move(m, row-p.cursor)
	}
}

// follow keeps the cursor on the last message for as long as more come.
func (p *listPane) follow(m *model) {
	p.goal, p.following = func() bool {
		length, closed := m.rows().State()
		p.cursor = max(length-1, 0)
		return closed
	}, true
}

// goTo selects a message or, if the filter drops it, the next that it keeps.
func (p *listPane) goTo(m *model, number int) {
	p.anchor = number
	p.pursue(func() bool {
		length, closed := m.rows().State()
		row, _ := m.rows().Find(number)
		p.cursor = clamp(row, 0, length-1)
		return row < length || closed
	})
}

// refind puts the cursor back on its message, once the rows are others.
func (p *listPane) refind(m *model) {
	p.cursor = 0
	if !p.following {
		p.goTo(m, p.anchor)
	}
}

func (m *model) askFrame() {
	m.ask("go to frame", "", "A number, as Wireshark counts frames", func(text string) error {
		frame, err := strconv.Atoi(strings.NewReplacer(",", "", "_", "", " ", "").Replace(text))
		if err != nil || frame < 1 {
			return errors.New("a frame is a whole number from 1")
		}
		m.list.goToFrame(m, frame)
		return nil
	})
}

// goToFrame selects the first message from a frame on. With several inputs, it looks in that of the selected message.
func (p *listPane) goToFrame(m *model, frame int) {
	if m.capture.All.Len() == 0 {
		return
	}
	from := min(p.anchor, m.capture.All.Len()-1)
	input, _ := m.capture.Place(from)
	p.pursue(func() bool {
		length, closed := m.rows().State()
		row := sort.Search(length, func(row int) bool {
			number := m.rows().At(row)
			name, at := m.capture.Place(number)
			if name == input {
				return at >= frame
			}
			return number > from
		})
		p.cursor = clamp(row, 0, length-1)
		if row == length && !closed {
			return false
		}
		if number, exists := p.selection(m); exists {
			name, at := m.capture.Place(number)
			if at != frame || name != input {
				m.complain(fmt.Sprintf("frame %d has no message in this list; this is frame %d", frame, at))
			}
		}
		return true
	})
}

// goToError selects the next message in a direction that the filter keeps and that does not decode.
func (p *listPane) goToError(m *model, direction int) {
	from, exists := p.selection(m)
	if !exists {
		return
	}
	p.pursue(func() bool {
		m.startSurvey()
		busy := m.survey.Busy() || m.filter != nil && m.filter.scan.Busy() || m.indexing()
		surveyed, _ := m.survey.Progress()
		if direction < 0 && busy && surveyed < from {
			return false
		}
		// Each list skips to the other's next message, until they agree.
		var kept int
		for failure, more := m.failures.Nearest(from+direction, direction); more; failure, more = m.failures.Nearest(kept, direction) {
			kept, more = m.rows().Nearest(failure, direction)
			if !more {
				break
			} else if kept == failure {
				p.cursor, _ = m.rows().Find(failure)
				m.loader.atFailure = true
				return true
			}
		}
		if direction < 0 {
			m.complain("no error before this message")
		} else if !busy {
			m.complain("no error after this message")
		}
		return direction < 0 || !busy
	})
}

func (t *theme) digest(r *decode.Result) *digest {
	d := &digest{Message: r.Message, size: len(r.Payload), failed: r.Err != nil}
	d.Payload, d.Record = nil, nil
	switch {
	case r.Err != nil:
		d.summary = styled(t.failure, r.Err.Error()).cut(summaryCells)
	case r.Root().Exists():
		d.summary = t.summary(r.Root())
	default:
		d.summary = styled(t.text, fmt.Sprintf("% x", r.Payload[:min(len(r.Payload), summaryCells/3)]))
	}
	return d
}

// column is a column of the list. One without any text is left out.
type column struct {
	title    string
	minWidth int // of the pane
	right    bool
	cell     func(t *theme, d *digest, start time.Time) (style, string)
}

var columns = []column{
	{"file", 100, false, func(t *theme, d *digest, _ time.Time) (style, string) { return t.faint, d.File }},
	{"frame", 0, true, func(_ *theme, d *digest, _ time.Time) (style, string) { return "", strconv.Itoa(d.Frame) }},
	{"time", 60, true, func(t *theme, d *digest, start time.Time) (style, string) {
		if d.Time.IsZero() {
			return "", ""
		}
		return t.faint, strconv.FormatFloat(d.Time.Sub(start).Seconds(), 'f', 3, 64)
	}},
	{"from", 0, false, func(t *theme, d *digest, _ time.Time) (style, string) {
		if d.From == types.Client {
			return t.client, d.From.String()
		}
		return t.server, d.From.String()
	}},
	{"source → destination", 120, false, func(t *theme, d *digest, _ time.Time) (style, string) { return t.faint, d.route() }},
	{"ch", 0, true, func(t *theme, d *digest, _ time.Time) (style, string) {
		if d.Channel < 0 {
			return "", ""
		}
		return t.faint, strconv.Itoa(d.Channel)
	}},
	{"bytes", 0, true, func(_ *theme, d *digest, _ time.Time) (style, string) { return "", strconv.Itoa(d.size) }},
}

func (d *digest) route() string {
	if !d.Src.IsValid() || !d.Dst.IsValid() {
		return ""
	}
	return d.Src.String() + " → " + d.Dst.String()
}

func (p *listPane) draw(m *model, width, _ int) content {
	c := content{title: styled("", "Messages")}
	numbers := p.visible(m)
	if len(numbers) == 0 {
		c.rows = m.remark(m.whyEmpty(), width)
		return c
	}
	c.aside = styled(m.theme.faint, terminal.Count(p.cursor+1)+" of "+terminal.Count(m.rows().Len()))
	c.rows = make([]line, 1+len(numbers))
	c.rows[0] = styled("", "  ")
	digests := make([]*digest, len(numbers))
	for i, number := range numbers {
		mark := styled("", "  ")
		digests[i] = m.loader.digests[number]
		if digests[i] == nil {
			name, frame := m.capture.Place(number)
			digests[i] = &digest{Message: decode.Message{File: name, Frame: frame, Channel: -1}, summary: styled(m.theme.faint, "…")}
		} else if digests[i].failed {
			mark = styled(m.theme.failure, " ✗")
		} else if m.capture.Edited(number) {
			mark = styled(m.theme.changed, " *")
		}
		c.rows[1+i] = mark
	}
	for _, col := range columns {
		if width >= col.minWidth {
			col.appendTo(c.rows, m, digests, width/3)
		}
	}
	c.rows[0] = c.rows[0].add(m.theme.faint, "value")
	for i, d := range digests {
		c.rows[1+i] = append(c.rows[1+i], d.summary...)
		if p.top+i == p.cursor {
			c.rows[1+i] = m.selected(p, c.rows[1+i], width)
		}
	}
	return c
}

// appendTo adds the column to the header and to a row for each digest.
func (col column) appendTo(rows []line, m *model, digests []*digest, widest int) {
	cells, width, start := []line{styled(m.theme.faint, col.title)}, 0, m.capture.Start()
	for _, d := range digests {
		cells = append(cells, styled(col.cell(m.theme, d, start)))
		width = max(width, cells[len(cells)-1].width())
	}
	if width == 0 {
		return
	}
	width = min(max(width, cells[0].width()), widest)
	for i, cell := range cells {
		if col.right {
			cell = append(line(nil).pad(width-cell.width()), cell...)
		}
		rows[i] = append(rows[i], cell.fit(width)...).pad(2)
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
