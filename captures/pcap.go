package captures

import (
	"encoding/binary"
	"math/bits"
	"time"
)

// byteOrder reads a file's integers. Unlike [binary.ByteOrder], its calls are inlined.
type byteOrder struct{ big bool }

func (o byteOrder) uint16(b []byte) uint16 {
	if o.big {
		return binary.BigEndian.Uint16(b)
	}
	return binary.LittleEndian.Uint16(b)
}

func (o byteOrder) uint32(b []byte) uint32 {
	v := binary.LittleEndian.Uint32(b)
	if o.big {
		return bits.ReverseBytes32(v)
	}
	return v
}

func (o byteOrder) uint64(b []byte) uint64 {
	if o.big {
		return binary.BigEndian.Uint64(b)
	}
	return binary.LittleEndian.Uint64(b)
}

const (
	pcapFileHeaderSize   = 24
	pcapRecordHeaderSize = 16
)

const recordTooLong = "the record at byte %d claims %d bytes, over the limit of %d MiB; the rest of the file is not read"

type pcapVariant struct {
	magic string
	order byteOrder
	tick  time.Duration
	extra int // bytes after the usual header of a record
}

var pcapVariants = []pcapVariant{
	{"\xd4\xc3\xb2\xa1", byteOrder{big: false}, time.Microsecond, 0},
	{"\x4d\x3c\xb2\xa1", byteOrder{big: false}, time.Nanosecond, 0},
	{"\xa1\xb2\xc3\xd4", byteOrder{big: true}, time.Microsecond, 0},
	{"\xa1\xb2\x3c\x4d", byteOrder{big: true}, time.Nanosecond, 0},
	// The "modified" format, which some routers write, adds an interface, a protocol and a packet type.
	{"\x34\xcd\xb2\xa1", byteOrder{big: false}, time.Microsecond, 8},
	{"\xa1\xb2\xcd\x34", byteOrder{big: true}, time.Microsecond, 8},
}

func findPcapVariant(magic []byte) (pcapVariant, bool) {
	for _, v := range pcapVariants {
		if matchesMagic(magic, v.magic) {
			return v, true
		}
	}
	return pcapVariant{}, false
}

func isPcap(magic []byte) bool {
	_, ok := findPcapVariant(magic)
	return ok
}

// pcapFile frames the classic format. The header's snapshot length is ignored, as writers get it wrong.
type pcapFile struct {
	r *Reader
	pcapVariant
	link uint32
}

func (f *pcapFile) readFileHeader() bool {
	header := f.r.in.peek(pcapFileHeaderSize)
	if len(header) < pcapFileHeaderSize {
		return f.r.cutShort(0, "the file header", pcapFileHeaderSize)
	}
	f.pcapVariant, _ = findPcapVariant(header[:4])
	f.link = f.order.uint32(header[20:]) & 0xffff // the upper bits describe the frame check sequence
	f.r.in.consume(pcapFileHeaderSize)
	return false
}

// startsFile recognizes a file header where a record was expected, as `cat a.pcap b.pcap` leaves.
func startsFile(header []byte) bool {
	version := string(header[4:8])
	return (version == "\x02\x00\x04\x00" || version == "\x00\x02\x00\x04") && isPcap(header[:4])
}

func (f *pcapFile) readFrame() bool {
	if f.magic == "" {
		return f.readFileHeader()
	}
	r, in := f.r, f.r.in
	number := r.frame.number + 1
	header := in.peek(pcapRecordHeaderSize)
	switch {
	case len(header) == 0:
		return r.endOfFile()
	case len(header) < pcapRecordHeaderSize:
		return r.cutShort(number, "a record header", pcapRecordHeaderSize)
	case startsFile(header):
		return f.readFileHeader()
	}
	captured := f.order.uint32(header[8:])
	if captured > maxRecordSize {
		return r.stopReading(number, recordTooLong, in.offset, captured, maxRecordSize>>20)
	}
	headerSize := pcapRecordHeaderSize + f.extra
	size := headerSize + int(captured)
	record := in.peek(size)
	if len(record) < size {
		return r.cutShort(number, "a record", size)
	}
	r.frame.number, r.frame.link = number, f.link
	seconds, ticks := f.order.uint32(record), f.order.uint32(record[4:])
	r.frame.time = time.Unix(int64(seconds), int64(ticks)*int64(f.tick)).UTC()
	r.ip.setFrame(record[headerSize:], f.order.uint32(record[12:]), in.fileOffset(headerSize))
	in.consume(size)
	return true
}

// setFrame distrusts the recorded length on the wire, keeping it between the captured length and the limit.
func (s *span) setFrame(data []byte, onWire uint32, offset int64) {
	s.data, s.offset = data, offset
	s.size = max(len(data), int(min(onWire, maxRecordSize)))
}
