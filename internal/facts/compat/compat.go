// Package compat compares two versions of a schema. A change breaks the wire if a message that
// the old version wrote may be refused by the new one, or be read as another value.
//
// A difference is a break unless a rule here shows that it is not. So each switch over a kind names the kinds that it
// knows, and what follows it is the verdict for any other.
package compat

import (
	"fmt"
	"io"
	"slices"

	"github.com/pktool/pktool/internal/base/terminal"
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

// deltaForm says how a delta, if there is one around a value, sends it.
type deltaForm uint8

const (
	noDelta       deltaForm = iota
	whole                   // in its plain form, but its zero value may stand for it
	changes                 // part by part, so its structure is on the wire too
	engineChanges           // by a native, which may take any of its parts apart
)

// place is what surrounds a value, as far as that decides which changes to it are safe.
type place struct {
	delta deltaForm
	last  bool // nothing follows it in its region
	// peeked says that its bits are those of other fields, so that its reserved ones need not be zero.
	peeked bool
}

// plain is the place of a part that is always sent in its plain form.
func (at place) plain(last bool) place {
	if at.delta == changes {
		at.delta = whole
	}
	at.last = last
	return at
}

// pair is two types that stand in the same place.
type pair struct {
	before, after *types.Type
	place
}

// partners is a relation between old and new things.
// One may have several, as when a struct is used twice and only one use changes.
type partners[T comparable] struct {
	pairs    map[[2]T]bool
	old, now map[T][]T // the partners of each old thing, and of each new one
}

func (p *partners[T]) add(was, is T) {
	if p.pairs == nil {
		p.pairs, p.old, p.now = map[[2]T]bool{}, map[T][]T{}, map[T][]T{}
	}
	if !p.has(was, is) {
		p.pairs[[2]T{was, is}] = true
		p.old[was] = append(p.old[was], is)
		p.now[is] = append(p.now[is], was)
	}
}

func (p *partners[T]) has(was, is T) bool { return p.pairs[[2]T{was, is}] }

// addOnly adds a pair, and reports whether neither has another partner.
func (p *partners[T]) addOnly(was, is T) bool {
	p.add(was, is)
	return len(p.old[was]) == 1 && len(p.now[is]) == 1
}

type comparison struct {
	changes  []Change
	reported map[Change]bool
	seen     map[pair]bool
	branches map[branchPair]bool
	reached  map[*types.Type]bool  // old types that have been compared
	unused   map[*types.Field]bool // new fields that no old message has: those of a new case or tail

	owners partners[*types.Type] // declared types that have been compared with each other
	fields partners[*types.Field]
	stmts  partners[*types.Stmt]
	tables partners[*types.Table]

	oldNames, newNames map[string]bool // of each version's declared types
	renames            []rename

	lets   map[[2]*types.Expr]bool // whether the values of two lets are the same
	bounds map[*types.Field]interval
	leaves map[*types.Type]int

	// Comparing expressions has to wait until the fields are paired. The first queue pairs some more.
	pairing, later []func()

	byNumber bool // the old version has entity(ids)
	byName   bool
	reorder  bool // a change of bit order has been reported
}

// Compare compares the protocols' messages, the components, and any other types that have the same name.
func Compare(before, after *types.Schema) Report {
	c := &comparison{
		changes: []Change{}, reported: map[Change]bool{}, seen: map[pair]bool{}, branches: map[branchPair]bool{},
		reached: map[*types.Type]bool{}, unused: map[*types.Field]bool{},
		oldNames: declarations(before), newNames: declarations(after),
		lets: map[[2]*types.Expr]bool{}, bounds: map[*types.Field]interval{}, leaves: map[*types.Type]int{},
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
	c.declared(before, after)
	for ; len(c.pairing) > 0; c.pairing = c.pairing[1:] {
		c.pairing[0]()
	}
	for ; len(c.later) > 0; c.later = c.later[1:] {
		c.later[0]()
	}
	c.judgeRenames()
	slices.SortStableFunc(c.changes, func(a, b Change) int { return types.Truth(b.Breaks).Compare(types.Truth(a.Breaks)) })
	report := Report{Changes: c.changes}
	for report.Breaking < len(c.changes) && c.changes[report.Breaking].Breaks {
		report.Breaking++
	}
	return report
}

// message compares two types that each have a region to themselves.
func (c *comparison) message(path string, was, is *types.Type) {
	c.types(path, pair{was, is, place{last: true}})
}

// declared compares the types that may be messages by -t: without a protocol all, and else those that it does not use.
func (c *comparison) declared(before, after *types.Schema) {
	anyType := before.Protocol.Roots() == nil
	for _, d := range before.Declared {
		isAlias := d.Type.Declaration != d.Name
		successor := after.Named[d.Name]
		if successor != nil && (anyType || isAlias || !c.reached[d.Type]) {
			c.message(d.Name, d.Type, successor)
		}
	}
	for _, d := range before.Declared {
		if anyType && !c.reached[d.Type] && !isComponent(before, d.Name) {
			c.breaks(d.Name, "was removed")
		}
	}
}

func declarations(s *types.Schema) map[string]bool {
	names := map[string]bool{}
	for _, t := range s.Types {
		names[t.Declaration] = true
	}
	return names
}

func isComponent(s *types.Schema, name string) bool {
	return slices.ContainsFunc(s.Components, func(c *types.Component) bool { return c.Name == name })
}

func (c *comparison) report(breaks bool, path, format string, args ...any) {
	change := (Change{path, fmt.Sprintf(format, args...), breaks})
	if !c.reported[change] {
		c.changes, c.reported[change] = append(c.changes, change), true
	}
}

func (c *comparison) breaks(path, format string, args ...any) { c.report(true, path, format, args...) }

func (c *comparison) notes(path, format string, args ...any) { c.report(false, path, format, args...) }

func (c *comparison) protocol(before, after *types.Protocol) {
	if before.Port != after.Port && before.Port != 0 && after.Port != 0 {
		c.notes("protocol", "the port was %d and is now %d", before.Port, after.Port)
	}
	c.transport(before, after)
	for _, from := range []types.Sender{types.Client, types.Server} {
		was, is := before.Root(from), after.Root(from)
		switch {
		case was == nil:
		case is == nil:
			c.breaks("protocol", "the %s's messages no longer have a type", from)
		default:
			c.message(was.Name, was, is)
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
		heir := byNumber[was.Number]
		if is == nil && heir != nil && !oldNames[heir.Name] {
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
			mayNotFit := is.ByteSpan >= 0 && !alwaysTakes(was.Type, is.ByteSpan)
			c.report(c.byNumber || mayNotFit, path, "had %s and now has %s", span(was), span(is))
		}
		c.message(was.Name, was.Type, is.Type)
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
