// Package gen holds what the printers of generated code have in common. Each language has a package below it.
package gen

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema"
)

// Options say what to generate.
type Options struct {
	Package string   // or the namespace
	Source  string   // the schema's name, for the header
	Types   []string // generate these and what they need; if there are none, all that the main file declares
	Harness bool     // add a main that reads the protocol's messages for `fuzz --persistent`
}

// Build returns the program of some types. The error names each thing that cannot be generated in a language.
func Build(s *schema.Schema, names []string, language string) (*code.Program, error) {
	program, err := code.Build(s, names)
	refusals, refused := errors.AsType[code.Refusals](err)
	if !refused {
		return program, err
	}
	var lines []string
	for _, r := range refusals {
		lines = append(lines, Comment(r.Where+": "+r.Reason))
	}
	return nil, errors.New("cannot generate " + language + " for:\n  " + strings.Join(lines, "\n  "))
}

// Comment makes text safe on one line of a comment.
func Comment(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// Namespace hands out names that differ from each other.
type Namespace map[string]int

// NewNamespace returns a namespace in which some names are taken.
func NewNamespace(reserved ...string) Namespace {
	n := Namespace{}
	for _, name := range reserved {
		n.Claim(name)
	}
	return n
}

// Claim returns name or, if that is taken, name with a number after it.
func (n Namespace) Claim(name string) string {
	for free := name; ; free = name + strconv.Itoa(n[name]) {
		if n[free] == 0 {
			n[free] = 1
			return free
		}
		n[name]++
	}
}
