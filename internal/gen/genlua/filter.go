package genlua

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/gen"
	"github.com/pktool/pktool/schema/types"
)

// filter is one of Wireshark's filter fields. The fields of one name in the instances of a type, or in its branches, share it
// as far as their values are of one kind.
type filter struct {
	filterKey
	plan.Range             // of an integer, over all those fields
	shape      *types.Type // of the first of them
	typeName   string
	name       string // as a filter writes it
	view       string
}

type filterKey struct{ owner, field, viewKey string }

// filters are those of a dissector, in the order of their first use.
type filters struct {
	all   []*filter
	byKey map[filterKey]*filter
	users []filterUser
}

// filterUser is a field of the schema, with a filter for each kind of value that it can hold.
type filterUser struct {
	field   string
	filters []*filter
}

// possible is a shape that a field's value, or an item of it, may have.
type possible struct {
	shape *types.Type
	plan.Range
}

// viewKey returns what the shapes that one filter can show have in common.
func (p *printer) viewKey(shape *types.Type) string {
	if shape.Kind == types.Enum || shape.Kind == types.Union {
		return formOf(shape) + " " + p.names(shape)
	}
	return formOf(shape)
}

func (p *printer) rootField(t *types.Type) string {
	name := p.schema.NameOf(t)
	field := p.defineNew("nodes.field{name = " + quote(name) + "}")
	p.useFilters(field, filterKey{field: name}, t.Name, p.possibleOf(&types.Field{Type: t}))
	return field
}

// addFilters gives a field its filters, unless the tree leaves it out.
func (p *printer) addFilters(owner *types.Type, f *types.Field) {
	packed := owner.Kind == types.Struct && owner.Inline >= 0 && owner.Shape != nil && owner.Shape.Class() != types.NodeClass
	if f.Slot < 0 || f.Let && f.Role != types.Visible || isInline(owner, f) || packed {
		return
	}
	name := p.schema.NameOf(owner)
	if name == owner.Name {
		name = cmp.Or(owner.Declaration, name)
	}
	p.useFilters(p.fields[f], filterKey{owner: name, field: f.Name}, f.Type.Name, p.possibleOf(f))
}

func (p *printer) useFilters(field string, key filterKey, typeName string, values []possible) {
	user := filterUser{field: field}
	for _, value := range values {
		key.viewKey = p.viewKey(value.shape)
		shared := p.filters.byKey[key]
		if shared == nil {
			shared = &filter{filterKey: key, Range: value.Range, shape: value.shape, typeName: typeName}
			p.filters.byKey[key] = shared
			p.filters.all = append(p.filters.all, shared)
		}
		shared.Range = shared.Union(value.Range)
		if !slices.Contains(user.filters, shared) {
			user.filters = append(user.filters, shared)
		}
	}
	p.filters.users = append(p.filters.users, user)
}

// possibleOf looks through wrappers, lists and the structs that stand for a field.
func (p *printer) possibleOf(field *types.Field) (found []possible) {
	if field.Type == types.NullType {
		return []possible{{shape: types.NullType}}
	}
	seen := map[*types.Type]bool{nil: true}
	var addType func(*types.Type)
	addField := func(f *types.Field) {
		switch {
		case !f.Let || f.Typed || f.Type.Kind == types.Enum:
			addType(f.Type)
		case f.Value.Class == types.IntClass:
			found = append(found, possible{types.IntType, plan.LowerAtEnd(p.owners[f], f.Value).Range})
		default:
			for _, t := range slices.Concat(f.Value.Types, []*types.Type{f.Type}) {
				addType(t)
			}
		}
	}
	addType = func(t *types.Type) {
		if seen[t] {
			return
		}
		seen[t] = true
		switch {
		case t.Kind == types.Native: // it is not read
		case t.Kind == types.Struct && t.Inline >= 0:
			for _, f := range t.Fields {
				if f.Slot == t.Inline {
					addField(f)
				}
			}
		case formOf(t) == "null":
			addType(t.Elem)
		case t.Kind == types.List:
			found = append(found, possible{shape: t})
			addType(t.Fields[0].Type)
		default:
			found = append(found, possible{t, rangeOf(t)})
		}
	}
	addField(field)
	return found
}

// rangeOf returns the range of an integer, or of a union's tag.
func rangeOf(shape *types.Type) (r plan.Range) {
	if shape.Kind != types.Union {
		return plan.RangeOf(shape)
	}
	for _, member := range shape.Members {
		r = r.Union(plan.Range{Min: member.Value, Max: member.Value})
	}
	if shape.Default != nil {
		return plan.RangeOf(shape.Default.Type.Fields[0].Type.Shape)
	}
	return r
}

// kind returns the name of Wireshark's type for a filter.
func (f *filter) kind() string {
	switch formOf(f.shape) {
	case "bool":
		return "boolean"
	case "float":
		return "double"
	case "string":
		return "string"
	case "bytes", "bitstring":
		return "bytes"
	case "list":
		return "uint32"
	case "integer", "union":
		return integerKind(f.Range)
	}
	return "none"
}

func integerKind(r plan.Range) string {
	switch {
	case r.Within(types.Int{}, types.Signed(math.MaxUint32)):
		return "uint32"
	case r.Within(types.Signed(math.MinInt32), types.Signed(math.MaxInt32)):
		return "int32"
	case r.Natural():
		return "uint64"
	}
	return "int64"
}

var notInFilter = regexp.MustCompile(`[^A-Za-z0-9_.]+`)

// filterName joins the parts of a name, in the characters that Wireshark allows.
func filterName(parts ...string) string {
	var words []string
	for word := range strings.SplitSeq(strings.Join(parts, "."), ".") {
		if word != "" {
			words = append(words, cmp.Or(strings.Join(strings.Fields(notInFilter.ReplaceAllString(word, " ")), "_"), "_"))
		}
	}
	return strings.Join(words, ".")
}

// nameFilters gives a field's name to its first kind of value. The others, and the count of a list, get a word after it.
func (p *printer) nameFilters() {
	taken := gen.NewNamespace()
	for _, own := range strings.Fields("bytes json undecoded error error.kind error.path error.bit error.message") {
		taken.Claim(p.name + "." + own)
	}
	named := map[filterKey]bool{}
	for _, f := range p.filters.all {
		key := filterKey{owner: f.owner, field: f.field}
		if !named[key] && f.shape.Kind != types.List {
			named[key] = true
			f.name = taken.Claim(filterName(p.name, f.owner, f.field))
		}
	}
	for _, f := range p.filters.all {
		word := cmp.Or(f.shape.Declaration, formOf(f.shape))
		if f.shape.Kind == types.List {
			word = "count"
		}
		if f.name == "" {
			f.name = taken.Claim(filterName(p.name, f.owner, f.field, word))
		}
	}
}

// defineViews comes last, when all the fields that share a filter are known.
func (p *printer) defineViews() {
	p.nameFilters()
	for _, f := range p.filters.all {
		names := null
		if f.shape.Kind == types.Enum || f.shape.Kind == types.Union {
			names = p.names(f.shape)
		}
		label, description := cmp.Or(gen.Comment(f.field), "_"), gen.Comment(f.typeName)
		f.view = p.defineNew(callText("view.new", quote(f.kind()), quote(f.name), quote(label), quote(description), names))
	}
	for _, user := range p.filters.users {
		var views []string
		for _, f := range user.filters {
			views = append(views, entry(quote(f.viewKey), f.view))
		}
		p.assign(user.field+".views", braced(views))
	}
}
