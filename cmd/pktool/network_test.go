package main

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/internal/testkit/fixture"
)

// TestNetworkScripts runs the scripts of replay and record, which send only to loopback servers that they start:
//
//	serve NAME udp|tcp MODE   start a server, and set $NAME to its address and $NAME_PORT to its port
//	serve NAME SPEC token     the same for a [tokenServer] over any transport, which may also be renewing
//	received NAME COUNT       wait for COUNT datagrams or streams, and print each client's in hex on a line, sorted
//	proxy NAME COMMAND...     start a command that runs pktool record, and set $NAME to where it listens
//	ends NAME CODE [ctrl-c]   wait for that command, check its exit code, and show its output
func TestNetworkScripts(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the scripts send signals")
	}
	samples, err := filepath.Abs(filepath.Join(repository, "captures", "samples"))
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: "testdata/network", RequireExplicitExec: true, RequireUniqueNames: true, UpdateScripts: *update,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": cmdExits, "serve": cmdServe, "received": cmdReceived, "proxy": cmdProxy, "ends": cmdEnds,
		},
		Setup: func(env *testscript.Env) error {
			env.Setenv("SAMPLES", samples)
			env.Values["servers"], env.Values["proxies"] = map[string]*loopbackServer{}, map[string]*runningProxy{}
			return nil
		},
	})
}

// answersByMode is how often a loopbackServer answers a datagram. In the other modes it never does.
var answersByMode = map[string]int{"echo": 1, "altered": 1, "once": 1, "twice": 2}

// loopbackServer keeps what it receives. Its modes are echo, silent, twice (it answers twice), altered
// (it adds 1 to the third byte of its answers), once (it answers once, and stops) and closed.
type loopbackServer struct {
	addr net.Addr
	stop func() error
	mode string

	mu       sync.Mutex
	byClient map[string][]string
	count    int
}

func startLoopbackServer(network, mode string) (*loopbackServer, error) {
	s := &loopbackServer{mode: mode, byClient: map[string][]string{}}
	if network == "tcp" {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		s.addr, s.stop = listener.Addr(), listener.Close
		go s.serveTCP(listener)
	} else {
		conn, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		s.addr, s.stop = conn.LocalAddr(), conn.Close
		go s.serveUDP(conn)
	}
	if mode == "closed" {
		return s, s.stop()
	}
	return s, nil
}

func (s *loopbackServer) keep(client net.Addr, payload []byte) {
	s.keepText(client, hex.EncodeToString(payload))
}

func (s *loopbackServer) keepText(client net.Addr, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.byClient[client.String()] = append(s.byClient[client.String()], text)
	s.count++
}

func (s *loopbackServer) serveUDP(conn net.PacketConn) {
	defer conn.Close()
	buf := make([]byte, 65535)
	for {
		n, client, err := conn.ReadFrom(buf)
		if err != nil {
			return
		}
		s.keep(client, buf[:n])
		if s.mode == "altered" {
			buf[2]++
		}
		for range answersByMode[s.mode] {
			_, _ = conn.WriteTo(buf[:n], client)
		}
		if s.mode == "once" {
			return
		}
	}
}

func (s *loopbackServer) serveTCP(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			var stream bytes.Buffer
			_, _ = io.Copy(io.MultiWriter(&stream, conn), conn)
			s.keep(conn.RemoteAddr(), stream.Bytes())
		}()
	}
}

func (s *loopbackServer) await(count int) (clients []string) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(time.Millisecond) {
		s.mu.Lock()
		if s.count >= count || time.Now().After(deadline) {
			break
		}
		s.mu.Unlock()
	}
	defer s.mu.Unlock()
	for _, payloads := range s.byClient {
		clients = append(clients, strings.Join(payloads, " "))
	}
	slices.Sort(clients)
	return clients
}

func cmdServe(ts *testscript.TestScript, _ bool, args []string) {
	start := startLoopbackServer
	if args[2] == "token" || args[2] == "renewing" {
		start = startTokenServer
	}
	s, err := start(args[1], args[2])
	ts.Check(err)
	ts.Defer(func() { _ = s.stop() })
	ts.Value("servers").(map[string]*loopbackServer)[args[0]] = s
	ts.Setenv(args[0], s.addr.String())
	ts.Setenv(args[0]+"_PORT", strings.TrimPrefix(s.addr.String(), "127.0.0.1:"))
}

