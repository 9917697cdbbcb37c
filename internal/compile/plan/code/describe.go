package code

import (
	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/schema/types"
)

// Description returns a comment for a member of a struct or a union, other than a tag.
func (m *Member) Description(rec *Record) string {
	switch {
	case m.Tail != nil:
		return "whether the optional tail is there"
	case len(m.Fields) > 1:
		return "in several branches"
	case rec.Tag != nil:
		payload, _ := payloadOf(rec.Type, m.Fields[0])
		return payload.Name
	case len(m.Around) == 0:
		return m.role(rec)
	case m.optional:
		return m.role(rec) + ", if it is given"
	}
	return m.role(rec) + ", " + describeBranch(m.Around[len(m.Around)-1])
}

func (m *Member) role(rec *Record) string {
	f := m.Fields[0]
	name := f.Type.Name
	switch {
	case f.Local:
		return "local: never on the wire, and zero after Decode"
	case f.Let && f.Written:
		return name
	case f.Let:
		return "Decode sets it to " + f.Value.Source
	case m.ByHand:
		return name + ", which must be " + f.Value.Source
	case f.Value != nil:
		return name + " = " + f.Value.Source + "; Encode computes it"
	case f.Write != nil:
		return name + "; Encode writes " + f.Write.Source
	case f == rec.Type.Key:
		return name + ", the key"
	case f.Clamp:
		return name + ", clamped"
	}
	return f.Type.Name
}

func describeBranch(b plan.Branch) string {
	values := b.Stmt.Arms[b.Arm].Values
	switch {
	case b.Stmt.Kind == types.MoreStmt && b.Arm == 0:
		return "in the optional tail"
	case b.Stmt.Kind == types.MoreStmt:
		return "without the optional tail"
	case b.Stmt.Kind == types.IfStmt && b.Arm == 0:
		return "if " + b.Stmt.Expr.Source
	case b.Stmt.Kind == types.IfStmt:
		return "unless " + b.Stmt.Expr.Source
	case len(values) == 1:
		return "if " + b.Stmt.Expr.Source + " is " + values[0].Source
	}
	return "for some values of " + b.Stmt.Expr.Source
}
