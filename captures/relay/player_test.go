package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures"
)

var fast = Pace{Fast: true}

func newPlayer(t testing.TB, options PlayerOptions) *Player {
	t.Helper()
	p, err := NewPlayer(t.Context(), options)
	require.NoError(t, err)
	return p
}

func send(t *testing.T, p *Player, client int, payload string) {
	t.Helper()
	require.NoError(t, p.Send(&Step{Client: client, Payload: []byte(payload)}))
}

func closed(t *testing.T, p *Player) Summary {
	t.Helper()
	summary, err := p.Close()
	require.NoError(t, err)
	return summary
}

func TestEachCopyOfEachClientHasASocket(t *testing.T) {
	server := startServer(t)
	var seen []string
	p := newPlayer(t, PlayerOptions{To: server.addr, Copies: 2,
		Rewrite: func(n int, payload []byte) ([]byte, error) { return fmt.Appendf(nil, "%s%d", payload, n), nil },
		Observe: func(tr *Traffic) error {
			if tr.Client == 9 && tr.Copy == 1 {
				seen = append(seen, fmt.Sprintf("%s %v %v", tr.Payload, tr.FromServer, tr.Src == server.addr.addr))
			}
			return nil
		}})
	send(t, p, 7, "a")
	send(t, p, 9, "b")
	p.Rewind()
	send(t, p, 7, "c")
	assert.ElementsMatch(t, [][]string{{"a0", "c0"}, {"a1", "c1"}, {"b0"}, {"b1"}}, server.await(t, 6))
	p.awaitReplies(t, 6)
	summary := closed(t, p)
	summary.Elapsed, summary.Lateness = 0, Lateness{}
	assert.Equal(t, Summary{Clients: 4, Sent: Count{6, 12}, Received: Count{6, 30}}, summary)
	assert.Equal(t, []string{"b1 false false", "re b1 true true"}, seen)
}

func TestFlatOutStillReadsRepliesWhileItSends(t *testing.T) {
	server := startServer(t)
	p := newPlayer(t, PlayerOptions{To: server.addr, Pace: fast, Linger: 200 * ms})
	send(t, p, 1, "quiet")
	for i := range 8 * sendsPerPoll {
		send(t, p, 2, "busy")
		server.await(t, i+2)
	}
	p.awaitSummary(t, func(s Summary) bool { return s.Received.Bytes%int64(len("re busy")) == 1 }) // "re quiet" is among them
	assert.Equal(t, int64(8*sendsPerPoll+1), closed(t, p).Received.Packets)
}

func TestNothingIsSentEarly(t *testing.T) {
	var sent []time.Time
	p := newPlayer(t, PlayerOptions{To: startServer(t).addr, Pace: Pace{Speed: 10}, Observe: func(tr *Traffic) error {
		if !tr.FromServer {
			sent = append(sent, tr.Time)
		}
		return nil
	}})
	before := time.Now()
	for i := range time.Duration(3) {
		require.NoError(t, p.Send(&Step{Time: epoch.Add(i * 100 * ms)}))
	}
	p.Hold(epoch.Add(400 * ms))
	assert.GreaterOrEqual(t, closed(t, p).Elapsed, 40*ms)
	assert.GreaterOrEqual(t, sent[2].Sub(before), 20*ms)
}

func TestAnInterruptionEndsTheWait(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	p, err := NewPlayer(ctx, PlayerOptions{To: startServer(t).addr, Linger: time.Hour})
	require.NoError(t, err)
	require.NoError(t, p.Send(&Step{Time: epoch}))
	time.AfterFunc(ms, interrupt)
	require.ErrorIs(t, p.Send(&Step{Time: epoch.Add(time.Hour)}), context.Canceled)
	assert.Equal(t, int64(1), closed(t, p).Sent.Packets)
}

