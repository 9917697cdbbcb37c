package editor

import (
	"errors"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/syntax"
)

// check checks a document as the main file of a schema, and publishes its errors.
func (s *server) check(doc *document) error {
	config := s.config
	config.Main, config.Prefix = doc.source, doc.prefix
	doc.imports = nil
	config.ReadFile = func(path string) (string, error) {
		doc.imports = append(doc.imports, path)
		return s.readFile(path)
	}
	checked, err := check.Schema(config)
	doc.hasErrors = err != nil
	if err == nil {
		doc.checked = checked
	}
	var diagnostics []protocol.Diagnostic
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range joined.Unwrap() {
			if fault, ok := errors.AsType[syntax.Error](each); ok {
				diagnostics = append(diagnostics, doc.diagnostic(fault))
			}
		}
	}
	return s.publish(doc, diagnostics)
}

func (s *server) publish(doc *document, diagnostics []protocol.Diagnostic) error {
	params := protocol.PublishDiagnosticsParams{
		URI:         doc.uri,
		Version:     protocol.NewOptional(doc.version),
		Diagnostics: diagnostics,
	}
	return notify(s, protocol.MethodTextDocumentPublishDiagnostics, params)
}

// diagnostic shows a fault of another file, with its place there, on the import of that file or else at the top.
func (doc *document) diagnostic(fault syntax.Error) protocol.Diagnostic {
	span, message := fault.Span(), fault.Message
	if fault.Source != doc.source {
		span = syntax.Span{}
		message, _, _ = strings.Cut(fault.Error(), "\n")
		for _, imported := range syntax.ParseUnfinished(doc.source).Imports {
			name, path := imported.Target(doc.source)
			if path == fault.Source.Name || check.LibrarySource(name, "").Name == fault.Source.Name {
				span = imported.Span
			}
		}
	}
	return protocol.Diagnostic{
		Range: doc.positions.rangeOf(span), Severity: protocol.DiagnosticSeverityError,
		Source: protocol.NewOptional("pktool"), Message: protocol.String(message),
	}
}
