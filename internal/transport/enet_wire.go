package transport

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/pktool/pktool/internal/plural"
)

// The kinds of ENet command.
const (
	enetAck = iota + 1
	enetConnect
	enetVerifyConnect
	enetDisconnect
	enetPing
	enetReliable
	enetUnreliable
	enetFragment
	enetUnsequenced
	enetBandwidthLimit
	enetThrottle
	enetUnreliableFragment
)

const (
	enetHasTime      = 1 << 15
	enetCompressed   = 1 << 14
	enetNoPeer       = 0xfff
	enetWantsAck     = 1 << 7
	enetMaxMTU       = 4096
	enetMaxFragments = 1 << 20
	enetConnectIDAt  = 40 // in CONNECT and VERIFY_CONNECT
)

// enetKinds gives each kind's size without data, where its data's length lies (0 if it has none), and what it is counted as.
var enetKinds = [16]struct {
	size, lengthAt int
	control        string
}{
	enetAck:                {8, 0, "ack"},
	enetConnect:            {48, 0, "handshake"},
	enetVerifyConnect:      {44, 0, "handshake"},
	enetDisconnect:         {8, 0, "disconnect"},
	enetPing:               {4, 0, "ping"},
	enetReliable:           {6, 4, ""},
	enetUnreliable:         {8, 6, ""},
	enetFragment:           {24, 6, ""},
	enetUnsequenced:        {8, 6, ""},
	enetBandwidthLimit:     {12, 0, "setting"},
	enetThrottle:           {16, 0, "setting"},
	enetUnreliableFragment: {24, 6, ""},
}

// enetCommand is a command whose fixed fields are all captured.
type enetCommand struct{ chunk }

func (c enetCommand) kind() int         { return int(c.data[0] & 15) }
func (c enetCommand) channel() int      { return int(c.data[1]) }
func (c enetCommand) sequence() uint16  { return c.u16(2) }
func (c enetCommand) u16(at int) uint16 { return binary.BigEndian.Uint16(c.data[at:]) }
func (c enetCommand) u32(at int) uint32 { return binary.BigEndian.Uint32(c.data[at:]) }

func (c enetCommand) payload() chunk {
	_, payload := c.cut(enetKinds[c.kind()].size)
	return payload
}

// enetFormat is what both programs chose and no flag announces. It is shared by the connections of a capture.
type enetFormat struct {
	checksum    bool
	compression string // "zlib", "zstd", or "" for whichever a block's own header names

	zlib     io.ReadCloser
	zstd     *zstd.Decoder
	inflated []byte
	commands []enetCommand
}

func enetReader(p *pool, options []string) (func() Connection, error) {
	f := new(enetFormat)
	for _, option := range options {
		switch {
		case option == "crc32":
			f.checksum = true
		case f.compression == "":
			f.compression = option
		default:
			return nil, fmt.Errorf("transport enet cannot take %q with %q: it has one compression", option, f.compression)
		}
	}
	return func() Connection { return newENet(p, f) }, nil
}

// enetDatagram is a parsed datagram, valid until the next is parsed.
type enetDatagram struct {
	address     uint16 // the session and the peer id
	header      []byte // with the checksum
	body        []byte // inflated
	compression string
	commands    []enetCommand
}

// parse splits a datagram into commands. With an error it returns the commands before the fault, as ENet would keep them.
func (f *enetFormat) parse(packet chunk) (d enetDatagram, err error) {
	size := 2
	if len(packet.data) > 0 && packet.data[0]&(enetHasTime>>8) != 0 {
		size += 2
	}
	if f.checksum {
		size += 4
	}
	if len(packet.data) <= size {
		return d, errors.New(plural.Sprintf("%d bytes are too few for an ENet datagram", len(packet.data)))
	}
	word := binary.BigEndian.Uint16(packet.data)
	d = enetDatagram{address: word &^ (enetHasTime | enetCompressed), header: packet.data[:size], body: packet.data[size:], commands: f.commands[:0]}
	if word&enetCompressed != 0 {
		if d.compression, d.body, err = f.inflate(d.body); err != nil {
			return enetDatagram{}, err
		}
	}
	for rest := (chunk{data: d.body, missing: packet.missing}); rest.size() > 0 && err == nil; {
		var command chunk
		if command, rest, err = cutENetCommand(rest); err == nil {
			d.commands = append(d.commands, enetCommand{command})
		}
	}
	f.commands = d.commands
	return d, err
}

