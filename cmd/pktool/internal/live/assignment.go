package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/types"
)

// assignment is one --set.
type assignment struct {
	text    string
	targets *fieldSet
	values  *fieldSet // nil for a literal
	literal []byte    // JSON
	used    bool
}

func newAssignment(s *schema.Schema, root *types.Type, text string) (*assignment, error) {
	path, value, _ := strings.Cut(text, "=")
	value = strings.TrimSpace(value)
	if value == "" {
		return nil, fmt.Errorf("--set takes PATH=EXPR, and %q has no expression", text)
	}
	a := &assignment{text: text}
	var err error
	a.targets, err = newFieldSet(s, root, "--set", path)
	if err != nil {
		return nil, err
	}
	switch {
	case json.Valid([]byte(value)):
		a.literal = []byte(value)
	case namesMember(a.targets.query.Values[0], value):
		a.literal = strconv.AppendQuote(nil, value)
	default:
		a.values, err = newValueSet(s, root, "--set", value)
	}
	return a, err
}

// namesMember reports whether a word is a member of the enum that a path leads to.
func namesMember(path *types.Expr, word string) bool {
	for path.Op == types.Each {
		path = path.Y
	}
	return slices.ContainsFunc(path.Types, func(t *types.Type) bool {
		return t.Kind == types.Enum && slices.ContainsFunc(t.Members, func(m types.Member) bool { return m.Name == word })
	})
}

// apply adds the new JSON of each target to replacements. Every expression sees the message as it was recorded.
func (a *assignment) apply(root codec.Node, envelope *codec.Envelope, replacements map[codec.Node][]byte) error {
	var targets []codec.Node
	perItem := a.values != nil && a.values.query.Values[0].Op == types.Each
	err := a.targets.each(root, envelope, func(n codec.Node) {
		if perItem && n.Type().Kind == types.List {
			targets = slices.AppendSeq(targets, n.Items())
		} else {
			targets = append(targets, n)
		}
	})
	if err != nil {
		return errors.New(err.Message)
	}
	if len(targets) == 0 {
		return nil
	}
	values := [][]byte{a.literal}
	if a.values != nil {
		values = nil
		err := a.values.each(root, envelope, func(n codec.Node) { values = append(values, n.AppendJSON(nil)) })
		if err != nil {
			return errors.New(err.Message)
		}
	}
	if len(values) == 0 || perItem && len(values) != len(targets) {
		have, want := terminal.Plural(len(values), "value"), terminal.Plural(len(targets), "field")
		return fmt.Errorf("the expression gives %s for %s", have, want)
	}
	for i, target := range targets {
		field := target.Field()
		if field.Computed() || field.Role != types.Visible {
			return fmt.Errorf("the schema computes %s, so it cannot be set", target.Path())
		}
		replacements[target] = values[min(i, len(values)-1)]
	}
	a.used = true
	return nil
}
