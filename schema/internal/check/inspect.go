package check

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/pktool/pktool/schema/types"
)

// Checked is what a declaration was checked as, for an editor to show.
type Checked struct {
	Text  string        // of the whole declaration
	Value string        // of a constant
	Types []*types.Type // a generic has one for each instance, and none if nothing uses it

	start      int
	fieldNames map[*types.Field]int
}

// Declaration returns a declaration by the names of its source and of itself, or nil.
func (c *Checker) Declaration(source, name string) *Checked {
	f := c.byPath[filepath.Clean(source)]
	if f == nil || f.decls[name] == nil {
		return nil
	}
	d := f.decls[name]
	checked := &Checked{Text: f.Source.Slice(d.Extent), start: d.Extent.Start, fieldNames: c.fieldNames}
	checked.Types = slices.SortedFunc(maps.Values(d.instances), func(a, b *types.Type) int { return cmp.Compare(a.ID, b.ID) })
	if d.constant != nil && d.constant.Op == types.Const {
		checked.Value = constantText(d.constant)
	}
	return checked
}

// Field returns the field of an instance whose name is at an offset in Text, or nil if constants rule it out.
func (c *Checked) Field(instance *types.Type, offset int) (found *types.Field) {
	types.Walk(instance.Body, func(stmt *types.Stmt) {
		at, ok := c.fieldNames[stmt.Field]
		if ok && at == c.start+offset {
			found = stmt.Field
		}
	})
	return found
}

// BuiltinTypes lists the built-in types, with the usual ones of a fixed width.
func BuiltinTypes() []string { return builtinNames() }

// Functions lists the built-in functions.
func Functions() []string { return slices.Clone(functions) }

// Comments returns the comments of all the files, under the names that their declarations have in the schema.
func (c *Checker) Comments() map[string]string {
	all := map[string]string{}
	for _, f := range c.files {
		for name, text := range f.Comments() {
			all[f.prefix+name] = text
			if f == c.main {
				all[name] = text
			}
		}
	}
	return all
}
