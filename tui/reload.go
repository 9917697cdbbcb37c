package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/types"
	"github.com/pktool/pktool/tui/internal/store"
)

// pollInterval is how often the schema's files are looked at. Polling sees every way that an editor saves.
const pollInterval = 100 * time.Millisecond

// schemaWatcher reloads the schema when one of its files changes.
type schemaWatcher struct {
	loaded  atomic.Pointer[stampsMsg] // at the last load; the poll reads it too
	seen    stampsMsg                 // at the last poll
	loading bool
	err     error // why the files as they are now are not in use
}

// stampsMsg is the state of each file. One that is missing has the zero stamp.
type stampsMsg map[string]stamp

type stamp struct{ nanos, size int64 }

func stampsOf(files []string) stampsMsg {
	stamps := stampsMsg{}
	for _, file := range files {
		if info, err := os.Stat(file); err != nil {
			stamps[file] = stamp{}
		} else if info.Mode().IsRegular() {
			stamps[file] = stamp{info.ModTime().UnixNano(), info.Size()}
		}
	}
	return stamps
}

func (w *schemaWatcher) stamps() stampsMsg {
	loaded := w.loaded.Load()
	if loaded != nil {
		return *loaded
	}
	return nil
}

// watch starts to watch files. Those that were watched keep their stamps, so that no save is missed.
func (w *schemaWatcher) watch(files []string) {
	stamps := stampsOf(files)
	maps.Copy(stamps, w.stamps())
	w.loaded.Store(&stamps)
}

// faultyFile finds the file of each fault in a schema's error. It may be an import that has never loaded.
var faultyFile = regexp.MustCompile(`(?m)^(\S.*?):\d+:\d+: `)

// poll returns a command that waits until the files are not as they were loaded.
func (w *schemaWatcher) poll(ctx context.Context) tea.Cmd {
	if len(w.stamps()) == 0 {
		return nil
	}
	return func() tea.Msg {
		for {
			time.Sleep(pollInterval)
			loaded := w.stamps()
			now := stampsOf(slices.Collect(maps.Keys(loaded)))
			if !maps.Equal(now, loaded) || ctx.Err() != nil {
				return now
			}
		}
	}
}

// compare reloads once the files have changed and then kept still for one poll, as an editor may save in steps.
func (w *schemaWatcher) compare(m *model, now stampsMsg) {
	still := maps.Equal(now, w.seen)
	w.seen = now
	if !still || w.loading || maps.Equal(now, w.stamps()) {
		return
	}
	w.loaded.Store(&now)
	w.loading = true
	config := m.config
	m.tasks.start(func(context.Context) func(*model) {
		var pipeline *decode.Pipeline
		var err error
		config.Options.Schema, err = config.Reload()
		if err == nil {
			pipeline, err = decode.Open(config.Inputs, config.Options)
		}
		return func(m *model) {
			w.loading = false
			w.err = err
			if err == nil {
				w.watch(config.Options.Schema.Files)
				w.err = m.usePipeline(pipeline)
			} else {
				for _, fault := range faultyFile.FindAllStringSubmatch(err.Error(), -1) {
					w.watch(fault[1:])
				}
			}
			if w.err != nil {
				m.notice = nil
			}
		}
	})
}

// usePipeline shows the messages under a new schema. If that has another port or transport, they are found anew.
func (m *model) usePipeline(p *decode.Pipeline) error {
	capture := m.capture.WithPipeline(p)
	protocol := &capture.Schema().Protocol
	changed := p.Port() != m.capture.Pipeline.Port() || transportOf(protocol) != transportOf(&m.capture.Schema().Protocol)
	done := "schema reloaded"
	if changed || protocol.Declared != nil { // any edit may change what a declared transport does
		inputs, err := m.inputsAgain()
		switch {
		case err != nil && changed:
			return fmt.Errorf("the port or the transport has changed, %w", err)
		case err != nil:
			done += ", but the messages are those that the old transport found"
		default:
			index, err := store.Open(inputs, p.Options(), m.tasks.notify)
			if err != nil {
				return err
			}
			m.capture.Close()
			m.shown = nil
			capture = store.NewCapture(index)
		}
	}
	m.setCapture(capture)
	m.showSuccess(done)
	m.refilter()
	return nil
}

// inputsAgain returns the inputs for indexing anew. Its error ends a sentence that says why that is needed.
func (m *model) inputsAgain() ([]decode.Input, error) {
	inputs, ok := rewound(m.config.Inputs)
	switch {
	case !ok:
		return nil, errors.New("but a pipe cannot be read again")
	case m.capture.Edits() > 0:
		return nil, errors.New("which would lose the edits: save them and start again")
	}
	return inputs, nil
}

// transportOf returns a text that differs between protocols whose transports or length prefixes do.
func transportOf(p *types.Protocol) string {
	if p.Prefix != nil {
		return p.Transport + " " + p.Prefix.Name + strconv.Itoa(int(p.Prefix.Order))
	}
	return p.Transport
}

// sizedReaderAt is an input in memory, such as a built-in sample.
type sizedReaderAt interface {
	io.ReaderAt
	Size() int64
}

// rewound returns inputs that start at their beginnings again, if all can.
func rewound(inputs []decode.Input) ([]decode.Input, bool) {
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if memory, ok := input.Reader.(sizedReaderAt); ok {
			inputs[i].Reader = io.NewSectionReader(memory, 0, memory.Size())
		} else if !store.IsFile(input) {
			return nil, false
		}
	}
	return inputs, true
}
