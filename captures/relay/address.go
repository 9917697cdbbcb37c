package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

// ErrNotLoopback is wrapped by the error of [Resolve] for an address that may lie off this machine.
var ErrNotLoopback = errors.New("not a loopback address")

// Address is a host and port that has passed the guard of [Resolve].
type Address struct{ addr netip.AddrPort }

// AddrPort returns the address to dial or listen on.
func (a Address) AddrPort() netip.AddrPort { return a.addr }

func (a Address) String() string { return a.addr.String() }

// Resolve reads HOST:PORT. Unless allowRemote is set, the host must be a loopback IP address or "localhost",
// which is 127.0.0.1; no other name is even looked up. An empty host means every interface.
func Resolve(ctx context.Context, hostPort string, allowRemote bool) (Address, error) {
	host, portText, err := net.SplitHostPort(strings.TrimSpace(hostPort))
	if err != nil {
		return Address{}, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:7777 or [::1]:7777", hostPort)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return Address{}, fmt.Errorf("the port of %q is not a number up to 65535", hostPort)
	}
	ip, _ := netip.ParseAddr(host)
	switch {
	case host == "":
		ip = netip.IPv4Unspecified()
	case strings.EqualFold(host, "localhost"):
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	if !allowRemote && !ip.Unmap().IsLoopback() {
		return Address{}, fmt.Errorf("%q is %w", hostPort, ErrNotLoopback)
	}
	if !ip.IsValid() {
		found, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		if err != nil {
			return Address{}, err
		}
		ip = found[0]
	}
	return Address{netip.AddrPortFrom(ip.Unmap(), uint16(port))}, nil
}

func (a Address) checkTarget() error {
	if a.addr.Port() == 0 || a.addr.Addr().IsUnspecified() {
		return fmt.Errorf("cannot send to %v: name one host and its port", a)
	}
	return nil
}

func unmap(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(a.Addr().Unmap(), a.Port()) }
