package tui

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
	"github.com/pktool/pktool/tui/internal/store"
)

// longestEdit is the most characters of JSON that a prompt starts with.
const longestEdit = 4 << 10

// editor is the state of changing and saving messages.
type editor struct {
	unsaved    map[int]bool // the messages whose edits no file has
	cancelSave func()       // nil unless a save is running
}

// editable returns the shown message, unless a newer one is on its way.
func (m *model) editable() *message {
	selected, _ := m.list.selection(m)
	if m.shown == nil || m.shown.capture != m.capture || m.shown.number != selected {
		return nil
	}
	m.list.setGoal(nil)
	return m.shown
}

func (m *model) askEdit() {
	msg := m.editable()
	if msg == nil {
		return
	}
	row, _ := m.tree.current(m)
	m.setView(fieldsView)
	if m.focus == &m.bytes || !row.node.Exists() {
		m.askBytes(msg)
		return
	}
	n := row.node
	fieldPath, nodes := pathTo(msg.Root(), n)
	text, fits := jsonWithin(n, longestEdit)
	switch {
	case msg.Err != nil:
		m.showError("a message that fails cannot be re-encoded: edit it in the bytes pane")
	case slices.ContainsFunc(nodes, isComputed):
		m.showError("the encoder computes this: to force it, edit it in the bytes pane")
	case !fits:
		m.showError("this value is longer than " + terminal.Count(longestEdit) + " characters: edit a part of it")
	default:
		if name, named := memberName(n); named {
			text = name
		}
		var p *prompt
		hint := typeName(row) + " · enter re-encodes · ctrl+u clears · esc cancels"
		p = m.ask("set "+n.Path(), text, hint, func(text string) error {
			m.reencode(p, msg, n, asJSON(n, text))
			return nil
		})
		p.complete = func(before string) (string, []string) {
			if isContainer(n) {
				return "", nil
			}
			words := valuesOf([]*types.Type{msg.Type}, fieldPath.expression())
			if slices.Contains(words, before) {
				return before, words
			}
			return before, slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, before) })
		}
	}
}

func isComputed(n codec.Node) bool {
	f := n.Field()
	return f.Role != types.Visible || f.Computed()
}

// jsonWithin returns a value as JSON, unless that is longer than a limit. A huge value is refused without being printed.
func jsonWithin(n codec.Node, limit int) (text string, fits bool) {
	var spend func(codec.Node)
	left := limit
	spend = func(n codec.Node) {
		left -= 1 + len(n.Bytes())/2
		for item := n.First(); item.Exists() && left >= 0; item = n.After(item) {
			spend(item)
		}
	}
	spend(n)
	if left < 0 {
		return "", false
	}
	text = n.String()
	return text, len(text) <= limit
}

// asJSON lets the user leave out the quotes of a name, text or hex.
func asJSON(n codec.Node, text string) []byte {
	quoted := strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "{") || text == "null"
	if json.Valid([]byte(text)) && (quoted || n.Type().Class() != types.TextClass) || isContainer(n) {
		return []byte(text)
	}
	encoded, _ := json.Marshal(text) // a string always marshals
	return encoded
}

// reencode replaces a value in the background. If the encoder refuses, the prompt comes back with the reason.
func (m *model) reencode(p *prompt, msg *message, n codec.Node, value []byte) {
	m.tasks.start(func(ctx context.Context) func(*model) {
		var edit *store.Edit
		err := errors.New("this is not a JSON value")
		if json.Valid(value) {
			edit, err = msg.capture.Reencode(ctx, msg.number, n.Index(), value)
		}
		return func(m *model) {
			switch {
			case err != nil:
				m.reopen(p, errors.New(strings.TrimPrefix(err.Error(), n.Path()+": ")))
			case m.capture != msg.capture:
				m.showError("not edited: the schema or a message changed meanwhile")
			default:
				m.applyEdit(msg, edit)
			}
		}
	})
}

func (m *model) askBytes(msg *message) {
	if m.bytes.in.Expanded() {
		m.showError("these bytes are decompressed or decoded: edit the value in the fields pane")
		return
	}
	at := m.bytes.bit / 8
	text := hex.EncodeToString(msg.Payload[at:min(at+1, len(msg.Payload))])
	const hint = "Bytes in hex. Lengths and checksums are left as they are"
	m.ask(fmt.Sprintf("write at byte %04x", at), text, hint, func(text string) error {
		bytes, err := decode.ParseHex(text)
		if err != nil {
			return err
		}
		end := min(at+len(bytes), len(msg.Payload))
		m.applyEdit(msg, &store.Edit{Payload: slices.Concat(msg.Payload[:at], bytes, msg.Payload[end:])})
		return nil
	})
}

func (m *model) flipBit() {
	msg := m.editable()
	switch {
	case msg == nil || len(msg.Payload) == 0: // there is no bit
	case m.focus != &m.bytes || m.bytes.in.Expanded():
		m.showError("choose a bit of the message in the bytes pane first")
	default:
		at := m.bytes.bit / 8
		payload := slices.Clone(msg.Payload)
		bits := msg.mapBits(codec.Node{}, at, at+1)
		payload[at] ^= bits.mask(m.bytes.bit)
		m.applyEdit(msg, &store.Edit{Payload: payload})
	}
}

func (m *model) applyEdit(msg *message, edit *store.Edit) {
	original := msg.Payload
	if msg.original != nil {
		original = msg.original
	}
	if edit.Variants == nil && slices.Equal(edit.Payload, original) {
		m.replace(msg.number, nil)
		m.showSuccess("the bytes are those of the input")
		return
	}
	differ := max(len(original), len(edit.Payload))
	for i := range min(len(original), len(edit.Payload)) {
		if original[i] == edit.Payload[i] {
			differ--
		}
	}
	m.replace(msg.number, edit)
	size := terminal.Plural(len(edit.Payload), "byte")
	m.showSuccess(fmt.Sprintf("edited: %d of %s changed · u undoes · w saves", differ, size))
}

// replace changes a message. The filter's rows stay, so that the message does not vanish under the cursor.
func (m *model) replace(number int, edit *store.Edit) {
	if m.editor.unsaved == nil {
		m.editor.unsaved = map[int]bool{}
	}
	m.editor.unsaved[number] = true
	if edit == nil {
		delete(m.editor.unsaved, number)
	}
	m.setCapture(m.capture.WithEdit(number, edit))
}

func (m *model) undo() {
	msg := m.editable()
	if msg == nil || msg.original == nil {
		m.showError("this message has no edit")
	} else {
		m.replace(msg.number, nil)
		m.showSuccess("restored from the input")
	}
}
