package editor

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/load"
	"github.com/pktool/pktool/schema/internal/syntax"
)

// document is a schema that is open in the editor.
type document struct {
	uri       uri.URI
	version   int32
	source    *syntax.Source
	prefix    string // "unity." if it is the copy of that library
	positions positions

	imports   []string       // the files that its last check read, or tried to
	checked   *check.Checker // the last check that found no errors, or nil
	hasErrors bool
}

func (s *server) document(address uri.URI) (*document, error) {
	if s.documents[address] == nil {
		return nil, fmt.Errorf("%s is not open", address)
	}
	return s.documents[address], nil
}

func (s *server) didOpen(params *protocol.DidOpenTextDocumentParams) error {
	opened := params.TextDocument
	doc := &document{uri: opened.URI, source: &syntax.Source{Name: string(opened.URI)}}
	if opened.URI.IsFile() {
		doc.source.Name = opened.URI.FsPath()
	}
	for name, text := range s.config.Libraries {
		if strings.HasSuffix(opened.URI.Path(), "/"+libraryCopy(name, text)) {
			doc.source, doc.prefix = check.LibrarySource(name, text), name+"."
		}
	}
	s.documents[doc.uri] = doc
	return s.update(doc, opened.Text, opened.Version)
}

func (s *server) didChange(params *protocol.DidChangeTextDocumentParams) error {
	doc, err := s.document(params.TextDocument.URI)
	if err != nil || len(params.ContentChanges) == 0 {
		return err
	}
	whole, ok := params.ContentChanges[len(params.ContentChanges)-1].(*protocol.TextDocumentContentChangeWholeDocument)
	if !ok {
		delete(s.documents, doc.uri) // formatting its old text would undo the change
		return errors.New("the server takes whole texts, not ranges")
	}
	return s.update(doc, whole.Text, params.TextDocument.Version)
}

func (s *server) didClose(params *protocol.DidCloseTextDocumentParams) error {
	doc, err := s.document(params.TextDocument.URI)
	if err != nil {
		return err
	}
	delete(s.documents, doc.uri)
	return errors.Join(s.publish(doc, nil), s.checkImporters(doc))
}

// update gives a document a new text, and checks it.
func (s *server) update(doc *document, text string, version int32) error {
	if rest, ok := strings.CutPrefix(text, "\uFEFF"); ok {
		text = " " + rest // which is one code unit too
	}
	text = load.EndLines(text[:min(len(text), check.MaxSource+1)])
	doc.source = &syntax.Source{Name: doc.source.Name, Text: text}
	doc.version, doc.positions = version, positionsOf(text)
	return errors.Join(s.check(doc), s.checkImporters(doc))
}

// checkImporters checks again each open document that imports one that has changed.
func (s *server) checkImporters(imported *document) (err error) {
	for _, address := range slices.Sorted(maps.Keys(s.documents)) {
		if slices.Contains(s.documents[address].imports, imported.source.Name) {
			err = errors.Join(err, s.check(s.documents[address]))
		}
	}
	return err
}

// readFile prefers the editor's text to the saved one. It refuses a device or a pipe, which might never end.
func (s *server) readFile(path string) (string, error) {
	if open, ok := s.documents[uri.File(path)]; ok {
		return open.source.Text, nil
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	return load.ReadFile(path)
}
