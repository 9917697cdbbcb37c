// Package target hands test messages to a reader, and says how it took each. It knows nothing of the schema.
//
// A message goes to the Run method of a [Target], which starts the reader if need be, waits for its answer, its exit or
// the timeout, and returns a [Result]. There are four targets:
//
//   - [Exec] (exec.go) starts a process for each message.
//   - [Persistent] (persistent*.go) gives one process many, over its standard streams.
//   - [GoTest] (gotest*.go) runs a native Go fuzz target, with the messages as files of its corpus.
//   - [Server] (server*.go) sends them to a live server, and may start that itself.
//
// They share process*.go, which runs a command in a process group of its own, memory*.go, which holds it to
// --max-memory, and excerpt.go, which keeps the start and the end of its output.
package target
