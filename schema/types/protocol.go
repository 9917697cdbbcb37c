package types

// Sender says which end of a connection sent a message.
type Sender uint8

// The senders.
const (
	UnknownSender Sender = iota
	Client
	Server
)

// String returns "client", "server", or "" when the sender is unknown.
func (s Sender) String() string { return [...]string{"", "client", "server"}[s] }
