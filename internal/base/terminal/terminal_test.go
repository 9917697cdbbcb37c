package terminal

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

func TestWording(t *testing.T) {
	for want, got := range map[string]string{
		"999": Count(999), "9,412": Count(9412), "-100,000": Count(-100000), "18,446,744,073,709,551,615": Count(^uint64(0)),
		"1 frame": Plural(1, "frame"), "0 frames": Plural(0, "frame"),
		"1023 B": Bytes(1023), "1.5 KiB": Bytes(1536), "1 MiB": Bytes(1<<20 - 1), "16 EiB": Bytes(^uint64(0)),
		"a": List([]string{"a"}, "or"), "a, b or c": List([]string{"a", "b", "c"}, "or"),
		`é\x1b[2J\n\u009b\u202e\xff"`: Escape("é\x1b[2J\n\u009b\u202e\xff\""),
		"a/b.pcap":                    ShellWord("a/b.pcap"), `'it'\''s $(x)'`: ShellWord("it's $(x)"), "'a b'": ShellWord("a b"),
	} {
		require.Equal(t, want, got)
	}
}

func openTerminal(t *testing.T) (screen, device *os.File) {
	t.Helper()
	screen, device, err := pty.Open()
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	t.Cleanup(func() { screen.Close(); device.Close() })
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	return screen, device
}

func TestColourOnlyOnATerminalThatWantsIt(t *testing.T) {
	_, device := openTerminal(t)
	require.True(t, Colour(device))
	require.False(t, Colour(new(bytes.Buffer)))
	t.Setenv("NO_COLOR", "1")
	require.False(t, Colour(device))
}

func TestProgressGivesWayToText(t *testing.T) {
	screen, device := openTerminal(t)
	progress := NewProgress(device)
	progress.Start(func() (int64, int64) { return 512, 1024 })
	shown := bufio.NewReader(screen)
	text, err := shown.ReadString('B')
	require.NoError(t, err)
	require.Equal(t, eraseLine+"███████████████░░░░░░░░░░░░░░░  50% of 1 KiB", text)

	fmt.Fprintln(progress, "warning")
	progress.Stop()
	text, err = shown.ReadString('\n')
	require.NoError(t, err)
	require.Contains(t, text, eraseLine+"warning")
}

func TestCmdWord(t *testing.T) {
	for text, want := range map[string]string{`out\a.jsonl`: `out\a.jsonl`, `reader "a b"`: `"reader ""a b"""`, "": `""`} {
		require.Equal(t, want, CmdWord(text))
	}
}
