// Package schema loads schemas: descriptions of a protocol in the .pks language.
//
// A loaded [Schema] holds the checked types and a codec for them. It may be shared by goroutines.
//
// [Load] and [Parse] pass the text through the parser (internal/syntax) and the checker (internal/check), which gives
// the [types.Schema]; [codec.Compile] then makes the codec. The libraries that a schema can import are in [lib].
package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/load"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/lib"
	"github.com/pktool/pktool/schema/types"
)

// Options change how a schema is loaded.
type Options struct {
	Defines   map[string]string // new values for constants, as expressions: -D
	Root      string            // the type of every message, in place of the protocol's: -t
	Transport string            // in place of the protocol's: --transport
	Natives   []codec.Native    // beside those of the built-in libraries
}

// Schema is a checked and compiled schema.
type Schema struct {
	*types.Schema
	Codec *codec.Codec
	Files []string // the files that were read, the main one first

	queries sync.Mutex
	checker *check.Checker
}

// Load reads a schema file or, if there is no such file, the built-in library of that name.
// The error lists each fault with its position, its source line and a caret.
func Load(path string, options Options) (*Schema, error) {
	text, err := load.ReadFile(path)
	if strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s is not a schema: it is binary, as a capture is, or UTF-16 without a byte order mark", path)
	}
	if err == nil {
		return compile(&syntax.Source{Name: path, Text: text}, "", []string{path}, options)
	}
	var names []string
	for _, library := range lib.All() {
		names = append(names, library.Name)
		if strings.EqualFold(library.Name, path) {
			return compile(check.LibrarySource(library.Name, library.Source), library.Name+".", nil, options)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no schema file or library %s%s", path, spelling.Suggest(path, names))
	}
	return nil, fmt.Errorf("cannot read the schema: %w", err)
}

// Parse loads a schema from its text. The name appears in errors, and quoted imports are relative to it.
func Parse(name, text string, options Options) (*Schema, error) {
	return compile(&syntax.Source{Name: name, Text: strings.TrimPrefix(text, "\uFEFF")}, "", nil, options)
}

func compile(main *syntax.Source, prefix string, files []string, options Options) (*Schema, error) {
	config, natives := load.Config(options.Natives)
	config.Main, config.Prefix = main, prefix
	config.Defines, config.Root, config.Transport = options.Defines, options.Root, options.Transport
	config.ReadFile = func(path string) (string, error) {
		files = append(files, path)
		return load.ReadFile(path)
	}
	checker, err := check.Schema(config)
	if err != nil {
		return nil, err
	}
	return &Schema{Schema: checker.Schema, Codec: codec.Compile(checker.Schema, natives), Files: files, checker: checker}, nil
}

// Type returns a type that takes no parameters, or a root, by its name.
func (s *Schema) Type(name string) (*types.Type, error) {
	t := s.Named[name]
	if t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("the schema has no type %.80q%s", name, spelling.Suggest(name, slices.Sorted(maps.Keys(s.Named))))
}

// Query is a question about messages, as a user writes it. An empty part is left out.
type Query struct {
	Each   string   // the path of the list whose items are the subjects; else the subject is the message
	Where  string   // the condition that a subject must meet
	Values []string // expressions to compute for each subject
	// Roots are the types that a message may have. If there are none, they are the protocol's.
	Roots []*types.Type
}

// Check type-checks a query, for [codec.Codec.NewMatcher].
func (s *Schema) Check(query Query) (*types.Query, error) {
	s.queries.Lock()
	defer s.queries.Unlock()
	if query.Roots == nil {
		query.Roots = s.Protocol.Messages()
	}
	return s.checker.Query(query.Roots, query.Each, query.Where, query.Values)
}

// Comments returns the comment of each declaration that has one, under its name, and that of each field or
// member under "Declaration.name". A comment is the lines just above a name that begins its line, and the end of that line.
func (s *Schema) Comments() map[string]string { return s.checker.Comments() }
