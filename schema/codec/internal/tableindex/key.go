package tableindex

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// A Key names an entry, or with fewer parts all the entries under it.
// Its first ScopeParts parts say whose table it is, and the rest are the keys that the schema gives.
type Key []Part

// ScopeParts are the table with its direction, and the connection.
const ScopeParts = 2

// Part is a number or, if Text is not nil, a text.
type Part struct {
	Number uint64 // with the sign bit flipped, so that it sorts as a signed one
	Text   []byte
}

// Compare orders parts by number, and then by text.
func (p Part) Compare(other Part) int {
	if p.Number != other.Number {
		return cmp.Compare(p.Number, other.Number)
	}
	return bytes.Compare(p.Text, other.Text)
}

// clone returns a part that stays valid after the message.
func (p Part) clone() Part { return Part{p.Number, bytes.Clone(p.Text)} }

// AppendTo adds the part to the key of a row.
func (p Part) AppendTo(row []byte) []byte {
	if p.Text == nil {
		return binary.BigEndian.AppendUint64(append(row, 8), p.Number)
	}
	return append(binary.AppendUvarint(row, uint64(len(p.Text))), p.Text...)
}

// KeySize estimates what each of the schema's keys, and the scope, costs an entry beside its text.
const KeySize = 224

// Size estimates the bytes that the key costs its entry.
func (k Key) Size() int {
	size := KeySize * (1 + len(k) - ScopeParts)
	for _, part := range k {
		size += len(part.Text)
	}
	return size
}
