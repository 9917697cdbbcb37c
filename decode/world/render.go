package world

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/jsontext"
	"github.com/pktool/pktool/internal/base/terminal"
)

// AppendJSON appends the world as one object, with a key for each entity.
func (w *World) AppendJSON(dst []byte) []byte {
	dst = append(dst, '{')
	for i, id := range w.IDs() {
		e, _ := w.Entity(id)
		dst = appendComma(dst, i)
		dst = appendKey(dst, id)
		dst = e.AppendJSON(dst)
	}
	return append(dst, '}')
}

// AppendJSON appends the entity as {"components":{…},"tags":[…],"pairs":[…]}, with "unknown" if there is any.
func (e Entity) AppendJSON(dst []byte) []byte {
	dst = append(dst, `{"components":{`...)
	for i, name := range slices.Sorted(maps.Keys(e.Components)) {
		dst = appendComma(dst, i)
		dst = appendKey(dst, name)
		dst = append(dst, e.Components[name]...)
	}
	dst = appendStrings(append(dst, `},"tags":`...), e.Tags)
	dst = append(dst, `,"pairs":[`...)
	for i, p := range e.Pairs {
		dst = appendComma(dst, i)
		dst = appendString(append(dst, `{"relation":`...), p.Relation)
		dst = appendString(append(dst, `,"target":`...), p.Target)
		if len(p.Value) > 0 {
			dst = append(append(dst, `,"value":`...), p.Value...)
		}
		dst = append(dst, '}')
	}
	dst = append(dst, ']')
	if len(e.Unknown) > 0 {
		dst = appendStrings(append(dst, `,"unknown":`...), e.Unknown)
	}
	return append(dst, '}')
}

// AppendJSON appends the change's keys, each after a comma, to an object that is still open.
func (c Change) AppendJSON(dst []byte) []byte {
	dst = appendString(append(dst, `,"event":`...), string(c.Kind))
	switch c.Kind {
	case Spawn, Despawn:
	case Relate, Unpair:
		dst = appendString(append(dst, `,"relation":`...), c.Name)
		dst = appendString(append(dst, `,"target":`...), c.Target)
	default:
		dst = appendString(append(dst, `,"component":`...), c.Name)
	}
	if len(c.Value) > 0 {
		dst = append(append(dst, `,"value":`...), c.Value...)
	}
	return dst
}

func appendComma(dst []byte, index int) []byte {
	if index > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendString(dst []byte, text string) []byte { return jsontext.AppendString(dst, []byte(text)) }

// appendKey appends an object's key and its colon.
func appendKey(dst []byte, name string) []byte { return append(appendString(dst, name), ':') }

func appendStrings(dst []byte, texts []string) []byte {
	dst = append(dst, '[')
	for i, text := range texts {
		dst = appendString(appendComma(dst, i), text)
	}
	return append(dst, ']')
}

// Lines returns the entity for people: a line for each component, and one for its tags. The text is safe on a terminal.
func (e Entity) Lines(colour bool) (lines []string) {
	name := func(text string) string { return terminal.Blue.If(colour).Paint(terminal.Escape(text)) }
	for _, component := range slices.Sorted(maps.Keys(e.Components)) {
		lines = append(lines, name(component)+"  "+brief(e.Components[component]))
	}
	for _, component := range e.Unknown {
		lines = append(lines, name(component)+"  "+terminal.Yellow.If(colour).Paint("(unknown)"))
	}
	for _, p := range e.Pairs {
		lines = append(lines, strings.TrimSpace(name(p.Relation)+" → "+terminal.Escape(p.Target)+"  "+brief(p.Value)))
	}
	if len(e.Tags) > 0 {
		lines = append(lines, terminal.Faint.If(colour).Paint("tags:")+" "+name(strings.Join(e.Tags, ", ")))
	}
	return lines
}

// Lines returns the world for people, with each entity's id before its first line.
func (w *World) Lines(colour bool) (lines []string) {
	const widest = 24
	ids := w.IDs()
	width := 0
	for _, id := range ids {
		width = max(width, min(len(id), widest))
	}
	for _, id := range ids {
		e, _ := w.Entity(id)
		margin := strings.Repeat(" ", max(width-len(id), 0)) + terminal.Bold.If(colour).Paint(terminal.Escape(id))
		own := e.Lines(colour)
		if own == nil {
			lines = append(lines, margin)
		}
		for _, line := range own {
			lines = append(lines, margin+"  "+line)
			margin = strings.Repeat(" ", width)
		}
	}
	return lines
}

// String returns the change for people, safe on a terminal. Of a struct's new value it shows the fields that differ.
func (c Change) String() string {
	text := strings.TrimSpace(string(c.Kind) + " " + terminal.Escape(c.Name))
	if c.Kind == Relate || c.Kind == Unpair {
		text += " → " + terminal.Escape(c.Target)
	}
	switch {
	case len(c.Value) == 0:
		return text
	case len(c.Old) == 0:
		return text + "  " + brief(c.Value)
	}
	return text + "  " + strings.Join(differences(nil, "", c.Old, c.Value), ", ")
}

type member struct {
	name  string
	value []byte
}

// membersOf splits a JSON object, and reports whether the value is one.
func membersOf(value []byte) (members []member, ok bool) {
	var s jsontext.Scanner
	s.Reset(value)
	if !s.Consume('{') {
		return nil, false
	}
	for s.Peek() == '"' {
		name := string(s.String())
		s.Expect(':')
		members = append(members, member{name, s.Value()})
		s.Consume(',')
	}
	return members, s.Consume('}')
}

// differences appends `path old → new` for each field that differs.
func differences(found []string, path string, old, value []byte) []string {
	before, wasObject := membersOf(old)
	after, isObject := membersOf(value)
	switch {
	case bytes.Equal(old, value):
		return found
	case !wasObject || !isObject:
		shown := func(value []byte) string {
			if value == nil {
				return "absent"
			}
			return nested(value)
		}
		return append(found, strings.TrimSpace(terminal.Escape(path)+" "+shown(old)+" → "+shown(value)))
	}
	if path != "" {
		path += "."
	}
	previous := map[string][]byte{}
	for _, m := range before {
		previous[m.name] = m.value
	}
	for _, m := range after {
		found = differences(found, path+m.name, previous[m.name], m.value)
		delete(previous, m.name)
	}
	for _, m := range before {
		found = differences(found, path+m.name, previous[m.name], nil)
	}
	return found
}

// brief writes an object as `x=1 y={a=2}`, and any other value as its JSON.
func brief(value []byte) string {
	members, ok := membersOf(value)
	if !ok || len(members) == 0 {
		return string(value)
	}
	var words []string
	for _, m := range members {
		words = append(words, terminal.Escape(m.name)+"="+nested(m.value))
	}
	return strings.Join(words, " ")
}

// nested is brief for a value inside another, where an object keeps its braces.
func nested(value []byte) string {
	if len(value) > 2 && value[0] == '{' {
		return "{" + brief(value) + "}"
	}
	return string(value)
}
