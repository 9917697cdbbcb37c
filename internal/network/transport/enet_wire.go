package transport

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/crc64"
	"io"
	"sync"

	"github.com/pktool/pktool/internal/base/plural"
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
	enetControl      = 0xff // the channel of a connection's own commands
	enetWantsAck     = 1 << 7
	enetUnusedFlags  = 0x30 // of a command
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

// enetLayout is a form of the header, which no flag announces.
type enetLayout struct {
	options  string // those that choose it
	csharp   bool   // ENet-CSharp has no compression, and marks a time with that bit
	checksum int    // its size in bytes
}

var enetLayouts = []enetLayout{
	{},
	{options: "crc32", checksum: crc32.Size},
	{options: "csharp", csharp: true},
	{options: "csharp,crc64", csharp: true, checksum: crc64.Size},
}

// enetFormat is what both programs chose. It is shared by the connections of a capture.
type enetFormat struct {
	enetLayout
	compression string // "range", "zlib", "zstd", or "" for whichever a block turns out to be

	inflater enetInflater
	commands []enetCommand
	spare    *enetFormat // tries other layouts, and leaves the parsed datagram valid
}

func enetReader(p *pool, options []string) (func() Connection, error) {
	f := new(enetFormat)
	var ofENet, ofCSharp string // the last option that only ENet has, and that only ENet-CSharp has
	for _, option := range options {
		switch option {
		case "csharp":
			ofCSharp = option
			f.csharp = true
		case "crc64":
			ofCSharp = option
			f.csharp, f.checksum = true, crc64.Size
		case "crc32":
			ofENet = option
			f.checksum = crc32.Size
		default:
			if f.compression != "" {
				return nil, fmt.Errorf("transport enet cannot take %q with %q: it has one compression", option, f.compression)
			}
			ofENet = option
			f.compression = option
		}
	}
	if ofENet != "" && ofCSharp != "" {
		const reason = "ENet-CSharp has no compression, and its checksum is crc64"
		return nil, fmt.Errorf("transport enet cannot take %q with %q: %s", ofENet, ofCSharp, reason)
	}
	return func() Connection { return newENet(p, f) }, nil
}

// reportOtherLayout takes what parse made of a packet. If that is doubtful, and the packet is valid in
// another layout, it reports a loss that names the option to use, and returns true.
func (f *enetFormat) reportOtherLayout(s *side, packet chunk, d *enetDatagram, parseErr error) bool {
	if parseErr == nil && d.plausible() {
		return false
	}
	advice := f.advice(packet)
	if advice != "" {
		s.lost("%s", advice)
	}
	return advice != ""
}

// advice names the layout, other than f's, in which a datagram is valid. It returns "" if there is none.
func (f *enetFormat) advice(packet chunk) string {
	if packet.missing > 0 {
		return ""
	}
	if f.spare == nil {
		f.spare = new(enetFormat)
	}
	for _, layout := range enetLayouts {
		if layout.csharp == f.csharp && layout.checksum == f.checksum {
			continue
		}
		f.spare.enetLayout = layout
		d, err := f.spare.parse(packet)
		if err != nil || !d.plausible() {
			continue
		}
		seems := "have no checksum"
		switch {
		case layout.csharp && !f.csharp:
			seems = "be ENet-CSharp's"
		case layout.checksum > 0:
			seems = "have a checksum"
		case layout.csharp != f.csharp && f.checksum == 0:
			seems = "be of ENet itself, not of ENet-CSharp"
		}
		// Without a time or a checksum, a datagram is the same in ENet and in ENet-CSharp.
		if layout.options == "" && f.csharp && packet.data[0]&((enetHasTime|enetCompressed)>>8) == 0 {
			layout.options = "csharp"
		}
		return fmt.Sprintf("an ENet datagram seems to %s; try the transport %s", seems, specOf("enet", layout.options))
	}
	return ""
}

