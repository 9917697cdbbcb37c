package target

import (
	"errors"
	"time"

	"golang.org/x/sys/windows"
)

// readNow reads what has arrived, and waits as briefly as the system can.
func (l *link) readNow(buffer []byte) (n int, err error) {
	_ = l.socket.SetReadDeadline(time.Now().Add(20 * time.Microsecond)) // a closed socket fails the read too
	return l.socket.Read(buffer)
}

// refusesStream reports whether nothing takes a TCP connection. One that a dying server had queued is reset.
func refusesStream(err error) bool {
	return errors.Is(err, windows.WSAECONNREFUSED) || errors.Is(err, windows.WSAECONNRESET)
}

func addressInUse(err error) bool { return errors.Is(err, windows.WSAEADDRINUSE) }
