package gengo

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/wire"
	"github.com/pktool/pktool/schema/types"
)

// record is a struct, a union or an enum, and its names in Go.
type record struct {
	*types.Type
	name      string
	declared  bool
	tagType   string   // of a union
	constants []string // of an enum's members or a union's tags
	members   []*member
	memberOf  map[*types.Field]*member
	shared    map[[2]string]*member   // by name and Go type
	tails     map[*types.Stmt]*member // the flag of each `if more`
	stmtOf    map[*types.Field]*types.Stmt
	branches  map[*types.Stmt][]branch // those around each statement, outermost first
}

// member is a field of a Go struct. Exclusive branches may share one.
type member struct {
	name, goType, tag, comment string
	t                          *types.Type
	stmts                      []*types.Stmt
}

type branch struct {
	stmt *types.Stmt
	arm  int
}

var methods = []string{"Codec", "CopyFrom", "Decode", "Encode", "Equal", "ReadChange", "Reset", "WriteChange"}

func isNamed(t *types.Type) bool {
	return t.Kind == types.Struct || t.Kind == types.Union || t.Kind == types.Enum
}

// record names a type, and queues its declaration.
func (g *generator) record(t *types.Type) *record {
	if g.records[t] == nil {
		name := t.Name
		if len(t.Params) > 0 { // whose names add nothing
			name = name[:max(strings.LastIndexByte(name, '('), min(len(t.Declaration), len(name)))]
		}
		g.records[t] = &record{Type: t, name: g.names.claim(exported(name))}
		g.queue = append(g.queue, g.records[t])
	}
	return g.records[t]
}

// detailed is record with the names of its members too.
func (g *generator) detailed(t *types.Type) *record {
	rec := g.record(t)
	if rec.memberOf != nil {
		return rec
	}
	defer func(where string) { g.where = where }(g.where)
	g.refuseStatements(t)
	rec.memberOf, rec.tails = map[*types.Field]*member{}, map[*types.Stmt]*member{}
	rec.stmtOf, rec.branches = map[*types.Field]*types.Stmt{}, map[*types.Stmt][]branch{}
	rec.shared = map[[2]string]*member{}
	for _, m := range t.Members {
		rec.constants = append(rec.constants, g.names.claim(rec.name+exported(m.Name)))
	}
	names := newNamespace(methods...)
	if t.Kind == types.Union {
		rec.tagType = g.names.claim(rec.name + "Tag")
		names.claim("Tag")
		for _, f := range t.Fields {
			if g.where = t.Name + "." + f.Name; f.Type.Kind != types.Null {
				rec.memberOf[f] = &member{name: names.claim(exported(f.Name)), goType: g.goType(f.Type), tag: f.Name, comment: f.Type.Name, t: f.Type}
				rec.members = append(rec.members, rec.memberOf[f])
			}
		}
	}
	rec.locate(t.Body, nil)
	types.Walk(t.Body, func(s *types.Stmt) {
		if s.Kind == types.MoreStmt {
			rec.tails[s] = &member{name: names.claim("More"), goType: "bool", comment: "whether the optional tail is there", t: types.BoolType, stmts: []*types.Stmt{s}}
			rec.members = append(rec.members, rec.tails[s])
		} else if f := s.Field; f != nil && f.Slot >= 0 && (!f.Let || f.Role == types.Visible) {
			g.where = t.Name + "." + f.Name
			g.addMember(rec, names, s)
		}
	})
	return rec
}

func (rec *record) locate(body []*types.Stmt, around []branch) {
	for _, s := range body {
		if rec.branches[s] = around; s.Field != nil {
			rec.stmtOf[s.Field] = s
		}
		for i, arm := range s.Arms {
			rec.locate(arm.Body, append(slices.Clip(around), branch{s, i}))
		}
	}
}

