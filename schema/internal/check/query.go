package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// query is the state of a query that is being checked.
type query struct {
	subjects []*types.Expr // whose fields may be named bare, outermost first
	loops    []*types.Expr // an Any, still without its condition, for each list that a path went through
	slots    int           // the Item slots in use: the message's, and one for each loop so far
}

// Query checks the parts of a query over messages of the root types. An empty part is left out.
func (c *Checker) Query(roots []*types.Type, each, where string, values []string) (*types.Query, error) {
	c.errors = &syntax.Errors{}
	var rootFields []*types.Field
	for _, root := range roots {
		rootFields = append(rootFields, &types.Field{Type: root})
	}
	message := c.ofFields(&types.Expr{Op: types.Item, Source: "the message"}, rootFields)
	state := &query{subjects: []*types.Expr{message}, slots: 1}
	result := &types.Query{}
	part := func(flag, text string, check func(*scope, *syntax.Expr) *types.Expr) *types.Expr {
		s := c.flagScope(flag, text)
		s.query = state
		written := syntax.ParseExpr(s.source, c.errors)
		if written != nil {
			return check(s, written)
		}
		return invalid
	}
	if each != "" {
		result.Each = part("--each", each, func(s *scope, w *syntax.Expr) *types.Expr {
			subject := c.expr(s, w, nil)
			if itemFields(subject) != nil {
				subject = c.loopOver(s, subject)
			}
			if subject != invalid && !onWire(subject) {
				return c.failExpr(s, w.Span, "--each takes the path of a list or a field")
			}
			c.pushSubject(s, subject)
			return state.wrap(types.Each, subject)
		})
	}
	if where != "" && !c.errors.Any() {
		result.Where = part("--where", where, c.condition)
	}
	for _, text := range values {
		result.Values = append(result.Values, part("--fields", text, func(s *scope, w *syntax.Expr) *types.Expr {
			return state.wrap(types.Each, c.expr(s, w, nil))
		}))
	}
	result.Slots = state.slots
	return result, c.errors.Err()
}

// wrap puts e inside an Any, an All or an Each for every pending loop.
func (q *query) wrap(op types.Op, e *types.Expr) *types.Expr {
	for _, some := range slices.Backward(q.loops) {
		if e != invalid {
			some.Op, some.Y, some.Source = op, e, e.Source
			some.Cost = some.X.Cost + e.Cost
			e = some
		}
	}
	q.loops = nil
	return e
}

// condition checks a bool in a query. It holds if it does for any item of the lists that its paths go through.
func (c *Checker) condition(s *scope, w *syntax.Expr) *types.Expr {
	outer := s.query.loops
	s.query.loops = nil
	named := c.expr(s, w, nil)
	e := c.throughLists(s, named)
	switch {
	case e == invalid || e.Class == types.BoolClass:
	case e.Class == types.NodeClass || e.Op == types.Meta && e.Text == "$error":
		e = compareWithNull(e, types.NotEqual)
	case isMemberOrOptional(named):
		what := e.Class.String()
		if e != named {
			what = "a list"
		}
		e = c.failExprf(s, w.Span, "%s is %s, not a bool (did you mean present(%[1]s)?)", named.Source, what)
	}
	e = s.query.wrap(types.Any, c.coerce(s, w.Span, e, types.BoolClass))
	s.query.loops = outer
	return e
}

// isMemberOrOptional reports whether e names a member of a union or a field that may be null.
func isMemberOrOptional(e *types.Expr) bool {
	isUnion := func(t *types.Type) bool { return t.Kind == types.Union }
	isNullable := func(f *types.Field) bool { return f.Type.Nullable }
	return e.Op == types.Select && (slices.ContainsFunc(e.X.Types, isUnion) || slices.ContainsFunc(e.Fields, isNullable))
}

// throughLists returns x or, if x is a list in a query, some item of it.
func (c *Checker) throughLists(s *scope, x *types.Expr) *types.Expr {
	if s.query == nil {
		return x
	}
	alwaysList := func(e *types.Expr) bool { return len(e.Types) > 0 && len(itemFields(e)) == len(e.Types) }
	for depth := 0; alwaysList(x) && depth < maxListDepth; depth++ {
		x = c.loopOver(s, x)
	}
	return x
}

// loopOver returns an item of a list. Paths through the same list in one comparison mean the same item.
func (c *Checker) loopOver(s *scope, list *types.Expr) *types.Expr {
	q := s.query
	at := slices.IndexFunc(q.loops, func(some *types.Expr) bool {
		return some.X.Source == list.Source && slices.Equal(some.X.Types, list.Types)
	})
	if at < 0 {
		at = len(q.loops)
		q.loops = append(q.loops, &types.Expr{Op: types.Any, Class: types.BoolClass, X: list, Slot: q.slots})
		q.slots++
	}
	fields := itemFields(list)
	for _, t := range list.Types {
		if t.Kind == types.Struct || t.Kind == types.Union {
			fields = append(fields, &types.Field{Type: t})
			q.loops[at].OrSelf = true
		}
	}
	return c.ofFields(&types.Expr{Op: types.Item, Slot: q.loops[at].Slot, Source: list.Source, Cost: 1}, fields)
}

