package compat

import (
	"cmp"
	"fmt"

	"github.com/pktool/pktool/schema/types"
)

func (c *comparison) transport(before, after *types.Protocol) {
	const path = "protocol.transport"
	was, is := cmp.Or(before.Transport, "udp"), cmp.Or(after.Transport, "udp")
	switch {
	case before.Prefix != nil && after.Prefix != nil:
		c.types(path, pair{before: before.Prefix, after: after.Prefix})
	case before.Declared != nil && after.Declared != nil && before.Declared.Stream == after.Declared.Stream:
		c.types(before.Declared.Type.Name, pair{before.Declared.Type, after.Declared.Type, place{last: !before.Declared.Stream}})
	case was != is:
		c.breaks("protocol", "the transport was %s and is now %s", was, is)
	}
}

// delivery compares the @deliver of two fields, either of which may have none.
func (c *comparison) delivery(path string, was, is *types.Delivery) {
	switch {
	case was == nil && is == nil:
		return
	case was == nil || is == nil:
		c.breaks(path, "has a @deliver in only one version")
		return
	case (was.As == nil) != (is.As == nil):
		c.breaks(path, "is delivered as the protocol's root in only one version")
	case was.As != nil:
		c.message(was.As.Name, was.As, is.As)
	}
	c.later = append(c.later, func() {
		if !c.sameExprs(was.Steps[:], is.Steps[:]) || was.Wraps != is.Wraps || !c.sameExprs(was.Args, is.Args) {
			c.breaks(path, "its @deliver has changed")
		}
	})
}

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
	oldNames := map[string]bool{}
	byName := map[string]*types.Component{}
	byNumber := map[uint64]*types.Component{}
	for _, was := range before {
		oldNames[was.Name] = true
	}
	for _, is := range after {
		byName[is.Name], byNumber[is.Number] = is, is
	}
	for _, was := range before {
		path, is := "component "+was.Name, byName[was.Name]
		successor := byNumber[was.Number]
		if is == nil && successor != nil && !oldNames[successor.Name] {
			is = successor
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
			c.report(c.byNumber || mayNotFit, path, "had %s and now has %s", describeByteSpan(was), describeByteSpan(is))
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

func describeByteSpan(c *types.Component) string {
	if c.ByteSpan < 0 {
		return "no bytespan"
	}
	return fmt.Sprintf("a bytespan of %d", c.ByteSpan)
}
