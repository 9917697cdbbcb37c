package output

import (
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/csvtext"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// maxColumns bounds the columns for values. Where leaves would pass it, the deepest structs become one column of JSON each.
const maxColumns = 1024

// column is a path from the subject, in which "" stands for every item of a list.
type column struct {
	steps []string
	whole bool // a compound value is shown as JSON; otherwise its leaves have columns of their own
	// seesParts says that it may meet a struct, which it shows only if that has no node inside, not even a part.
	seesParts bool
}

var envelopeColumns = []string{
	"file", "frame", "time", "src", "dst", "from", "channel", "type", "size", "path", "payload", "error", "value",
}

func (c column) name() string {
	var name string
	for _, step := range c.steps {
		if step == "" {
			name += "[]"
		} else {
			name += "." + step
		}
	}
	bare, named := strings.CutPrefix(name, ".")
	if named && !slices.Contains(envelopeColumns, bare) && c.steps[0] != "value" {
		return bare
	}
	return "value" + name
}

// shows returns what a column shows of the value at its path: for a union, its member.
func (c column) shows(n codec.Node) (value codec.Node, member *types.Field) {
	switch {
	case c.whole || isLeaf(n) || n.Descendants() == 0 && n.Type().Kind == types.Struct:
		return n, nil
	case n.Type().Kind == types.Union && n.First().Exists():
		return codec.Node{}, n.First().Field()
	}
	return codec.Node{}, nil
}

// columnsOf returns the columns of the deepest layout that fits.
func columnsOf(subjects []*types.Type) (columns []column) {
	for depth := 1; ; depth++ {
		layout := columnLayout{depth: depth}
		layout.add(nil, subjects)
		if depth > 1 && len(layout.columns) > maxColumns {
			return columns
		}
		columns = layout.columns
		if !layout.cut {
			return columns
		}
	}
}

type columnLayout struct {
	depth   int
	columns []column
	inside  []*types.Type
	cut     bool // some value is whole only because of the depth
}

// shapesOf adds what a value of type t may be once its wrappers are taken off.
func shapesOf(t *types.Type, seen map[*types.Type]bool, shapes []*types.Type) []*types.Type {
	if t == nil || seen[t] {
		return shapes
	}
	seen[t] = true
	switch {
	case t.Shape == t:
		return append(shapes, t)
	case t.Shape != nil:
		return shapesOf(t.Shape, seen, shapes)
	case t.Kind != types.Struct:
		return shapesOf(t.Elem, seen, shapes)
	}
	for _, f := range t.Fields {
		if f.Slot == t.Inline {
			shapes = shapesOf(f.Type, seen, shapes)
		}
	}
	return shapes
}

func (l *columnLayout) add(steps []string, possible []*types.Type) {
	var shapes []*types.Type
	seen := map[*types.Type]bool{}
	for _, t := range possible {
		shapes = shapesOf(t, seen, shapes)
	}
	var names []string
	var own, recurs bool // the value needs a column of its own; it lies inside a value of its type
	inner := map[string][]*types.Type{}
	for _, t := range shapes {
		compound := t.Kind == types.Struct || t.Kind == types.List
		own = own || !compound && t.Kind != types.Null || t.Kind == types.Struct && len(t.Fields) == 0 && len(steps) > 0
		recurs = recurs || t.Kind != types.List && len(t.Fields) > 0 && slices.Contains(l.inside, t)
		for _, f := range t.Fields {
			if f.Role == types.Visible {
				if inner[f.Name] == nil {
					names = append(names, f.Name)
				}
				inner[f.Name] = append(inner[f.Name], f.Type)
			}
		}
	}
	const deepest = 32
	if names != nil && (recurs || len(steps) == l.depth) {
		l.columns = append(l.columns, column{steps: steps, whole: true})
		l.cut = l.cut || !recurs && l.depth < deepest
		return
	}
	if own {
		hasStruct := slices.ContainsFunc(shapes, func(t *types.Type) bool { return t.Kind == types.Struct })
		l.columns = append(l.columns, column{steps: steps, whole: names == nil, seesParts: names != nil && hasStruct})
	}
	l.inside = append(l.inside, shapes...)
	for _, name := range names {
		if l.depth == 1 || len(l.columns) <= maxColumns {
			l.add(append(slices.Clip(steps), name), inner[name])
		}
	}
	l.inside = l.inside[:len(l.inside)-len(shapes)]
}

func (s *selection) appendHeader(dst []byte) []byte {
	var names []string
	for _, f := range s.fields {
		names = append(names, f.name)
	}
	if s.fields == nil {
		if s.files {
			names = append(names, "file")
		}
		names = append(names, "frame", "time", "src", "dst", "from", "channel", "type", "size")
		if s.each {
			names = append(names, "path")
		}
		for _, c := range s.columns {
			names = append(names, c.name())
		}
		names = append(names, "error")
	}
	if s.payload {
		names = append(names, "payload")
	}
	for _, name := range names {
		dst = append(csvtext.Append(dst, name), ',')
	}
	return append(dst[:len(dst)-1], '\n')
}
