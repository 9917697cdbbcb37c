package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pktool/pktool/internal/base/terminal"
	"github.com/pktool/pktool/internal/base/textfile"
	"github.com/pktool/pktool/schema/editor"
)

func fmtCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fmt SCHEMA...",
		Short: "Give schemas the standard layout",
		Long: `Print each schema in the standard layout, or with - the one on standard input. Only white space changes.
A file with a syntax error is reported and left as it is; the others are still formatted, and the exit code is 2.`,
		Example: `  pktool fmt -w game.pks
  pktool fmt --check *.pks
  pktool fmt - < game.pks`,
		ValidArgsFunction: completeSchemas,
	}
	var write, check bool
	cmd.Flags().BoolVarP(&write, "write", "w", false, "rewrite each file, keeping its encoding and line ends")
	cmd.Flags().BoolVar(&check, "check", false, "name each file that would change, and exit 1 if there is one")

	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		switch {
		case len(paths) == 0:
			return usagef("name a schema, or - for standard input")
		case write && check:
			return usagef("--check changes no file, so it cannot go with -w")
		case write && slices.Contains(paths, "-"):
			return usagef("-w rewrites files, so it cannot go with -")
		}
		var failures []error
		var found error
		for _, path := range paths {
			file, err := formatFile(a, path)
			switch {
			case err != nil:
			case !write && !check:
				err = file.print(a.stdout)
			case file.changed && write:
				err = file.rewrite()
			case file.changed:
				found = errFound
				_, err = fmt.Fprintln(a.stdout, terminal.Escape(file.name))
			}
			failures = append(failures, err)
		}
		if err := errors.Join(failures...); err != nil {
			return err
		}
		return found
	}
	return cmd
}

// formattedFile is a schema in the standard layout.
type formattedFile struct {
	name, text string
	style      textfile.Style
	changed    bool
}

// mostSchemaBytes is enough to pass the limit on a schema's size, in any encoding.
const mostSchemaBytes = 32 << 20

func formatFile(a *app, path string) (*formattedFile, error) {
	name, input := "<stdin>", a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the schema: %w", err)
		}
		defer file.Close()
		name, input = path, file
	}
	saved, err := io.ReadAll(io.LimitReader(input, mostSchemaBytes))
	if err != nil {
		return nil, fmt.Errorf("cannot read the schema: %w", err)
	}
	text, style, err := textfile.Decode(saved)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, err)
	}
	formatted, err := editor.Format(name, text)
	return &formattedFile{name, formatted, style, formatted != text}, err
}

func (f *formattedFile) print(w io.Writer) error {
	text := f.text
	if terminal.IsTerminal(w) {
		text = escapeLines(text)
	}
	_, err := io.WriteString(w, text)
	return err
}

func (f *formattedFile) rewrite() error {
	saved, err := f.style.Encode(f.text)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.name, err)
	}
	return writeFile(f.name, nil, func(w io.Writer) error {
		_, err := io.WriteString(w, saved)
		return err
	})
}
