package editor

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/load"
)

// Serve speaks the Language Server Protocol until the editor sends exit, or in ends.
// It returns nil if the editor had asked it to shut down. Schemas may declare the natives beside those of the libraries.
func Serve(in io.Reader, out io.Writer, natives ...codec.Native) error {
	s := &server{stream: jsonrpc2.NewHeaderStream(pipes{in, out}), documents: map[uri.URI]*document{}}
	s.config, _ = load.Config(natives)
	for !s.exited {
		message, _, err := s.stream.Read(context.Background())
		if errors.Is(err, io.EOF) {
			break
		}
		if malformed, ok := errors.AsType[*jsonrpc2.Error](err); ok {
			err = s.send(jsonrpc2.NewResponse(jsonrpc2.ID{}, nil, malformed))
		} else if err == nil {
			err = s.handle(message)
		}
		if err != nil {
			return fmt.Errorf("the connection to the editor broke: %w", err)
		}
	}
	if !s.shutDown {
		return errors.New("the editor left without asking the server to shut down")
	}
	return nil
}

type pipes struct {
	io.Reader
	io.Writer
}

func (pipes) Close() error { return nil }

// server takes one message at a time, so an answer is always about the latest text.
type server struct {
	stream    jsonrpc2.Stream
	config    check.Config
	documents map[uri.URI]*document

	initialized, shutDown, exited bool
	flatOutline                   bool // the editor cannot show symbols inside others
}

// method handles a request or a notification, from JSON to JSON.
type method func(s *server, params []byte) (result []byte, err error)

var requests = map[string]method{
	protocol.MethodInitialize:                 request((*server).initialize),
	protocol.MethodShutdown:                   (*server).shutdown,
	protocol.MethodTextDocumentHover:          request((*server).hover),
	protocol.MethodTextDocumentDefinition:     request((*server).definition),
	protocol.MethodTextDocumentCompletion:     request((*server).completion),
	protocol.MethodTextDocumentDocumentSymbol: request((*server).outline),
	protocol.MethodTextDocumentFormatting:     request((*server).formatting),
}

var notifications = map[string]method{
	protocol.MethodTextDocumentDidOpen:   notification((*server).didOpen),
	protocol.MethodTextDocumentDidChange: notification((*server).didChange),
	protocol.MethodTextDocumentDidClose:  notification((*server).didClose),
}

// request adapts a typed handler to JSON.
func request[Params, Result any](answer func(*server, *Params) (Result, error)) method {
	return func(s *server, raw []byte) ([]byte, error) {
		var params Params
		if err := protocol.Unmarshal(raw, &params); err != nil {
			return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, err.Error())
		}
		result, err := answer(s, &params)
		if err != nil {
			return nil, jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), err.Error())
		}
		return protocol.Marshal(result)
	}
}

func notification[Params any](take func(*server, *Params) error) method {
	return request(func(s *server, params *Params) (struct{}, error) { return struct{}{}, take(s, params) })
}

// handle returns an error only if it cannot write.
func (s *server) handle(message jsonrpc2.Message) error {
	switch message := message.(type) {
	case *jsonrpc2.Call:
		result, err := s.answer(message)
		return s.send(jsonrpc2.NewResponse(message.ID(), result, err))
	case *jsonrpc2.Notification:
		s.exited = message.Method() == protocol.MethodExit
		take := notifications[message.Method()]
		if take == nil || !s.initialized || s.shutDown {
			return nil
		}
		if _, err := take(s, message.Params()); err != nil {
			report := protocol.LogMessageParams{Type: protocol.MessageTypeError, Message: message.Method() + ": " + err.Error()}
			return notify(s, protocol.MethodWindowLogMessage, report)
		}
	}
	return nil
}

func (s *server) answer(call *jsonrpc2.Call) ([]byte, error) {
	first := call.Method() == protocol.MethodInitialize
	switch {
	case !s.initialized && !first:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "initialize must come first")
	case s.initialized && first:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	case s.shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	case requests[call.Method()] == nil:
		return nil, jsonrpc2.NewError(jsonrpc2.MethodNotFound, "the server has no method "+call.Method())
	}
	return requests[call.Method()](s, call.Params())
}

func (s *server) send(message jsonrpc2.Message) error {
	_, err := s.stream.Write(context.Background(), message)
	return err
}

func notify[Params any](s *server, method string, params Params) error {
	raw, err := protocol.Marshal(params)
	if err != nil {
		return err
	}
	return s.send(jsonrpc2.NewNotification(method, raw))
}

func (s *server) initialize(params *protocol.InitializeParams) (protocol.InitializeResult, error) {
	s.initialized, s.flatOutline = true, true
	editor := params.Capabilities.TextDocument
	if editor != nil && editor.DocumentSymbol != nil {
		nests := editor.DocumentSymbol.HierarchicalDocumentSymbolSupport
		s.flatOutline = nests == nil || !*nests
	}
	wholeTexts := &protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindFull)}
	return protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "pktool"},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding:           protocol.PositionEncodingKindUTF16,
			TextDocumentSync:           wholeTexts,
			HoverProvider:              protocol.Boolean(true),
			DefinitionProvider:         protocol.Boolean(true),
			CompletionProvider:         &protocol.CompletionOptions{TriggerCharacters: []string{".", "@"}},
			DocumentSymbolProvider:     protocol.Boolean(true),
			DocumentFormattingProvider: protocol.Boolean(true),
		},
	}, nil
}

func (s *server) shutdown([]byte) ([]byte, error) {
	s.shutDown = true
	return []byte("null"), nil
}
