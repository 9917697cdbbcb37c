package main

import (
	"encoding/binary"
	"hash/crc32"
	"math"
)

const protocolID = 0x10BB1E5

// reader reads the packets of lobby.pks as a game would, with no help from pktool.
// It is correct unless fault names one of the mistakes below.
type reader struct {
	fault string
	data  []byte
	pos   int // in bits
	bad   bool
	sum   int // stands for what a game does with the values
}

// read reports whether a packet is acceptable. Like most games, it ignores bytes after the end.
func read(packet []byte, fault string) bool {
	if len(packet) < 4 && fault != "short-packet" {
		return false
	}
	r := &reader{fault: fault, data: packet[4:len(packet):len(packet)]}
	sum := crc32.Update(crc32.ChecksumIEEE(binary.LittleEndian.AppendUint32(nil, protocolID)), crc32.IEEETable, r.data)
	wrong := sum ^ binary.LittleEndian.Uint32(packet)
	if fault == "half-checksum" {
		wrong &= 0xffff
	}
	if wrong != 0 {
		return false
	}
	r.bits(16)
	handlers := []func(){r.join, r.chat, r.route, r.settings, func() { r.filter(0) }, func() {}}
	tag := int(r.bits(3))
	if r.require(tag < len(handlers), "unknown-tag") {
		handlers[tag]()
	}
	return r.require(r.bits(-r.pos&7) == 0, "dirty-padding")
}

// require is a check that a fault leaves out. It reports whether to go on.
func (r *reader) require(holds bool, fault string) bool {
	r.bad = r.bad || !holds && r.fault != fault
	return !r.bad
}

func (r *reader) left() int { return 8*len(r.data) - r.pos }

func (r *reader) bits(width int) uint64 {
	r.bad = r.bad || width > r.left()
	if r.bad {
		return 0
	}
	return r.unchecked(width)
}

func (r *reader) unchecked(width int) (v uint64) {
	for i := range width {
		v |= uint64(r.data[r.pos/8]>>(r.pos%8)&1) << i
		r.pos++
	}
	return v
}

func (r *reader) bytes(into []byte) {
	for i := range into {
		into[i] = byte(r.unchecked(8))
	}
}

func (r *reader) varint() (v uint64) {
	shifts := []int{0, 7, 14, 21, 28, 35, 42, 49, 56, 63}
	for i := 0; !r.bad; i++ {
		b := r.bits(8)
		if i == 9 && !r.require(b&0x7f <= 1, "varint-overflow") || !r.require(i < 9 || b < 0x80, "endless-varint") {
			break
		}
		v |= b & 0x7f << shifts[i]
		if b < 0x80 {
			break
		}
	}
	return v
}

func (r *reader) join() {
	r.bits(16)
	team := r.bits(2)
	if r.require(team < 3, "team-index") {
		r.sum += []int{10, 20, 30}[team]
	}
	r.require(r.bits(7) <= 100, "level-range")
	var name [20]byte
	size := int(r.bits(5)) + 1
	r.bad = r.bad || 8*size > r.left()
	if r.require(size <= len(name), "name-overflow") {
		r.bytes(name[:size])
	}
	if r.bits(1) == 1 {
		size := int(r.bits(8))
		if r.require(8*size <= r.left(), "password-past-end") {
			r.bytes(make([]byte, size))
		}
	}
}

func (r *reader) chat() {
	zigzag := r.varint()
	to := int64(zigzag>>1) ^ -int64(zigzag&1)
	if r.fault == "negative-index" {
		r.sum += []int{1, 2, 3, 4}[to%4]
	}
	size := r.varint()
	r.bad = r.bad || size > uint64(r.left()/8)
	if r.bad {
		return
	}
	text := make([]byte, size)
	r.bytes(text)
	for i, b := range text {
		if b >= 0xf0 && (i+3 < len(text) || r.fault == "cut-utf8") {
			r.sum += int(text[i+3])
		}
	}
}

func (r *reader) route() {
	count := r.varint()
	fits := count <= uint64(r.left()/96)
	if r.fault == "size-wrap" {
		fits = count <= math.MaxUint32 && uint32(count)*12 <= uint32(r.left()/8)
	}
	var grid [9]int
	r.bad = r.bad || !fits
	for ; count > 0 && !r.bad; count-- {
		x := float64(math.Float32frombits(uint32(r.unchecked(32))))
		r.unchecked(64)
		if !math.IsNaN(x) {
			grid[int(min(max(x, 0), 8))]++
		} else if r.fault == "nan-index" {
			grid[int(math.Float64bits(x)>>52)]++ // what the conversion of NaN gives differs by processor
		}
	}
}

func (r *reader) settings() {
	rate := int(r.bits(8))
	if !r.bad && (rate > 0 || r.fault == "zero-divide") {
		r.sum += 1000 / rate
	}
	least, most := r.bits(6), r.bits(6)
	r.require(least <= most, "skipped-check")
	maps := r.bits(4)
	r.bad = r.bad || maps > 12 || maps == 12 && r.fault == "off-by-one"
	for range maps {
		r.bits(10)
	}
	rounds := uint8(r.bits(8))
	for round := uint8(0); r.fault == "endless-loop" && !r.bad && round <= rounds; round++ {
		r.sum++
	}
}

func (r *reader) filter(depth int) {
	if !r.require(depth <= 128, "deep-recursion") {
		return
	}
	switch r.bits(2) {
	case 1:
		r.bits(4)
	case 2:
		r.filter(depth + 1)
	case 3:
		for range r.bits(3) {
			r.filter(depth + 1)
		}
	}
}