func (g *generator) addMember(rec *record, names namespace, s *types.Stmt) {
	f := s.Field
	m := &member{name: exported(f.Name), goType: g.goType(f.Type), tag: f.Name, comment: f.Type.Name, t: f.Type}
	switch {
	case f.Local:
		m.comment = "local: never on the wire, and zero after Decode"
	case f.Let:
		m.comment = "Decode sets it to " + f.Value.Source
	case rec.setByHand(f):
		m.comment += ", which must be " + f.Value.Source
	case f.Value != nil:
		m.comment += " = " + f.Value.Source + "; Encode computes it"
	case f == rec.Key:
		m.comment += ", the key"
	case f.Clamp:
		m.comment += ", clamped"
	}
	if f.Role != types.Visible && !f.Local && !rec.setByHand(f) {
		m.name = "hidden" + m.name
	}
	if around := rec.branches[s]; len(around) > 0 {
		m.comment += ", " + around[len(around)-1].String()
	}
	if key := [2]string{m.tag, m.goType}; rec.shared[key] != nil {
		m = rec.shared[key]
		m.comment = "in several branches"
	} else {
		m.name, rec.members, rec.shared[key] = names.claim(m.name), append(rec.members, m), m
	}
	rec.memberOf[f], m.stmts = m, append(m.stmts, s)
}

func (b branch) String() string {
	switch values := b.stmt.Arms[b.arm].Values; {
	case b.stmt.Kind == types.MoreStmt:
		return [...]string{"in the optional tail", "without the optional tail"}[b.arm]
	case b.stmt.Kind == types.IfStmt:
		return [...]string{"if ", "unless "}[b.arm] + b.stmt.Expr.Source
	case len(values) == 1:
		return "if " + b.stmt.Expr.Source + " is " + values[0].Source
	}
	return "for some values of " + b.stmt.Expr.Source
}

// setByHand reports whether a derived field asks if a later field is there, as in `_has bool = present(x); if _has { x T }`.
// A Go struct always has all its fields, so such a field is the user's to set, and both directions check it.
func (rec *record) setByHand(f *types.Field) (asks bool) {
	if f.Value == nil || f.Let || !f.Value.Uses(types.Present, types.Default) {
		return false
	}
	f.Value.Walk(func(e *types.Expr) bool {
		asks = asks || e.Op == types.FieldRef && e.Owner == rec.Type && slices.ContainsFunc(e.Fields, func(later *types.Field) bool {
			return later.Seq > f.Seq && !slices.Equal(rec.branches[rec.stmtOf[later]], rec.branches[rec.stmtOf[f]])
		})
		return true
	})
	return asks
}

// computed reports whether an encoder ignores what the Go struct holds for a field.
func (rec *record) computed(f *types.Field) bool { return f.Value != nil && !rec.setByHand(f) }

// goType returns the Go type of t's values. It is where types that cannot be generated are refused.
func (g *generator) goType(t *types.Type) string {
	if t.Order != g.order && t.MaxBits > 0 && t != types.BoolType {
		g.refuse("%s has another bit order than the rest", t.Name)
	}
	if t.Reversed {
		g.refuse("%s is read backwards", t.Name)
	}
	if t.Encoding == types.Charset || t.Kind == types.CString && t.Encoding != types.UTF8 {
		g.refuse("the encoding of %s has no form in generated code", t.Name)
	}
	if t.Length.Kind == types.Until || t.Length.Kind == types.UntilLast {
		g.refuse("%s is an until list", t.Name)
	}
	switch t.Kind {
	case types.Bool:
		return "bool"
	case types.Integer, types.Varint, types.Sizable, types.Bounded:
		return intType(t.Min, t.Max)
	case types.Float:
		return fmt.Sprint("float", max(t.Width, 32))
	case types.Quantized:
		return "float32"
	case types.Scaled:
		return "float64"
	case types.Quat:
		return "replicate.Quaternion[" + g.goType(t.Elem.Fields[0].Type) + "]"
	case types.Bytes, types.String, types.CString:
		return textType(t)
	case types.Bitstring:
		return "replicate.Bitstring"
	case types.List:
		return "[]" + g.goType(t.Fields[0].Type)
	case types.Struct, types.Union, types.Enum:
		return g.record(t).name
	case types.Optional:
		return "replicate.Optional[" + g.goType(t.Elem) + "]"
	case types.Sized, types.Call, types.Delta:
		return g.goType(t.Elem)
	case types.Entity:
		g.components = true
		return "replicate.EntityPacket"
	case types.Variant:
		return "replicate.Variant"
	case types.Variants:
		return "[]replicate.Variant"
	}
	g.refuseType(t)
	return "struct{}"
}

