package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
)

// matchFaults has, for each fault of c/match.c, the shortest sequence of messages that shows it.
var matchFaults = []struct {
	name    string
	witness []string
}{
	{"seq-wrap", []string{`{"seq":65535,"body":` + matchJoin + `}`, `{"seq":0,"body":` + matchEndTurn + `}`}},
	{"second-join", afterJoin(matchJoin)},
	{"repeated-fragment", afterJoin(matchFragment(0, 2), matchFragment(0, 2))},
	{"totals-disagree", afterJoin(matchFragment(0, 2), matchFragment(2, 3))},
	{"use-after-despawn", afterJoin(matchSpawn(1, "worker"), `{"despawn":1}`, matchHold)},
	{"stock-wrap", afterJoin(matchWood("buy", 99), matchWood("buy", 99), matchWood("buy", 58))},
	{"drop-offered", afterJoin(matchWood("buy", 1), matchWood("offer", 1), matchWood("drop", 1), `{"confirm":null}`)},
	{"carrier-cycle", afterJoin(
		matchSpawn(1, "transport"), matchSpawn(2, "transport"),
		`{"board":{"unit":1,"carrier":2}}`, `{"board":{"unit":2,"carrier":1}}`,
	)},
	{"dead-target", afterJoin(matchSpawn(1, "soldier"), matchSpawn(2, "worker"), matchAttack, `{"despawn":2}`, matchEndTurn)},
	{"trade-outlives-player", afterJoin(
		matchWood("buy", 1), matchWood("offer", 1), `{"leave":null}`, matchJoin, `{"confirm":null}`,
	)},
	{"inherited-orders", afterJoin(
		matchSpawn(1, "soldier"), matchSpawn(2, "worker"), matchAttack, `{"despawn":1}`, matchSpawn(3, "worker"), matchEndTurn,
	)},
	{"expired-upload", afterJoin(
		matchFragment(0, 2), matchEndTurn, matchEndTurn, matchEndTurn, matchEndTurn, matchEndTurn, matchFragment(1, 2),
	)},
	{"many-orders", afterJoin(
		matchSpawn(1, "worker"), matchHold, matchHold, matchHold, matchHold, matchHold, matchHold, matchHold,
	)},
	{"many-units", afterJoin(
		matchSpawn(1, "worker"), matchSpawn(2, "worker"), matchSpawn(3, "worker"),
		matchSpawn(4, "worker"), matchSpawn(5, "worker"), matchSpawn(6, "worker"),
		matchSpawn(7, "worker"), matchSpawn(8, "worker"), matchSpawn(9, "worker"),
	)},
}

const (
	matchJoin    = `{"join":{"team":"red","name":"ada"}}`
	matchHold    = `{"order":{"unit":1,"action":{"hold":null},"queued":true}}`
	matchAttack  = `{"order":{"unit":1,"action":{"attack":2},"queued":false}}`
	matchEndTurn = `{"end_turn":null}`
)

func matchSpawn(unit int, kind string) string {
	return fmt.Sprintf(`{"spawn":{"unit":%d,"kind":%q,"at":{"x":0,"y":0}}}`, unit, kind)
}

func matchWood(verb string, count int) string {
	return fmt.Sprintf(`{%q:{"item":"wood","count":%d}}`, verb, count)
}

func matchFragment(index, total int) string {
	return fmt.Sprintf(`{"fragment":{"index":%d,"total":%d,"data":"ff"}}`, index, total)
}

// afterJoin gives a join and then these bodies, as messages that are numbered from 0.
func afterJoin(bodies ...string) []string {
	messages := slices.Concat([]string{matchJoin}, bodies)
	for seq, body := range messages {
		messages[seq] = fmt.Sprintf(`{"seq":%d,"body":%s}`, seq, body)
	}
	return messages
}

