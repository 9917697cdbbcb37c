package target

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// spinUntilReadable returns as soon as a pipe has something to read, or after a moment. Waking a core that has gone
// to sleep can cost several times what a reader takes for a case, above all in a virtual machine.
func spinUntilReadable(pipe *os.File) {
	const moment = 200 * time.Microsecond
	for fd, began := int(pipe.Fd()), time.Now(); time.Since(began) < moment; {
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the reader may be waiting for this core
		unread, err := unix.IoctlGetUint32(fd, unix.TIOCINQ)
		if unread > 0 || err != nil {
			return
		}
	}
}
