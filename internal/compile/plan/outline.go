package plan

import (
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Branch is one arm of an if or a switch.
type Branch struct {
	Stmt *types.Stmt
	Arm  int
}

// Branches are those around a statement, the outermost first. It is reached if all of them are taken.
type Branches []Branch

// With returns the branches around what stands in one more.
func (b Branches) With(inner Branch) Branches { return append(slices.Clip(b), inner) }

// Inside reports whether taking b takes all of outer.
func (b Branches) Inside(outer Branches) bool {
	return len(outer) <= len(b) && slices.Equal(outer, b[:len(outer)])
}

// Excludes reports whether the two take different arms of one statement.
func (b Branches) Excludes(other Branches) bool {
	for i := range min(len(b), len(other)) {
		if b[i] != other[i] {
			return b[i].Stmt == other[i].Stmt
		}
	}
	return false
}

// Outline says where the statements of a struct stand among its branches, and so when a field is there.
type Outline struct {
	stmts  map[*types.Field]*types.Stmt
	around map[*types.Stmt]Branches
}

// OutlineOf returns the outline of a struct. That of any other type, or of nil, is empty.
func OutlineOf(t *types.Type) *Outline {
	o := &Outline{}
	if t != nil && t.Body != nil {
		o.stmts, o.around = map[*types.Field]*types.Stmt{}, map[*types.Stmt]Branches{}
		o.locate(t.Body, nil)
	}
	return o
}

func (o *Outline) locate(body []*types.Stmt, around Branches) {
	for _, stmt := range body {
		o.around[stmt] = around
		if stmt.Field != nil {
			o.stmts[stmt.Field] = stmt
		}
		for arm := range stmt.Arms {
			o.locate(stmt.Arms[arm].Body, around.With(Branch{stmt, arm}))
		}
	}
}

// Stmt returns the statement of a field, or nil if the field is not the struct's.
func (o *Outline) Stmt(f *types.Field) *types.Stmt { return o.stmts[f] }

// Around returns the branches around a field.
func (o *Outline) Around(f *types.Field) Branches { return o.around[o.stmts[f]] }

// AroundStmt returns the branches around a statement.
func (o *Outline) AroundStmt(stmt *types.Stmt) Branches { return o.around[stmt] }

// Certain reports whether every way through the struct that takes some branches has one of the fields.
// A switch with no case for its subject fails, so that is no way through.
func (o *Outline) Certain(fields []*types.Field, taken Branches) bool {
	covered := map[Branch]bool{} // the arms in which every way has one
	for _, f := range fields {
		for around := o.Around(f); ; around = around[:len(around)-1] {
			if taken.Inside(around) {
				return true
			}
			last := around[len(around)-1]
			covered[last] = true
			if !allCovered(last.Stmt, covered) {
				break
			}
		}
	}
	return false
}

func allCovered(stmt *types.Stmt, covered map[Branch]bool) bool {
	for arm := range slices.Backward(stmt.Arms) { // fields come in order, so the last arm is the likeliest to lack one
		if !covered[Branch{stmt, arm}] {
			return false
		}
	}
	return true
}

// PathName returns the step that a field adds to the path of an error, or "". The field that a struct stands for adds
// none, nor does any other if the struct is a number or text that a @write computes from.
func PathName(owner *types.Type, f *types.Field) string {
	leaf := owner.Writes && owner.Shape != nil && owner.Shape.Class() != types.NodeClass
	if owner.Inline >= 0 && (f.Slot == owner.Inline || leaf) {
		return ""
	}
	return f.Name
}
