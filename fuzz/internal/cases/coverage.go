package cases

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Coverage follows which of a root's fields and branches the messages have reached.
// A branch is a union's member, or an arm of an if or a switch that has a field of its own.
type Coverage struct {
	goals   []goal
	reached []bool // by field ID
	missing int    // goals not reached, when they were last counted
	seen    int    // messages
}

// goal is a field or a branch to cover. It is reached with any of its fields.
type goal struct {
	name   string
	branch bool
	fields []*types.Field
}

// NewCoverage returns a coverage of nothing.
func (s *Space) NewCoverage() *Coverage {
	c := &Coverage{reached: make([]bool, len(s.Schema.Fields))}
	c.addType(s.Root, map[*types.Type]bool{})
	c.goals = slices.DeleteFunc(c.goals, func(g goal) bool { return !slices.ContainsFunc(g.fields, s.isAsked) })
	c.missing = len(c.goals)
	return c
}

func (c *Coverage) addType(t *types.Type, seen map[*types.Type]bool) {
	if t == nil || seen[t] || t.Kind == types.Quat {
		return
	}
	seen[t] = true
	c.addType(t.Elem, seen)
	owner := cmp.Or(t.Declaration, t.Name) + "."
	for _, f := range t.Fields {
		if f.Local || f.Let {
			continue
		}
		if hasNode(t, f) {
			c.goals = append(c.goals, goal{name: owner + f.Name, branch: t.Kind == types.Union, fields: []*types.Field{f}})
		}
		c.addType(f.Type, seen)
	}
	types.Walk(t.Body, func(stmt *types.Stmt) {
		for _, arm := range stmt.Arms {
			fields := fieldsOf(t, arm.Body)
			if fields != nil {
				c.goals = append(c.goals, goal{branch: true, fields: fields})
			}
		}
	})
}

// Add notes what was read of a message.
func (c *Coverage) Add(v *codec.Value) {
	if c.missing == 0 {
		return
	}
	for i := range v.Len() {
		c.reached[v.At(i).Field().ID] = true
	}
	c.seen++
	if c.seen%4096 == 0 {
		fields, branches, _ := c.Report()
		c.missing = fields.Total - fields.Reached + branches.Total - branches.Reached
	}
}

// Share counts what was reached of something.
type Share struct{ Reached, Total int }

// Report returns the counts, and the names of the fields and members that no message has reached.
func (c *Coverage) Report() (fields, branches Share, missed []string) {
	named := map[string]bool{"": true}
	for _, g := range c.goals {
		share := &fields
		if g.branch {
			share = &branches
		}
		reached := slices.ContainsFunc(g.fields, func(f *types.Field) bool { return c.reached[f.ID] })
		share.Total++
		if reached {
			share.Reached++
		} else if !named[g.name] {
			missed = append(missed, g.name)
			named[g.name] = true
		}
	}
	return fields, branches, missed
}
