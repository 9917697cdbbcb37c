package captures

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/pktool/pktool/internal/base/plural"
)

const pcapngMagic = "\x0a\x0d\x0d\x0a"

const (
	blockSection        = 0x0a0d0d0a
	blockInterface      = 1
	blockObsoletePacket = 2
	blockSimplePacket   = 3
	blockEnhancedPacket = 6
	blockJournal        = 9
	blockCustom         = 0x00000bad
	blockCustomNoCopy   = 0x40000bad

	optionEnd            = 0
	optionTimeResolution = 9
	optionTimeOffset     = 14

	emptyBlockSize = 12 // the type, and the length before and after the body
	maxInterfaces  = 1 << 16
	lastSecond     = 253402300799 // of the year 9999
)

// pcapngFile frames the block format.
type pcapngFile struct {
	r          *Reader
	order      byteOrder
	interfaces []pcapngInterface // of the current section
}

type pcapngInterface struct {
	link           uint32
	snapLength     uint32
	ticksPerSecond uint64 // 0 when its times mean nothing
	offsetSeconds  int64
	badTimeSeen    bool
}

func (f *pcapngFile) readFrame() bool {
	r, in := f.r, f.r.in
	number := r.frame.number + 1
	header := in.peek(emptyBlockSize)
	switch {
	case len(header) == 0:
		return r.endOfFile()
	case len(header) < emptyBlockSize:
		return r.cutShort(number, "a block header", emptyBlockSize)
	}
	kind := f.order.uint32(header)
	if kind == blockSection {
		mark := string(header[8:12])
		f.order.big = mark == "\x1a\x2b\x3c\x4d"
		if !f.order.big && mark != "\x4d\x3c\x2b\x1a" {
			return f.badBlock("starts a section but has no byte-order mark")
		}
	}
	size := f.order.uint32(header[4:])
	if size > maxRecordSize {
		return f.badBlock(fmt.Sprintf("claims %d bytes, over the limit of %d MiB", size, maxRecordSize>>20))
	}
	if size < emptyBlockSize || size%4 != 0 {
		return f.badBlock(plural.Sprintf("claims %d bytes, which no block can have", size))
	}
	block := in.peek(int(size))
	if len(block) < int(size) {
		return r.cutShort(number, "a block", int(size))
	}
	trailer := f.order.uint32(block[size-4:])
	if trailer != size {
		return f.badBlock(plural.Sprintf("claims %d bytes at its start and %d at its end", size, trailer))
	}
	isFrame := f.readBlock(kind, block[8:size-4])
	in.consume(int(size))
	return isFrame
}

func (f *pcapngFile) badBlock(fault string) bool {
	r := f.r
	return r.stopReading(r.frame.number+1, "the block at byte %d %s; the rest of the file cannot be read", r.in.offset, fault)
}

func (f *pcapngFile) readBlock(kind uint32, body []byte) bool {
	switch kind {
	case blockEnhancedPacket, blockObsoletePacket:
		return f.readPacket(kind, body)
	case blockSimplePacket:
		return f.readSimplePacket(body)
	case blockInterface:
		return f.readInterface(body)
	case blockSection:
		if len(body) < 16 || f.order.uint16(body[4:]) != 1 {
			return f.badBlock("starts a section that is not of pcapng version 1")
		}
		f.interfaces = f.interfaces[:0]
	case blockCustom, blockCustomNoCopy, blockJournal:
		f.r.frame.number++ // Wireshark numbers these as frames
		return f.r.skip(namedReason("not a packet"))
	}
	return false
}

func (f *pcapngFile) readInterface(body []byte) bool {
	if len(body) < 8 {
		return f.badBlock("is too short to describe an interface")
	}
	if len(f.interfaces) == maxInterfaces {
		return f.badBlock(fmt.Sprintf("passes the limit of %d interfaces in a section", maxInterfaces))
	}
	iface := pcapngInterface{link: uint32(f.order.uint16(body)), snapLength: f.order.uint32(body[4:]), ticksPerSecond: 1e6}
	fault := f.readClock(&iface, body[8:])
	if fault != "" {
		iface.ticksPerSecond = 0
		f.r.report(&Damage{Message: fmt.Sprintf("interface %d %s; its packets are read without times", len(f.interfaces), fault)})
	}
	f.interfaces = append(f.interfaces, iface)
	return false
}

