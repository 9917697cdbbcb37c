package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// scope says what names mean at a place.
type scope struct {
	file     *file
	source   *syntax.Source // the file's own, or text from a flag or a native
	typeArgs map[string]typeArg
	values   map[string]*types.Expr // parameters
	body     *body                  // of the enclosing struct, if any
	query    *query                 // nil outside a query
	chain    *instantiation         // the generics that led here
}

func (f *file) scope() *scope { return &scope{file: f, source: f.Source} }

// hasValue reports whether a name means a parameter or a field here.
func (s *scope) hasValue(name string) bool {
	return s.values[name] != nil || s.body != nil && s.body.isVisible(name)
}

// lookup finds a declaration by its plain or qualified name. Flags may name any file or library.
func (c *Checker) lookup(s *scope, name string) *decl {
	d := s.file.decls[name]
	if d != nil {
		return d
	}
	qualifier, member, _ := strings.Cut(name, ".")
	f := c.imported(s, qualifier)
	if f != nil {
		return f.decls[member]
	}
	return nil
}

// imported returns the file that qualifies a name, or nil. A file sees only its imports; a flag sees every file and library.
func (c *Checker) imported(s *scope, name string) *file {
	inFile := s.source == s.file.Source
	if s.file.imports[name] != nil || inFile {
		return s.file.imports[name]
	}
	for _, f := range c.files {
		if f.prefix == name+"." {
			return f
		}
	}
	if s.query != nil {
		return nil
	}
	return c.library(name)
}

// names lists what a scope can name with one of the keywords, for suggestions.
func (c *Checker) names(s *scope, keywords ...string) (names []string) {
	add := func(prefix string, f *file) {
		for _, d := range f.ordered {
			if slices.Contains(keywords, d.Keyword) {
				names = append(names, prefix+d.Text)
			}
		}
	}
	add("", s.file)
	for _, name := range slices.Sorted(maps.Keys(s.file.imports)) {
		add(name+".", s.file.imports[name])
	}
	return names
}

// flagScope is the scope of text from the command line.
func (c *Checker) flagScope(flag, text string) *scope {
	return &scope{file: c.main, source: &syntax.Source{Name: flag, Text: text}}
}

// typeDecl returns the declaration of a type by its name, or nil.
func (c *Checker) typeDecl(s *scope, name string) *decl {
	d := c.lookup(s, name)
	if d != nil && slices.Contains(typeKeywords, d.Keyword) {
		return d
	}
	return nil
}

var typeKeywords = []string{"struct", "enum", "union", "type", "native", "component"}

// declared returns the declaration that a plain or qualified name means, unless a value hides it.
func (c *Checker) declared(s *scope, w *syntax.Expr) *decl {
	path := w.Path()
	if w.Kind == syntax.TypeExpr {
		path = w.Type.Name
	}
	first, _, _ := strings.Cut(path, ".")
	if path == "" || s.hasValue(first) || s.query != nil && slices.Contains(c.subjectNames(s), first) {
		return nil
	}
	return c.lookup(s, path)
}
