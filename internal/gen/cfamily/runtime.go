package cfamily

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed cpp csharp
var runtimeFiles embed.FS

// declaration is a type or a function of a runtime, with its comment.
type declaration struct{ name, source string }

var (
	// A declaration ends at a blank line between two that are not indented.
	boundary    = regexp.MustCompile(`(?m)^(\S.*)?[;}]\n\n`)
	comment     = regexp.MustCompile(`//.*`)
	declared    = regexp.MustCompile(`(?m)^(?:\w+ )*(?:class|struct|enum|using) (\w+)|^\w.*? [&*]?(\w+)[({]`)
	mentionable = regexp.MustCompile(`\w+`)
)

// declarationsIn returns those of a runtime, each after all that it needs.
func declarationsIn(folder string) (all []declaration) {
	paths, _ := fs.Glob(runtimeFiles, folder+"/[0-9]*")
	for _, path := range paths {
		content, _ := runtimeFiles.ReadFile(path)
		text, start := string(content)+"\n", 0
		for _, end := range boundary.FindAllStringIndex(text, -1) {
			source := text[start:end[1]]
			names := declared.FindStringSubmatch(source)
			all, start = append(all, declaration{names[1] + names[2], source}), end[1]
		}
	}
	return all
}

// runtimeFor returns the declarations of a runtime that some code needs.
func (s *syntax) runtimeFor(folder, user string) string {
	all, needed := declarationsIn(folder), map[string]bool{}
	var need func(name string)
	need = func(name string) {
		if needed[name] {
			return
		}
		needed[name] = true
		for _, d := range all {
			if d.name == name {
				for _, other := range mentionable.FindAllString(comment.ReplaceAllString(d.source, ""), -1) {
					need(other)
				}
			}
		}
	}
	for _, mention := range regexp.MustCompile(regexp.QuoteMeta(s.runtime)+`(\w+)`).FindAllStringSubmatch(user, -1) {
		need(mention[1])
	}
	var kept strings.Builder
	for _, d := range all {
		if needed[d.name] {
			kept.WriteString(d.source)
		}
	}
	return kept.String()
}
