package editor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/uri"

	"github.com/pktool/pktool/schema/editor"
)

// The test's own view of the protocol's JSON, so that it does not depend on the types that the server uses.
type (
	object   = map[string]any
	position struct{ Line, Character int }
	span     struct{ Start, End position }
	location struct {
		URI   uri.URI
		Range span
	}
	diagnostic struct {
		Range   span
		Message string
	}
)

func (s span) String() string {
	return fmt.Sprintf("%d:%d-%d:%d", s.Start.Line, s.Start.Character, s.End.Line, s.End.Character)
}

// client is an editor with a folder of its own.
type client struct {
	t           testing.TB
	conn        jsonrpc2.Conn
	folder      string
	texts       map[uri.URI]string
	diagnostics map[uri.URI][]diagnostic
}

func newClient(t testing.TB, capabilities string) *client {
	near, far := net.Pipe()
	c := &client{t, jsonrpc2.NewConn(jsonrpc2.NewStream(near)), t.TempDir(), map[uri.URI]string{}, map[uri.URI][]diagnostic{}}
	for _, cache := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(cache, c.folder)
	}
	served := make(chan error, 1)
	go func() { served <- editor.Serve(far, far) }()
	c.conn.Go(context.Background(), func(_ context.Context, request *jsonrpc2.Request) (any, error) {
		var published struct {
			URI         uri.URI
			Diagnostics []diagnostic
		}
		if request.Method() != "textDocument/publishDiagnostics" {
			t.Errorf("the server sent %s: %s", request.Method(), request.Params())
		}
		err := json.Unmarshal(request.Params(), &published)
		c.diagnostics[published.URI] = published.Diagnostics
		return nil, err
	})
	call[object](c, "initialize", object{"capabilities": json.RawMessage(capabilities)})
	t.Cleanup(func() {
		call[object](c, "shutdown", nil)
		require.NoError(t, c.conn.Notify(context.Background(), "exit", nil))
		require.NoError(t, <-served)
		c.conn.Close()
	})
	return c
}

func call[Result any](c *client, method string, params object) (result Result) {
	var answer jsonrpc2.RawMessage
	_, err := c.conn.Call(context.Background(), method, c.marshal(params), &answer)
	require.NoError(c.t, err, method)
	if len(answer) > 0 {
		require.NoError(c.t, json.Unmarshal(answer, &result))
	}
	return result
}

func (c *client) marshal(params object) jsonrpc2.RawMessage {
	raw, err := json.Marshal(params)
	require.NoError(c.t, err)
	return raw
}

// notify returns once the server has dealt with the notification, which it has when it refuses the next request.
func (c *client) notify(method string, params object) {
	require.NoError(c.t, c.conn.Notify(context.Background(), method, c.marshal(params)))
	_, err := c.conn.Call(context.Background(), "$/wait", nil, nil)
	require.ErrorIs(c.t, err, jsonrpc2.ErrMethodNotFound)
}

func (c *client) file(name string) uri.URI { return uri.File(filepath.Join(c.folder, name)) }

// write opens or changes a file, and returns its errors. The cursor is at the ‸ of the text, if there is one.
func (c *client) write(file uri.URI, text string) []string {
	_, open := c.texts[file]
	c.texts[file] = text
	text = strings.Replace(text, "‸", "", 1)
	if open {
		c.notify("textDocument/didChange",
			object{"textDocument": object{"uri": file}, "contentChanges": []object{{"text": text}}})
	} else {
		c.notify("textDocument/didOpen", object{"textDocument": object{"uri": file, "text": text}})
	}
	return c.errors(file)
}

func (c *client) errors(file uri.URI) (errors []string) {
	for _, d := range c.diagnostics[file] {
		errors = append(errors, fmt.Sprint(d.Range, " ", d.Message))
	}
	return errors
}

var lineEnd = regexp.MustCompile("\r\n?|\n")

// ask writes game.pks, and sends a request about its cursor.
func ask[Result any](c *client, method, text string) Result {
	file := c.file("game.pks")
	c.write(file, text)
	before, _, _ := strings.Cut(text, "‸")
	lines := lineEnd.Split(before, -1)
	cursor := object{"line": len(lines) - 1, "character": len(utf16.Encode([]rune(lines[len(lines)-1])))}
	return call[Result](c, "textDocument/"+method, object{"textDocument": object{"uri": file}, "position": cursor})
}

// cursorIn puts the cursor in a text, where it has the part that is given with one.
func cursorIn(t testing.TB, text, part string) string {
	plain := strings.Replace(part, "‸", "", 1)
	require.Contains(t, text, plain)
	return strings.Replace(text, plain, part, 1)
}

func (c *client) hover(text string) string {
	return ask[struct{ Contents struct{ Value string } }](c, "hover", text).Contents.Value
}

func (c *client) completions(text string) (labels []string) {
	for _, item := range ask[[]struct{ Label string }](c, "completion", text) {
		labels = append(labels, item.Label)
	}
	return labels
}
