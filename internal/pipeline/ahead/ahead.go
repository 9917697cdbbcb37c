// Package ahead is what the pipeline needs of the codec, beyond its exported API, to decode
// messages on workers, ahead of their consumers. The codec implements it.
//
// A batch takes its turn at the tables and decodes its messages. A [Log] keeps each value, and records what each message
// did to the tables. Later, while other batches go on, the log replays those changes on a snapshot, so that the consumer
// sees the tables as they were after each message.
package ahead

// Tables is a *codec.Tables, which this package cannot name because the codec imports it.
type Tables interface{ Size() int }

// Value is a *codec.Value.
type Value interface{ Payload() []byte }

// Log holds what a run of messages gave, while the tables go on to later ones. Its memory is reused from run to run.
type Log interface {
	// Reset forgets everything.
	Reset()
	// Keep returns a copy of a value, which is valid until Reset.
	Keep(Value) Value
	// Size returns about the bytes that the log keeps alive.
	Size() int

	// Snapshot makes Replay possible, from the tables as they are now. It reports false if that would take more than most bytes.
	Snapshot(tables Tables, most int) bool
	// Record notes what the last message did to the tables.
	Record(Tables)
	// Undo takes back what the last message did to the tables, so that it can be run again.
	Undo(Tables)

	// Replay makes the snapshot as the next recorded message left the tables. It may run while they go on changing.
	Replay()
	// Replayed returns the snapshot, or nil if there is none.
	Replayed() Tables
}

// The codec sets these.
var (
	// NewLog returns an empty log.
	NewLog func() Log
	// Limited reports whether a decoder's limits may have shaped a value without failing its message.
	Limited func(Value) bool
)

// TableBlind is a consumer that never looks at the tables of a result's context, and so needs no snapshot of them.
type TableBlind interface{ IgnoresTables() }
