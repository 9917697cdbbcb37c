package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/schema"
	"github.com/pktool/pktool/schema/codec"
	"github.com/pktool/pktool/schema/lib"
)

// schemaFlags choose a schema and change it. Commands that read messages have them through [inputFlags].
type schemaFlags struct {
	app       *app
	path      string
	root      string
	defines   []string
	transport string // addSchemaFlags adds no flag for it
}

// addSchemaFlags adds -s, -t and -D.
func addSchemaFlags(a *app, cmd *cobra.Command) *schemaFlags {
	f := &schemaFlags{app: a}
	flags := cmd.Flags()
	flags.StringVarP(&f.path, "schema", "s", "",
		"the schema: a .pks `FILE`, a library's name, or auto to find that from the capture")
	flags.StringVarP(&f.root, "type", "t", "", "the `TYPE` of every message, in place of the protocol's")
	flags.StringArrayVarP(&f.defines, "define", "D", nil, "give a constant another value, as `NAME=VALUE`")
	complete(cmd, "schema", completeSchemas)
	complete(cmd, "type", f.completeTypes)
	return f
}

func (f *schemaFlags) options() (schema.Options, error) {
	options := schema.Options{Root: f.root, Transport: f.transport, Natives: f.app.natives, Defines: map[string]string{}}
	for _, define := range f.defines {
		name, value, ok := strings.Cut(define, "=")
		if !ok {
			return options, usagef("-D takes NAME=VALUE, and %q has no value", define)
		}
		options.Defines[strings.TrimSpace(name)] = value
	}
	return options, nil
}

// load returns the schema of -s or, without that flag, one that declares nothing.
func (f *schemaFlags) load() (*schema.Schema, error) {
	options, err := f.options()
	switch {
	case err != nil:
		return nil, err
	case f.isAuto():
		return nil, errAutoNeedsCapture
	case f.path != "":
		return schema.Load(f.path, options)
	case len(f.defines) > 0:
		return nil, usagef("-D changes a schema's constant, but there is no schema: name one with -s")
	}
	return schema.Parse("", "", options)
}

// require is load for a command that has only these flags, and cannot do without a schema.
func (f *schemaFlags) require() (*schema.Schema, error) {
	if f.path == "" {
		return nil, errNoSchema
	}
	return f.load()
}

// requireNamed is require for a command whose one argument may name the schema in place of -s.
func (f *schemaFlags) requireNamed(args []string) (*schema.Schema, error) {
	if len(args) == 0 {
		return f.require()
	}
	if f.path != "" {
		return nil, usagef("name the schema once, with or without -s")
	}
	f.path = args[0]
	return f.require()
}

var errNoSchema = usagef("this needs a schema: name one with -s FILE")

func libraryNames() (names []string) {
	for _, library := range lib.All() {
		names = append(names, library.Name)
	}
	return names
}

func completeSchemas(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"pks"}, cobra.ShellCompDirectiveFilterFileExt
}

func (f *schemaFlags) completeTypes(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if loaded, err := schema.Load(f.path, schema.Options{Natives: f.app.natives}); err == nil {
		for _, declared := range loaded.Declared {
			names = append(names, declared.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// limitFlags raise or lower the bounds on one message, and on the tables.
type limitFlags struct {
	depth, values int
	size, tables  int // bytes
}

func addLimitFlags(cmd *cobra.Command) *limitFlags {
	f := &limitFlags{
		depth:  codec.DefaultDepth,
		values: codec.DefaultValues,
		size:   codec.DefaultSize,
		tables: codec.DefaultTableSize,
	}
	cmd.Flags().Var(sizeFlag{&f.size, codec.MostSize}, "max-message-size", "the largest message")
	addNumber(cmd, &f.values, "max-values", "the most values in a message", 1, codec.MostValues)
	addNumber(cmd, &f.depth, "max-depth", "the deepest nesting in a message", 1, codec.MostDepth)
	cmd.Flags().Var(sizeFlag{&f.tables, 1<<31 - 1}, "max-table-size", "the most that a schema's tables remember")
	return f
}

func (f *limitFlags) limits() codec.Limits {
	return codec.Limits{Depth: f.depth, Values: f.values, Size: f.size}
}
