//go:build !unix

package relay

import (
	"errors"
	"net"
)

const canPoll = false

func readNow(net.Conn, []byte) (n int, found bool, err error) { return 0, false, errors.ErrUnsupported }
