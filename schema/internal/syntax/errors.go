package syntax

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a fault at a place in a source.
type Error struct {
	Source  *Source
	Offset  int
	Message string
}

// Error returns the position and the message, then the source line with a caret under the place.
func (e Error) Error() string {
	const context = 100 // characters shown on each side of the caret
	text := e.Source.Text
	lineStart := strings.LastIndexByte(text[:e.Offset], '\n') + 1
	before := text[lineStart:e.Offset]
	after, _, _ := strings.Cut(text[e.Offset:], "\n")
	position := fmt.Sprintf("%s:%d:%d", e.Source.Name, 1+strings.Count(text[:lineStart], "\n"), 1+utf8.RuneCountInString(before))

	before = printable(before[max(0, len(before)-context):])
	after = printable(strings.TrimRight(after[:min(len(after), context)], "\r"))
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, before)
	return fmt.Sprintf("%s: %s\n%s%s\n%s^", position, printable(e.Message), before, after, indent)
}

// Span returns the token at the fault. It is empty at the end of a line.
func (e Error) Span() Span {
	found := scan(e.Source.Text, e.Offset)
	if found.kind == newline || found.Start != e.Offset {
		return Span{e.Offset, e.Offset}
	}
	return found.Span
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

const maxErrors = 20

// Errors gathers the faults of a schema.
type Errors struct {
	list    []Error
	dropped bool
	stopped bool
}

// Add records a fault, unless its place already has one.
func (e *Errors) Add(source *Source, offset int, message string) {
	switch {
	case e.stopped:
	case slices.ContainsFunc(e.list, func(old Error) bool { return old.Source == source && old.Offset == offset }):
	case len(e.list) == maxErrors:
		e.dropped = true
	default:
		e.list = append(e.list, Error{source, offset, message})
	}
}

// Stop records a fault after which nothing more is looked for.
func (e *Errors) Stop(source *Source, offset int, message string) {
	if !e.Full() {
		e.list = append(e.list, Error{source, offset, message})
		e.stopped = true
	}
}

// Any reports whether there is a fault.
func (e *Errors) Any() bool { return len(e.list) > 0 }

// Full reports whether faults are being dropped, so that looking for more is pointless.
func (e *Errors) Full() bool { return e.dropped || e.stopped }

// Err returns the faults in source order, or nil.
func (e *Errors) Err() error {
	slices.SortStableFunc(e.list, func(a, b Error) int {
		return cmp.Or(cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(a.Offset, b.Offset))
	})
	var all []error
	for _, fault := range e.list {
		all = append(all, fault)
	}
	if e.dropped {
		all = append(all, fmt.Errorf("there are more errors than these %d", maxErrors))
	}
	return errors.Join(all...)
}