// enetDatagram is a parsed datagram, valid until the next is parsed.
type enetDatagram struct {
	address     uint16 // the session and the peer id
	timed       bool
	header      []byte
	checksum    int    // the bytes of it that end the header
	body        []byte // inflated
	compression string
	commands    []enetCommand
}

// parse splits a datagram into commands. With an error it returns the commands before the fault, as ENet would keep them.
func (f *enetFormat) parse(packet chunk) (d enetDatagram, err error) {
	var word uint16
	if len(packet.data) >= 2 {
		word = binary.BigEndian.Uint16(packet.data)
	}
	timed, compressed := word&enetHasTime != 0, word&enetCompressed != 0
	if f.csharp {
		if timed {
			return d, errors.New("an ENet datagram has a flag that ENet-CSharp does not use")
		}
		timed, compressed = compressed, false
	}
	size := 2 + f.checksum
	if timed {
		size += 2
	}
	if len(packet.data) <= size {
		return d, errors.New(plural.Sprintf("%d bytes are too few for an ENet datagram", len(packet.data)))
	}
	d = enetDatagram{
		address: word &^ (enetHasTime | enetCompressed), timed: timed,
		header: packet.data[:size], checksum: f.checksum, body: packet.data[size:], commands: f.commands[:0],
	}
	if compressed {
		d.compression, d.body, err = f.inflater.inflate(d.body)
		if err != nil {
			return enetDatagram{}, err
		}
		if f.compression != "" && f.compression != d.compression {
			return enetDatagram{}, f.otherCompression(d.compression)
		}
	}
	for rest := (chunk{data: d.body, missing: packet.missing}); rest.size() > 0 && err == nil; {
		var command chunk
		command, rest, err = cutENetCommand(rest)
		if err == nil {
			d.commands = append(d.commands, enetCommand{command})
		}
	}
	f.commands = d.commands
	return d, err
}

func (f *enetFormat) otherCompression(found string) error {
	spec := specOf("enet", found)
	if f.checksum > 0 {
		spec = specOf("enet", "crc32", found)
	}
	return fmt.Errorf("an ENet datagram is compressed with %s, not %s; try the transport %s", found, f.compression, spec)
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
		text := plural.Sprintf("an ENet command needs %d bytes, and the datagram has %d left", size, body.size())
		return command, rest, errors.New(text)
	}
	command, rest = body.cut(size)
	return command, rest, nil
}

// verify reports whether a datagram's checksum is right. A wrong one is reported as a loss.
func (d *enetDatagram) verify(s *side, connectID uint32) bool {
	have, want := d.checksums(connectID)
	if have != want {
		digits := 2 * d.checksum
		s.lost("an ENet datagram has the checksum %0*x, and should have %0*x", digits, have, digits, want)
	}
	return have == want
}

// checksums returns the checksum that a datagram has, and the one that it should have.
// The sender computed it with the connect id, as a handshake has it, in the checksum's place.
func (d *enetDatagram) checksums(connectID uint32) (have, want uint64) {
	at := len(d.header) - d.checksum
	seed := binary.BigEndian.AppendUint64(nil, uint64(connectID)<<32)
	parts := [][]byte{d.header[:at], seed[:d.checksum], d.body}
	if d.checksum == crc64.Size {
		for _, part := range parts {
			want = crc64.Update(want, enetCRC64(), part)
		}
		return binary.BigEndian.Uint64(d.header[at:]), want
	}
	for _, part := range parts {
		want = uint64(crc32.Update(uint32(want), crc32.IEEETable, part))
	}
	return uint64(binary.BigEndian.Uint32(d.header[at:])), want
}

// enetCRC64 is the table of ENet-CSharp's checksum, which has the Jones polynomial.
var enetCRC64 = sync.OnceValue(func() *crc64.Table { return crc64.MakeTable(0x95ac9329ac4bc9b5) })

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
		if c.data[0]&enetUnusedFlags != 0 || (control != "" && control != "ack" && c.channel() != enetControl) {
			return false
		}
		wantsAck = wantsAck || c.data[0]&enetWantsAck != 0
	}
	return len(d.commands) > 0 && wantsAck == d.timed
}
