package fuzz

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestMain lets this test binary be a persistent reader: `fuzz.test reader FAULT ARGUMENT`.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == "reader" {
		(&faultyReader{fault: os.Args[2], argument: os.Args[3]}).serve()
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0") // or each reader would take a second to exit
	os.Exit(m.Run())
}

// levelSchema is what a faultyReader reads.
const levelSchema = "struct M { version u8 = 1; id u8; level int(0, 200) }"

type faultyReader struct {
	fault, argument string
	armed, leaked   bool
	count           int // of the messages since it was armed
}

func die(code int, words string) {
	fmt.Fprint(os.Stderr, words)
	os.Exit(code)
}

func (r *faultyReader) serve() {
	for size := uint32(0); binary.Read(os.Stdin, binary.LittleEndian, &size) == nil; {
		packet := make([]byte, size)
		if _, err := io.ReadFull(os.Stdin, packet); err != nil {
			die(2, err.Error())
		}
		answer := []byte{1}
		if r.read(packet) {
			answer[0] = 0
		}
		os.Stdout.Write(answer)
		if r.fault == "late" && r.leaked {
			die(3, "")
		}
	}
	switch {
	case r.fault == "rude":
		die(1, "unexpected end of input")
	case r.fault == "leak" && r.leaked:
		die(23, "==1==ERROR: LeakSanitizer: detected memory leaks\n  #1 in read net.c:6")
	}
}

func (r *faultyReader) read(packet []byte) bool {
	if len(packet) < 3 || packet[0] != 1 {
		return false
	}
	id, level := packet[1], packet[2]
	r.leaked = r.leaked || level == 200
	if r.armed {
		r.count++
	}
	r.armed = r.armed || id == 255
	switch {
	case r.fault == "long" && r.count == 300:
		die(3, "")
	case r.fault == "leak" && r.argument == "crash" && level == 201:
		die(1, "==1==ERROR: AddressSanitizer: heap-buffer-overflow\n  #1 in read net.c:6")
	case r.fault == "words" && (id == 255 || level == 200):
		die(3, fmt.Sprintf("no slot %d", id))
	case r.fault == "line" && (id == 255 || level == 200):
		die(2, fmt.Sprintf("panic: %c is no team\n\t/game/team.go:12", 'g'+id%16))
	case r.fault == "twice" && level == 200 && r.tick() < 2:
		die(3, "")
	case r.fault == "lax":
		return level <= 200 || r.count > 0 && id != 255
	case r.fault == "harsh":
		return level < 200
	}
	return level <= 200
}

// tick returns how often it was called before, by any process.
func (r *faultyReader) tick() int {
	text, _ := os.ReadFile(r.argument)
	count, _ := strconv.Atoi(string(text))
	if err := os.WriteFile(r.argument, []byte(strconv.Itoa(count+1)), 0o600); err != nil {
		die(2, err.Error())
	}
	return count
}

// reader returns the options of a run against a faultyReader.
func reader(t *testing.T, fault, argument string) Options {
	binary, err := os.Executable()
	require.NoError(t, err)
	return Options{
		Schema: parse(t, levelSchema), Exec: fmt.Sprintf(`"%s" reader %s "%s"`, binary, fault, argument), Persistent: true,
		Cases: 100, Seed: 1, Timeout: 10 * DefaultTimeout, Out: t.TempDir(),
	}
}

func run(t *testing.T, options Options) *Report {
	t.Helper()
	report, err := Run(t.Context(), options)
	require.NoError(t, err)
	return report
}

func rerun(t *testing.T, options Options) *Report {
	t.Helper()
	options.Cases, options.Time = 0, 0
	return run(t, options)
}

func only(t *testing.T, report *Report) *Finding {
	t.Helper()
	require.Len(t, report.Findings, 1, report.String())
	return report.Findings[0]
}