// buildMatch compiles the reader, or skips the test if the compiler cannot build even an empty program with these flags.
func buildMatch(t testing.TB, flags ...string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the reader needs binary standard streams")
	}
	dir := t.TempDir()
	reader, empty := filepath.Join(dir, "match"), filepath.Join(dir, "empty.c")
	compile := func(source string) ([]byte, error) {
		return exec.Command("cc", slices.Concat(flags, []string{source, "-o", reader})...).CombinedOutput()
	}
	require.NoError(t, os.WriteFile(empty, []byte("int main(void) { return 0; }\n"), 0o600))
	if output, err := compile(empty); err != nil {
		t.Skipf("there is no C compiler that takes %v: %v\n%s", flags, err, output)
	}
	output, err := compile("c/match.c")
	require.NoError(t, err, "%s", output)
	return reader
}

// matchFrames encodes each message, with its length before it.
func matchFrames(t *testing.T, messages []string) [][]byte {
	s, err := schema.Load("c/match.pks", schema.Options{})
	require.NoError(t, err)
	parser, encoder := s.Codec.NewParser(codec.Limits{}), s.Codec.NewEncoder(codec.Limits{})
	var frames [][]byte
	for _, message := range messages {
		var value codec.Value
		require.Nil(t, parser.Parse(&value, s.Protocol.Client, []byte(message)), message)
		packet, problem := encoder.Encode(s.Protocol.Client, value.Root(), nil)
		require.Nil(t, problem, message)
		frames = append(frames, append(binary.LittleEndian.AppendUint32(nil, uint32(len(packet))), packet...))
	}
	return frames
}

var matchReset = [][]byte{{0xff, 0xff, 0xff, 0xff}}

// playMatch gives the frames to a new process, and returns its answers, its standard error and how it ended.
func playMatch(t *testing.T, reader, fault string, frames [][]byte) ([]byte, string, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), reader)
	command.Dir = filepath.Dir(reader) // for a core file
	command.Env = append(os.Environ(), "FAULT="+fault)
	command.Stdin = bytes.NewReader(slices.Concat(frames...))
	command.Stderr = &stderr
	answers, err := command.Output()
	return answers, stderr.String(), err
}

func TestEachMatchFaultNeedsItsWholeWitness(t *testing.T) {
	reader := buildMatch(t, "-O1")
	complaints := map[string]string{}
	for _, f := range matchFaults {
		t.Run(f.name, func(t *testing.T) {
			frames := matchFrames(t, f.witness)
			last := len(frames) - 1

			answers, complaint, err := playMatch(t, reader, f.name, frames)
			require.ErrorContains(t, err, "abort")
			require.Equal(t, make([]byte, last), answers, "every message before the last is accepted")
			require.NotEmpty(t, complaint)
			require.Empty(t, complaints[complaint], "another fault ends with %s", complaint)
			complaints[complaint] = f.name

			for i := range frames {
				_, _, err = playMatch(t, reader, f.name, slices.Concat(frames[:i], frames[i+1:]))
				require.NoError(t, err, "without message %d", i)
			}
			_, _, err = playMatch(t, reader, f.name, slices.Concat(frames[:last], matchReset, frames[last:]))
			require.NoError(t, err, "with a reset before the last message")
		})
	}
}

func TestTheCorrectMatchReaderSurvivesEveryWitness(t *testing.T) {
	for name, flags := range map[string][]string{"plain": {"-O1"}, "sanitized": {"-O1", "-fsanitize=address,undefined"}} {
		t.Run(name, func(t *testing.T) {
			reader := buildMatch(t, flags...)
			for _, f := range matchFaults {
				frames := matchFrames(t, f.witness)
				answers, complaint, err := playMatch(t, reader, "", slices.Concat(frames, matchReset, frames))
				require.NoError(t, err, "%s: %s", f.name, complaint)
				require.Empty(t, complaint, f.name)
				require.Len(t, answers, 2*len(frames)+1, f.name)
				first := answers[:len(frames)]
				require.Equal(t, slices.Concat(first, []byte{0}, first), answers, "%s is answered alike after a reset", f.name)
			}
		})
	}
}
