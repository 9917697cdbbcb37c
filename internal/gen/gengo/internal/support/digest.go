//nolint:unused // generated code does
package support

import (
	"crypto/md5"
	"encoding/binary"
	"hash/crc32"
	"math/bits"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/replicate"
)

// hashInput gathers the arguments of a hash. Taking the hash ends it.
type hashInput struct{ data *[]byte }

func newHashInput() hashInput { return hashInput{borrowEmpty(&spareBytes)} }

// withBits adds the bits from start to end of a reader's region, and reads those of own as zeros.
func (h hashInput) withBits(r bitio.Reader, start, end int, own replicate.Extent) hashInput {
	if start >= end {
		return h
	}
	first := len(*h.data)
	r.Seek(start)
	*h.data = r.AppendBits(*h.data, end-start)
	added := (*h.data)[first:]
	for bit := max(own.Start-start, 0); bit < min(own.End-start, 8*len(added)); bit++ {
		added[bit/8] &^= 1 << replicate.If(r.Order() == bitio.MSBFirst, 7-bit%8, bit%8)
	}
	return h
}

// withWritten is withBits for what has been written.
func (h hashInput) withWritten(w *replicate.Writer, start, end int, own replicate.Extent) hashInput {
	var r bitio.Reader
	r.Reset(w.Bytes())
	r.SetOrder(w.Order())
	return h.withBits(r, start, end, own)
}

// withNumber adds the low bytes of a number, least significant first.
func (h hashInput) withNumber(number uint64, size int) hashInput {
	*h.data = binary.LittleEndian.AppendUint64(*h.data, number)[:len(*h.data)+size]
	return h
}

func (h hashInput) withText(text string) hashInput {
	*h.data = append(*h.data, text...)
	return h
}

func (h hashInput) takeByteSum() (total uint64) {
	defer spareBytes.giveBack(h.data)
	for _, b := range *h.data {
		total += uint64(b)
	}
	return total
}

func (h hashInput) takeCRC32(table *crc32.Table) uint64 {
	defer spareBytes.giveBack(h.data)
	return uint64(crc32.Checksum(*h.data, table))
}

func (h hashInput) takeFNV1a32() uint64 {
	defer spareBytes.giveBack(h.data)
	total := uint32(2166136261)
	for _, b := range *h.data {
		total = (total ^ uint32(b)) * 16777619
	}
	return uint64(total)
}

func (h hashInput) takeMD5() string {
	defer spareBytes.giveBack(h.data)
	total := md5.Sum(*h.data)
	return string(total[:])
}

// crcModel is a CRC of up to 64 bits. Its register is kept at the top of a word.
type crcModel struct {
	table         [256]uint64
	first, xorOut uint64
	unused        int
	reflected     bool
}

// newCRCModel takes the parameters as catalogues list them.
func newCRCModel(width int, poly, first uint64, reflected bool, xorOut uint64) *crcModel {
	model := &crcModel{first: first << (64 - width), xorOut: xorOut, unused: 64 - width, reflected: reflected}
	for b := range model.table {
		register := uint64(b) << 56
		for range 8 {
			register = register<<1 ^ poly<<model.unused&-(register>>63)
		}
		model.table[b] = register
	}
	return model
}

func (h hashInput) takeCRC(model *crcModel) uint64 {
	defer spareBytes.giveBack(h.data)
	register := model.first
	for _, b := range *h.data {
		if model.reflected {
			b = bits.Reverse8(b)
		}
		register = register<<8 ^ model.table[byte(register>>56)^b]
	}
	if model.reflected {
		return bits.Reverse64(register) ^ model.xorOut
	}
	return register>>model.unused ^ model.xorOut
}

func (h hashInput) takeXXH32() uint64 {
	defer spareBytes.giveBack(h.data)
	const p1, p2, p3, p4, p5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	rest, total := *h.data, p5
	if len(rest) >= 16 {
		lanes := [4]uint32{p1, p2, 0, 0}
		lanes[0] += p2
		lanes[3] -= p1
		for ; len(rest) >= 16; rest = rest[16:] {
			for i := range lanes {
				lanes[i] = bits.RotateLeft32(lanes[i]+binary.LittleEndian.Uint32(rest[4*i:])*p2, 13) * p1
			}
		}
		total = 0
		for i, by := range [4]int{1, 7, 12, 18} {
			total += bits.RotateLeft32(lanes[i], by)
		}
	}
	total += uint32(len(*h.data))
	for ; len(rest) >= 4; rest = rest[4:] {
		total = bits.RotateLeft32(total+binary.LittleEndian.Uint32(rest)*p3, 17) * p4
	}
	for _, b := range rest {
		total = bits.RotateLeft32(total+uint32(b)*p5, 11) * p1
	}
	total = (total ^ total>>15) * p2
	total = (total ^ total>>13) * p3
	return uint64(total ^ total>>16)
}

func (h hashInput) takeXXH64() uint64 {
	defer spareBytes.giveBack(h.data)
	const p1, p2, p3 uint64 = 11400714785074694791, 14029467366897019727, 1609587929392839161
	const p4, p5 uint64 = 9650029242287828579, 2870177450012600261
	mix := func(lane, word uint64) uint64 { return bits.RotateLeft64(lane+word*p2, 31) * p1 }
	rest, total := *h.data, p5
	if len(rest) >= 32 {
		lanes := [4]uint64{p1, p2, 0, 0}
		lanes[0] += p2
		lanes[3] -= p1
		for ; len(rest) >= 32; rest = rest[32:] {
			for i := range lanes {
				lanes[i] = mix(lanes[i], binary.LittleEndian.Uint64(rest[8*i:]))
			}
		}
		total = 0
		for i, by := range [4]int{1, 7, 12, 18} {
			total += bits.RotateLeft64(lanes[i], by)
		}
		for _, lane := range lanes {
			total = (total^mix(0, lane))*p1 + p4
		}
	}
	total += uint64(len(*h.data))
	for ; len(rest) >= 8; rest = rest[8:] {
		total = bits.RotateLeft64(total^mix(0, binary.LittleEndian.Uint64(rest)), 27)*p1 + p4
	}
	if len(rest) >= 4 {
		total = bits.RotateLeft64(total^uint64(binary.LittleEndian.Uint32(rest))*p1, 23)*p2 + p3
		rest = rest[4:]
	}
	for _, b := range rest {
		total = bits.RotateLeft64(total^uint64(b)*p5, 11) * p1
	}
	total = (total ^ total>>33) * p2
	total = (total ^ total>>29) * p3
	return total ^ total>>32
}
