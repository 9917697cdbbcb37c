package bytecode

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// ChangeWriter returns the program that writes the change of a struct of only numbers and such structs, or nil.
// Its one instruction has a lane for each node inside the struct.
func (a *Assembler) ChangeWriter(t *types.Type) *Program {
	pass := &assembly{Assembler: a, needs: &needs{}, order: t.Order}
	lanes, ok := pass.patchesOf(plan.LowerValue(t, plan.ReadChange), 0)
	if !ok || len(t.Fields) > mostFields {
		return nil
	}
	patches := &Instruction{Op: Patches, Run: &Run{Order: t.Order, Nodes: lanes}}
	return &Program{Entry: patches, Order: t.Order, Depth: pass.deepest}
}
