package jsontext

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// AppendHex is [hex.AppendEncode], four bytes at a time.
func AppendHex(dst, src []byte) []byte {
	dst = slices.Grow(dst, 2*len(src))
	for ; len(src) >= 4; src = src[4:] {
		spread := uint64(binary.LittleEndian.Uint32(src))
		spread = (spread | spread<<16) & 0x0000ffff0000ffff
		spread = (spread | spread<<8) & 0x00ff00ff00ff00ff
		nibbles := (spread>>4 | spread<<8) & (0x0f * everyByte)
		letters := (nibbles + 6*everyByte) >> 4 & everyByte
		dst = binary.LittleEndian.AppendUint64(dst, nibbles+zeroDigits+letters*('a'-'0'-10))
	}
	return hex.AppendEncode(dst, src)
}
