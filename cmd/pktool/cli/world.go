package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/internal/base/terminal"
)

func worldCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "world [FILE...]",
		Short: "Show the entities' state at any frame, or one entity's history",
		Long: `Rebuild one connection's entities from its messages: structs with a @key, deltas, entity
packets, and the messages of Unity and Replecs. What the capture never showed is marked unknown.`,
		Example: `  pktool world --demo
  pktool world match.pcapng -s game.pks --at 4000 --connection 192.0.2.7:50000
  pktool world match.pcapng -s game.pks --entity 65`,
	}
	var format, entity string
	var address endpoint
	var at int
	addFormat(cmd, &format, "text", "json")
	addNumber(cmd, &at, "at", "stop after frame N", 1, math.MaxInt)
	cmd.Flags().StringVar(&entity, "entity", "", "print the history of the entity with this `ID`")
	cmd.Flags().Var(&address, "connection", "the connection with this `ADDR`: IP:PORT, an IP or a port; the busiest by default")
	input := addInputFlags(a, cmd)

	cmd.RunE = func(_ *cobra.Command, files []string) error {
		if !input.hasSchema() {
			return errNoSchema
		} else if input.lastFrame = at; at > 0 && len(files) > 1 {
			return usagef("--at names a frame of one input, and there are %d", len(files))
		}
		run, err := input.open(files)
		if err != nil {
			return err
		}
		loaded := run.Options().Schema.Schema
		if !world.New(loaded).Possible() {
			return errors.New("the schema describes no entities: mark the field that identifies one with @key, or use entity(…)")
		}
		worlds := world.NewConnections(loaded)
		var story *history
		if cmd.Flags().Changed("entity") {
			story, err = newHistory(entity, format == "json")
			if err != nil {
				return err
			}
			defer story.close()
			worlds.Watch = story.add
		}
		run.showProgress()
		if err := run.Each(func(r *decode.Result) error {
			if address.matches(r.Src) || address.matches(r.Dst) {
				worlds.Add(r)
			}
			return nil
		}); err != nil {
			return err
		}
		a.stderr.Stop()
		found := worlds.List()
		if found == nil && address.text != "" {
			return fmt.Errorf("no connection has the address %s; without --connection, they are listed", address.text)
		} else if found == nil {
			found = []*world.Connection{{World: world.New(loaded)}}
		}
		if story != nil {
			err = story.print(a, found[0].Number)
		} else {
			err = printWorld(a, found[0].World, format)
		}
		describeConnections(a, found)
		if len(found) > 0 && found[0].Forgotten > 0 {
			run.problem(terminal.Plural(found[0].Forgotten, "quiet connection") + " had to be forgotten, so this world may lack its start; " +
				"--connection follows only one")
		}
		return run.finish(err, listFailures)
	}
	return cmd
}

func printWorld(a *app, w *world.World, format string) error {
	out := bufio.NewWriter(a.stdout)
	if format == "json" {
		fmt.Fprintf(out, "%s\n", w.AppendJSON(nil))
	} else if w.Len() == 0 {
		a.notef("there is no entity")
	} else {
		fmt.Fprintln(out, strings.Join(w.Lines(terminal.Colour(a.stdout)), "\n"))
	}
	return out.Flush()
}

// describeConnections names the connection that was shown, which is the first, if there are others.
func describeConnections(a *app, found []*world.Connection) {
	const named = 8
	var names []string
	for _, c := range found[:min(len(found), 1+named)] {
		name := "messages without addresses"
		if c.Ends[0].IsValid() {
			name = c.Ends[0].String()
		}
		if c.File != "" {
			name += " in " + c.File
		}
		names = append(names, terminal.Escape(name)+" ("+terminal.Plural(c.Counts().Messages, "message")+")")
	}
	more := len(found) - len(names)
	if more > 0 {
		names = append(names, terminal.Count(more)+" more")
	}
	if len(found) > 1 {
		a.notef("this is the world of %s; --connection chooses another: %s", names[0], terminal.List(names[1:], "or"))
	}
	count := found[0].Counts().Anonymous
	if count > 0 {
		a.notef("left out %s without an identifier", terminal.Plural(count, "entity packet"))
	}
}

// endpoint is a flag that takes an address, a port, or both. Without either it matches everything.
type endpoint struct {
	text    string
	address netip.Addr
	port    uint16
}

func (e *endpoint) Type() string   { return "ADDR" }
func (e *endpoint) String() string { return e.text }

func (e *endpoint) Set(text string) error {
	if both, err := netip.ParseAddrPort(text); err == nil {
		*e = endpoint{text, both.Addr().Unmap(), both.Port()}
	} else if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		*e = endpoint{text, address.Unmap(), 0}
	} else if port, err := strconv.ParseUint(strings.TrimPrefix(text, ":"), 10, 16); err == nil && port > 0 {
		*e = endpoint{text: text, port: uint16(port)}
	} else {
		return errors.New("expected IP:PORT, an IP address or a port")
	}
	return nil
}

func (e *endpoint) matches(a netip.AddrPort) bool {
	return (!e.address.IsValid() || e.address == a.Addr().Unmap()) && (e.port == 0 || e.port == a.Port())
}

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
	line, when := fmt.Appendf(nil, "%d ", r.Connection), r.Time.UTC()
	switch {
	case h.json && r.Time.IsZero():
		line = append(change.AppendJSON(fmt.Appendf(line, `{"frame":%d`, r.Frame)), '}')
	case h.json:
		line = append(change.AppendJSON(fmt.Appendf(line, `{"frame":%d,"time":%q`, r.Frame, when.Format(time.RFC3339Nano))), '}')
	case r.Time.IsZero():
		line = fmt.Appendf(line, "frame %d  %s", r.Frame, change)
	default:
		line = fmt.Appendf(line, "frame %d  %s  %s", r.Frame, when.Format("15:04:05.000"), change)
	}
	_, _ = h.writer.Write(append(line, '\n')) // Flush reports the error
}

// print writes one connection's changes: in JSON, as a list with an item on each line.
func (h *history) print(a *app, connection int) error {
	if err := h.writer.Flush(); err != nil {
		return err
	}
	in, out := bufio.NewReader(io.NewSectionReader(h.file, 0, math.MaxInt64)), bufio.NewWriter(a.stdout)
	first, between, last, none := "", "\n", "\n", ""
	if h.json {
		first, between, last, none = "[\n", ",\n", "\n]\n", "[]\n"
	}
	prefix, before, after := strconv.Itoa(connection)+" ", first, none
	for {
		line, err := in.ReadString('\n')
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if change, ours := strings.CutPrefix(line[:len(line)-1], prefix); ours {
			fmt.Fprint(out, before, change)
			before, after = between, last
		}
	}
	fmt.Fprint(out, after)
	if after == none {
		a.notef("entity %s never appears on this connection", terminal.Escape(h.entity))
	}
	return out.Flush()
}
