package fuzz

import "slices"

// A history holds this much, with an allowance for each message beside its bytes.
const (
	historySize     = 32 << 20
	messageOverhead = 32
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
	if i := slices.IndexFunc(h.messages, func(m []byte) bool { return slices.Equal(m, payload) }); i >= 0 {
		return h.numbers[i]
	}
	return 0
}

func (h *history) full() bool { return h.size >= historySize }

// present returns what the reader's present process has had.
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
