package captures

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func datagramTo(port int, body []byte) []byte {
	return cat(net16(65000), net16(port), net16(8+len(body)), zeros(2), body)
}

func vxlan(port int, frame []byte) []byte {
	return ipv4(17, 0, 0, datagramTo(port, cat([]byte{8, 0, 0, 0, 0, 0, 1, 0}, frame)))
}

func geneve(etherType int, options, body []byte) []byte {
	return ipv4(17, 0, 0, datagramTo(6081, cat([]byte{byte(len(options) / 4), 0}, net16(etherType), zeros(4), options, body)))
}

func gre(flags, etherType int, rest ...[]byte) []byte {
	return ipv4(47, 0, 0, cat(net16(flags), net16(etherType), cat(rest...)))
}

// tunnelled returns raw IP packets that hold the payload "x" in every tunnel that is opened.
func tunnelled() map[string][]byte {
	v4, v6 := udp4("x"), ipv6(17, udp("x"))
	frame, option := ethernet(0x0800, v4), cat(net16(0x0108), []byte{1, 2}, zeros(8))
	erspan3 := func(last int) []byte { return cat(zeros(4), []byte{0x20}, zeros(9), net16(last)) }
	return map[string][]byte{
		"VXLAN":                vxlan(4789, frame),
		"VXLAN of Linux":       vxlan(8472, ethernet(0x86dd, v6)),
		"VXLAN with a VLAN":    vxlan(10800, ethernet(0x8100, cat(zeros(2), net16(0x0800), v4))),
		"VXLAN over IPv6":      ipv6(17, vxlan(4789, frame)[20:]),
		"Geneve":               geneve(0x6558, nil, frame),
		"Geneve with options":  geneve(0x86dd, option, v6),
		"VXLAN in Geneve":      geneve(0x0800, option, vxlan(4789, frame)),
		"GRE":                  gre(0, 0x0800, v4),
		"GRE with every field": gre(0xb000, 0x86dd, zeros(12), v6),
		"GRE over IPv6":        ipv6(47, gre(0, 0x0800, v4)[20:]),
		"NVGRE":                gre(0x2000, 0x6558, zeros(4), frame),
		"ERSPAN I":             gre(0, 0x88be, frame),
		"ERSPAN II":            gre(0x1000, 0x88be, zeros(4), []byte{0x10}, zeros(7), frame),
		"ERSPAN III":           gre(0x1000, 0x22eb, erspan3(0), frame),
		"ERSPAN III, longer":   gre(0x1000, 0x22eb, erspan3(1), zeros(8), frame),
		"ERSPAN III of IP":     gre(0x1000, 0x22eb, erspan3(0x0800), v4),
		"IPv4 in IPv4":         ipv4(4, 0, 0, v4),
		"IPv6 in IPv4":         ipv4(41, 0, 0, v6),
	}
}

func TestTunnelsNestOnlySoDeep(t *testing.T) {
	packet := udp4("x")
	for range maxTunnels {
		packet = gre(0, 0x0800, packet)
	}
	got := read(t, pcap(101, gre(0, 0x0800, packet), packet))
	assert.Equal(t, []string{"x"}, got.payloads())
	assert.Equal(t, 28, got.packets[0].Overhead, "a tunnel is no cost of the game's")
	require.Len(t, got.damage, 1)
	assert.EqualError(t, got.damage[0], "frame 1: it is inside more than 8 tunnels")
}

func TestFragmentsInsideAndOutsideATunnel(t *testing.T) {
	const more = 0x2000
	halves := func(packet []byte, id int) [][]byte {
		return [][]byte{ipv4(packet[9], id, more, packet[20:36]), ipv4(packet[9], id, 2, packet[36:])}
	}
	for name, wrap := range map[string]func([]byte) []byte{
		"VXLAN": func(packet []byte) []byte { return vxlan(4789, ethernet(0x0800, packet)) },
		"GRE":   func(packet []byte) []byte { return gre(0, 0x0800, packet) },
	} {
		inner := halves(udp4("a payload in two parts"), 1)
		frames := append(halves(wrap(inner[0]), 2), halves(wrap(inner[1]), 3)...)
		got := read(t, pcap(101, frames...))
		assert.Equal(t, []string{"a payload in two parts"}, got.payloads(), name)
		assert.Empty(t, got.damage, name)

		got = read(t, pcap(101, frames[0]))
		require.Len(t, got.damage, 1, name)
		assert.False(t, got.damage[0].Dst.IsValid(), "%s: the loss may be of any port's traffic", name)
	}
}

func TestAMirrorThatCutsPacketsLeavesThemShort(t *testing.T) {
	got := read(t, pcap(101, vxlan(4789, ethernet(0x0800, udp4("hello"))[:44])))
	require.Equal(t, []string{"he"}, got.payloads())
	assert.Equal(t, 3, got.packets[0].Missing)
}

func TestOtherTrafficInATunnelIsCounted(t *testing.T) {
	arp := ethernet(0x0806, cat(net16(1), net16(0x0800), zeros(24)))
	got := read(t, pcap(101, vxlan(4789, arp), gre(0x3001, 0x880b, zeros(20)), gre(0, 0x0800, tcp(0, flagACK, ""))))
	assert.Empty(t, got.damage)
	assert.Equal(t, map[string]int{"ARP": 1, "GRE without IP": 1}, got.census.Skipped)
	assert.Equal(t, 1, got.census.TCPPorts[7777])
}

func TestAGameMayUseATunnelsPort(t *testing.T) {
	for _, port := range []int{4789, 6081} {
		for _, payload := range [][]byte{
			nil, {8}, zeros(60), cat(le32(8), zeros(4)), cat(le32(8), zeros(60)), cat(net32(0x0800), zeros(60)),
		} {
			got := read(t, pcap(101, ipv4(17, 0, 0, datagramTo(port, payload))))
			assert.Equal(t, []string{string(payload)}, got.payloads())
		}
	}

	packet := tunnelled()["VXLAN"]
	r, err := NewReader(bytes.NewReader(pcap(101, packet)))
	require.NoError(t, err)
	r.KeepPort(4789)
	var p Packet
	require.NoError(t, r.Next(&p))
	assert.Equal(t, packet[28:], p.Payload)
}
