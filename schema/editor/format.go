package editor

import (
	"fmt"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/load"
	"github.com/pktool/pktool/schema/internal/syntax"
)

// Format returns a schema in the layout of pktool fmt, with \n at the end of each line. It changes only white space.
// The error lists the syntax errors, under that name. Types and names are not checked, and imports are not read.
func Format(name, text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", fmt.Errorf("%s is not a schema: it is binary, as a capture is, or UTF-16 without a byte order mark", name)
	}
	if len(text) > check.MaxSource {
		return "", fmt.Errorf("%s is larger than the limit of 4 MiB of source", name)
	}
	text = load.EndLines(strings.TrimPrefix(text, "\uFEFF"))
	return syntax.Format(&syntax.Source{Name: name, Text: text}, check.MaxSource)
}

// formatting replaces the whole text. A text with a syntax error, which its diagnostics show, is left as it is.
func (s *server) formatting(params *protocol.DocumentFormattingParams) ([]protocol.TextEdit, error) {
	doc, err := s.document(params.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	text := doc.source.Text
	formatted, syntaxErrors := Format(doc.source.Name, text)
	if strings.Contains(text, "\r\n") {
		formatted = strings.ReplaceAll(formatted, "\n", "\r\n")
	}
	if syntaxErrors != nil || formatted == text {
		return nil, nil
	}
	return []protocol.TextEdit{{Range: doc.positions.rangeOf(syntax.Span{End: len(text)}), NewText: formatted}}, nil
}
