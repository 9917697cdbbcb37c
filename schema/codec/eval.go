package codec

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/codec/internal/tableindex"
	"github.com/pktool/pktool/schema/types"
)

// evaluation is the state of expressions. Each method that evaluates one reports whether there is a
// value. If there is none and nothing has failed, missing is the operand that had none.
type evaluation struct {
	missing   *types.Expr
	absence   absence        // when missing is a table's entry: why
	waitsFor  *types.Type    // when missing is notYet: the struct whose field is still a placeholder
	ownBits   [2]int         // start and end of the field being checked, which a hash reads as zeros
	hashed    []byte         // a stack of the bytes that hashes are gathering
	rangeKind bitio.Kind     // of a value that its type forbids: Range on decode, Value on encode
	key       tableindex.Key // scratch space for tableKey
}

// notYet is missing when an encoder meets a derived field that it has still to compute.
var notYet = &types.Expr{Op: types.Absent, Source: "a field that is derived from later ones"}

func (m *machine) failMissing() {
	e := m.missing
	switch {
	case m.failed():
	case e.Op == types.Lookup:
		m.fail(bitio.State, m.unknownEntry(e))
	case e.Op == types.Index && e.Text != "" && e.X.Uses(types.Lookup):
		m.fail(bitio.State, e.Source+" is unknown: the list that was stored has no item with that key")
	case e.Op == types.Meta && e.Text == "$from":
		m.fail(bitio.State, "$from is unknown: give the server's port, or --from")
	case e.Op == types.Meta && e.Text == "$channel":
		m.fail(bitio.State, "$channel is unknown: give a transport, or --channel")
	case e.Op == types.Meta && e.Text == "$argument":
		m.fail(bitio.State, "the argument "+e.Source+" is unknown: a record of this type needs its arguments")
	case e.Op == types.Meta && e.Text == "$connect":
		m.fail(bitio.State, "$connect is unknown: the input lacks ENet's handshake")
	case e.Op == types.Pick || e.Op == types.ByteAt:
		m.fail(m.rangeKind, e.Source+" is past the end"+m.operandsOf(cmp.Or(e.Y, e.X)))
	default:
		m.fail(bitio.Check, e.Source+" has no value here")
	}
}

func (m *machine) needInt(e *types.Expr) types.Int {
	n, ok := m.integer(e)
	if !ok {
		m.failMissing()
		return types.Int{}
	}
	return n
}

func (m *machine) needText(e *types.Expr) []byte {
	text, ok := m.text(e)
	if !ok {
		m.failMissing()
	}
	return text
}

// operandsOf lists the values of the fields in an expression, for a message.
func (m *machine) operandsOf(e *types.Expr) string {
	var list []string
	e.Walk(func(x *types.Expr) bool {
		named := x.Op == types.FieldRef || x.Op == types.Select || x.Op == types.Param || x.Op >= types.Len && x.Op <= types.Hash
		if named && x.Class != types.NodeClass && len(list) < 4 {
			value := m.operand(x)
			if value.Exists() {
				list = append(list, fmt.Sprintf("%s is %.60s", x.Source, value))
			}
		}
		return !named
	})
	if list == nil {
		return ""
	}
	return " (" + strings.Join(list, ", ") + ")"
}

// operand returns the value of any expression as a node, which may be new in m.temp.
func (m *machine) operand(e *types.Expr) Node {
	if e.Class == types.NodeClass || namesNode(e.Op) {
		return m.node(e)
	}
	switch e.Class {
	case types.FloatClass:
		if v, ok := m.float(e); ok {
			return m.scalar(types.FloatType, math.Float64bits(v))
		}
	case types.TextClass:
		if text, ok := m.text(e); ok {
			n := m.scalar(types.TextType, 0)
			shape := types.TextType
			if len(e.Types) > 0 && e.Types[0].Kind == types.Bytes || !utf8.Valid(text) {
				shape = types.BytesType
			}
			m.temp.setText(n.i, shape, text)
			return n
		}
	case types.BoolClass:
		if n, ok := m.integer(e); ok {
			return m.scalar(types.BoolType, n.Uint64())
		}
	default:
		if n, ok := m.integer(e); ok {
			result := m.scalarInt(n)
			if len(e.Types) == 1 && e.Types[0].Kind == types.Enum && e.Types[0].ID < len(m.types) {
				m.temp.setInt(result.i, e.Types[0], n)
			}
			return result
		}
	}
	return Node{}
}

