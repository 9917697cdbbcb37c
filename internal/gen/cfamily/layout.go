package cfamily

import (
	"fmt"
	"strings"
)

// source is text that is being put together, without indentation and with each opening brace at the end of its line.
type source struct{ strings.Builder }

func (s *source) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// indented lays source out, from a depth. With ownLines, each brace stands on a line of its own.
func indented(text string, depth int, ownLines bool) string {
	var out strings.Builder
	put := func(line string) {
		if line != "" {
			out.WriteString(strings.Repeat("    ", depth))
		}
		out.WriteString(line + "\n")
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
		opens := strings.HasSuffix(line, "{") && !strings.HasPrefix(line, "//") && !strings.Contains(line, ";  ///<")
		if strings.HasPrefix(line, "}") {
			depth--
		}
		rest, continues := strings.CutPrefix(line, "} ")
		if continues && ownLines {
			put("}")
			line = rest
		}
		if opens && ownLines && line != "{" {
			put(strings.TrimSuffix(line, " {"))
			line = "{"
		}
		put(line)
		if opens {
			depth++
		}
	}
	return out.String()
}

// rows returns items on lines of a moderate length, or on none if they are few.
func rows(items []string) string {
	const longest = 100
	all := strings.Join(items, ", ")
	if len(all) < longest/2 {
		return all
	}
	lines, length := "\n", 0
	for i, item := range items {
		length += len(item) + len(", ")
		if length > longest || i == len(items)-1 {
			lines, length = lines+item+",\n", 0
		} else {
			lines += item + ", "
		}
	}
	return lines
}
