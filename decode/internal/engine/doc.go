// Package engine holds what pktool knows of each engine beyond its schema library. That is of two kinds.
//
// A recognizer tells from the first datagrams of a capture whether they are an engine's. recognize.go has the table of
// recognizers, and the [Sampler] that feeds them; trial.go lets one try messages against a library.
//
// A [Rule] turns an engine's decoded message into changes to a [World]. rules.go has the table of rules.
//
// Every other file is named for its engine, and holds its recognizer, its rules or both.
package engine
