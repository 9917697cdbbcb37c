package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// combiner is the value of a flag that keeps all that it is given, as a [pflag.SliceValue] does.
type combiner interface{ combines() }

// assignmentFlags are the lists of NAME=VALUE, which take one value for each name.
var assignmentFlags = []string{"define", "set"}

// refuseRepeats makes every flag under cmd refuse a value that would replace an earlier one.
func refuseRepeats(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		_, combines := flag.Value.(combiner)
		switch {
		case isList && slices.Contains(assignmentFlags, flag.Name):
			flag.Value = &singleValue{Value: flag.Value, byName: true}
			flag.DefValue = "" // the help would show the empty list
		case !isList && !combines:
			flag.Value = &singleValue{Value: flag.Value}
		}
	})
	for _, child := range cmd.Commands() {
		refuseRepeats(child)
	}
}

// singleValue is the value of a flag that may be repeated only with the same value.
type singleValue struct {
	pflag.Value
	byName bool
	given  map[string]string // the first text for each name; without byName, the name is empty
}

func (o *singleValue) Set(text string) error {
	var name string
	if o.byName {
		name, _, _ = strings.Cut(text, "=")
		name = strings.TrimSpace(name)
	}
	first, repeated := o.given[name]
	if repeated && text == first {
		return nil
	}
	before := o.String()
	if err := o.Value.Set(text); err != nil {
		return err
	}
	switch {
	case !repeated && o.given == nil:
		o.given = map[string]string{name: text}
	case !repeated:
		o.given[name] = text
	case o.String() != before: // 64K and 65536 are one value
		return fmt.Errorf("it is already given as %q, and only one can hold", first)
	}
	return nil
}

// valueOf returns a flag's own value, without the guard of [refuseRepeats].
func valueOf(flag *pflag.Flag) pflag.Value {
	if guarded, ok := flag.Value.(*singleValue); ok {
		return guarded.Value
	}
	return flag.Value
}

// conditions is a flag whose expressions must all hold. It keeps their conjunction in *all.
type conditions struct {
	all   *string
	parts []string
}

func (*conditions) combines()        {}
func (*conditions) Type() string     { return "EXPR" }
func (c *conditions) String() string { return *c.all }

func (c *conditions) Set(text string) error {
	if text != "" && !slices.Contains(c.parts, text) {
		c.parts = append(c.parts, text)
	}
	*c.all = strings.Join(c.parts, ") && (")
	if len(c.parts) > 1 {
		*c.all = "(" + *c.all + ")"
	}
	return nil
}
