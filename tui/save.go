package tui

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
)

func (m *model) askSave() {
	switch {
	case m.editor.cancelSave != nil:
		m.showError("a save is running")
		return
	case m.indexing() || m.filter != nil && m.filter.scan.Busy() && !m.live():
		m.showError("the list is not complete yet: save when it is")
		return
	case m.filter != nil && m.filter.scan.Err() != nil:
		m.showError("the filter did not finish: " + m.filter.scan.Err().Error())
		return
	case m.shown == nil:
		m.showError("there is no message to save")
		return
	}
	name := "edited"
	if m.capture.Edits() == 0 {
		name = "messages"
	}
	if m.capture.FitsCapture(&m.shown.Message) == nil {
		name += ".pcapng"
	} else {
		name += ".jsonl"
	}
	count := m.rows().Len()
	confirmed := "" // the path that the user was warned of
	m.ask("save "+terminal.Plural(count, "message")+" as", name, "A .pcapng capture, or .jsonl records", func(path string) error {
		path = expandHome(path)
		_, err := os.Lstat(path)
		if err == nil && path != confirmed {
			confirmed = path
			return errors.New("that file exists: enter again replaces it")
		}
		m.save(path, count)
		return nil
	})
}

// expandHome replaces a leading ~/ as a shell would.
func expandHome(path string) string {
	rest, inHome := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !inHome || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}

// save writes the first count listed messages in the background. If that fails, the prompt comes back with the reason.
func (m *model) save(path string, count int) {
	capture, rows, p := m.capture, m.rows(), m.prompt
	protected := slices.Clone(capture.Schema().Files)
	for _, input := range m.config.Inputs {
		if input.Reader == nil || input.Name == "-" {
			protected = append(protected, input.Name)
		}
	}
	count = min(count, rows.Len()) // a reloaded schema may have changed the rows under the prompt
	m.editor.cancelSave = m.tasks.start(func(ctx context.Context) func(*model) {
		err := capture.Save(ctx, path, rows, count, protected)
		return func(m *model) {
			m.editor.cancelSave = nil
			switch {
			case errors.Is(err, context.Canceled):
				m.showError("not saved")
			case err != nil:
				m.reopen(p, err)
			default:
				for number := range m.editor.unsaved {
					row, kept := rows.Find(number)
					if kept && row < count && m.capture == capture {
						delete(m.editor.unsaved, number)
					}
				}
				m.showSuccess("saved " + terminal.Plural(count, "message") + " to " + path)
			}
		}
	})
}
