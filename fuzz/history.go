package fuzz

import (
	"slices"

	"github.com/pktool/pktool/fuzz/internal/cases"
)

// A history holds this much, with an allowance for each message beside its bytes.
const (
	historySize     = 32 << 20
	messageOverhead = 32
	planOverhead    = 1024 // in a session, which remembers how each was made
)

// history is the messages that a reader has had, for a failure that needs more than the last.
type history struct {
	messages [][]byte
	numbers  []int // of their cases
	start    int   // the first that the reader's present process has had
	size     int
}

func (h *history) add(payload []byte, number int) {
	h.numbers = append(h.numbers, number)
	h.messages = append(h.messages, slices.Clone(payload))
	h.size += len(payload) + messageOverhead
}

// numberOf returns the first case that was a message, or 0.
func (h *history) numberOf(payload []byte) int {
	i := slices.IndexFunc(h.messages, func(m []byte) bool { return slices.Equal(m, payload) })
	if i >= 0 {
		return h.numbers[i]
	}
	return 0
}

func (h *history) full() bool { return h.size >= historySize }

// present returns what the reader's present process has had. Appending to it changes nothing here.
func (h *history) present() [][]byte { return slices.Clip(h.messages[h.start:]) }

// restart notes that the next message goes to a new process.
func (h *history) restart() { h.start = len(h.messages) }

// dropOldest makes room, for a reader that cannot be restarted.
func (h *history) dropOldest() {
	for h.full() {
		h.size -= len(h.messages[0]) + messageOverhead
		h.messages[0] = nil
		h.messages, h.numbers = h.messages[1:], h.numbers[1:]
	}
}

// sessionHistory is the sessions that the reader's present process has had, for a failure that a reset does not clear.
type sessionHistory struct {
	sessions [][]cases.Message
	size     int
}

func sizeOf(session []cases.Message) (size int) {
	for _, m := range session {
		size += len(m.Payload) + planOverhead
	}
	return size
}

func (p *sessionHistory) full() bool { return p.size >= historySize }

// add appends a session. The oldest make room, for a reader that cannot be restarted.
func (p *sessionHistory) add(session []cases.Message) {
	for p.full() {
		p.size -= sizeOf(p.sessions[0])
		p.sessions[0] = nil
		p.sessions = p.sessions[1:]
	}
	if len(session) > 0 {
		p.sessions = append(p.sessions, session)
		p.size += sizeOf(session)
	}
}

// messages returns them all, with the resets between them.
func (p *sessionHistory) messages() (all []cases.Message) {
	for _, session := range p.sessions {
		first := len(all)
		all = append(all, session...)
		all[first].Fresh = first > 0
	}
	return all
}
