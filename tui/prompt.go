package tui

import (
	"errors"
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"
)

// prompt takes a line of text in the two rows at the bottom. While it is open, it has every key.
type prompt struct {
	label, hint string
	input       textinput.Model // it edits; draw shows the text, so that it is escaped and can be marked
	submit      func(string) error
	err         error

	// These are optional. Complete is given the text before the cursor, and returns the words that may end it.
	check    func(string) error
	complete func(before string) (typed string, words []string)
	history  []string

	offered  []string // the words that Tab is going through
	choice   int      // among those
	recalled int      // how far back in the history
}

// positionError is an error at a character of the prompt's text.
type positionError struct {
	at      int
	message string
}

func (e positionError) Error() string { return e.message }

// ask opens a prompt. It closes when submit returns nil, and shows the error otherwise.
func (m *model) ask(label, text, hint string, submit func(string) error) *prompt {
	input := textinput.New()
	input.KeyMap.Paste.SetEnabled(false) // it would run a program; the terminal's own paste works
	input.Cursor.SetMode(cursor.CursorStatic)
	input.Focus()
	input.SetValue(text)
	m.prompt = &prompt{label: label, hint: hint, input: input, submit: submit}
	return m.prompt
}

// reopen brings back a prompt whose work failed in the background.
func (m *model) reopen(p *prompt, err error) {
	p.err = err
	m.prompt = p
}

func (p *prompt) press(m *model, key tea.KeyMsg) {
	offered, before := p.offered, p.input.Value()
	p.offered = nil
	switch key.Type {
	case tea.KeyEsc, tea.KeyCtrlC:
		m.prompt = nil
	case tea.KeyEnter:
		p.err = p.submit(strings.TrimSpace(p.input.Value()))
		if p.err == nil {
			m.prompt = nil
		}
		return
	case tea.KeyTab:
		p.cycle(offered, 1)
	case tea.KeyShiftTab:
		p.cycle(offered, -1)
	case tea.KeyUp, tea.KeyCtrlP:
		p.recall(1)
	case tea.KeyDown, tea.KeyCtrlN:
		p.recall(-1)
	default:
		p.input, _ = p.input.Update(key)
	}
	text := p.input.Value()
	if text != before {
		p.err = nil
		if p.check != nil && strings.TrimSpace(text) != "" {
			p.err = p.check(text)
		}
	}
}

func (p *prompt) recall(by int) {
	if len(p.history) == 0 {
		return
	}
	p.recalled = clamp(p.recalled+by, 0, len(p.history))
	text := ""
	if p.recalled > 0 {
		text = p.history[len(p.history)-p.recalled]
	}
	p.input.SetValue(text)
	p.input.CursorEnd()
}

func (p *prompt) completions() (typed string, words []string) {
	if p.complete == nil {
		return "", nil
	}
	return p.complete(string([]rune(p.input.Value())[:p.input.Position()]))
}

// cycle puts the next completion in place of the word before the cursor.
func (p *prompt) cycle(offered []string, by int) {
	typed, words := p.completions()
	switch {
	case len(offered) > 1:
		typed = offered[p.choice]
		words = offered
		p.choice = (p.choice + by + len(offered)) % len(offered)
	case len(words) == 0:
		return
	case by < 0:
		p.choice = len(words) - 1
	default:
		p.choice = 0
	}
	text, at := []rune(p.input.Value()), p.input.Position()
	head := string(text[:at-len([]rune(typed))]) + words[p.choice]
	p.input.SetValue(head + string(text[at:]))
	p.input.SetCursor(len([]rune(head)))
	p.offered = words
}

func (p *prompt) draw(m *model) []string {
	t := m.theme
	text, at := []rune(p.input.Value()+" "), p.input.Position()
	label := styled(t.accent, " "+p.label+" ").cut(m.width / 2)
	first := max(at-m.width, 0)
	for styled("", string(text[first:at+1])).width() > m.width-label.width()-2 && first < at {
		first++
	}
	typed, words := p.completions()
	if len(p.offered) > 1 {
		words = p.offered
	}
	// While a word is being typed, its completions say more than the error that it is not one yet.
	midWord := typed != "" || strings.HasSuffix(p.input.Value(), ".")
	completing := len(words) > 0 && (len(p.offered) > 1 || p.err == nil || midWord)
	located, isLocated := errors.AsType[positionError](p.err)

	top := label
	for i := first; i < min(len(text), first+m.width); i++ {
		look := style("")
		if i == at {
			look = t.bar
		} else if isLocated && !completing && i == located.at {
			look = t.failedBit
		}
		top = top.add(look, string(text[i]))
	}
	below := styled(t.faint, " "+p.hint)
	switch {
	case completing:
		below = p.drawWords(t, words, m.width)
	case isLocated && located.at >= first:
		column := label.width() + styled("", string(text[first:min(located.at, len(text))])).width()
		message := styled(t.failure, located.message)
		if column+2+message.width() <= m.width {
			below = append(line(nil).pad(column).add(t.failure, "^ "), message...)
		} else {
			below = append(styled("", " "), message...)
		}
	case p.err != nil:
		below = styled(t.failure, " "+p.err.Error())
	}
	return []string{top.cut(m.width).String(), below.cut(m.width).String()}
}

func (p *prompt) drawWords(t *theme, words []string, width int) line {
	l := styled(t.strong, " tab")
	first := 0
	for len(p.offered) > 1 && len(strings.Join(words[first:p.choice+1], "  ")) > width-8 && first < p.choice {
		first++
	}
	for i := first; i < min(len(words), first+width/3); i++ {
		look := t.faint
		if len(p.offered) > 1 && i == p.choice {
			look = t.bar
		}
		l = l.pad(2).add(look, words[i])
	}
	return l
}