func cmdReceived(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), strings.Join(ts.Value("servers").(map[string]*loopbackServer)[args[0]].await(count), "\n"))
}

type runningProxy struct {
	*exec.Cmd
	stdout bytes.Buffer
	stderr *bufio.Reader
}

func cmdProxy(ts *testscript.TestScript, _ bool, args []string) {
	p := &runningProxy{Cmd: exec.Command(args[1], args[2:]...)}
	p.Dir, p.Stdout = ts.MkAbs("."), &p.stdout
	stderr, err := p.StderrPipe()
	ts.Check(err)
	ts.Check(p.Start())
	watchdog := time.AfterFunc(30*time.Second, func() { _ = p.Process.Kill() })
	ts.Defer(func() {
		watchdog.Stop()
		_ = p.Process.Kill()
	})
	p.stderr = bufio.NewReader(stderr)
	line, _ := p.stderr.ReadString('\n')
	if !strings.HasPrefix(line, "listening on ") {
		ts.Fatalf("the proxy did not start: %s", line)
	}
	ts.Value("proxies").(map[string]*runningProxy)[args[0]] = p
	ts.Setenv(args[0], strings.Fields(line)[2])
}

func cmdEnds(ts *testscript.TestScript, _ bool, args []string) {
	p := ts.Value("proxies").(map[string]*runningProxy)[args[0]]
	if slices.Contains(args, "ctrl-c") {
		ts.Check(p.Process.Signal(os.Interrupt))
	}
	_, err := io.Copy(ts.Stderr(), p.stderr)
	ts.Check(err)
	_ = p.Wait()
	_, err = p.stdout.WriteTo(ts.Stdout())
	ts.Check(err)
	got := strconv.Itoa(p.ProcessState.ExitCode())
	if got != args[1] {
		ts.Fatalf("exit code %s, want %s", got, args[1])
	}
}

// referenceCaptures returns the captures in a folder of the reference material, and the lines of a file there.
func referenceCaptures(t *testing.T, folder, list string) (paths, lines []string) {
	folder = fixture.Reference(t, "captures", folder)
	paths, err := filepath.Glob(filepath.Join(folder, "*.pcap*"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	text, err := os.ReadFile(filepath.Join(folder, list))
	require.NoError(t, err)
	return paths, strings.Fields(string(text))
}

func replayAt(t *testing.T, network, path string, count int) (received []string, output string, exitCode int) {
	s, err := startLoopbackServer(network, "silent")
	require.NoError(t, err)
	defer func() { require.NoError(t, s.stop()) }()
	replay := exec.Command("pktool", "replay", path, "--to", s.addr.String(), "--fast", "--wait", "20ms")
	out, _ := replay.CombinedOutput()
	return s.await(count), string(out), replay.ProcessState.ExitCode()
}

func TestReplayDeliversEveryReferenceForm(t *testing.T) {
	paths, payloads := referenceCaptures(t, "forms", "payloads.txt")
	var want []string
	for i, payload := range payloads {
		fromServer := i%3 == 1 && i < 20
		if !fromServer {
			want = append(want, payload)
		}
	}
	for _, path := range paths {
		got, output, code := replayAt(t, "udp", path, len(want))
		require.Zero(t, code, "%s: %s", path, output)
		if filepath.Base(path) == "link-raw.pcap" { // one client speaks IPv4 and another IPv6
			require.ElementsMatch(t, want, strings.Fields(strings.Join(got, " ")), path)
			continue
		}
		require.Equal(t, []string{strings.Join(want, " ")}, got, path)
	}
}

func TestReplayDeliversTheReferenceStreams(t *testing.T) {
	paths, messages := referenceCaptures(t, "tcp", "client.txt")
	var want string
	for _, body := range messages {
		want += fmt.Sprintf("%02x%02x%s", len(body)/2&0xff, len(body)/2>>8, body)
	}
	for _, path := range paths {
		got, output, code := replayAt(t, "tcp", path, 1)
		if filepath.Base(path) == "lost-segment.pcap" {
			require.Equal(t, []string{want[:2*1800]}, got)
			require.Contains(t, output, "its next 1,400 bytes were not captured")
			require.Equal(t, 1, code)
			continue
		}
		require.Zero(t, code, "%s: %s", path, output)
		require.Equal(t, []string{want}, got, path)
	}
}
