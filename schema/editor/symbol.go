package editor

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/syntax"
)

// symbol is a name where it is declared.
type symbol struct {
	syntax.Name
	kind   string // a key of kinds
	extent syntax.Span
	file   *syntax.File
	decl   *syntax.Decl // itself, or the one that it is in; nil for an import
	typ    *syntax.Type // as written, if it has one
	path   string       // of a quoted import
}

// kinds says how each kind of symbol is shown. Outlines keep to the kinds that every editor knows.
var kinds = map[string]struct {
	isType     bool
	outline    protocol.SymbolKind
	completion protocol.CompletionItemKind
}{
	"struct":         {true, protocol.SymbolKindClass, protocol.CompletionItemKindStruct},
	"component":      {true, protocol.SymbolKindClass, protocol.CompletionItemKindStruct},
	"union":          {true, protocol.SymbolKindEnum, protocol.CompletionItemKindEnum},
	"enum":           {true, protocol.SymbolKindEnum, protocol.CompletionItemKindEnum},
	"type":           {true, protocol.SymbolKindInterface, protocol.CompletionItemKindInterface},
	"native":         {true, protocol.SymbolKindInterface, protocol.CompletionItemKindInterface},
	"const":          {false, protocol.SymbolKindConstant, protocol.CompletionItemKindConstant},
	"func":           {false, protocol.SymbolKindFunction, protocol.CompletionItemKindFunction},
	"table":          {false, protocol.SymbolKindVariable, protocol.CompletionItemKindVariable},
	"field":          {false, protocol.SymbolKindField, protocol.CompletionItemKindField},
	"let":            {false, protocol.SymbolKindProperty, protocol.CompletionItemKindProperty},
	"member":         {false, protocol.SymbolKindConstant, protocol.CompletionItemKindEnumMember},
	"parameter":      {false, protocol.SymbolKindVariable, protocol.CompletionItemKindVariable},
	"type parameter": {true, protocol.SymbolKindVariable, protocol.CompletionItemKindTypeParameter},
	"import":         {true, protocol.SymbolKindModule, protocol.CompletionItemKindModule},
}

// declarations returns the symbols at the top level of a file, but for its imports.
func declarations(file *syntax.File) (symbols []symbol) {
	for _, d := range file.Decls {
		symbols = append(symbols, symbol{Name: d.Name, kind: d.Keyword, extent: d.Extent, file: file, decl: d, typ: d.Type})
	}
	return symbols
}

func (s symbol) isDeclaration() bool { return s.decl != nil && s.Span == s.decl.Span }

func (s symbol) child(kind string, name syntax.Name, extent syntax.Span, t *syntax.Type) symbol {
	return symbol{Name: name, kind: kind, extent: extent, file: s.file, decl: s.decl, typ: t}
}

// children returns the fields of a declaration, through its branches, or its members.
func (s symbol) children() (symbols []symbol) {
	if !s.isDeclaration() {
		return nil
	}
	var addFields func([]*syntax.Stmt)
	addFields = func(body []*syntax.Stmt) {
		for _, written := range body {
			stmt := written.LikelyReading()
			switch stmt.Kind {
			case syntax.FieldStmt:
				symbols = append(symbols, s.child("field", stmt.Name, stmt.Span, stmt.Type))
			case syntax.LetStmt:
				symbols = append(symbols, s.child("let", stmt.Name, stmt.Span, stmt.Type))
			}
			for _, arm := range written.Arms {
				addFields(arm.Body)
			}
		}
	}
	addFields(s.decl.Body)
	for _, m := range s.decl.Members {
		extent := m.Span
		if m.Value != nil {
			extent.End = m.Value.End
		} else if m.Type != nil {
			extent.End = m.Type.End
		}
		symbols = append(symbols, s.child("member", m.Name, extent, m.Type))
	}
	// What failed to parse may have a name that is not one, and then lies outside its extent.
	return slices.DeleteFunc(symbols, func(child symbol) bool { return child.Text == "" || child.End > child.extent.End })
}

func (s symbol) parameters() (symbols []symbol) {
	for _, name := range s.decl.TypeParams {
		symbols = append(symbols, s.child("type parameter", name, name.Span, nil))
	}
	for _, name := range s.decl.Params {
		symbols = append(symbols, s.child("parameter", name, name.Span, nil))
	}
	return symbols
}

// signature returns the symbol's text on one line, without a block.
func (s symbol) signature() string {
	text, _, _ := strings.Cut(s.file.Source.Slice(s.extent), "\n")
	switch {
	case s.kind == "import", strings.HasSuffix(s.kind, "parameter"):
		text = s.kind + " " + text
	case s.isDeclaration() && (s.decl.Body != nil || s.decl.Members != nil):
		text, _, _ = strings.Cut(text, "{")
	}
	const longest = 160 // characters
	whole := strings.Join(strings.Fields(text), " ")
	shown := fmt.Sprintf("%.*s", longest, whole)
	if shown != whole {
		shown += "…"
	}
	return shown
}

// named keeps the symbols that have a name. It reuses the slice.
func named(symbols []symbol, name string) []symbol {
	return slices.DeleteFunc(symbols, func(s symbol) bool { return s.Text != name })
}
