package captures

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// This file builds frames and files byte by byte, without the code under test.

var (
	client  = netip.MustParseAddrPort("192.0.2.20:50000")
	server  = netip.MustParseAddrPort("192.0.2.10:7777")
	client6 = netip.MustParseAddrPort("[2001:db8::20]:50000")
	server6 = netip.MustParseAddrPort("[2001:db8::10]:7777")
	epoch   = time.Unix(1700000000, 0).UTC()
)

func cat(parts ...[]byte) []byte { return slices.Concat(parts...) }
func zeros(n int) []byte         { return make([]byte, n) }
func net16(v int) []byte         { return binary.BigEndian.AppendUint16(nil, uint16(v)) }
func net32(v uint32) []byte      { return binary.BigEndian.AppendUint32(nil, v) }

func le32(values ...int) (b []byte) {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, uint32(v))
	}
	return b
}

func udp(payload string) []byte {
	return cat(net16(50000), net16(7777), net16(8+len(payload)), zeros(2), []byte(payload))
}

func ipv4(protocol byte, id, place int, body []byte) []byte {
	return cat([]byte{0x45, 0}, net16(20+len(body)), net16(id), net16(place), []byte{64, protocol, 0, 0},
		client.Addr().AsSlice(), server.Addr().AsSlice(), body)
}

func ipv6(next byte, body []byte) []byte {
	src, dst := client6.Addr().AsSlice(), server6.Addr().AsSlice()
	return cat([]byte{0x60, 0, 0, 0}, net16(len(body)), []byte{next, 64}, src, dst, body)
}

func udp4(payload string) []byte { return ipv4(17, 0, 0, udp(payload)) }

func ethernet(etherType int, body []byte) []byte { return cat(zeros(12), net16(etherType), body) }

func pcapRecord(second int, frame []byte, snapLength int) []byte {
	captured := min(len(frame), snapLength)
	return cat(le32(int(epoch.Unix())+second, 0, captured, len(frame)), frame[:captured])
}

func pcap(link int, frames ...[]byte) []byte {
	file := cat([]byte("\xd4\xc3\xb2\xa1\x02\x00\x04\x00"), le32(0, 0, 65535, link))
	for _, frame := range frames {
		file = append(file, pcapRecord(0, frame, len(frame))...)
	}
	return file
}

func block(kind int, parts ...[]byte) []byte {
	body := cat(parts...)
	body = append(body, zeros(-len(body)&3)...)
	return cat(le32(kind, len(body)+12), body, le32(len(body)+12))
}

func section() []byte { return block(0x0a0d0d0a, le32(0x1a2b3c4d, 1, -1, -1)) }

func iface(link int, resolution byte) []byte {
	return block(1, le32(link, 0), []byte{9, 0, 1, 0, resolution, 0, 0, 0})
}

func packetBlock(id int, ticks uint64, frame []byte) []byte {
	return block(6, le32(id, int(ticks>>32), int(ticks), len(frame), len(frame)), frame)
}

type contents struct {
	packets []Packet
	damage  []*Damage
	census  Census
}

func (c contents) payloads() (all []string) {
	for _, p := range c.packets {
		all = append(all, string(p.Payload))
	}
	return all
}

// read reads a whole file with every stream reassembled, and checks what must hold of any capture.
func read(t *testing.T, file []byte) (c contents) {
	t.Helper()
	r, err := NewReader(bytes.NewReader(file))
	require.NoError(t, err)
	defer r.Close()
	r.Reassemble(func(_, _ netip.AddrPort) bool { return true })
	for {
		var p Packet
		err := r.Next(&p)
		require.LessOrEqual(t, r.pool.used, poolSize+maxRecordSize/64)
		if damage, ok := errors.AsType[*Damage](err); ok {
			c.damage = append(c.damage, damage)
			continue
		}
		if err != nil {
			require.Equal(t, io.EOF, err)
			require.Zero(t, r.pool.used)
			c.census = r.Census()
			return c
		}
		require.GreaterOrEqual(t, p.Missing, 0)
		if p.FileOffset != -1 {
			require.True(t, bytes.HasPrefix(file[p.FileOffset:], p.Payload), "offset of frame %d", p.Frame)
		}
		p.Payload = slices.Clone(p.Payload)
		c.packets = append(c.packets, p)
	}
}
