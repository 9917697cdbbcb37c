package transport_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzDeclared reads its input as packets, each after a byte of length, through every step and through a stream.
func FuzzDeclared(f *testing.F) {
	const layer = `struct D {
    c u2; again bool; ends bool; by_offset bool; k u3; n u8
    if k & 1 == 1 { seen u8 }
    if k & 2 == 2 { seq u8 } else { new u8 }
    if n == 255 { restart }
    if k & 4 == 4 { d sized<D>(u8) @deliver(channel: c, once: seen, order: seq, first: 3, newest: new, until: ends) }
    else if by_offset { o u8; m bytes(u8) @deliver(channel: c, join: k, offset: o, total: n, order: seq) }
    else { m bytes(u8) @deliver(once: seen, join: u2(k), index: n, last: ends, until: again) }
}`
	const frame = "struct F { k u8; if k > 127 { s cstring } else { b sized<[...]u16>(k) @deliver(until: k & 2 == 0) } }"
	f.Add([]byte{5, 0x4c, 0, 3, 1, 0xaa, 6, 0x50, 2, 3, 0, 1, 0xbb, 3, 0x80, 0x61, 0})
	f.Fuzz(func(t *testing.T, input []byte) {
		var packets [][]byte
		for rest := input; len(rest) > 0; {
			size := min(int(rest[0]), len(rest)-1)
			packets, rest = append(packets, rest[1:1+size]), rest[1+size:]
		}
		for _, source := range []string{layer, frame} {
			connection := connect(t, source, 1024)
			require.Equal(t, send(connection, packets...), send(connection, packets...), "a closed connection is as new")
		}
	})
}