// pushSubject brings a subject's fields into scope, and behind them those of the items that its path went through.
func (c *Checker) pushSubject(s *scope, subject *types.Expr) {
	for _, some := range s.query.loops {
		s.query.subjects = append(s.query.subjects, c.loopOver(s, some.X))
	}
	s.query.subjects = append(s.query.subjects, subject)
}

// quantifier checks any(list, condition) and all(list, condition).
func (c *Checker) quantifier(s *scope, w *syntax.Expr, name string) *types.Expr {
	q := s.query
	if q == nil {
		return c.failExpr(s, w.Span, name+" works in queries only")
	}
	outer := q.loops
	q.loops = nil
	defer func() { q.loops = outer }()
	item := c.expr(s, w.Args[0], nil)
	if itemFields(item) != nil {
		item = c.loopOver(s, item)
	}
	if item == invalid {
		return invalid
	}
	if q.loops == nil {
		return c.failExpr(s, w.Args[0].Span, item.Source+" is not a list")
	}
	depth := len(q.subjects)
	c.pushSubject(s, item)
	condition := c.condition(s, w.Args[1])
	q.subjects = q.subjects[:depth]
	if name == "all" {
		return q.wrap(types.All, condition)
	}
	return q.wrap(types.Any, condition)
}

// subjectField returns the field of the innermost subject that has the name, or nil. `it` is the subject itself.
func (c *Checker) subjectField(s *scope, w *syntax.Expr) *types.Expr {
	subjects := s.query.subjects
	for _, subject := range slices.Backward(subjects) {
		e := c.selectField(subject, w.Text)
		if e != nil {
			return e
		}
	}
	root := subjects[0]
	if itemFields(root) != nil && len(subjects) == 1 {
		e := c.selectField(c.ofFields(&types.Expr{}, itemFields(root)), w.Text)
		if e != nil {
			return c.selectField(c.loopOver(s, root), w.Text)
		}
	}
	if w.Text == "it" {
		return clone(subjects[len(subjects)-1])
	}
	return nil
}

func (c *Checker) subjectNames(s *scope) (names []string) {
	for _, subject := range slices.Backward(s.query.subjects) {
		names = append(names, c.fieldsIn(subject)...)
	}
	return names
}

// suggestInQuery suggests what a query meant by a name that is not in scope: a field elsewhere, or a key of the records.
func (c *Checker) suggestInQuery(s *scope, name string) string {
	if s.query == nil {
		return ""
	}
	if name == "value" {
		return ": a query names a message's fields directly, so leave out value."
	}
	_, known := metaClasses["$"+name]
	if known || name == "from" || name == "channel" {
		return cmp.Or(c.suggestPath(s, name), " (did you mean $"+name+"?)")
	}
	return c.suggestPath(s, name)
}

// suggestPath suggests the shortest path from the innermost subject to a field with a name.
func (c *Checker) suggestPath(s *scope, name string) string {
	type step struct {
		shape *types.Type
		path  string
	}
	var queue []step
	seen := map[*types.Type]bool{}
	for _, shape := range s.query.subjects[len(s.query.subjects)-1].Types {
		queue = append(queue, step{shape, ""})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, f := range queue[0].shape.Fields {
			path := strings.Trim(queue[0].path+"."+f.Name, ".")
			if f.Name == name {
				return " (did you mean " + path + "?)"
			}
			for _, shape := range c.shapes(f.Type) {
				if !seen[shape] {
					seen[shape] = true
					queue = append(queue, step{shape, path})
				}
			}
		}
	}
	return ""
}

var metaClasses = map[string]types.Class{
	"$frame": types.IntClass, "$size": types.IntClass, "$copy": types.IntClass, "$loop": types.IntClass, "$error": types.IntClass,
	"$time": types.FloatClass, "$elapsed": types.FloatClass, "$type": types.TextClass, "$file": types.TextClass,
	"$src": types.TextClass, "$src.ip": types.TextClass, "$src.port": types.IntClass,
	"$dst": types.TextClass, "$dst.ip": types.TextClass, "$dst.port": types.IntClass,
	"$error.kind": types.IntClass, "$error.path": types.TextClass,
	"$error.message": types.TextClass, "$error.bit": types.IntClass,
}

// queryMetas are the $names that an error offers.
var queryMetas = []string{
	"$frame", "$time", "$elapsed", "$size", "$src", "$dst", "$from", "$channel", "$error", "$type", "$file", "$root",
}

func (c *Checker) queryMeta(s *scope, w *syntax.Expr, e *types.Expr) *types.Expr {
	if e.Text == "$root" {
		root := clone(s.query.subjects[0])
		root.Source = e.Text
		return root
	}
	var known bool
	e.Class, known = metaClasses[e.Text]
	if !known {
		suggestion := spelling.Suggest(e.Text, queryMetas)
		return c.failExprf(s, w.Span, "unknown name %s%s; a query can use %s", e.Text, suggestion, strings.Join(queryMetas, ", "))
	}
	if e.Text == "$error" || e.Text == "$error.kind" {
		e.Text, e.Types = "$error", []*types.Type{types.ErrorKindType}
	}
	return e
}

// metaPart returns a name such as $src.port, or nil if w is not one.
func (c *Checker) metaPart(s *scope, w *syntax.Expr) *types.Expr {
	_, known := metaClasses[w.Path()]
	if !known || s.query == nil {
		return nil
	}
	return c.queryMeta(s, w, &types.Expr{Op: types.Meta, Text: w.Path()})
}
