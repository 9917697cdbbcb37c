package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// body is the state of a struct whose statements are being checked.
type body struct {
	owner    *types.Type
	written  []*syntax.Stmt
	inline   string                    // the field that the struct stands for, if any
	named    map[string]bool           // every field's name, in any branch
	visible  map[string][]*types.Field // the fields so far that each name may mean; none if constants rule it out
	added    []string                  // the keys of visible, in order
	slots    map[string]int
	ruledOut map[string]int // for a name that constants rule out: the Seq of the statement after its place
	stmts    []*types.Stmt  // by Seq
	spans    []syntax.Span  // by Seq
	ahead    []derived      // fields whose expressions wait for a later name
	current  *types.Stmt    // the derived field whose expression is being checked
	writing  bool           // that expression is a @write
}

type derived struct {
	stmt    *types.Stmt
	written *syntax.Expr
}

func (s *scope) hasValue(name string) bool {
	return s.values[name] != nil || s.body != nil && s.body.sees(name)
}

func (b *body) sees(name string) bool {
	_, found := b.visible[name]
	return found
}

func (b *body) show(name string, fields ...*types.Field) {
	if !b.sees(name) {
		b.added = append(b.added, name)
	}
	b.visible[name] = append(b.visible[name], fields...)
}

func fieldNames(stmts []*syntax.Stmt, into map[string]bool) map[string]bool {
	for _, stmt := range stmts {
		if stmt.Name.Text != "" {
			into[stmt.Name.Text] = true
		} else if stmt.AsField != nil {
			into[stmt.AsField.Name.Text] = true
		}
		for _, arm := range stmt.Arms {
			fieldNames(arm.Body, into)
		}
	}
	return into
}

func (c *Checker) structBody(s *scope, d *decl, t *types.Type) {
	b := &body{owner: t, named: fieldNames(d.Body, map[string]bool{}), visible: map[string][]*types.Field{}, slots: map[string]int{}, ruledOut: map[string]int{}}
	s.body, b.written = b, d.Body
	if d.Inline != nil {
		b.inline = d.Inline.Text
	}
	c.spend(8 * len(b.named))
	t.Body = c.block(s, d.Body)
	for _, waiting := range b.ahead {
		c.derive(s, waiting)
	}
	for _, fields := range b.visible {
		if len(fields) > 1 {
			c.later = append(c.later, func() { markShared(fields) })
		}
	}
	if d.Inline != nil {
		c.inline(s, *d.Inline, t)
	}
	c.later = append(c.later, func() { c.schedule(s, b) }, func() { c.checkEchoes(s, b) })
}

func markShared(fields []*types.Field) {
	differ := slices.ContainsFunc(fields, func(f *types.Field) bool {
		return f.Type.Shape != fields[0].Type.Shape || f.Type.Nullable != fields[0].Type.Nullable || f.Let != fields[0].Let || f.Recover != fields[0].Recover
	})
	for _, f := range fields {
		f.Shared = differ
	}
}

// inline makes a struct stand for one of its fields, and hides the others.
func (c *Checker) inline(s *scope, name syntax.Name, t *types.Type) {
	slot, found := s.body.slots[name.Text]
	if !found && !s.body.named[name.Text] {
		c.fail(s, name.Span, t.Name+" has no field "+name.Text+spelling.Suggest(name.Text, t.Slots))
	}
	if !found {
		slot, t.Slots = len(t.Slots), append(t.Slots, name.Text)
	}
	t.Inline = slot
	for _, f := range t.Fields {
		switch {
		case f.Slot == slot:
			f.Role = types.Visible
		case f.Role == types.Visible && f.Value == nil && f.Write == nil && f.Type.Kind != types.Pad && !f.Local && found:
			c.fail(s, s.body.spans[f.Seq], fmt.Sprintf("the JSON of %s is only %s, so %s needs a value: write `= expression` or `@write(expression)`", t.Name, name.Text, f.Name))
		case f.Role == types.Visible:
			f.Role = types.Hidden
		}
	}
}