func cutENetCommand(body chunk) (command, rest chunk, err error) {
	if len(body.data) == 0 {
		return command, rest, io.ErrUnexpectedEOF
	}
	kind := enetKinds[body.data[0]&15]
	if kind.size == 0 {
		return command, rest, fmt.Errorf("ENet has no command of kind %d", body.data[0]&15)
	}
	size := kind.size
	if kind.lengthAt != 0 && len(body.data) >= size {
		size += int(binary.BigEndian.Uint16(body.data[kind.lengthAt:]))
	}
	if len(body.data) < kind.size || body.size() < size {
		return command, rest, errors.New(plural.Sprintf("an ENet command needs %d bytes, and the datagram has %d left", size, body.size()))
	}
	command, rest = body.cut(size)
	return command, rest, nil
}

// compressionOf names the format whose header a block starts with, or returns "".
func compressionOf(block []byte) string {
	switch {
	case bytes.HasPrefix(block, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		return "zstd"
	case len(block) >= 2 && block[0]&0x8f == 8 && binary.BigEndian.Uint16(block)%31 == 0:
		return "zlib"
	}
	return ""
}

func (f *enetFormat) inflate(block []byte) (compression string, body []byte, err error) {
	if f.inflated == nil {
		f.inflated = make([]byte, 0, 2*enetMaxMTU)
	}
	compression = compressionOf(block)
	switch {
	case compression == "":
		return "", nil, errors.New("an ENet datagram is compressed, but with neither zlib nor zstd (the range coder and FastLZ are not supported)")
	case f.compression != "" && f.compression != compression:
		return "", nil, fmt.Errorf("an ENet datagram is compressed with %s, not %s; try the transport enet(%[1]s)", compression, f.compression)
	case compression == "zlib":
		body, err = f.inflateZlib(block)
	default:
		body, err = f.inflateZstd(block)
	}
	if len(body) > enetMaxMTU || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		return "", nil, fmt.Errorf("an ENet datagram inflates to more than ENet's limit of %d bytes", enetMaxMTU)
	}
	if err != nil {
		return "", nil, fmt.Errorf("an ENet datagram's %s block is damaged: %w", compression, err)
	}
	return compression, body, nil
}

func (f *enetFormat) inflateZlib(block []byte) (body []byte, err error) {
	if f.zlib == nil {
		f.zlib, err = zlib.NewReader(bytes.NewReader(block))
	} else {
		err = f.zlib.(zlib.Resetter).Reset(bytes.NewReader(block), nil)
	}
	if err != nil {
		f.zlib = nil
		return nil, err
	}
	buffer := bytes.NewBuffer(f.inflated)
	_, err = buffer.ReadFrom(io.LimitReader(f.zlib, enetMaxMTU+1))
	return buffer.Bytes(), err
}

func (f *enetFormat) inflateZstd(block []byte) (body []byte, err error) {
	if f.zstd == nil {
		f.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(8<<20), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return nil, err
		}
	}
	return f.zstd.DecodeAll(block, f.inflated)
}

// checksums returns the checksum that a datagram has, and the one that it should have.
func (d *enetDatagram) checksums(connectID uint32) (have, want uint32) {
	at := len(d.header) - 4
	want = crc32.ChecksumIEEE(d.header[:at])
	want = crc32.Update(want, crc32.IEEETable, binary.BigEndian.AppendUint32(nil, connectID))
	return binary.BigEndian.Uint32(d.header[at:]), crc32.Update(want, crc32.IEEETable, d.body)
}

// handshake returns the connect id of a datagram with a CONNECT or VERIFY_CONNECT, and that command's kind; otherwise kind is 0.
func (d *enetDatagram) handshake() (connectID uint32, kind int) {
	for _, c := range d.commands {
		if c.kind() == enetConnect || c.kind() == enetVerifyConnect {
			return c.u32(enetConnectIDAt), c.kind()
		}
	}
	return 0, 0
}

// plausible reports whether ENet itself could have sent a datagram that parsed without error.
func (d *enetDatagram) plausible() bool {
	wantsAck := false
	for _, c := range d.commands {
		control := enetKinds[c.kind()].control
		if c.data[0]&0x30 != 0 || (control != "" && control != "ack" && c.channel() != 0xff) {
			return false
		}
		wantsAck = wantsAck || c.data[0]&enetWantsAck != 0
	}
	return len(d.commands) > 0 && wantsAck == (d.header[0]&(enetHasTime>>8) != 0)
}
