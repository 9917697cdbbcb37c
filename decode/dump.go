package decode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"

	"github.com/pktool/pktool/internal/base/plural"
)

// refusedDump is the error for a kind of dump that cannot be read exactly. It ends the input.
type refusedDump string

func (d refusedDump) Error() string { return "it is a hex dump " + string(d) }

const (
	dumpOfWords   refusedDump = "of words or other numbers, not of hex bytes; make it with hexdump -C, xxd or od -A x -t x1"
	dumpOfStream  refusedDump = "of a stream, which hides where messages end; in Wireshark's Follow, show the data as Raw"
	dumpOfTcpdump refusedDump = "from tcpdump, which shows packets with their headers; save a capture with tcpdump -w FILE"
	dumpAsCode    refusedDump = "written as source code; copy the bytes as a hex stream, or save them and use --input raw"
	dumpWithStar  refusedDump = "whose offsets do not show how many rows its * stands for; make it with od -v"
)

var startsCode = regexp.MustCompile(`^\s*("\\x[[:xdigit:]]|[\w :=]*\[\w*\][\w =]*\{)`)

// hexReader reads the messages of hex text: each is a plain line, or the rows of a dump.
type hexReader struct {
	lines   *lineReader
	maxSize int
	// hasColumns says that a plain line had the shape of a row. Then only a line that is not plain hex starts a dump.
	hasColumns bool
	dumps      int // read so far, whether or not they were valid
}

var errDumpTooLarge = errors.New("the dump is too large")

// message appends the message that starts at line, which was the last one read.
func (h *hexReader) message(dst, line []byte) ([]byte, error) {
	plain, err := appendHex(dst, line)
	if err == nil && (h.hasColumns || 2*(len(plain)-len(dst)) == len(line)) {
		return plain, nil
	}
	if err != nil && startsCode.Match(line) {
		h.dumps++
		return dst, dumpAsCode
	}
	first := parseDumpRow(line)
	if first == nil || first.layout.gap == 0 {
		return plain, err
	}
	if !h.startsDump(first, err == nil) {
		h.hasColumns = h.hasColumns || err == nil
		return plain, err
	}
	h.dumps++
	refusal := first.refusal()
	if refusal != nil {
		return dst, refusal
	}
	dst, err = h.readDump(plain[:len(dst)], first)
	if err != nil {
		h.skipRows(first.layout)
		return dst, err
	}
	return dst, refuseFrame(dst)
}

// startsDump tells the first row of a dump from a plain line whose first field could be an offset.
// It looks at the next line only where that decides, so that other lines of a pipe do not wait.
func (h *hexReader) startsDump(row *dumpRow, isPlain bool) bool {
	const rowSize = 16
	l := row.layout
	size := int64(len(row.data))
	ofOd := l.digits == odHexOffset || l.digits == odOffset
	// Wireshark leaves three spaces after an offset, and other tools a colon.
	marked := row.readable && size <= rowSize && (l.colon || l.gap == 3 && row.group == 2)
	switch {
	case row.hasText, row.offset == 0 && l.colon && (l.digits >= odOffset || row.prefixed):
		return true
	case row.offset != 0 && (size != rowSize || row.offset%rowSize != 0 || row.group != 2 && !l.colon):
		return false
	case row.offset == 0 && !isPlain && (ofOd || l.colon || size == rowSize):
		return true
	case row.offset == 0 && !marked && !ofOd && size < rowSize/2:
		return false
	}
	next, repeats := h.peek()
	switch {
	case repeats:
		return true
	case next == nil || next.layout.digits != l.digits || next.offset == 0:
		return marked && row.offset == 0
	case next.offset == row.offset+size:
		return size >= rowSize/2 || ofOd || marked && size >= 4
	}
	return row.offset == 0 && (marked && size == rowSize || ofOd && (next.offset == rowSize || next.layout.gap == 0))
}

// refusal returns why a dump that starts with this row cannot be read, or nil.
func (r *dumpRow) refusal() error {
	l := r.layout
	switch {
	case r.prefixed && l.colon:
		return dumpOfTcpdump
	case !r.readable && (r.group == 2 || r.group == 4 && l.colon) && !l.isOctal() && l.digits != odHexOffset:
		return nil // a damaged row
	case !r.readable, r.group > 4, r.group > 2 && !l.colon, l.isOctal() && l.gap > 1, l.colon && l.gap > 3:
		return dumpOfWords
	case l == dumpLayout{digits: longestOffset, gap: 2} && r.hasText && !r.hasBars:
		return dumpOfStream
	}
	return nil
}

