package wire

import (
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"math/bits"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Hash is a function of bytes that a schema can name.
type Hash struct {
	// Parameters are the constants that come before the data.
	Parameters []Parameter
	// New returns the function for some values of the parameters, or says which is wrong.
	New func(parameters []types.Int) (Hasher, error)
	// GivesBytes says that the result is bytes, and not an integer.
	GivesBytes bool
}

// Parameter is a constant that a hash takes.
type Parameter struct {
	Name  string
	Class types.Class
}

// Hasher returns the hash of some bytes.
type Hasher func(data []byte) Operand

// fixed makes a hash that takes no parameters and gives an integer.
func fixed(sum func(data []byte) uint64) Hash {
	return Hash{New: func([]types.Int) (Hasher, error) {
		return func(data []byte) Operand { return Operand{Int: types.Unsigned(sum(data))} }, nil
	}}
}

// Hashes holds every hash by its name in the language.
var Hashes = map[string]Hash{
	"bytesum": fixed(byteSum),
	"crc32":   fixed(func(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data)) }),
	"crc32c":  fixed(func(data []byte) uint64 { return uint64(crc32.Checksum(data, castagnoli())) }),
	"fnv1a32": fixed(fnv1a32),
	"xxh32":   fixed(func(data []byte) uint64 { return uint64(xxh32(data)) }),
	"xxh64":   fixed(xxhash.Sum64),
	"md5":     {GivesBytes: true, New: func([]types.Int) (Hasher, error) { return md5Sum, nil }},
	"crc": {New: newCRC, Parameters: []Parameter{
		{"width", types.IntClass}, {"poly", types.IntClass}, {"init", types.IntClass},
		{"reflected", types.BoolClass}, {"xorout", types.IntClass},
	}},
}

// HasherOf returns the function of a checked call of a hash.
func HasherOf(e *types.Expr) (Hasher, error) {
	var parameters []types.Int
	for _, constant := range e.Items {
		parameters = append(parameters, constant.Int)
	}
	return Hashes[e.Text].New(parameters)
}

// AppendNumber appends the bytes that a hash takes for a number of an integer type of whole bytes.
func AppendNumber(dst []byte, t *types.Type, n types.Int) []byte {
	raw := n.Uint64()
	bigEndian := t.Order == bitio.MSBFirst
	if t.Swapped {
		bigEndian = !bigEndian
	}
	if bigEndian {
		raw = bitio.SwapBytes(raw, t.Width)
	}
	return binary.LittleEndian.AppendUint64(dst, raw)[:len(dst)+t.Width/8]
}

func byteSum(data []byte) (sum uint64) {
	for _, b := range data {
		sum += uint64(b)
	}
	return sum
}

func fnv1a32(data []byte) uint64 {
	hash := fnv.New32a()
	hash.Write(data)
	return uint64(hash.Sum32())
}

func md5Sum(data []byte) Operand {
	sum := md5.Sum(data)
	return Operand{Text: sum[:]}
}

// newCRC takes the parameters as catalogues list them: the polynomial and the first value are not reflected.
func newCRC(parameters []types.Int) (Hasher, error) {
	width := parameters[0]
	if !width.Within(types.Signed(1), types.Signed(64)) {
		return nil, fmt.Errorf("the width of a CRC is from 1 to 64, not %s", width)
	}
	unused := 64 - width.Uint64()
	for _, n := range parameters[1:] {
		if n.Negative() || n.Uint64()<<unused>>unused != n.Uint64() {
			return nil, fmt.Errorf("%#x does not fit in the CRC's %s bits: leave out the polynomial's top bit", n.Uint64(), width)
		}
	}
	// The register is kept at the top of a word. A reflected CRC is the same over each byte reversed, with the result reversed.
	poly := parameters[1].Uint64() << unused
	first := parameters[2].Uint64() << unused
	reflected := parameters[3] == types.Truth(true)
	xorOut := parameters[4].Uint64()
	var table [256]uint64
	for b := range table {
		register := uint64(b) << 56
		for range 8 {
			carries := register>>63 != 0
			register <<= 1
			if carries {
				register ^= poly
			}
		}
		table[b] = register
	}
	return func(data []byte) Operand {
		register := first
		for _, b := range data {
			if reflected {
				b = bits.Reverse8(b)
			}
			register = register<<8 ^ table[byte(register>>56)^b]
		}
		if reflected {
			return Operand{Int: types.Unsigned(bits.Reverse64(register) ^ xorOut)}
		}
		return Operand{Int: types.Unsigned(register>>unused ^ xorOut)}
	}, nil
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
		sum = bits.RotateLeft32(lanes[0], 1) + bits.RotateLeft32(lanes[1], 7) +
			bits.RotateLeft32(lanes[2], 12) + bits.RotateLeft32(lanes[3], 18)
	}
	sum += size
	for ; len(data) >= 4; data = data[4:] {
		sum = bits.RotateLeft32(sum+binary.LittleEndian.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		sum = bits.RotateLeft32(sum+uint32(b)*p5, 11) * p1
	}
	sum = (sum ^ sum>>15) * p2
	sum = (sum ^ sum>>13) * p3
	return sum ^ sum>>16
}
