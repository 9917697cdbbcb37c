package editor

import (
	"fmt"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/types"
)

// maxShown is the most meanings of a name, and instances of a generic, that a hover describes.
const maxShown = 4

// hover answers in plain text, so that a comment's optional<T> or _name is shown as it was written.
func (s *server) hover(params *protocol.HoverParams) (*protocol.Hover, error) {
	r, err := s.resolverAt(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	meanings := r.meanings()
	if len(meanings) == 0 {
		return nil, nil
	}
	var paragraphs []string
	for _, found := range meanings[:min(len(meanings), maxShown)] {
		comment := found.file.Source.CommentOf(found.Start, found.kind)
		paragraphs = append(paragraphs, found.signature(), r.doc.facts(found), comment)
	}
	if len(meanings) > maxShown {
		paragraphs = append(paragraphs, fmt.Sprintf("and %d more of this name", len(meanings)-maxShown))
	}
	text := strings.Join(withoutEmpty(paragraphs...), "\n\n")
	return &protocol.Hover{Contents: &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: text}}, nil
}

func withoutEmpty(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// facts returns what the checker knows of a symbol. While there are errors, that is what it last knew of the same declaration.
func (doc *document) facts(s symbol) string {
	if doc.checked == nil || s.decl == nil {
		return ""
	}
	checked := doc.checked.Declaration(s.file.Source.Name, s.decl.Text)
	if checked == nil || checked.Text != s.file.Source.Slice(s.decl.Extent) {
		return ""
	}
	var facts []string
	if checked.Value != "" {
		facts = append(facts, "= "+checked.Value)
	}
	for _, instance := range checked.Types {
		fact := strings.Join(withoutEmpty(factsIn(checked, instance, s)...), "; ")
		switch {
		case fact == "":
		case len(s.parameters()) > 0:
			facts = append(facts, instance.Name+": "+fact)
		default:
			facts = append(facts, fact)
		}
	}
	facts = slices.Compact(facts)
	if len(facts) > maxShown {
		facts = append(facts[:maxShown], fmt.Sprintf("and %d more", len(facts)-maxShown))
	}
	if doc.hasErrors && len(facts) > 0 {
		facts = append(facts, "(when the schema last had no errors)")
	}
	return strings.Join(facts, "\n")
}

// factsIn describes a symbol in one instance of its declaration.
func factsIn(checked *check.Checked, instance *types.Type, s symbol) []string {
	switch {
	case s.isDeclaration():
		return []string{width(instance), valueRange(instance)}
	case s.kind == "member":
		return memberFacts(instance, s.Text)
	}
	field := checked.Field(instance, s.Start-s.decl.Extent.Start)
	switch {
	case field == nil:
		return nil
	case field.Let && !field.Typed:
		return []string{"not on the wire"}
	case field.Let || field.Local:
		return []string{"not on the wire", valueRange(field.Type)}
	case field.Constant():
		return []string{width(field.Type), fixedOffset(instance, field)}
	}
	return []string{width(field.Type), valueRange(field.Type), fixedOffset(instance, field)}
}

func memberFacts(t *types.Type, name string) []string {
	index := slices.IndexFunc(t.Members, func(m types.Member) bool { return m.Name == name })
	switch {
	case index < 0:
		return nil
	case t.Kind == types.Enum:
		return []string{"= " + t.Members[index].Value.String()}
	case t.Fields[index] == t.Default:
		return []string{"any other tag", width(t.Default.Type)}
	}
	return []string{"tag " + t.Members[index].Value.String(), width(t.Fields[index].Type), valueRange(t.Fields[index].Type)}
}
