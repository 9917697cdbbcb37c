package engine

import (
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// translators has a line for each library whose messages describe entities. A translator returns its
// rules by the [types.Type.Declaration] of the struct or union that each reads, such as "unity.DestroyObject".
//
// `struct Name = field` has no node of its own, so it cannot have a rule: give one to what holds it.
var translators = map[string]func(*types.Schema) map[string]Rule{
	"unity":   unityRules,
	"replecs": replecsRules,
}

// Rule turns a value into changes. It is called in the order of the message, for values that were read to their end,
// and answers for everything inside its value. It keeps no state of its own, since worlds are cloned.
type Rule func(w World, n codec.Node)

// Rules returns the rule for each type of a schema, indexed by [types.Type.ID]. Most have none.
func Rules(schema *types.Schema) []Rule {
	rules := make([]Rule, len(schema.Types))
	for _, library := range schema.Libraries {
		translator := translators[library]
		if translator == nil {
			continue
		}
		byName := translator(schema)
		for id, t := range schema.Types {
			rule := byName[t.Declaration]
			if rule != nil {
				rules[id] = rule
			}
		}
	}
	return rules
}

// World is one connection's entities, as rules see and change them.
//
// An id is any text; a number is written in decimal. A value is JSON text, which is copied.
// Whatever gives an entity something also spawns it. Taking away what is not there does nothing.
type World interface {
	// Sender returns who sent the message that is being applied.
	Sender() types.Sender
	// Exists reports whether an entity is alive.
	Exists(id string) bool
	// Has reports whether an entity has a component, known or not, or a tag.
	Has(id, name string) bool
	// Component returns a component's value until the next change, or nil if it is absent or unknown.
	Component(id, name string) []byte
	// Sources returns the entities that have a pair of this relation and target, in order.
	Sources(relation, target string) []string

	// Spawn makes an entity, unless it exists.
	Spawn(id string)
	// Despawn removes an entity, and every pair that targets it.
	Despawn(id string)
	// Prune forgets an entity if it holds nothing. Pairs that target it stay.
	Prune(id string)

	// Set gives a component a value, which is then no longer unknown.
	Set(id, name string, value []byte)
	// SetUnknown says that an entity has a component whose value the capture does not show.
	SetUnknown(id, name string)
	// AddTag adds a component that has no value.
	AddTag(id, name string)
	// Remove removes a component, known or not, or a tag.
	Remove(id, name string)

	// SetPair relates an entity to a target, which it does not spawn. The value is nil if the pair has none.
	SetPair(id, relation, target string, value []byte)
	// RemovePair removes one pair.
	RemovePair(id, relation, target string)
	// Targets returns the targets of an entity's pairs of one relation, in order.
	Targets(id, relation string) []string
}
