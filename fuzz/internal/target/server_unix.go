//go:build !windows

package target

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// readNow reads what has arrived, and never waits.
func (l *link) readNow(buffer []byte) (n int, err error) {
	raw, err := l.socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	failure := raw.Control(func(fd uintptr) { n, err = syscall.Read(int(fd), buffer) })
	switch {
	case failure != nil:
		return 0, failure
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.EINTR):
		return 0, os.ErrDeadlineExceeded
	case err == nil && n == 0 && l.stream:
		return 0, io.EOF
	}
	return max(n, 0), err
}

// refusesStream reports whether nothing takes a TCP connection. One that a dying server had queued is reset.
func refusesStream(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET)
}

func addressInUse(err error) bool { return errors.Is(err, syscall.EADDRINUSE) }
