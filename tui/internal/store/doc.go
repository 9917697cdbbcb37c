// Package store gives the TUI any message of a capture at once, without holding the capture in memory.
//
// An [Index] remembers where each message lies. A [Capture] adds a schema and the user's edits, a [Cursor]
// decodes any of its messages, and a [Scan] visits many in the background. Messages are numbered from 0.
//
// # Files
//
//	index.go          Index; spool.go keeps the messages that cannot be read in place, and reads any message back
//	list.go           List, a growing list of message numbers
//	capture.go        Capture, and re-encoding an edited value
//	cursor.go         Cursor; checkpoints.go keeps copies of the tables for it to start from
//	scan.go           Scan
//	worlds.go         the world of a connection after any message
//	save.go           writing messages as a capture or as records
package store
