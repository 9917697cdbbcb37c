package tui

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
)

// problemsPane tells what belongs to no message: the schema's errors, damage in the input, and notes on it.
type problemsPane struct{ table }

// readErrors returns the failures to read that have cut the index or a scan short.
func (m *model) readErrors() (texts []string) {
	errs := []error{m.capture.Report().Err}
	for _, scan := range m.scans() {
		errs = append(errs, scan.Err())
	}
	for _, err := range errs {
		if err != nil && !slices.Contains(texts, err.Error()) {
			texts = append(texts, err.Error())
		}
	}
	return texts
}

func (p *problemsPane) draw(m *model, width, height int) content {
	var rows []line
	section := func(title string, look style, texts []string) {
		if len(texts) > 0 {
			rows = append(rows, styled(m.theme.strong, " "+title))
		}
		for _, text := range texts {
			for _, l := range wrapped(look, text, width-4) {
				rows = append(rows, append(styled("", "   "), l...))
			}
		}
	}
	if err := m.watcher.err; err != nil {
		lines := strings.Split(strings.ReplaceAll(err.Error(), "\t", "    "), "\n")
		section("The schema was not reloaded; the last good one stays", m.theme.failure, lines)
	}
	report := m.capture.Report()
	damage := m.readErrors()
	for _, problem := range report.Problems {
		damage = append(damage, problem.String())
	}
	more := report.ProblemCount - len(report.Problems)
	if more > 0 {
		damage = append(damage, "and "+terminal.Plural(more, "more problem"))
	}
	section("Damage in the input", m.theme.failure, damage)
	count := m.failures.Len()
	if count > 0 {
		text := terminal.Plural(count, "message") + " did not decode. n goes to the next, and the filter $error lists them."
		section("Errors", "", []string{text})
	}
	if rows == nil {
		rows = m.placeholder("No problem has been found.", width)
	}
	notes := slices.Clone(report.Summary.Notes)
	for _, contents := range report.Summary.Captures {
		notes = append(notes, contents.String())
		if contents.Transport != "" && contents.Transport != m.capture.Schema().Protocol.Transport {
			notes = append(notes, contents.Hint())
		}
	}
	section("Notes", "", notes)
	visible := p.rows(m, p, nil, len(rows), width, height, func(i int) line { return rows[i] })
	return content{title: styled("", "Problems"), rows: visible}
}
