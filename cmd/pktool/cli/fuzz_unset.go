package cli

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/types"
)

// standIn is a value for a constant that is unset: it names a case of a switch whose subject cannot have its value.
type standIn struct {
	name  string // as -D takes it
	value types.Int
}

// setUnset gives unset constants values, so that the cases which they name can be reached, and reports whether it did.
// A reader other than pktool's has its own values, and would be judged by wrong ones, so then it only names the constants.
func (f *fuzzFlags) setUnset(loaded *schema.Schema) bool {
	given := f.defines
	var names, flags []string
	for _, s := range standIns(loaded.Protocol.Roots()) {
		define := s.name + "=" + s.value.String()
		f.defines = append(f.defines, define)
		if _, err := f.load(); err != nil { // the case is no constant's name, or the schema has other uses for that
			f.defines = f.defines[:len(f.defines)-1]
			continue
		}
		names = append(names, s.name)
		flags = append(flags, "-D "+define)
	}
	o := &f.fuzzing
	switch {
	case names == nil:
		return false
	case o.Exec != "" || o.Go != "" || f.server.udp != "" || f.server.to != "":
		f.defines = given
		f.app.notef("no message can take the cases named by %s: give your reader's values with -D", strings.Join(names, ", "))
		return false
	}
	f.app.notef("fuzzing with stand-ins for constants that no message can match: %s", strings.Join(flags, " "))
	return true
}

// standIns gives each case that is out of its subject's range the highest value that no other has, since real ids tend to be low.
func standIns(roots []*types.Type) (found []standIn) {
	for _, t := range wire.Reach(roots...) {
		types.Walk(t.Body, func(stmt *types.Stmt) {
			if stmt.Kind != types.SwitchStmt || stmt.Expr.Class != types.IntClass || len(stmt.Expr.Types) == 0 {
				return
			}
			var cases []*types.Expr
			for _, arm := range stmt.Arms {
				cases = append(cases, arm.Values...)
			}
			for _, c := range cases {
				name := qualified(c.Source, t)
				inRange := slices.ContainsFunc(stmt.Expr.Types, func(shape *types.Type) bool {
					return c.Int.Within(shape.Min, shape.Max)
				})
				hasStandIn := slices.ContainsFunc(found, func(s standIn) bool { return s.name == name })
				if inRange || hasStandIn {
					continue
				}
				if value, ok := highestFree(stmt.Expr.Types[0], cases, found); ok {
					found = append(found, standIn{name, value})
				}
			}
		})
	}
	return found
}

// qualified returns a name that is written in a type as the main file would write it.
func qualified(name string, in *types.Type) string {
	file, _, imported := strings.Cut(in.Declaration, ".")
	if imported && !strings.Contains(name, ".") {
		return file + "." + name
	}
	return name
}

func highestFree(shape *types.Type, cases []*types.Expr, taken []standIn) (types.Int, bool) {
	for below := range min(uint64(len(cases)+len(taken)), shape.Max.Uint64()) + 1 {
		value := types.Unsigned(shape.Max.Uint64() - below)
		isCase := slices.ContainsFunc(cases, func(c *types.Expr) bool { return c.Int == value })
		isTaken := slices.ContainsFunc(taken, func(s standIn) bool { return s.value == value })
		if value.Within(shape.Min, shape.Max) && !isCase && !isTaken {
			return value, true
		}
	}
	return types.Int{}, false
}
