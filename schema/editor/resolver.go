package editor

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/syntax"
)

// resolver finds what names mean, for one request. It works from the syntax alone, since the checker
// stops at a syntax error and never looks inside a generic that has no instance.
type resolver struct {
	server *server
	doc    *document
	file   *syntax.File
	offset int
	cursor syntax.Cursor
	parsed map[string]*syntax.File // imports, by the names of their sources
	steps  int                     // counted against maxSteps
}

func (s *server) resolverAt(at protocol.TextDocumentPositionParams) (*resolver, error) {
	doc, err := s.document(at.TextDocument.URI)
	if err != nil {
		return nil, err
	}
	file := syntax.ParseUnfinished(doc.source)
	offset := doc.positions.offset(at.Position)
	return &resolver{
		server: s,
		doc:    doc,
		file:   file,
		offset: offset,
		cursor: file.CursorAt(offset),
		parsed: map[string]*syntax.File{},
	}, nil
}

// enclosing returns the declaration that the cursor is in, or nil.
func (r *resolver) enclosing() *syntax.Decl {
	for _, d := range slices.Backward(r.file.Decls) {
		if d.Extent.Touches(r.offset) {
			return d
		}
	}
	return nil
}

// meanings returns what the name at the cursor may mean: several, for a field of exclusive branches or a member of several enums.
func (r *resolver) meanings() []symbol {
	own := slices.Concat(r.scopes(r.file, r.enclosing(), false)...)
	for _, s := range own {
		if s.file == r.file && s.Touches(r.offset) && !strings.Contains(s.Text, ".") {
			return []symbol{s}
		}
	}
	if r.cursor.Expects != syntax.ExpectType && r.cursor.Expects != syntax.ExpectValue {
		return nil
	}
	return lookup(r.visible(), r.cursor.Text)
}

// visible returns the symbols that could be named at the cursor, the nearest scope first.
func (r *resolver) visible() [][]symbol {
	return r.qualified(r.file, r.enclosing(), r.cursor.Qualifiers, r.cursor.Expects == syntax.ExpectType)
}

// lookup returns the symbols of a name in the nearest scope that has any.
func lookup(scopes [][]symbol, name string) []symbol {
	for _, scope := range scopes {
		found := named(scope, name)
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// scopes returns the symbols that a declaration of a file can name without a qualifier. The declaration may be nil.
func (r *resolver) scopes(file *syntax.File, in *syntax.Decl, onlyTypes bool) [][]symbol {
	global := declarations(file)
	var local, members []symbol
	for _, s := range global {
		if s.decl == in {
			local = append(s.parameters(), s.children()...)
		}
	}
	others, seen := slices.Clone(global), map[string]bool{}
	for _, imported := range file.Imports {
		s := symbol{Name: imported.Name, kind: "import", extent: imported.Span, file: file}
		s.Text, s.path = imported.Target(file.Source)
		global = append(global, s)
		if !onlyTypes && !seen[s.Text] {
			seen[s.Text] = true
			others = append(others, declarations(r.imported(s))...)
		}
	}
	if onlyTypes {
		return [][]symbol{keepTypes(local), keepTypes(global)}
	}
	for _, s := range others {
		if s.kind == "enum" || s.kind == "union" {
			members = append(members, s.children()...)
		}
	}
	return [][]symbol{local, global, members}
}

func keepTypes(symbols []symbol) []symbol {
	return slices.DeleteFunc(symbols, func(s symbol) bool { return !kinds[s.kind].isType })
}

// qualified returns the symbols that can follow some qualifiers.
func (r *resolver) qualified(file *syntax.File, in *syntax.Decl, qualifiers []string, onlyTypes bool) [][]symbol {
	scopes := r.scopes(file, in, onlyTypes)
	for _, qualifier := range qualifiers {
		found := lookup(scopes, qualifier)
		if len(found) == 0 {
			return nil
		}
		scopes = [][]symbol{r.inside(found[0])}
		if onlyTypes {
			scopes[0] = keepTypes(scopes[0])
		}
	}
	return scopes
}

// maxSteps bounds the types that a request follows to find fields, since unfinished ones may form a cycle.
const maxSteps = 64

// inside returns what can follow a symbol and a dot.
func (r *resolver) inside(s symbol) []symbol {
	if s.kind == "import" {
		return declarations(r.imported(s))
	}
	children := s.children()
	t := s.typ
	if s.isDeclaration() && s.decl.Inline != nil {
		for _, field := range named(children, s.decl.Inline.Text) {
			t = field.typ
		}
	} else if len(children) > 0 {
		return children
	}
	for t != nil && r.steps < maxSteps {
		r.steps++
		path := strings.Split(t.Name, ".")
		found := lookup(r.qualified(s.file, s.decl, path[:len(path)-1], true), path[len(path)-1])
		switch {
		case len(found) > 0:
			return r.inside(found[0])
		case len(t.TypeArgs) > 0: // a built-in wrapper, such as optional<T>
			t = t.TypeArgs[len(t.TypeArgs)-1]
		default:
			t = t.Item
		}
	}
	return nil
}

// imported returns the file that an import names. One that cannot be read has no source, and declares nothing.
func (r *resolver) imported(s symbol) *syntax.File {
	text, found := r.server.config.Libraries[s.Text]
	source := check.LibrarySource(s.Text, text)
	if s.path != "" {
		source.Name = s.path
	}
	if file, ok := r.parsed[source.Name]; ok {
		return file
	}
	if s.path != "" {
		var err error
		source.Text, err = r.server.readFile(s.path)
		found = err == nil
	}
	r.parsed[source.Name] = &syntax.File{}
	if found {
		r.parsed[source.Name] = syntax.ParseUnfinished(source)
	}
	return r.parsed[source.Name]
}
