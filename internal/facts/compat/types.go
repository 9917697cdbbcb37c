package compat

import (
	"math"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/types"
)

// types compares two types that stand in the same place. Path names that place in the report.
func (c *comparison) types(path string, p pair) {
	was, is := p.before, p.after
	c.reached[was] = true
	if c.seen[p] {
		return
	}
	if was.Declaration != "" && was.Kind == is.Kind {
		c.seen[p] = true
		path = was.Name
		c.owners.add(was, is)
	}
	if was.Order != is.Order && was.Kind == is.Kind && !c.orderReported {
		c.orderReported = true
		c.breaks(path, "the bit order changed")
	}
	if p.delta != noDelta && was.Class() == types.IntClass && is.Class() == types.IntClass {
		c.zeroValues(path, was, is)
	}
	switch {
	case was.Kind == types.Enum && is.Kind != types.Enum && is.Class() == types.IntClass:
		c.types(path, pair{before: was.Elem, after: is})
	case was.Kind != types.Enum && is.Kind == types.Enum && is.Open && was.Class() == types.IntClass:
		c.types(path, pair{before: was, after: is.Elem})
	case !sameForm(was, is):
		c.breaks(path, "was %s and is now %s", describe(was, is), describe(is, was))
	default:
		c.lengthAndArguments(path, p)
		known := c.contents(path, p)
		if !known {
			c.breaks(path, "%s is a kind of type that cannot be compared", was.Name)
		}
	}
}

// contents compares what is inside two types of one form, and reports whether it knows their kind.
func (c *comparison) contents(path string, p pair) (known bool) {
	was, is := p.before, p.after
	elements := func(at place) { c.types(path, pair{was.Elem, is.Elem, at}) }
	//exhaustive:enforce
	switch was.Kind {
	case types.Bool, types.Sizable, types.Bounded, types.Varint, types.Float, types.Quantized, types.Quat,
		types.Bytes, types.Bitstring, types.String, types.CString, types.Pad, types.Padded,
		types.Variant, types.Variants, types.Null:
		return true
	case types.Entity: // its components are compared once for all entities
		return true
	case types.Integer:
		if was.Max != is.Max {
			c.report(is.Max.Compare(was.Max) < 0, path, "was %s and is now %s, in the same bits", was.Name, is.Name)
		}
		return true
	case types.Scaled:
		elements(place{})
		if p.delta != noDelta && !sameRange(was, is) && was.Offset != 0 {
			c.breaks(path, "has another range, which may move a delta's zero value")
		}
		return true
	case types.Struct:
		c.structs(path, p)
		return true
	case types.Enum, types.Union:
		c.members(path, p)
		return true
	case types.List:
		c.lists(path, p)
		return true
	case types.Optional:
		elements(p.place)
		return true
	case types.Call:
		elements(p.plain(p.last))
		return true
	case types.Delta:
		elements(place{delta: changes, peeked: p.peeked})
		return true
	case types.Sized, types.Terminated, types.Compressed:
		elements(p.plain(true))
		return true
	case types.Via:
		c.types(path+" (its layer)", pair{was.Layer, is.Layer, p.plain(p.last)})
		elements(p.plain(true))
		return true
	case types.Peek:
		inside := p.plain(false)
		inside.peeked = true
		elements(inside)
		return true
	case types.Coded:
		c.codes(path, p)
		return true
	case types.Native:
		c.natives(path, p)
		return true
	case types.Invalid, types.Opaque, types.JSON: // only values have these
	}
	return false
}

// describe names t, and says what kind it is if the other type has the same name.
func describe(t, other *types.Type) string {
	if t.Name != other.Name {
		return t.Name
	}
	switch t.Kind {
	case types.Struct:
		return "a struct"
	case types.Enum:
		return "an enum"
	case types.Union:
		if t.Elem == nil {
			return "a union that is given its tag"
		}
		return "a union"
	}
	return t.Name
}

// sameForm compares everything about two types but their names and the types and expressions in them.
func sameForm(was, is *types.Type) bool {
	if was.Kind == types.Integer && was.Min != is.Min {
		return false
	}
	return was.Kind == is.Kind && was.Width == is.Width && was.Signed == is.Signed &&
		was.Swapped == is.Swapped && was.Reversed == is.Reversed &&
		was.Quantizer == is.Quantizer && was.Decimal == is.Decimal &&
		sameFloat(was.Step, is.Step) && sameFloat(was.Offset, is.Offset) &&
		was.Encoding == is.Encoding && was.Charset == is.Charset &&
		was.Algorithm == is.Algorithm && was.ByName == is.ByName &&
		was.Length.Kind == is.Length.Kind && (was.Length.Prefix == nil) == (is.Length.Prefix == nil) &&
		(was.Elem == nil) == (is.Elem == nil) && len(was.Args) == len(is.Args) &&
		was.Native == is.Native && (was.Kind != types.Native || len(was.TypeArgs) == len(is.TypeArgs))
}

func sameFloat(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }

// sameRange reports whether two numbers of one form have the same least and greatest values.
func sameRange(was, is *types.Type) bool {
	was, is = was.Shape, is.Shape
	switch {
	case was == nil || is == nil:
		return false
	case was.Kind == types.Scaled && is.Kind == types.Scaled:
		return sameRange(was.Elem, is.Elem)
	}
	return was.Min == is.Min && was.Max == is.Max
}

// zeroOf returns the zero value of an integer, or the tag of a union's.
func zeroOf(t *types.Type) types.Int {
	if len(t.Members) > 0 {
		return t.Members[0].Value
	}
	return types.Int{}.Clamp(t.Min, t.Max)
}

