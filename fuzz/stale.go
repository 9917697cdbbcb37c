package fuzz

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/pktool/pktool/fuzz/internal/cases"
	"github.com/pktool/pktool/fuzz/internal/target"
)

// conditions is what a finding was found with. When that changes, its bytes may no longer reach the fault.
type conditions struct {
	Reader  string `json:"reader,omitempty"`  // the flags that name its kind
	Prelude string `json:"prelude,omitempty"` // a digest
	Reading string `json:"reading,omitempty"` // a digest of what the schema makes of the finding's messages
	// Samples are kept if a message does not decode: its Reading misses any change to the schema past the error.
	Samples []sample `json:"samples,omitempty"`
}

// sample is a valid message.
type sample struct {
	Payload string `json:"payload"`
	Reading string `json:"reading"`
}

const sampleCount = 4

// The readers that a saved finding names, beside Go targets.
const (
	ownReaderName        = "pktool's own reader"
	execReaderName       = "--exec"
	persistentReaderName = "--exec --persistent"
	udpReaderName        = "--udp"
	liveReaderName       = "--to"
)

func (r *runner) takeSamples() {
	for _, payload := range r.space.Samples(sampleCount) {
		reading, _ := r.decodingDigest([][]byte{payload})
		r.samples = append(r.samples, sample{hex.EncodeToString(payload), reading})
	}
}

// decodingDigest returns a digest of the values and errors of some messages, and whether they all decode.
func (r *runner) decodingDigest(messages [][]byte) (digest string, decodes bool) {
	hash := sha256.New()
	decodes = true
	for _, message := range messages {
		_, why := r.judge.Judge(message)
		fmt.Fprintln(hash, r.judge.Value.Root())
		if why != nil {
			fmt.Fprintln(hash, why.Kind, why.Path, why.Bit)
			decodes = false
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8]), decodes
}

func (r *runner) preludeDigest() string {
	if len(r.Prelude) == 0 {
		return ""
	}
	return digestOf(r.Prelude)
}

func (r *runner) conditionsOf(messages [][]byte) conditions {
	s := conditions{Reader: r.reader, Prelude: r.preludeDigest(), Samples: r.samples}
	if r.reader == ownReaderName {
		return s // reading the message is what panics or hangs
	}
	reading, decodes := r.decodingDigest(messages)
	s.Reading = reading
	if decodes {
		s.Samples = nil
	}
	return s
}

// whyStale says why a saved finding that passes, as o shows, no longer tests what it did. It returns "" if it still does.
func (r *runner) whyStale(s savedFinding, o observation) string {
	const changed = "the schema reads it otherwise than when it was saved"
	then := s.last.conditions
	needsOneCall := len(s.messages) == 1 && !s.last.AtExit
	switch {
	case s.last.Kind == "":
		return "" // a file made by hand claims nothing
	case then.Reader == "" && r.contradicts(s), then.Reading != "" && !r.readsAs(s.messages, then.Reading):
		return changed
	case !r.samplesHold(then.Samples):
		return "the schema reads valid messages otherwise than when it was saved"
	case then.Reader != "" && then.Reader != r.reader && (!needsOneCall || !isCommand(then.Reader) || !isCommand(r.reader)):
		return "it was found with " + then.Reader
	case then.Reader != "" && then.Prelude != r.preludeDigest():
		return "it was found with another prelude"
	case s.needsReset() && r.Persistent && !r.Reset:
		return "it was found with --reset"
	case o.Outcome == target.Rejected && o.verdict == cases.Valid && !s.last.Session: // in a session, that is the usual fix
		return "the reader now rejects it, although the schema allows it"
	}
	return ""
}

func isCommand(reader string) bool { return reader == execReaderName || reader == persistentReaderName }

func (r *runner) readsAs(messages [][]byte, digest string) bool {
	now, _ := r.decodingDigest(messages)
	return now == digest
}

func (r *runner) samplesHold(samples []sample) bool {
	for _, s := range samples {
		payload, err := hex.DecodeString(s.Payload)
		if err != nil || !r.readsAs([][]byte{payload}, s.Reading) {
			return false
		}
	}
	return true
}

// contradicts reports whether the schema disagrees with the kind and the path of a finding that was saved without its conditions.
func (r *runner) contradicts(s savedFinding) bool {
	verdict, why := r.judge.Judge(s.messages[len(s.messages)-1])
	switch {
	case s.last.Kind == RejectsValid:
		return verdict != cases.Valid
	case s.last.Kind == AcceptsInvalid && verdict != cases.Invalid:
		return true
	case why == nil:
		return s.last.Cut
	}
	path := strings.TrimSuffix(s.last.Path, "…")
	return !strings.HasPrefix(path, why.Path) && !strings.HasPrefix(why.Path, path)
}