// readClock applies an interface's time options, or says what is wrong with them.
func (f *pcapngFile) readClock(iface *pcapngInterface, options []byte) (fault string) {
	for len(options) >= 4 && f.order.uint16(options) != optionEnd {
		code, size := f.order.uint16(options), int(f.order.uint16(options[2:]))
		if 4+size > len(options) {
			return "has an option that overruns its block"
		}
		value := options[4 : 4+size]
		switch {
		case code == optionTimeResolution && size == 1:
			iface.ticksPerSecond = ticksPerSecond(value[0])
			if iface.ticksPerSecond == 0 {
				return fmt.Sprintf("has an impossible time resolution (if_tsresol = %d)", value[0])
			}
		case code == optionTimeOffset && size == 8:
			iface.offsetSeconds = int64(f.order.uint64(value))
		case code == optionTimeResolution, code == optionTimeOffset:
			return "has a time option of the wrong size"
		}
		options = options[4+(size+3)&^3:] // a block's length is a multiple of 4, so the padding is there
	}
	return ""
}

// ticksPerSecond reads if_tsresol, a power of 10 or, with its top bit set, of 2. It returns 0 past 64 bits.
func ticksPerSecond(resolution byte) uint64 {
	if resolution&0x80 != 0 {
		return 1 << (resolution & 0x7f)
	}
	if resolution > 19 {
		return 0
	}
	ticks := uint64(1)
	for range resolution {
		ticks *= 10
	}
	return ticks
}

func (f *pcapngFile) readPacket(kind uint32, body []byte) bool {
	const headerSize = 20
	r := f.r
	r.frame.number++
	if len(body) < headerSize {
		return r.reject("its block is too short to hold a packet")
	}
	id := f.order.uint32(body)
	if kind == blockObsoletePacket {
		id = uint32(f.order.uint16(body))
	}
	if id >= uint32(len(f.interfaces)) {
		return r.reject("it names interface %d, but its section describes %d, numbered from 0", id, len(f.interfaces))
	}
	captured, data := f.order.uint32(body[12:]), body[headerSize:]
	if captured > maxRecordSize {
		return r.stopReading(r.frame.number, recordTooLong, r.in.offset, captured, maxRecordSize>>20)
	}
	if captured > uint32(len(data)) {
		return r.reject("it claims %d bytes, but its block holds %d", captured, len(data))
	}
	iface := &f.interfaces[id]
	r.frame.link = iface.link
	ticks := uint64(f.order.uint32(body[4:]))<<32 | uint64(f.order.uint32(body[8:]))
	r.frame.time = f.timeOf(iface, ticks)
	r.ip.setFrame(data[:captured], f.order.uint32(body[16:]), r.in.fileOffset(8+headerSize))
	return true
}

func (f *pcapngFile) readSimplePacket(body []byte) bool {
	r := f.r
	r.frame.number++
	if len(body) < 4 {
		return r.reject("its block is too short to hold a packet")
	}
	if len(f.interfaces) == 0 {
		return r.reject("its section describes no interface")
	}
	iface, onWire, data := &f.interfaces[0], f.order.uint32(body), body[4:]
	captured := min(onWire, uint32(len(data)))
	if iface.snapLength != 0 {
		captured = min(captured, iface.snapLength)
	}
	r.frame.link, r.frame.time = iface.link, time.Time{}
	r.ip.setFrame(data[:captured], onWire, r.in.fileOffset(8+4))
	return true
}

func (f *pcapngFile) timeOf(iface *pcapngInterface, ticks uint64) time.Time {
	var seconds, nanoseconds uint64
	perSecond := iface.ticksPerSecond
	switch perSecond {
	case 0:
		return time.Time{}
	case 1e6: // dividing by a constant is several times faster
		seconds, nanoseconds = ticks/1e6, ticks%1e6*1e3
	case 1e9:
		seconds, nanoseconds = ticks/1e9, ticks%1e9
	default:
		seconds = ticks / perSecond
		high, low := bits.Mul64(ticks%perSecond, 1e9)
		nanoseconds, _ = bits.Div64(high, low, perSecond)
	}
	unix := int64(seconds) + iface.offsetSeconds
	if seconds <= lastSecond && unix >= 0 && unix <= lastSecond {
		return time.Unix(unix, int64(nanoseconds)).UTC()
	}
	if !iface.badTimeSeen {
		iface.badTimeSeen = true
		const message = "its time is outside the years 1970 to 9999; such packets are read without times"
		f.r.report(&Damage{Frame: f.r.frame.number, Message: message})
	}
	return time.Time{}
}
