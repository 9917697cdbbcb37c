package editor

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/syntax"
)

func (s *server) outline(params *protocol.DocumentSymbolParams) (protocol.DocumentSymbolResult, error) {
	doc, err := s.document(params.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	nested := doc.outline(declarations(syntax.ParseUnfinished(doc.source)))
	if !s.flatOutline {
		return protocol.DocumentSymbolSlice(nested), nil
	}
	var flat protocol.SymbolInformationSlice
	for _, outer := range nested {
		var container *string
		for _, entry := range slices.Concat([]protocol.DocumentSymbol{outer}, outer.Children) {
			info := protocol.SymbolInformation{Location: protocol.Location{URI: doc.uri, Range: entry.Range}}
			info.Name, info.Kind, info.ContainerName = entry.Name, entry.Kind, container
			flat = append(flat, info)
			container = &outer.Name
		}
	}
	return flat, nil
}

func (doc *document) outline(symbols []symbol) (entries []protocol.DocumentSymbol) {
	for _, s := range symbols {
		if strings.TrimSpace(s.Text) == "" {
			continue // a component's quoted name may be blank, and the protocol's may not
		}
		entries = append(entries, protocol.DocumentSymbol{
			Name: s.Text, Detail: new(s.signature()), Kind: kinds[s.kind].outline,
			Range: doc.positions.rangeOf(s.extent), SelectionRange: doc.positions.rangeOf(s.Span),
			Children: doc.outline(s.children()),
		})
	}
	return entries
}
