package types

import (
	"slices"
	"strings"
)

// Sender says which end of a connection sent a message.
type Sender uint8

// The senders.
const (
	UnknownSender Sender = iota
	Client
	Server
)

// String returns "client", "server", or "" when the sender is unknown.
func (s Sender) String() string { return senderNames[s] }

var senderNames = [...]string{UnknownSender: "", Client: "client", Server: "server"}

// Protocol is a schema's protocol block. Zero values stand for what it leaves out.
type Protocol struct {
	Port           uint16
	MTU            int
	Transport      string             // such as "enet(crc32)"
	Prefix         *Type              // the length prefix of a tcp transport
	Declared       *DeclaredTransport // nil for a transport whose reader is in Go
	Client, Server *Type              // the same type when the block names one root
}

// Root returns the type of a sender's messages, or nil if the protocol does not say.
func (p *Protocol) Root(from Sender) *Type {
	switch {
	case from == Client, from == UnknownSender && p.Server == nil:
		return p.Client
	case from == Server, p.Client == nil, p.Client == p.Server:
		return p.Server
	}
	return nil
}

// Roots returns the distinct types of the protocol's messages.
func (p *Protocol) Roots() []*Type {
	only := p.Root(UnknownSender)
	if only != nil {
		return []*Type{only}
	}
	if p.Client == nil {
		return nil
	}
	return []*Type{p.Client, p.Server}
}

// Messages returns the roots, and the other types that a declared transport delivers messages as.
func (p *Protocol) Messages() []*Type {
	messages := p.Roots()
	if p.Declared != nil {
		for _, t := range p.Declared.Messages {
			if !slices.Contains(messages, t) {
				messages = append(messages, t)
			}
		}
	}
	return messages
}

// Schema is everything that a schema file and its imports declare.
type Schema struct {
	Protocol   Protocol
	Declared   []Declared       // the main file's types that take no parameters, in order
	Named      map[string]*Type // those and the imports' ("unity.Bool"), and the roots by their names
	Components []*Component
	Libraries  []string // the built-in libraries that it uses

	Types  []*Type  // indexed by Type.ID
	Fields []*Field // indexed by Field.ID
}

// NameOf returns the name that a user knows a type by: for one with arguments, its alias if it has just one.
func (s *Schema) NameOf(t *Type) string {
	name, aliases := t.Name, 0
	for _, declared := range s.Declared {
		if declared.Type == t {
			name = declared.Name
			aliases++
		}
	}
	if aliases != 1 || !strings.ContainsAny(t.Name, "<([") {
		return t.Name
	}
	return name
}

// Declared is a type under the name that a declaration gives it, which may be an alias.
type Declared struct {
	Name string
	Type *Type
}

// Component is a kind of data that an entity may have.
type Component struct {
	Name     string
	Number   uint64
	ByteSpan int // its fixed size in bytes, or -1
	Type     *Type
}

// Scope says which messages share a table's entries.
type Scope uint8

// The scopes of a table.
const (
	PerDirection Scope = iota
	PerConnection
	PerCapture
)

// Table holds values from one message to the next.
type Table struct {
	ID    int
	Name  string
	Scope Scope
	Keys  []*Type
	Value *Type
	// Copied says that the entries under some first keys are stored together, and FirstKeys how many keys those are.
	Copied    bool
	FirstKeys int
}
