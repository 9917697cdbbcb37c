package tui

import (
	"flag"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
)

var update = flag.Bool("update", false, "rewrite the screens in testdata")

const samples = "../captures/samples/"

// session drives a model as Bubble Tea would, and lets the background finish after each step.
type session struct {
	*model
	t      testing.TB
	copied string
	quit   bool
}

func testTheme(profile termenv.Profile) *theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(profile)
	return newTheme(renderer, "dark")
}

// start opens inputs at 80x24, without waiting for them. The schema's path may be empty.
func start(t testing.TB, schemaPath string, inputs ...decode.Input) *session {
	t.Helper()
	load := func() (*schema.Schema, error) {
		if schemaPath == "" {
			return schema.Parse("", "", schema.Options{})
		}
		return schema.Load(schemaPath, schema.Options{})
	}
	loaded, err := load()
	require.NoError(t, err)
	s := &session{t: t}
	config := Config{Inputs: inputs, Options: decode.Options{Schema: loaded}, Reload: load}
	s.model, err = newModel(config, testTheme(termenv.ANSI256), func(text string) error {
		s.copied = text
		return nil
	})
	require.NoError(t, err)
	t.Cleanup(s.close)
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	return s
}

func open(t testing.TB, schemaPath, input string) *session {
	t.Helper()
	return start(t, schemaPath, decode.Input{Name: input}).waitIdle()
}

func demo(t testing.TB) *session { return open(t, samples+"demo.pks", samples+"demo.pcapng") }

// openText opens a schema and messages in hex, one a line.
func openText(t testing.TB, source string, messages ...string) *session {
	return open(t, write(t, "game.pks", source), write(t, "game.hex", strings.Join(messages, "\n")))
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func (s *session) idle() bool {
	for _, scan := range s.scans() {
		if scan.Busy() {
			return false
		}
	}
	return len(s.tasks.pending) == 0 && !s.indexing()
}

// until wakes the model until a condition holds both before and after a wake-up.
func (s *session) until(holds func() bool) *session {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(200 * time.Microsecond) {
		before := holds()
		s.Update(wakeMsg{})
		if before && holds() {
			return s
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting at\n%s", s.screen())
		}
	}
}

func (s *session) waitIdle() *session {
	s.t.Helper()
	s.until(s.idle).View()
	return s
}

func (s *session) send(msg tea.Msg) *session {
	s.t.Helper()
	_, cmd := s.Update(msg)
	if cmd != nil {
		_, s.quit = cmd().(tea.QuitMsg)
	}
	return s.waitIdle()
}

var namedKeys = func() map[string]tea.KeyType {
	named := map[string]tea.KeyType{"space": tea.KeySpace}
	for key := tea.KeyF20; key <= tea.KeyBackspace; key++ {
		name := key.String()
		if len(name) > 1 && key != tea.KeyRunes {
			named[name] = key
		}
	}
	return named
}()

func keyNamed(name string) tea.KeyMsg {
	if key, named := namedKeys[name]; named {
		return tea.KeyMsg{Type: key}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// keys presses keys, written with spaces between. A word that names no key is typed letter by letter.
func (s *session) keys(names string) *session {
	s.t.Helper()
	for name := range strings.FieldsSeq(names) {
		for _, key := range splitKeys(keyNamed(name)) {
			s.send(key)
		}
	}
	return s
}

// answer replaces the text of the prompt, and submits it.
func (s *session) answer(text string) *session {
	s.t.Helper()
	require.NotNil(s.t, s.prompt, s.screen())
	return s.keys("ctrl+u").send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)}).keys("enter")
}

func (s *session) resize(width, height int) *session {
	return s.send(tea.WindowSizeMsg{Width: width, Height: height})
}

// clickOn clicks the first place on the screen that has some text.
func (s *session) clickOn(text string) *session {
	s.t.Helper()
	for y, row := range strings.Split(s.screen(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			x := ansi.StringWidth(before)
			return s.send(tea.MouseMsg{X: x, Y: y, Action: tea.MouseActionPress, Button: tea.MouseButtonLeft})
		}
	}
	s.t.Fatalf("no %q in\n%s", text, s.screen())
	return s
}

func (s *session) saveSchema(source string) *session {
	return s.saveFile(s.capture.Schema().Files[0], source)
}

// saveFile rewrites a file of the schema, and gives the model the two looks that it takes to notice.
func (s *session) saveFile(path, source string) *session {
	require.NoError(s.t, os.WriteFile(path, []byte(source), 0o666))
	later := time.Unix(0, s.watcher.stamps()[path].nanos).Add(2 * time.Second)
	require.NoError(s.t, os.Chtimes(path, later, later))
	for range 2 {
		s.Update(stampsOf(slices.Collect(maps.Keys(s.watcher.stamps()))))
	}
	return s.waitIdle()
}

func (s *session) screen() string {
	rows := strings.Split(ansi.Strip(s.View()), "\n")
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
	}
	return strings.Join(rows, "\n") + "\n"
}

// shows checks for texts on the screen, where any run of spaces counts as one.
func (s *session) shows(texts ...string) *session {
	s.t.Helper()
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(s.screen()), " "), text) {
			s.t.Fatalf("no %q in\n%s", text, s.screen())
		}
	}
	return s
}

// styledAs returns the runs of text on the screen that have a style.
func (s *session) styledAs(look style) (runs []string) {
	for _, after := range strings.Split(s.View(), string(look))[1:] {
		run, _, _ := strings.Cut(after, "\x1b")
		runs = append(runs, run)
	}
	return runs
}

// matches compares the screen with a file in testdata.
func (s *session) matches(name string) *session {
	s.t.Helper()
	path := filepath.Join("testdata", name+".txt")
	if *update {
		require.NoError(s.t, os.WriteFile(path, []byte(s.screen()), 0o666))
	}
	want, err := os.ReadFile(path)
	require.NoError(s.t, err)
	require.Equal(s.t, string(want), s.screen())
	return s
}