func (c *Checker) block(s *scope, written []*syntax.Stmt) (stmts []*types.Stmt) {
	b := s.body
	outer := b.ahead
	b.ahead = nil
	for _, w := range written {
		if !c.count(s, w.Span) {
			break
		}
		if w.AsField != nil && c.namesType(s, w.AsField.Type) && (w.Kind != syntax.CheckStmt || !c.isConversion(s, w.Value)) {
			w = w.AsField
		}
		stmts = append(stmts, c.stmt(s, w)...)
		c.spend(16 * min(len(b.ahead), maxChain))
		b.ahead = slices.DeleteFunc(b.ahead, func(waiting derived) bool {
			if len(b.ahead) > maxChain || b.looksAhead(s, waiting.written) {
				return false
			}
			c.derive(s, waiting)
			return true
		})
	}
	b.ahead = append(outer, b.ahead...)
	return stmts
}

// looksAhead reports whether an expression names a field that has not been declared yet.
func (b *body) looksAhead(s *scope, written *syntax.Expr) (ahead bool) {
	callees := map[*syntax.Expr]bool{}
	written.Walk(func(e *syntax.Expr) {
		callees[e.X] = e.Kind == syntax.Call
		ahead = ahead || e.Kind == syntax.Ident && !callees[e] && b.named[e.Text] && !s.hasValue(e.Text)
	})
	return ahead
}

func (b *body) newStmt(kind types.StmtKind, at syntax.Span) *types.Stmt {
	stmt := &types.Stmt{Kind: kind, Seq: len(b.stmts), Ready: -1}
	b.stmts, b.spans = append(b.stmts, stmt), append(b.spans, at)
	return stmt
}

func (c *Checker) stmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	switch w.Kind {
	case syntax.IfStmt:
		return c.ifStmt(s, w)
	case syntax.SwitchStmt:
		return c.switchStmt(s, w)
	case syntax.EditStmt:
		return c.editStmt(s, w)
	}
	stmt := s.body.newStmt(types.FieldStmt, w.Span)
	switch w.Kind {
	case syntax.FieldStmt:
		c.field(s, w, stmt)
	case syntax.LetStmt:
		c.let(s, w, stmt)
	case syntax.AlignStmt:
		stmt.Kind, stmt.Field = types.AlignStmt, c.newField(&types.Field{Name: "align", Role: types.Part, Slot: -1, Seq: stmt.Seq, Type: types.UintType})
	case syntax.PadStmt:
		stmt.Field = c.newField(&types.Field{Name: "pad", Role: types.Part, Slot: -1, Seq: stmt.Seq, Type: c.typ(s, w.Type)})
	case syntax.CheckStmt:
		stmt.Kind, stmt.Expr = types.CheckStmt, c.typed(s, w.Value, types.BoolClass)
		if stmt.Expr.Op == types.Const && stmt.Expr.Int == types.Truth(true) {
			return nil
		}
	case syntax.StoreStmt:
		c.storeStmt(s, w, stmt)
	case syntax.RestartStmt:
		stmt.Field = c.hiddenLet("$restart", stmt, &types.Expr{Op: types.Const, Class: types.BoolClass, Int: types.Truth(true), Source: "true"})
		stmt.Field.Restart = true
	default:
		c.deleteStmt(s, w, stmt)
	}
	return []*types.Stmt{stmt}
}

func (c *Checker) deleteStmt(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	target := w.Target
	if target.Kind == syntax.Index && target.X.Path() == "$world" && len(target.Args) == 1 {
		stmt.Field = c.hiddenLet("$despawn", stmt, c.expr(s, target.Args[0], nil))
		stmt.Field.Despawn = true
		return
	}
	stmt.Kind, stmt.Entry = types.DeleteStmt, c.entry(s, w.Target, true)
}

