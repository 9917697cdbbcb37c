package editor

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/pktool/pktool/internal/base/outfile"
	"github.com/pktool/pktool/schema/internal/check"
	"github.com/pktool/pktool/schema/internal/syntax"
)

func (s *server) definition(params *protocol.DefinitionParams) (locations []protocol.Location, err error) {
	r, err := s.resolverAt(params.TextDocumentPositionParams)
	if err != nil {
		return nil, err
	}
	meanings := r.meanings()
	for _, found := range meanings[:min(len(meanings), maxMeanings)] {
		source, span := found.file.Source, found.Span
		if found.kind == "import" {
			source = r.imported(found).Source
			span = syntax.Span{}
		}
		if source == nil {
			continue
		}
		address, err := r.addressOf(source)
		if err != nil {
			return nil, err
		}
		locations = append(locations, protocol.Location{URI: address, Range: positionsOf(source.Text).rangeOf(span)})
	}
	return locations, nil
}

// maxMeanings is the most places that one name leads to.
const maxMeanings = 64

// addressOf returns the URI under which an editor can open a source.
func (r *resolver) addressOf(source *syntax.Source) (uri.URI, error) {
	if source == r.doc.source {
		return r.doc.uri, nil
	}
	for name, text := range r.server.config.Libraries {
		if check.LibrarySource(name, text).Name == source.Name {
			path, err := writeLibrary(name, text)
			return uri.File(path), err
		}
	}
	return uri.File(source.Name), nil
}

// libraryCopy is where a library's copy lies in the user's cache. Each version of its text has its own folder.
func libraryCopy(name, text string) string {
	return fmt.Sprintf("pktool/lib/%.6x/%s.pks", sha256.Sum256([]byte(text)), name)
}

// writeLibrary gives a built-in library a read-only file for the editor to open, and returns its path.
func writeLibrary(name, text string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder for a copy of the library %s: %w", name, err)
	}
	path := filepath.Join(cache, filepath.FromSlash(libraryCopy(name, text)))
	saved, err := os.ReadFile(path)
	if err == nil && string(saved) == text {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", err
	}
	os.Remove(path) // a copy that was edited may be read-only again
	file, err := outfile.Create(path, nil)
	if err != nil {
		return "", err
	}
	defer file.Abort()
	if _, err := io.WriteString(file, text); err != nil {
		return "", err
	}
	if err := file.Commit(); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o444)
}
