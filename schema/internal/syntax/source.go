package syntax

// Source is the text of a schema file, or of a flag that holds a type or an expression.
type Source struct {
	Name string
	Text string
}

// Span is a stretch of a source, in bytes.
type Span struct{ Start, End int }

// Touches reports whether a cursor at an offset is in the span, or at one of its ends.
func (s Span) Touches(offset int) bool { return s.Start <= offset && offset <= s.End }

// Slice returns the text of a span.
func (s *Source) Slice(span Span) string { return s.Text[span.Start:span.End] }
