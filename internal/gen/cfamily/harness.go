package cfamily

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/compile/plan"
	"github.com/pktool/pktool/internal/compile/plan/code"
	"github.com/pktool/pktool/schema/types"
)

// This file adds a main for `fuzz --persistent`. Most of it is the file harness in a runtime's folder.

// root is a type that a harness reads.
type root struct {
	sender string // "client" or "server"
	*code.Codec
}

// roots returns the type of each sender's messages, the client's first.
func (p *printer) roots(protocol types.Protocol) (roots []root) {
	for _, from := range []types.Sender{types.Client, types.Server} {
		t := protocol.Root(from)
		if t == nil {
			t = protocol.Root(types.UnknownSender)
		}
		at := slices.IndexFunc(p.Wanted, func(d code.Declaration) bool { return d.Codec() != nil && d.Codec().Type == t })
		roots = append(roots, root{from.String(), p.Wanted[at].Codec()})
	}
	return roots
}

func (c cpp) harness(namespace string, roots []root) string {
	var state, read source
	if slices.ContainsFunc(roots, func(r root) bool { return r.Type.Has(types.UsesTables) }) {
		state.line("%s::%s tables;", namespace, c.tableTypes[types.PerDirection])
	}
	for _, r := range roots {
		args := []string{"r", "message"}
		for _, v := range r.Params {
			args = append(args, c.harnessArgument(v.Form, r))
		}
		read.line("if (sender == %q) {\nusing namespace %s;\nstatic %s message;", r.sender, namespace, c.typeName(r.Form))
		read.line("%s::%s(%s);\n}", namespace, c.codecFunction(r.Codec, plan.Read).name, list(args...))
	}
	return harnessFile("cpp/harness.h", "NAMESPACE", namespace,
		"    // STATE\n", indented(state.String(), 1, false), "    // READ\n", indented(read.String(), 1, false))
}

func (c cpp) harnessArgument(f *code.Form, r root) string {
	switch {
	case f.MayBeNull:
		return "nullptr"
	case isTables(f):
		return "state.tables"
	}
	from := c.typeName(f.Record.Members[0].Form.Elem) + "::" + pascal(r.sender)
	return "{" + from + ", channel, {}}"
}

func (c csharp) harness(class string, roots []root) string {
	var state, read source
	if slices.ContainsFunc(roots, func(r root) bool { return r.Type.Has(types.UsesTables) }) {
		state.line("public readonly %s tables = new %[1]s();", c.tableTypes[types.PerDirection])
	}
	for _, r := range roots {
		args := []string{"r", "ref " + r.sender}
		for _, v := range r.Params {
			args = append(args, c.harnessArgument(v.Form, r))
		}
		state.line("private %s %s;", c.typeName(r.Form), r.sender)
		read.line("if (sender == %q) %s.%s(%s);", r.sender, class, c.codecFunction(r.Codec, plan.Read).name, list(args...))
	}
	return harnessFile("csharp/harness.cs", "HARNESS", c.global("Harness"),
		"        // STATE\n", indented(state.String(), 2, true), "            // READ\n", indented(read.String(), 3, true))
}

func (c csharp) harnessArgument(f *code.Form, r root) string {
	switch {
	case f.MayBeNull:
		return fmt.Sprintf(c.nullPointer, c.typeName(f.Elem))
	case isTables(f):
		return "tables"
	}
	members := f.Record.Members
	from := c.typeName(members[0].Form.Elem) + "." + pascal(r.sender)
	return fmt.Sprintf("new %s { %s = %s, %s = channel }", c.typeName(f), c.members[members[0]], from, c.members[members[1]])
}

func harnessFile(path string, replacements ...string) string {
	content, _ := runtimeFiles.ReadFile(path)
	return strings.NewReplacer(replacements...).Replace(string(content))
}
