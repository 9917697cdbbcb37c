package gengo

import (
	"embed"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"slices"
	"sync"
)

//go:embed internal/support/digest.go internal/support/pool.go internal/support/prefix.go
//go:embed internal/support/table.go internal/support/value.go internal/support/wide.go internal/support/wire.go
var supportFiles embed.FS

// packages holds the path of each package that generated code may import.
var packages = map[string]string{
	"binary": "encoding/binary", "bits": "math/bits", "cmp": "cmp", "crc32": "hash/crc32", "fmt": "fmt", "maps": "maps",
	"math": "math", "md5": "crypto/md5", "reflect": "reflect", "slices": "slices", "strconv": "strconv", "strings": "strings",
	"sync":      "sync",
	"bitio":     "github.com/pktool/pktool/schema/bitio",
	"replicate": "github.com/pktool/pktool/schema/replicate",
}

// helper is a declaration of package support.
type helper struct {
	name, source string
	mentions     []string // every identifier in it
}

// helpers returns them all, in the order of their files.
var helpers = sync.OnceValue(func() (all []helper) {
	paths, _ := fs.Glob(supportFiles, "internal/support/*.go")
	for _, path := range paths {
		source, _ := supportFiles.ReadFile(path)
		file, _ := parser.ParseFile(token.NewFileSet(), path, source, parser.ParseComments) // it is also compiled
		for _, decl := range file.Decls {
			name, doc := describe(decl)
			if name == "" {
				continue
			}
			start := decl.Pos()
			if doc != nil {
				start = doc.Pos()
			}
			all = append(all, helper{name, string(source[start-file.FileStart : decl.End()-file.FileStart]), identifiers(decl)})
		}
	}
	return all
})

// describe returns the name that a declaration gives, if it is no import, and its comment.
func describe(decl ast.Decl) (string, *ast.CommentGroup) {
	if function, ok := decl.(*ast.FuncDecl); ok {
		return function.Name.Name, function.Doc
	}
	general := decl.(*ast.GenDecl)
	switch spec := general.Specs[0].(type) {
	case *ast.TypeSpec:
		return spec.Name.Name, general.Doc
	case *ast.ValueSpec:
		return spec.Names[0].Name, general.Doc
	}
	return "", nil
}

func identifiers(decl ast.Decl) (names []string) {
	for node := range ast.Preorder(decl) {
		if id, ok := node.(*ast.Ident); ok {
			names = append(names, id.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// need notes that the file uses a package or a helper, and returns its name.
func (p *printer) need(name string) string {
	if p.needed[name] {
		return name
	}
	p.needed[name] = true
	at := slices.IndexFunc(helpers(), func(h helper) bool { return h.name == name })
	if at >= 0 {
		for _, other := range helpers()[at].mentions {
			p.need(other)
		}
	}
	return name
}

func (p *printer) printHelpers() {
	for _, h := range helpers() {
		if p.needed[h.name] {
			p.printf("%s\n", h.source)
		}
	}
}
