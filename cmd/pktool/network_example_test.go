package main

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/examples/replication/game"
)

// serveMatch starts the replication example's server, and returns its address and the world that the match ends with.
func serveMatch(t *testing.T, seed uint64) (string, <-chan *game.World) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	world := make(chan *game.World, 1)
	go func() {
		last, _ := (&game.Server{Seed: seed}).Serve(conn)
		world <- last
	}()
	return conn.LocalAddr().String(), world
}

func TestARecordedMatchReplaysToTheSameWorld(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test sends a signal")
	}
	capture := filepath.Join(t.TempDir(), "match.pcapng")
	server, played := serveMatch(t, 1)
	record := exec.Command("pktool", "record", "--listen", "127.0.0.1:0", "--to", server, "-w", capture, "--time", "30s")
	stderr, err := record.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, record.Start())
	t.Cleanup(func() { _ = record.Process.Kill() })
	listening, err := bufio.NewReader(stderr).ReadString('\n')
	require.NoError(t, err)
	conn, err := net.Dial("udp", strings.Fields(listening)[2])
	require.NoError(t, err)
	defer conn.Close()
	_, err = (&game.Client{Ticks: 40, Interval: time.Millisecond, Loss: 0.2, Reorder: 0.2, Seed: 1}).Play(conn)
	require.NoError(t, err)
	want := <-played
	require.NotNil(t, want)
	require.NoError(t, record.Process.Signal(os.Interrupt))
	require.NoError(t, record.Wait())

	replay := func(to string) (string, error) {
		_, port, _ := strings.Cut(server, ":")
		out, err := exec.Command("pktool", "replay", capture, "--to", to, "--expect", "--rate", "500", "--port", port,
			"-s", filepath.Join(repository, "examples", "replication", "game", "game.pks")).CombinedOutput()
		return string(out), err
	}
	fresh, replayed := serveMatch(t, 1)
	out, err := replay(fresh)
	require.NoError(t, err, out)
	assert.Equal(t, want, <-replayed)

	altered, _ := serveMatch(t, 2)
	out, err = replay(altered)
	assert.EqualError(t, err, "exit status 1")
	assert.Contains(t, out, "frame 2: world.entities[0].x: recorded ")
}