func (g *generator) refuseType(t *types.Type) {
	switch t.Kind {
	case types.Native:
		g.refuse("%s is a native, whose Go code works only inside pktool", t.Name)
	case types.Compressed:
		g.refuse("%s is compressed", t.Name)
	case types.Pad:
		g.refuse("%s is padding with a name", t.Name)
	case types.JSON:
		g.refuse("the let is not a number, a bool or text")
	default:
		g.refuse("%s has no form in generated code", t.Name)
	}
}

func textType(t *types.Type) string {
	switch {
	case t.Kind == types.Bytes || t.Encoding == types.Latin1:
		return "[]byte"
	case t.Encoding == types.UTF16:
		return "[]uint16"
	}
	return "string"
}

// intType returns the smallest Go type that holds a range.
func intType(lo, hi types.Int) string {
	for size := 8; ; size *= 2 {
		name := fmt.Sprint(map[bool]string{true: "int", false: "uint"}[lo.Negative()], size)
		if least, most := rangeOf(name); size == 64 || lo.Within(least, most) && hi.Within(least, most) {
			return name
		}
	}
}

// rangeOf returns the range of a Go integer type.
func rangeOf(goType string) (lo, hi types.Int) {
	var size int
	if _, err := fmt.Sscanf(goType, "uint%d", &size); err == nil {
		return types.WidthRange(size, false)
	}
	if _, err := fmt.Sscanf(goType, "int%d", &size); err == nil {
		return types.WidthRange(size, true)
	}
	return types.Int{}, types.Signed(math.MaxInt32)
}

// parts returns the types that a value of t holds. Those in lists and entities count only if indirect is set.
func parts(t *types.Type, indirect bool) (list []*types.Type) {
	switch t.Kind {
	case types.Optional, types.Sized, types.Call, types.Delta:
		return []*types.Type{t.Elem}
	case types.Entity:
		if indirect {
			return []*types.Type{t.Elem}
		}
	case types.List, types.Struct, types.Union:
		for _, f := range t.Fields {
			if indirect || t.Kind != types.List {
				list = append(list, f.Type)
			}
		}
	}
	return list
}

// isRecursive reports whether a value of t can hold another.
func (g *generator) isRecursive(t *types.Type) bool {
	if _, known := g.recursive[t]; !known {
		seen := map[*types.Type]bool{}
		for queue := parts(t, true); len(queue) > 0 && !seen[t]; queue = queue[1:] {
			if next := queue[0]; !seen[next] {
				seen[next], queue = true, append(queue, parts(next, true)...)
			}
		}
		g.recursive[t] = seen[t]
	}
	return g.recursive[t]
}

// The weight of a type is the number of values that its Go type holds in place, not in slices.
const (
	heaviest = 1 << 16
	endless  = heaviest + 2 // it contains itself
)

func (g *generator) weight(t *types.Type) int {
	if g.weights[t] == 0 {
		g.weights[t] = endless
		sum := 1
		for _, part := range parts(t, false) {
			if sum = min(sum+g.weight(part), heaviest+1); g.weight(part) == endless {
				return endless
			}
		}
		g.weights[t] = sum
	}
	return g.weights[t]
}

// hasStorage reports whether t's Go value has slices, which a copy must not share and a decoder can reuse.
func (g *generator) hasStorage(t *types.Type) bool {
	switch t.Kind {
	case types.Bytes, types.String:
		return textType(t) != "string"
	case types.List, types.Bitstring, types.Entity, types.Variants:
		return true
	}
	if _, known := g.storage[t]; !known {
		g.storage[t] = false // for a type that contains itself
		g.storage[t] = slices.ContainsFunc(parts(t, false), g.hasStorage)
	}
	return g.storage[t]
}

// standsAlone reports whether t can be read and written with no arguments, baseline or tables.
func standsAlone(t *types.Type) bool {
	return len(t.Params) == 0 && !t.Has(types.UsesBaseline|types.UsesTables)
}

// compares reports whether values of t have an Equal.
func compares(t *types.Type) bool { return !t.Has(types.HasDelta | types.UsesTables) }

// hasChange reports whether a change of t is other than its plain form. See docs/wire-formats.md.
func hasChange(t *types.Type) bool {
	if !compares(t) || t.Has(types.Greedy) {
		return false
	}
	return wire.ChangeOf(t) != wire.Whole && len(t.Params) == 0
}
