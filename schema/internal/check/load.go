package check

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

func (c *Checker) load(source *syntax.Source, prefix string) *file {
	c.sourceSize += len(source.Text)
	if c.sourceSize > MaxSource {
		c.errors.Add(source, 0, "the schema is larger than the limit of 4 MiB of source")
		source = &syntax.Source{Name: source.Name}
	}
	f := &file{File: syntax.ParseFile(source, c.errors), prefix: prefix, decls: map[string]*decl{}, imports: map[string]*file{}, loading: true}
	c.byPath[filepath.Clean(source.Name)] = f
	if f.MSBFirst {
		f.order = bitio.MSBFirst
	}
	if name := strings.TrimSuffix(prefix, "."); source.Name == libraryPath(name) {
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
		case d.Keyword != "const" || !strings.Contains(d.Text, "."):
			f.decls[d.Text] = &decl{Decl: d, file: f, name: prefix + d.Text, instances: map[string]*types.Type{}, tables: map[string]*types.Table{}}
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
	var f *file
	if imported.Quoted {
		f = c.byPath[path]
		if f == nil {
			text, err := c.config.ReadFile(path)
			if err != nil {
				c.fail(s, imported.Span, "cannot import: "+err.Error())
				return
			}
			f = c.load(&syntax.Source{Name: path, Text: text}, name+".")
		}
	} else if f = c.library(name); f == nil {
		known := slices.Sorted(maps.Keys(c.config.Libraries))
		c.fail(s, imported.Span, fmt.Sprintf(`unknown library %s%s; the libraries are %s, and a file is imported as "%s.pks"`,
			name, spelling.Suggest(name, known), strings.Join(known, ", "), name))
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

func (c *Checker) imported(s *scope, name string) *file {
	if f := s.file.imports[name]; f != nil || s.source == s.file.Source {
		return f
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

// override replaces a constant's value.
type override struct {
	scope *scope
	value *syntax.Expr
}

// flagScope is the scope of text from the command line.
func (c *Checker) flagScope(flag, text string) *scope {
	return &scope{file: c.main, source: &syntax.Source{Name: flag, Text: text}}
}

// gatherOverrides takes `const unity.X = …` from the files, then -D, which wins.
func (c *Checker) gatherOverrides() {
	set := func(s *scope, name string, at syntax.Span, value override) {
		d := c.lookup(s, name)
		if d == nil || d.Keyword != "const" {
			c.fail(s, at, "unknown constant "+name+spelling.Suggest(name, c.names(s, "const")))
		} else if value.value != nil {
			c.overrides[d.name] = value
		}
	}
	for _, f := range c.files {
		for _, d := range f.Decls {
			if d.Keyword == "const" && strings.Contains(d.Text, ".") {
				set(f.scope(), d.Text, d.Span, override{f.scope(), d.Value})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.config.Defines)) {
		s := c.flagScope("-D "+name, c.config.Defines[name])
		d := c.lookup(s, name)
		if d != nil && d.Keyword == "const" && d.Value.Kind == syntax.String && !strings.ContainsAny(s.source.Text, "\"`") {
			s.source.Text = strconv.Quote(s.source.Text) // the shell took the quotes
		}
		set(c.flagScope("-D", name), name, syntax.Span{}, override{s, syntax.ParseExpr(s.source, c.errors)})
	}
}

func (c *Checker) protocol() {
	protocol, s, seen := &c.Schema.Protocol, c.main.scope(), map[string]bool{}
	for _, setting := range c.main.Settings {
		if seen[setting.Text] || seen["root"] && (setting.Text == "client" || setting.Text == "server") ||
			setting.Text == "root" && (seen["client"] || seen["server"]) {
			c.fail(s, setting.Span, setting.Text+" repeats or contradicts an earlier setting")
		}
		seen[setting.Text] = true
		switch setting.Text {
		case "port":
			protocol.Port = uint16(c.smallConstant(s, setting.Value, "a port", 1, 65535))
		case "mtu":
			protocol.MTU = c.smallConstant(s, setting.Value, "an MTU", 1, 1<<30)
		case "transport":
			c.transport(s, setting.Type)
		case "client":
			protocol.Client = c.root(s, setting.Type)
		case "server":
			protocol.Server = c.root(s, setting.Type)
		default:
			protocol.Client = c.root(s, setting.Type)
			protocol.Server = protocol.Client
		}
	}
	if flag := c.flagScope("--type", c.config.Root); c.config.Root != "" {
		parsed := syntax.ParseType(flag.source, c.errors)
		if parsed != nil {
			protocol.Client = c.root(flag, parsed)
			protocol.Server = protocol.Client
		}
	}
	flag := c.flagScope("--transport", c.config.Transport)
	if c.config.Transport != "" {
		parsed := syntax.ParseType(flag.source, c.errors)
		if parsed != nil {
			c.transport(flag, parsed)
		}
	}
}

func (c *Checker) root(s *scope, written *syntax.Type) *types.Type {
	t := c.typ(s, written)
	c.Schema.Named[t.Name] = t
	return t
}

// Comments returns the comments of all the files, under the names that their declarations have in the schema.
func (c *Checker) Comments() map[string]string {
	all := map[string]string{}
	for _, f := range c.files {
		for name, text := range f.Comments() {
			all[f.prefix+name] = text
			if f == c.main {
				all[name] = text
			}
		}
	}
	return all
}
