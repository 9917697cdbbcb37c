package codec

import (
	"strconv"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/schema/codec/internal/jsonnumber"
	"github.com/pktool/pktool/schema/types"
)

// jsonKey returns what comes before a field's value in JSON, or "" if JSON leaves the field out.
func jsonKey(f *types.Field) string {
	switch {
	case f.Role != types.Visible:
		return ""
	case f.Name == "":
		return ","
	}
	return string(jsontext.AppendString([]byte{','}, []byte(f.Name))) + ":"
}

// Printer writes values as JSON, which is safe to show on a terminal. The zero Printer is ready for use.
type Printer struct {
	// Int64Strings quotes the integers that a float64 cannot hold exactly.
	Int64Strings bool
	// SawLargeInt is set when such an integer has been written without quotes.
	SawLargeInt bool
	// Replace, if it is set, may return JSON to write in place of a node's. It returns nil for the others.
	Replace func(Node) []byte
}

// AppendJSON appends n as JSON. A node that does not exist is null.
func (n Node) AppendJSON(dst []byte) []byte {
	var p Printer
	return p.Append(dst, n)
}

// Append appends n as JSON. A node that does not exist is null.
func (p *Printer) Append(dst []byte, n Node) []byte {
	if p.Replace != nil && n.Exists() {
		text := p.Replace(n)
		if text != nil {
			return append(dst, text...)
		}
	}
	t, bits := n.Type(), n.raw().bits
	//exhaustive:enforce
	switch t.Kind {
	case types.Struct, types.Union, types.List:
		if p.Replace == nil {
			return p.appendPrepared(dst, n)
		}
		return p.appendItems(dst, n)
	case types.Bool:
		return strconv.AppendBool(dst, bits != 0)
	case types.Enum:
		member := t.Member(n.Int())
		if member >= 0 {
			return append(append(append(dst, '"'), t.Members[member].Name...), '"')
		}
		return p.appendInt(dst, n.Int())
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		return p.appendInt(dst, n.Int())
	case types.Float, types.Quantized, types.Scaled:
		return jsonnumber.AppendFloat(dst, bits, t.FloatWidth())
	case types.String, types.CString:
		return jsontext.AppendString(dst, n.Bytes())
	case types.Bytes, types.Pad:
		return append(jsontext.AppendHex(append(dst, '"'), n.Bytes()), '"')
	case types.Opaque:
		return append(jsontext.AppendHex(append(dst, `{"hex":"`...), n.Bytes()), `"}`...)
	case types.Bitstring:
		dst = strconv.AppendInt(append(dst, `{"bits":`...), int64(n.Len()), 10)
		return append(jsontext.AppendHex(append(dst, `,"hex":"`...), n.Bytes()), `"}`...)
	case types.JSON, types.Variant, types.Variants:
		return jsontext.AppendCompact(dst, n.Bytes())
	case types.Null, types.Invalid:
	case types.Quat, types.Optional, types.Sized, types.Terminated, types.Compressed,
		types.Call, types.Native, types.Delta, types.Entity,
		types.Peek, types.Coded, types.Via, types.Padded: // no value has these as its shape
	}
	return append(dst, "null"...)
}

func bracketsOf(t *types.Type) (opener, closer byte) {
	if t.Kind == types.List {
		return '[', ']'
	}
	return '{', '}'
}

// appendItems appends a struct, a union or a list without the fast path, so that Replace sees each node.
func (p *Printer) appendItems(dst []byte, n Node) []byte {
	start := len(dst)
	for item := range n.Items() {
		dst = p.appendItem(dst, item)
	}
	if len(dst) == start {
		dst = append(dst, ',')
	}
	opener, closer := bracketsOf(n.Type())
	dst[start] = opener
	return append(dst, closer)
}

// appendItem appends a comma, and the key and the value of a node that JSON shows.
func (p *Printer) appendItem(dst []byte, n Node) []byte {
	return p.Append(append(dst, n.v.codec.jsonKeys[n.raw().fieldID()]...), n)
}

const mostExact = 1 << 53

func (p *Printer) appendInt(dst []byte, n types.Int) []byte {
	if n.Within(types.Signed(-mostExact), types.Signed(mostExact)) {
		return strconv.AppendInt(dst, n.Int64(), 10)
	}
	if p.Int64Strings {
		dst = append(dst, '"')
	}
	if n.Negative() {
		dst = strconv.AppendInt(dst, n.Int64(), 10)
	} else {
		dst = strconv.AppendUint(dst, n.Uint64(), 10)
	}
	if p.Int64Strings {
		return append(dst, '"')
	}
	p.SawLargeInt = true
	return dst
}
