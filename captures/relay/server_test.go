package relay

import (
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// testServer is a UDP server on loopback that keeps what each client sent, and answers "re " and the datagram.
type testServer struct {
	conn *net.UDPConn
	addr Address

	mu       sync.Mutex
	clients  []netip.AddrPort
	received [][]string // by client, in order of arrival
}

func loopback(t testing.TB, hostPort string) Address {
	t.Helper()
	a, err := Resolve(t.Context(), hostPort, false)
	require.NoError(t, err)
	return a
}

func listenUDP(t testing.TB) (*net.UDPConn, Address) {
	t.Helper()
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn, loopback(t, conn.LocalAddr().String())
}

func startServer(t *testing.T) *testServer {
	s := &testServer{}
	s.conn, s.addr = listenUDP(t)
	go func() {
		buf := make([]byte, maxDatagram)
		for {
			n, from, err := s.conn.ReadFromUDPAddrPort(buf)
			if err != nil {
				return
			}
			s.mu.Lock()
			if !slices.Contains(s.clients, from) {
				s.clients, s.received = append(s.clients, from), append(s.received, nil)
			}
			i := slices.Index(s.clients, from)
			s.received[i] = append(s.received[i], string(buf[:n]))
			s.mu.Unlock()
			_, _ = s.conn.WriteToUDPAddrPort(append([]byte("re "), buf[:n]...), from)
		}
	}()
	return s
}

// await returns what the server has received, once that is count datagrams.
func (s *testServer) await(t *testing.T, count int) (received [][]string) {
	t.Helper()
	eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		received = slices.Clone(s.received)
		return len(slices.Concat(received...)) == count
	})
	return received
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 10*time.Second, time.Millisecond)
}

func (s *session) awaitSummary(t *testing.T, condition func(Summary) bool) {
	t.Helper()
	eventually(t, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return condition(s.summary)
	})
}

func (s *session) awaitReplies(t *testing.T, count int64) {
	t.Helper()
	s.awaitSummary(t, func(summary Summary) bool { return summary.Received.Packets == count })
}
