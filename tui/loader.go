package tui

import (
	"context"
	"maps"
	"slices"

	"github.com/pktool/pktool/decode"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/tui/internal/store"
)

// mostListRows bounds the rows of the list that are remembered.
const mostListRows = 2048

// message is a decoded message that the model owns.
type message struct {
	decode.Result
	capture  *store.Capture
	number   int
	original []byte   // the payload in the input, if it has been edited
	unread   bitRange // by a failure
}

// listRow is what the list shows of a message.
type listRow struct {
	decode.Message // without its payload
	size           int
	summary        line
	failed         bool
}

// loader decodes the selected message and the visible rows, one request at a time.
type loader struct {
	cursor   *store.Cursor // a request in flight has it
	listRows map[int]*listRow
	err      error // of reading the input again; nothing more is asked for until the selection moves

	cancel   func() // nil unless a request is in flight
	selected int    // of the last request
	// atFailure asks for the selected message to be shown at its failing bit.
	atFailure bool
}

func (l *loader) reset(c *store.Capture) {
	if l.cancel != nil {
		l.cancel()
	}
	*l = loader{cursor: c.NewCursor(), listRows: map[int]*listRow{}}
}

// sync requests what the screen lacks, and cancels a request that the selection has left behind.
func (l *loader) sync(m *model) {
	selected, exists := m.list.selection(m)
	if !exists {
		m.shown = nil
		return
	}
	// A list that moves by itself would never be shown if each move gave up the last request.
	if l.cancel != nil && selected != l.selected && m.list.goal == nil {
		l.cancel()
	}
	if l.cancel != nil || l.err != nil && selected == l.selected {
		return
	}
	if len(l.listRows) > mostListRows {
		clear(l.listRows)
	}
	stale := m.shown == nil || m.shown.number != selected || m.shown.capture != m.capture
	wanted := slices.DeleteFunc(m.list.visible(m), func(n int) bool { return l.listRows[n] != nil })
	at, found := slices.BinarySearch(wanted, selected)
	if stale && !found {
		wanted = slices.Insert(wanted, at, selected)
	}
	if len(wanted) > 0 {
		l.request(m, wanted, selected, stale)
	}
}

// request starts to decode some messages for the list. With whole, it also keeps all of the selected one.
func (l *loader) request(m *model, wanted []int, selected int, whole bool) {
	capture, cursor, theme := m.capture, l.cursor, m.theme
	l.selected = selected
	l.err = nil
	l.cancel = m.tasks.start(func(ctx context.Context) func(*model) {
		var loaded *message
		var err error
		listRows := map[int]*listRow{}
		for _, number := range wanted {
			var r *decode.Result
			r, err = cursor.Decode(ctx, number)
			if err != nil {
				break
			}
			listRows[number] = theme.newListRow(r)
			if number == selected && whole {
				loaded, err = copyMessage(capture, cursor, number, r)
				if err != nil {
					break
				}
			}
		}
		if ctx.Err() != nil {
			err = nil
		}
		return func(m *model) {
			if l.cursor != cursor {
				return // the loader was reset meanwhile
			}
			l.cancel = nil
			l.err = err
			maps.Copy(l.listRows, listRows)
			if loaded != nil {
				m.show(loaded)
			} else if err != nil {
				m.shown = nil
			}
		}
	})
}

// copyMessage copies a result out of its cursor.
func copyMessage(capture *store.Capture, cursor *store.Cursor, number int, r *decode.Result) (*message, error) {
	kept := &message{Result: *r, capture: capture, number: number}
	kept.Payload = slices.Clone(r.Payload)
	kept.Record = nil
	kept.Context = codec.Context{}
	if r.Value != nil {
		kept.Value = r.Value.Clone()
	}
	if r.Err != nil {
		failure := *r.Err
		kept.Err = &failure
		kept.unread = kept.findUnread()
	}
	if capture.Edited(number) {
		original, err := cursor.Original(number)
		if err != nil {
			return nil, err
		}
		kept.original = append([]byte{}, original.Payload...)
	}
	return kept, nil
}

// show gives a message that has been loaded to the tree and the bytes.
func (m *model) show(loaded *message) {
	m.shown = loaded
	m.tree.show(loaded)
	selected, _ := m.list.selection(m)
	if selected == loaded.number {
		if m.loader.atFailure && loaded.Err != nil {
			m.bytes.in = codec.Node{}
			m.tree.selectNode(codec.Node{})
			m.bytes.moveTo(m, loaded.Err.Bit)
		}
		m.loader.atFailure = false
	}
	m.bytes.followTree(m)
}
