package cfamily

import (
	"regexp"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/internal/gen"
)

// commentLines returns the schema's comment on something, and then some more sentences, as lines that are safe.
func (p *printer) commentLines(key string, more ...string) (lines []string) {
	for line := range strings.Lines(p.comments[key]) {
		lines = append(lines, gen.Comment(line))
	}
	for _, line := range more {
		if line != "" {
			lines = append(lines, gen.Comment(line))
		}
	}
	return lines
}

// recordComment returns the comment on a struct or an enum.
func (p *printer) recordComment(rec *code.Record) []string {
	switch {
	case rec == p.component:
		return []string{"A component of an entity. Its type says which member it is; the others mean nothing."}
	case rec.Type == nil && rec.Internal:
		return []string{"What an item of a list leaves for the next to read."}
	case rec.Type == nil:
		return []string{"What the transport knows of a message. Reading a part that is absent fails."}
	case rec.Type.Default != nil:
		other := "A tag that has no name is that of " + rec.Type.Default.Name + "."
		return p.commentLines(rec.Type.Declaration, "The tag says which member it is. "+other)
	case rec.Tag != nil:
		return p.commentLines(rec.Type.Declaration, "The tag says which member it is.")
	}
	return p.commentLines(rec.Type.Declaration)
}

var selfEvident = regexp.MustCompile(`^(bool|[ui](8|16|32|64)|f32|f64)$`)

// memberComment returns the schema's comment on a member, and what its type does not say of it.
func (p *printer) memberComment(rec *code.Record, m *code.Member) (lines []string, description string) {
	if rec.Type == nil || m == rec.Tag || rec == p.component {
		return nil, ""
	}
	description = gen.Comment(m.Description(rec))
	if selfEvident.MatchString(description) || m.Form.Record != nil && description == m.Form.Record.Name {
		description = ""
	}
	return p.commentLines(rec.Type.Declaration + "." + m.Name), description
}
