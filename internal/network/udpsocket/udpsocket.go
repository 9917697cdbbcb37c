// Package udpsocket opens UDP sockets that behave alike on Linux, macOS and Windows.
package udpsocket

import (
	"fmt"
	"net"
	"net/netip"
)

// The buffers that are asked of the system. Where it refuses, its default stays, and a datagram that is too large fails to send.
const (
	sendBuffer    = 256 << 10 // macOS sends no datagram larger than this buffer, which starts at 9,216 bytes
	receiveBuffer = 4 << 20   // so that a burst is not dropped while its reader writes to disk
)

// Dial returns a socket to one peer. Once the peer's port is found closed, a read fails.
func Dial(to netip.AddrPort) (*net.UDPConn, error) {
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(to))
	if err != nil {
		return nil, err
	}
	if err := reportClosedPort(conn); err != nil {
		conn.Close()
		return nil, fmt.Errorf("cannot watch for a closed port: %w", err)
	}
	raiseBuffers(conn)
	return conn, nil
}

// Listen returns a socket for many peers. A peer that has left does not fail a read.
func Listen(on netip.AddrPort) (*net.UDPConn, error) {
	conn, err := net.ListenUDP("udp", net.UDPAddrFromAddrPort(on))
	if err != nil {
		return nil, err
	}
	raiseBuffers(conn)
	return conn, nil
}

func raiseBuffers(conn *net.UDPConn) {
	_ = conn.SetWriteBuffer(sendBuffer)
	_ = conn.SetReadBuffer(receiveBuffer)
}
