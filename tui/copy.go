package tui

import (
	"encoding/hex"

	"github.com/pktool/pktool/internal/base/terminal"
)

// longestCopy is in bytes. Terminals drop a long clipboard in silence.
const longestCopy = 64 << 10

// copyText hands text to the terminal's clipboard, if it fits.
func (m *model) copyText(what, text string, fits bool) {
	if !fits {
		m.showError(what + " is longer than the clipboard's limit of " + terminal.Bytes(longestCopy) + ": w saves it")
		return
	}
	if err := m.clipboard(text); err != nil {
		m.showError("cannot copy: " + err.Error())
		return
	}
	m.notice = styled(m.theme.good, "copied "+what+" ").add(m.theme.faint, text[:min(len(text), summaryCells)])
}

// copyValue copies the selected field or, from the list, the whole message. What has no value is copied as hex.
func (m *model) copyValue() {
	row, _ := m.tree.current(m)
	what, n := "the value", row.node
	if m.focus == &m.list && m.shown != nil {
		what, n = "the message", m.shown.Root()
	}
	if !n.Exists() {
		m.copyHex()
		return
	}
	text, fits := jsonWithin(n, longestCopy)
	m.copyText(what, text, fits)
}

func (m *model) copyPath() {
	row, _ := m.tree.current(m)
	if row.node.Exists() {
		path := row.node.Path()
		m.copyText("the path", path, len(path) <= longestCopy)
	}
}

func (m *model) copyHex() {
	if m.shown != nil {
		payload := m.shown.Payload
		fitting := payload[:min(len(payload), longestCopy/2)]
		m.copyText("the hex", hex.EncodeToString(fitting), len(fitting) == len(payload))
	}
}
