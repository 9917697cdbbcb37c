package game_test

import (
	"bytes"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/examples/replication/game"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/internal/gen/toolchain"
	"github.com/pktool/pktool/schema"
)

func TestClientsInOtherLanguagesEndWithTheServersWorld(t *testing.T) {
	s, err := schema.Load("game.pks", schema.Options{})
	require.NoError(t, err)
	for _, c := range []struct {
		toolchain.Compiler
		namespace, generated, client string
	}{
		{toolchain.GCC, "game", "game.h", "../cpp/client.cpp"},
		{toolchain.Mono, "Game", "Game.cs", "../csharp/Client.cs"},
		{toolchain.Dotnet, "Game", "Game.cs", "../csharp/Client.cs"},
	} {
		t.Run(c.Program, func(t *testing.T) {
			c.Require(t)
			dir := t.TempDir()
			generated, err := c.Language.Generate(s, gen.Options{Package: c.namespace})
			require.NoError(t, err)
			with := filepath.Join(dir, c.generated)
			require.NoError(t, os.WriteFile(with, generated, 0o600))
			if c.Extension == ".cpp" {
				with = "-I" + dir
			}
			command, err := c.Build(t.Context(), dir, c.client, with)
			require.NoError(t, err)
			playWith(t, command)
		})
	}
}

func playWith(t *testing.T, command []string) {
	listener, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	defer listener.Close()
	require.NoError(t, listener.SetDeadline(time.Now().Add(time.Minute)))
	socket := &tap{UDPConn: listener}
	var want, got, report bytes.Buffer
	port := strconv.Itoa(int(socket.address().Port()))
	client := exec.CommandContext(t.Context(), command[0], append(command[1:], "127.0.0.1", port)...)
	client.Stdout, client.Stderr = &got, &report
	require.NoError(t, client.Start())
	world, err := new(game.Server).Serve(socket)
	require.NoError(t, client.Wait(), "%s", &report)
	require.NoError(t, err)
	require.NoError(t, world.Print(&want))
	require.Equal(t, want.String(), got.String())
	require.Regexp(t, `^(8|9|1\d)\d packets lost\s*$`, report.String())
	require.Less(t, len(socket.packets[len(socket.packets)-2].Payload), 600, "the last update is a delta")
}
