// Package fuzz tests a packet reader with messages made from its schema: does it crash or hang, and does it
// accept what the schema forbids?
//
// [Run] takes each case from internal/cases, and hands it to the reader through internal/target. What the reader did,
// beside the schema's verdict, is an observation. One that shows a fault is replayed in a new process and shrunk to a
// failure. Failures with one cause make a [Finding], which is saved, and which later runs try first.
//
// # Words
//
//   - reader: the program under test. target is how it is run.
//   - prelude: messages that the reader gets before any case, such as a login.
//   - reset: the reader forgets its messages. With Options.Reset or a server, its process lives on; a restart replaces that.
//   - replay: giving the reader some messages again, to reproduce a failure. A rerun does that for a saved finding.
//   - symptom: what tells one failure from another before it is shrunk. Shrinking must keep it.
//   - cause: the key that shrunk failures are grouped by. It is a guess, made from the symptom and the field to blame.
//
// # Files
//
//   - options.go, seeds.go: what a run is given, and what it takes from a capture.
//   - fuzz.go: Run, which picks the kind of reader. runner.go has the state of a run, and its loop over single cases.
//   - session.go: the loop over sessions. history.go keeps what the reader's process has had.
//   - command.go, gotest.go, own_reader.go, server*.go: a family for each kind of reader.
//   - replay.go: observing one message, and giving some to a new process.
//   - investigate.go, session_investigate.go: from an observation to the smallest failure.
//   - failure.go, crash_report.go: grouping failures into findings, by the reader's standard error where that helps.
//   - saved.go, rerun.go, stale.go: findings on disk, running them again, and whether they still test anything.
//   - report.go, acceptance.go, corpus.go: what a run gives back.
package fuzz
