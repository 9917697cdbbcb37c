// Package compat compares two versions of a schema. A change breaks the wire if a message that
// the old version wrote may be refused by the new one, or be read as another value.
package compat

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/pktool/pktool/internal/terminal"
	"github.com/pktool/pktool/schema/types"
)

// Change is a difference between two versions of a schema.
type Change struct {
	Path    string `json:"path"` // a type and a field in it, under their old names
	Message string `json:"message"`
	// Breaks is false for a change that old messages survive, though old readers may not accept new ones.
	Breaks bool `json:"breaks"`
}

// Report lists the changes from one version to the next, those that break the wire first.
type Report struct {
	Breaking int      `json:"breaking"`
	Changes  []Change `json:"changes"`
}

// Print writes a line for each change, and the verdict.
func (r Report) Print(w io.Writer) error {
	var text string
	for _, c := range r.Changes {
		text += map[bool]string{true: "breaks: ", false: "note: "}[c.Breaks] + terminal.Escape(c.Path+": "+c.Message) + "\n"
	}
	switch r.Breaking {
	case 0:
		text += "no change breaks the wire"
	case 1:
		text += "1 change breaks the wire"
	default:
		text += fmt.Sprint(r.Breaking, " changes break the wire")
	}
	_, err := fmt.Fprintln(w, text)
	return err
}

// pair is two types that stand in the same place. Under a delta, their structure is on the wire too.
type pair struct {
	before, after *types.Type
	inDelta       bool
}

type comparison struct {
	changes  []Change
	seen     map[pair]bool
	reached  map[*types.Type]bool          // old types that have been compared
	fields   map[*types.Field]*types.Field // old to new
	tables   map[*types.Table]*types.Table
	exprs    map[[2]*types.Expr]bool
	reported map[Change]bool
	later    []func() // comparisons of expressions, which need all the fields paired
	byNumber bool     // the old version has entity(ids)
	byName   bool
	reorder  bool // a change of bit order has been reported
}

// Compare compares the protocols' messages, the components, and any other types that have the same name.
func Compare(before, after *types.Schema) Report {
	c := &comparison{
		changes: []Change{},
		seen:    map[pair]bool{}, reached: map[*types.Type]bool{}, exprs: map[[2]*types.Expr]bool{}, reported: map[Change]bool{},
		fields: map[*types.Field]*types.Field{}, tables: map[*types.Table]*types.Table{},
	}
	for _, t := range before.Types {
		c.byName = c.byName || t.Kind == types.Entity && t.ByName
		c.byNumber = c.byNumber || t.Kind == types.Entity && !t.ByName
	}
	if !c.byName && !c.byNumber { // the components are for Go code or a library, which may tag them either way
		c.byName, c.byNumber = true, true
	}
	c.protocol(&before.Protocol, &after.Protocol)
	c.components(before.Components, after.Components)
	for _, d := range before.Declared {
		if successor := after.Named[d.Name]; successor != nil && !c.reached[d.Type] {
			c.types(d.Name, pair{before: d.Type, after: successor})
		}
	}
	for _, d := range before.Declared {
		if !c.reached[d.Type] && before.Protocol.Roots() == nil && !isComponent(before, d.Name) {
			c.breaks(d.Name, "was removed")
		}
	}
	for _, compare := range c.later {
		compare()
	}
	slices.SortStableFunc(c.changes, func(a, b Change) int { return types.Truth(b.Breaks).Compare(types.Truth(a.Breaks)) })
	report := Report{Changes: c.changes}
	for report.Breaking < len(c.changes) && c.changes[report.Breaking].Breaks {
		report.Breaking++
	}
	return report
}

func isComponent(s *types.Schema, name string) bool {
	return slices.ContainsFunc(s.Components, func(c *types.Component) bool { return c.Name == name })
}

func (c *comparison) report(breaks bool, path, format string, args ...any) {
	if change := (Change{path, fmt.Sprintf(format, args...), breaks}); !c.reported[change] {
		c.changes, c.reported[change] = append(c.changes, change), true
	}
}

func (c *comparison) breaks(path, format string, args ...any) { c.report(true, path, format, args...) }

func (c *comparison) notes(path, format string, args ...any) { c.report(false, path, format, args...) }

func (c *comparison) protocol(before, after *types.Protocol) {
	if before.Port != after.Port && before.Port != 0 && after.Port != 0 {
		c.notes("protocol", "the port was %d and is now %d", before.Port, after.Port)
	}
	if was, is := cmp.Or(before.Transport, "udp"), cmp.Or(after.Transport, "udp"); before.Prefix != nil && after.Prefix != nil {
		c.types("protocol.transport", pair{before: before.Prefix, after: after.Prefix})
	} else if was != is {
		c.breaks("protocol", "the transport was %s and is now %s", was, is)
	}
	for _, from := range []types.Sender{types.Client, types.Server} {
		switch was, is := before.Root(from), after.Root(from); {
		case was == nil:
		case is == nil:
			c.breaks("protocol", "the %s's messages no longer have a type", from)
		default:
			c.types(was.Name, pair{before: was, after: is})
		}
	}
}

func (c *comparison) components(before, after []*types.Component) {
	oldNames, byName, byNumber := map[string]bool{}, map[string]*types.Component{}, map[uint64]*types.Component{}
	for _, was := range before {
		oldNames[was.Name] = true
	}
	for _, is := range after {
		byName[is.Name], byNumber[is.Number] = is, is
	}
	for _, was := range before {
		path, is := "component "+was.Name, byName[was.Name]
		if heir := byNumber[was.Number]; is == nil && heir != nil && !oldNames[heir.Name] {
			is = heir
			c.report(c.byName, path, "was renamed to %s", is.Name)
		}
		if is == nil {
			c.breaks(path, "was removed")
			continue
		}
		delete(byName, is.Name)
		if was.Number != is.Number {
			c.report(c.byNumber, path, "was renumbered from %d to %d", was.Number, is.Number)
		}
		if was.ByteSpan != is.ByteSpan {
			c.report(c.byNumber || is.ByteSpan >= 0 && !alwaysTakes(was.Type, is.ByteSpan), path, "had %s and now has %s", span(was), span(is))
		}
		c.types(was.Name, pair{before: was.Type, after: is.Type})
	}
	for _, is := range after {
		if byName[is.Name] != nil && is.ByteSpan >= 0 && c.byNumber {
			c.notes("component "+is.Name, "was added with a bytespan, so old readers cannot skip it by number")
		}
	}
}

func alwaysTakes(t *types.Type, size int) bool {
	return t.MinBits > 8*int64(size-1) && t.MaxBits <= 8*int64(size)
}

func span(c *types.Component) string {
	if c.ByteSpan < 0 {
		return "no bytespan"
	}
	return fmt.Sprintf("a bytespan of %d", c.ByteSpan)
}
