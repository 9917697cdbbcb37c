package cases

import (
	"strings"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// selectors holds the fields that say what kind of message follows: those that a switch reads, and enums that an if reads.
type selectors map[*types.Field]bool

func (s *Space) findSelectors() selectors {
	found := selectors{}
	for _, t := range s.Schema.Types {
		types.Walk(t.Body, func(stmt *types.Stmt) {
			for _, f := range s.selectorsOf(stmt) {
				found[f] = true
			}
		})
	}
	return found
}

// selectorsOf returns the selectors of a statement.
func (s *Space) selectorsOf(stmt *types.Stmt) (fields []*types.Field) {
	if stmt.Kind != types.SwitchStmt && stmt.Kind != types.IfStmt {
		return nil
	}
	s.hints.follow(stmt.Expr, map[*types.Expr]bool{}, func(x *types.Expr) {
		for _, f := range x.Fields {
			shape := f.Type.Shape
			if shape == nil || f.Let || shape.Class() != types.IntClass {
				continue
			}
			if shape.Kind == types.Enum || stmt.Kind == types.SwitchStmt {
				fields = append(fields, f)
			}
		}
	})
	return fields
}

// mostNames bounds the members in the name of a kind.
const mostNames = 4

// kindOf names a message by its union members, such as order.attack or spawn+order, after a selector that comes before them.
// It also returns the nodes that the name stands for.
func (s selectors) kindOf(v *codec.Value) (name string, named []codec.Node) {
	var text strings.Builder
	end := 0 // of the last union, or of the message after a selector
	for i := 0; i < v.Len() && len(named) < mostNames; i++ {
		n := v.At(i)
		t := n.Type()
		word := ""
		last := v.Len()
		switch {
		case n.Field().Role > types.Hidden:
		case t.Kind == types.Union && n.First().Exists():
			word = n.First().Field().Name
			last = i + n.Descendants()
		case named != nil || !s[n.Field()]:
		case t.Kind == types.Enum && t.Member(n.Int()) >= 0:
			word = t.Members[t.Member(n.Int())].Name
		default:
			word = n.Field().Name + "=" + n.Int().String()
		}
		if word == "" {
			continue
		}
		if named != nil && i <= end {
			text.WriteByte('.')
		} else if named != nil {
			text.WriteByte('+')
		}
		text.WriteString(word)
		named = append(named, n)
		end = last
	}
	return text.String(), named
}