// declare makes a field visible to what follows.
func (c *Checker) declare(s *scope, name syntax.Name, stmt *types.Stmt, f *types.Field) {
	b := s.body
	f.Name, f.Seq, f.Slot, stmt.Field = name.Text, stmt.Seq, -1, c.newField(f)
	c.fieldNames[f] = name.Start
	if name.Text == "_" {
		f.Role = types.Part
		return
	}
	if strings.HasPrefix(name.Text, "_") || f.Local {
		f.Role = types.Hidden
	}
	if len(b.visible[name.Text]) > 0 {
		c.fail(s, name.Span, "there is already a field "+name.Text+"; only exclusive branches may reuse a name")
	}
	slot, known := b.slots[name.Text]
	if !known {
		slot = len(b.owner.Slots)
		b.slots[name.Text], b.owner.Slots = slot, append(b.owner.Slots, name.Text)
	}
	f.Slot, b.owner.Fields = slot, append(b.owner.Fields, f)
	b.show(name.Text, f)
}

func (c *Checker) field(s *scope, w *syntax.Stmt, stmt *types.Stmt) {
	name := w.Name.Text
	if !c.namesType(s, w.Type) && !s.hasValue(w.Type.Name) && w.Type.Name == strings.ToLower(w.Type.Name) &&
		(fixedWidth.MatchString(name) || c.typeDecl(s, name) != nil || foreignTypes[strings.TrimSuffix(name, "_t")] != "" || name == "bool") {
		c.fail(s, w.Type.Span, fmt.Sprintf("unknown type %s (the name comes first: `%[1]s %s`)", w.Type.Name, name))
	}
	attributes := c.attributes(s, w.Attributes, "clamp", "key", "local", "recover", "write", "deliver", "echo", "collection", "transient")
	f := &types.Field{Type: c.typ(s, w.Type), Clamp: attributes["clamp"] != nil, Local: attributes["local"] != nil, Recover: attributes["recover"] != nil}
	write := attributes["write"]
	if w.Name.Text == "_" && w.Value == nil && write == nil {
		f.Type = c.unchecked(s, w.Type.Span, f.Type)
	}
	deliver := attributes["deliver"]
	if deliver != nil {
		f.Deliver = c.delivery(s, w, f.Type, deliver)
	}
	echo := attributes["echo"]
	if echo != nil {
		c.echo(s, f, echo)
	}
	c.declare(s, w.Name, stmt, f)
	if f.Type.Omits || f.Type.Kind == types.Call && f.Type.Elem.Omits {
		f.Omitted = c.newField(&types.Field{Name: f.Name, Role: types.Part, Slot: -1, Seq: -1, Type: types.NullType})
	}
	if w.Target != nil {
		f.From = c.expr(s, w.Target, nil)
		c.open(f.From)
	}
	if w.Value != nil {
		f.Value = invalid
		s.body.ahead = append(s.body.ahead, derived{stmt, w.Value})
	}
	switch {
	case write != nil && (w.Value != nil || f.Local || f.Type.Kind == types.Pad):
		c.fail(s, write.Span, "@write gives a field its value, so it cannot go with =, @local or pad")
	case write != nil:
		f.Write, s.body.owner.Writes = invalid, true
		s.body.ahead = append(s.body.ahead, derived{stmt, write.Arg})
	}
	c.key(s, f, attributes["key"])
	c.markForWorld(f, attributes)
	c.later = append(c.later, func() { c.checkAttributes(s, w, f, attributes) })
}

// key makes a field its struct's key, if it has the attribute.
func (c *Checker) key(s *scope, f *types.Field, attribute *syntax.Attribute) {
	if attribute == nil {
		return
	}
	owner := s.body.owner
	if owner.Key != nil {
		c.fail(s, attribute.Span, owner.Name+" already has the key "+owner.Key.Name)
	}
	owner.Key = f
}

