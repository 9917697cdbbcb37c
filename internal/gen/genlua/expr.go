package genlua

import (
	"cmp"
	"slices"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// namesValue reports whether an expression finds a value that is there already.
func namesValue(e *types.Expr) bool {
	return slices.Contains([]types.Op{types.Absent, types.FieldRef, types.Param, types.Select, types.Index, types.Lookup}, e.Op)
}

// operand returns the function that gives the value of any expression as a node.
func (p *printer) operand(e *types.Expr) string {
	if e.Class == types.NodeClass || namesValue(e) {
		return p.node(e)
	}
	shape := "nodes." + classNames[e.Class]
	switch {
	case e.Class == types.IntClass && len(e.Types) == 1 && e.Types[0].Kind == types.Enum:
		shape = p.shape(e.Types[0])
	case e.Class == types.TextClass && len(e.Types) > 0 && e.Types[0].Kind == types.Bytes:
		shape = "nodes.bytes"
	case e.Class == types.TextClass:
		shape = "nodes.string"
	}
	return p.call("expr.boxed", p.value(e), shape)
}

// node is operand for an expression that names a value.
func (p *printer) node(e *types.Expr) string {
	source := quote(e.Source)
	switch e.Op {
	case types.FieldRef:
		return p.call("expr.field", source, number(e.Owner.ID), slot(e.Slot))
	case types.Param:
		return p.call("expr.param", source, number(e.Owner.ID), slot(e.Slot))
	case types.Meta:
		return "expr.previous"
	case types.Select:
		if e.Owner != nil {
			return p.node(e.X)
		}
		return p.call("expr.select", source, p.node(e.X), quote(e.Text))
	case types.Index:
		if e.Text == "" {
			return p.call("expr.index", source, p.node(e.X), p.operand(e.Y))
		}
		return p.call("expr.index", source, p.node(e.X), p.operand(e.Y), quote(e.Text), truth(e.X.Uses(types.Lookup)))
	case types.Lookup:
		return p.call("tables.lookup", p.tableEntry(e))
	case types.Choice:
		return p.call("expr.choice", p.value(e.X), p.node(e.Args[0]), p.node(e.Args[1]))
	case types.Default:
		return p.call("expr.or_node", p.node(e.X), p.node(e.Y))
	}
	return p.call("expr.absent", source)
}

var classNames = map[types.Class]string{
	types.BoolClass: "bool", types.IntClass: "integer", types.FloatClass: "float", types.TextClass: "text",
}

// operators holds the runtime's name for each arithmetic operation and comparison.
var operators = map[types.Op]string{
	types.Negate: "negate", types.Complement: "complement",
	types.Add: "add", types.Subtract: "subtract", types.Multiply: "multiply",
	types.Divide: "divide", types.Remainder: "remainder", types.ShiftLeft: "shift_left", types.ShiftRight: "shift_right",
	types.BitAnd: "bit_and", types.BitOr: "bit_or", types.BitXor: "bit_xor", types.BitClear: "bit_clear",
	types.Minimum: "minimum", types.Maximum: "maximum", types.Equal: "equal", types.NotEqual: "not_equal",
	types.Less: "less", types.LessOrEqual: "less_or_equal", types.Greater: "greater", types.GreaterOrEqual: "greater_or_equal",
}

var otherOperations = map[types.Op]string{
	types.Not: "op.negation", types.ToFloat: "int.to_float", types.Contains: "op.contains", types.Join: "op.join",
}

// value returns the function that gives a number, text, or a bool as 0 or 1.
func (p *printer) value(e *types.Expr) string {
	source := quote(e.Source)
	if namesValue(e) {
		return p.call("expr.value", source, p.node(e), quote(classNames[e.Class]))
	}
	switch e.Op {
	case types.Const:
		return p.call("expr.constant", p.constant(e))
	case types.Meta:
		return p.meta(e)
	case types.Default:
		return p.call("expr.or_value", p.value(e.X), p.value(e.Y))
	case types.Choice:
		return p.call("expr.choice", p.value(e.X), p.value(e.Args[0]), p.value(e.Args[1]))
	case types.And:
		return p.call("expr.choice", p.value(e.X), p.value(e.Y), "expr.constant(0)")
	case types.Or:
		return p.call("expr.choice", p.value(e.X), "expr.constant(1)", p.value(e.Y))
	case types.Present:
		nullCounts := e.X.Op == types.FieldRef && e.X.Owner.Omits && e.X.Slot == e.X.Owner.Inline
		return p.call("expr.present", p.operand(e.X), truth(nullCounts))
	case types.Len:
		return p.length(e.X)
	case types.Tag:
		return p.call("expr.tag", quote(e.X.Source), p.operand(e.X))
	case types.Size:
		return p.call("expr.measure", p.extent(e.X), "8")
	case types.Bits:
		return p.call("expr.measure", p.extent(e.X), "1")
	case types.Offset:
		return p.call("expr.offset", p.extent(e.X))
	case types.Hash:
		return p.hash(e)
	case types.Sum:
		return p.call("expr.sum", source, p.node(e.X), p.constants(e.Items), truth(e.Class == types.FloatClass))
	case types.Pick:
		return p.call("expr.pick", source, p.call("expr.constant", p.constants(e.Items)), p.value(e.X), p.operands(e.X))
	case types.ByteAt:
		return p.call("expr.pick", source, p.value(e.X), p.value(e.Y), p.operands(e.Y))
	}
	return p.operation(e)
}

// operation is value for what needs only the values of its operands.
func (p *printer) operation(e *types.Expr) string {
	apply := func(operation string, operands ...string) string {
		return p.call("expr.apply", append([]string{quote(e.Source), operation}, operands...)...)
	}
	if e.Op.Compares() && e.X.Class == types.NodeClass {
		return apply("op.node_"+operators[e.Op], p.node(e.X), p.node(e.Y))
	}
	var operands []string
	for _, operand := range append([]*types.Expr{e.X, e.Y}, e.Args...) {
		if operand != nil {
			operands = append(operands, p.value(operand))
		}
	}
	switch {
	case e.Op == types.Convert:
		converted, to := operands[0], e.Types[0]
		if e.X.Class == types.FloatClass {
			converted = apply("int.of_float", converted)
		}
		if to.Kind != types.Integer {
			return converted
		}
		return apply(p.call("op.wrap", number(to.Width), truth(to.Signed)), converted)
	case e.Op == types.Function && (e.Text == "round" || e.Text == "floor") && wire.FunctionOf(e).From == types.IntClass:
		return operands[0]
	case e.Bitwise && e.X.Class == types.FloatClass && (e.Op == types.Equal || e.Op == types.NotEqual):
		return apply("op.int_"+operators[e.Op], apply("op.f64bits", operands[0]), apply("op.f64bits", operands[1]))
	}
	name := operationName(e)
	if name == "" {
		return p.call("read.undecoded", p.leaveUndecoded(e.Source+" has no form in Lua"))
	}
	return apply(name, operands...)
}

func operationName(e *types.Expr) string {
	module := func(class types.Class) string {
		return cmp.Or(map[types.Class]string{types.FloatClass: "float", types.TextClass: "text"}[class], "int")
	}
	switch {
	case e.Op.Compares():
		return "op." + module(e.X.Class) + "_" + operators[e.Op]
	case operators[e.Op] != "":
		return module(e.Class) + "." + operators[e.Op]
	case e.Op != types.Function:
		return otherOperations[e.Op]
	case e.Text == "text":
		return "op." + classNames[wire.FunctionOf(e).From] + "_text"
	case e.Text == "number":
		return "op." + classNames[e.Class] + "_number"
	}
	return "op." + e.Text
}

func (p *printer) constant(e *types.Expr) string {
	switch e.Class {
	case types.FloatClass:
		return p.float(e.Float)
	case types.TextClass:
		return quote(e.Text)
	}
	return p.integer(e.Int)
}

func (p *printer) constants(items []*types.Expr) string {
	var printed []string
	for _, item := range items {
		printed = append(printed, p.constant(item))
	}
	return p.table(printed...)
}

// meta gives what a datagram or a stream says of a message. Only the transports that are left undecoded say more.
func (p *printer) meta(e *types.Expr) string {
	unknown := func(why string) string {
		return p.call("expr.absent", quote(e.Source), quote(string(bitio.State)), quote(why))
	}
	switch e.Text {
	case "$from":
		return "expr.sender"
	case "$index":
		return p.call("expr.item_index", quote(e.Source))
	case "$channel":
		return unknown("$channel is unknown: give a transport, or --channel")
	case "$connect":
		return unknown("$connect is unknown: the input lacks ENet's handshake")
	}
	return p.call("expr.absent", quote(e.Source))
}

func (p *printer) length(e *types.Expr) string {
	encoding := null
	if len(e.Types) == 1 && e.Types[0].Class() == types.TextClass {
		encoding = p.encoding(e.Types[0])
	}
	return p.call("expr.length", quote(e.Source), p.operand(e), encoding)
}

// operands returns the fields of an expression whose values an error lists.
func (p *printer) operands(e *types.Expr) string {
	var list []string
	e.Walk(func(x *types.Expr) bool {
		named := x.Op == types.FieldRef || x.Op == types.Select || x.Op == types.Param || x.Op >= types.Len && x.Op <= types.Hash
		if named && x.Class != types.NodeClass {
			list = append(list, p.table(quote(x.Source), p.operand(x)))
		}
		return !named
	})
	return p.table(list...)
}

// extent returns the function that finds the bits of a field, of a field inside one, or of a run.
func (p *printer) extent(e *types.Expr) string {
	switch e.Op {
	case types.FieldRef:
		return p.call("expr.extent", p.node(e), number(e.Owner.ID), order(e.Owner.Order))
	case types.Run:
		slotAt := func(seq int) string {
			at := slices.IndexFunc(e.Fields, func(f *types.Field) bool { return f.Seq == seq && f.Read })
			if at < 0 {
				return "0"
			}
			return slot(e.Fields[at].Slot)
		}
		owner, msb := number(e.Owner.ID), order(e.Owner.Order)
		return p.call("expr.run", owner, number(e.Slot), number(e.Last), slotAt(e.Slot), slotAt(e.Last), msb)
	}
	msb := bitio.LSBFirst
	if len(e.Types) > 0 {
		msb = e.Types[0].Order
	}
	return p.call("expr.extent", p.node(e), null, order(msb))
}

func (p *printer) hash(e *types.Expr) string {
	sum := "hash." + e.Text
	if e.Items != nil {
		sum = p.define(sum + "(table.unpack(" + p.constants(e.Items) + "))")
	}
	var args []string
	for _, arg := range e.Args {
		isLet := arg.Op == types.FieldRef && arg.Fields[0].Let
		switch {
		case arg.Op == types.Convert:
			t := arg.Types[0]
			bytes := p.call("op.number_bytes", number(t.Width/8), truth(t.Swapped == (t.Order == bitio.LSBFirst)))
			args = append(args, p.call("expr.apply", quote(arg.Source), bytes, p.value(arg)))
		case !isLet && slices.Contains([]types.Op{types.Absent, types.Run, types.FieldRef, types.Select, types.Index}, arg.Op):
			args = append(args, p.call("expr.extent_bytes", quote(arg.Source), p.extent(arg)))
		default:
			args = append(args, p.value(arg))
		}
	}
	return p.call("expr.hash", sum, p.table(args...))
}
