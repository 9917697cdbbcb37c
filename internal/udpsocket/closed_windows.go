package udpsocket

import (
	"cmp"
	"net"
	"syscall"
	"unsafe"
)

// reportClosedPort turns on SIO_UDP_CONNRESET. Package net turns it off after a Dialer's Control has run, so that is too early.
func reportClosedPort(conn *net.UDPConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var refused error
	err = raw.Control(func(fd uintptr) {
		on, returned := uint32(1), uint32(0)
		refused = syscall.WSAIoctl(syscall.Handle(fd), syscall.SIO_UDP_CONNRESET, (*byte)(unsafe.Pointer(&on)), 4, nil, 0, &returned, nil, 0)
	})
	return cmp.Or(err, refused)
}