// unchecked returns plain bits in place of a number that some patterns of its bits are not a value of.
func (c *Checker) unchecked(s *scope, at syntax.Span, t *types.Type) *types.Type {
	if t.Kind == types.Enum {
		c.force(t)
	}
	number, isNumber := wire.ScalarOf(t)
	if !isNumber || number.Coding != wire.Fixed || number.Width == 0 || t.Kind == types.Bool || t.Kind == types.Float {
		return t
	}
	low, high := types.WidthRange(t.Width, t.Signed)
	if t.Kind == types.Integer && t.Min == low && t.Max == high {
		return t
	}
	return c.named(s, at, fmt.Sprint("u", number.Width))
}

func (c *Checker) checkAttributes(s *scope, w *syntax.Stmt, f *types.Field, attributes map[string]*syntax.Attribute) {
	class, item := types.NodeClass, f.Type.Shape
	if item != nil {
		class = item.Class()
	}
	for range maxChain {
		if item != nil && item.Kind == types.List {
			item = item.Fields[0].Type.Shape
		}
	}
	switch {
	case f.Clamp && (item == nil || item.Kind == types.Enum || item.Class() != types.IntClass && item.Class() != types.FloatClass):
		c.fail(s, attributes["clamp"].Span, "only numbers can be clamped")
	case attributes["key"] != nil && (class == types.NodeClass || f.Type.Nullable || f.Role != types.Visible):
		c.fail(s, attributes["key"].Span, "a key is a number, an enum or text that is always in JSON")
	case f.Recover && f.Type.Kind != types.Sized:
		c.fail(s, attributes["recover"].Span, "@recover needs a sized field, so that decoding knows where to go on")
	case f.Deliver != nil && (f.Role != types.Visible || f.Value != nil || f.Write != nil):
		c.fail(s, attributes["deliver"].Span, "a delivered field is in JSON, and is not computed")
	case f.Deliver != nil && f.Deliver.Cut != f.Type && f.Opened:
		c.fail(s, attributes["deliver"].Span, f.Name+" is read only once it is delivered, so an expression here can use its size but not its value")
	case f.Local && (f.Value != nil || f.From != nil):
		c.fail(s, attributes["local"].Span, "a @local field is not on the wire, and cannot have a value")
	case f.From != nil && !f.Type.Has(types.UsesBaseline):
		c.fail(s, w.Target.Span, "from names a baseline, but "+f.Type.Name+" has no delta that uses one")
	case f.From != nil && f.Type.Kind == types.Delta && len(f.From.Types) == 1 && f.Type.Shape != nil && !fits(f.From.Types[0], f.Type.Shape):
		c.fail(s, w.Target.Span, fmt.Sprintf("the baseline is %s, but the delta is of %s", f.From.Types[0].Name, f.Type.Elem.Name))
	}
}

// derive checks the expression of a constant or derived field, or of a @write.
func (c *Checker) derive(s *scope, d derived) {
	if d.stmt.Field.Write != nil {
		c.write(s, d)
		return
	}
	s.body.current = d.stmt
	d.stmt.Field.Value = c.valueOf(s, d.written, d.stmt.Field.Type)
	s.body.current = nil
	value := d.stmt.Field.Value
	if value != invalid && value.Class == types.NodeClass {
		c.fail(s, d.written.Span, "only a number, a bool or text can be derived, and "+d.stmt.Field.Type.Name+" is none of those")
	}
	c.needInRange(s, d.written.Span, value, d.stmt.Field)
	value.Walk(func(x *types.Expr) bool {
		if len(x.Types) > 1 && wire.BaseOf(x).FromInput {
			c.open(x) // an encoder reads it again as it was written, once a branch has chosen among its types
		}
		return true
	})
}

// resultType is the type under which an expression's value is kept.
func resultType(e *types.Expr) *types.Type {
	switch {
	case e == invalid:
		return types.InvalidType
	case len(e.Types) == 1 && e.Types[0].Class() == e.Class && e.Types[0].Kind != types.Pad:
		return e.Types[0]
	}
	return [...]*types.Type{types.JSONType, types.BoolType, types.IntType, types.FloatType, types.TextType}[e.Class]
}

