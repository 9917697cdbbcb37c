package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/pktool/pktool/schema/types"
)

// A tableKey names an entry of [Tables], or with fewer parts all the entries under it.
// Its first scopeParts parts say whose table it is, and the rest are the keys that the schema gives.
type tableKey []keyPart

// scopeParts are the table with its direction, and the connection.
const scopeParts = 2

// keyPart is a number or, if text is not nil, a text.
type keyPart struct {
	number uint64 // with the sign bit flipped, so that it sorts as a signed one
	text   []byte
}

func (p keyPart) compare(other keyPart) int {
	if p.number != other.number {
		return cmp.Compare(p.number, other.number)
	}
	return bytes.Compare(p.text, other.text)
}

// kept returns a part that stays valid after the message.
func (p keyPart) kept() keyPart { return keyPart{p.number, bytes.Clone(p.text)} }

// appendTo adds the part to the key of a row.
func (p keyPart) appendTo(row []byte) []byte {
	if p.text == nil {
		return binary.BigEndian.AppendUint64(append(row, 8), p.number)
	}
	return append(binary.AppendUvarint(row, uint64(len(p.text))), p.text...)
}

// keySize estimates what each of the schema's keys, and the scope, costs an entry beside its text.
const keySize = 224

func (k tableKey) size() int {
	size := keySize * (1 + len(k) - scopeParts)
	for _, part := range k {
		size += len(part.text)
	}
	return size
}

// tableKey evaluates the keys of Table[…]. The result is valid until the next expression is evaluated.
// Every use of a table begins here, so this is where full tables make room.
func (m *machine) tableKey(e *types.Expr) (tableKey, bool) {
	m.tables.makeRoom()
	var inline [4]Node
	values, mark := inline[:0], m.temp.mark()
	defer m.temp.cut(mark)
	for _, arg := range e.Args {
		value := m.operand(arg)
		if value.Null() {
			m.missing = arg
		}
		if !value.Exists() || value.Null() {
			return nil, false
		}
		values = append(values, value)
	}
	table, connection := uint64(e.Table.ID)<<8, uint64(0)
	if e.Table.Scope == types.PerDirection {
		table |= uint64(byte(m.ctx.From))
	}
	if e.Table.Scope != types.PerCapture {
		connection = uint64(m.ctx.Connection)
	}
	m.key = append(m.key[:0], keyPart{number: table}, keyPart{number: connection})
	for _, value := range values {
		m.key = append(m.key, m.keyPart(value))
	}
	return m.key, true
}

func (m *machine) keyPart(value Node) keyPart {
	if !inArena(value.Type().Kind) {
		return keyPart{number: value.raw().bits ^ 1<<63}
	}
	m.steps -= value.Len() / 8
	if value.Len() == 0 {
		return keyPart{text: []byte{}}
	}
	return keyPart{text: value.Bytes()}
}