// peek returns the next line that is not blank or a comment, if it is a row, and whether it is a "*".
func (h *hexReader) peek() (row *dumpRow, repeats bool) {
	for {
		line, err := h.lines.next()
		text := bytes.TrimSpace(line)
		if err != nil || len(text) > 0 && text[0] != '#' {
			h.lines.unread(err)
			return parseDumpRow(text), string(text) == "*"
		}
	}
}

// nextRow takes the next line if it goes on with a dump: a "*", a later row, or the closing offset.
func (h *hexReader) nextRow(l dumpLayout) (row *dumpRow, repeats bool) {
	row, repeats = h.peek()
	belongs := row != nil && row.offset != 0 && row.layout.digits == l.digits &&
		(row.layout.gap > 0 && row.layout.colon == l.colon || row.layout.gap == 0 && l.digits >= odHexOffset)
	if !belongs && !repeats {
		return nil, false
	}
	_, _ = h.lines.next() // peek has read it
	return row, repeats
}

func (h *hexReader) skipRows(l dumpLayout) {
	for {
		row, repeats := h.nextRow(l)
		if row == nil && !repeats {
			return
		}
	}
}

// readDump appends the bytes of a dump, each of which must lie at the offset that its row gives.
func (h *hexReader) readDump(dst []byte, first *dumpRow) ([]byte, error) {
	var last []byte
	for row, repeats := first, false; row != nil || repeats; row, repeats = h.nextRow(first.layout) {
		if repeats {
			// With only an offset of 0 before it, decimal offsets could pass for octal.
			if first.layout.isOctal() && len(dst) == len(last) {
				return dst, dumpWithStar
			}
			row, _ = h.nextRow(first.layout)
			if row == nil {
				return dst, errors.New("the hex dump has no offset after its *, to say how many rows that stands for")
			}
			for int64(len(dst)) < min(row.offset, int64(h.maxSize)+1) {
				dst = append(roomFor(dst, len(dst)+len(last), h.maxSize+2*len(last)), last...)
			}
		}
		switch {
		case len(dst) > h.maxSize:
			return dst, errDumpTooLarge
		case !row.readable || row.group > first.group:
			return dst, badRow(len(dst), "is not hex, or does not agree with its text")
		case row.offset != int64(len(dst)):
			return dst, badRow(len(dst), "has another offset: a row is missing or cut")
		case len(row.data) == 0:
			return dst, nil
		}
		dst = roomFor(dst, len(dst)+len(row.data), h.maxSize+len(row.data))
		dst = append(dst, row.data...)
		last = row.data
	}
	return dst, nil
}

func badRow(after int, fault string) error {
	return errors.New(plural.Sprintf("the hex dump's row after %d bytes ", after) + fault)
}

// linkHeaders are the link layers that may come before a packet's IP header.
var linkHeaders = [...]struct {
	number int // the link type in a capture
	size   int
	typeAt int // the offset of its EtherType, or -1
}{
	{1, 14, 12},   // Ethernet
	{1, 18, 16},   // Ethernet with a VLAN tag
	{113, 16, 14}, // Linux SLL
	{276, 20, 0},  // Linux SLL2
	{101, 0, -1},  // raw IP
	{0, 4, -1},    // BSD loopback
}

// refuseFrame returns an error if a dump holds a packet's headers, as those of tshark -x do.
func refuseFrame(data []byte) error {
	for _, link := range linkHeaders {
		if len(data) < link.size+20 {
			continue
		}
		etherType, size := ipHeader(data[link.size:])
		typed := link.typeAt >= 0 && binary.BigEndian.Uint16(data[link.typeAt:]) == etherType
		if etherType != 0 && (typed || link.typeAt < 0 && link.size+size == len(data)) {
			return refusedDump(fmt.Sprintf("of whole packets, with their IP headers; read the capture itself, "+
				"or make one with text2pcap -l %d DUMP out.pcapng", link.number))
		}
	}
	return nil
}

// ipHeader returns the EtherType and the size of the IP packet that 20 bytes or more could start, or zeros.
func ipHeader(h []byte) (etherType uint16, size int) {
	switch {
	case h[0] >= 0x45 && h[0] <= 0x4f:
		return 0x0800, int(binary.BigEndian.Uint16(h[2:]))
	case h[0]>>4 == 6:
		return 0x86dd, 40 + int(binary.BigEndian.Uint16(h[4:]))
	}
	return 0, 0
}