// arms checks exclusive branches, each of which sees only its own names, and then shows the names of all.
func (c *Checker) arms(s *scope, written []syntax.Arm, stmt *types.Stmt) {
	b := s.body
	mark := len(b.added)
	var names []string
	merged := map[string][]*types.Field{}
	for i, arm := range written {
		stmt.Arms[i].Body = c.block(s, arm.Body)
		for _, name := range b.added[mark:] {
			names, merged[name] = append(names, name), append(merged[name], b.visible[name]...)
			delete(b.visible, name)
		}
		b.added = b.added[:mark]
	}
	for _, name := range names {
		if !b.sees(name) {
			b.show(name, merged[name]...)
		}
	}
}

// only checks the one branch that constants leave. The names of the others are absent.
func (c *Checker) only(s *scope, arms []syntax.Arm, taken int) []*types.Stmt {
	stmts := c.block(s, arms[taken].Body)
	c.spend(len(arms))
	for _, arm := range arms {
		for _, name := range slices.Sorted(maps.Keys(fieldNames(arm.Body, map[string]bool{}))) {
			if !s.hasValue(name) {
				s.body.show(name)
				s.body.ruledOut[name] = len(s.body.stmts)
			}
		}
	}
	return stmts
}

func (c *Checker) ifStmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	kind, condition := types.MoreStmt, (*types.Expr)(nil)
	if w.Value.Path() != "more" || s.hasValue("more") {
		kind, condition = types.IfStmt, c.typed(s, w.Value, types.BoolClass)
		if condition.Op == types.Const {
			return c.only(s, w.Arms, 1-int(condition.Int.Uint64()))
		}
	}
	stmt := s.body.newStmt(kind, w.Value.Span)
	stmt.Expr, stmt.Arms = condition, make([]types.Arm, 2)
	c.arms(s, w.Arms, stmt)
	return []*types.Stmt{stmt}
}

func (c *Checker) switchStmt(s *scope, w *syntax.Stmt) []*types.Stmt {
	subject := c.expr(s, w.Value, nil)
	if subject.Op != types.Absent && (subject.Class == types.NodeClass || subject.Class == types.FloatClass) {
		subject = c.failExpr(s, w.Value.Span, "a switch needs an integer, an enum, a bool or text; for a union, use tag("+subject.Source+")")
	}
	arms, taken := make([]types.Arm, len(w.Arms)), map[string]int{}
	for i, arm := range w.Arms {
		if _, twice := taken["default"]; arm.Values == nil && twice {
			c.fail(s, arm.Span, "this switch already has a default")
		} else if arm.Values == nil {
			taken["default"] = i
		}
		for _, written := range arm.Values {
			if subject.Op == types.Absent {
				arms[i].Values = append(arms[i].Values, subject)
				continue
			}
			value := c.needConstant(s, written, c.want(s, written.Span, c.expr(s, written, hintOf(subject)), subject.Class))
			if isDefaultMember(value) {
				c.fail(s, written.Span, value.Source+" stands for every other tag: write `default:`")
			}
			_, twice := taken[valueKey(value)]
			if twice && value != invalid {
				c.fail(s, written.Span, "there is already a case for "+constantText(value))
			}
			taken[valueKey(value)], arms[i].Values = i, append(arms[i].Values, value)
		}
	}
	if subject.Op == types.Const {
		for _, key := range []string{valueKey(subject), "default"} {
			if i, found := taken[key]; found {
				return c.only(s, w.Arms, i)
			}
		}
	}
	stmt := s.body.newStmt(types.SwitchStmt, w.Value.Span)
	stmt.Expr, stmt.Arms = subject, arms
	c.arms(s, w.Arms, stmt)
	return []*types.Stmt{stmt}
}

func valueKey(constant *types.Expr) string { return constant.Int.String() + " " + constant.Text }
