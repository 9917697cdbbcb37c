package cases

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// Acceptance counts, for each branch, the messages that took it and those of them that the reader accepted.
// A branch is a union's member, an enum's member that selects an arm, or any other arm that has a field of its own.
type Acceptance struct {
	space    *Space
	branches []Branch
	byField  [][]int // by field ID: the branches that it may show
	messages int
}

// Branch is what became of the messages that took a branch.
type Branch struct {
	Path           string
	Sent, Accepted int

	member *types.Member // of an enum, if the field alone does not show the branch
	seen   int           // the last message that counted
}

// NewAcceptance returns counts of nothing.
func (s *Space) NewAcceptance() *Acceptance {
	a := &Acceptance{space: s, byField: make([][]int, len(s.Schema.Fields))}
	a.addType(s.Root, "", map[*types.Type]bool{})
	return a
}

func (a *Acceptance) add(b Branch, fields ...*types.Field) {
	if !slices.ContainsFunc(fields, a.space.isAsked) {
		return
	}
	for _, f := range fields {
		a.byField[f.ID] = append(a.byField[f.ID], len(a.branches))
	}
	a.branches = append(a.branches, b)
}

// addType adds the branches of a type, under the first path that leads to it.
func (a *Acceptance) addType(t *types.Type, path string, seen map[*types.Type]bool) {
	if t == nil || seen[t] || t.Kind == types.Quat {
		return
	}
	if t.Shape != nil && t.Kind == types.Struct && t.Shape.Class() != types.NodeClass {
		return // the forms of a packed number are no branches of the game
	}
	seen[t] = true
	a.addType(t.Elem, path, seen)
	within := func(f *types.Field) string { return strings.Trim(path+"."+f.Name, ".") }
	var selected []*types.Field
	types.Walk(t.Body, func(stmt *types.Stmt) {
		selecting := a.space.selectorsOf(stmt)
		if len(selecting) != 1 || selecting[0].Type.Shape.Kind != types.Enum || !slices.Contains(t.Fields, selecting[0]) {
			a.addArms(t, stmt, within)
			return
		}
		f := selecting[0]
		if slices.Contains(selected, f) {
			return
		}
		selected = append(selected, f)
		for _, member := range f.Type.Shape.Members {
			a.add(Branch{Path: within(f) + "=" + member.Name, member: &member}, f)
		}
	})
	for _, f := range t.Fields {
		if f.Local || f.Let {
			continue
		}
		if t.Kind == types.Union && hasNode(t, f) {
			a.add(Branch{Path: within(f)}, f)
		}
		a.addType(f.Type, within(f), seen)
	}
}

// addArms adds the arms of a statement, each under the path of its first field.
func (a *Acceptance) addArms(t *types.Type, stmt *types.Stmt, within func(*types.Field) string) {
	for _, arm := range stmt.Arms {
		fields := fieldsOf(t, arm.Body)
		if fields != nil {
			a.add(Branch{Path: within(fields[0])}, fields...)
		}
	}
}

// Add counts a message that decodes.
func (a *Acceptance) Add(v *codec.Value, accepted bool) {
	if len(a.branches) == 0 {
		return
	}
	a.messages++
	for i := range v.Len() {
		n := v.At(i)
		for _, index := range a.byField[n.Field().ID] {
			b := &a.branches[index]
			if b.seen == a.messages || b.member != nil && b.member.Value != n.Int() {
				continue
			}
			b.seen = a.messages
			b.Sent++
			if accepted {
				b.Accepted++
			}
		}
	}
}

// Branches returns those that some message took.
func (a *Acceptance) Branches() []Branch {
	return slices.DeleteFunc(slices.Clone(a.branches), func(b Branch) bool { return b.Sent == 0 })
}
