package compat

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// rename is a field or a member that has another name in the same place.
// That is safe unless a value takes a name that meant another.
type rename struct {
	in       scope
	from, to string
	grouped  bool // one of the two is in a group, which has names of its own
	member   bool
}

func (c *comparison) renamed(in scope, was, is *types.Field, grouped bool) {
	if was.Name != is.Name {
		c.renames = append(c.renames, rename{in: in, from: was.Name, to: is.Name, grouped: grouped})
	}
}

// replaced reports whether a declared type gave its place to another, rather than being renamed:
// one of the two is in both versions.
func (c *comparison) replaced(was, is *types.Type) bool {
	return was.Declaration != is.Declaration && (c.newNames[was.Declaration] || c.oldNames[is.Declaration])
}

// maxRenameChain bounds the names that leadsTo follows. Past it, the answer is in doubt, and so is yes.
const maxRenameChain = 256

// leadsTo reports whether a chain of renames leads from one name to another.
func leadsTo(successors map[string][]string, from, to string) bool {
	seen := map[string]bool{from: true}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		for _, next := range successors[queue[0]] {
			if next == to || len(seen) > maxRenameChain {
				return true
			}
			if !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return false
}

// judgeRenames reports each rename: as a break if a value now has a name that meant another, and else as a note.
func (c *comparison) judgeRenames() {
	type inStruct struct {
		before, after *types.Type
		name          string
	}
	successors, given := map[string][]string{}, map[inStruct]bool{}
	for _, r := range c.renames {
		if r.from != "_" && !slices.Contains(successors[r.from], r.to) {
			successors[r.from] = append(successors[r.from], r.to)
		}
		given[inStruct{r.in.before, r.in.after, r.from}] = true
	}
	for _, r := range c.renames {
		path, was, is := r.in.path+"."+r.from, r.in.before, r.in.after
		switch {
		case strings.HasPrefix(r.from, "_") && strings.HasPrefix(r.to, "_"), r.from == "_", r.to == "_":
			c.notes(path, "is now called %s", r.to)
		case leadsTo(successors, r.to, r.from) || given[inStruct{was, is, r.to}] || !r.grouped && was.Field(r.to) != nil:
			c.breaks(path, "is now read as %s, which meant something else", r.to)
		case !r.grouped && is.Field(r.from) != nil:
			c.breaks(path, "is now read as %s, and %s is another field", r.to, r.from)
		case c.replaced(was, is):
			c.breaks(path, "is now read as %s.%s, which belongs to another type", is.Name, r.to)
		case r.member:
			c.notes(path, "was renamed to %s", r.to)
		default:
			c.notes(path, "is now called %s", r.to)
		}
	}
}
