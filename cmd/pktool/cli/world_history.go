package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/base/terminal"
)

// history holds an entity's changes on every connection, since the busiest is known only at the end.
// It keeps them in a temporary file, each line after its connection's number.
type history struct {
	entity string
	json   bool
	file   *os.File
	writer *bufio.Writer
}

func newHistory(entity string, json bool) (*history, error) {
	file, err := outfile.CreateTemp("pktool-history-")
	if err != nil {
		return nil, err
	}
	return &history{entity, json, file, bufio.NewWriter(file)}, nil
}

func (h *history) close() { outfile.RemoveTemp(h.file) }

func (h *history) add(r *decode.Result, change world.Change) {
	if change.Entity != h.entity {
		return
	}
	line := fmt.Appendf(nil, "%d ", r.Connection)
	when := r.Time.UTC()
	switch {
	case h.json:
		line = fmt.Appendf(line, `{"frame":%d`, r.Frame)
		if !r.Time.IsZero() {
			line = fmt.Appendf(line, `,"time":%q`, when.Format(time.RFC3339Nano))
		}
		line = append(change.AppendJSON(line), '}')
	case r.Time.IsZero():
		line = fmt.Appendf(line, "frame %d  %s", r.Frame, change)
	default:
		line = fmt.Appendf(line, "frame %d  %s  %s", r.Frame, when.Format("15:04:05.000"), change)
	}
	_, _ = h.writer.Write(append(line, '\n')) // Flush reports the error
}

// listSyntax is the text around and between the items of a list, and that of a list without any.
type listSyntax struct{ start, between, end, empty string }

// print writes one connection's changes: in JSON, as a list with an item on each line.
func (h *history) print(a *app, connection int) error {
	if err := h.writer.Flush(); err != nil {
		return err
	}
	in := bufio.NewReader(io.NewSectionReader(h.file, 0, math.MaxInt64))
	out := bufio.NewWriter(a.stdout)
	list := listSyntax{between: "\n", end: "\n"}
	if h.json {
		list = listSyntax{start: "[\n", between: ",\n", end: "\n]\n", empty: "[]\n"}
	}
	prefix := strconv.Itoa(connection) + " "
	found := false
	for {
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		change, ours := strings.CutPrefix(line[:len(line)-1], prefix)
		switch {
		case !ours:
		case found:
			fmt.Fprint(out, list.between, change)
		default:
			fmt.Fprint(out, list.start, change)
			found = true
		}
	}
	if found {
		fmt.Fprint(out, list.end)
	} else {
		fmt.Fprint(out, list.empty)
		a.notef("entity %s never appears on this connection", terminal.Escape(h.entity))
	}
	return out.Flush()
}
