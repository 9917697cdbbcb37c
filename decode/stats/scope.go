package stats

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

// setScopes tells apart the evidence for fields of one name: by their branches, or else by their types.
func setScopes(all map[declaration]*evidence) {
	namesakes := map[[2]string]int{}
	for d := range all {
		namesakes[[2]string{d.owner, d.name}]++
	}
	for d, e := range all {
		conditions := e.conditions()
		switch {
		case conditions != nil:
			e.scope = " when " + strings.Join(conditions, ", or when ")
		case namesakes[[2]string{d.owner, d.name}] > 1:
			e.scope = " where its type is " + d.shape.Name
		}
	}
}

// conditions returns those of the branches that the evidence comes from, or nil if no other branch has a field of its name.
func (e *evidence) conditions() []string {
	seen := map[*types.Field]bool{}
	owners := map[*types.Type]bool{}
	for _, p := range e.declared {
		seen[p.field] = true
		owners[p.parent.shape] = true
	}
	var conditions []string
	partial := false
	name := e.declared[0].field.Name
	for owner := range owners {
		eachNamed(owner.Body, name, nil, func(f *types.Field, tests []string) {
			if seen[f] {
				conditions = append(conditions, strings.Join(tests, " and "))
			} else {
				partial = true
			}
		})
	}
	if !partial || slices.Contains(conditions, "") {
		return nil
	}
	slices.Sort(conditions)
	return slices.Compact(conditions)
}

// eachNamed visits the fields of a body that have a name, each with the tests that lead to it.
func eachNamed(body []*types.Stmt, name string, tests []string, visit func(f *types.Field, tests []string)) {
	for _, stmt := range body {
		if stmt.Field != nil && stmt.Field.Name == name {
			visit(stmt.Field, tests)
		}
		for i, arm := range stmt.Arms {
			eachNamed(arm.Body, name, append(slices.Clip(tests), armTest(stmt, i)), visit)
		}
	}
}

// armTest words what holds in an arm of an if or a switch.
func armTest(stmt *types.Stmt, arm int) string {
	subject := "more"
	if stmt.Expr != nil {
		subject = strings.Join(strings.Fields(stmt.Expr.Source), " ")
	}
	var values []string
	for _, value := range stmt.Arms[arm].Values {
		values = append(values, value.Source)
	}
	switch {
	case values != nil:
		return subject + " is " + strings.Join(values, " or ")
	case stmt.Kind == types.SwitchStmt:
		return subject + " matches no case"
	case arm > 0:
		return "not (" + subject + ")"
	case strings.Contains(subject, "||"):
		return "(" + subject + ")"
	}
	return subject
}
