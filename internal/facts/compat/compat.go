// Package compat compares two versions of a schema. A change breaks the wire if a message that
// the old version wrote may be refused by the new one, or be read as another value.
//
// A difference is a break unless a rule here shows that it is not. So each switch over a kind names the kinds that it
// knows, and what follows it is the verdict for any other.
//
// [Compare] walks the two versions side by side from each message type. On the way it pairs old types, fields and
// statements with new ones. Whether two expressions are the same depends on those pairs, so that is queued and decided
// at the end, and so are renames. Throughout, was and before are the old version, and is and after the new.
//
// The files:
//
//	compat.go, report.go  the state of a comparison, its order of work, and its result
//	protocol.go           the roots, the components, the transport and @deliver
//	types.go, codes.go    two types, by kind
//	structs.go            which statements of two structs correspond
//	statements.go         two statements that do, with lets.go for lets and @write
//	unordered.go          lets and checks, which take no bits and so may move
//	nested.go             fields that have moved into or out of a nested struct
//	reserved.go           fields that take the place of reserved bits
//	renames.go            whether a new name is harmless
//	expr.go               whether two expressions are the same
//	mayfail.go            whether a new expression may fail on old messages, by interval arithmetic
package compat

import (
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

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

// comparison is the state of one call of Compare.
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

	lets   map[[2]*types.Expr]bool   // whether the values of two lets are the same
	bounds map[*types.Field]interval // of each let without a type
	leaves map[*types.Type]int       // the answers of flatLength, for structs

	// Comparing expressions has to wait until the fields are paired. The first queue pairs some more.
	pairing, later []func()

	byNumber      bool // the old version has entity(ids)
	byName        bool // it has entity(names)
	orderReported bool // a change of bit order has been reported
}

// Compare compares the protocols' messages, the components, and any other types that have the same name.
func Compare(before, after *types.Schema) Report {
	c := &comparison{
		reported: map[Change]bool{},
		seen:     map[pair]bool{},
		branches: map[branchPair]bool{},
		reached:  map[*types.Type]bool{},
		unused:   map[*types.Field]bool{},
		oldNames: declarations(before),
		newNames: declarations(after),
		lets:     map[[2]*types.Expr]bool{},
		bounds:   map[*types.Field]interval{},
		leaves:   map[*types.Type]int{},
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
	return reportOf(c.changes)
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
	change := Change{path, fmt.Sprintf(format, args...), breaks}
	if !c.reported[change] {
		c.changes = append(c.changes, change)
		c.reported[change] = true
	}
}

func (c *comparison) breaks(path, format string, args ...any) { c.report(true, path, format, args...) }

func (c *comparison) notes(path, format string, args ...any) { c.report(false, path, format, args...) }
