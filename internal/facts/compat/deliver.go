package compat

import (
	"cmp"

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
