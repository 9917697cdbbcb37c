// Package dialog is the seam between a replay's sockets and the code that answers the server on each of them.
package dialog

import "time"

// TickInterval is how often a [Dialog] gets its Tick.
const TickInterval = 10 * time.Millisecond

// Dialog is one copy of one client on a live connection. Its methods are called one at a time, and
// return what to send, which is valid until the next call. Over TCP only Send may return anything.
type Dialog interface {
	Open(now time.Time) [][]byte
	Receive(now time.Time, packet []byte) [][]byte
	Tick(now time.Time) [][]byte
	// Send sends the current step, unless that has to wait for the server: then it is called again. An error ends the run.
	Send(now time.Time) (packets [][]byte, sent bool, err error)
	// Delivered reports whether all that was sent has arrived, as far as the transport tells. An error ends the run.
	Delivered(now time.Time) (bool, error)
	// Answered reports whether as many replies have come as were recorded.
	Answered() bool
	Close(now time.Time) [][]byte
}
