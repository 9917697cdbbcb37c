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
		in, size := (*byte)(unsafe.Pointer(&on)), uint32(unsafe.Sizeof(on))
		refused = syscall.WSAIoctl(syscall.Handle(fd), syscall.SIO_UDP_CONNRESET, in, size, nil, 0, &returned, nil, 0)
	})
	return cmp.Or(err, refused)
}
