package genlua

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// survey is what the printer has to know of a schema's types as a whole.
type survey struct {
	owners map[*types.Field]*types.Type
	// needed holds the types whose values something may look inside, so that none of their fields can be passed over.
	needed map[*types.Type]bool
	// stopping holds the types in which the dissector may come to something whose end it cannot find.
	stopping map[*types.Type]bool
}

func surveyOf(s *types.Schema) *survey {
	owners, opened := map[*types.Field]*types.Type{}, map[*types.Type]bool{}
	for _, t := range s.Types {
		for _, f := range t.Fields {
			owners[f] = t
			opened[f.Type] = opened[f.Type] || f.Read || f.Opened || f.Value != nil
		}
		types.Walk(t.Body, func(stmt *types.Stmt) { owners[stmt.Field] = t })
	}
	graph := plan.GraphOf(s.Types, plan.Parts)
	return &survey{
		owners:   owners,
		needed:   graph.Inside(func(t *types.Type) bool { return opened[t] || t.Kind == types.Delta || readsItsItems(t) }),
		stopping: graph.Holding(func(t *types.Type) bool { return t.Kind == types.Native || t.Algorithm == "zstd" }),
	}
}

func readsItsItems(t *types.Type) bool {
	return t.Kind == types.List && (t.Length.Kind == types.UntilLast || t.Fields[0].Type.Has(types.LooksBack))
}
