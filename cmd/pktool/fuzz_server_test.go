//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"
)

// TestFuzzServerScripts runs the scripts of `fuzz --to`, which send only to a gameServer on loopback.
// Each has game.pks, which is that server's schema, and the free addresses $A, $B and $C.
//
//	listening LOG   wait until a server's log says that it listens
//	free ADDRESS    wait until nothing listens there
func TestFuzzServerScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/fuzzserver", RequireExplicitExec: true, RequireUniqueNames: true, UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits,
			"listening": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(awaitLog(ts.MkAbs(args[0]), "listening"))
			},
			"free": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(awaitFree(args[0])) },
		},
		Setup: func(env *testscript.Env) error {
			for _, name := range []string{"A", "B", "C"} {
				env.Setenv(name, freeAddress())
			}
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.WriteFile(filepath.Join(env.WorkDir, "game.pks"), []byte(gameServerSchema), 0o666)
		},
	})
}

var portsTaken atomic.Int32

// freeAddress returns a port below those that systems hand out, so that it stays free while its server is down.
func freeAddress() string {
	for {
		address := fmt.Sprint("127.0.0.1:", 10_000+(os.Getpid()*100+int(portsTaken.Add(1)))%20_000)
		if checkFree(address) == nil {
			return address
		}
	}
}

func checkFree(address string) error {
	datagrams, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	defer datagrams.Close()
	streams, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return streams.Close()
}

func eventually(check func() error) error {
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func awaitFree(address string) error { return eventually(func() error { return checkFree(address) }) }

func awaitLog(path, words string) error {
	return eventually(func() error {
		text, err := os.ReadFile(path)
		if err == nil && !strings.Contains(string(text), words) {
			return errors.New("the server's log does not say " + words)
		}
		return err
	})
}

func TestASignalLeavesNoServerBehind(t *testing.T) {
	for name, c := range map[string]struct {
		signal    syscall.Signal
		elsewhere bool // the server listens on another port, so it is still waited for
		after     string
	}{
		"Ctrl-C in a run":         {syscall.SIGINT, false, "channel"},
		"SIGTERM in a run":        {syscall.SIGTERM, false, "channel"},
		"SIGTERM while it starts": {syscall.SIGTERM, true, "listening"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder, to, sibling := t.TempDir(), freeAddress(), freeAddress()
			listen := to
			if c.elsewhere {
				listen = freeAddress()
			}
			require.NoError(t, os.WriteFile(filepath.Join(folder, "game.pks"), []byte(gameServerSchema), 0o666))
			start := fmt.Sprintf("gameserver udp %s -log sibling & gameserver enet %s -log server; true", sibling, listen)
			cmd := exec.CommandContext(t.Context(), "pktool", "fuzz", "-s", "game.pks", "--transport", "enet",
				"--to", to, "--start", start, "--time", "1m", "--timeout", "1m")
			var stderr bytes.Buffer
			cmd.Dir, cmd.Stdout, cmd.Stderr = folder, io.Discard, &stderr
			require.NoError(t, cmd.Start())
			require.NoError(t, awaitLog(filepath.Join(folder, "sibling"), "listening"))
			require.NoError(t, awaitLog(filepath.Join(folder, "server"), c.after))
			require.NoError(t, cmd.Process.Signal(c.signal))
			require.Error(t, cmd.Wait())
			require.Contains(t, stderr.String(), "interrupted")
			require.NoError(t, awaitFree(listen))
			require.NoError(t, awaitFree(sibling))
		})
	}
}
