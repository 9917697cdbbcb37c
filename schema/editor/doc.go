// Package editor helps with writing schemas: it formats them, and serves editors as a language server.
//
// [Serve] handles one message at a time. Each change to a document runs the checker and publishes its errors.
// A request about a name parses the text again and resolves the name from the syntax alone, so that it works in
// an unfinished file. Sizes and ranges come from the last check that found no errors.
//
// The files:
//
//	server.go                   JSON-RPC, the server's life cycle, and the table of methods
//	document.go, position.go    open texts, and offsets as the protocol counts them
//	symbol.go, resolver.go      declared names, and which of them a cursor can mean
//	diagnostics.go, hover.go, definition.go, completion.go, outline.go, format.go
//	                            one feature each
//	hover_layout.go             the widths, ranges and offsets that a hover shows
package editor
