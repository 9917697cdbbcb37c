//go:build !windows

package udpsocket

import "net"

// reportClosedPort has nothing to do: a connected socket reports one already.
func reportClosedPort(*net.UDPConn) error { return nil }
