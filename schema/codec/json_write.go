package codec

import (
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/pktool/pktool/internal/jsontext"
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
		if text := p.Replace(n); text != nil {
			return append(dst, text...)
		}
	}
	t, bits := n.Type(), n.raw().bits
	//exhaustive:enforce
	switch t.Kind {
	case types.Struct, types.Union, types.List:
		leaves := n.v.codec.leaves
		if p.Replace != nil {
			leaves = n.v.codec.noLeaves()
		}
		return p.appendCompound(dst, n.v, leaves, compound{int(n.i) + 1, int(n.end()), len(dst), openerOf(t)})
	case types.Bool:
		return strconv.AppendBool(dst, bits != 0)
	case types.Enum:
		if member := t.Member(n.Int()); member >= 0 {
			return append(append(append(dst, '"'), t.Members[member].Name...), '"')
		}
		return p.appendInt(dst, n.Int())
	case types.Integer, types.Sizable, types.Bounded, types.Varint:
		return p.appendInt(dst, n.Int())
	case types.Float, types.Quantized, types.Scaled:
		return appendFloat(dst, bits, t.FloatWidth())
	case types.String, types.CString:
		return jsontext.AppendString(dst, n.Bytes())
	case types.Bytes, types.Pad:
		return append(hex.AppendEncode(append(dst, '"'), n.Bytes()), '"')
	case types.Opaque:
		return append(hex.AppendEncode(append(dst, `{"hex":"`...), n.Bytes()), `"}`...)
	case types.Bitstring:
		dst = strconv.AppendInt(append(dst, `{"bits":`...), int64(n.Len()), 10)
		return append(hex.AppendEncode(append(dst, `,"hex":"`...), n.Bytes()), `"}`...)
	case types.JSON, types.Variant, types.Variants:
		return jsontext.AppendCompact(dst, n.Bytes())
	case types.Null, types.Invalid:
	case types.Quat, types.Optional, types.Sized, types.Terminated, types.Compressed,
		types.Call, types.Native, types.Delta, types.Entity,
		types.Peek, types.Coded, types.Via, types.Padded: // no value has these as its shape
	}
	return append(dst, "null"...)
}

func openerOf(t *types.Type) byte {
	if t.Kind == types.List {
		return '['
	}
	return '{'
}

// compound is a struct, a union or a list that is being written.
type compound struct {
	next, end int  // its nodes that are still to write
	start     int  // the place of its opener, where its first item's comma goes until then
	opener    byte // its closer is two further on in ASCII
}

// appendCompound writes the rest of a compound value. Prepared leaves write what they can, and Append the others.
func (p *Printer) appendCompound(dst []byte, v *Value, leaves []*leaf, c compound) []byte {
	nodes := v.nodes[:c.end]
	for at := c.next; at < len(nodes); {
		if cap(dst)-len(dst) < 2*len(leafRoom{}) {
			dst = slices.Grow(dst, 2*len(leafRoom{}))
		}
		n := &nodes[at]
		l, size, first := leaves[n.fieldID()], len(dst), at
		room, key := (*leafRoom)(dst[size:cap(dst)]), int(l.key[len(block{})-1])
		switch usual := n.meta&^sizeMask == l.meta; {
		case usual && l.form == compoundLeaf:
			*(*block)(room[:]) = l.key
			start, end := size+key, at+1+int(n.descendants())
			// One that is all usual leaves needs no call of its own.
			if size, at = putLeaves(dst, start, leaves, nodes[:end], at+1); at == end && size > start {
				dst = dst[:size+1]
				dst[start], dst[size] = l.opener, l.opener+2
			} else {
				dst, at = p.appendCompound(dst[:size], v, leaves, compound{at, end, start, l.opener}), end
			}
			continue
		case usual && l.form < decimalLeaf:
			if size, at = putLeaves(dst, size, leaves, nodes, at); at > first {
				dst = dst[:size]
				continue
			}
		}
		at += 1 + int(n.descendants())
		if n.meta&^sizeMask == l.meta && l.form >= decimalLeaf {
			*(*block)(room[:]) = l.key
			if end := l.putFloat(room, key, n.bits); end > 0 {
				dst = dst[:size+end]
				continue
			}
		}
		if key := v.codec.keys[n.fieldID()]; key != "" {
			dst = p.Append(append(dst, key...), Node{v, int32(first)})
		}
	}
	if len(dst) == c.start {
		dst = append(dst, c.opener)
	}
	dst[c.start] = c.opener
	return append(dst, c.opener+2)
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
