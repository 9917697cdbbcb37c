package relay

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startProxy returns a running proxy, and a function that waits for its end, after interrupting it if asked to.
func startProxy(t *testing.T, options ProxyOptions) (*Proxy, func(interrupt bool) (Summary, error)) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	options.Listen = loopback(t, "127.0.0.1:0")
	p, err := Listen(ctx, options)
	require.NoError(t, err)
	run := sync.OnceValues(p.Run)
	go func() { _, _ = run() }()
	return p, func(interrupt bool) (Summary, error) {
		if interrupt {
			cancel()
		}
		return run()
	}
}

func dial(t *testing.T, p *Proxy) net.Conn {
	t.Helper()
	conn, err := net.Dial("udp", p.Addr().String())
	require.NoError(t, err)
	require.NoError(t, conn.SetDeadline(time.Now().Add(10*time.Second)))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func say(t *testing.T, conn net.Conn, text string) {
	t.Helper()
	_, err := conn.Write([]byte(text))
	require.NoError(t, err)
}

func ask(t *testing.T, conn net.Conn, text string) string {
	t.Helper()
	say(t, conn, text)
	buf := make([]byte, 100)
	n, err := conn.Read(buf)
	require.NoError(t, err)
	return string(buf[:n])
}

func TestProxyJoinsEachClientToTheServer(t *testing.T) {
	server := startServer(t)
	var seen []string
	p, end := startProxy(t, ProxyOptions{To: server.addr, Observe: func(tr *Traffic) error {
		seen = append(seen, fmt.Sprintf("%v>%v %s", tr.Src, tr.Dst, tr.Payload))
		return nil
	}})
	a, b := dial(t, p), dial(t, p)
	assert.Equal(t, []string{"re 1", "re 2", "re "}, []string{ask(t, a, "1"), ask(t, b, "2"), ask(t, a, "")})
	summary, err := end(true)
	require.NoError(t, err)
	assert.Equal(t, [][]string{{"1", ""}, {"2"}}, server.await(t, 3))
	request := fmt.Sprintf("%v>%v 1", a.LocalAddr(), server.addr)
	reply := fmt.Sprintf("%v>%v re 1", server.addr, a.LocalAddr())
	assert.Equal(t, []string{request, reply}, seen[:2])
	summary.Elapsed = 0
	assert.Equal(t, Summary{Clients: 2, Sent: Count{3, 2}, Received: Count{3, 11}}, summary)
}

func TestProxyImpairsBothDirections(t *testing.T) {
	p, _ := startProxy(t, ProxyOptions{To: startServer(t).addr, Impairments: Impairments{Duplicate: 1, Reorder: 1}})
	assert.Equal(t, "re a", ask(t, dial(t, p), "a"), "a datagram that nothing overtakes still arrives")
	p.awaitReplies(t, 4)
}

func TestProxyBoundsItsClients(t *testing.T) {
	p, end := startProxy(t, ProxyOptions{To: startServer(t).addr, MaxClients: 1})
	ask(t, dial(t, p), "a")
	late := dial(t, p)
	say(t, late, "b")
	p.awaitSummary(t, func(s Summary) bool { return s.Errors == 1 })
	p.expire(time.Now().Add(2 * time.Minute))
	assert.Equal(t, "re c", ask(t, late, "c"))
	summary, err := end(true)
	require.NoError(t, err)
	assert.ErrorContains(t, summary.FirstError, "is a client past the limit of 1")
}

func TestProxyExpiresSilentClients(t *testing.T) {
	p, _ := startProxy(t, ProxyOptions{To: startServer(t).addr, Idle: 10 * ms})
	say(t, dial(t, p), "a")
	p.awaitSummary(t, func(s Summary) bool { return s.Expired == 1 })
}

func TestProxyEndsWhenTheServerStops(t *testing.T) {
	server := startServer(t)
	p, end := startProxy(t, ProxyOptions{To: server.addr})
	client := dial(t, p)
	ask(t, client, "a")
	require.NoError(t, server.conn.Close())
	say(t, client, "b")
	summary, err := end(false)
	assert.ErrorIs(t, err, ErrStopped)
	assert.Equal(t, int64(2), summary.Sent.Packets)
}

func TestProxyRefusesItselfAndABusyPort(t *testing.T) {
	_, busy := listenUDP(t)
	_, err := Listen(t.Context(), ProxyOptions{Listen: busy, To: busy})
	assert.ErrorContains(t, err, "would send to itself")
	_, err = Listen(t.Context(), ProxyOptions{Listen: busy, To: startServer(t).addr})
	assert.ErrorContains(t, err, "cannot listen on "+busy.String())
}
