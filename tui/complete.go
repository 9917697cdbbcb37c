package tui

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pktool/pktool/schema/types"
)

var (
	metaNames = []string{
		"$frame", "$time", "$elapsed", "$size", "$src", "$src.ip", "$src.port", "$dst", "$dst.ip", "$dst.port",
		"$from", "$channel", "$type", "$file", "$error", "$error.kind", "$error.path", "$error.message", "$error.bit",
	}
	// What may come before a word: a comparison with a path, and the list of an any or an all that is still open.
	lastWord     = regexp.MustCompile(`[\pL\d_$.]*$`)
	comparedWith = regexp.MustCompile(`([\pL\d_$.]+)\s*[=!]=\s*$`)
	quantified   = regexp.MustCompile(`\b(?:any|all)\(\s*([\pL\d_.]+)\s*,[^)]*$`)
)

// complete returns the last word of the start of a query, and the names that it may be the start of.
func complete(roots []*types.Type, before string) (typed string, words []string) {
	typed = lastWord.FindString(before)
	head := strings.TrimSuffix(before, typed)
	if strings.Count(head, `"`)%2 == 1 {
		return "", nil
	}
	list := quantified.FindStringSubmatch(head)
	if list != nil {
		roots = append(shapesAt(roots, list[1]), roots...)
	}
	compared := comparedWith.FindStringSubmatch(head)
	dot := strings.LastIndexByte(typed, '.')
	if compared != nil {
		words = valuesOf(roots, compared[1])
	} else if dot >= 0 && typed[0] != '$' {
		words = namesIn(shapesAt(roots, typed[:dot]))
		typed = typed[dot+1:]
	} else {
		words = append(namesIn(shapesAt(roots, "")), metaNames...)
	}
	if slices.Contains(words, typed) {
		return typed, nil
	}
	return typed, slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
}

// shapesAt returns the types that a dotted path may lead to, through any lists.
func shapesAt(from []*types.Type, dotted string) (shapes []*types.Type) {
	name, rest, _ := strings.Cut(dotted, ".")
	for _, t := range from {
		const deepestList = 8
		shape := t.Shape
		for depth := 0; shape != nil && shape.Kind == types.List && depth < deepestList; depth++ {
			shape = shape.Fields[0].Type.Shape
		}
		if shape != nil && !slices.Contains(shapes, shape) {
			shapes = append(shapes, shape)
		}
	}
	if name == "" {
		return shapes
	}
	var next []*types.Type
	for _, shape := range shapes {
		for _, f := range shape.Fields {
			if f.Name == name && f.Type != nil {
				next = append(next, f.Type)
			}
		}
	}
	return shapesAt(next, rest)
}

func namesIn(shapes []*types.Type) (names []string) {
	for _, shape := range shapes {
		for _, f := range shape.Fields {
			if f.Name != "" && f.Role == types.Visible && !slices.Contains(names, f.Name) {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// valuesOf returns the named values that a path may have.
func valuesOf(roots []*types.Type, dotted string) (names []string) {
	shapes := shapesAt(roots, dotted)
	switch dotted {
	case "$from":
		shapes = []*types.Type{types.SenderType}
	case "$error", "$error.kind":
		shapes = []*types.Type{types.ErrorKindType}
	}
	for _, shape := range shapes {
		members := shape.Members
		if shape.Kind == types.Bool {
			members = []types.Member{{Name: "true"}, {Name: "false"}}
		}
		for _, member := range members {
			if !slices.Contains(names, member.Name) {
				names = append(names, member.Name)
			}
		}
	}
	return names
}
