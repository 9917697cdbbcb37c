package cli

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/decode/world"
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
		}
		if at > 0 && len(files) > 1 {
			return usagef("--at names a frame of one input, and there are %d", len(files))
		}
		input.lastFrame = at
		run, err := input.open(files)
		if err != nil {
			return err
		}
		loaded := run.Options().Schema.Schema
		if !world.New(loaded).Possible() {
			return errors.New("the schema describes no entities: mark the field that identifies one with @key, or use entity(…)")
		}
		worlds := world.NewConnections(loaded)
		var changes *history
		if cmd.Flags().Changed("entity") {
			changes, err = newHistory(entity, format == "json")
			if err != nil {
				return err
			}
			defer changes.close()
			worlds.Watch = changes.add
		}
		run.showProgress()
		err = run.Each(func(r *decode.Result) error {
			if address.matches(r.Src) || address.matches(r.Dst) {
				worlds.Add(r)
			}
			return nil
		})
		if err != nil {
			return err
		}
		a.stderr.Stop()
		found := worlds.List()
		if found == nil && address.text != "" {
			return fmt.Errorf("no connection has the address %s; without --connection, they are listed", address.text)
		} else if found == nil {
			found = []*world.Connection{{World: world.New(loaded)}}
		}
		if changes != nil {
			err = changes.print(a, found[0].Number)
		} else {
			err = printWorld(a, found[0].World, format)
		}
		describeConnections(a, found)
		if len(found) > 0 && found[0].Forgotten > 0 {
			forgotten := terminal.Plural(found[0].Forgotten, "quiet connection")
			run.problem(forgotten + " had to be forgotten, so this world may lack its start; --connection follows only one")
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
		*e = endpoint{text: text, address: both.Addr().Unmap(), port: both.Port()}
		return nil
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		*e = endpoint{text: text, address: address.Unmap()}
		return nil
	}
	port, err := strconv.ParseUint(strings.TrimPrefix(text, ":"), 10, 16)
	if err != nil || port == 0 {
		return errors.New("expected IP:PORT, an IP address or a port")
	}
	*e = endpoint{text: text, port: uint16(port)}
	return nil
}

func (e *endpoint) matches(a netip.AddrPort) bool {
	return (!e.address.IsValid() || e.address == a.Addr().Unmap()) && (e.port == 0 || e.port == a.Port())
}