// zeroValues reports a break if a delta's zero value differs between two integers or unions.
func (c *comparison) zeroValues(path string, was, is *types.Type) {
	switch {
	case zeroOf(was) == zeroOf(is):
	case was.Members != nil && is.Members != nil:
		c.breaks(path, "has another first member, which is a delta's zero value")
	default:
		c.breaks(path, "a delta's zero value was %s and is now %s", zeroOf(was), zeroOf(is))
	}
}

func (c *comparison) lengthAndArguments(path string, p pair) {
	was, is := p.before, p.after
	c.later = append(c.later, func() {
		switch {
		case !c.sameExpr(was.Length.Count, is.Length.Count):
			c.breaks(path, "its length was %s and is now %s", text(was.Length.Count), text(is.Length.Count))
		case !c.sameExprs(was.Args, is.Args):
			c.breaks(path, "its arguments were (%s) and are now (%s)", texts(was.Args), texts(is.Args))
		}
	})
	if was.Length.Prefix != nil {
		at := place{peeked: p.peeked || was.Length.Kind == types.Until} // an end mark is looked for in each item
		c.types(path+" (its length)", pair{was.Length.Prefix, is.Length.Prefix, at})
	}
	if was.Length.Kind == types.UntilLast {
		c.lastMark(path, was, is)
	}
}

// lastMark compares the fields that end two [until last] lists, once those are paired.
func (c *comparison) lastMark(path string, was, is *types.Type) {
	c.later = append(c.later, func() {
		if !c.correspond(fieldsNamed(was.Length.Last, was), fieldsNamed(is.Length.Last, is)) {
			c.breaks(path, "ended at %s and now ends at %s, which is not the same field", was.Length.Last, is.Length.Last)
		}
	})
}

func (c *comparison) lists(path string, p pair) {
	was, is := p.before.Fields[0].Type, p.after.Fields[0].Type
	item := place{delta: p.delta, peeked: p.peeked}
	if wire.ChangeOf(p.before) == wire.Whole {
		item = p.plain(false)
	}
	c.types(path+"[]", pair{was, is, item})
	if p.before.Length.Kind == types.ToEnd && wire.LeastUnit(p.after) < wire.LeastUnit(p.before) {
		c.breaks(path, "an item may now take only %d bits, so spare bits may be read as one", is.MinBits)
	}
}

// natives compares the types that a native's Go code works with. What it does with them is not known.
func (c *comparison) natives(path string, p pair) {
	was, is, inside := p.before, p.after, p.plain(false)
	if was.Has(types.HasDelta) {
		inside.delta = engineChanges
	}
	for i, arg := range was.TypeArgs {
		c.types(path, pair{arg, is.TypeArgs[i], inside})
	}
	for i, part := range was.Parts {
		if part.Type != nil {
			c.types(path, pair{part.Type, is.Parts[i].Type, inside})
		}
	}
	c.types(path, pair{was.Elem, is.Elem, inside})
}

// members compares two enums or unions. Members are matched by name, and then by value.
func (c *comparison) members(path string, p pair) {
	was, is := p.before, p.after
	if was.Elem != nil {
		c.types(path, pair{before: was.Elem, after: is.Elem})
	}
	if was.Open && !is.Open {
		c.breaks(path, "is no longer @open")
	}
	if was.Kind == types.Union && p.delta != noDelta {
		c.zeroValues(path, was, is)
	}
	oldNames, unmatched := map[string]bool{}, map[string]int{}
	for _, m := range was.Members {
		oldNames[m.Name] = true
	}
	for i, m := range is.Members {
		unmatched[m.Name] = i
	}
	for i, m := range was.Members {
		at := path + "." + m.Name
		successor, found := unmatched[m.Name]
		if !found {
			successor = successorOf(was, i, is)
			if successor < 0 || oldNames[is.Members[successor].Name] {
				c.breaks(at, "was removed")
				continue
			}
			c.renames = append(c.renames, rename{in: scope{path, p}, from: m.Name, to: is.Members[successor].Name, member: true})
		}
		delete(unmatched, is.Members[successor].Name)
		value := is.Members[successor].Value
		switch {
		case isDefault(was, i) != isDefault(is, successor):
			c.breaks(at, "is the default member in only one version")
			continue
		case value != m.Value && !isDefault(was, i):
			c.breaks(at, "was renumbered from %s to %s", m.Value, value)
		}
		if was.Kind == types.Union {
			c.fields.add(was.Fields[i], is.Fields[successor])
			c.types(at, pair{was.Fields[i].Type, is.Fields[successor].Type, p.plain(p.last)})
		}
	}
	for i, m := range is.Members {
		_, added := unmatched[m.Name]
		switch {
		case !added || was.Open:
		case was.Default != nil && !isDefault(is, i):
			c.breaks(path+"."+m.Name, "was added with the tag %s, which old messages may have for %s", m.Value, was.Default.Name)
		default:
			c.notes(path+"."+m.Name, "was added, and old readers refuse it")
		}
	}
}

func isDefault(t *types.Type, member int) bool { return t.Default != nil && t.Default.Slot == member }

// successorOf returns the new member that has the tags of an old one, or -1. The number of a default member is no tag of its own.
func successorOf(was *types.Type, member int, is *types.Type) int {
	successor := is.Member(was.Members[member].Value)
	switch {
	case isDefault(was, member) && is.Default != nil:
		return is.Default.Slot
	case isDefault(was, member) || isDefault(is, successor):
		return -1
	}
	return successor
}
