package wire

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Hash is a function of bytes that a schema can name.
type Hash struct {
	Sum func(data []byte) uint64
}

// Hashes holds every hash by its name in the language.
var Hashes = map[string]Hash{
	"crc32":  {Sum: func(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data)) }},
	"crc32c": {Sum: func(data []byte) uint64 { return uint64(crc32.Checksum(data, castagnoli())) }},
	"xxh32":  {Sum: func(data []byte) uint64 { return uint64(xxh32(data)) }},
	"xxh64":  {Sum: xxhash.Sum64},
}

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

// xxh32 is XXH32 with a seed of zero.
func xxh32(data []byte) uint32 {
	const p1, p2, p3, p4, p5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	sum, size := p5, uint32(len(data))
	if len(data) >= 16 {
		lanes := [4]uint32{p1, p2, 0, 0}
		lanes[0] += p2
		lanes[3] -= p1
		for ; len(data) >= 16; data = data[16:] {
			for i := range lanes {
				lanes[i] = bits.RotateLeft32(lanes[i]+binary.LittleEndian.Uint32(data[4*i:])*p2, 13) * p1
			}
		}
		sum = bits.RotateLeft32(lanes[0], 1) + bits.RotateLeft32(lanes[1], 7) + bits.RotateLeft32(lanes[2], 12) + bits.RotateLeft32(lanes[3], 18)
	}
	for sum += size; len(data) >= 4; data = data[4:] {
		sum = bits.RotateLeft32(sum+binary.LittleEndian.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		sum = bits.RotateLeft32(sum+uint32(b)*p5, 11) * p1
	}
	sum = (sum ^ sum>>15) * p2
	sum = (sum ^ sum>>13) * p3
	return sum ^ sum>>16
}