func TestAClosedPortAndAServerThatStops(t *testing.T) {
	for _, want := range []error{ErrRefused, ErrStopped} {
		server := startServer(t)
		p := newPlayer(t, PlayerOptions{To: server.addr, Linger: 10 * time.Second})
		if errors.Is(want, ErrStopped) {
			send(t, p, 0, "a")
			p.awaitReplies(t, 1)
		}
		require.NoError(t, server.conn.Close())
		_ = p.Send(&Step{}) // the refusal may come only while it lingers
		_, err := p.Close()
		assert.ErrorIs(t, err, want)
		assert.ErrorContains(t, err, server.addr.String())
	}
}

func TestADatagramTooLargeIsCountedAndTheRunGoesOn(t *testing.T) {
	p := newPlayer(t, PlayerOptions{To: startServer(t).addr})
	send(t, p, 0, string(make([]byte, 65508)))
	send(t, p, 0, "a")
	summary := closed(t, p)
	assert.Equal(t, []int64{1, 1}, []int64{summary.Errors, summary.Sent.Packets})
	assert.Error(t, summary.FirstError)
}

func TestAFailingObserverEndsTheRun(t *testing.T) {
	full := errors.New("the disk is full")
	p := newPlayer(t, PlayerOptions{To: startServer(t).addr, Observe: func(*Traffic) error { return full }})
	assert.ErrorIs(t, p.Send(&Step{}), full)
	_, err := p.Close()
	assert.ErrorIs(t, err, full)
}

func TestSocketsAreBounded(t *testing.T) {
	_, silent := listenUDP(t)
	p := newPlayer(t, PlayerOptions{To: silent, Pace: fast, Copies: maxSockets/2 + 1})
	require.NoError(t, p.Send(&Step{Client: 1, Time: epoch}))
	require.NoError(t, p.Send(&Step{Client: 2, Time: epoch.Add(2 * socketIdle)}), "the first client has left")
	assert.ErrorContains(t, p.Send(&Step{Client: 3, Time: epoch.Add(2 * socketIdle)}), "the limit of 4096 sockets")
	_, err := p.Close()
	assert.Error(t, err)
}

// impaired sends the numbers up to 100, and returns what arrives.
func impaired(t *testing.T, impair Impairments) ([]string, Summary) {
	server := startServer(t)
	p := newPlayer(t, PlayerOptions{To: server.addr, Pace: fast, Impairments: impair})
	for i := range 100 {
		send(t, p, 0, strconv.Itoa(i))
	}
	summary := closed(t, p)
	return slices.Concat(server.await(t, int(summary.Sent.Packets))...), summary
}

func TestImpairments(t *testing.T) {
	clean, _ := impaired(t, Impairments{})

	got, summary := impaired(t, Impairments{Reorder: 1})
	assert.Equal(t, []string{"1", "0", "3", "2"}, got[:4])
	assert.Equal(t, int64(50), summary.Reordered)

	got, _ = impaired(t, Impairments{Duplicate: 1})
	assert.Equal(t, []string{"0", "0", "1", "1"}, got[:4])

	got, summary = impaired(t, Impairments{Delay: 30 * ms})
	assert.Equal(t, clean, got)
	assert.GreaterOrEqual(t, summary.Elapsed, 30*ms)

	got, _ = impaired(t, Impairments{Jitter: 50 * ms})
	assert.ElementsMatch(t, clean, got)
	assert.NotEqual(t, clean, got)

	got, summary = impaired(t, Impairments{Loss: 0.3})
	assert.Len(t, got, 100-int(summary.Lost))
	assert.InDelta(t, 30, summary.Lost, 12)
}

func TestTheSeedFixesEveryImpairment(t *testing.T) {
	impair := Impairments{Loss: 0.2, Duplicate: 0.2, Reorder: 0.2, Seed: 1}
	first, _ := impaired(t, impair)
	again, _ := impaired(t, impair)
	impair.Seed++
	other, _ := impaired(t, impair)
	assert.Equal(t, first, again)
	assert.NotEqual(t, first, other)
}

