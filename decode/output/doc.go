// Package output prints the results of a pipeline, for people and for programs, or writes them as a capture.
//
// [Print] runs the pipeline with a printer for each batch. A printer formats results into its own buffer,
// on a worker, and writes that out when the batch is committed. So output keeps the order of the input.
//
// # Files
//
//	output.go       Print and its options; printer.go is the consumer, and its buffer
//	record.go       the jsonl format
//	text.go         the line and hex formats, and the heading and leaves that it shares with tree.go
//	tree.go         the tree format
//	csv*.go         the csv format: rows, the choice of columns, and the cells of columns inside lists
//	selection.go    the formats for items and fields (--each, --fields); path.go gives an item's path
//	envelope.go     cached text of times, addresses and type names
//	large.go        JSON of a message too large to hold, written a piece at a time
//	capture.go      WriteCapture and WriteConnections
package output