// namesNode reports whether an operation only leads to a value that is there already.
func namesNode(op types.Op) bool {
	switch op {
	case types.FieldRef, types.Select, types.Param, types.Item, types.Index, types.Lookup:
		return true
	}
	return false
}

// scalar returns a number, a bool or a null that is new in m.temp.
func (m *machine) scalar(shape *types.Type, bits uint64) Node {
	i := m.temp.add(types.RootField, 0, 0)
	m.temp.set(i, shape, bits)
	return Node{&m.temp, i}
}

func (m *machine) scalarInt(n types.Int) Node {
	if n.Negative() {
		return m.scalar(types.IntType, n.Uint64())
	}
	return m.scalar(types.UintType, n.Uint64())
}

// node evaluates an expression that names a value. The value may be null.
func (m *machine) node(e *types.Expr) (n Node) {
	switch e.Op {
	case types.FieldRef:
		at := m.frames[e.Owner.ID].slots + e.Slot
		s := &m.slots[at]
		switch {
		case e.FromInput && len(m.inputs) > 0:
			n = m.input(at, e)
		case s.pending:
			m.missing, m.waitsFor = notYet, e.Owner
			return Node{}
		case s.node != 0:
			n = Node{m.out, s.node - 1}
		}
	case types.Param:
		arg := m.args[m.frames[e.Owner.ID].args+e.Slot]
		if arg.missing == notYet {
			m.missing, m.waitsFor = notYet, nil
			return Node{}
		}
		n = arg.node
		if arg.missing != nil && arg.missing.Op == types.Lookup {
			m.missing = &types.Expr{Op: types.Lookup, Source: arg.missing.Source}
			m.absence = arg.absence
			return Node{}
		}
	case types.Item:
		n = m.query.subjects[e.Slot]
	case types.Meta: // $previous
		n = m.list.previous
		if !n.Exists() {
			n = m.scalar(types.NullType, 0)
		}
	case types.Select:
		parent := m.node(e.X)
		if !parent.Exists() {
			return Node{}
		}
		n = parent
		if e.Owner == nil {
			n = m.parseUntyped(e, parent.Child(e.Text))
		}
	case types.Choice:
		side := m.takenSide(e)
		if side != nil {
			return m.node(side)
		}
		return Node{}
	case types.Index:
		return m.parseUntyped(e, m.index(e))
	case types.Lookup:
		return m.lookup(e)
	case types.Default:
		n = m.node(e.X)
		if (!n.Exists() || n.Null()) && m.fallsBack() {
			return m.node(e.Y)
		}
		return n
	}
	m.missing = nil
	if !n.Exists() {
		m.missing = e
	}
	return n
}

// nodeOfClass is node for a value that must be of a class, and not null.
func (m *machine) nodeOfClass(e *types.Expr, class types.Class) (Node, bool) {
	n := m.node(e)
	if !n.Exists() {
		return n, false
	}
	if !hasClass(n, class) {
		m.missing = e
		return n, false
	}
	return n, true
}

// hasClass reports whether a node's value serves as one of a class.
func hasClass(n Node, class types.Class) bool {
	got := n.Type().Class()
	return (got == class || got == types.IntClass && class == types.FloatClass) && !n.Null()
}

// isPresent reports whether present(e) is true of the node that e names.
func isPresent(e *types.Expr, n Node) bool {
	return !n.Null() || nullIsPresent(e) || e.Op == types.Select && n.Field().Type == types.NullType
}

// fallsBack reports whether ?? takes its right side, given that its left side has no value.
func (m *machine) fallsBack() bool {
	m.failIfLost()
	return m.missing != notYet && !m.failed()
}

// failIfLost fails if what is missing is an entry that the receiver may well have had.
func (m *machine) failIfLost() {
	if m.missing != nil && m.missing.Op == types.Lookup && m.absence != neverStored {
		m.failMissing()
	}
}
