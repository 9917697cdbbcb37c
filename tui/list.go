package tui

import (
	"errors"
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"

	"github.com/pktool/pktool/tui/internal/store"
)

// toEnd is a move that reaches the end of any pane.
const toEnd = math.MaxInt32 / 2

// listPane has a row for each message that the filter keeps.
type listPane struct {
	scroller
	// goal moves the cursor towards a row that the background may not have reached.
	// It is called at each sync, until it reports that it is done.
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
		p.setGoal(nil)
	}
	number, exists := p.selection(m)
	if exists && p.goal == nil {
		p.anchor = number
	}
}

// setGoal replaces the goal, which stops following. Nil leaves the cursor where it is.
func (p *listPane) setGoal(goal func() bool) {
	p.goal = goal
	p.following = false
}

func (p *listPane) move(m *model, rows int) {
	p.setGoal(nil)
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
	p.setGoal(func() bool {
		length, closed := m.rows().State()
		p.cursor = max(length-1, 0)
		return closed
	})
	p.following = true
}

// goTo selects a message or, if the filter drops it, the next that it keeps.
func (p *listPane) goTo(m *model, number int) {
	p.anchor = number
	p.setGoal(func() bool {
		length, closed := m.rows().State()
		row, _ := m.rows().Find(number)
		p.cursor = clamp(row, 0, length-1)
		return row < length || closed
	})
}

// restoreCursor puts the cursor back on its message, after the rows have changed.
func (p *listPane) restoreCursor(m *model) {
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
	p.setGoal(func() bool {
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
				m.showError(fmt.Sprintf("frame %d has no message in this list; this is frame %d", frame, at))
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
	p.setGoal(func() bool {
		m.startFailureScan()
		busy := m.failureScan.Busy() || m.filter != nil && m.filter.scan.Busy() || m.indexing()
		scanned, _ := m.failureScan.Progress()
		if direction < 0 && busy && scanned < from {
			return false
		}
		failure, found := firstInBoth(m.failures, m.rows(), from+direction, direction)
		if found {
			p.cursor, _ = m.rows().Find(failure)
			m.loader.atFailure = true
			return true
		}
		if direction < 0 {
			m.showError("no error before this message")
		} else if !busy {
			m.showError("no error after this message")
		}
		return direction < 0 || !busy
	})
}

// firstInBoth returns the first message that two lists have, from a number on in a direction.
// Each list skips to the other's next message, until they agree.
func firstInBoth(a, b *store.List, from, direction int) (number int, found bool) {
	for {
		inA, found := a.Nearest(from, direction)
		if !found {
			return 0, false
		}
		inB, found := b.Nearest(inA, direction)
		if !found || inA == inB {
			return inB, found
		}
		from = inB
	}
}
