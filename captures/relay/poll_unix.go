//go:build unix

package relay

import (
	"errors"
	"net"
	"syscall"
)

const canPoll = true

// readNow reads a datagram if one has arrived, and never waits.
func readNow(conn net.Conn, buf []byte) (n int, found bool, err error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, false, err
	}
	failure := raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buf) })
	if failure != nil {
		return 0, false, failure
	}
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		return 0, false, nil
	}
	return n, err == nil, err
}
