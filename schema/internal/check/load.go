package check

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// load parses a file and, depth first, the files that it imports.
func (c *Checker) load(source *syntax.Source, prefix string) *file {
	c.sourceSize += len(source.Text)
	if c.sourceSize > MaxSource {
		c.errors.Add(source, 0, "the schema is larger than the limit of 4 MiB of source")
		source = &syntax.Source{Name: source.Name}
	}
	f := &file{
		File:    syntax.ParseFile(source, c.errors),
		prefix:  prefix,
		decls:   map[string]*decl{},
		imports: map[string]*file{},
		loading: true,
	}
	c.byPath[filepath.Clean(source.Name)] = f
	if f.MSBFirst {
		f.order = bitio.MSBFirst
	}
	name := strings.TrimSuffix(prefix, ".")
	if source.Name == libraryPath(name) {
		c.Schema.Libraries = append(c.Schema.Libraries, name)
	}
	for _, imported := range f.Imports {
		c.importFile(f, imported)
	}
	for _, d := range f.Decls {
		switch {
		case f.decls[d.Text] != nil:
			c.fail(f.scope(), d.Span, d.Text+" is declared twice")
		case d.Keyword != "const" && d.Keyword != "func" && isReserved(d.Text):
			c.fail(f.scope(), d.Span, d.Text+" is a built-in type")
		case !isOverride(d):
			f.decls[d.Text] = &decl{
				Decl: d, file: f, name: prefix + d.Text,
				instances: map[string]*types.Type{}, tables: map[string]*types.Table{},
			}
			f.ordered = append(f.ordered, f.decls[d.Text])
		}
	}
	f.loading = false
	c.files = append(c.files, f)
	return f
}

// libraryPath is the name under which a library's source appears in messages.
func libraryPath(name string) string { return "<" + name + ">" }

// LibrarySource returns a library's text as a source that imports of that library also find.
func LibrarySource(name, text string) *syntax.Source {
	return &syntax.Source{Name: libraryPath(name), Text: text}
}

// library returns a built-in library, which it loads the first time, or nil.
func (c *Checker) library(name string) *file {
	f := c.byPath[libraryPath(name)]
	if f != nil {
		return f
	}
	if text, found := c.config.Libraries[name]; found {
		return c.load(LibrarySource(name, text), name+".")
	}
	return nil
}

func (c *Checker) importFile(into *file, imported syntax.Import) {
	s := into.scope()
	name, path := imported.Target(into.Source)
	f := c.byPath[path]
	if !imported.Quoted {
		f = c.library(name)
	} else if f == nil {
		text, err := c.config.ReadFile(path)
		if err != nil {
			c.fail(s, imported.Span, "cannot import: "+err.Error())
			return
		}
		f = c.load(&syntax.Source{Name: path, Text: text}, name+".")
	}
	if f == nil {
		known := slices.Sorted(maps.Keys(c.config.Libraries))
		c.failf(s, imported.Span, `unknown library %s%s; the libraries are %s, and a file is imported as "%s.pks"`,
			name, spelling.Suggest(name, known), strings.Join(known, ", "), name)
		return
	}
	old := into.imports[name]
	switch {
	case f.loading:
		c.fail(s, imported.Span, "this import makes a cycle")
	case old != nil && old != f:
		c.fail(s, imported.Span, "another import is already called "+name)
	default:
		into.imports[name] = f
	}
}
