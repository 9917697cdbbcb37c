package fuzz

import (
	"encoding/hex"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/captures/relay"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

func parse(t testing.TB, source string, natives ...codec.Native) *schema.Schema {
	s, err := schema.Parse("test.pks", source, schema.Options{Root: "M", Natives: natives})
	require.NoError(t, err)
	return s
}

func TestCrashReportsNameTheCause(t *testing.T) {
	for stderr, want := range map[string][3]string{
		"log\n==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x1\n" +
			"  #0 0x7f in memcpy ../libsanitizer/x.cpp:8\n  #1 0x55 in read /src/net.c:41": {
			"AddressSanitizer: heap-buffer-overflow", "AddressSanitizer: heap-buffer-overflow", "/src/net.c:41"},
		"panic: index 3 of 3\n\ngoroutine 1:\npanic()\n\t/usr/local/go/src/runtime/panic.go:9\n" +
			"main.f()\n\t/game/net.go:12 +0x1d": {
			"panic: index 3 of 3", "panic: index # of #", "/game/net.go:12"},
		"Traceback (most recent call last):\n  File \"r.py\", line 9, in <module>\n" +
			"  File \"r.py\", line 4, in read\nKeyError: 'x'": {
			"KeyError: 'x'", "KeyError: #", `r.py", line 4`},
		"==1==ERROR: AddressSanitizer: stack-overflow on address 0x7\n #0 in f a.c:3": {
			"AddressSanitizer: stack-overflow", "stack overflow", "any"},
		"starting\nbad slot 12\n":              {"bad slot 12", "bad slot #", ""},
		"bad slot 12\nAborted (core dumped)\n": {"bad slot 12", "bad slot #", ""},
		"assertions are on\npanic: no room [recovered, repanicked]\n\t/go/src/encoding/binary/binary.go:70\n\t/g/a.go:3": {
			"panic: no room", "panic: no room", "/g/a.go:3"},
		"Traceback (most recent call last):\n  File \"r.py\", line 4, in read\n    unpack(b)\nstruct.error: too short": {
			"struct.error: too short", "struct.error: too short", `r.py", line 4`},
		"thread 'main' panicked at src/net.rs:5:9:\nno such team\nnote: run with RUST_BACKTRACE=1": {
			"thread 'main' panicked at src/net.rs:5:9: no such team",
			"thread # panicked at src/net.rs:#:#: no such team", "src/net.rs:5"},
		"    a_test.go:7: no panic so far\n    a_test.go:9: wrong team\n        and more": {
			"wrong team", "wrong team", "a_test.go:9"},
		"    a_test.go:9: \n        \tError Trace:\t/g/a_test.go:9\n        \tError:      \tShould be true": {
			"Should be true", "Should be true", "a_test.go:9"},
	} {
		got := readCrashReport(stderr)
		require.Equal(t, want, [3]string{got.line, got.headline, got.place})
	}
}

// serve runs a loopback server. On a message whose second byte is 201 it closes its port, or else goes silent.
func serve(t *testing.T, replies, closes bool) *relay.Address {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { socket.Close() })
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, from, err := socket.ReadFrom(buffer)
			if err != nil || n == 2 && buffer[1] == 201 {
				break
			}
			if replies {
				_, _ = socket.WriteTo([]byte("ok"), from)
			}
		}
		if closes {
			socket.Close()
		}
	}()
	address, err := relay.Resolve(t.Context(), socket.LocalAddr().String(), false)
	require.NoError(t, err)
	return &address
}

func TestAServersEndIsNoticed(t *testing.T) {
	s := parse(t, "struct M { a u8; level int(0, 200) }")
	for name, c := range map[string]struct {
		replies, closes bool
		probe           []byte
		kind            Kind
		path            string
	}{
		"by a probe that is found": {true, true, nil, Crash, "level"},
		"by its closed port":       {false, true, nil, Crash, ""},
		"by a probe that is given": {true, false, []byte{0, 0}, Hang, "level"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := Options{
				Schema: s, UDP: serve(t, c.replies, c.closes), Probe: c.probe,
				Cases: 200, Timeout: time.Second, Out: t.TempDir(),
			}
			report, err := Run(t.Context(), options)
			require.NoError(t, err)
			require.Len(t, report.Findings, 1)
			require.Equal(t, c.kind, report.Findings[0].Kind)
			require.Equal(t, c.path, report.Findings[0].Path)
			saved, err := readSaved(report.Findings[0].File)
			require.NoError(t, err)
			require.Contains(t, saved.messages, []byte{1, 201})
		})
	}
}

func TestAServersFindingHasAllThatItWasSent(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	defer socket.Close()
	go func() {
		defer socket.Close()
		buffer := make([]byte, 1<<16)
		for range 1200 { // every other one is a probe
			if _, from, err := socket.ReadFrom(buffer); err == nil {
				_, _ = socket.WriteTo([]byte("ok"), from)
			}
		}
	}()
	address, err := relay.Resolve(t.Context(), socket.LocalAddr().String(), false)
	require.NoError(t, err)
	s := parse(t, "struct M { a u16 }")
	report := run(t, Options{Schema: s, UDP: &address, Probe: []byte{0, 0}, Cases: 1000, Out: t.TempDir()})
	saved, err := readSaved(only(t, report).File)
	require.NoError(t, err)
	require.Len(t, saved.messages, report.Cases)
	require.Greater(t, report.Cases, 500)
}

func TestAHealthyServerGivesNoFinding(t *testing.T) {
	report, err := Run(t.Context(), Options{Schema: parse(t, "struct M { a u8 = 1 }"), UDP: serve(t, true, true), Cases: 30})
	require.NoError(t, err)
	require.Equal(t, 30, report.Cases)
	require.Empty(t, report.Findings)
}

func TestAnAbsentServerIsNoFinding(t *testing.T) {
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	address, err := relay.Resolve(t.Context(), socket.LocalAddr().String(), false)
	require.NoError(t, err)
	require.NoError(t, socket.Close())
	_, err = Run(t.Context(), Options{Schema: parse(t, "struct M { a u8 }"), UDP: &address, Cases: 1})
	require.ErrorContains(t, err, "nothing listens")
}

func TestANativeThatHangsIsFound(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	stuck := codec.Native{
		Name: "N", Parts: []codec.Part{{Name: "n", Type: "u8"}},
		Decode: func(r *codec.NativeReader) {
			n := r.Part(0)
			if n.Int().Uint64() == 128 {
				<-release
			}
			r.Copy(n)
		},
		Encode: func(w *codec.NativeWriter, value codec.Node) { w.Part(0, value) },
	}
	s := parse(t, "native N u8\nstruct M { n N }", stuck)
	report, err := Run(t.Context(), Options{Schema: s, Cases: 100, Timeout: 40 * time.Millisecond})
	require.NoError(t, err)
	require.Len(t, report.Findings, 1)
	require.Equal(t, Hang, report.Findings[0].Kind)
	require.Equal(t, hex.EncodeToString([]byte{128}), report.Findings[0].Payload)
}
