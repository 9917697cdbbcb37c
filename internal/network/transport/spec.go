package transport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/base/spelling"
)

// Forms lists the transports as a user writes them. Any integer type may stand for the u16, and any type for Frame.
func Forms() (forms []string) {
	for _, row := range rows {
		forms = append(forms, row.Name)
		for _, option := range row.Options {
			forms = append(forms, row.Name+"("+option+")")
		}
		if row.Name == "tcp" {
			forms = append(forms, "tcp(u16)", "stream(Frame)")
		}
	}
	return forms
}

// Split returns a spec's name in lower case, and the text between its parentheses: "tcp" and "u16" for "TCP( u16 )".
func Split(spec string) (name, argument string) {
	name, rest, _ := strings.Cut(strings.TrimSpace(spec), "(")
	return strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(strings.TrimSuffix(rest, ")"))
}

// specOf writes a transport with those of the options that are not empty.
func specOf(name string, options ...string) string {
	options = slices.DeleteFunc(options, func(option string) bool { return option == "" })
	if len(options) == 0 {
		return name
	}
	return name + "(" + strings.Join(options, ",") + ")"
}

// Parse returns the row of a built-in transport, and the options that a spec gives it, in lower case.
func Parse(spec string) (row *Row, options []string, err error) {
	name, argument := Split(spec)
	row = Find(spec)
	switch {
	case strings.Count(spec, "(") != strings.Count(spec, ")"):
		return nil, nil, fmt.Errorf("transport %q has unbalanced parentheses", spec)
	case row == nil:
		return nil, nil, fmt.Errorf("unknown transport %s%s; the transports are %s, or a type that has a @deliver",
			name, spelling.Suggest(name, Forms()), strings.Join(Forms(), ", "))
	case argument == "":
		return row, nil, nil
	case name == "tcp":
		return nil, nil, fmt.Errorf("transport %q needs the type of its length prefix, as in tcp(u16)", spec)
	case row.Options == nil:
		return nil, nil, fmt.Errorf("transport %s takes no options, but has %q", name, argument)
	}
	for option := range strings.SplitSeq(strings.ToLower(argument), ",") {
		option = strings.TrimSpace(option)
		if !slices.Contains(row.Options, option) {
			return nil, nil, fmt.Errorf("transport %s has no option %q%s; its options are %s",
				name, option, spelling.Suggest(option, row.Options), strings.Join(row.Options, ", "))
		}
		options = append(options, option)
	}
	if row.reader != nil {
		_, err = row.reader(&pool{}, options)
	}
	return row, options, err
}
