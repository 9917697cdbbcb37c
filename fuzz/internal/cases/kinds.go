package cases

import (
	"slices"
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
			for _, f := range s.subjects(stmt) {
				found[f] = true
			}
		})
	}
	return found
}

// subjects returns the selectors of a statement.
func (s *Space) subjects(stmt *types.Stmt) (fields []*types.Field) {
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

// kind is the messages of one name.
type kind struct {
	id          uint64
	recipes     []recipe // the bases that give it
	size        int      // how many values its last message had
	sent, taken int      // messages
	settings    []uint64 // of its fields that hold IDs
	general     bool     // its last message was global

	after   tally    // how the reader took the next message, where that has prerequisites: see endsSession
	route   []*draft // the fewest messages that are known to end in its being accepted
	untried int      // how many of the route's first messages it has not been tried without

	broad, narrow openings // those that end in this kind, by the sort of feature that was new
}

func (k *kind) count(m *draft, taken bool) {
	k.sent++
	k.general = m.general
	if taken {
		k.taken++
	}
	for _, v := range m.slots {
		if v.name != 0 && !slices.Contains(k.settings, v.setting) {
			k.settings = append(k.settings, v.setting)
		}
	}
}

// findKinds sorts the bases by their names, with each member of their enums that select.
// A base that breaks a rule may need only what earlier messages store.
func (s *Search) findKinds() {
	explored := map[uint64]bool{}
	for _, valid := range [...]bool{true, false} {
		for _, base := range s.bases {
			if base.valid != valid || !base.novel {
				continue
			}
			if !s.addRecipe(base.recipe, valid || s.hasTables) {
				continue
			}
			for _, c := range slices.Clone(s.builder.choices) {
				if c.Kind != codec.ChooseMember || !s.selectors[c.Field] || explored[c.Site] {
					continue
				}
				explored[c.Site] = true
				for member := range c.Type.Members {
					s.addRecipe(base.with(&c, answer{number: number(member)}), false)
				}
			}
		}
	}
}

// addRecipe records a recipe, and adds it to its kind if that is new or may have more. It reports whether it gives a message.
func (s *Search) addRecipe(r recipe, more bool) bool {
	if !s.builder.record(r) {
		return false
	}
	name, _ := s.selectors.kindOf(&s.builder.value)
	k := s.named[name]
	if k == nil {
		k = &kind{id: uint64(len(s.kinds))}
		s.named[name] = k
		s.kinds = append(s.kinds, k)
	}
	if more || k.recipes == nil {
		k.recipes = append(k.recipes, r)
		s.narrowHeader()
	}
	return true
}

// narrowHeader keeps in the header only the places that the last recorded message has.
func (s *Search) narrowHeader() {
	if s.header == nil {
		s.header = []uint64{}
		for _, c := range s.builder.choices[:min(len(s.builder.choices), mostSlots)] {
			s.header = append(s.header, c.Place)
		}
	}
	s.header = slices.DeleteFunc(s.header, func(place uint64) bool { return s.builder.choiceAt(place) == nil })
}
