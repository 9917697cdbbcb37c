package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pktool/pktool/internal/facts/wire"
	"github.com/pktool/pktool/internal/network/transport"
	"github.com/pktool/pktool/schema/internal/syntax"
	"github.com/pktool/pktool/schema/types"
)

// transport checks the transport of the protocol block or, if it is chosen in its place, of the flag.
// A name is that of a reader in Go, or else of the schema's own type, or else of a library.
func (c *Checker) transport(s *scope, written *syntax.Type) {
	protocol := &c.Schema.Protocol
	protocol.Transport = strings.ToLower(strings.Join(strings.Fields(s.source.Slice(written.Span)), ""))
	protocol.Prefix, protocol.Declared = nil, nil
	var argument *syntax.Type
	if len(written.Args) == 1 {
		argument = written.Args[0].AsType()
	}
	row, _, err := transport.Parse(protocol.Transport)
	known := transport.Find(written.Name)
	switch {
	case strings.EqualFold(written.Name, "tcp") && argument != nil:
		protocol.Prefix = c.integerType(s, argument, "a length prefix")
		protocol.Transport = "tcp(" + protocol.Prefix.Name + ")"
	case (known == nil || known.Declared != "") && c.typeDecl(s, written.Name) != nil:
		c.declareTransport(s, written.Span, c.typ(s, written), false)
		protocol.Transport = protocol.Declared.Type.Name
	case strings.EqualFold(written.Name, "stream") && argument != nil:
		c.declareTransport(s, written.Span, c.typ(s, argument), true)
		protocol.Transport = "stream(" + protocol.Declared.Type.Name + ")"
	case strings.EqualFold(written.Name, "stream"):
		c.fail(s, written.Span, "stream takes the type of a frame, as in stream(Frame)")
	case err != nil:
		c.fail(s, written.Span, err.Error())
	case row.Declared != "":
		c.libraryTransport(s, written.Span, row)
	}
}

// libraryTransport declares a transport whose library the schema need not import, and whose types are then not the schema's.
func (c *Checker) libraryTransport(s *scope, at syntax.Span, row *transport.Row) {
	f := c.library(row.Name)
	if f == nil {
		c.fail(s, at, "the library "+row.Name+" is missing")
		return
	}
	if !slices.ContainsFunc(c.files, func(other *file) bool { return other.imports[row.Name] == f }) && f != c.main {
		f.private = true
		c.Schema.Libraries = slices.DeleteFunc(c.Schema.Libraries, func(name string) bool { return name == row.Name })
	}
	c.declareTransport(s, at, c.instantiate(f.scope(), f.decls[row.Declared], nil, nil, at), row.Stream)
}

func (c *Checker) declareTransport(s *scope, at syntax.Span, t *types.Type, stream bool) {
	declared := &types.DeclaredTransport{Type: t, Stream: stream}
	c.Schema.Protocol.Declared = declared
	c.later = append(c.later, func() {
		layers, messages := layersOf(t)
		message := transportFault(declared, layers, messages)
		if message != "" {
			c.fail(s, at, message)
		}
		if stream && !t.Has(types.Delivers) {
			messages = []*types.Type{t}
		} else if c.config.Root == "" {
			declared.Messages = messages
		}
		c.adoptMessages(messages)
	})
}

// adoptMessages lets records name the types that a transport delivers. The first is the root, unless the protocol has one.
func (c *Checker) adoptMessages(messages []*types.Type) {
	protocol := &c.Schema.Protocol
	for _, t := range messages {
		name := c.Schema.NameOf(t)
		c.Schema.Named[name] = cmp.Or(c.Schema.Named[name], t)
		if protocol.Client == nil && protocol.Server == nil && t.Kind != types.Call {
			protocol.Client, protocol.Server = t, t
		}
	}
}

// layersOf returns the types that a transport reads itself, and those that it delivers messages as.
func layersOf(outer *types.Type) (layers, messages []*types.Type) {
	layers = wire.Layers(outer)
	for _, t := range layers {
		for _, f := range t.Fields {
			d := f.Deliver
			if d != nil && d.As != nil && !d.As.Has(types.Delivers) && !slices.Contains(messages, d.As) {
				messages = append(messages, d.As)
			}
		}
	}
	return layers, messages
}

// transportFault says why a type cannot be a transport, or returns "".
func transportFault(declared *types.DeclaredTransport, layers, messages []*types.Type) string {
	name := declared.Type.Name
	switch {
	case !declared.Stream && !declared.Type.Has(types.Delivers):
		return fmt.Sprintf("%s has no field with @deliver, so it is no transport: "+
			"for datagrams that are messages write `root %[1]s`, and for TCP `stream(%[1]s)`", name)
	case declared.Stream && declared.Type.Has(types.Greedy):
		return name + " reads to the end of its region, and a stream has no end: " +
			"give each `...`, `if more` and delivered field a length"
	case declared.Stream && declared.Type.Has(types.Restarts):
		return name + " has a restart, which a stream does not need: TCP shows where a connection begins"
	}
	own := tablesOf(layers)
	for _, table := range tablesOf(wire.Reach(messages...)) {
		if slices.Contains(own, table) {
			return fmt.Sprintf("the table %s is used both by %s and by its messages, which are read later: "+
				"pass its value as an argument", table.Name, name)
		}
	}
	return ""
}

// tablesOf returns the tables that some types use themselves.
func tablesOf(list []*types.Type) (tables []*types.Table) {
	add := func(exprs ...*types.Expr) {
		for _, e := range exprs {
			e.Walk(func(x *types.Expr) bool {
				if x.Op == types.Lookup && !slices.Contains(tables, x.Table) {
					tables = append(tables, x.Table)
				}
				return true
			})
		}
	}
	for _, t := range list {
		add(exprsOf(t)...)
		types.Walk(t.Body, func(stmt *types.Stmt) {
			add(stmt.Expr, stmt.Entry)
			f := stmt.Field
			if f != nil {
				add(f.Value, f.From, f.Write)
			}
		})
	}
	return tables
}
