package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/netip"
)

// datagram is a packet's place in the capture.
type datagram struct {
	frame           uint64
	seconds, micros uint32
	sender          int // 1 for the server
	size            int
	*connection
}

var connections = map[uint64]*connection{} // by the client's address and port

func connectionOf(client []byte, port uint16, server []byte) *connection {
	key := uint64(le.Uint32(client))<<16 | uint64(port)
	c := connections[key]
	if c == nil {
		const form = `Z","src":"%s","dst":"%s","from":"%s","type":"%s","size":`
		from := netip.AddrPortFrom(netip.AddrFrom4([4]byte(client)), port)
		to := netip.AddrPortFrom(netip.AddrFrom4([4]byte(server)), serverPort)
		input, update := fmt.Sprintf(form, from, to, "client", "Input"), fmt.Sprintf(form, to, from, "server", "Update")
		c = &connection{envelope: [2]string{input, update}}
		connections[key] = c
	}
	return c
}

// payload returns the payload of an Ethernet frame, or nil if the frame is not one of ours.
func (d *datagram) payload(f []byte) []byte {
	if len(f) < 34 || be.Uint16(f[12:]) != 0x0800 {
		return nil
	}
	ip := f[14:]
	ipLen := 4 * int(ip[0]&15)
	if ip[9] != 17 || be.Uint16(ip[6:])&0x3FFF != 0 || ipLen < 20 || len(ip) < ipLen+8 {
		return nil
	}
	udp := ip[ipLen:]
	src, dst := be.Uint16(udp), be.Uint16(udp[2:])
	switch {
	case src == serverPort:
		d.sender, d.connection = 1, connectionOf(ip[16:20], dst, ip[12:16])
	case dst == serverPort:
		d.sender, d.connection = 0, connectionOf(ip[12:16], src, ip[16:20])
	default:
		return nil
	}
	return udp[8:max(8, min(int(be.Uint16(udp[4:])), len(udp)))]
}

// eachPacket decodes each packet of a capture, and then calls fn.
func eachPacket(in io.Reader, fn func(*packet, *datagram) error) error {
	r := bufio.NewReaderSize(in, bufferLen)
	var h [24]byte
	if _, err := io.ReadFull(r, h[:]); err != nil || le.Uint32(h[:]) != 0xA1B2C3D4 || le.Uint32(h[20:]) != 1 {
		return errors.New("not a little-endian Ethernet pcap file")
	}
	p, d := new(packet), new(datagram)
	for d.frame = 1; ; d.frame++ {
		record, err := r.Peek(16)
		if errors.Is(err, io.EOF) && len(record) == 0 {
			return nil
		}
		if err == nil {
			record, err = r.Peek(16 + int(min(le.Uint32(record[8:]), bufferLen)))
		}
		if err == nil {
			b := d.payload(record[16:])
			if b != nil {
				d.seconds, d.micros, d.size = le.Uint32(record), le.Uint32(record[4:]), len(b)
				err = p.decode(b, d.connection, d.sender == 1)
				if err == nil {
					err = fn(p, d)
				}
			}
		}
		if err != nil {
			return fmt.Errorf("frame %d: %w", d.frame, err)
		}
		_, _ = r.Discard(len(record)) // cannot fail: these bytes are buffered
	}
}