func TestAPlayerWaitsForRoomAmongDelayedDatagrams(t *testing.T) {
	_, silent := listenUDP(t)
	p := newPlayer(t, PlayerOptions{To: silent, Pace: fast, Impairments: Impairments{Delay: 100 * ms}})
	for range 4000 {
		require.NoError(t, p.Send(&Step{Payload: make([]byte, 8000)}))
	}
	assert.Equal(t, int64(4000), closed(t, p).Sent.Packets)
}

func TestBadOptions(t *testing.T) {
	_, to := listenUDP(t)
	for want, options := range map[string]PlayerOptions{
		"only one of":       {Pace: Pace{Speed: 2, Fast: true}},
		"above 0":           {Pace: Pace{Rate: -1}},
		"the limit of 4096": {Copies: 4097},
		"from 0 to 1":       {Impairments: Impairments{Loss: 2}},
		"TCP would hide":    {Protocol: captures.TCP, Impairments: Impairments{Loss: 0.1}},
	} {
		options.To = to
		_, err := NewPlayer(t.Context(), options)
		assert.ErrorContains(t, err, want)
	}
}

func startTCPServer(t *testing.T, serve func(net.Conn)) (net.Listener, Address) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			serve(conn)
			conn.Close()
		}
	}()
	return listener, loopback(t, listener.Addr().String())
}

func TestEachRecordedStreamIsAConnection(t *testing.T) {
	streams := make(chan string, 3)
	_, to := startTCPServer(t, func(conn net.Conn) {
		all, _ := io.ReadAll(conn)
		_, _ = conn.Write([]byte("!"))
		streams <- string(all)
	})
	p := newPlayer(t, PlayerOptions{To: to, Protocol: captures.TCP, Pace: fast})
	send(t, p, 1, "ab")
	require.NoError(t, p.Send(&Step{Client: 1, Payload: []byte("c"), Closes: true}))
	send(t, p, 1, "d")
	p.Rewind()
	p.awaitReplies(t, 2)
	assert.Equal(t, []string{"abc", "d"}, []string{<-streams, <-streams})
	assert.Equal(t, Count{3, 4}, closed(t, p).Sent)
}

func TestATCPServerThatHangsUpOrIsNotThere(t *testing.T) {
	listener, to := startTCPServer(t, func(net.Conn) {})
	options := PlayerOptions{To: to, Protocol: captures.TCP, Pace: fast}
	p := newPlayer(t, options)
	eventually(t, func() bool { return p.Send(&Step{Payload: []byte("a")}) != nil })
	_, err := p.Close()
	assert.ErrorIs(t, err, ErrStopped)

	require.NoError(t, listener.Close())
	assert.ErrorIs(t, newPlayer(t, options).Send(&Step{}), ErrRefused)
}

// BenchmarkFast compares a Player with a bare loop on a socket.
func BenchmarkFast(b *testing.B) {
	_, sink := listenUDP(b)
	step := Step{Payload: make([]byte, 200)}
	b.Run("bare", func(b *testing.B) {
		conn, err := net.Dial("udp", sink.String())
		require.NoError(b, err)
		defer conn.Close()
		for b.Loop() {
			if _, err := conn.Write(step.Payload); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("player", func(b *testing.B) {
		p := newPlayer(b, PlayerOptions{To: sink, Pace: fast})
		defer p.Close()
		b.ReportAllocs()
		for b.Loop() {
			if err := p.Send(&step); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// Benchmark60Hz reports how late sends are. Run it with -benchtime 600x.
func Benchmark60Hz(b *testing.B) {
	_, sink := listenUDP(b)
	p := newPlayer(b, PlayerOptions{To: sink, Pace: Pace{Rate: 60}})
	for b.Loop() {
		require.NoError(b, p.Send(&Step{}))
	}
	summary, err := p.Close()
	require.NoError(b, err)
	b.ReportMetric(float64(summary.Lateness.Median.Microseconds()), "µs-median")
	b.ReportMetric(float64(summary.Lateness.P99.Microseconds()), "µs-p99")
}
