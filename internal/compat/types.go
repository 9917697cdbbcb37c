package compat

import (
	"github.com/pktool/pktool/schema/types"
)

func (c *comparison) types(path string, p pair) {
	was, is := p.before, p.after
	c.reached[was] = true
	if was.Declaration != "" && was.Kind == is.Kind {
		if c.seen[p] {
			return
		}
		c.seen[p], path = true, was.Name
	}
	if was.Order != is.Order && was.Kind == is.Kind && !c.reorder {
		c.reorder = true
		c.breaks(path, "the bit order changed")
	}
	inner := func(was, is *types.Type) { c.types(path, pair{was, is, p.inDelta}) }
	switch {
	case was.Kind == types.Enum && is.Kind != types.Enum && is.Class() == types.IntClass:
		inner(was.Elem, is)
		return
	case was.Kind != types.Enum && is.Kind == types.Enum && is.Open && was.Class() == types.IntClass:
		inner(was, is.Elem)
		return
	case !sameForm(was, is):
		c.breaks(path, "was %s and is now %s", describe(was, is), describe(is, was))
		return
	case was.Kind == types.Integer && was.Max != is.Max:
		c.report(is.Max.Compare(was.Max) < 0, path, "was %s and is now %s, in the same bits", was.Name, is.Name)
	}
	c.arguments(path, was, is)
	if was.Length.Prefix != nil {
		c.types(path+" (its length)", pair{before: was.Length.Prefix, after: is.Length.Prefix})
	}
	switch was.Kind {
	case types.Struct:
		c.structs(path, p)
	case types.Enum, types.Union:
		c.members(path, was, is)
	case types.List:
		c.types(path+"[]", pair{was.Fields[0].Type, is.Fields[0].Type, p.inDelta})
	case types.Optional, types.Call:
		inner(was.Elem, is.Elem)
	case types.Delta:
		c.types(path, pair{was.Elem, is.Elem, true})
	case types.Scaled, types.Sized, types.Terminated, types.Compressed:
		c.types(path, pair{before: was.Elem, after: is.Elem})
	case types.Native:
		for i, arg := range was.TypeArgs {
			c.types(path, pair{arg, is.TypeArgs[i], was.Has(types.HasDelta)})
		}
	}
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
	if was.Kind == types.Integer && (was.Min != is.Min || was.Signed != is.Signed) {
		return false
	}
	return was.Kind == is.Kind && was.Width == is.Width && was.Signed == is.Signed && was.Swapped == is.Swapped && was.Reversed == is.Reversed &&
		was.Quantizer == is.Quantizer && was.Step == is.Step && was.Offset == is.Offset &&
		was.Encoding == is.Encoding && was.Algorithm == is.Algorithm && was.ByName == is.ByName &&
		was.Length.Kind == is.Length.Kind && (was.Length.Prefix == nil) == (is.Length.Prefix == nil) &&
		(was.Elem == nil) == (is.Elem == nil) && len(was.Args) == len(is.Args) &&
		was.Native == is.Native && (was.Kind != types.Native || len(was.TypeArgs) == len(is.TypeArgs))
}

func (c *comparison) arguments(path string, was, is *types.Type) {
	c.later = append(c.later, func() {
		switch {
		case !c.sameExpr(was.Length.Count, is.Length.Count):
			c.breaks(path, "its length was %s and is now %s", text(was.Length.Count), text(is.Length.Count))
		case !c.sameExprs(was.Args, is.Args):
			c.breaks(path, "its arguments were (%s) and are now (%s)", texts(was.Args), texts(is.Args))
		}
	})
}

func (c *comparison) members(path string, was, is *types.Type) {
	if was.Elem != nil {
		c.types(path, pair{before: was.Elem, after: is.Elem})
	}
	if was.Open && !is.Open {
		c.breaks(path, "is no longer @open")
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
			if successor = is.Member(m.Value); successor < 0 || oldNames[is.Members[successor].Name] {
				c.report(successor >= 0 || !is.Open, at, "was removed")
				continue
			}
			c.notes(at, "was renamed to %s", is.Members[successor].Name)
		}
		delete(unmatched, is.Members[successor].Name)
		if value := is.Members[successor].Value; value != m.Value {
			c.breaks(at, "was renumbered from %s to %s", m.Value, value)
		}
		if was.Kind == types.Union {
			c.fields[was.Fields[i]] = is.Fields[successor]
			c.types(at, pair{before: was.Fields[i].Type, after: is.Fields[successor].Type})
		}
	}
	for _, m := range is.Members {
		if _, added := unmatched[m.Name]; added && !was.Open {
			c.notes(path+"."+m.Name, "was added, and old readers refuse it")
		}
	}
	if was.Members[0].Value != is.Members[0].Value && c.seen[pair{was, is, true}] {
		c.breaks(path, "has another first member, which is a delta's zero value")
	}
}
