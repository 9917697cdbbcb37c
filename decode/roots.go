package decode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pktool/pktool/schema/bitio"
	"github.com/pktool/pktool/schema/types"
)

// Typed reports whether there is a schema to decode with.
func (p *Pipeline) Typed() bool {
	s := p.options.Schema
	return len(s.Named) > 0 || len(s.Declared) > 0
}

// checkRoots refuses inputs whose messages could not be given a type. Records may name their own.
func (p *Pipeline) checkRoots() error {
	options, protocol := &p.source.options, &p.options.Schema.Protocol
	for _, input := range p.source.inputs {
		format := p.source.formatOf(input)
		switch {
		case !p.Typed() || format == Records: // no root is needed
		case format == Capture && protocol.Declared != nil && protocol.Declared.Messages != nil: // the transport names types
		case protocol.Roots() == nil:
			return errors.New(p.noRoot())
		case protocol.Root(options.From) != nil || options.From != types.UnknownSender: // the sender is given, or does not matter
		case format != Capture:
			return errors.New("the schema has a type for each sender, and this input does not show the sender: " +
				"add --from client or --from server")
		case options.Port == 0 && p.source.transport == nil:
			return errors.New("the schema has a type for each sender but no port to tell them apart: " +
				"give the server's with --port")
		}
	}
	return nil
}

// noRoot words the error for a schema that names no root type.
func (p *Pipeline) noRoot() string {
	name := "TYPE"
	declared := p.options.Schema.Declared
	if len(declared) > 0 {
		name = declared[len(declared)-1].Name
	}
	return fmt.Sprintf("the schema does not say which type a message is: "+
		"name one with --type, such as -t %s, or add `protocol { root %[1]s }`", name)
}

// possibleRoots returns the protocol's roots and, if there are records, every type that one could name.
func (p *Pipeline) possibleRoots() []*types.Type {
	s := p.options.Schema
	roots := s.Protocol.Messages()
	if slices.ContainsFunc(p.source.inputs, func(in Input) bool { return p.source.formatOf(in) == Records }) {
		for _, t := range s.Named {
			roots = append(roots, t)
		}
	}
	slices.SortFunc(roots, func(a, b *types.Type) int { return a.ID - b.ID })
	return slices.Compact(roots)
}

// typeOf returns a message's type, or nil if it stays bytes.
func (p *Pipeline) typeOf(m *Message) (*types.Type, *bitio.Error) {
	if !p.Typed() {
		return nil, nil
	}
	loaded := p.options.Schema
	name := m.Delivered
	if m.Record != nil {
		name = m.Record.Type
	}
	if name != "" {
		t, err := loaded.Type(name)
		if err != nil {
			return nil, valueError(err.Error())
		}
		return t, nil
	}
	root := loaded.Protocol.Root(m.From)
	switch {
	case root != nil:
		return root, nil
	case loaded.Protocol.Client == nil && loaded.Protocol.Server == nil:
		return nil, valueError(p.noRoot())
	case m.From == types.UnknownSender:
		return nil, valueError(`the schema has a type for each sender: give the record a "from", or add --from`)
	}
	return nil, nil // the protocol describes only the other side
}

// queriedRoots returns the types that a query takes a message to have.
func (p *Pipeline) queriedRoots() []*types.Type {
	roots := p.options.Schema.Protocol.Messages()
	if roots != nil {
		return roots
	}
	return p.possibleRoots()
}

// rootsBySender is indexed by [types.Sender].
type rootsBySender [types.Server + 1]*types.Type

// plainRoots caches [Pipeline.typeOf] for messages that name no type. A root that takes arguments is left out.
func (p *Pipeline) plainRoots() (roots rootsBySender) {
	for from := range roots {
		t, _ := p.typeOf(&Message{From: types.Sender(from)})
		if t != nil && !takesArguments(t) {
			roots[from] = t
		}
	}
	return roots
}
