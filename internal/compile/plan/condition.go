package plan

import (
	"math"

	"github.com/pktool/pktool/schema/types"
)

// LowerAtEnd lowers an expression on the fields of a struct, for when all of that has been read.
func LowerAtEnd(t *types.Type, e *types.Expr) *Expr {
	l := newLowering(&Routine{Type: t, Job: Read})
	l.seq = math.MaxInt
	return l.expr(e)
}
