package tui

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/tui/internal/quietstart"
)

func init() { quietstart.Restore() }

// Config says what to browse.
type Config struct {
	Inputs []decode.Input
	// Options must have a schema, which may declare nothing. Where is the first filter.
	Options decode.Options
	// Reload loads the schema again, when one of its files has changed.
	Reload func() (*schema.Schema, error)
	// Theme is auto, dark or light.
	Theme string
}

// Run shows the interface on a terminal until the user leaves it or a signal ends it, and then restores the terminal.
// Keys come from standard input or, if that is not a terminal, from the controlling one.
func Run(terminal *os.File, config Config) error {
	if _, known := palettes[config.Theme]; !known {
		return errors.New("the theme must be auto, dark or light")
	}
	// The default renderer was made while the terminal was hidden from it: see internal/quietstart.
	theme := newTheme(lipgloss.NewRenderer(terminal, termenv.WithTTY(true)), config.Theme)
	m, err := newModel(config, theme, func(text string) error {
		_, err := terminal.WriteString(ansi.SetSystemClipboard(text))
		return err
	})
	if err != nil {
		return err
	}
	defer m.close()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	program := tea.NewProgram(m, tea.WithOutput(terminal), tea.WithAltScreen(), tea.WithMouseCellMotion(),
		tea.WithoutSignalHandler(), tea.WithFPS(120))
	defer context.AfterFunc(ctx, program.Quit)()
	if _, err := program.Run(); err != nil {
		return err
	}
	return m.capture.Report().Err
}
