package udpsocket

import (
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func pair(t *testing.T) (client, server *net.UDPConn) {
	server, err := Listen(netip.MustParseAddrPort("127.0.0.1:0"))
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	client, err = Dial(server.LocalAddr().(*net.UDPAddr).AddrPort())
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	require.NoError(t, client.SetDeadline(time.Now().Add(10*time.Second)))
	require.NoError(t, server.SetDeadline(time.Now().Add(10*time.Second)))
	return client, server
}

func TestTheLargestDatagramGoesBothWays(t *testing.T) {
	client, server := pair(t)
	datagram := make([]byte, 65507)
	_, err := client.Write(datagram)
	require.NoError(t, err)
	n, from, err := server.ReadFromUDP(datagram)
	require.NoError(t, err)
	_, err = server.WriteToUDP(datagram[:n], from)
	require.NoError(t, err)
	n, err = client.Read(datagram)
	require.NoError(t, err)
	require.Equal(t, len(datagram), n)
}

func TestAClosedPortFailsARead(t *testing.T) {
	client, server := pair(t)
	require.NoError(t, server.Close())
	_, err := client.Write([]byte{1})
	require.NoError(t, err)
	_, err = client.Read(make([]byte, 1))
	require.Error(t, err)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}
