package cases

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// focus is a node in the tree of the paths that --only names.
type focus struct {
	id     uint64 // differs from path to path, and is never 0
	next   map[string]*focus
	asked  bool // the path ends here, so all that is inside it is to be tested
	length bool // it is the field that gives an asked one its length
}

var listIndex = regexp.MustCompile(`\[\d*\]`)

// newFocus checks some paths. It also returns the fields at them and inside them.
func newFocus(root *types.Type, paths []string) (*focus, map[*types.Field]bool, error) {
	top := &focus{id: 1}
	asked := map[*types.Field]bool{}
	for _, path := range paths {
		names := namesOf(path)
		fields, err := resolve(root, names)
		if err != nil {
			return nil, nil, fmt.Errorf("--only %s: %w", path, err)
		}
		parent := top
		for _, name := range names[:len(names)-1] {
			parent = parent.add(name)
		}
		parent.add(names[len(names)-1]).asked = true
		for _, f := range fields {
			markInside(f, asked)
			for _, count := range countsOf(f) {
				parent.add(count.Name).length = true
			}
		}
	}
	return top, asked, nil
}

// namesOf splits a path. An index stands for every item of its list.
func namesOf(path string) []string {
	return strings.Split(strings.TrimPrefix(listIndex.ReplaceAllString(path, ""), "."), ".")
}

func (f *focus) add(name string) *focus {
	if f.next == nil {
		f.next = map[string]*focus{}
	}
	if f.next[name] == nil {
		f.next[name] = &focus{id: mix(f.id, uint64(len(f.next))) | 1}
	}
	return f.next[name]
}

// resolve returns the fields at a path, of which there are several if branches share a name.
func resolve(root *types.Type, names []string) ([]*types.Field, error) {
	fields := []*types.Field{{Type: root}}
	for i, name := range names {
		var inner []*types.Field
		seen := map[*types.Type]bool{}
		for _, f := range fields {
			inner = appendNamed(inner, f.Type, seen)
		}
		fields = slices.DeleteFunc(slices.Clone(inner), func(f *types.Field) bool { return f.Name != name })
		if len(fields) > 0 {
			continue
		}
		owner := "the message"
		if i > 0 {
			owner = strings.Join(names[:i], ".")
		}
		return nil, fmt.Errorf("%s has no field %q%s", owner, name, suggest(root, names, inner, name))
	}
	return fields, nil
}

// suggest names a field that is spelt nearly so, or else the whole path of one that lies elsewhere.
func suggest(root *types.Type, path []string, siblings []*types.Field, name string) string {
	const mostPaths = 10_000
	var names []string
	for _, f := range siblings {
		names = append(names, f.Name)
	}
	near := spelling.Suggest(name, names)
	if near != "" {
		return near
	}
	paths := []string{""}
	shapes := []*types.Type{root}
	for i := 0; i < len(paths) && len(paths) < mostPaths; i++ {
		for _, f := range appendNamed(nil, shapes[i], map[*types.Type]bool{}) {
			paths = append(paths, strings.TrimPrefix(paths[i]+"."+f.Name, "."))
			shapes = append(shapes, f.Type)
		}
	}
	whole := spelling.Suggest(strings.Join(path, "."), paths)
	if whole != "" {
		return whole
	}
	return spelling.Suggest(name, paths)
}

// appendNamed appends the fields that may be the next step of a path, through lists and wrappers.
func appendNamed(fields []*types.Field, t *types.Type, seen map[*types.Type]bool) []*types.Field {
	if t == nil || seen[t] || t.Kind == types.Quat {
		return fields
	}
	seen[t] = true
	if t.Kind != types.Union {
		fields = appendNamed(fields, t.Elem, seen)
	}
	for _, f := range t.Fields {
		if hasNode(t, f) {
			fields = append(fields, f)
		} else if !f.Let && !f.Local {
			fields = appendNamed(fields, f.Type, seen)
		}
	}
	return fields
}

// markInside marks a field and all that may be inside it.
func markInside(f *types.Field, marked map[*types.Field]bool) {
	if marked[f] {
		return
	}
	marked[f] = true
	for _, inner := range appendNamed(nil, f.Type, map[*types.Type]bool{}) {
		markInside(inner, marked)
	}
}

// countsOf returns the fields that the length of a field is taken from.
func countsOf(f *types.Field) (counts []*types.Field) {
	for t := range wrappers(f.Type) {
		t.Length.Count.Walk(func(x *types.Expr) bool {
			counts = append(counts, x.Fields...)
			return true
		})
	}
	return counts
}

// nodes yields the nodes of a value that are at the paths, inside them or on the way to them, each with its focus.
func (f *focus) nodes(v *codec.Value) iter.Seq2[codec.Node, *focus] {
	return func(yield func(codec.Node, *focus) bool) { f.descend(v.Root(), yield) }
}

func (f *focus) descend(n codec.Node, yield func(codec.Node, *focus) bool) bool {
	if !yield(n, f) {
		return false
	}
	for child := range n.Children() {
		at := f
		field := child.Field()
		if !f.mutable() && field.Name != "" && field.Role <= types.Hidden {
			at = f.next[field.Name]
		}
		if at != nil && !at.descend(child, yield) {
			return false
		}
	}
	return true
}

// mutable reports whether the run may change what is here.
func (f *focus) mutable() bool { return f != nil && (f.asked || f.length) }

// byNode returns the focus of each node of a value, by its index, and nil for those that are off the paths.
func (f *focus) byNode(v *codec.Value) []*focus {
	places := make([]*focus, v.Len()+1) // a choice may have been for a last field that was then omitted
	for n, at := range f.nodes(v) {
		places[n.Index()] = at
	}
	return places
}

// matches reports whether a value has one of the asked fields. With no focus, every value does.
func (f *focus) matches(v *codec.Value) bool {
	if f == nil {
		return true
	}
	for _, at := range f.nodes(v) {
		if at.asked {
			return true
		}
	}
	return false
}
