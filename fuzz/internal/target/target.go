// Package target hands test messages to a reader, and says how it took each.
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
