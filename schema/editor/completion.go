package editor

import (
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/syntax"
)

// The words of the language that no table of the parser or the checker lists.
var (
	statementKeywords = strings.Fields("if else switch case default let check align pad store delete restart edit")
	settingKeywords   = strings.Fields("port mtu transport root client server")
	builtinValues     = strings.Fields("true false $from $channel $connect $index $previous")
	attributes        = strings.Fields(
		"bytespan capture clamp collection connection deliver echo key local merge omit open recover transient write")
)

// completion offers every name that may stand at the cursor. The editor narrows them to what has been typed.
func (s *server) completion(params *protocol.CompletionParams) (items []protocol.CompletionItem, err error) {
	r, err := s.resolverAt(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	// The range is given, since editors disagree on whether a $ belongs to a word.
	typed := r.doc.positions.rangeOf(syntax.Span{Start: r.cursor.Start, End: r.offset})
	offered := map[string]bool{}
	offer := func(kind protocol.CompletionItemKind, detail string, names ...string) {
		for _, name := range names {
			if !offered[name] && name != "_" && !strings.Contains(name, ".") {
				offered[name] = true
				items = append(items, protocol.CompletionItem{
					Label: name, Kind: kind, Detail: protocol.NewOptional(detail),
					TextEdit: &protocol.TextEdit{Range: typed, NewText: name},
				})
			}
		}
	}
	switch r.cursor.Expects {
	case syntax.ExpectNothing:
	case syntax.ExpectAttribute:
		offer(protocol.CompletionItemKindKeyword, "attribute", attributes...)
	case syntax.ExpectLibrary:
		offer(protocol.CompletionItemKindModule, "library", slices.Sorted(maps.Keys(s.config.Libraries))...)
	case syntax.ExpectItem:
		offer(protocol.CompletionItemKindKeyword, "keyword", r.keywords()...)
	case syntax.ExpectType, syntax.ExpectValue:
		for _, found := range slices.Concat(r.visible()...) {
			if found.file != r.file || !found.Touches(r.offset) {
				offer(kinds[found.kind].completion, found.signature(), found.Text)
			}
		}
		if r.cursor.Qualifiers == nil {
			offer(protocol.CompletionItemKindClass, "built-in type", check.BuiltinTypes()...)
		}
		if r.cursor.Qualifiers == nil && r.cursor.Expects == syntax.ExpectValue {
			offer(protocol.CompletionItemKindFunction, "built-in function", check.Functions()...)
			offer(protocol.CompletionItemKindValue, "built-in value", builtinValues...)
		}
	}
	return items, nil
}

// keywords returns the words that may begin an item at the cursor.
func (r *resolver) keywords() []string {
	in := r.enclosing()
	switch {
	case r.file.Protocol.Start < r.cursor.Start && r.file.Protocol.Touches(r.offset):
		return settingKeywords
	case in == nil || in.Extent.Start == r.cursor.Start:
		return syntax.DeclarationKeywords
	case in.Keyword == "struct" || in.Keyword == "component":
		return statementKeywords
	}
	return nil
}
