package target

import (
	"context"
	"time"
)

// Outcome is how a reader took a message.
type Outcome uint8

// The outcomes.
const (
	Accepted Outcome = iota
	Rejected
	Survived // a server, which does not say which of those
	Crashed
	Hung
)

// Result is an outcome and, for a crash or a hang, what is known of it.
type Result struct {
	Outcome Outcome
	Message string
	Stderr  string
	// Replies are the messages that a server has sent since the result before, in order. They are the caller's to keep.
	Replies []Reply
	// Closed says that the server has ended the connection, and lives on.
	Closed bool
}

// Reply is a message from a server.
type Reply struct {
	Payload []byte
	Channel int // -1 when there is none
}

// Failed reports whether the reader crashed or hung.
func (r Result) Failed() bool { return r.Outcome >= Crashed }

// Target is a reader under test. An error means that the test cannot go on.
type Target interface {
	Run(ctx context.Context, payload []byte, timeout time.Duration) (Result, error)
	// Reset makes the reader forget the messages so far, if it can.
	Reset()
	// Close ends every process that the target started.
	Close()
}

// Restarter is a target whose Reset may keep the reader's process.
type Restarter interface {
	// Restart is Reset with a new process.
	Restart()
}

// Greeter is a target that may speak first.
type Greeter interface {
	// Greeting connects, and returns what the server sends before it has had a message.
	Greeting(ctx context.Context, timeout time.Duration) (Result, error)
}
